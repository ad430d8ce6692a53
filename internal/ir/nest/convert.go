package nest

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Convert if-converts a function with reducible control flow. The steps take over
// its values, so only its parameters and constants are of use afterwards.
func Convert(f *ir.Func) Steps {
	f.Order()
	c := &converter{f: f, loops: map[*ir.Block]analysis.Loop{}, edges: map[edge]*Guard{}, guards: map[term]*Guard{},
		terms: map[*Guard]term{}}
	for _, l := range edit.Loops(f) {
		c.loops[l.Header] = l
	}
	top := &level{}
	c.blocks(top, slices.Clone(f.Blocks))
	findResults(top.steps, map[*ir.Value]bool{})
	return top.steps
}

type converter struct {
	f      *ir.Func
	loops  map[*ir.Block]analysis.Loop // by header
	edges  map[edge]*Guard             // within the innermost loop that is still being converted
	guards map[term]*Guard
	terms  map[*Guard]term
}

type edge struct{ from, to *ir.Block }

// term is what a guard adds to the one outside it.
type term struct {
	level *level
	outer *Guard
	cond  *ir.Value
	holds bool
}

// level is the function, or a loop, while its steps are being collected.
type level struct {
	outer *level
	loop  analysis.Loop
	guard *Guard // of the loop, at the outer level
	steps Steps
}

// Append adds the steps that build makes.
func (steps *Steps) Append(f *ir.Func, g *Guard, pos *ir.Pos, build func(*ir.Builder) *ir.Value) *ir.Value {
	scratch := &ir.Block{ID: int32(f.NumBlocks()), Func: f}
	result := build(&ir.Builder{Block: scratch, Pos: pos})
	for _, v := range scratch.Values {
		*steps = append(*steps, Step{Value: v, Guard: g})
	}
	return result
}

// And extends a guard, and adds the step that computes the whole.
func (steps *Steps) And(f *ir.Func, outer *Guard, cond *ir.Value) *Guard {
	g := &Guard{outer, cond, cond}
	if outer != nil {
		g.All = steps.Append(f, outer, cond.Pos, func(b *ir.Builder) *ir.Value { return b.Op(ir.OpAnd, outer.All, cond) })
	}
	return g
}

func (c *converter) blocks(at *level, blocks []*ir.Block) {
	for i := 0; i < len(blocks); i++ {
		b := blocks[i]
		l, isHeader := c.loops[b]
		var g *Guard
		switch {
		case isHeader && l.Loop != at.loop.Loop:
			c.loop(at, l, blocks[i:i+len(l.Blocks)])
			i += len(l.Blocks) - 1
			continue
		case !isHeader && len(b.Preds) > 0:
			g = c.join(at, b)
		}
		for _, v := range b.Values {
			if v.Op != ir.OpPhi {
				at.steps = append(at.steps, Step{Value: v, Guard: g})
			}
		}
		for j, succ := range b.Succs {
			c.edges[edge{b, succ}] = g
			if b.Exit == ir.ExitBranch {
				c.edges[edge{b, succ}] = c.guard(term{at, g, b.Args[0], j == 0})
			}
		}
	}
}

func (c *converter) guard(t term) *Guard {
	if c.guards[t] == nil {
		cond := t.cond
		if !t.holds {
			cond = t.level.steps.Append(c.f, t.outer, cond.Pos, func(b *ir.Builder) *ir.Value { return b.Not(t.cond) })
		}
		c.guards[t] = t.level.steps.And(c.f, t.outer, cond)
		c.terms[c.guards[t]] = t
	}
	return c.guards[t]
}

// join returns a block's guard, and turns its phis into selects.
func (c *converter) join(at *level, b *ir.Block) *Guard {
	var incoming []*Guard
	for _, pred := range b.Preds {
		incoming = append(incoming, c.edges[edge{pred, b}])
	}
	common := incoming[0]
	for _, g := range incoming {
		for !g.within(common) {
			common = common.Outer
		}
	}
	g := c.either(at, incoming, common)
	for _, phi := range b.Phis() {
		at.steps.Append(c.f, g, phi.Pos, func(b *ir.Builder) *ir.Value {
			phi.Op, phi.Args = ir.OpSelect, choose(b, phi, incoming, common)
			return nil
		})
	}
	return g
}

func (g *Guard) within(outer *Guard) bool {
	for ; g != nil && g != outer; g = g.Outer {
	}
	return g == outer
}

