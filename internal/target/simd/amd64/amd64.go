// Package amd64 picks the instructions of x86-64 for package simd, with AVX2 or
// AVX-512. Package x86 encodes them.
//
// An entry takes the thread's memory in RBP, and may change every register but that and RSP.
package amd64

import (
	"encoding/binary"

	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// The instruction sets.
var (
	AVX2       = newISA("avx2", avx2, false)         // with FMA, F16C, BMI1, BMI2, LZCNT and POPCNT
	AVX512     = newISA("avx512", avx512, false)     // F, CD, BW, DQ and VL as well
	AVX2VNNI   = newISA("avx2-vnni", avx2, true)     // with AVX-VNNI's dot products of bytes
	AVX512VNNI = newISA("avx512-vnni", avx512, true) // with AVX-512's
)

// level indexes the tables that differ between them.
type level uint8

const (
	avx2 level = iota
	avx512
)

func newISA(name string, l level, vnni bool) *simd.ISA {
	masks := [...]mach.Class{avx2: mach.Vec, avx512: mach.Mask}[l]
	return &simd.ISA{
		ISA:  x86.ISA{AVX512: l == avx512},
		Arch: "amd64", Name: name, Ext: ".x86",
		VectorBytes: 32 << l, MaskClass: masks, CloseCells: maxChunks, OptionalOps: optionalOps,
		Begin: func(c *simd.Compiler) simd.Machine { return begin(c, l, vnni) },
	}
}

// selector implements [simd.Machine].
type selector struct {
	*simd.Compiler
	isa     level
	vnni    bool
	control mach.Mem // the caller's MXCSR
}

func begin(compiler *simd.Compiler, l level, vnni bool) *selector {
	c := &selector{Compiler: compiler, isa: l, vnni: vnni}
	if c.Flush {
		const masked, flushResults, flushOperands = 0x1F80, 0x8000, 0x40
		c.control = c.Reserve(4)
		c.Emit(mach.Inst{Form: x86.StoreControl, Mem: c.control})
		flushing := c.Data(binary.LittleEndian.AppendUint32(nil, masked|flushResults|flushOperands))
		c.Emit(mach.Inst{Form: x86.LoadControl, Mem: flushing})
	}
	return c
}

func (c *selector) End() {
	if c.Flush {
		c.Emit(mach.Inst{Form: x86.LoadControl, Mem: c.control})
	}
}
