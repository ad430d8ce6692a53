package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// Spread is the addresses base + index*scale, where only the signed index varies.
type Spread struct {
	Base, Index *Value
	Scale       int64
}

// Pointer is a uniform address.
func Pointer(m mach.Mem) *Value { return &Value{Type: ir.Ptr, Address: m} }

// isScale reports whether an address can multiply its index by n.
func isScale(n int64) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

// Address is the operand for a linear pointer's first lane.
func (c *Compiler) Address(p *Value) mach.Mem {
	m := p.Address
	switch {
	case m.Base == 0:
		return mach.Mem{Base: c.Scalar(p)}
	case m.Index != 0 && m.Base != mach.Scratch && c.Invariant(m.Base) && c.Invariant(m.Index):
		return c.WithoutIndex(m)
	}
	return m
}

// WithoutIndex is the same address as a base and a displacement.
func (c *Compiler) WithoutIndex(m mach.Mem) mach.Mem {
	if m.Index == 0 {
		return m
	}
	return mach.Mem{Base: c.Scalar(Pointer(mach.Mem{Base: m.Base, Index: m.Index, Scale: m.Scale})), Disp: m.Disp}
}

// Offset is p + bytes.
func (c *Compiler) Offset(p *Value, bytes int64) *Value {
	const near = 1 << 30
	if bytes == 0 {
		return p
	}
	isNear := func(n int64) bool { return -near < n && n < near }
	if m := p.Address; p.Uniform() && isNear(bytes) && isNear(int64(m.Disp)+bytes) {
		if m.Base == 0 {
			m.Base = c.Scalar(p)
		}
		return Pointer(m.Plus(int(bytes)))
	}
	return c.addUniform(p, Constant(ir.I64, bytes))
}

// addUniform adds a uniform number of bytes to p.
func (c *Compiler) addUniform(p, bytes *Value) *Value {
	sum := c.As(ir.Ptr, c.Op(ir.OpAdd, c.As(ir.I64, p), bytes))
	if s := p.Spread; s != nil {
		sum.Spread = &Spread{c.Index(s.Base, bytes, 1), s.Index, s.Scale}
	}
	return sum
}

// Index is p + i*scale.
func (c *Compiler) Index(p, i *Value, scale int64) *Value {
	if i.IsConstant() {
		return c.Offset(p, i.Bits*scale)
	}
	wide := i
	if i.Type == ir.I32 {
		wide = c.Typed(ir.OpSExt, ir.I64, i)
	}
	if p.Uniform() && i.Uniform() {
		if !isScale(scale) {
			wide, scale = c.With(ir.OpMul, wide, scale), 1
		}
		m := c.WithoutIndex(c.Address(p))
		m.Index, m.Scale = c.Scalar(wide), int32(scale)
		return Pointer(m)
	}
	bytes := c.With(ir.OpMul, wide, scale)
	if i.Uniform() {
		return c.addUniform(p, bytes)
	}
	sum := c.As(ir.Ptr, c.Op(ir.OpAdd, c.As(ir.I64, p), bytes))
	if p.Uniform() {
		sum.Spread = &Spread{p, i, scale}
		if wide.Signed {
			sum.Spread.Index = wide.Narrow
		}
	}
	return sum
}

// SpreadOf gives any pointer in a form that a gather takes.
func (c *Compiler) SpreadOf(p *Value) Spread {
	const smallStride = 1 << 24
	switch s := p.Spread; {
	case s != nil && isScale(s.Scale):
		return *s
	case p.Parts == nil && -smallStride < p.Stride && p.Stride < smallStride:
		return Spread{p.First(), Constant(ir.I32, 0).Stepping(p.Stride), 1}
	}
	return Spread{Constant(ir.Ptr, 0), c.As(ir.I64, p), 1}
}
