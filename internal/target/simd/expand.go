package simd

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// expand computes, from simpler ops, one that has no instruction for its operands.
func (c *Compiler) expand(op ir.Op, t ir.Type, args []*Value) *Value {
	x, y := args[0], args[len(args)-1]
	width := x.Type.Bits()
	switch op {
	case ir.OpMinS:
		return c.Op(ir.OpSelect, c.Op(ir.OpLtS, x, y), x, y)
	case ir.OpMinU:
		return c.Op(ir.OpSelect, c.Op(ir.OpLtU, x, y), x, y)
	case ir.OpMaxS:
		return c.Op(ir.OpSelect, c.Op(ir.OpLtS, x, y), y, x)
	case ir.OpMaxU:
		return c.Op(ir.OpSelect, c.Op(ir.OpLtU, x, y), y, x)
	case ir.OpShrS:
		sign := c.Op(ir.OpShrU, Constant(t, math.MinInt64), y)
		return c.Op(ir.OpSub, c.Op(ir.OpXor, c.Op(ir.OpShrU, x, y), sign), sign)
	case ir.OpRotl:
		back := c.Op(ir.OpSub, Constant(ir.I32, 0), y)
		left := c.Op(ir.OpShl, x, c.With(ir.OpAnd, y, width-1))
		return c.Op(ir.OpOr, left, c.Op(ir.OpShrU, x, c.With(ir.OpAnd, back, width-1)))
	case ir.OpSExt8:
		return c.With(ir.OpShrS, c.With(ir.OpShl, x, 24), 24)
	case ir.OpSExt16:
		return c.With(ir.OpShrS, c.With(ir.OpShl, x, 16), 16)
	case ir.OpMul:
		cross := c.Op(ir.OpAdd, c.lowProduct(c.high(x), y), c.lowProduct(x, c.high(y)))
		return c.Op(ir.OpAdd, c.lowProduct(x, y), c.With(ir.OpShl, cross, 32))
	case ir.OpMulHiS, ir.OpMulHiU:
		return c.mulHigh(op == ir.OpMulHiS, x, y)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return c.divide(op, x, y)
	case ir.OpBitReverse:
		for step := int64(1); step < width; step *= 2 {
			low := Alternating(step)
			up := c.With(ir.OpShl, c.With(ir.OpAnd, x, low), step)
			x = c.Op(ir.OpOr, up, c.With(ir.OpAnd, c.With(ir.OpShrU, x, step), low))
		}
		return x
	case ir.OpSToF, ir.OpUToF:
		return c.intToFloat(op, t, x)
	case ir.OpDot4S, ir.OpDot4U, ir.OpDot4US:
		sum := y
		for shift := int64(0); shift < 32; shift += 8 {
			part := func(i int) *Value { return c.ExtendCell(op.ByteCells()[i], c.With(ir.OpShrU, args[i], shift)) }
			sum = c.Op(ir.OpAdd, sum, c.Op(ir.OpMul, part(0), part(1)))
		}
		return sum
	}
	panic("simd: cannot compile " + op.String())
}

// Alternating has runs of that many ones and zeros, starting with ones.
func Alternating(run int64) int64 { return int64(math.MaxUint64 / (uint64(1)<<run + 1)) }

func (c *Compiler) high(x *Value) *Value { return c.With(ir.OpShrU, x, 32) }
func (c *Compiler) low(x *Value) *Value  { return c.With(ir.OpAnd, x, math.MaxUint32) }

// lowProduct multiplies the low halves of two I64 values, of which one is a vector.
func (c *Compiler) lowProduct(x, y *Value) *Value {
	if y.Is(0) {
		return y
	}
	return c.machine.LowProduct(x, y)
}

// mulHigh gives the upper half of a product of I64 vectors.
func (c *Compiler) mulHigh(signed bool, x, y *Value) *Value {
	middle := c.Op(ir.OpAdd, c.lowProduct(c.high(x), y), c.high(c.lowProduct(x, y)))
	other := c.Op(ir.OpAdd, c.lowProduct(x, c.high(y)), c.low(middle))
	top := c.Op(ir.OpAdd, c.Op(ir.OpAdd, c.lowProduct(c.high(x), c.high(y)), c.high(middle)), c.high(other))
	if signed {
		top = c.Op(ir.OpSub, top, c.Op(ir.OpAnd, c.With(ir.OpShrS, x, 63), y))
		top = c.Op(ir.OpSub, top, c.Op(ir.OpAnd, c.With(ir.OpShrS, y, 63), x))
	}
	return top
}

