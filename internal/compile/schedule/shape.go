package opt

import (
	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/target"
)

// Shape is the little that a variant knows of a launch's range. Many ranges share one.
type Shape struct {
	Group [3]int
	// Narrow means that every index, before the offset, is far from the end of an I32.
	Narrow bool
	crowd  crowd
	// Long says which dimensions are long enough to give a thread several items of.
	Long [3]bool
}

// crowd says how well a launch's items fill the device.
type crowd uint8

const (
	few     crowd = iota // less than an eighth of what it runs at once
	several              // less than all
	full                 // less than 8 times that
	overfull
)

// ShapeOf classifies a launch. group is the size that ForGroups asked for, or zero.
func ShapeOf(count, group [3]int, t *target.Target) Shape {
	const narrowLimit, long = bounds.MaxIndex, 64
	s, items := Shape{Group: group, Narrow: true}, 1.0
	for d, n := range count {
		s.Narrow = s.Narrow && n <= narrowLimit/max(1, group[d])
		items *= float64(n)
	}
	if group[0] == 0 {
		s.Group = pickGroup(count, t)
	} else {
		items *= float64(group[0] * group[1] * group[2])
	}
	for fill := float64(t.ResidentItems) / 8; t.VectorAccess && fill > 0 && fill <= items && s.crowd < overfull; fill *= 8 {
		s.crowd++
	}
	if group[1]*group[2] == 1 && s.crowd < overfull {
		s.crowd = few // such a group is compiled alike for the rest
	}
	for d, n := range count {
		if group[d] == 0 {
			s.Long[d] = (s.crowd >= full || t.Lanes && d == 1) && n >= long
		} else {
			s.Long[d] = s.crowd >= full && group[d]%4 == 0
		}
	}
	return s
}

// pickGroup favours X, so that neighbouring threads touch neighbouring memory.
func pickGroup(count [3]int, t *target.Target) [3]int {
	if t.Lanes {
		return [3]int{t.MaxGroupDims[0], 1, 1}
	}
	group, left := [3]int{1, 1, 1}, min(256, t.MaxGroupSize)
	for d, n := range count {
		switch last := d == 2 || d == 1 && count[2] == 1 || d == 0 && count[1] == 1 && count[2] == 1; {
		case last:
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
