package schedule

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
)

// ShapeOf classifies a launch. group is the size that ForGroups asked for, or zero.
func ShapeOf(count, group [3]int, t *target.Target) launch.Shape {
	s, items := launch.Shape{Group: group, Narrow: true}, 1.0
	for d, n := range count {
		s.Narrow = s.Narrow && n <= bounds.MaxIndex/max(1, group[d])
		items *= float64(n) * float64(max(1, group[d]))
	}
	if t.Lanes {
		if group[0] == 0 {
			s.Group, s.Long[1] = [3]int{t.MaxGroupDims[0], 1, 1}, count[1] >= analysis.LongRow
		}
		return s
	}
	s.Occupancy = occupancyOf(items, t)
	if group[0] == 0 {
		s.Group = pickGroup(count, t)
	} else if group[1]*group[2] == 1 && s.Occupancy < launch.Oversubscribed {
		s.Occupancy = launch.Sparse // such a group is compiled alike for the rest
	}
	for d, n := range count {
		long := group[d] == 0 && n >= analysis.LongRow || group[d] > 0 && group[d]%4 == 0
		s.Long[d] = long && s.Occupancy >= launch.Full
	}
	return s
}

func occupancyOf(items float64, t *target.Target) (o launch.Occupancy) {
	const largeDevice = 1 << 18 // about what an H100 runs at once
	if t.OneItemPerThread {
		return launch.Sparse
	}
	for fill := float64(cmp.Or(t.ResidentItems, largeDevice)) / 8; fill <= items && o < launch.Oversubscribed; fill *= 8 {
		o++
	}
	return o
}

// pickGroup favours X, so that neighbouring threads touch neighbouring memory.
func pickGroup(count [3]int, t *target.Target) [3]int {
	group, left := [3]int{1, 1, 1}, min(t.Costs.GroupSize, t.MaxGroupSize)
	for d, n := range count {
		switch {
		case !slices.ContainsFunc(count[d+1:], func(n int) bool { return n != 1 }):
			group[d] = left
		case n >= 16:
			group[d] = 32
		case n >= 3:
			group[d] = 4
		}
		group[d] = min(group[d], left, t.MaxGroupDims[d])
		left /= group[d]
	}
	return group
}
