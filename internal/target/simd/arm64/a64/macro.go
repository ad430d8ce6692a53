package a64

import (
	"math/bits"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// Forms that stand for a run of instructions.
var (
	// AddressOf gives the address that Inst.Mem names.
	AddressOf = macro("address", mach.GPR, mach.Untied, func(a *assembler, in mach.Inst) { a.addressOf(in.Dst, in.Mem) })
	// Select takes the bits of Args[1] where Args[0] has ones, and else those of Args[2].
	Select = macro("select", mach.Vec, mach.TiedAny, (*assembler).choose)

	// These are Swap, FetchAdd and CompareAndSwap for a processor without the Large System Extensions.
	SwapLoop = exclusive("swap", func(_ *assembler, in mach.Inst, _ int) mach.Reg { return in.Args[0] })

	FetchAddLoop = exclusive("add", func(a *assembler, in mach.Inst, size int) mach.Reg {
		a.put(Add[size], 0, in.Temp, in.Dst, in.Args[0])
		return in.Temp
	})

	CompareAndSwapLoop = exclusive("compare and swap", func(a *assembler, in mach.Inst, size int) mach.Reg {
		a.put(Cmp[size], 0, 0, in.Dst, in.Args[0])
		a.word(branchIf(NotEqual, 3*4)) // past the store and the retry
		return in.Args[1]
	})

	constant = macro("constant", mach.GPR, mach.Untied, func(a *assembler, in mach.Inst) { a.constant(in.Dst, in.Imm) })
)

func macro(name string, result mach.Class, tie mach.Tie, expand func(*assembler, mach.Inst)) *mach.Form {
	return &mach.Form{Encoding: &encoding{syntax: name, expand: expand}, Result: result, Tie: tie}
}

// exclusive defines a loop that loads Dst and stores what next gives, until no other
// thread has come between. It is one form, since a spill inside could make it fail for ever.
func exclusive(name string, next func(a *assembler, in mach.Inst, size int) mach.Reg) (forms [2]Pair) {
	for ordered := range forms {
		for size := range forms[ordered] {
			f := macro(name, mach.GPR, mach.Untied, func(a *assembler, in mach.Inst) {
				at := mach.Mem{Base: address}
				a.addressOf(address, in.Mem)
				start := len(a.code)
				a.encode(mach.Inst{Form: loadExclusive[ordered][size], Dst: in.Dst, Mem: at})
				value := next(a, in, size)
				a.encode(mach.Inst{Form: storeExclusive[ordered][size], Dst: spare, Args: [4]mach.Reg{value}, Mem: at})
				a.word(branchIfNotZero(spare, start-len(a.code)))
			})
			f.EarlyClobber, f.Temp = true, mach.GPR
			forms[ordered][size] = f
		}
		effect(forms[ordered])
	}
	return forms
}

// choose picks the instruction that overwrites the source which is in Dst.
func (a *assembler) choose(in mach.Inst) {
	switch mask, yes, no := in.Args[0], in.Args[1], in.Args[2]; in.Dst {
	case no:
		a.put(bit, 0, no, no, yes, mask)
	case yes:
		a.put(bif, 0, yes, yes, no, mask)
	default:
		a.move(in.Dst, mask)
		a.put(bsl, 0, in.Dst, in.Dst, yes, no)
	}
}

func (a *assembler) constant(dst mach.Reg, x int64) {
	switch {
	case Takes(movz, x):
		a.put(movz, x, dst)
	case Takes(movn, ^x):
		a.put(movn, ^x, dst)
	default:
		form := movz
		for shift := 0; shift < 64; shift += 16 {
			if quarter := x & (0xFFFF << shift); quarter != 0 {
				a.put(form, quarter, dst)
				form = movk
			}
		}
	}
}

// addConstant sets dst to src + n. It may change spare.
func (a *assembler) addConstant(dst, src mach.Reg, n int64) {
	form, size := AddImm[1], n
	if n < 0 {
		form, size = SubImm[1], -n
	}
	if size >= 1<<24 {
		a.constant(spare, n)
		a.put(Add[1], 0, dst, src, spare)
		return
	}
	for _, part := range []int64{size &^ 0xFFF, size & 0xFFF} {
		if part != 0 {
			a.put(form, part, dst, src)
			src = dst
		}
	}
	a.move(dst, src)
}

func (a *assembler) addressOf(dst mach.Reg, m mach.Mem) {
	m = a.withoutIndex(dst, a.resolve(m))
	a.addConstant(dst, m.Base, int64(m.Disp))
}

// withoutIndex adds an address's index to its base, in a register.
func (a *assembler) withoutIndex(sum mach.Reg, m mach.Mem) mach.Mem {
	if m.Index == 0 {
		return m
	}
	a.put(Add[1], int64(bits.TrailingZeros32(uint32(m.Scale))), sum, m.Base, m.Index)
	return mach.Mem{Base: sum, Disp: m.Disp}
}

// afterComparison writes the second half of an instruction that has a Then.
func (a *assembler) afterComparison(in mach.Inst) {
	switch in.Then {
	case mach.Set:
		a.put(csinc, int64(in.Cond.Not()), in.Dst)
	case mach.Choose:
		a.put(csel, int64(in.Cond), in.Dst, in.Args[2], in.Args[3])
	case mach.ChooseFloat:
		a.put(fcsel, int64(in.Cond), in.Dst, in.Args[2], in.Args[3])
	}
}
