package simd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// flow is the state of the walk over a program's blocks, which follows its [spmd.Plan].
type flow struct {
	active   cohort   // the lanes of the current block
	waiting  []cohort // the others, in the order of their blocks
	arrivals [][]arrival
	entered  []cohort // by block ID: the lanes with which it began
	loops    []openLoop
}

// A cohort is the lanes that are to run a block.
type cohort struct {
	block *ir.Block
	mask  *Value
	some  bool     // at least one
	phis  []*Value // the values of the block's phis
}

// arrival is an edge of the machine code, which has not yet been ended.
type arrival struct {
	from    *mach.Block
	waiting []cohort
}

// shortRun is how many ops cost less to run with no lane active than to jump over.
const shortRun = 10

func (c *Compiler) blocks() {
	p := c.program
	entry := p.Order[0]
	c.arrivals, c.entered = make([][]arrival, entry.Func.NumBlocks()), make([]cohort, entry.Func.NumBlocks())
	c.goOn([]cohort{{block: entry, mask: AllLanes, some: true}})
	for _, b := range p.Order {
		if len(c.arrivals[b.ID]) > 0 {
			c.Odds = p.Odds(b)
			c.enter(b)
			c.findBundles(b)
			for _, v := range b.Values[len(b.Phis()):] {
				c.lowerValue(v)
			}
			c.leave(b)
		}
		if n := len(c.loops) - 1; n >= 0 && p.IsLatch(b) && c.loops[n].Header == b.Succs[0] {
			c.CloseLoop()
			c.loops = c.loops[:n]
		}
	}
}

// goOn ends the machine block with an edge to the first block at which lanes wait.
func (c *Compiler) goOn(waiting []cohort) {
	id := waiting[0].block.ID
	c.arrivals[id] = append(c.arrivals[id], arrival{c.Block, waiting})
}

func (c *Compiler) enter(b *ir.Block) {
	waiting := c.merge(c.arrivals[b.ID])
	c.active, c.waiting = waiting[0], waiting[1:]
	if same := c.program.SameLanes(b); same != nil {
		c.active.mask, c.active.some = c.lanesOf(same)
	} else if lanes, alone := c.enclosingLanes(); alone {
		c.active.mask, c.active.some = lanes, true
	}
	loop := c.program.Flow.LoopOf(b)
	header := loop != nil && loop.Header == b
	mayBeEmpty := !c.active.some && len(c.waiting) > 0
	if mayBeEmpty && (header || c.worthSkipping(b)) {
		run, skip := c.Branch(c.AnyLane(c.active.mask))
		c.Block = skip
		c.goOn(c.waiting)
		c.Join(run)
		c.active.some = true
	}
	c.entered[b.ID] = c.active
	if header {
		c.enterLoop(loop)
	}
	for i, phi := range b.Phis() {
		c.define(phi, c.active.phis[i])
	}
}

// lanesOf gives the lanes of an earlier block: in this turn, if it heads an open loop.
func (c *Compiler) lanesOf(earlier *ir.Block) (mask *Value, some bool) {
	for _, loop := range c.loops {
		if loop.Header == earlier {
			return loop.carried[0].mask, true
		}
	}
	return c.entered[earlier.ID].mask, c.entered[earlier.ID].some
}

// enclosingLanes gives the lanes of the innermost loop, and tells whether they must all be active.
func (c *Compiler) enclosingLanes() (lanes *Value, alone bool) {
	if len(c.loops) == 0 || c.program.Cold(c.active.block) {
		return AllLanes, len(c.waiting) == 0
	}
	loop := c.loops[len(c.loops)-1]
	return loop.carried[0].mask, len(loop.carried) == 1 && (len(c.waiting) == 0 || !loop.Contains(c.waiting[0].block))
}

// worthSkipping reports whether b, and what it dominates, should be jumped over when no lane enters.
func (c *Compiler) worthSkipping(b *ir.Block) bool {
	p := c.program
	if p.IsLatch(b) || b.Exit == ir.ExitBranch && p.Shape(b.Args[0]) == spmd.Uniform {
		return true
	}
	for _, v := range b.Values {
		if v.Op.IsMemory() && p.Shape(v.Args[0]) == spmd.Uniform {
			return true // it has no mask
		}
	}
	cost := 0
	for _, d := range p.Dominated(b) {
		for _, v := range d.Values {
			switch {
			case v.Op.IsMemory(), v.Op == ir.OpFDiv, v.Op == ir.OpSqrt, v.Op.IsDivision():
				cost += shortRun / 2
			case v.Op != ir.OpPhi:
				cost++
			}
		}
		if cost > shortRun {
			return true
		}
	}
	return false
}

// merge joins the edges into a block, with a variable for all that they disagree on.
func (c *Compiler) merge(arrivals []arrival) []cohort {
	var merged []cohort
	var ends []*mach.Block
	for _, a := range arrivals {
		ends = append(ends, a.from)
		for _, g := range a.waiting {
			if i, found := c.find(merged, g.block); !found {
				merged = slices.Insert(merged, i, c.agree(g, arrivals))
			}
		}
	}
	c.Join(ends...)
	return merged
}

