// Package x86 is the machine level of the amd64 target: instruction forms, a
// builder of code over virtual registers, a register allocator and an encoder.
//
// The code uses no stack. Its one argument is [Scratch], below which it spills,
// and it may change every register but RSP and RBP.
package x86

// Class is a register file.
type Class uint8

const (
	GPR Class = iota
	Vec
	Mask
)

// Reg is a physical or a virtual register. The zero Reg is none.
type Reg int32

const (
	rax = firstPhysical + 0
	rdx = firstPhysical + 2
	rsp = firstPhysical + 4
	// Scratch is RBP, which holds the address of the thread's own memory.
	Scratch = firstPhysical + 5

	pool          Reg = 1 // as a base, the function's constants
	firstPhysical Reg = 32
	firstVirtual      = firstPhysical + 3*32
)

func physical(c Class, number int) Reg { return firstPhysical + 32*Reg(c) + Reg(number) }

func (r Reg) virtual() bool { return r >= firstVirtual }

// number is a physical register's number in its class.
func (r Reg) number() byte { return byte(r & 31) }

// Mem is an address. Index is a vector in a gather or a scatter.
type Mem struct {
	Base, Index Reg
	Scale       int32
	Disp        int32
}

func (m Mem) present() bool { return m.Base != 0 || m.Index != 0 }

// Plus is the address that many bytes on.
func (m Mem) Plus(bytes int) Mem {
	m.Disp += int32(bytes)
	return m
}

// Cond is a condition on the flags, numbered as in the encoding.
type Cond uint8

const (
	Below Cond = iota + 2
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

// Not is the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// Then is what follows a comparison. The two are one [Inst], so that nothing
// can come between them and change the flags.
type Then uint8

const (
	_      Then = iota
	Set         // Dst is 1 if Cond holds, else 0
	Choose      // Dst is Args[2] if Cond holds, else Args[3]
	branch      // to the block's first successor if Cond holds
)

// Inst is an instruction. It has three addresses even where the machine has two.
type Inst struct {
	Form *Form
	Imm  int64
	Dst  Reg
	Args [4]Reg // the sources, in Intel's order; none where Mem takes the place
	Mem  Mem
	Mask Reg
	temp Reg   // a register that the instruction destroys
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
	insts  []Inst
	succs  []*Block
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
	wide      bool // AVX-512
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
func (v *virtualReg) load(dst Reg, m Mem) Inst {
	return Inst{Form: [...]*Form{Mov[1], LoadVector[0], loadMask}[v.class], Dst: dst, Mem: m, Len: v.bytes}
}

func (v *virtualReg) store(m Mem, src Reg) Inst {
	return Inst{Form: [...]*Form{Store[1], StoreVector[0], storeMask}[v.class], Args: [4]Reg{src}, Mem: m, Len: v.bytes}
}

// removeDead drops the instructions whose results nothing needs.
func (f *Func) removeDead() {
	definitions := make([][]*Inst, len(f.regs))
	needed := make([]bool, len(f.regs))
	var work []*Inst
	for _, b := range f.blocks {
		for i := range b.insts {
			if in := &b.insts[i]; in.Dst == 0 || in.Form.effect {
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
	f.keep(func(in *Inst) bool { return in.Dst == 0 || in.Form.effect || needed[in.Dst-firstVirtual] })
}

// keep drops the instructions for which wanted, which may change them, is false.
func (f *Func) keep(wanted func(*Inst) bool) {
	for _, b := range f.blocks {
		kept := b.insts[:0]
		for i := range b.insts {
			if wanted(&b.insts[i]) {
				kept = append(kept, b.insts[i])
			}
		}
		b.insts = kept
	}
}

// cycles estimates the time that the blocks which are not rare take.
func (f *Func) cycles() (total float64) {
	for _, b := range f.blocks {
		if b.rare {
			continue
		}
		for i := range b.insts {
			total += b.weight * b.insts[i].cycles()
		}
	}
	return total
}

// cycles is a rough reciprocal throughput.
func (in *Inst) cycles() float64 {
	switch f := in.Form; {
	case f == undefined:
		return 0
	case f.laneBytes != 0 && in.Dst == 0:
		return 2.5 * float64(in.Len/f.laneBytes)
	case f.laneBytes != 0:
		return 1.5 * float64(in.Len/f.laneBytes)
	case f.slow:
		return max(4, float64(in.Len)/4)
	case in.Len == 64:
		return 0.5
	}
	return 0.33
}
