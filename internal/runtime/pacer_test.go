package runtime

import (
	"testing"
	"time"
)

// A simulated GPU holds 512 groups of 256 items.
const simulatedGroups, simulatedSize = 512, 256

// simulate cuts a launch whose groups each keep the whole device busy for cost(group) seconds.
func simulate(p *pace, instructions float64, groups int, cost func(group int) float64) (grids int, longest time.Duration) {
	var c pacer
	c.start(p, instructions*float64(groups*simulatedSize), groups, simulatedSize, simulatedGroups*simulatedSize)
	for first := 0; first < groups; grids++ {
		n, took := groups-first, 20*time.Microsecond
		if c.next > 0 {
			n = min(n, c.next)
		}
		for g := range n {
			took += time.Duration(cost(first+g) * 1e9)
		}
		if first, longest = first+n, max(longest, took); c.next > 0 {
			c.note(n, took)
			p.store(c.slowest)
		}
	}
	return grids, longest
}

func TestGridsStayWellUnderTheWatchdog(t *testing.T) {
	const groups = 1 << 18
	for name, cost := range map[string]func(int) float64{
		"even":   func(int) float64 { return 200e-6 },
		"rising": func(g int) float64 { return 400e-6 * float64(g) / groups },
		"a costly band": func(g int) float64 {
			if g > groups/3 && g < groups/2 {
				return 300e-6
			}
			return 10e-9
		},
	} {
		var p pace
		for launch := range 3 {
			if grids, longest := simulate(&p, 1e6, groups, cost); longest > time.Second || grids > 3000 {
				t.Errorf("%s, launch %d: %d grids, of up to %v", name, launch, grids, longest)
			}
		}
	}
}

func TestShortLaunchesAreSeldomCut(t *testing.T) {
	cost := func(int) float64 { return 10e-9 }
	if grids, _ := simulate(new(pace), 20, 1<<16, cost); grids != 1 {
		t.Errorf("a launch with no loop took %d grids", grids)
	}
	// Its loop ends long before its bound.
	var p pace
	cut := 0
	for range 1000 {
		if grids, _ := simulate(&p, 1e7, 1<<16, cost); grids > 1 {
			cut++
		}
	}
	if cut < 2 || cut > 20 {
		t.Errorf("%d launches of 1000 were cut, and a few should be", cut)
	}
	if _, longest := simulate(&p, 1e11, 1<<16, func(int) float64 { return 100e-6 }); longest > time.Second {
		t.Errorf("with a bound 10,000 times as high, a grid took %v", longest)
	}
}
