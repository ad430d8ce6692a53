package contraction_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	"github.com/sickle/sickle/internal/test/irtest"
)

// The conformance suite and the random kernels compare what these schedules compute with Go.
func TestTiles(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		c.Say("error %v", contraction.Tiles{Threads: [2]int{8, 4}, Items: [2]int{2, 2}, Depth: 4}.Apply(u))
		opt.Simplify(u.Func)
		c.ListUnit(u)
	})
}
