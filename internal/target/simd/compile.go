package simd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// compilation is a Module in the making.
type compilation struct {
	Module
	kernel *ir.Func
	isa    *ISA
	trace  *pipeline.Trace
}

var passes = pipeline.Pipeline[*compilation]{
	Passes: []pipeline.Pass[*compilation]{{Name: "lanes", Run: (*compilation).compile}},
	Func:   func(m *compilation) *ir.Func { return m.kernel },
}

// hopeless is an estimated slow-down that is beyond the estimate's error.
const hopeless = 3

// compile makes scalar and vector forms of the kernel, and keeps those that a launch could want.
func (m *compilation) compile() error {
	kernel := m.kernel
	flow := kernel.Flow()
	m.Divisible, m.Loops = spmd.Divisible(kernel), len(flow.Loops) > 0
	if kernel.Kernel.Lockstep {
		return m.lockstepForm()
	}
	waits := len(analysis.WaitLoops(kernel, flow)) > 0
	scalar, err := m.scalarForm(waits)
	if err != nil {
		return err
	}
	var vectors []function
	whyNot := whyScalar(kernel, waits)
	if whyNot == "" {
		if vectors, err = m.vectorForms(); err != nil {
			return err
		}
		whyNot = "scalar code is estimated to be faster"
	}
	for _, vector := range vectors {
		// Of a divisible kernel, the plugin can time the forms and see.
		if vector.Cycles < scalar.Cycles || m.Divisible && vector.Cycles < hopeless*scalar.Cycles {
			if m.Count == 0 {
				m.remarkOnLanes(vector)
			}
			m.add(vector, kernel)
		}
	}
	if m.Count == 0 {
		m.trace.Remark(kernel.Pos, pipeline.NotVectorised, "%s", whyNot)
	}
	if m.Count == 0 || m.Divisible {
		m.add(scalar, kernel)
	}
	return nil
}

// lockstepForm is the one form of a kernel whose schedule has chosen the lanes.
func (m *compilation) lockstepForm() error {
	lanes := m.kernel.Kernel.GroupSize[0]
	program, err := spmd.Vectorise(m.kernel, lanes, m.trace)
	if err != nil {
		return err
	}
	f := lower(program, m.options(lanes, m.survey(program).maskLane()))
	m.remarkOnLanes(f)
	m.add(f, m.kernel)
	return nil
}

// whyScalar says why a kernel's items cannot run in lanes, if they cannot.
func whyScalar(kernel *ir.Func, waits bool) string {
	switch {
	case waits:
		return "an item may wait in a loop for another, which must not share its vector"
	case kernel.Kernel.GroupSize == [3]int{1, 1, 1}:
		return "a group has one item"
	case kernel.Kernel.FrameBytes > maxVectorFrame:
		return fmt.Sprintf("each lane would need more than %d KiB of variables", maxVectorFrame>>10)
	case atomics(kernel) > maxVectorAtomics:
		return fmt.Sprintf("it has more than %d prints and atomic ops, each of which would take the lanes in turn",
			maxVectorAtomics)
	}
	return ""
}

// atomics counts the atomic ops that write, other than on the way to a panic.
func atomics(kernel *ir.Func) (n int) {
	warm := analysis.Warm(kernel)
	for v := range kernel.Values {
		if v.Op.IsAtomic() && v.Op != ir.OpAtomicLoad && warm[v.Block.ID] {
			n++
		}
	}
	return n
}

func (m *compilation) scalarForm(waits bool) (function, error) {
	// Items that meet at barriers have all started, so one that waits must give way to the rest.
	interleaved := waits && legalize.UsesBarriers(m.kernel)
	if interleaved {
		if err := legalize.Interleave(m.kernel, m.trace); err != nil {
			return function{}, err
		}
	}
	program, err := spmd.Vectorise(m.kernel, 1, m.trace)
	if err != nil {
		return function{}, err
	}
	if program.Bytes > maxMemory {
		return function{}, fmt.Errorf("%s: a group's variables take %d bytes, and the limit is %d: %w",
			m.kernel.Name, program.Bytes, maxMemory, errors.ErrUnsupported)
	}
	f := lower(program, m.options(1, 0))
	if interleaved {
		f.above += legalize.ReservedLocalBytes
	}
	return f, nil
}

func (m *compilation) options(lanes, maskLane int) options {
	flush := m.kernel.Kernel.FastMath && !usesFloat64(m.kernel)
	return options{isa: m.isa, Lanes: lanes, maskLane: maskLane, Flush: flush, lockstep: m.kernel.Kernel.Lockstep}
}

// usesFloat64 reports whether flushing subnormals, which the processor does for all floats or none, could be wrong.
func usesFloat64(kernel *ir.Func) bool {
	for v := range kernel.Values {
		if slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Type == ir.F64 }) {
			return true
		}
	}
	return false
}
