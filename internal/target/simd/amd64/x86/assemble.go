package x86

import "github.com/sickle/sickle/internal/target/simd/mach"

// Encode implements [mach.ISA].
func (ISA) Encode(blocks []*mach.Block, constants []byte, _ int) []byte {
	a := &assembler{}
	starts := make([]int, len(blocks))
	for i, b := range blocks {
		if b.HotLoop() {
			a.align(32)
		}
		starts[i] = len(a.code)
		a.block(b)
	}
	a.align(64)
	for _, j := range a.jumps {
		a.add32(j.at, starts[j.to.Index()]-j.at-4)
	}
	for _, at := range a.constants {
		a.add32(at, len(a.code)-at)
	}
	return append(a.code, constants...)
}

type assembler struct {
	code      []byte
	jumps     []jump
	constants []int // the offsets of displacements into the constants
}

type jump struct {
	at int
	to *mach.Block
}

func (a *assembler) block(b *mach.Block) {
	for _, in := range b.Insts {
		a.inst(in)
	}
	if len(b.Succs) == 0 {
		a.encode(mach.Inst{Form: vzeroupper})
		a.encode(mach.Inst{Form: ret})
		return
	}
	cond, taken, otherwise := b.Jumps()
	if taken != nil {
		a.jump(taken, 0x0F, 0x80+byte(cond))
	}
	if otherwise != nil {
		a.jump(otherwise, 0xE9)
	}
}

func (a *assembler) jump(to *mach.Block, opcode ...byte) {
	a.put(opcode...)
	a.jumps = append(a.jumps, jump{len(a.code), to})
	a.put32(0)
}

// skipIf jumps over the few instructions that body writes.
func (a *assembler) skipIf(cond mach.Cond, body func()) {
	a.put(0x70+byte(cond), 0)
	start := len(a.code)
	body()
	a.code[start-1] = byte(len(a.code) - start)
}

// nops holds an instruction of each length that does nothing.
var nops = [...]string{"", "\x90", "\x66\x90", "\x0F\x1F\x00", "\x0F\x1F\x40\x00", "\x0F\x1F\x44\x00\x00",
	"\x66\x0F\x1F\x44\x00\x00", "\x0F\x1F\x80\x00\x00\x00\x00", "\x0F\x1F\x84\x00\x00\x00\x00\x00"}

func (a *assembler) align(to int) {
	for len(a.code)%to != 0 {
		a.code = append(a.code, nops[min(to-len(a.code)%to, len(nops)-1)]...)
	}
}

func (a *assembler) inst(in mach.Inst) {
	if in.Form == mach.CopyForm {
		a.move(in.Dst, in.Args[0], in.Len)
		return
	}
	if kept := in.Kept(); kept != 0 {
		a.move(in.Dst, kept, in.Len)
		for i, r := range in.Args {
			if r == kept {
				in.Args[i] = in.Dst
			}
		}
	}
	switch f := encodingOf(in.Form); {
	case f.expand != nil:
		f.expand(a, in)
		return
	case f.laneBytes != 0:
		a.gatherOrScatter(in)
		return
	case in.Form.Tie == mach.TiedFirst:
		if in.Form.Commutative && in.Args[1] == in.Dst {
			in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
		}
		a.move(in.Dst, in.Args[0], in.Len)
	}
	a.encode(in)
	a.afterComparison(in)
}

// move copies a physical register. It keeps the flags.
func (a *assembler) move(dst, src mach.Reg, vectorBytes uint8) {
	if dst != src {
		form := [...]*mach.Form{mach.GPR: Mov[1], mach.Vec: moveVector, mach.Mask: loadMask}[dst.Class()]
		a.encode(mach.Inst{Form: form, Dst: dst, Args: [4]mach.Reg{src}, Len: vectorBytes})
	}
}
