package mach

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
	f.foldBlends()
	f.limitPressure()
	f.blocks = slices.Concat(f.blocksWhere(false), f.blocksWhere(true))
	f.coalesce()
	unspilled := f.cycles()
	f.allocate()
	cycles := f.cycles()
	f.bypassEmptyBlocks()
	f.number()
	below := (f.below + 63) &^ 63
	return Code{Bytes: f.isa.Encode(f.blocks, f.constants, below), Below: below,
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
			b = b.Succs[0]
		}
		return b
	}
	for _, b := range slices.Backward(f.blocks[1:]) {
		if len(b.Insts) == 0 && len(b.Succs) == 1 {
			if to := final(b.Succs[0]); to != b {
				bypassed[b], b.Succs[0], to.header = true, to, to.header || b.header
			}
		}
	}
	f.blocks = slices.DeleteFunc(f.blocks, func(b *Block) bool { return bypassed[b] })
	for _, b := range f.blocks {
		for i, succ := range b.Succs {
			b.Succs[i] = final(succ)
		}
	}
}

// Index is the block's place among those that [ISA.Encode] gets.
func (b *Block) Index() int { return int(b.index) }

// HotLoop reports whether the block starts a loop that is worth aligning.
func (b *Block) HotLoop() bool { return b.header && !b.rare }

// Jumps tells an encoder how to end a block that has successors: with a jump to
// taken if cond holds, and then one to otherwise. Either is nil if it is not needed.
func (b *Block) Jumps() (cond Cond, taken, otherwise *Block) {
	follows := func(succ *Block) bool { return succ.index == b.index+1 }
	otherwise = b.Succs[len(b.Succs)-1]
	if len(b.Succs) == 2 {
		cond, taken = b.Insts[len(b.Insts)-1].Cond, b.Succs[0]
		if follows(taken) || !follows(otherwise) && otherwise.weight > taken.weight {
			cond, taken, otherwise = cond.Not(), otherwise, taken
		}
	}
	if follows(otherwise) {
		otherwise = nil
	}
	return cond, taken, otherwise
}
