package lower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
)

// featureError is something that a kernel needs and a device lacks. It matches errors.ErrUnsupported.
type featureError struct {
	Pos     *ir.Pos
	Feature string
}

func (e *featureError) Error() string { return e.Pos.Describe("the device does not have " + e.Feature) }

func (e *featureError) Is(err error) bool { return err == errors.ErrUnsupported }

// CheckFeatures refuses a kernel that needs what the device lacks.
func CheckFeatures(u *pass.Unit) error {
	if bytes, limit := u.Func.Kernel.FrameBytes, u.Target.MaxFrameBytes; bytes > limit {
		room := fmt.Sprintf("room for %d bytes of variables in each item; the limit is %d", bytes, limit)
		return &featureError{u.Func.Pos, room}
	}
	var err *featureError
	for v := range u.Func.Values {
		isF64 := func(v *ir.Value) bool { return v.Type == ir.F64 }
		switch {
		case err != nil && err.Pos != nil:
		case !u.Target.Float64 && (isF64(v) || slices.ContainsFunc(v.Args, isF64)):
			err = &featureError{v.Pos, "float64"}
		case !u.Target.Atomic64 && v.Op.IsAtomic() && v.Access.Cell.Size() == 8:
			err = &featureError{v.Pos, "64-bit atomics"}
		}
	}
	if err == nil {
		return nil
	}
	return err
}
