package amd64

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// value is a value in every lane. It never changes.
type value struct {
	typ ir.Type

	// A linear value is its first lane, in one of four forms, and a stride. The
	// upper half of a register that holds an I32 or a Bool is unspecified.
	known   bool
	bits    int64
	reg     x86.Reg
	home    x86.Mem
	address x86.Mem
	stride  int64

	// Any other fills some registers. A Bool is a mask for lanes of laneBytes.
	parts     []x86.Reg
	laneBytes int

	// The rest is what is known of how it was made, for its users to fold in.
	test       x86.Inst    // sets the flags to a uniform Bool
	comparison *comparison // of a mask
	inverse    *value      // of a mask, or of a float's sign
	narrow     *value      // an I32 that it extends
	signed     bool        // by its sign
	natural    bool        // an I32 is not negative, and a scalar's upper half is zero
	splat      x86.Reg     // a uniform value in every lane
	extended   x86.Reg     // a uniform I32 as an I64, with its sign
	spread     *spread     // of a pointer
}

func constant(t ir.Type, bits int64) *value {
	bits = ir.Canonical(t, bits)
	return &value{typ: t, known: true, bits: bits}
}

func float(t ir.Type, x float64) *value {
	if t == ir.F32 {
		return constant(t, int64(math.Float32bits(float32(x))))
	}
	return constant(t, int64(math.Float64bits(x)))
}

var allLanes, noLanes = constant(ir.Bool, 1), constant(ir.Bool, 0)

func (v *value) size() int          { return max(4, int(v.typ.Size())) }
func (v *value) uniform() bool      { return v.parts == nil && v.stride == 0 }
func (v *value) isConstant() bool   { return v.known && v.stride == 0 }
func (v *value) is(bits int64) bool { return v.isConstant() && v.bits == bits }

func allUniform(values []*value) bool {
	return !slices.ContainsFunc(values, func(v *value) bool { return !v.uniform() })
}

// first is lane 0 of a linear value.
func (v *value) first() *value { return v.stepping(0) }

// stepping is the linear value with v's first lane and that stride.
func (v *value) stepping(stride int64) *value {
	if stride == v.stride {
		return v
	}
	return &value{typ: v.typ, known: v.known, bits: v.bits, reg: v.reg, home: v.home, address: v.address, stride: stride}
}

// as is the same bits under a type that lives in the same registers.
func (c *compiler) as(t ir.Type, v *value) *value {
	if v.address != (x86.Mem{}) {
		return &value{typ: t, reg: c.scalar(v), stride: v.stride}
	}
	return &value{typ: t, known: v.known, bits: ir.Canonical(t, v.bits),
		reg: v.reg, home: v.home, stride: v.stride, parts: v.parts}
}

// bitcast is the same bits under another type of that size.
func (c *compiler) bitcast(t ir.Type, v *value) *value {
	if v.typ == t {
		return v
	}
	return c.typed(ir.OpBitcast, t, v)
}

// scalar returns a register that holds a linear value's first lane.
func (c *compiler) scalar(v *value) x86.Reg {
	switch {
	case v.reg != 0:
		return v.reg
	case v.address.Base != 0:
		if v.address == (x86.Mem{Base: v.address.Base}) && v.address.Base != x86.Scratch {
			return v.address.Base
		}
		return c.Pure(x86.Inst{Form: x86.Lea[1], Mem: v.address})
	case v.known && v.typ.IsFloat():
		return c.Fixed(x86.Vec, 16, c.table(16, v.size(), func(int) int64 { return v.bits }))
	case v.known:
		return c.Integer(int64(ir.Unsigned(v.typ, v.bits)))
	case v.typ.IsFloat():
		return c.Fixed(x86.Vec, 16, v.home)
	}
	return c.Fixed(x86.GPR, 0, v.home)
}

// table returns the address of constant elements.
func (c *compiler) table(bytes, size int, element func(i int) int64) x86.Mem {
	data := make([]byte, 0, bytes+8)
	for i := range bytes / size {
		data = binary.LittleEndian.AppendUint64(data, uint64(element(i)))[:(i+1)*size]
	}
	return c.Data(data)
}

// vectorOf returns a register of constant elements.
func (c *compiler) vectorOf(size int, element func(i int) int64) x86.Reg {
	return c.Fixed(x86.Vec, c.width, c.table(int(c.width), size, element))
}

// perRegister is how many lanes of that size a register has.
func (c *compiler) perRegister(size int) int { return int(c.width) / size }

// registers makes the registers for all lanes of that size.
func (c *compiler) registers(size int, part func(i int) x86.Reg) []x86.Reg {
	parts := make([]x86.Reg, max(1, c.lanes/c.perRegister(size)))
	for i := range parts {
		parts[i] = part(i)
	}
	return parts
}

// parts returns registers that hold every lane of a value that is not a Bool.
func (c *compiler) parts(v *value) []x86.Reg {
	if v.parts != nil {
		return v.parts
	}
	size := v.size()
	return c.registers(size, func(part int) x86.Reg {
		steps := func(i int) int64 { return v.bits + int64(part*c.perRegister(size)+i)*v.stride }
		switch {
		case v.known:
			return c.vectorOf(size, steps)
		case v.stride == 0:
			return c.broadcast(v)
		}
		return c.vector(x86.VAdd.Of(size), 0, c.broadcast(v), c.vectorOf(size, steps))
	})
}

