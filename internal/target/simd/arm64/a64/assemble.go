package a64

import (
	"encoding/binary"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

type assembler struct {
	code  []byte
	below int  // the bytes from frame to scratch
	far   bool // a conditional branch may not reach
	jumps []jump
}

type jump struct {
	at   int
	to   *mach.Block
	word func(bytes int) uint32
}

// Encode implements [mach.ISA].
func (ISA) Encode(blocks []*mach.Block, constants []byte, below int) []byte {
	code := (&assembler{below: below}).function(blocks)
	if len(code) >= shortReach {
		code = (&assembler{below: below, far: true}).function(blocks)
	}
	if len(code) >= longReach {
		panic("a64: a function is longer than a branch can reach")
	}
	return append(code, constants...)
}

// function returns the instructions, which the constants are to follow.
func (a *assembler) function(blocks []*mach.Block) []byte {
	a.prologue(0)
	starts := make([]int, len(blocks))
	for i, b := range blocks {
		if b.HotLoop() {
			a.align(16)
		}
		starts[i] = len(a.code)
		a.block(b)
	}
	a.align(64)
	for _, j := range a.jumps {
		binary.LittleEndian.PutUint32(a.code[j.at:], j.word(starts[j.to.Index()]-j.at))
	}
	code := a.code
	a.code = code[:0] // the prologue is written again, over the first
	a.prologue(len(code))
	return code
}

// prologue has one length, wherever the constants are.
func (a *assembler) prologue(constantsAt int) {
	a.put(here, 0, pool)
	a.put(movz, int64(constantsAt)&^0xFFFF, spare)
	a.put(movk, int64(constantsAt)&0xFFFF, spare)
	a.put(Add[1], 0, pool, pool, spare)
	a.addConstant(frame, scratch, -int64(a.below))
}

func (a *assembler) align(to int) {
	for len(a.code)%to != 0 {
		a.put(nop, 0, 0)
	}
}

func (a *assembler) block(b *mach.Block) {
	for i := 0; i < len(b.Insts); i++ {
		if i+1 < len(b.Insts) && a.paired(&b.Insts[i], &b.Insts[i+1]) {
			i++
		} else {
			a.inst(b.Insts[i])
		}
	}
	if len(b.Succs) == 0 {
		a.put(ret, 0, 0)
		return
	}
	cond, taken, otherwise := b.Jumps()
	if taken != nil && a.far {
		a.word(branchIf(cond.Not(), 2*4))
		a.jump(taken, branch)
	} else if taken != nil {
		a.jump(taken, func(bytes int) uint32 { return branchIf(cond, bytes) })
	}
	if otherwise != nil {
		a.jump(otherwise, branch)
	}
}

func (a *assembler) jump(to *mach.Block, word func(bytes int) uint32) {
	a.jumps = append(a.jumps, jump{len(a.code), to, word})
	a.word(0)
}

func (a *assembler) inst(in mach.Inst) {
	switch e := encodingOf(in.Form); {
	case in.Form == mach.CopyForm:
		a.move(in.Dst, in.Args[0])
	case e.expand != nil:
		e.expand(a, in)
	default:
		if in.Form.Tie == mach.TiedFirst {
			a.move(in.Dst, in.Args[0])
		}
		a.encode(in)
		a.afterComparison(in)
	}
}

// move copies a physical register. It keeps the flags.
func (a *assembler) move(dst, src mach.Reg) {
	switch {
	case dst == src:
	case dst.Class() == mach.Vec:
		a.put(VOr[0], 0, dst, src, src)
	default:
		a.put(Mov[1], 0, dst, src)
	}
}
