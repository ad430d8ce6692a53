package mach

import "fmt"

// ISA is what the builder and the allocator need of an instruction set.
type ISA interface {
	// Registers lists those of a class that the allocator may use, in the order in which it should try them.
	Registers(Class) []Reg
	// Load and Store move a whole register, of Inst.Len bytes if it is a vector, from and to any [Mem].
	Load(Class) *Form
	Store(Class) *Form
	// Constant sets a register to Inst.Imm, which is x.
	Constant(x int64) *Form
	// Cycles is an instruction's rough reciprocal throughput.
	Cycles(*Inst) float64
	// Encode returns [Code.Bytes]. All registers are physical.
	Encode(blocks []*Block, constants []byte, below int) []byte
}

// Form is one encoding of an instruction, or a short fixed run of them. Its
// fields are the constraints that it puts on the choice of registers.
type Form struct {
	Encoding fmt.Stringer // which only its ISA understands

	Result       Class
	Tie          Tie
	Commutative  bool  // in Args[0] and Args[1]
	Effect       bool  // it must run even if its result is unused
	EarlyClobber bool  // it writes Dst before it has read every source
	MemArgs      uint8 // a bit for each of Args that may be in memory instead
	Temp         Class // of the register that it needs in Inst.Temp
	Clobbers     []Reg

	// These are for machines with mask registers.
	Elementwise bool // Inst.Mask can pick the lanes that it writes
	Blend       bool // it takes Args[1] where Inst.Mask holds, and Args[0] elsewhere
	WideLanes   bool // a bit of the mask governs 8 bytes, not 4
}

// Tie says which source the machine overwrites with the result. Where Dst
// is another register, the encoder first copies that source into it.
type Tie uint8

const (
	Untied    Tie = iota
	TiedFirst     // Args[0], or Args[1] if the form is commutative
	TiedAny       // there is an encoding for each of the three sources
)

var (
	// CopyForm copies Args[0] to Dst. Every encoder knows it.
	CopyForm = &Form{}
	// undefined gives Dst an unspecified value. It never reaches an encoder.
	undefined = &Form{}
)
