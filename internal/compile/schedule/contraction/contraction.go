// Package contraction holds the schedules for a loop that combines values of the
// item's row with values of its column, as a matrix product does:
//
//	for k := range n {
//		state = combine(state, rowTerm(y, k), columnTerm(x, k))
//	}
//
// A group takes a tile of items. For some turns at a time, its threads compute each term once,
// into local memory. Each thread then combines them for a block of items whose state it holds
// in registers. Every item still takes its turns in order. [Tiles] is for GPUs, and [Blocks] for CPUs.
//
// That much is speculative, and has no effect. Each item then runs the whole kernel, with the
// loop's results in the loop's place. If a check has failed, it runs the loop as written instead.
package contraction

import (
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A tiler writes the parts of a kernel that depend on the schedule.
type tiler interface {
	// contract runs the loop for the whole tile, with a barrier at least, and returns what finish needs.
	contract(trips *ir.Value) []*ir.Value
	finish(state []*ir.Value)
	// runPlainly runs the kernel as it was written, for each of the tile's items.
	runPlainly()
}

// emit writes the kernel. failed is the address of a word of local memory.
func (m *match) emit(e *thread.Emitter, t tiler, failed *ir.Value) {
	e.Pos = m.loop.Pos
	plain, group := m.f.NewBlock(), &nest.Instance{Item: e.Origin}
	e.Passed = m.f.Bool(true)
	e.Run(m.shared, group)
	edit.Require(&e.Builder, e.Passed, plain)
	for _, cond := range m.required {
		edit.Require(&e.Builder, group.Of(cond), plain)
	}
	var trips *ir.Value
	if e.Passed = m.f.Bool(true); m.ragged == nil {
		trips = group.Of(m.loop.Trips)
	} else {
		trips = m.longest(e)
		edit.Require(&e.Builder, e.And(e.Passed, e.Op(ir.OpLtS, e.Int(0), trips)), plain)
		e.Passed = m.f.Bool(true)
	}
	e.If(e.And(m.f.Bool(m.mayFail), e.With(ir.OpEq, e.Thread, 0)), nil, func() []*ir.Value {
		e.StoreLocal(failed, e.Int(0))
		return nil
	})

	state := t.contract(trips)
	if m.mayFail {
		e.If(e.Not(e.Passed), nil, func() []*ir.Value {
			e.Memory(ir.OpAtomicOr, edit.Local(ir.CellI32), failed, e.Int(1))
			return nil
		})
		e.Op(ir.OpBarrier)
		edit.Require(&e.Builder, e.With(ir.OpEq, e.LoadLocal(failed, ir.I32), 0), plain)
	}
	e.Passed = nil
	if m.trial.Stoppable {
		e.EndIfAborted(m.results)
	}
	t.finish(state)
	e.Block.Return()

	e.Block = plain
	t.runPlainly()
	e.Block.Return()
}

// step writes one turn of one item, given the terms of its column and then those of its row. It returns the next state.
func (m *match) step(e *thread.Emitter, item *nest.Instance, turn *ir.Value, terms, state []*ir.Value) (next []*ir.Value) {
	in := item.Inner()
	in.Set(m.turn, turn)
	for _, side := range m.sides {
		for _, v := range side.terms {
			in.Set(v, terms[0])
			terms = terms[1:]
		}
	}
	for i, x := range m.state {
		in.Set(x.Phi, state[i])
	}
	e.Run(m.combine, in)
	for _, x := range m.state {
		next = append(next, in.Of(x.Next))
	}
	return next
}
