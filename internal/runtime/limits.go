package runtime

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

func (l *Launch) check(d *Device) (empty bool, err error) {
	if l.Err != nil {
		return false, l.Err
	}
	group := [3]int{1, 1, 1}
	if l.Kind == ir.ForGroups {
		group = l.Group
		if err := checkGroup(group, d); err != nil {
			return false, err
		}
	}
	for i, n := range l.Count {
		if n < 0 {
			return false, fmt.Errorf("sickle: the range is negative: %d in dimension %c", n, "XYZ"[i])
		}
		empty = empty || n == 0 || group[i] == 0
	}
	if empty {
		return true, nil
	}
	total := uint(1)
	for i, n := range l.Count {
		over, items := bits.Mul(uint(n), uint(group[i]))
		var alsoOver uint
		if alsoOver, total = bits.Mul(total, items); over|alsoOver != 0 || total > mostItems {
			return false, fmt.Errorf("sickle: the range %v passes the limit of %d items", l.Count, mostItems)
		}
		if l.Offset[i] > math.MaxInt-int(items) {
			return false, fmt.Errorf("sickle: the offset %d plus %d items passes the limit of an int, %d",
				l.Offset[i], items, math.MaxInt)
		}
	}
	return false, nil
}

// mostItems leaves room for rounding a range up to whole groups and chunks.
const mostItems = math.MaxInt / 2

func checkGroup(size [3]int, d *Device) error {
	if min(size[0], size[1], size[2]) < 0 {
		return fmt.Errorf("sickle: the group size %v is negative", size)
	}
	limit := passedLimit(size, d.info.Target)
	if limit == "" {
		return nil
	}
	err := fmt.Errorf("sickle: a group of %v items passes %s's limit of %s: %w", size, d.id, limit, errors.ErrUnsupported)
	return d.recommend(err, func(d *Device) bool { return passedLimit(size, d.info.Target) == "" })
}

// passedLimit describes the limit that a group's size passes, if there is one.
func passedLimit(size [3]int, t *target.Target) string {
	if max(size[0], size[1], size[2]) > t.MaxGroupSize || size[0]*size[1]*size[2] > t.MaxGroupSize {
		return fmt.Sprintf("%d (MaxGroupSize)", t.MaxGroupSize)
	}
	for i, n := range size {
		if n > t.MaxGroupDims[i] {
			return fmt.Sprintf("%d in dimension %c", t.MaxGroupDims[i], "XYZ"[i])
		}
	}
	return ""
}
