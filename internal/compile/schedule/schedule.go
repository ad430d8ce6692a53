// Package schedule maps a launch's items to threads. It works in three steps:
// a cost model analyses the kernel, a [pass.Schedule] is chosen from that and
// the target's Costs, and the schedule is applied, which checks that it is legal.
// Each kind of schedule has a file of its own.
//
// Before any of that, a [Reshaper] may give the launch a better range, and
// [ShapeOf] reduces the range to what a variant depends on.
package schedule

import (
	"fmt"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// ChooseForGPU gives the unit a schedule, unless it has one.
func ChooseForGPU(u *pass.Unit) { choose(u, chooseTiling) }

// ChooseForLanes does so for a target that runs neighbouring items in vector lanes.
func ChooseForLanes(u *pass.Unit) { choose(u, chooseRowSharing) }

// chooser returns a schedule of one kind, or nil if that does not suit the kernel. It says why in a remark.
type chooser func(*pass.Unit) pass.Schedule

// choose takes the first kind that suits.
func choose(u *pass.Unit, kinds ...chooser) {
	for _, kind := range kinds {
		if u.Schedule == nil {
			u.Schedule = kind(u)
		}
	}
}

// ApplyEarly applies the unit's schedule if its phase is BeforeUnrolling, and ApplyLate if it is AfterHoisting.
func ApplyEarly(u *pass.Unit) error { return apply(u, pass.BeforeUnrolling) }
func ApplyLate(u *pass.Unit) error  { return apply(u, pass.AfterHoisting) }

func apply(u *pass.Unit, phase pass.Phase) error {
	if u.Schedule == nil || u.Schedule.Phase() != phase {
		return nil
	} else if err := u.Schedule.Apply(u); err != nil {
		return fmt.Errorf("%s cannot run as %s: %w", u.Func.Name, u.Schedule, err)
	}
	u.Remark(u.Func.Pos, pipeline.Scheduled, "%s", u.Schedule)
	return nil
}

func notTiled(u *pass.Unit, why string) { u.Remark(u.Func.Pos, pipeline.NotTiled, "%s", why) }
