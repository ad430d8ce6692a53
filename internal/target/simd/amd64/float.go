package amd64

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

var floatForms = map[ir.Op]x86.Float{
	ir.OpFAdd: x86.FAdd, ir.OpFSub: x86.FSub, ir.OpFMul: x86.FMul, ir.OpFDiv: x86.FDiv, ir.OpSqrt: x86.Sqrt,
}

// roundings are immediates of x86.Round.
var roundings = map[ir.Op]int64{ir.OpRoundEven: 8, ir.OpFloor: 9, ir.OpCeil: 10, ir.OpTrunc: 11}

func (c *selector) FloatOp(op ir.Op, args []*simd.Value) *simd.Value {
	x, y := args[0], args[len(args)-1]
	t := x.Type
	sign := simd.Constant(t, 1<<(t.Bits()-1))
	switch op {
	case ir.OpFMA:
		return c.fma(x, args[1], y)
	case ir.OpFNeg:
		v := c.Each(t, x86.VXor, 0, x, sign)
		v.Inverse = x
		return v
	case ir.OpFAbs:
		return c.Each(t, x86.VAnd, 0, x, simd.Constant(t, ^sign.Bits))
	case ir.OpCopySign:
		return c.Each(t, x86.VOr, 0, c.Op(ir.OpFAbs, x), c.Each(t, x86.VAnd, 0, y, sign))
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

func (c *selector) floats(forms x86.Float, imm int64, args ...*simd.Value) *simd.Value {
	x := args[0]
	if !simd.AllUniform(args) {
		return c.Each(x.Type, forms.Packed.Of(x.Size()), imm, args...)
	}
	if len(args) == 1 {
		args = []*simd.Value{x, x}
	}
	return c.Each(x.Type, forms.Scalar.Of(x.Size()), imm, args...)
}

// fma is x*y + z, with the negations of its operands folded in.
func (c *selector) fma(x, y, z *simd.Value) *simd.Value {
	var product, addend int
	if x.Inverse != nil {
		x, product = x.Inverse, product^1
	}
	if y.Inverse != nil {
		y, product = y.Inverse, product^1
	}
	if z.Inverse != nil {
		z, addend = z.Inverse, 1
	}
	return c.floats(x86.FMA[product][addend], 0, x, y, z)
}

// minus is z - x*y.
func (c *selector) minus(z, x, y *simd.Value) *simd.Value { return c.floats(x86.FMA[1][0], 0, x, y, z) }

// minMax is Go's min or max. The processor's gives its second operand for NaN and for two zeros.
func (c *selector) minMax(isMax bool, x, y, sign *simd.Value) *simd.Value {
	t, forms := x.Type, x86.FMin
	if isMax {
		forms = x86.FMax
	}
	if y.IsConstant() {
		switch magnitude := y.Bits &^ sign.Bits; {
		case 0 < magnitude && magnitude <= simd.Float(t, math.Inf(1)).Bits, y.Bits == 0 && !isMax:
			return c.floats(forms, 0, y, x)
		case y.Bits == 0:
			return c.Op(ir.OpFAdd, c.floats(forms, 0, y, x), y) // -0 + 0 is 0
		}
	}
	one, other := c.floats(forms, 0, x, y), c.floats(forms, 0, y, x)
	either := c.Each(t, x86.VOr, 0, one, other)
	if !isMax {
		return either
	}
	return c.Each(t, x86.VXor, 0, either, c.Each(t, x86.VAnd, 0, c.Each(t, x86.VXor, 0, one, other), sign))
}

// residual is 1 - x*y, for a step of Newton's method. Where an estimate of 0 or
// infinity makes that NaN, it is a number that leaves the estimate as it is.
func (c *selector) residual(x, y *simd.Value) *simd.Value {
	one := simd.Float(ir.F32, 1)
	return c.floats(x86.FMin, 0, c.minus(one, x, y), one)
}

func (c *selector) approxDiv(x, y *simd.Value) *simd.Value {
	if c.isa == avx2 || !c.Flush { // the reciprocal of a subnormal overflows
		return c.Op(ir.OpFDiv, x, y)
	}
	r := c.floats(x86.Rcp14, 0, y)
	return c.Op(ir.OpFMul, x, c.fma(r, c.residual(y, r), r))
}

func (c *selector) approxRsqrt(x *simd.Value) *simd.Value {
	half := simd.Float(ir.F32, 0.5)
	if c.isa == avx512 {
		r := c.floats(x86.Rsqrt14, 0, x)
		return c.fma(c.Op(ir.OpFMul, r, half), c.residual(c.Op(ir.OpFMul, x, r), r), r)
	}
	if !c.Flush { // the estimate takes subnormals for zero
		return c.Op(ir.OpFDiv, simd.Float(ir.F32, 1), c.Op(ir.OpSqrt, x))
	}
	r := c.floats(x86.Rsqrt12, 0, x)
	e := c.residual(c.Op(ir.OpFMul, x, r), r)
	return c.fma(c.Op(ir.OpFMul, r, e), c.fma(e, simd.Float(ir.F32, 0.375), half), r) // 12 bits need a second term
}

func (c *selector) approxSqrt(x *simd.Value) *simd.Value {
	if c.isa == avx2 || !c.Flush {
		return c.Op(ir.OpSqrt, x)
	}
	r := c.floats(x86.Rsqrt14, 0, x)
	root := c.Op(ir.OpFMul, x, r)
	root = c.fma(c.minus(x, root, root), c.Op(ir.OpFMul, r, simd.Float(ir.F32, 0.5)), root)
	const zerosStay, infinityStays = 1 << 8, 1 << 20 // for these the steps give NaN
	return c.Each(ir.F32, x86.FixUp, 0, root, x, simd.Constant(ir.F32, zerosStay|infinityStays))
}
