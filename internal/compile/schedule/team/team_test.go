package team_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/schedule/team"
	"github.com/sickle/sickle/internal/test/irtest"
)

// The conformance suite and the random kernels compare what these schedules compute with Go.
func TestTeams(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		u.Reassociate = c.Has("reassociate")
		c.Say("error %v", team.Schedule{Layout: team.Within, Members: 8, Teams: 4, Turns: 2}.Apply(u))
		opt.Simplify(u.Func)
		c.ListUnit(u)
	})
}
