package amd64

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

var floatForms = map[ir.Op]x86.Float{
	ir.OpFAdd: x86.FAdd, ir.OpFSub: x86.FSub, ir.OpFMul: x86.FMul, ir.OpFDiv: x86.FDiv, ir.OpSqrt: x86.Sqrt,
}

// roundings are immediates of x86.Round.
var roundings = map[ir.Op]int64{ir.OpRoundEven: 8, ir.OpFloor: 9, ir.OpCeil: 10, ir.OpTrunc: 11}

// floatOp computes float arithmetic. Scalars and vectors take the same steps, so they give the same bits.
func (c *compiler) floatOp(op ir.Op, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	t := x.typ
	sign := constant(t, 1<<(t.Bits()-1))
	switch op {
	case ir.OpFMA:
		return c.fma(x, args[1], y)
	case ir.OpFNeg:
		v := c.each(t, x86.VXor, 0, x, sign)
		v.inverse = x
		return v
	case ir.OpFAbs:
		return c.each(t, x86.VAnd, 0, x, constant(t, ^sign.bits))
	case ir.OpCopySign:
		return c.each(t, x86.VOr, 0, c.op(ir.OpFAbs, x), c.each(t, x86.VAnd, 0, y, sign))
	case ir.OpFMin, ir.OpFMax:
		return c.minMax(op == ir.OpFMax, x, y, sign)
	case ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRoundEven:
		return c.floats(x86.Round, roundings[op], x)
	case ir.OpApproxDiv:
		return c.approxDiv(x, y)
	case ir.OpApproxRsqrt:
		return c.approxRsqrt(x)
	case ir.OpApproxSqrt:
		return c.approxSqrt(x)
	}
	return c.floats(floatForms[op], 0, args...)
}

func (c *compiler) floats(forms x86.Float, imm int64, args ...*value) *value {
	x := args[0]
	if !allUniform(args) {
		return c.each(x.typ, forms.Packed.Of(x.size()), imm, args...)
	}
	if len(args) == 1 {
		args = []*value{x, x}
	}
	return c.each(x.typ, forms.Scalar.Of(x.size()), imm, args...)
}

// fma is x*y + z, with the negations of its operands folded in.
func (c *compiler) fma(x, y, z *value) *value {
	var product, addend int
	if x.inverse != nil {
		x, product = x.inverse, product^1
	}
	if y.inverse != nil {
		y, product = y.inverse, product^1
	}
	if z.inverse != nil {
		z, addend = z.inverse, 1
	}
	return c.floats(x86.FMA[product][addend], 0, x, y, z)
}

// minus is z - x*y.
func (c *compiler) minus(z, x, y *value) *value { return c.floats(x86.FMA[1][0], 0, x, y, z) }

// minMax is Go's min or max. The processor's gives its second operand for NaN and for two zeros.
func (c *compiler) minMax(isMax bool, x, y, sign *value) *value {
	t, forms := x.typ, x86.FMin
	if isMax {
		forms = x86.FMax
	}
	if y.isConstant() {
		switch magnitude := y.bits &^ sign.bits; {
		case 0 < magnitude && magnitude <= float(t, math.Inf(1)).bits, y.bits == 0 && !isMax:
			return c.floats(forms, 0, y, x)
		case y.bits == 0:
			return c.op(ir.OpFAdd, c.floats(forms, 0, y, x), y) // -0 + 0 is 0
		}
	}
	one, other := c.floats(forms, 0, x, y), c.floats(forms, 0, y, x)
	either := c.each(t, x86.VOr, 0, one, other)
	if !isMax {
		return either
	}
	return c.each(t, x86.VXor, 0, either, c.each(t, x86.VAnd, 0, c.each(t, x86.VXor, 0, one, other), sign))
}

// residual is 1 - x*y, for a step of Newton's method. Where an estimate of 0 or
// infinity makes that NaN, it is a number that leaves the estimate as it is.
func (c *compiler) residual(x, y *value) *value {
	one := float(ir.F32, 1)
	return c.floats(x86.FMin, 0, c.minus(one, x, y), one)
}

func (c *compiler) approxDiv(x, y *value) *value {
	if c.isa == AVX2 || !c.flush { // the reciprocal of a subnormal overflows
		return c.op(ir.OpFDiv, x, y)
	}
	r := c.floats(x86.Rcp14, 0, y)
	return c.op(ir.OpFMul, x, c.fma(r, c.residual(y, r), r))
}

func (c *compiler) approxRsqrt(x *value) *value {
	half := float(ir.F32, 0.5)
	if c.isa == AVX512 {
		r := c.floats(x86.Rsqrt14, 0, x)
		return c.fma(c.op(ir.OpFMul, r, half), c.residual(c.op(ir.OpFMul, x, r), r), r)
	}
	if !c.flush { // the estimate takes subnormals for zero
		return c.op(ir.OpFDiv, float(ir.F32, 1), c.op(ir.OpSqrt, x))
	}
	r := c.floats(x86.Rsqrt12, 0, x)
	e := c.residual(c.op(ir.OpFMul, x, r), r)
	return c.fma(c.op(ir.OpFMul, r, e), c.fma(e, float(ir.F32, 0.375), half), r) // 12 bits need a second term
}

func (c *compiler) approxSqrt(x *value) *value {
	if c.isa == AVX2 || !c.flush {
		return c.op(ir.OpSqrt, x)
	}
	r := c.floats(x86.Rsqrt14, 0, x)
	root := c.op(ir.OpFMul, x, r)
	root = c.fma(c.minus(x, root, root), c.op(ir.OpFMul, r, float(ir.F32, 0.5)), root)
	const zerosStay, infinityStays = 1 << 8, 1 << 20 // for these the steps give NaN
	return c.each(ir.F32, x86.FixUp, 0, root, x, constant(ir.F32, zerosStay|infinityStays))
}
