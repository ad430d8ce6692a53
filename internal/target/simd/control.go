package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// These write the branches and loops within one op, or one branch, of the program.

// seldom runs body, out of line, if a uniform Bool holds.
func (c *Compiler) seldom(cond *Value, body func()) {
	yes, no := c.Branch(c.Flags(cond))
	c.Join(no, c.outOfLine(yes, body))
}

// maxConditionDepth bounds the branches that one condition becomes.
const maxConditionDepth = 3

// shortCircuit branches on a uniform condition, and returns the blocks where it holds and those where it does not.
// It takes apart a && b again: the processor sees a wrong guess sooner in the flags than in a computed Bool.
func (c *Compiler) shortCircuit(cond *ir.Value, depth int) (ends [2][]*mach.Block) {
	isTest := func(v *ir.Value) bool { return c.of(v).Uniform() && !c.of(v).IsConstant() }
	joins := (cond.Op == ir.OpAnd || cond.Op == ir.OpOr) && isTest(cond.Args[0]) && isTest(cond.Args[1])
	if !joins || depth == 0 || cond.Block != c.active.block {
		yes, no := c.Branch(c.Flags(c.of(cond)))
		return [2][]*mach.Block{{yes}, {no}}
	}
	undecided, decided := 0, 1
	if cond.Op == ir.OpOr {
		undecided, decided = 1, 0
	}
	first := c.shortCircuit(cond.Args[0], depth-1)
	c.Join(first[undecided]...)
	ends = c.shortCircuit(cond.Args[1], depth-1)
	ends[decided] = append(first[decided], ends[decided]...)
	return ends
}

// outOfLine continues a block with code that seldom runs, and returns its last block.
func (c *Compiler) outOfLine(start *mach.Block, body func()) *mach.Block {
	odds := c.Odds
	c.Odds *= spmd.EdgeOdds
	c.Join(start)
	body()
	c.Odds = odds
	return c.Block
}

// Unless computes a vector of type t, or nothing, in the quick way, unless the comparison holds.
func (c *Compiler) Unless(comparison mach.Inst, t ir.Type, quick, general func() *Value) (result *Value) {
	yes, no := c.Branch(comparison)
	if t != ir.Void {
		result = c.variable(t, false, 0)
	}
	keep := func(v *Value) {
		if result != nil {
			c.assign(result, v)
		}
	}
	c.Join(no)
	keep(quick())
	no = c.Block
	c.Join(no, c.outOfLine(yes, func() { keep(general()) }))
	return result
}

// times runs body for each uniform I64 from 0 to n-1. n is positive.
func (c *Compiler) times(n *Value, body func(i *Value)) {
	c.accumulate(n, n, func(unused, i *Value) *Value {
		body(i)
		return unused
	})
}

// accumulate is times for a body that makes a uniform value from the last one.
func (c *Compiler) accumulate(n, initial *Value, body func(last, i *Value) *Value) *Value {
	variables := c.loopWith(1, Constant(ir.I64, 0), initial)
	result, next := body(variables[1], variables[0]), c.With(ir.OpAdd, variables[0], 1)
	c.Join(c.repeatIf(c.Op(ir.OpNe, next, n), variables, next, result))
	return result
}

// loopWith starts a scalar loop, and returns its variables.
func (c *Compiler) loopWith(turns float64, initial ...*Value) (variables []*Value) {
	var firsts []mach.Reg
	for _, v := range initial {
		firsts = append(firsts, c.Scalar(v))
	}
	preheader := c.OpenLoop(turns).Preheader
	header := c.Block
	c.Block = preheader
	for i, v := range initial {
		variables = append(variables, c.like(v))
		c.Copy(variables[i].Reg, firsts[i])
	}
	c.Block = header
	return variables
}

// repeatIf ends such a loop, and returns the block by which it is left.
func (c *Compiler) repeatIf(again *Value, variables []*Value, next ...*Value) *mach.Block {
	more, done := c.Branch(c.Flags(again))
	c.Block = more
	for i, variable := range variables {
		c.assign(variable, next[i])
	}
	c.Repeat()
	c.CloseLoop()
	return done
}
