package opt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// maxFrameBytes is the most private memory that CUDA gives a thread.
const maxFrameBytes = 512 << 10

// featureError is something that a kernel needs and a device lacks. It matches errors.ErrUnsupported.
type featureError struct {
	Pos     *ir.Pos
	Feature string
}

func (e *featureError) Error() string { return e.Pos.Describe("the device does not have " + e.Feature) }

func (e *featureError) Is(err error) bool { return err == errors.ErrUnsupported }

func (l *lowering) checkFeatures() error {
	if bytes := l.f.Kernel.FrameBytes; bytes > maxFrameBytes {
		return &featureError{l.f.Pos, fmt.Sprintf("room for %d bytes of variables in each item; the limit is %d", bytes, maxFrameBytes)}
	}
	var err *featureError
	for v := range l.f.Values {
		isF64 := func(v *ir.Value) bool { return v.Type == ir.F64 }
		switch {
		case err != nil && err.Pos != nil:
		case !l.Target.Float64 && (isF64(v) || slices.ContainsFunc(v.Args, isF64)):
			err = &featureError{v.Pos, "float64"}
		case !l.Target.Atomic64 && v.Op.IsAtomic() && v.Access.Cell.Size() == 8:
			err = &featureError{v.Pos, "64-bit atomics"}
		}
	}
	if err == nil {
		return nil
	}
	return err
}