// broadcast puts a first lane in every lane of a register.
func (c *compiler) broadcast(v *value) x86.Reg {
	size := v.size()
	switch {
	case v.splat != 0:
		return v.splat
	case v.home.Base != 0:
		return c.Pure(x86.Inst{Form: x86.Broadcast.Of(size), Mem: v.home, Len: c.width})
	case v.typ.IsFloat():
		return c.vector(x86.Broadcast.Of(size), 0, c.scalar(v))
	case c.isa == AVX512:
		return c.vector(x86.BroadcastGPR.Of(size), 0, c.scalar(v))
	}
	return c.vector(x86.Broadcast.Of(size), 0, c.single(x86.ToVec.Of(size), 0, c.scalar(v)))
}

func inst(form *x86.Form, imm int64, bytes uint8, args ...x86.Reg) x86.Inst {
	in := x86.Inst{Form: form, Imm: imm, Len: bytes}
	copy(in.Args[:], args)
	return in
}

// vector computes a pure instruction on whole registers, and single one on scalars.
func (c *compiler) vector(form *x86.Form, imm int64, args ...x86.Reg) x86.Reg {
	return c.Pure(inst(form, imm, c.width, args...))
}

func (c *compiler) single(form *x86.Form, imm int64, args ...x86.Reg) x86.Reg {
	return c.Pure(inst(form, imm, 16, args...))
}

// each applies an instruction to operands of one size: to their scalar
// registers if all are uniform, and else to each of their parts.
func (c *compiler) each(t ir.Type, form *x86.Form, imm int64, args ...*value) *value {
	var regs [3]x86.Reg
	if allUniform(args) {
		for i, arg := range args {
			regs[i] = c.scalar(arg)
		}
		return &value{typ: t, reg: c.single(form, imm, regs[:]...)}
	}
	var parts [3][]x86.Reg
	for i, arg := range args {
		parts[i] = c.parts(arg)
	}
	return &value{typ: t, parts: c.registers(args[0].size(), func(part int) x86.Reg {
		for i := range args {
			regs[i] = parts[i][part]
		}
		return c.vector(form, imm, regs[:]...)
	})}
}

// half returns a register whose low half is half number i of some registers.
func (c *compiler) half(parts []x86.Reg, i int) x86.Reg {
	if i%2 == 0 {
		return parts[i/2]
	}
	return c.vector([...]*x86.Form{x86.HighHalf, x86.HighHalf512}[c.isa], 1, parts[i/2])
}

// joined makes whole registers from the low halves of twice as many.
func (c *compiler) joined(halves []x86.Reg) []x86.Reg {
	return c.registers(4, func(i int) x86.Reg {
		return c.vector([...]*x86.Form{x86.InsertBlock, x86.JoinHalf512}[c.isa], 1, halves[2*i], halves[2*i+1])
	})
}

// lowWords keeps the low 4 bytes of each 8-byte lane.
func (c *compiler) lowWords(parts []x86.Reg) []x86.Reg {
	return c.registers(4, func(i int) x86.Reg {
		if c.isa == AVX512 {
			evens := c.vectorOf(4, func(i int) int64 { return 2 * int64(i) })
			return c.vector(x86.PermuteTwo, 0, parts[2*i], evens, parts[2*i+1])
		}
		evens := c.vector(x86.ShuffleWords, 0b10_00_10_00, parts[2*i], parts[2*i+1])
		return c.vector(x86.PermuteQuads, 0b11_01_10_00, evens)
	})
}

// variable returns a value of that type and stride, or a varying one, to assign to.
func (c *compiler) variable(t ir.Type, linear bool, stride int64) *value {
	v, class, size := &value{typ: t, stride: stride}, x86.Vec, max(4, int(t.Size()))
	switch {
	case linear && t.IsFloat():
		v.reg = c.Variable(x86.Vec, 16)
		return v
	case linear:
		v.reg = c.Variable(x86.GPR, 0)
		return v
	case t == ir.Bool:
		v.laneBytes, size = c.maskLane, c.maskLane
		if c.isa == AVX512 {
			class = x86.Mask
		}
	}
	v.stride, v.parts = 0, c.registers(size, func(int) x86.Reg { return c.Variable(class, c.vectorBytes(class)) })
	return v
}

func (c *compiler) vectorBytes(class x86.Class) uint8 {
	if class == x86.Vec {
		return c.width
	}
	return 0
}

// assign sets a variable. If v is nil its value becomes unspecified.
func (c *compiler) assign(variable, v *value) {
	targets, sources := variable.parts, make([]x86.Reg, max(1, len(variable.parts)))
	if targets == nil {
		targets = []x86.Reg{variable.reg}
	}
	switch {
	case v == nil:
	case variable.parts == nil:
		sources[0] = c.scalar(v)
	case v.typ == ir.Bool:
		sources = c.maskParts(v, c.maskLane)
	default:
		sources = c.parts(v)
	}
	for i, target := range targets {
		c.Copy(target, sources[i])
	}
}

// like returns a new variable of the same form as another.
func (c *compiler) like(v *value) *value { return c.variable(v.typ, v.parts == nil, v.stride) }
