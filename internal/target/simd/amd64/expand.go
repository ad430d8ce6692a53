package amd64

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// expand computes, from simpler ops, one that has no instruction for its operands.
func (c *compiler) expand(op ir.Op, t ir.Type, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	width := x.typ.Bits()
	switch op {
	case ir.OpMinS:
		return c.op(ir.OpSelect, c.op(ir.OpLtS, x, y), x, y)
	case ir.OpMinU:
		return c.op(ir.OpSelect, c.op(ir.OpLtU, x, y), x, y)
	case ir.OpMaxS:
		return c.op(ir.OpSelect, c.op(ir.OpLtS, x, y), y, x)
	case ir.OpMaxU:
		return c.op(ir.OpSelect, c.op(ir.OpLtU, x, y), y, x)
	case ir.OpShrS:
		sign := c.op(ir.OpShrU, constant(t, math.MinInt64), y)
		return c.op(ir.OpSub, c.op(ir.OpXor, c.op(ir.OpShrU, x, y), sign), sign)
	case ir.OpRotl:
		back := c.op(ir.OpSub, constant(ir.I32, 0), y)
		left := c.op(ir.OpShl, x, c.with(ir.OpAnd, y, width-1))
		return c.op(ir.OpOr, left, c.op(ir.OpShrU, x, c.with(ir.OpAnd, back, width-1)))
	case ir.OpSExt8:
		return c.with(ir.OpShrS, c.with(ir.OpShl, x, 24), 24)
	case ir.OpSExt16:
		return c.with(ir.OpShrS, c.with(ir.OpShl, x, 16), 16)
	case ir.OpMul:
		cross := c.op(ir.OpAdd, c.lowProduct(c.high(x), y), c.lowProduct(x, c.high(y)))
		return c.op(ir.OpAdd, c.lowProduct(x, y), c.with(ir.OpShl, cross, 32))
	case ir.OpMulHiS, ir.OpMulHiU:
		return c.mulHigh(op == ir.OpMulHiS, x, y)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return c.divide(op, x, y)
	case ir.OpClz, ir.OpCtz, ir.OpPopcount:
		return c.countBits(op, x)
	case ir.OpBitReverse:
		for step := int64(1); step < width; step *= 2 {
			low := alternating(step)
			up := c.with(ir.OpShl, c.with(ir.OpAnd, x, low), step)
			x = c.op(ir.OpOr, up, c.with(ir.OpAnd, c.with(ir.OpShrU, x, step), low))
		}
		return x
	case ir.OpSToF, ir.OpUToF:
		return c.intToFloat(op == ir.OpSToF, t, x)
	case ir.OpFToS, ir.OpFToU:
		return c.floatToInt(op == ir.OpFToS, t, x)
	}
	panic("amd64: cannot compile " + op.String())
}

// alternating has runs of that many ones and zeros, starting with ones.
func alternating(run int64) int64 { return int64(math.MaxUint64 / (uint64(1)<<run + 1)) }

func (c *compiler) high(x *value) *value { return c.with(ir.OpShrU, x, 32) }
func (c *compiler) low(x *value) *value  { return c.with(ir.OpAnd, x, math.MaxUint32) }

// lowProduct multiplies the low halves of two I64 values, of which one is a vector.
func (c *compiler) lowProduct(x, y *value) *value {
	if y.is(0) {
		return y
	}
	return c.each(ir.I64, x86.VMulU32, 0, x, y)
}

func (c *compiler) mulHigh(signed bool, x, y *value) *value {
	if x.typ == ir.I32 {
		multiply, xs, ys := x86.VMulU32, c.parts(x), c.parts(y)
		if signed {
			multiply = x86.VMulS32
		}
		down := func(r x86.Reg) x86.Reg { return c.vector(x86.VShrImm[1], 32, r) }
		odd := c.vectorOf(8, func(int) int64 { return -1 << 32 })
		return &value{typ: ir.I32, parts: c.registers(4, func(i int) x86.Reg {
			evens, odds := c.vector(multiply, 0, xs[i], ys[i]), c.vector(multiply, 0, down(xs[i]), down(ys[i]))
			return c.vector(x86.VOr, 0, down(evens), c.vector(x86.VAnd, 0, odds, odd))
		})}
	}
	middle := c.op(ir.OpAdd, c.lowProduct(c.high(x), y), c.high(c.lowProduct(x, y)))
	other := c.op(ir.OpAdd, c.lowProduct(x, c.high(y)), c.low(middle))
	top := c.op(ir.OpAdd, c.op(ir.OpAdd, c.lowProduct(c.high(x), c.high(y)), c.high(middle)), c.high(other))
	if signed {
		top = c.op(ir.OpSub, top, c.op(ir.OpAnd, c.with(ir.OpShrS, x, 63), y))
		top = c.op(ir.OpSub, top, c.op(ir.OpAnd, c.with(ir.OpShrS, y, 63), x))
	}
	return top
}