func (c *Compiler) agree(g cohort, arrivals []arrival) cohort {
	agreed := cohort{block: g.block, mask: g.mask, some: true, phis: slices.Clone(g.phis)}
	for _, a := range arrivals {
		other := c.cohortAt(a.waiting, g.block)
		agreed.some = agreed.some && other.some
		if other.mask != g.mask && agreed.mask == g.mask {
			agreed.mask = c.maskVariable()
		}
		for i, phi := range g.block.Phis() {
			if other.phis[i] != g.phis[i] && agreed.phis[i] == g.phis[i] {
				agreed.phis[i] = c.phiVariable(phi)
			}
		}
	}
	for _, a := range arrivals {
		c.Block = a.from
		other := c.cohortAt(a.waiting, g.block)
		if agreed.mask != g.mask {
			c.assign(agreed.mask, other.mask)
		}
		for i, v := range agreed.phis {
			if v != g.phis[i] {
				c.assign(v, other.phis[i])
			}
		}
	}
	return agreed
}

func (c *Compiler) maskVariable() *Value { return c.variable(ir.Bool, c.Lanes == 1, 0) }

func (c *Compiler) phiVariable(phi *ir.Value) *Value {
	s := c.program.Shape(phi)
	return c.variable(phi.Type, s.Kind == spmd.Linear, s.Stride)
}

func (c *Compiler) find(waiting []cohort, b *ir.Block) (int, bool) {
	return slices.BinarySearchFunc(waiting, c.program.Place(b), func(g cohort, place int) int {
		return c.program.Place(g.block) - place
	})
}

// cohortAt is the cohort that waits at b, or else an empty one.
func (c *Compiler) cohortAt(waiting []cohort, b *ir.Block) cohort {
	if i, found := c.find(waiting, b); found {
		return waiting[i]
	}
	return cohort{block: b, mask: noLanes, phis: make([]*Value, len(b.Phis()))}
}

// replacing returns a list in which g has the place of any cohort at its block.
func (c *Compiler) replacing(waiting []cohort, g cohort) []cohort {
	i, found := c.find(waiting, g.block)
	rest := waiting[i:]
	if found {
		rest = rest[1:]
	}
	return slices.Concat(waiting[:i], []cohort{g}, rest)
}

// send adds the lanes that take the edge from the current block to those that wait at to.
func (c *Compiler) send(waiting []cohort, to *ir.Block, mask *Value, some bool) []cohort {
	old := c.cohortAt(waiting, to)
	g := cohort{block: to, mask: c.Op(ir.OpOr, mask, old.mask), some: some || old.some}
	for i, v := range c.phiOperands(to) {
		if old.phis[i] != nil && old.phis[i] != v {
			v = c.Op(ir.OpSelect, mask, v, old.phis[i])
		}
		g.phis = append(g.phis, v)
	}
	return c.replacing(waiting, g)
}

func (c *Compiler) phiOperands(to *ir.Block) (values []*Value) {
	pred := to.PredIndex(c.active.block)
	for _, phi := range to.Phis() {
		values = append(values, c.of(phi.Args[pred]))
	}
	return values
}

func (c *Compiler) leave(b *ir.Block) {
	p := c.program
	switch {
	case len(b.Succs) == 0:
		c.finish(b.Exit)
	case p.IsLatch(b):
		c.repeat()
	case len(b.Succs) == 1:
		c.jump(b.Succs[0], c.active.mask, c.active.some)
	case p.Shape(b.Args[0]) == spmd.Uniform:
		if cond := c.of(b.Args[0]); cond.IsConstant() {
			c.jump(b.Succs[1-cond.Bits], c.active.mask, true)
			return
		}
		for i, ends := range c.shortCircuit(b.Args[0], maxConditionDepth) {
			if c.Block = ends[0]; len(ends) > 1 {
				c.Join(ends...)
			}
			c.jump(b.Succs[i], c.active.mask, true)
		}
	default:
		c.diverge(c.of(b.Args[0]), b.Succs[0], b.Succs[1])
	}
}

// jump sends lanes to a block. If it is cold they are not empty.
func (c *Compiler) jump(to *ir.Block, mask *Value, some bool) {
	if !c.program.Cold(to) || c.program.Cold(c.active.block) {
		c.goOn(c.send(c.waiting, to, mask, some))
		return
	}
	odds := c.Odds
	c.Odds = spmd.ColdOdds
	lane, phis := c.firstLane(mask), c.phiOperands(to)
	for i, v := range phis {
		phis[i] = c.Reader(v, 0)(lane)
	}
	c.goOn([]cohort{{block: to, mask: AllLanes, some: true, phis: phis}})
	c.Odds = odds
}

// diverge ends a block with a branch that lanes may take differently.
func (c *Compiler) diverge(cond *Value, yes, no *ir.Block) {
	if c.program.Cold(yes) {
		cond, yes, no = c.Not(cond), no, yes
	}
	mask := c.active.mask
	failing := c.Op(ir.OpAnd, mask, c.Not(cond))
	if !c.program.Cold(no) {
		c.goOn(c.send(c.send(c.waiting, yes, c.Op(ir.OpAnd, mask, cond), false), no, failing, false))
		return
	}
	fail, pass := c.Branch(c.AnyLane(failing))
	c.Block = fail
	c.jump(no, failing, true)
	c.Block = pass
	c.jump(yes, mask, c.active.some)
}
