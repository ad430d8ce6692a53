// Package arm64 picks the instructions of 64-bit Arm for package simd, with NEON. Package a64 encodes them.
//
// An entry takes the thread's memory in X26. It may change every vector register,
// and X0 to X27 other than X18 and X26. It leaves the float control register alone:
// Arm's cores take subnormals at full speed, so FastMath would gain nothing by flushing them.
package arm64

import (
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// The instruction sets.
var (
	NEON    = newISA("neon", false)    // Armv8.0
	NEONDot = newISA("neon-dot", true) // with Armv8.1's atomic instructions, and Armv8.2's dot products of bytes
)

const vectorBytes = 16

func newISA(name string, extended bool) *simd.ISA {
	return &simd.ISA{
		ISA:  a64.ISA{},
		Arch: "arm64", Name: name, Ext: ".a64",
		VectorBytes: vectorBytes, MaskClass: mach.Vec, CloseCells: 3, WeakOrder: true, Saturates: true,
		OptionalOps: optionalOps,
		Begin:       func(c *simd.Compiler) simd.Machine { return &selector{c, extended} },
	}
}

// selector implements [simd.Machine].
type selector struct {
	*simd.Compiler
	extended bool // see [NEONDot]
}

func (c *selector) End() {}
