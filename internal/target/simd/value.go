package simd

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// Value is a value in every lane. It never changes.
type Value struct {
	Type ir.Type

	// A linear value is its first lane, in one of four forms, and a stride. The
	// upper half of a register that holds an I32 or a Bool is unspecified.
	Known   bool
	Bits    int64
	Reg     mach.Reg
	Home    mach.Mem
	Address mach.Mem
	Stride  int64

	// Any other fills some registers. A Bool is a mask for lanes of LaneBytes.
	Parts     []mach.Reg
	LaneBytes int

	// The rest is what is known of how it was made, for its users to fold in.
	Test       mach.Inst // sets the flags to a uniform Bool
	LowMask    mach.Reg  // a uniform Bool as a mask of the first LowBytes of a vector
	LowBytes   int
	comparison *Comparison // of a mask
	Inverse    *Value      // of a mask, or of a float's sign
	Narrow     *Value      // an I32 that it extends
	Signed     bool        // by its sign
	Natural    bool        // an I32 is not negative, and a scalar's upper half is zero
	Splat      mach.Reg    // a uniform value in every lane
	Extended   mach.Reg    // a uniform I32 as an I64, with its sign
	Spread     *Spread     // of a pointer
	Halves     []mach.Reg  // for each of Parts, the low 16 bits of its lanes side by side
}

// Constant is a uniform value with those bits.
func Constant(t ir.Type, bits int64) *Value {
	bits = ir.Canonical(t, bits)
	return &Value{Type: t, Known: true, Bits: bits}
}

// Float is a uniform float.
func Float(t ir.Type, x float64) *Value {
	if t == ir.F32 {
		return Constant(t, int64(math.Float32bits(float32(x))))
	}
	return Constant(t, int64(math.Float64bits(x)))
}

// AllLanes is true, as a Bool or a mask.
var AllLanes, noLanes = Constant(ir.Bool, 1), Constant(ir.Bool, 0)

func (v *Value) Size() int          { return max(4, int(v.Type.Size())) }
func (v *Value) Uniform() bool      { return v.Parts == nil && v.Stride == 0 }
func (v *Value) IsConstant() bool   { return v.Known && v.Stride == 0 }
func (v *Value) Is(bits int64) bool { return v.IsConstant() && v.Bits == bits }

// AllUniform reports whether none of the values differs between lanes.
func AllUniform(values []*Value) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return !v.Uniform() })
}

// First is lane 0 of a linear value.
func (v *Value) First() *Value { return v.Stepping(0) }

// Stepping is the linear value with v's first lane and that stride.
func (v *Value) Stepping(stride int64) *Value {
	if stride == v.Stride {
		return v
	}
	return &Value{Type: v.Type, Known: v.Known, Bits: v.Bits, Reg: v.Reg, Home: v.Home, Address: v.Address, Stride: stride}
}

// As is the same bits under a type that lives in the same registers.
func (c *Compiler) As(t ir.Type, v *Value) *Value {
	if v.Address != (mach.Mem{}) {
		return &Value{Type: t, Reg: c.Scalar(v), Stride: v.Stride}
	}
	return &Value{Type: t, Known: v.Known, Bits: ir.Canonical(t, v.Bits),
		Reg: v.Reg, Home: v.Home, Stride: v.Stride, Parts: v.Parts}
}

// Bitcast is the same bits under another type of that size.
func (c *Compiler) Bitcast(t ir.Type, v *Value) *Value {
	if v.Type == t {
		return v
	}
	return c.Typed(ir.OpBitcast, t, v)
}

// Scalar returns a register that holds a linear value's first lane.
func (c *Compiler) Scalar(v *Value) mach.Reg {
	switch {
	case v.Reg != 0:
		return v.Reg
	case v.Address.Base != 0:
		if v.Address == (mach.Mem{Base: v.Address.Base}) && v.Address.Base != mach.Scratch {
			return v.Address.Base
		}
		return c.machine.AddressOf(v.Address)
	case v.Known && v.Type.IsFloat():
		return c.Fixed(mach.Vec, 16, c.Table(16, v.Size(), func(int) int64 { return v.Bits }))
	case v.Known:
		return c.Integer(int64(ir.Unsigned(v.Type, v.Bits)))
	case v.Type.IsFloat():
		return c.Fixed(mach.Vec, 16, v.Home)
	}
	return c.Fixed(mach.GPR, 0, v.Home)
}

// Table returns the address of constant elements.
func (c *Compiler) Table(bytes, size int, element func(i int) int64) mach.Mem {
	data := make([]byte, 0, bytes+8)
	for i := range bytes / size {
		data = binary.LittleEndian.AppendUint64(data, uint64(element(i)))[:(i+1)*size]
	}
	return c.Data(data)
}

