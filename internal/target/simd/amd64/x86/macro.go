package x86

import (
	"fmt"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// Forms that stand for a run of instructions.
var (
	// Divisions give some value for a zero divisor, and wrap as Go's do.
	DivS, RemS = division(true, rax), division(true, rdx)
	DivU, RemU = division(false, rax), division(false, rdx)
	MulHiS     = highProduct(imulWide)
	MulHiU     = highProduct(mulWide)
	// CompareAndSwap takes the expected value and the new one, and gives the old one.
	CompareAndSwap = macro("=Rq Aq Rq Rq", []mach.Reg{rax}, func(a *assembler, in mach.Inst, size int) {
		a.move(rax, in.Args[0], 0)
		a.encode(mach.Inst{Form: cmpxchg[size], Args: [4]mach.Reg{in.Args[1]}, Mem: in.Mem})
		a.move(in.Dst, rax, 0)
	})
)

func macro(operands string, clobbers []mach.Reg, expand func(a *assembler, in mach.Inst, size int)) (p Pair) {
	for size := range p {
		f := signature("macro", operands)
		e := encodingOf(f)
		f.Clobbers, e.expand = clobbers, func(a *assembler, in mach.Inst) { expand(a, in, size) }
		f.Effect = e.operands[1].place == 'A'
		e.slow = f.Effect
		p[size] = f
	}
	return p
}

func division(signed bool, result mach.Reg) Pair {
	p := macro("=Rq Rq Rq", []mach.Reg{rax, rdx}, func(a *assembler, in mach.Inst, size int) {
		divisor, clear := in.Args[1], mach.Inst{Form: Xor[0], Dst: rdx, Args: [4]mach.Reg{rdx, rdx}}
		a.move(rax, in.Args[0], 0)
		if signed {
			a.encode(mach.Inst{Form: Lea[size], Dst: rdx, Mem: mach.Mem{Base: divisor, Disp: 1}})
			a.encode(mach.Inst{Form: CmpImm[size], Args: [4]mach.Reg{rdx}, Imm: 1})
			a.skipIf(Above, func() { // -1 and 0 would trap
				a.encode(mach.Inst{Form: neg[size], Dst: rax})
				a.encode(clear)
			})
		} else {
			a.encode(clear)
			a.encode(mach.Inst{Form: Test[size], Args: [4]mach.Reg{divisor, divisor}})
		}
		a.skipIf(BelowEqual, func() {
			form := div[size]
			if signed {
				form = idiv[size]
				a.encode(mach.Inst{Form: signToRDX[size]})
			}
			a.encode(mach.Inst{Form: form, Args: [4]mach.Reg{divisor}})
		})
		a.move(in.Dst, result, 0)
	})
	encodingOf(p[0]).slow, encodingOf(p[1]).slow = true, true
	return p
}

func highProduct(multiply Pair) Pair {
	return macro("=Rq Rq Rq", []mach.Reg{rax, rdx}, func(a *assembler, in mach.Inst, size int) {
		a.move(rax, in.Args[0], 0)
		a.encode(mach.Inst{Form: multiply[size], Args: [4]mach.Reg{in.Args[1]}})
		a.move(in.Dst, rdx, 0)
	})
}

// fused defines Args[0]*Args[1] + Args[2]. Which of the machine's three forms
// serves depends on the source that the result overwrites.
func fused(name string, opcode byte) Float {
	define := func(suffix, operands string, opcode byte) (p Pair) {
		var orders [3]Pair
		for i, order := range []string{"132", "213", "231"} {
			full := name + order + suffix
			orders[i] = pair(full+"s|"+full+"d", operands, fmt.Sprintf("VE 66 0F38 W0|W1 #%X", opcode+0x10*byte(i)))
		}
		for size := range p {
			expand := func(a *assembler, in mach.Inst) {
				a.multiplyAdd(in, orders[0][size], orders[1][size], orders[2][size])
			}
			p[size] = &mach.Form{Encoding: &encoding{name: name, expand: expand}, Result: mach.Vec, Tie: mach.TiedAny,
				MemArgs: 0b111, Elementwise: suffix == "p", WideLanes: size == 1}
		}
		return p
	}
	return Float{define("s", "+Rx Vx Mx", opcode+1), define("p", "+Rv Vv Mv", opcode)}
}

func (a *assembler) multiplyAdd(in mach.Inst, form132, form213, form231 *mach.Form) {
	x, y, z := in.Args[0], in.Args[1], in.Args[2]
	if x == 0 || y == in.Dst {
		x, y = y, x
	}
	switch {
	case z == in.Dst:
		in.Form, in.Args = form231, [4]mach.Reg{z, x, y}
	case z == 0:
		in.Form, in.Args = form213, [4]mach.Reg{x, y}
	default:
		in.Form, in.Args = form132, [4]mach.Reg{x, z, y}
	}
	a.move(in.Dst, in.Args[0], in.Len)
	a.encode(in)
}

// gatherOrScatter gives the instruction a copy of its mask to consume.
func (a *assembler) gatherOrScatter(in mach.Inst) {
	t, evex := in.Temp, encodingOf(in.Form).evex
	switch {
	case in.Mask != 0:
		a.move(t, in.Mask, in.Len)
	case evex:
		a.encode(mach.Inst{Form: kxnor, Dst: t, Args: [4]mach.Reg{k0, k0}})
	default:
		a.encode(mach.Inst{Form: VCmpEq[0], Dst: t, Args: [4]mach.Reg{t, t}, Len: in.Len})
	}
	if in.Dst != 0 { // or it would wait for the register's last value
		a.encode(mach.Inst{Form: VXor, Dst: in.Dst, Args: [4]mach.Reg{in.Dst, in.Dst}, Len: 16})
	}
	in.Mask = t
	if !evex {
		in.Mask, in.Args[0] = 0, t
	}
	a.encode(in)
}

// afterComparison writes the second half of an instruction that has a Then.
func (a *assembler) afterComparison(in mach.Inst) {
	switch in.Then {
	case mach.Set:
		a.encode(mach.Inst{Form: setcc[in.Cond], Dst: in.Dst})
		a.encode(mach.Inst{Form: LoadU8, Dst: in.Dst, Args: [4]mach.Reg{in.Dst}})
	case mach.Choose:
		cond, yes, no := in.Cond, in.Args[2], in.Args[3]
		if yes == in.Dst {
			cond, yes, no = cond.Not(), no, yes
		}
		a.move(in.Dst, no, 0)
		a.encode(mach.Inst{Form: cmovcc[cond], Dst: in.Dst, Args: [4]mach.Reg{in.Dst, yes}})
	}
}
