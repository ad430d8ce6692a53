package bounds_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/irtest"
)

var kinds = []string{
	bounds.Holds: "holds", bounds.Fails: "fails", bounds.Small: "small", bounds.Natural: "natural", bounds.Word: "word",
}

// The result is a line for each claim that the launch proves, with a check's message or else the op.
func TestClaims(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		names := map[int32]string{}
		for v := range c.Func.Values {
			if names[v.ID] = v.Op.String(); v.Op == ir.OpCheck {
				names[v.ID] = v.Msg[0].Format
			}
		}
		program := bounds.Analyse(c.Func, bounds.Options{Count: launch.CountOf, Choices: c.Pass == "choices"})
		for _, claim := range program.ClaimsIn(program.Run(c.Params())) {
			c.Say("%s %s", kinds[claim.Kind], names[claim.Value])
		}
	})
}
