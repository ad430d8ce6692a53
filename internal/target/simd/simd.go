// Package simd compiles kernels to machine code that runs neighbouring items in
// the lanes of a processor's vectors.
//
// Package spmd decides what is computed once for all lanes and how lanes part and
// meet. This package follows that plan: it chooses the number of lanes, keeps the
// masks, bundles accesses and expands what no instruction does. A [Machine] picks the
// instructions, and package mach allocates their registers. Packages amd64 and arm64
// are the machines.
package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// maxMemory bounds the memory of one thread, so that 32-bit offsets reach all of it.
const maxMemory = 1 << 30

// Target returns the code generator for an instruction set. Its modules are for [Decode].
func Target(isa *ISA) *target.Target {
	costs := target.CPUCosts
	costs.VectorWords = isa.VectorBytes / 4
	costs.Registers = costs.VectorWords * len(isa.Registers(mach.Vec))
	return &target.Target{
		Name: isa.Arch + "-" + isa.Name,
		Ext:  isa.Ext,
		Generate: func(kernel *ir.Func, trace *pipeline.Trace) ([]byte, error) {
			m := &compilation{kernel: kernel, trace: trace, isa: isa}
			if err := passes.Run(m, trace); err != nil {
				return nil, err
			}
			return m.encode(), nil
		},
		MaxGroupSize: 1024,
		MaxGroupDims: [3]int{1024, 1024, 1024},
		MaxGroups:    [3]int{1 << 20, 1 << 20, 1 << 12}, // a row's items fit 31 bits, and a grid's 63
		LocalBytes:   256 << 10,
		SubGroupSize: 1,
		Float64:      true,
		Atomic64:     true,
		Lanes:        true,
		OptionalOps:  isa.OptionalOps,

		MaxFrameBytes: maxMemory - 1<<20,
		Costs:         costs,
	}
}
