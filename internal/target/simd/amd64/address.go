package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// spread is the addresses base + index*scale, where only the signed index varies.
type spread struct {
	base, index *value
	scale       int64
}

func pointer(m x86.Mem) *value { return &value{typ: ir.Ptr, address: m} }

// isScale reports whether an address can multiply its index by n.
func isScale(n int64) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

// address is the operand for a linear pointer's first lane.
func (c *compiler) address(p *value) x86.Mem {
	m := p.address
	switch {
	case m.Base == 0:
		return x86.Mem{Base: c.scalar(p)}
	case m.Index != 0 && m.Base != x86.Scratch && c.Invariant(m.Base) && c.Invariant(m.Index):
		return c.withoutIndex(m)
	}
	return m
}

func (c *compiler) withoutIndex(m x86.Mem) x86.Mem {
	if m.Index == 0 {
		return m
	}
	return x86.Mem{Base: c.scalar(pointer(x86.Mem{Base: m.Base, Index: m.Index, Scale: m.Scale})), Disp: m.Disp}
}

// offset is p + bytes.
func (c *compiler) offset(p *value, bytes int64) *value {
	const near = 1 << 30
	if bytes == 0 {
		return p
	}
	isNear := func(n int64) bool { return -near < n && n < near }
	if m := p.address; p.uniform() && isNear(bytes) && isNear(int64(m.Disp)+bytes) {
		if m.Base == 0 {
			m.Base = c.scalar(p)
		}
		return pointer(m.Plus(int(bytes)))
	}
	return c.addUniform(p, constant(ir.I64, bytes))
}

// addUniform adds a uniform number of bytes to p.
func (c *compiler) addUniform(p, bytes *value) *value {
	sum := c.as(ir.Ptr, c.op(ir.OpAdd, c.as(ir.I64, p), bytes))
	if s := p.spread; s != nil {
		sum.spread = &spread{c.index(s.base, bytes, 1), s.index, s.scale}
	}
	return sum
}

// index is p + i*scale.
func (c *compiler) index(p, i *value, scale int64) *value {
	if i.isConstant() {
		return c.offset(p, i.bits*scale)
	}
	wide := i
	if i.typ == ir.I32 {
		wide = c.typed(ir.OpSExt, ir.I64, i)
	}
	if p.uniform() && i.uniform() {
		if !isScale(scale) {
			wide, scale = c.with(ir.OpMul, wide, scale), 1
		}
		m := c.withoutIndex(c.address(p))
		m.Index, m.Scale = c.scalar(wide), int32(scale)
		return pointer(m)
	}
	bytes := c.with(ir.OpMul, wide, scale)
	if i.uniform() {
		return c.addUniform(p, bytes)
	}
	sum := c.as(ir.Ptr, c.op(ir.OpAdd, c.as(ir.I64, p), bytes))
	if p.uniform() {
		sum.spread = &spread{p, i, scale}
		if wide.signed {
			sum.spread.index = wide.narrow
		}
	}
	return sum
}

// spreadOf gives any pointer in a form that a gather takes.
func (c *compiler) spreadOf(p *value) spread {
	const smallStride = 1 << 24
	switch s := p.spread; {
	case s != nil && isScale(s.scale):
		return *s
	case p.parts == nil && -smallStride < p.stride && p.stride < smallStride:
		return spread{p.first(), constant(ir.I32, 0).stepping(p.stride), 1}
	}
	return spread{constant(ir.Ptr, 0), c.as(ir.I64, p), 1}
}