// divide divides vectors of integers by way of float64. The divisor's
// reciprocal is computed once if it is uniform.
func (c *compiler) divide(op ir.Op, x, y *value) *value {
	signed, remainder := op == ir.OpDivS || op == ir.OpRemS, op.IsRemainder()
	t := x.typ
	switch {
	case t == ir.I32:
		toFloat, toInt := ir.OpUToF, ir.OpFToU
		if signed {
			toFloat, toInt = ir.OpSToF, ir.OpFToS
		}
		// A little too large: enough to reach a whole quotient, and never the next one.
		reciprocal := c.op(ir.OpFDiv, float(ir.F64, 1+0x1p-50), c.typed(toFloat, ir.F64, y))
		quotient := c.typed(toInt, t, c.op(ir.OpFMul, c.typed(toFloat, ir.F64, x), reciprocal))
		if remainder {
			return c.op(ir.OpSub, x, c.op(ir.OpMul, quotient, y))
		}
		return quotient
	case c.isa == AVX2:
		large := c.with(ir.OpNe, c.with(ir.OpShrU, c.op(ir.OpOr, x, y), 52), 0)
		return c.unless(c.anyLane(c.op(ir.OpAnd, c.active.mask, large)), t,
			func() *value { return c.divide52(remainder, x, y) },
			func() *value {
				return c.eachLane(t, []*value{x, y}, func(args []*value) *value { return c.op(op, args...) })
			})
	case !signed:
		return c.divide64(remainder, x, y)
	}
	withSign := func(v, sign *value) *value { return c.op(ir.OpSub, c.op(ir.OpXor, v, sign), sign) }
	signX, signY := c.with(ir.OpShrS, x, 63), c.with(ir.OpShrS, y, 63)
	result := c.divide64(remainder, withSign(x, signX), withSign(y, signY))
	if remainder {
		return withSign(result, signX)
	}
	return withSign(result, c.op(ir.OpXor, signX, signY))
}

// divide52 divides numbers below 2⁵², whose quotient as a float64 never rounds up to a whole one.
func (c *compiler) divide52(remainder bool, x, y *value) *value {
	bias := float(ir.F64, 0x1p52) // the bits under its exponent count ones
	toFloat := func(v *value) *value {
		return c.op(ir.OpFSub, c.typed(ir.OpBitcast, ir.F64, c.with(ir.OpOr, v, bias.bits)), bias)
	}
	x, y = toFloat(x), toFloat(y)
	result := c.op(ir.OpFloor, c.op(ir.OpFDiv, x, y))
	if remainder {
		result = c.minus(x, result, y)
	}
	return c.with(ir.OpXor, c.typed(ir.OpBitcast, ir.I64, c.op(ir.OpFAdd, result, bias)), bias.bits)
}

// divide64 takes two estimates that are never too large. The first is short by
// less than 2¹⁶, and the second by at most 1.
func (c *compiler) divide64(remainder bool, x, y *value) *value {
	reciprocal := c.op(ir.OpFDiv, float(ir.F64, 1-0x1p-50), c.typed(ir.OpUToF, ir.F64, y))
	quotient := constant(ir.I64, 0)
	for range 2 {
		estimate := c.convert(ir.OpFToU, ir.I64, c.op(ir.OpFMul, c.typed(ir.OpUToF, ir.F64, x), reciprocal))
		x, quotient = c.op(ir.OpSub, x, c.op(ir.OpMul, estimate, y)), c.op(ir.OpAdd, quotient, estimate)
	}
	if remainder {
		return c.op(ir.OpMinU, x, c.op(ir.OpSub, x, y))
	}
	return c.op(ir.OpSelect, c.op(ir.OpLtU, x, y), quotient, c.with(ir.OpAdd, quotient, 1))
}

