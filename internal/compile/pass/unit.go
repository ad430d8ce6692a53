// Package pass holds the [Unit] that passes work on from the linked kernel
// onwards, and what they may ask of it: aliasing, alignment, and the launch's facts.
package pass

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// Unit is a variant in the making. Passes read the Spec, which is their own
// copy, and fill in the Lowered, whose Func they change.
type Unit struct {
	launch.Spec
	launch.Lowered
	*pipeline.Trace
	// Schedule is nil until one is given or chosen.
	Schedule Schedule
	// Jammed means that some loop takes several turns of the one around it at once.
	Jammed bool
	// Checks describes the linked kernel's checks, if there is a Trace. A check's Site is 1 + its place here.
	Checks []Check
}

// Check is what remarks say of a check.
type Check struct {
	Pos           *ir.Pos
	Name, WhyKept string
}

// Schedule is a way to run a launch's items on threads. It is a plain value:
// package schedule chooses one, and a test may give another.
type Schedule interface {
	fmt.Stringer
	Phase() Phase
	// Apply rewrites the kernel, and sets its group size and the unit's Layout. It fails
	// if the schedule is not legal for the kernel. One that maps items to the grid itself
	// also sets Tile, and Func.Launch to ForGroups: later passes then take threads for items.
	Apply(*Unit) error
}

// Refusal is the error of a schedule that is not legal for a kernel, or would not pay.
type Refusal struct {
	Pos *ir.Pos
	Why string
}

func (r *Refusal) Error() string { return r.Pos.Describe(r.Why) }

// Phase is the place in a pipeline at which a schedule is applied.
type Phase uint8

const (
	BeforeUnrolling Phase = iota // checks are proved and constants in place, and loops are as they were written
	AfterHoisting                // loops are unrolled or rotated, branches are if-converted, and invariants hoisted
)

// NewUnit starts on a copy of a linked kernel.
func NewUnit(kernel *ir.Func, spec *launch.Spec, trace *pipeline.Trace) *Unit {
	u := &Unit{Spec: *spec, Trace: trace}
	u.Func, u.PerThread = kernel.Clone(), [3]int{1, 1, 1}
	for i := range kernel.Params {
		u.Args = append(u.Args, launch.Arg{Param: i})
	}
	return u
}

// ForGroups reports whether the kernel's items are in groups of its own choosing, all of which are full.
func (u *Unit) ForGroups() bool { return u.Func.Launch == ir.ForGroups }

// Dims is how many dimensions the range has.
func (u *Unit) Dims() int { return u.Func.Launch.Dims() }

// IndexType is the narrowest type that holds the index of every item.
func (u *Unit) IndexType() ir.Type {
	if u.Shape.Narrow {
		return ir.I32
	}
	return ir.I64
}

// Derived is the variant's parameter for an argument that the host computes.
func (u *Unit) Derived(arg launch.Arg, t ir.Type) *ir.Value {
	if i := slices.Index(u.Args, arg); i >= 0 {
		return u.Func.Params[i]
	}
	u.Args = append(u.Args, arg)
	if u.Typical != nil {
		u.Typical = append(slices.Clip(u.Typical), arg.Value(u.Typical))
	}
	return u.Func.NewParam(t, u.Func.Params[arg.Param].Text+"'")
}

// AllocateLocal returns the address of new local memory in a For launch, or nil if there is no room.
func (u *Unit) AllocateLocal(bytes int64) *ir.Value {
	at := u.LocalBytes
	if at+bytes > int64(min(u.Target.Costs.LocalBytes, u.Target.LocalBytes)) {
		return nil
	}
	u.LocalBytes += (bytes + 15) &^ 15
	return u.Func.Const(ir.Ptr, launch.LocalBase+at)
}
