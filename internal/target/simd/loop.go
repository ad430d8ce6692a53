package simd

import "github.com/sickle/sickle/internal/ir"

// openLoop is a loop of the program whose blocks are being written.
type openLoop struct {
	*ir.Loop
	carried []cohort // variables for the header's lanes, and for each early exit's
}

// loopTurns is a guess, for the kernel's own loops.
const loopTurns = 8

// enterLoop gives variables to all that may change from one turn to the next.
func (c *Compiler) enterLoop(loop *ir.Loop) {
	turns := c.program.Turns[loop.Header]
	if turns == 0 {
		turns = loopTurns
	}
	initial := []cohort{c.active}
	for _, exit := range c.program.EarlyExits(loop) {
		initial = append(initial, c.cohortAt(c.waiting, exit))
	}
	preheader := c.OpenLoop(float64(turns)).Preheader
	header := c.Block
	c.Block = preheader
	open := openLoop{Loop: loop}
	for _, g := range initial {
		carried := cohort{block: g.block, mask: g.mask}
		if len(initial) > 1 {
			carried.mask = c.maskVariable()
			c.assign(carried.mask, g.mask)
		}
		for i, phi := range g.block.Phis() {
			carried.phis = append(carried.phis, c.phiVariable(phi))
			c.assign(carried.phis[i], g.phis[i])
		}
		open.carried = append(open.carried, carried)
	}
	c.Block, c.loops = header, append(c.loops, open)
	c.active = open.carried[0]
	c.active.some = true
	for _, g := range open.carried[1:] {
		c.waiting = c.replacing(c.waiting, g)
	}
}

// repeat starts the next turn. All variables change at once, by way of copies.
func (c *Compiler) repeat() {
	loop := c.loops[len(c.loops)-1]
	var variables, copies []*Value
	stage := func(variable, v *Value) {
		variables, copies = append(variables, variable), append(copies, c.like(variable))
		c.assign(copies[len(copies)-1], v)
	}
	for i, carried := range loop.carried {
		next := c.cohortAt(c.waiting, carried.block)
		if i == 0 {
			next = cohort{mask: c.active.mask, phis: c.phiOperands(loop.Header)}
		}
		if len(loop.carried) > 1 {
			stage(carried.mask, next.mask)
		}
		for j, variable := range carried.phis {
			stage(variable, next.phis[j])
		}
	}
	for i, variable := range variables {
		c.assign(variable, copies[i])
	}
	c.Repeat()
}
