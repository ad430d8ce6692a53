package amd64

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

func (c *selector) mulHigh32(signed bool, x, y *simd.Value) *simd.Value {
	multiply, xs, ys := x86.VMulU32, c.Parts(x), c.Parts(y)
	if signed {
		multiply = x86.VMulS32
	}
	down := func(r mach.Reg) mach.Reg { return c.Vector(x86.VShrImm[1], 32, r) }
	odd := c.VectorOf(8, func(int) int64 { return -1 << 32 })
	return &simd.Value{Type: ir.I32, Parts: c.Registers(4, func(i int) mach.Reg {
		evens, odds := c.Vector(multiply, 0, xs[i], ys[i]), c.Vector(multiply, 0, down(xs[i]), down(ys[i]))
		return c.Vector(x86.VOr, 0, down(evens), c.Vector(x86.VAnd, 0, odds, odd))
	})}
}

func (c *selector) divide64(op ir.Op, x, y *simd.Value) *simd.Value {
	remainder := op.IsRemainder()
	if op == ir.OpDivU || op == ir.OpRemU {
		return c.divideUnsigned(remainder, x, y)
	}
	withSign := func(v, sign *simd.Value) *simd.Value { return c.Op(ir.OpSub, c.Op(ir.OpXor, v, sign), sign) }
	signX, signY := c.With(ir.OpShrS, x, 63), c.With(ir.OpShrS, y, 63)
	result := c.divideUnsigned(remainder, withSign(x, signX), withSign(y, signY))
	if remainder {
		return withSign(result, signX)
	}
	return withSign(result, c.Op(ir.OpXor, signX, signY))
}

// divideUnsigned takes two estimates that are never too large. The first is short by
// less than 2¹⁶, and the second by at most 1.
func (c *selector) divideUnsigned(remainder bool, x, y *simd.Value) *simd.Value {
	reciprocal := c.Op(ir.OpFDiv, simd.Float(ir.F64, 1-0x1p-50), c.Typed(ir.OpUToF, ir.F64, y))
	quotient := simd.Constant(ir.I64, 0)
	for range 2 {
		estimate := c.convert(ir.OpFToU, ir.I64, c.Op(ir.OpFMul, c.Typed(ir.OpUToF, ir.F64, x), reciprocal))
		x, quotient = c.Op(ir.OpSub, x, c.Op(ir.OpMul, estimate, y)), c.Op(ir.OpAdd, quotient, estimate)
	}
	if remainder {
		return c.Op(ir.OpMinU, x, c.Op(ir.OpSub, x, y))
	}
	return c.Op(ir.OpSelect, c.Op(ir.OpLtU, x, y), quotient, c.With(ir.OpAdd, quotient, 1))
}

func (c *selector) countBits(op ir.Op, x *simd.Value) *simd.Value {
	width := x.Type.Bits()
	switch op {
	case ir.OpCtz:
		x = c.Op(ir.OpAnd, c.With(ir.OpSub, x, 1), c.With(ir.OpXor, x, -1))
		if c.isa == avx512 {
			return c.Op(ir.OpSub, simd.Constant(ir.I32, width), c.Typed(ir.OpClz, ir.I32, x))
		}
	case ir.OpClz:
		for step := int64(1); step < width; step *= 2 {
			x = c.Op(ir.OpOr, x, c.With(ir.OpShrU, x, step))
		}
		x = c.With(ir.OpXor, x, -1)
	}
	// Count each nibble's bits from a table, and then add the bytes up.
	table := &simd.Value{Type: x.Type, Parts: c.Registers(x.Size(), func(int) mach.Reg {
		return c.VectorOf(1, func(i int) int64 { return int64(i&1 + i>>1&1 + i>>2&1 + i>>3&1) })
	})}
	count := func(x *simd.Value) *simd.Value {
		return c.Each(x.Type, x86.ShuffleBytes, 0, table, c.With(ir.OpAnd, x, simd.Alternating(4)))
	}
	x = c.Op(ir.OpAdd, count(x), count(c.With(ir.OpShrU, x, 4)))
	for step := width / 2; step >= 8; step /= 2 {
		x = c.Op(ir.OpAdd, x, c.With(ir.OpShrU, x, step))
	}
	return c.With(ir.OpAnd, c.ToI32(x), 0xFF)
}

// floatToInt gives what Go does on amd64 even out of range, so that scalars and vectors agree.
func (c *selector) floatToInt(signed bool, t ir.Type, x *simd.Value) *simd.Value {
	switch {
	case t == ir.I32:
		return c.ToI32(c.Typed(ir.OpFToS, ir.I64, x))
	case !signed:
		limit := simd.Float(x.Type, 0x1p63)
		large := c.With(ir.OpXor, c.Typed(ir.OpFToS, t, c.Op(ir.OpFSub, x, limit)), math.MinInt64)
		return c.Op(ir.OpSelect, c.Op(ir.OpFLt, x, limit), c.Typed(ir.OpFToS, t, x), large)
	case x.Type == ir.F32:
		x = c.Typed(ir.OpFConv, ir.F64, x)
	}
	whole := c.Op(ir.OpTrunc, x)
	high := c.Op(ir.OpFloor, c.Op(ir.OpFMul, whole, simd.Float(ir.F64, 0x1p-32)))
	low := c.minus(whole, high, simd.Float(ir.F64, 0x1p32))
	lowBits := func(v *simd.Value) *simd.Value {
		return c.Typed(ir.OpBitcast, t, c.Op(ir.OpFAdd, v, simd.Float(ir.F64, 0x1.8p52)))
	}
	inRange := c.Op(ir.OpFLt, c.Op(ir.OpFAbs, x), simd.Float(ir.F64, 0x1p63))
	joined := c.Op(ir.OpOr, c.With(ir.OpShl, lowBits(high), 32), c.With(ir.OpAnd, lowBits(low), math.MaxUint32))
	return c.Op(ir.OpSelect, inRange, joined, simd.Constant(t, math.MinInt64))
}
