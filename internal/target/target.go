// Package target describes what the optimiser may ask of a code generator. Its
// subpackages are the generators: pure functions from a lowered kernel to code.
package target

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// Target is a code generator, set up for one kind of device.
type Target struct {
	// Name covers everything that changes Generate's output, such as "ptx-sm_90".
	Name string
	// Ext is the extension of a file that holds the output, such as ".ptx".
	Ext string
	// Generate returns a module whose one entry point is named [Entry](kernel). It
	// may change the kernel. Its passes report to the trace, which may be nil.
	Generate func(kernel *ir.Func, trace *pipeline.Trace) ([]byte, error)

	// MaxGroupSize bounds the items of a group, and MaxGroupDims each dimension.
	MaxGroupSize int
	MaxGroupDims [3]int
	// MaxGroups bounds each dimension of a grid. Larger ranges take several grids.
	MaxGroups [3]int
	// LocalBytes is the most local memory that a group can have.
	LocalBytes int
	// ResidentItems is how many items the device runs at once, or 0 if unknown: it is then taken to be large.
	ResidentItems int
	// Cores is how many threads run the groups of a target with Lanes, or 0 if unknown.
	Cores int
	// OneItemPerThread keeps every launch's range as it is, and its items apart, so that all races can be seen.
	OneItemPerThread bool
	// MaxFrameBytes is the most private memory that an item can have.
	MaxFrameBytes int64
	// MaxHeapFrameBytes, unless it is 0, bounds that for a kernel with a heap. Larger frames are put in global memory.
	MaxHeapFrameBytes int64
	// StackBytes, unless it is 0, bounds in the same way the frames of a whole group, which lie on one thread's stack.
	StackBytes int64
	// Costs steer the schedule.
	Costs Costs

	// SubGroupSize is a power of two. At 1, no sub-group op reaches Generate.
	SubGroupSize int
	// ApproxMath is [ir.TraitApproxMath].
	ApproxMath bool
	// Float64 and Atomic64 are optional features. A kernel that needs a missing
	// one is refused before it reaches Generate.
	Float64, Atomic64 bool
	// OptionalOps are those that Generate takes of the ops that are [ir.Op.Optional].
	// The compiler spells out the others, or does without them.
	OptionalOps []ir.Op
	// MatrixFloat64 means that [ir.OpMatrixMul] is also the quickest way to multiply float64s.
	MatrixFloat64 bool
	// VectorAccess allows [ir.OpLoadVec] and [ir.OpStoreVec]. The optimiser may
	// then give each thread several items.
	VectorAccess bool
	// Lanes is set by a target that itself runs neighbouring items in vector
	// lanes. Its kernels do not test whether an item is inside the range: the
	// plugin runs only the items that the launch counts.
	Lanes bool
	// SplitAbortTails keeps the checks of a kernel with group operations from sharing the code
	// that writes a record. Where distant checks do, ptxas (12.9 and 13.0) can leave out the
	// point at which a warp reconverges, and the warp then reaches a barrier in parts.
	SplitAbortTails bool
}

// Has reports whether Generate takes a lowered op.
func (t *Target) Has(op ir.Op) bool { return !op.Optional() || slices.Contains(t.OptionalOps, op) }

// Emit is Generate with no trace.
func (t *Target) Emit(kernel *ir.Func) ([]byte, error) { return t.Generate(kernel, nil) }

// Entry is the name of a kernel's entry point: its Go name, reduced to an
// identifier that is safe in every target language.
func Entry(kernel *ir.Func) string {
	const longest = 200
	name := []byte("go_" + kernel.Name[max(0, len(kernel.Name)-longest):])
	for i, c := range name {
		if !('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9') {
			name[i] = '_'
		}
	}
	return string(name)
}
