package target

import (
	"errors"
	"fmt"

	"github.com/sickle/sickle/internal/ir"
)

// Lacks is the part of needs that the target does not have.
func (t *Target) Lacks(needs ir.Features) ir.Features {
	if t.Float64 {
		needs &^= ir.FeatureFloat64
	}
	if t.Atomic64 {
		needs &^= ir.FeatureAtomic64
	}
	return needs
}

// Shortfall is the error of a launch that asks more than its target has. It matches errors.ErrUnsupported.
type Shortfall struct {
	Text string
	// Suits reports whether another target has what this one lacks.
	Suits func(*Target) bool
}

// Shortfallf returns a [*Shortfall] with a formatted text.
func Shortfallf(suits func(*Target) bool, format string, args ...any) error {
	return &Shortfall{fmt.Sprintf(format, args...), suits}
}

func (s *Shortfall) Error() string { return s.Text }

func (s *Shortfall) Is(err error) bool { return err == errors.ErrUnsupported }
