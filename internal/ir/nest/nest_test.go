package nest_test

import (
	"testing"

	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/test/irtest"
)

// Each case lists its steps, and then the code that they give back.
func TestConvertAndEmit(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		steps := nest.Convert(c.Func)
		probe := nest.NewProbe(steps, c.Params())
		for s := range steps.All {
			switch {
			case s.Loop == nil:
				c.Say("step %s guards=%d", s.Value.Op, len(s.Guard.Conds()))
			case s.Loop.Trips == nil:
				c.Say("loop uncounted")
			default:
				c.Say("loop trips=%d state=%d", probe.Of(s.Loop.Trips), len(s.Loop.State()))
			}
		}
		e := nest.NewEmitter(c.Func)
		e.Run(steps, &nest.Instance{})
		e.Block.Return()
		c.List(c.Func)
	})
}
