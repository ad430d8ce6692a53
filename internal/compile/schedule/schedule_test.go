package schedule_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule"
	"github.com/sickle/sickle/internal/test/irtest"
)

func TestPasses(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		switch c.Pass {
		case "reshape":
			reshape(c, u)
		case "choose":
			if c.Has("lanes") {
				schedule.ChooseForLanes(u)
			} else {
				schedule.ChooseForGPU(u)
			}
			c.Say("chosen %v", u.Schedule)
		case "coarsen":
			u.Schedule = forced(c)
			c.Say("error %v", schedule.ApplyLate(u))
		case "coalesce":
			schedule.CoalesceStores(u)
		case "grid":
			schedule.MapToGrid(u)
		case "idle":
			schedule.IdleBeyondRange(u)
		case "stack":
			schedule.LocaliseStack(u)
		case "privatise":
			schedule.MapToGrid(u)
			schedule.PrivatiseTallies(u)
		}
		opt.Simplify(u.Func)
		c.ListUnit(u)
	})
}

// forced gives each thread two items in X, or each lane two rows.
func forced(c *irtest.Case) pass.Schedule {
	if c.Has("lanes") {
		return schedule.RowSharing{Rows: 2}
	}
	tiling := schedule.Tiling{Group: [3]int{64, 1, 1}, PeelBorders: c.Has("peel")}
	tiling.PerThread = [3]int{2, 1, 1}
	return tiling
}

func reshape(c *irtest.Case, u *pass.Unit) {
	reshaper, params := schedule.NewReshaper(u.Func, u.Target), c.Params()
	way, count := reshaper.Choose([3]int{int(params[0]), int(params[1]), int(params[2])}, params)
	u.Func = reshaper.Apply(way)
	c.Say("range %v, in which item (1, 2) was %v", count, way.Original([3]int{1, 2}, count))
}