func (c *compiler) countBits(op ir.Op, x *value) *value {
	width := x.typ.Bits()
	switch op {
	case ir.OpCtz:
		x = c.op(ir.OpAnd, c.with(ir.OpSub, x, 1), c.with(ir.OpXor, x, -1))
		if c.isa == AVX512 {
			return c.op(ir.OpSub, constant(ir.I32, width), c.typed(ir.OpClz, ir.I32, x))
		}
	case ir.OpClz:
		for step := int64(1); step < width; step *= 2 {
			x = c.op(ir.OpOr, x, c.with(ir.OpShrU, x, step))
		}
		x = c.with(ir.OpXor, x, -1)
	}
	// Count each nibble's bits from a table, and then add the bytes up.
	table := &value{typ: x.typ, parts: c.registers(x.size(), func(int) x86.Reg {
		return c.vectorOf(1, func(i int) int64 { return int64(i&1 + i>>1&1 + i>>2&1 + i>>3&1) })
	})}
	count := func(x *value) *value {
		return c.each(x.typ, x86.ShuffleBytes, 0, table, c.with(ir.OpAnd, x, alternating(4)))
	}
	x = c.op(ir.OpAdd, count(x), count(c.with(ir.OpShrU, x, 4)))
	for step := width / 2; step >= 8; step /= 2 {
		x = c.op(ir.OpAdd, x, c.with(ir.OpShrU, x, step))
	}
	return c.with(ir.OpAnd, c.toI32(x), 0xFF)
}

// intToFloat converts two exact halves, and rounds once in adding them.
func (c *compiler) intToFloat(signed bool, t ir.Type, x *value) *value {
	switch {
	case x.typ == ir.I32:
		high, low := c.typed(ir.OpSToF, t, c.with(ir.OpShrU, x, 16)), c.typed(ir.OpSToF, t, c.with(ir.OpAnd, x, 0xFFFF))
		return c.fma(high, float(t, 0x1p16), low)
	case x.uniform(): // halve it, and keep the lost bit for rounding
		halved := c.typed(ir.OpSToF, t, c.op(ir.OpOr, c.with(ir.OpShrU, x, 1), c.with(ir.OpAnd, x, 1)))
		return c.op(ir.OpSelect, c.with(ir.OpLtS, x, 0), c.op(ir.OpFAdd, halved, halved), c.typed(ir.OpSToF, t, x))
	case t == ir.F32:
		// Where float64 would round, fold the bits that it loses into one that it keeps.
		exact := c.with(ir.OpLeU, x, 1<<53)
		if signed {
			exact = c.with(ir.OpLeU, c.with(ir.OpAdd, x, 1<<53), 1<<54)
		}
		sticky := c.with(ir.OpAnd, c.op(ir.OpOr, x, c.with(ir.OpAdd, c.with(ir.OpAnd, x, 0x7FF), 0x7FF)), ^0x7FF)
		return c.typed(ir.OpFConv, t, c.intToFloat(signed, ir.F64, c.op(ir.OpSelect, exact, x, sticky)))
	}
	// Bits put under the exponent of 2⁵² count ones, and under that of 2⁸⁴ they count 2³² each.
	bias, highBits := 0x1p84+0x1p52, float(t, 0x1p84).bits
	if signed {
		bias, highBits = bias+0x1p63, highBits|1<<31
	}
	high := c.typed(ir.OpBitcast, t, c.with(ir.OpXor, c.high(x), highBits))
	low := c.typed(ir.OpBitcast, t, c.with(ir.OpOr, c.low(x), float(t, 0x1p52).bits))
	return c.op(ir.OpFAdd, c.op(ir.OpFSub, high, float(t, bias)), low)
}

// floatToInt gives what Go does on amd64 even out of range, so that scalars and vectors agree.
func (c *compiler) floatToInt(signed bool, t ir.Type, x *value) *value {
	switch {
	case t == ir.I32:
		return c.toI32(c.typed(ir.OpFToS, ir.I64, x))
	case !signed:
		limit := float(x.typ, 0x1p63)
		large := c.with(ir.OpXor, c.typed(ir.OpFToS, t, c.op(ir.OpFSub, x, limit)), math.MinInt64)
		return c.op(ir.OpSelect, c.op(ir.OpFLt, x, limit), c.typed(ir.OpFToS, t, x), large)
	case x.typ == ir.F32:
		x = c.typed(ir.OpFConv, ir.F64, x)
	}
	whole := c.op(ir.OpTrunc, x)
	high := c.op(ir.OpFloor, c.op(ir.OpFMul, whole, float(ir.F64, 0x1p-32)))
	low := c.minus(whole, high, float(ir.F64, 0x1p32))
	lowBits := func(v *value) *value { return c.typed(ir.OpBitcast, t, c.op(ir.OpFAdd, v, float(ir.F64, 0x1.8p52))) }
	inRange := c.op(ir.OpFLt, c.op(ir.OpFAbs, x), float(ir.F64, 0x1p63))
	joined := c.op(ir.OpOr, c.with(ir.OpShl, lowBits(high), 32), c.low(lowBits(low)))
	return c.op(ir.OpSelect, inRange, joined, constant(t, math.MinInt64))
}
