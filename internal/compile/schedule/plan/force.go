package plan

import (
	"sync/atomic"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	"github.com/sickle/sickle/internal/compile/schedule/team"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/target"
)

// Forcing makes every launch of the process try a schedule, so that tests reach it with small data.
type Forcing struct {
	schedules []pass.Schedule
	refusal   atomic.Pointer[pass.Refusal]
}

var forcing atomic.Pointer[Forcing]

// Force lasts until End. A device takes the first of the schedules that it can run, if any.
func Force(schedules ...pass.Schedule) *Forcing {
	f := &Forcing{schedules: schedules}
	forcing.Store(f)
	return f
}

func (f *Forcing) End() { forcing.Store(nil) }

// Refusal is why the first launch that could not have the schedule could not, or nil.
func (f *Forcing) Refusal() *pass.Refusal { return f.refusal.Load() }

// Refused notes that a launch's plan was not legal.
func Refused(refusal *pass.Refusal) {
	if f := forcing.Load(); f != nil {
		f.refusal.CompareAndSwap(nil, refusal)
	}
}

func (f *Forcing) scheduleFor(t *target.Target) pass.Schedule {
	for _, s := range f.schedules {
		var suits bool
		switch s := s.(type) {
		case contraction.Blocks:
			suits = thread.FitsVector(t, s.Lanes)
		case contraction.Tiles:
			suits = !t.Lanes && s.Threads[0]*s.Threads[1] <= t.MaxGroupSize
		case contraction.Matrix:
			suits = s.Suits(t)
		case team.Schedule:
			suits = s.Suits(t)
		}
		if suits {
			return s
		}
	}
	return nil
}
