package lower

import (
	"fmt"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// CheckFeatures refuses a kernel that needs what the device lacks, with a [*target.Shortfall].
func CheckFeatures(u *pass.Unit) error {
	needs, frameBytes := u.Func.Features(), u.Func.Kernel.FrameBytes
	suits := func(t *target.Target) bool { return t.Lacks(needs) == 0 && frameBytes <= t.MaxFrameBytes }
	if suits(u.Target) {
		return nil
	}
	pos := u.Func.Pos
	what := fmt.Sprintf("room for %d bytes of variables in each item; the limit is %d", frameBytes, u.Target.MaxFrameBytes)
	if frameBytes <= u.Target.MaxFrameBytes {
		pos, what = firstLack(u)
	}
	return &target.Shortfall{Text: pos.Describe("the device does not have " + what), Suits: suits}
}

// firstLack prefers a value that has a position.
func firstLack(u *pass.Unit) (pos *ir.Pos, feature string) {
	for v := range u.Func.Values {
		switch lacks := u.Target.Lacks(v.Features()); {
		case pos != nil:
		case lacks&ir.FeatureFloat64 != 0:
			pos, feature = v.Pos, "float64"
		case lacks != 0:
			pos, feature = v.Pos, "64-bit atomics"
		}
	}
	return pos, feature
}
