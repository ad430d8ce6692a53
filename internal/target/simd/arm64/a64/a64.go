// Package a64 holds the instruction forms of 64-bit Arm with NEON, and their encoder.
//
// X26 holds [mach.Scratch]. The code keeps that, SP, the frame pointer X29, the
// link register X30, X28, in which Go's signal handlers look for the goroutine,
// and X18, which belongs to the system on macOS and Windows.
package a64

import "github.com/sickle/sickle/internal/target/simd/mach"

// ISA implements [mach.ISA].
type ISA struct{}

// The registers that the allocator does not get.
var (
	// These two last for one instruction of the allocator's.
	address = mach.Physical(mach.GPR, 16)
	spare   = mach.Physical(mach.GPR, 17)

	platform = mach.Physical(mach.GPR, 18)
	pool     = mach.Physical(mach.GPR, 25)
	scratch  = mach.Physical(mach.GPR, 26)
	// frame is the lowest address below scratch. An offset reaches 64 KiB up, but only 256 bytes down.
	frame = mach.Physical(mach.GPR, 27)
)

// The conditions. After a comparison of floats, a NaN meets only NotEqual and the opposites of the rest.
const (
	Equal mach.Cond = iota
	NotEqual
	AboveEqual
	Below
	FloatLess
	_ // not negative, and overflow
	_
	_
	Above
	BelowEqual // also of floats
	GreaterEqual
	Less
	Greater
	LessEqual
)

func (ISA) Registers(c mach.Class) (regs []mach.Reg) {
	for n := range [...]int{mach.GPR: int(pool.Number()), mach.Vec: 32, mach.Mask: 0}[c] {
		if r := mach.Physical(c, n); r != address && r != spare && r != platform {
			regs = append(regs, r)
		}
	}
	return regs
}

func (ISA) Load(c mach.Class) *mach.Form {
	return [...]*mach.Form{mach.GPR: Load[8], mach.Vec: LoadVector[16]}[c]
}

func (ISA) Store(c mach.Class) *mach.Form {
	return [...]*mach.Form{mach.GPR: Store[8], mach.Vec: StoreVector[16]}[c]
}

func (ISA) Constant(int64) *mach.Form { return constant }

func (ISA) Cycles(in *mach.Inst) float64 {
	if e := encodingOf(in.Form); e != nil && e.cycles > 0 {
		return e.cycles
	}
	return 0.33
}
