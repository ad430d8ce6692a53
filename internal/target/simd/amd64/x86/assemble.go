package x86

import "slices"

// Code is a finished function.
type Code struct {
	// Bytes holds the instructions and then the constants. It runs from its
	// first byte, at any address that is a multiple of 64.
	Bytes []byte
	Below int // the bytes that it uses below Scratch
	// Cycles estimates its time, for comparing two forms of one kernel, and
	// SpillCycles is the part of that which a lack of registers costs.
	Cycles, SpillCycles float64
}

// Assemble allocates registers and encodes the function, which it uses up.
func (f *Func) Assemble() Code {
	f.removeDead()
	if f.wide {
		f.foldBlends()
	}
	f.limitPressure()
	f.blocks = slices.Concat(f.blocksWhere(false), f.blocksWhere(true))
	f.coalesce()
	unspilled := f.cycles()
	f.allocate()
	cycles := f.cycles()
	f.bypassEmptyBlocks()

	a := &assembler{starts: map[*Block]int{}}
	for i, b := range f.blocks {
		var next *Block
		if i+1 < len(f.blocks) {
			next = f.blocks[i+1]
		}
		a.block(b, next)
	}
	a.align(64)
	for _, j := range a.jumps {
		a.add32(j.at, a.starts[j.to]-j.at-4)
	}
	for _, at := range a.constants {
		a.add32(at, len(a.code)-at)
	}
	return Code{Bytes: append(a.code, f.constants...), Below: (f.below + 63) &^ 63,
		Cycles: cycles, SpillCycles: cycles - unspilled}
}

func (f *Func) blocksWhere(rare bool) []*Block {
	return slices.DeleteFunc(slices.Clone(f.blocks), func(b *Block) bool { return b.rare != rare })
}

// bypassEmptyBlocks drops the blocks that only jump, but for one in any cycle of them.
func (f *Func) bypassEmptyBlocks() {
	bypassed := map[*Block]bool{}
	final := func(b *Block) *Block {
		for bypassed[b] {
			b = b.succs[0]
		}
		return b
	}
	for _, b := range slices.Backward(f.blocks[1:]) {
		if len(b.insts) == 0 && len(b.succs) == 1 {
			if to := final(b.succs[0]); to != b {
				bypassed[b], b.succs[0], to.header = true, to, to.header || b.header
			}
		}
	}
	f.blocks = slices.DeleteFunc(f.blocks, func(b *Block) bool { return bypassed[b] })
	for _, b := range f.blocks {
		for i, succ := range b.succs {
			b.succs[i] = final(succ)
		}
	}
}

type assembler struct {
	code      []byte
	starts    map[*Block]int
	jumps     []jump
	constants []int // the offsets of displacements into the constants
}

type jump struct {
	at int
	to *Block
}

func (a *assembler) block(b, next *Block) {
	if b.header && !b.rare {
		a.align(32)
	}
	a.starts[b] = len(a.code)
	for _, in := range b.insts {
		a.inst(in)
	}
	if len(b.succs) == 0 {
		a.encode(Inst{Form: vzeroupper})
		a.encode(Inst{Form: ret})
		return
	}
	last := b.succs[len(b.succs)-1]
	if len(b.succs) == 2 {
		cond, taken := b.insts[len(b.insts)-1].Cond, b.succs[0]
		if taken == next || last != next && last.weight > taken.weight {
			cond, taken, last = cond.Not(), last, taken
		}
		a.jump(taken, 0x0F, 0x80+byte(cond))
	}
	if last != next {
		a.jump(last, 0xE9)
	}
}

func (a *assembler) jump(to *Block, opcode ...byte) {
	a.put(opcode...)
	a.jumps = append(a.jumps, jump{len(a.code), to})
	a.put32(0)
}

// skipIf jumps over the few instructions that body writes.
func (a *assembler) skipIf(cond Cond, body func()) {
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

func (a *assembler) inst(in Inst) {
	if kept := in.kept(); kept != 0 {
		a.move(in.Dst, kept, in.Len)
		for i, r := range in.Args {
			if r == kept {
				in.Args[i] = in.Dst
			}
		}
	}
	switch f := in.Form; {
	case f.expand != nil:
		f.expand(a, in)
		return
	case f.laneBytes != 0:
		a.gatherOrScatter(in)
		return
	case f.tied:
		if f.commutative && in.Args[1] == in.Dst {
			in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
		}
		a.move(in.Dst, in.Args[0], in.Len)
	}
	a.encode(in)
	a.afterComparison(in)
}

// move copies a physical register. It keeps the flags.
func (a *assembler) move(dst, src Reg, vectorBytes uint8) {
	if dst != src {
		form := [...]*Form{Mov[1], moveVector, loadMask}[(dst-firstPhysical)/32]
		a.encode(Inst{Form: form, Dst: dst, Args: [4]Reg{src}, Len: vectorBytes})
	}
}
