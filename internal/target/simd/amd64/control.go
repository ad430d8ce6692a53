package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// These write the branches and loops within one op of the program.

// seldom runs body, out of line, if a uniform Bool holds.
func (c *compiler) seldom(cond *value, body func()) {
	yes, no := c.Branch(c.flags(cond))
	c.Join(no, c.outOfLine(yes, body))
}

// outOfLine continues a block with code that seldom runs, and returns its last block.
func (c *compiler) outOfLine(start *x86.Block, body func()) *x86.Block {
	odds := c.Odds
	c.Odds *= spmd.EdgeOdds
	c.Join(start)
	body()
	c.Odds = odds
	return c.Block
}

// unless computes a vector of type t, or nothing, in the quick way, unless the comparison holds.
func (c *compiler) unless(comparison x86.Inst, t ir.Type, quick, general func() *value) (result *value) {
	yes, no := c.Branch(comparison)
	if t != ir.Void {
		result = c.variable(t, false, 0)
	}
	keep := func(v *value) {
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
func (c *compiler) times(n *value, body func(i *value)) {
	c.accumulate(n, n, func(unused, i *value) *value {
		body(i)
		return unused
	})
}

// accumulate is times for a body that makes a uniform value from the last one.
func (c *compiler) accumulate(n, initial *value, body func(last, i *value) *value) *value {
	variables := c.loopWith(1, constant(ir.I64, 0), initial)
	result, next := body(variables[1], variables[0]), c.with(ir.OpAdd, variables[0], 1)
	c.Join(c.repeatIf(c.op(ir.OpNe, next, n), variables, next, result))
	return result
}

// loopWith starts a scalar loop, and returns its variables.
func (c *compiler) loopWith(turns float64, initial ...*value) (variables []*value) {
	var firsts []x86.Reg
	for _, v := range initial {
		firsts = append(firsts, c.scalar(v))
	}
	preheader := c.OpenLoop(turns).Preheader
	header := c.Block
	c.Block = preheader
	for i, v := range initial {
		variables = append(variables, c.like(v))
		c.Copy(variables[i].reg, firsts[i])
	}
	c.Block = header
	return variables
}

// repeatIf ends such a loop, and returns the block by which it is left.
func (c *compiler) repeatIf(again *value, variables []*value, next ...*value) *x86.Block {
	more, done := c.Branch(c.flags(again))
	c.Block = more
	for i, variable := range variables {
		c.assign(variable, next[i])
	}
	c.Repeat()
	c.CloseLoop()
	return done
}