// VectorOf returns a register of constant elements.
func (c *Compiler) VectorOf(size int, element func(i int) int64) mach.Reg {
	return c.Fixed(mach.Vec, c.Width, c.Table(int(c.Width), size, element))
}

// PerRegister is how many lanes of that size a register has.
func (c *Compiler) PerRegister(size int) int { return int(c.Width) / size }

// Registers makes the registers for all lanes of that size.
func (c *Compiler) Registers(size int, part func(i int) mach.Reg) []mach.Reg {
	parts := make([]mach.Reg, max(1, c.Lanes/c.PerRegister(size)))
	for i := range parts {
		parts[i] = part(i)
	}
	return parts
}

// Parts returns registers that hold every lane of a value that is not a Bool.
func (c *Compiler) Parts(v *Value) []mach.Reg {
	if v.Parts != nil {
		return v.Parts
	}
	size := v.Size()
	return c.Registers(size, func(part int) mach.Reg {
		steps := func(i int) int64 { return v.Bits + int64(part*c.PerRegister(size)+i)*v.Stride }
		switch {
		case v.Known:
			return c.VectorOf(size, steps)
		case v.Stride == 0:
			return c.broadcast(v)
		}
		return c.machine.AddLanes(size, c.broadcast(v), c.VectorOf(size, steps))
	})
}

func (c *Compiler) broadcast(v *Value) mach.Reg {
	if v.Splat != 0 {
		return v.Splat
	}
	return c.machine.Broadcast(v)
}

// NewInst is an instruction on vectors of that many bytes, or on scalars.
func NewInst(form *mach.Form, imm int64, bytes uint8, args ...mach.Reg) mach.Inst {
	in := mach.Inst{Form: form, Imm: imm, Len: bytes}
	copy(in.Args[:], args)
	return in
}

// Vector computes a pure instruction on whole registers, and Single one on scalars.
func (c *Compiler) Vector(form *mach.Form, imm int64, args ...mach.Reg) mach.Reg {
	return c.Pure(NewInst(form, imm, c.Width, args...))
}

func (c *Compiler) Single(form *mach.Form, imm int64, args ...mach.Reg) mach.Reg {
	return c.Pure(NewInst(form, imm, 16, args...))
}

// Each applies an instruction to operands of one size: to their scalar
// registers if all are uniform, and else to each of their parts.
func (c *Compiler) Each(t ir.Type, form *mach.Form, imm int64, args ...*Value) *Value {
	var regs [3]mach.Reg
	if AllUniform(args) {
		for i, arg := range args {
			regs[i] = c.Scalar(arg)
		}
		return &Value{Type: t, Reg: c.Single(form, imm, regs[:]...)}
	}
	var parts [3][]mach.Reg
	for i, arg := range args {
		parts[i] = c.Parts(arg)
	}
	return &Value{Type: t, Parts: c.Registers(args[0].Size(), func(part int) mach.Reg {
		for i := range args {
			regs[i] = parts[i][part]
		}
		return c.Vector(form, imm, regs[:]...)
	})}
}

// variable returns a value of that type and stride, or a varying one, to assign to.
func (c *Compiler) variable(t ir.Type, linear bool, stride int64) *Value {
	v, class, size := &Value{Type: t, Stride: stride}, mach.Vec, max(4, int(t.Size()))
	switch {
	case linear && t.IsFloat():
		v.Reg = c.Variable(mach.Vec, 16)
		return v
	case linear:
		v.Reg = c.Variable(mach.GPR, 0)
		return v
	case t == ir.Bool:
		v.LaneBytes, size = c.maskLane, c.maskLane
		class = c.isa.MaskClass
	}
	v.Stride, v.Parts = 0, c.Registers(size, func(int) mach.Reg { return c.Variable(class, c.vectorBytes(class)) })
	return v
}

func (c *Compiler) vectorBytes(class mach.Class) uint8 {
	if class == mach.Vec {
		return c.Width
	}
	return 0
}

// assign sets a variable. If v is nil its value becomes unspecified.
func (c *Compiler) assign(variable, v *Value) {
	targets, sources := variable.Parts, make([]mach.Reg, max(1, len(variable.Parts)))
	if targets == nil {
		targets = []mach.Reg{variable.Reg}
	}
	switch {
	case v == nil:
	case variable.Parts == nil:
		sources[0] = c.Scalar(v)
	case v.Type == ir.Bool:
		sources = c.MaskParts(v, c.maskLane)
	default:
		sources = c.Parts(v)
	}
	for i, target := range targets {
		c.Copy(target, sources[i])
	}
}

// like returns a new variable of the same form as another.
func (c *Compiler) like(v *Value) *Value { return c.variable(v.Type, v.Parts == nil, v.Stride) }
