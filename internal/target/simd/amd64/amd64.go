// Package amd64 compiles kernels to x86-64 machine code that runs neighbouring
// items in the lanes of AVX2 or AVX-512 vectors.
//
// Package spmd decides what is computed once for all lanes and how lanes part
// and meet, this package picks the instructions, and package x86 assembles them.
package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
)

// ISA is an instruction set.
type ISA uint8

const (
	AVX2   ISA = iota // with FMA, BMI1, BMI2, LZCNT and POPCNT
	AVX512            // F, CD, BW, DQ and VL as well
)

func (isa ISA) String() string { return [...]string{"avx2", "avx512"}[isa] }

// vectorBytes is the size of a vector register.
func (isa ISA) vectorBytes() int { return 32 << isa }

// maxMemory bounds the memory of one thread, so that 32-bit offsets reach all of it.
const maxMemory = 1 << 30

// Target returns the code generator for an instruction set. Its modules are for [Decode].
func Target(isa ISA) *target.Target {
	return &target.Target{
		Name: "amd64-" + isa.String(),
		Ext:  ".x86",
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

		MaxFrameBytes: 1<<30 - 1<<20, Costs: target.CPUCosts,
	}
}
