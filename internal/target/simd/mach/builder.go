package mach

import "encoding/binary"

// Builder writes a function in an order in which each block follows all its
// predecessors but those that close a loop. It computes a pure instruction
// once, outside every loop that does not change its operands.
type Builder struct {
	*Func
	// Block takes new instructions. It may be set to any block that has not ended.
	Block *Block
	// Odds is how likely new blocks are to run in a turn of their loop. Below
	// Rare they are laid out of line, and burden no other block with what is hoisted.
	Odds float64

	loop     *Loop
	computed map[Inst][]computed
	pooled   map[string]Mem
}

// Rare is a threshold of [Builder.Odds].
const Rare = 0.25

type computed struct {
	reg   Reg
	block *Block
}

// Loop is a loop under construction.
type Loop struct {
	// Preheader runs once before the loop.
	Preheader *Block
	header    *Block
	parent    *Loop
	depth     int
	weight    float64
	closed    bool
}

// NewBuilder starts a function.
func NewBuilder(isa ISA) *Builder {
	b := &Builder{Func: &Func{isa: isa}, Odds: 1, loop: &Loop{weight: 1},
		computed: map[Inst][]computed{}, pooled: map[string]Mem{}}
	b.Block = b.newBlock(nil)
	b.place(b.Block)
	return b
}

func (b *Builder) newBlock(idom *Block) *Block {
	return &Block{domNode: under(idom), weight: b.loop.weight * b.Odds, rare: b.Odds < Rare}
}

func (b *Builder) place(block *Block) {
	if !block.placed {
		block.placed = true
		b.blocks = append(b.blocks, block)
	}
}

// Branch ends the block with a comparison, and returns a new block for each outcome.
func (b *Builder) Branch(comparison Inst) (yes, no *Block) {
	comparison.Then = branch
	b.Emit(comparison)
	b.place(b.Block)
	yes, no = b.newBlock(b.Block), b.newBlock(b.Block)
	b.Block.Succs = []*Block{yes, no}
	return yes, no
}

// Join ends each block with a jump to a new one, which becomes current.
func (b *Builder) Join(ends ...*Block) {
	idom := ends[0]
	for _, end := range ends[1:] {
		idom = commonDominator(idom, end)
	}
	b.Block = b.newBlock(idom)
	for _, end := range ends {
		if !end.placed { // it lies on an edge, and runs no more often than either end
			end.weight, end.rare = min(end.weight, b.Block.weight), end.rare || b.Block.rare
		}
		b.place(end)
		end.Succs = []*Block{b.Block}
	}
	b.place(b.Block)
}

// OpenLoop starts a loop that is expected to take that many turns.
func (b *Builder) OpenLoop(turns float64) *Loop {
	b.loop = &Loop{Preheader: b.Block, parent: b.loop, depth: b.loop.depth + 1, weight: b.loop.weight * turns}
	b.Join(b.Block)
	b.loop.header, b.Block.header = b.Block, true
	return b.loop
}

// Repeat ends the block with a jump to the start of the innermost open loop.
func (b *Builder) Repeat() {
	b.place(b.Block)
	b.Block.Succs = []*Block{b.loop.header}
}

// CloseLoop ends the innermost open loop.
func (b *Builder) CloseLoop() {
	b.loop.closed = true
	b.loop = b.loop.parent
}

// Return ends the block and the function.
func (b *Builder) Return() { b.place(b.Block) }

// Variable returns a register to [Builder.Copy] into. It belongs to the innermost open loop.
func (b *Builder) Variable(class Class, vectorBytes uint8) Reg {
	return b.newReg(virtualReg{class: class, bytes: vectorBytes, loop: b.loop})
}

// Copy assigns a variable. With no source, its value is unspecified.
func (b *Builder) Copy(dst, src Reg) {
	in := Inst{Form: CopyForm, Dst: dst, Args: [4]Reg{src}, Len: b.reg(dst).bytes}
	if src == 0 {
		in.Form = undefined
	}
	b.Block.Insts = append(b.Block.Insts, in)
}

// Emit appends an instruction, and returns its result if it has one.
func (b *Builder) Emit(in Inst) Reg { return b.emit(in, b.Block, b.loop) }

func (b *Builder) emit(in Inst, block *Block, loop *Loop) Reg {
	result := in.Form.Result
	switch in.Then {
	case Set, Choose:
		result = GPR
	case ChooseFloat:
		result = Vec
	}
	if result != None {
		v := virtualReg{class: result, loop: loop}
		if v.class == Vec {
			v.bytes = max(16, in.Len)
		}
		in.Dst = b.newReg(v)
	}
	if in.Form.Temp != None {
		in.Temp = b.Variable(in.Form.Temp, in.Len)
	}
	block.Insts = append(block.Insts, in)
	return in.Dst
}

// Pure returns the result of an instruction that depends on its registers alone.
func (b *Builder) Pure(in Inst) Reg {
	for _, c := range b.computed[in] {
		if c.block.dominates(b.Block) {
			return c.reg
		}
	}
	block, loop := b.Block, b.loop
	depth := 0
	for _, r := range in.sources() {
		depth = max(depth, b.depthOf(*r))
	}
	for ; loop.depth > depth && loop.Preheader.rare == b.Block.rare; loop = loop.parent {
		block = loop.Preheader
	}
	r := b.emit(in, block, loop)
	earlier := b.computed[in]
	b.computed[in] = append(earlier[max(0, len(earlier)-3):], computed{r, block})
	return r
}

// depthOf counts the open loops in which r changes.
func (b *Builder) depthOf(r Reg) int {
	if !r.virtual() {
		return 0
	}
	loop := b.reg(r).loop
	for loop.closed {
		loop = loop.parent
	}
	return loop.depth
}

// Invariant reports whether r keeps its value throughout the innermost open loop.
func (b *Builder) Invariant(r Reg) bool { return b.depthOf(r) < b.loop.depth }

// Fixed returns a register that holds memory which never changes. It is read
// from there again whenever registers are short.
func (b *Builder) Fixed(class Class, vectorBytes uint8, m Mem) Reg {
	r := b.Pure(Inst{Form: b.isa.Load(class), Mem: m, Len: vectorBytes})
	b.reg(r).home = m
	return r
}

// LoadVector and StoreVector move a vector register of that many bytes.
func (b *Builder) LoadVector(m Mem, bytes uint8) Reg {
	return b.Emit(Inst{Form: b.isa.Load(Vec), Mem: m, Len: bytes})
}

func (b *Builder) StoreVector(m Mem, bytes uint8, src Reg) {
	b.Emit(Inst{Form: b.isa.Store(Vec), Args: [4]Reg{src}, Mem: m, Len: bytes})
}

// Data returns the address of constant bytes. Their length is a power of two, and aligns them.
func (b *Builder) Data(data []byte) Mem {
	m, ok := b.pooled[string(data)]
	if !ok {
		b.constants = append(b.constants, make([]byte, -len(b.constants)&(len(data)-1))...)
		m = Mem{Base: Pool, Disp: int32(len(b.constants))}
		b.constants = append(b.constants, data...)
		b.pooled[string(data)] = m
	}
	return m
}

// Integer returns a register that holds x.
func (b *Builder) Integer(x int64) Reg {
	r := b.Pure(Inst{Form: b.isa.Constant(x), Imm: x})
	b.reg(r).home = b.Data(binary.LittleEndian.AppendUint64(nil, uint64(x)))
	return r
}