// either is the disjunction of guards that exclude one another, and that lie within a common one.
func (c *converter) either(at *level, guards []*Guard, common *Guard) *Guard {
	guards = slices.Clone(guards)
	for i := 0; i < len(guards); i++ {
		opposite := c.terms[guards[i]]
		opposite.holds = !opposite.holds
		if j := slices.Index(guards, c.guards[opposite]); j >= 0 && guards[j] != nil {
			guards[i] = guards[i].Outer
			guards, i = slices.Delete(guards, j, j+1), -1
		}
	}
	if len(guards) == 1 {
		return guards[0]
	}
	some := at.steps.Append(c.f, common, nil, func(b *ir.Builder) *ir.Value {
		cond := beyond(b, guards[0], common)
		for _, g := range guards[1:] {
			cond = b.Op(ir.OpOr, cond, beyond(b, g, common))
		}
		return cond
	})
	return c.guard(term{at, common, some, true})
}

// beyond appends the terms that a guard adds to an outer one.
func beyond(b *ir.Builder, g, outer *Guard) *ir.Value {
	if g.Outer == outer {
		return g.Cond
	}
	return b.Op(ir.OpAnd, beyond(b, g.Outer, outer), g.Cond)
}

// choose returns the operands of the select that stands for a phi, and appends what they need. The
// default is what most edges bring, or else a loop's variable, which a branch has left as it was.
func choose(b *ir.Builder, phi *ir.Value, incoming []*Guard, common *Guard) []*ir.Value {
	edges := map[*ir.Value]int{}
	for _, arg := range phi.Args {
		edges[arg] += 2
		if arg.Op == ir.OpPhi {
			edges[arg]++
		}
	}
	otherwise := slices.MaxFunc(phi.Args, func(x, y *ir.Value) int { return edges[x] - edges[y] })
	operands := []*ir.Value{b.Const(ir.Bool, 0), otherwise, otherwise}
	for i, arg := range phi.Args {
		if arg == otherwise {
			continue
		}
		chosen := otherwise
		if operands[1] != otherwise {
			chosen = b.Op(ir.OpSelect, operands...)
		}
		operands = mergeSelects(b, beyond(b, incoming[i], common), arg, chosen)
	}
	return operands
}

// mergeSelects returns the operands of a select, with "if p { if q { x = y } }" as one.
func mergeSelects(b *ir.Builder, cond, yes, no *ir.Value) []*ir.Value {
	for yes.Op == ir.OpSelect && yes.Args[2] == no {
		cond, yes = b.Op(ir.OpAnd, cond, yes.Args[0]), yes.Args[1]
	}
	return []*ir.Value{cond, yes, no}
}

func (c *converter) loop(outer *level, l analysis.Loop, blocks []*ir.Block) {
	at := &level{outer: outer, loop: l, guard: c.edges[edge{l.Preheader, l.Header}]}
	loop := &Loop{Pos: l.Pos(), Again: c.f.Bool(true)}
	c.count(at, loop)
	c.blocks(at, blocks)
	if back := c.edges[edge{l.Latch, l.Header}]; back != nil {
		loop.Again = back.All
	}
	loop.Steps = at.steps
	outer.steps = append(outer.steps, Step{Loop: loop, Guard: at.guard})

	// Whoever enters leaves by one exit: the first whose guard held in the last turn, or else the last.
	var exits []edge
	for _, b := range blocks {
		for _, succ := range b.Succs {
			if !l.Contains(succ) {
				exits = append(exits, edge{b, succ})
			}
		}
	}
	rest := at.guard
	for i, exit := range exits {
		if i == len(exits)-1 {
			c.edges[exit] = rest
			break
		}
		taken := c.edges[exit].All
		c.edges[exit], rest = c.guard(term{outer, rest, taken, true}), c.guard(term{outer, rest, taken, false})
	}
}

// findResults sets the results of the loops among the steps, given what is used after those.
func findResults(steps Steps, used map[*ir.Value]bool) {
	for _, s := range slices.Backward(steps) {
		if s.Guard != nil {
			used[s.Guard.All], used[s.Guard.Cond] = true, true
		}
		l := s.Loop
		if l == nil {
			for _, arg := range s.Value.Args {
				used[arg] = true
			}
			continue
		}
		l.Results = nil
		for v := range l.Defined() {
			if used[v] {
				l.Results = append(l.Results, v)
			}
		}
		slices.SortFunc(l.Results, func(x, y *ir.Value) int { return int(x.ID - y.ID) })
		used[l.Again] = true
		for _, x := range l.Vars {
			used[x.Initial], used[x.Next] = true, true
		}
		findResults(l.Steps, used)
	}
}
