// Package spirv writes SPIR-V for OpenCL and Level Zero (the Kernel model, with
// 64-bit addresses), and reads the entry points of anyone's modules.
//
// A module holds one kernel and declares only the capabilities that it uses. Its
// entry point takes the kernel's parameters in order, an address as a 64-bit
// integer, and then the group's local block if the kernel uses it. It must be
// launched with the group size that the module names, which may be flattened.
package spirv

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/legalize"
)

// Options describe a device. The zero value gives SPIR-V 1.0 with no extension.
type Options struct {
	legalize.Quirks
	// SubGroupSize, if it is not 0, is a size of at most 32 that the device can be
	// held to. Kernels with sub-group ops then need SPIR-V 1.1 and SPV_INTEL_subgroups.
	SubGroupSize int
	// Scalar asks a CPU's compiler not to run neighbouring items in vector lanes.
	Scalar bool
	// Half says that the device has 16-bit floats with subnormals, infinities and rounding to nearest.
	Half bool
}

// IntelSubGroupSize is a size that every GPU of Intel's has.
const IntelSubGroupSize = 16

// New returns a target with limits that every such device can meet. A plugin
// raises them to its device's.
func New(opts Options) *target.Target {
	name := fmt.Sprintf("spirv-%s-sub_%d-scalar_%t-half_%t", opts.Quirks, opts.SubGroupSize, opts.Scalar, opts.Half)
	t := legalize.Target(name, ".spv", max(1, opts.SubGroupSize))
	t.Generate = opts.emit
	if opts.Half {
		t.OptionalOps = []ir.Op{ir.OpFromHalf, ir.OpToHalf}
	}
	return t
}

func (opts Options) emit(kernel *ir.Func, trace *pipeline.Trace) ([]byte, error) {
	if err := legalize.Kernel(kernel, legalize.Options{Quirks: opts.Quirks}, trace); err != nil {
		return nil, err
	}
	w := newWriter(kernel)
	w.scalar = opts.Scalar
	if legalize.UsesSubGroups(kernel) {
		if opts.SubGroupSize == 0 {
			return nil, fmt.Errorf("%s: this target has no sub-groups", kernel.Pos)
		}
		w.subGroupSize = uint32(opts.SubGroupSize)
	}
	if err := w.function(); err != nil {
		return nil, err
	}
	return w.bytes(), nil
}