// divide divides vectors of integers by way of float64. The divisor's
// reciprocal is computed once if it is uniform.
func (c *Compiler) divide(op ir.Op, x, y *Value) *Value {
	signed, remainder := op == ir.OpDivS || op == ir.OpRemS, op.IsRemainder()
	t := x.Type
	if t == ir.I32 {
		toFloat, toInt := ir.OpUToF, ir.OpFToU
		if signed {
			toFloat, toInt = ir.OpSToF, ir.OpFToS
		}
		// A little too large: enough to reach a whole quotient, and never the next one.
		reciprocal := c.Op(ir.OpFDiv, Float(ir.F64, 1+0x1p-50), c.Typed(toFloat, ir.F64, y))
		whole := t
		if c.isa.Saturates { // the least integer divided by -1 must wrap
			whole = ir.I64
		}
		quotient := c.ToI32(c.Typed(toInt, whole, c.Op(ir.OpFMul, c.Typed(toFloat, ir.F64, x), reciprocal)))
		if remainder {
			return c.Op(ir.OpSub, x, c.Op(ir.OpMul, quotient, y))
		}
		return quotient
	}
	large := c.With(ir.OpNe, c.With(ir.OpShrU, c.Op(ir.OpOr, x, y), 52), 0)
	return c.Unless(c.AnyLane(c.Op(ir.OpAnd, c.active.mask, large)), t,
		func() *Value { return c.divide52(remainder, x, y) },
		func() *Value {
			return c.EachLane(t, []*Value{x, y}, func(args []*Value) *Value { return c.Op(op, args...) })
		})
}

// divide52 divides numbers below 2⁵², whose quotient as a float64 never rounds up to a whole one.
func (c *Compiler) divide52(remainder bool, x, y *Value) *Value {
	bias := Float(ir.F64, 0x1p52) // the bits under its exponent count ones
	toFloat := func(v *Value) *Value {
		return c.Op(ir.OpFSub, c.Typed(ir.OpBitcast, ir.F64, c.With(ir.OpOr, v, bias.Bits)), bias)
	}
	x, y = toFloat(x), toFloat(y)
	result := c.Op(ir.OpFloor, c.Op(ir.OpFDiv, x, y))
	if remainder {
		result = c.Op(ir.OpFMA, c.Op(ir.OpFNeg, result), y, x)
	}
	return c.With(ir.OpXor, c.Typed(ir.OpBitcast, ir.I64, c.Op(ir.OpFAdd, result, bias)), bias.Bits)
}

// intToFloat converts two exact halves, and rounds once in adding them.
func (c *Compiler) intToFloat(op ir.Op, t ir.Type, x *Value) *Value {
	signed := op == ir.OpSToF
	switch {
	case x.Type == ir.I32:
		high, low := c.Typed(ir.OpSToF, t, c.With(ir.OpShrU, x, 16)), c.Typed(ir.OpSToF, t, c.With(ir.OpAnd, x, 0xFFFF))
		return c.Op(ir.OpFMA, high, Float(t, 0x1p16), low)
	case x.Uniform(): // halve it, and keep the lost bit for rounding
		halved := c.Typed(ir.OpSToF, t, c.Op(ir.OpOr, c.With(ir.OpShrU, x, 1), c.With(ir.OpAnd, x, 1)))
		return c.Op(ir.OpSelect, c.With(ir.OpLtS, x, 0), c.Op(ir.OpFAdd, halved, halved), c.Typed(ir.OpSToF, t, x))
	case t == ir.F32:
		// Where float64 would round, fold the bits that it loses into one that it keeps.
		exact := c.With(ir.OpLeU, x, 1<<53)
		if signed {
			exact = c.With(ir.OpLeU, c.With(ir.OpAdd, x, 1<<53), 1<<54)
		}
		sticky := c.With(ir.OpAnd, c.Op(ir.OpOr, x, c.With(ir.OpAdd, c.With(ir.OpAnd, x, 0x7FF), 0x7FF)), ^0x7FF)
		return c.Typed(ir.OpFConv, t, c.Typed(op, ir.F64, c.Op(ir.OpSelect, exact, x, sticky)))
	}
	// Bits put under the exponent of 2⁵² count ones, and under that of 2⁸⁴ they count 2³² each.
	bias, highBits := 0x1p84+0x1p52, Float(t, 0x1p84).Bits
	if signed {
		bias, highBits = bias+0x1p63, highBits|1<<31
	}
	high := c.Typed(ir.OpBitcast, t, c.With(ir.OpXor, c.high(x), highBits))
	low := c.Typed(ir.OpBitcast, t, c.With(ir.OpOr, c.low(x), Float(t, 0x1p52).Bits))
	return c.Op(ir.OpFAdd, c.Op(ir.OpFSub, high, Float(t, bias)), low)
}
