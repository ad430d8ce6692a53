// Package legalize rewrites a lowered kernel for targets whose code goes on to
// a compiler with C's rules. There a zero divisor, a long shift or a conversion
// out of range is undefined, every item of a group must reach each barrier, and
// one that spins may keep the others from running.
package legalize

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
)

// ReservedLocalBytes is how much local memory a legalized kernel may use
// beyond what its launch asks for.
const ReservedLocalBytes = 16

// Target describes a usual GPU, for a code generator that uses this package to fill in.
// A plugin then puts in the limits of its own device.
func Target(name, ext string, subGroupSize int) *target.Target {
	return &target.Target{
		Name: name, Ext: ext, SubGroupSize: subGroupSize,
		MaxGroupSize: 256, MaxGroupDims: [3]int{256, 256, 64},
		// Drivers count a dimension's items in 32 bits, and some its groups in 16.
		MaxGroups:     [3]int{1<<21 - 1, 1<<16 - 1, 1<<16 - 1},
		LocalBytes:    32<<10 - ReservedLocalBytes,
		MaxFrameBytes: target.CUDAFrameBytes, MaxHeapFrameBytes: target.GPUHeapFrameBytes,
		Float64: true, Atomic64: true, VectorAccess: true,
		Costs: target.GPUCosts,
	}
}

// Options describe the device and its compiler.
type Options struct {
	Quirks
	// Native, if it is not nil, picks the ops that the target has with exactly
	// the IR's meaning, and which are therefore left alone.
	Native func(*ir.Value) bool
	// IndependentThreads means that each item makes progress whatever the
	// others do, and that a barrier does not wait for those that have ended.
	IndependentThreads bool
}

// Quirks says where a device or its compiler falls short.
type Quirks struct {
	Divide Divide
	// RoundingLosesNaN means that floor, ceil, trunc and rint may not return a NaN for a NaN.
	RoundingLosesNaN bool
	// OneBarrier means that the compiler may mistake a branch between barriers for one that all items take alike.
	OneBarrier bool
	// BusAtomics means that the device drops an atomic update of host memory that PCI Express cannot carry.
	BusAtomics bool
	// BadNegation means that the compiler takes a negated float for the same in all
	// items after a barrier, and the least integer, negated, for positive.
	BadNegation bool
	// ReordersSums means that it vectorises a loop that accumulates a float, which changes the rounding.
	ReordersSums bool
}

func (q Quirks) String() string {
	name := fmt.Sprint("divide_", q.Divide)
	add := func(set bool, word string) {
		if set {
			name += "-" + word
		}
	}
	add(q.RoundingLosesNaN, "nan")
	add(q.OneBarrier, "barrier")
	add(q.BusAtomics, "bus")
	add(q.BadNegation, "negation")
	add(q.ReordersSums, "sums")
	return name
}

// UsesLocal reports whether the kernel touches its group's local block.
func UsesLocal(f *ir.Func) bool { return analysis.Any(f.Blocks, isLocal) }

// UsesBarriers reports whether the kernel holds a group's barrier.
func UsesBarriers(f *ir.Func) bool { return analysis.Any(f.Blocks, isBarrier) }

// UsesSubGroups reports whether the kernel holds a sub-group op.
func UsesSubGroups(f *ir.Func) bool {
	return analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op.IsCollective() && !isBarrier(v) })
}

func isLocal(v *ir.Value) bool   { return v.Op.IsMemory() && v.Access.Space == ir.SpaceLocal }
func isBarrier(v *ir.Value) bool { return v.Op == ir.OpBarrier }
