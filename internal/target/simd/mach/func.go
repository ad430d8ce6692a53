// Package mach is machine code for any instruction set: a builder of code over
// virtual registers, which shares and hoists pure instructions, and a register
// allocator. An [ISA] supplies the registers, the moves and the encoder.
//
// The code uses no stack. Its one argument is [Scratch], below which it spills.
package mach

// Class is a register file.
type Class uint8

const (
	None Class = iota
	GPR
	Vec
	Mask
	classes
)

// Reg is a physical or a virtual register. The zero Reg is none.
type Reg int32

// These two serve only as the base of a [Mem].
const (
	Pool    Reg = 1 + iota // the function's constants
	Scratch                // the thread's own memory
)

const (
	perClass     = 32
	firstVirtual = perClass * Reg(classes)
)

// Physical is the register that has that number in its class.
func Physical(c Class, number int) Reg { return perClass*Reg(c) + Reg(number) }

// Class and Number describe a physical register.
func (r Reg) Class() Class { return Class(r / perClass) }
func (r Reg) Number() byte { return byte(r % perClass) }

func (r Reg) virtual() bool { return r >= firstVirtual }

// Mem is an address. Index is a vector in a gather or a scatter.
type Mem struct {
	Base, Index Reg
	Scale       int32
	Disp        int32
}

// Present reports whether m is an address.
func (m Mem) Present() bool { return m.Base != 0 || m.Index != 0 }

// Plus is the address that many bytes on.
func (m Mem) Plus(bytes int) Mem {
	m.Disp += int32(bytes)
	return m
}

// Cond is a condition on the flags, numbered as in the instruction set's encoding.
type Cond uint8

// Not is the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// Then is what follows a comparison. The two are one [Inst], so that nothing
// can come between them and change the flags.
type Then uint8

const (
	_           Then = iota
	Set              // Dst is 1 if Cond holds, else 0
	Choose           // Dst is Args[2] if Cond holds, else Args[3]
	ChooseFloat      // likewise, of scalars in vector registers
	branch           // to the block's first successor if Cond holds
)

// Inst is an instruction. It has three addresses even where the machine has two.
type Inst struct {
	Form *Form
	Imm  int64
	Dst  Reg
	Args [4]Reg // the sources, in the form's order; none where Mem takes the place
	Mem  Mem
	Mask Reg
	Temp Reg   // a register that the instruction destroys
	Len  uint8 // the vector length in bytes
	Zero bool  // lanes outside Mask become zero
	Cond Cond
	Then Then
}

// sources lists the places that may name a register which the instruction reads.
func (in *Inst) sources() [7]*Reg {
	return [...]*Reg{&in.Args[0], &in.Args[1], &in.Args[2], &in.Args[3], &in.Mem.Base, &in.Mem.Index, &in.Mask}
}

// Block is a basic block. One with no successors returns.
type Block struct {
	Insts  []Inst
	Succs  []*Block
	weight float64 // how often it is expected to run
	rare   bool    // it is laid out after all others
	header bool

	placed bool
	index  int32 // in its function's list, as of [Func.number]
	domNode
}

// Func is a function over virtual registers, which may be assigned more than once.
type Func struct {
	blocks    []*Block
	regs      []virtualReg
	isa       ISA
	constants []byte
	below     int // bytes in use below Scratch

	spareLinks []link // for liveOut
}

type virtualReg struct {
	class Class
	bytes uint8 // of a vector
	home  Mem   // where its one value can always be read, if anywhere
	brief bool  // it serves a spilled register for one instruction
	loop  *Loop // where it is assigned
}

func (f *Func) number() {
	for i, b := range f.blocks {
		b.index = int32(i)
	}
}

func (f *Func) reg(r Reg) *virtualReg { return &f.regs[r-firstVirtual] }

func (f *Func) newReg(v virtualReg) Reg {
	f.regs = append(f.regs, v)
	return firstVirtual + Reg(len(f.regs)-1)
}

// Reserve returns new memory below Scratch. bytes is a power of two, and aligns it.
func (f *Func) Reserve(bytes int) Mem {
	align := min(bytes, 64)
	f.below = (f.below + bytes + align - 1) &^ (align - 1)
	return Mem{Base: Scratch, Disp: int32(-f.below)}
}

// load is the instruction that reads a register like v from memory.
func (f *Func) load(v *virtualReg, dst Reg, m Mem) Inst {
	return Inst{Form: f.isa.Load(v.class), Dst: dst, Mem: m, Len: v.bytes}
}

func (f *Func) store(v *virtualReg, m Mem, src Reg) Inst {
	return Inst{Form: f.isa.Store(v.class), Args: [4]Reg{src}, Mem: m, Len: v.bytes}
}

// removeDead drops the instructions whose results nothing needs.
func (f *Func) removeDead() {
	definitions := make([][]*Inst, len(f.regs))
	needed := make([]bool, len(f.regs))
	var work []*Inst
	for _, b := range f.blocks {
		for i := range b.Insts {
			if in := &b.Insts[i]; in.Dst == 0 || in.Form.Effect {
				work = append(work, in)
			} else {
				definitions[in.Dst-firstVirtual] = append(definitions[in.Dst-firstVirtual], in)
			}
		}
	}
	for len(work) > 0 {
		in := work[len(work)-1]
		work = work[:len(work)-1]
		for _, r := range in.sources() {
			if r.virtual() && !needed[*r-firstVirtual] {
				needed[*r-firstVirtual] = true
				work = append(work, definitions[*r-firstVirtual]...)
			}
		}
	}
	f.keep(func(in *Inst) bool { return in.Dst == 0 || in.Form.Effect || needed[in.Dst-firstVirtual] })
}

// keep drops the instructions for which wanted, which may change them, is false.
func (f *Func) keep(wanted func(*Inst) bool) {
	for _, b := range f.blocks {
		kept := b.Insts[:0]
		for i := range b.Insts {
			if wanted(&b.Insts[i]) {
				kept = append(kept, b.Insts[i])
			}
		}
		b.Insts = kept
	}
}

// cycles estimates the time that the blocks which are not rare take.
func (f *Func) cycles() (total float64) {
	for _, b := range f.blocks {
		if b.rare {
			continue
		}
		for i := range b.Insts {
			if in := &b.Insts[i]; in.Form != undefined {
				total += b.weight * f.isa.Cycles(in)
			}
		}
	}
	return total
}
