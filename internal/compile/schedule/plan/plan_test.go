package plan_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/schedule/plan"
	"github.com/sickle/sickle/internal/test/irtest"
)

func TestPlans(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		params := c.Params()
		count := [3]int{int(params[0]), int(params[1]), int(params[2])}
		for chosen, radices := range plan.New(c.Func, c.Target(), params).Plans(count, params, false) {
			if chosen.Schedule == nil {
				c.Say("none: %s", chosen.WhyNot.Why)
			} else {
				c.Say("plan %v on %v", chosen.Schedule, chosen.Regrouping.Count(radices))
			}
		}
	})
}
