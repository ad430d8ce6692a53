// Package x86 holds the instruction forms of x86-64 with AVX2 and AVX-512, and their encoder.
//
// RBP holds [mach.Scratch]. The code may change every other register but RSP.
package x86

import (
	"math"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// ISA implements [mach.ISA].
type ISA struct{ AVX512 bool }

var (
	rax = mach.Physical(mach.GPR, 0)
	rdx = mach.Physical(mach.GPR, 2)
	rsp = mach.Physical(mach.GPR, 4)
	rbp = mach.Physical(mach.GPR, 5)
	k0  = mach.Physical(mach.Mask, 0) // which stands for no mask
)

const (
	Below mach.Cond = iota + 2
	AboveEqual
	Equal
	NotEqual
	BelowEqual
	Above
	_ // the sign and the parity
	_
	_
	_
	Less
	GreaterEqual
	LessEqual
	Greater
)

func (isa ISA) Registers(c mach.Class) (regs []mach.Reg) {
	for n := range [...]int{mach.GPR: 16, mach.Vec: 16 << bit(isa.AVX512), mach.Mask: 8}[c] {
		if r := mach.Physical(c, n); r != rsp && r != rbp && r != k0 {
			regs = append(regs, r)
		}
	}
	return regs
}

func (ISA) Load(c mach.Class) *mach.Form {
	return [...]*mach.Form{mach.GPR: Mov[1], mach.Vec: LoadVector[0], mach.Mask: loadMask}[c]
}

func (ISA) Store(c mach.Class) *mach.Form {
	return [...]*mach.Form{mach.GPR: Store[1], mach.Vec: StoreVector[0], mach.Mask: storeMask}[c]
}

func (ISA) Constant(x int64) *mach.Form { return movImm[bit(uint64(x) > math.MaxUint32)] }

func (ISA) Cycles(in *mach.Inst) float64 {
	switch f := encodingOf(in.Form); {
	case f == nil: // a copy
	case f.laneBytes != 0 && in.Dst == 0:
		return 2.5 * float64(in.Len/f.laneBytes)
	case f.laneBytes != 0:
		return 1.5 * float64(in.Len/f.laneBytes)
	case f.slow:
		return max(4, float64(in.Len)/4)
	}
	if in.Len == 64 {
		return 0.5
	}
	return 0.33
}
