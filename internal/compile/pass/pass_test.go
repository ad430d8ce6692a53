package pass_test

import (
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/irtest"
)

// The question is about the first access: whether it conflicts with each later op, or how it is aligned.
func TestQuestions(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		ops := slices.DeleteFunc(slices.Collect(u.Func.Values), func(v *ir.Value) bool { return v.Op.Effect() < ir.Reads })
		for _, other := range ops[1:] {
			c.Say("conflict %t", u.Conflict(ops[0], other))
		}
		answer := u.Multiple(ops[0].Args[0], 16, u.Layout)
		c.Say("aligned %t, with %d guards for asking", answer.Holds, len(u.Guards))
		u.Assume(answer)
		c.Say("missed %d", len(u.Missed))
		c.ListUnit(u)
	})
}
