package contraction

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A raggedness describes a loop whose length differs along one side, as in a triangular or a causal product.
// A tile takes as many turns as its longest item, and the others skip the rest:
//
//	for k := range y+1 { sum += f(k) }    =>    for k := range longest { if k < y+1 { sum += f(k) } }
type raggedness struct {
	dim   int
	steps nest.Steps // compute the trip count for one item
}

// evenOut rewrites the loop if it is ragged, and adds to the prologue.
func (m *match) evenOut(prologue *nest.Steps, entered *nest.Guard) {
	flow, l := thread.ByItem(*prologue), m.loop
	side := flow.Of(l.Trips, l.Exact) & (alongX | alongY)
	if side != alongX && side != alongY {
		return
	}
	m.ragged = &raggedness{dim: int(side >> 1)}
	prologue.Append(m.f, nil, l.Pos, func(b *ir.Builder) *ir.Value {
		runs := b.Const(ir.Bool, 1)
		for _, cond := range entered.Conds() {
			if flow[cond]&(alongX|alongY)&^side == 0 {
				runs = b.Op(ir.OpAnd, runs, cond)
			}
		}
		b.Op(ir.OpCheck, b.Op(ir.OpOr, b.Not(runs), l.Exact))
		l.Trips, l.Exact = b.Op(ir.OpSelect, runs, l.Trips, b.Const(ir.I32, 0)), b.Const(ir.Bool, 1)
		return nil
	})

	var steps nest.Steps
	takes := steps.Append(m.f, nil, l.Pos, func(b *ir.Builder) *ir.Value { return b.Op(ir.OpLtS, m.turn, l.Trips) })
	guards := map[*nest.Guard]*nest.Guard{nil: steps.And(m.f, nil, takes)}
	var within func(g *nest.Guard) *nest.Guard
	within = func(g *nest.Guard) *nest.Guard {
		if guards[g] == nil {
			guards[g] = steps.And(m.f, within(g.Outer), g.Cond)
		}
		return guards[g]
	}
	for _, s := range l.Steps {
		if !s.IsPure() {
			s.Guard = within(s.Guard)
		}
		steps = append(steps, s)
	}
	for i, x := range l.Vars {
		if x.Stride == nil {
			l.Vars[i].Next = steps.Append(m.f, nil, l.Pos, func(b *ir.Builder) *ir.Value {
				return b.Op(ir.OpSelect, takes, x.Next, x.Phi)
			})
		}
	}
	// Again is not computed any more, and must not seem to tie the turn to the item.
	l.Steps, l.Again = steps, m.f.Bool(true)
}

// sliceLength finds the code for an item's trip count.
func (m *match) sliceLength(u *pass.Unit, prologue nest.Steps) (err error) {
	s := m.speculation(u, 1<<m.ragged.dim|alongZ)
	s.keepsChecks = true // the check that the count is right must be among them
	m.ragged.steps, err = s.slice(s.restrict(prologue, nil), nest.Set(m.loop.Trips))
	return err
}

// longest appends the greatest trip count in the group's tile.
func (m *match) longest(e *thread.Emitter) *ir.Value {
	dim := m.ragged.dim
	last := e.With(ir.OpSub, e.Extent(dim), 1)
	return e.Count(e.Int(0), e.Int(e.ItemsIn(dim)), 1, []*ir.Value{e.Int(0)}, func(i *ir.Value, most []*ir.Value) []*ir.Value {
		in := &nest.Instance{Item: e.Origin}
		in.Item[dim] = e.Op(ir.OpMinS, e.ItemAt(dim, i), last)
		e.Run(m.ragged.steps, in)
		return []*ir.Value{e.Op(ir.OpMaxS, most[0], in.Of(m.loop.Trips))}
	})[0]
}
