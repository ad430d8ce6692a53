// Package amd64 compiles kernels to x86-64 machine code that runs neighbouring
// items in the lanes of AVX2 or AVX-512 vectors.
//
// Package spmd decides what is computed once for all lanes and how lanes part
// and meet, this package picks the instructions, and package x86 assembles them.
package amd64

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/simd/spmd"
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
		Emit: func(kernel *ir.Func) ([]byte, error) {
			m, err := compile(kernel, isa)
			if err != nil {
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

// hopeless is an estimated slow-down that is beyond the estimate's error.
const hopeless = 3

// compile makes scalar and vector forms of the kernel, and keeps those that a launch could want.
func compile(kernel *ir.Func, isa ISA) (*Module, error) {
	m := &Module{Header: Header{Divisible: spmd.Divisible(kernel), Loops: len(kernel.Flow().Loops) > 0}}
	// An item that waits for another must not share a vector with it. Items that
	// meet at barriers have all started, so each of those must also give way to the rest.
	waits := len(analysis.WaitLoops(kernel, kernel.Flow())) > 0
	interleaved := waits && legalize.UsesBarriers(kernel)
	if interleaved {
		legalize.Interleave(kernel)
	}
	one := spmd.Vectorise(kernel, 1)
	if one.Bytes > maxMemory {
		return nil, fmt.Errorf("%s: a group's variables take %d bytes, and the limit is %d: %w",
			kernel.Name, one.Bytes, maxMemory, errors.ErrUnsupported)
	}
	flush := kernel.Kernel.FastMath && !usesFloat64(kernel)
	scalar := lower(one, options{isa: isa, lanes: 1, flush: flush})
	if interleaved {
		scalar.above += legalize.ReservedLocalBytes
	}
	if waits {
		m.add(scalar, kernel)
		return m, nil
	}
	for _, vector := range vectorForms(kernel, options{isa: isa, flush: flush}, m.Divisible) {
		// Of a divisible kernel, the plugin can time the forms and see.
		if vector.Cycles < scalar.Cycles || m.Divisible && vector.Cycles < hopeless*scalar.Cycles {
			m.add(vector, kernel)
		}
	}
	if m.Count == 0 || m.Divisible {
		m.add(scalar, kernel)
	}
	return m, nil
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
