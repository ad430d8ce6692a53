package mach

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

// toy is a machine with a few registers of 64 bits, and a form for each constraint that a real one has.
// Its Encode keeps the blocks, for run to interpret. A mask is an integer, whose bits are the lanes.
type toy struct {
	registers int
	blocks    []*Block
	constants []byte
	below     int
}

// operation is the encoding of a toy's form.
type operation struct {
	name     string
	operands int
	compute  func(x, y, z uint64) uint64
}

func (o operation) String() string { return o.name }

func arithmetic(name string, operands int, f Form, compute func(x, y, z uint64) uint64) *Form {
	f.Encoding, f.Result = operation{name, operands, compute}, GPR
	return &f
}

var (
	add = arithmetic("add", 2, Form{Commutative: true, MemArgs: 0b10, Elementwise: true},
		func(x, y, _ uint64) uint64 { return x + y })
	sub = arithmetic("sub", 2, Form{Tie: TiedFirst, MemArgs: 0b10},
		func(x, y, _ uint64) uint64 { return x - y })
	xor = arithmetic("xor", 2, Form{Tie: TiedFirst, Commutative: true, MemArgs: 0b10},
		func(x, y, _ uint64) uint64 { return x ^ y + 1 })
	multiplyAdd = arithmetic("multiply-add", 3, Form{Tie: TiedAny, MemArgs: 0b111, Elementwise: true},
		func(x, y, z uint64) uint64 { return x*y + z })
	rotate = arithmetic("rotate", 2, Form{EarlyClobber: true, Temp: GPR},
		func(x, y, _ uint64) uint64 { return bits.RotateLeft64(x, int(y)) })
	divide = arithmetic("divide", 2, Form{Clobbers: []Reg{Physical(GPR, 0)}},
		func(x, y, _ uint64) uint64 { return x / (y&7 + 1) })
	arithmetics = []*Form{add, sub, xor, multiplyAdd, rotate, divide}

	blend    = &Form{Encoding: operation{name: "blend"}, Result: GPR, Blend: true}
	constant = &Form{Encoding: operation{name: "constant"}, Result: GPR}
	load     = &Form{Encoding: operation{name: "load"}, Result: GPR}
	store    = &Form{Encoding: operation{name: "store"}}
	output   = &Form{Encoding: operation{name: "output"}}
	compare  = &Form{Encoding: operation{name: "compare"}}
)

// below is the condition that a comparison's first operand is less than its second.
const below Cond = 0

func (t *toy) Registers(c Class) (regs []Reg) {
	for n := 0; c == GPR && n < t.registers; n++ {
		regs = append(regs, Physical(c, n))
	}
	return regs
}

func (*toy) Load(Class) *Form     { return load }
func (*toy) Store(Class) *Form    { return store }
func (*toy) Constant(int64) *Form { return constant }
func (*toy) Cycles(*Inst) float64 { return 1 }

func (t *toy) Encode(blocks []*Block, constants []byte, below int) []byte {
	t.blocks, t.constants, t.below = blocks, constants, below
	return nil
}

// process is one run of a toy's code.
type process struct {
	*toy
	regs    []uint64
	spills  []byte
	isBelow bool
	outputs []uint64
	counts  map[*Form]int // of the instructions that it ran
}

// junk is what a register holds once an instruction has destroyed it.
const junk = 0xDEAD

// run follows the jumps that an encoder would write. It gives up on a loop that does not end.
func (t *toy) run() *process {
	const mostBlocks = 1 << 20
	p := &process{toy: t, regs: make([]uint64, t.registers), spills: make([]byte, t.below), counts: map[*Form]int{}}
	b := t.blocks[0]
	for range mostBlocks {
		for _, in := range b.Insts {
			p.counts[in.Form]++
			p.execute(in)
		}
		if len(b.Succs) == 0 {
			break
		}
		switch cond, taken, otherwise := b.Jumps(); {
		case taken != nil && p.holds(cond):
			b = taken
		case otherwise != nil:
			b = otherwise
		default:
			b = t.blocks[b.Index()+1]
		}
	}
	return p
}

func (p *process) holds(c Cond) bool { return p.isBelow == (c == below) }

func (p *process) reg(r Reg) *uint64 {
	if r.Class() != GPR {
		panic(fmt.Sprintf("register %d is none of the machine's", r))
	}
	return &p.regs[r.Number()]
}

func (p *process) memory(m Mem) []byte {
	if m.Base == Pool {
		return p.constants[m.Disp:]
	}
	return p.spills[p.below+int(m.Disp):]
}

// source reads a register, or the memory that has taken its place.
func (p *process) source(in Inst, arg int) uint64 {
	if in.Args[arg] == 0 {
		return binary.LittleEndian.Uint64(p.memory(in.Mem))
	}
	return *p.reg(in.Args[arg])
}

func (p *process) execute(in Inst) {
	switch in.Form {
	case CopyForm, load:
		*p.reg(in.Dst) = p.source(in, 0)
	case constant:
		*p.reg(in.Dst) = uint64(in.Imm)
	case store:
		binary.LittleEndian.PutUint64(p.memory(in.Mem), p.source(in, 0))
	case output:
		p.outputs = append(p.outputs, p.source(in, 0))
	case blend:
		*p.reg(in.Dst) = blended(*p.reg(in.Mask), p.source(in, 1), p.source(in, 0))
	case compare:
		p.isBelow = p.source(in, 0) < p.source(in, 1)
		if in.Then == Choose && p.holds(in.Cond) {
			*p.reg(in.Dst) = p.source(in, 2)
		} else if in.Then == Choose {
			*p.reg(in.Dst) = p.source(in, 3)
		}
	default:
		p.overwrite(&in)
		p.compute(in)
	}
}

func blended(mask, inside, outside uint64) uint64 { return inside&mask | outside&^mask }

// overwrite does all the harm that a form may do before it reads its sources.
func (p *process) overwrite(in *Inst) {
	f := in.Form
	for _, r := range f.Clobbers {
		*p.reg(r) = junk
	}
	if in.Temp != 0 {
		*p.reg(in.Temp) = junk
	}
	switch {
	case f.EarlyClobber:
		*p.reg(in.Dst) = junk
	case in.Kept() != 0:
		p.moveToDst(in, in.Kept())
		if f.Tie == TiedAny && !slices.Contains(in.Args[:3], in.Dst) {
			panic("the lanes to keep are in none of the sources that the form can overwrite")
		}
	case f.Tie == TiedFirst && f.Commutative && in.Args[1] == in.Dst:
	case f.Tie == TiedFirst:
		p.moveToDst(in, in.Args[0])
	}
}

func (p *process) moveToDst(in *Inst, src Reg) {
	*p.reg(in.Dst) = *p.reg(src)
	for i, r := range in.Args {
		if r == src {
			in.Args[i] = in.Dst
		}
	}
}

func (p *process) compute(in Inst) {
	o := in.Form.Encoding.(operation)
	var x [3]uint64
	for i := range o.operands {
		x[i] = p.source(in, i)
	}
	result := o.compute(x[0], x[1], x[2])
	if in.Mask != 0 {
		result = blended(*p.reg(in.Mask), result, *p.reg(in.Dst))
	}
	*p.reg(in.Dst) = result
}
