package arm64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// The minimum and the maximum are Go's, for NaN and zeros too. The approximate ops are exact:
// an estimate has only 8 bits, and its two steps of refinement cost as much as dividing.
var floatForms = map[ir.Op]a64.Float{
	ir.OpFAdd: a64.FAdd, ir.OpFSub: a64.FSub, ir.OpFMul: a64.FMul, ir.OpFDiv: a64.FDiv, ir.OpSqrt: a64.Sqrt,
	ir.OpFMin: a64.FMin, ir.OpFMax: a64.FMax, ir.OpFAbs: a64.FAbs, ir.OpFNeg: a64.FNeg,
	ir.OpFloor: a64.Floor, ir.OpCeil: a64.Ceil, ir.OpTrunc: a64.Trunc, ir.OpRoundEven: a64.RoundEven,
	ir.OpApproxDiv: a64.FDiv, ir.OpApproxSqrt: a64.Sqrt,
}

func (c *selector) FloatOp(op ir.Op, args []*simd.Value) *simd.Value {
	x, y := args[0], args[len(args)-1]
	t, forms := x.Type, floatForms[op].Packed
	switch {
	case op == ir.OpFMA:
		return c.fma(x, args[1], y)
	case op == ir.OpCopySign:
		return c.Each(t, a64.Select, 0, simd.Constant(t, 1<<(t.Bits()-1)), y, x)
	case op == ir.OpApproxRsqrt:
		return c.Op(ir.OpFDiv, simd.Float(t, 1), c.Op(ir.OpSqrt, x))
	case simd.AllUniform(args):
		forms = floatForms[op].Scalar
	case op == ir.OpFMul && y.Uniform():
		return c.byScalar(a64.VFMulBy, y, x)
	}
	v := c.Each(t, forms.Of(x.Size()), 0, args...)
	if op == ir.OpFNeg {
		v.Inverse = x
	}
	return v
}

// fma is x*y + z, with the negations of the factors folded in.
func (c *selector) fma(x, y, z *simd.Value) *simd.Value {
	negated := 0
	if x.Inverse != nil {
		x, negated = x.Inverse, negated^1
	}
	if y.Inverse != nil {
		y, negated = y.Inverse, negated^1
	}
	if x.Uniform() {
		x, y = y, x
	}
	switch {
	case x.Uniform() && z.Uniform():
		return c.Each(x.Type, a64.FMA[negated].Of(x.Size()), 0, x, y, z)
	case y.Uniform():
		return c.byScalar(a64.VFMABy[negated], y, z, x)
	}
	return c.Each(x.Type, a64.VFMA[negated].Of(x.Size()), 0, z, x, y)
}

// byScalar applies an instruction whose last operand is a uniform factor, which then needs no broadcast.
func (c *selector) byScalar(forms a64.Pair, factor *simd.Value, vectors ...*simd.Value) *simd.Value {
	r := c.Scalar(factor)
	repeated := &simd.Value{Type: factor.Type, Parts: c.Registers(factor.Size(), func(int) mach.Reg { return r })}
	return c.Each(factor.Type, forms.Of(factor.Size()), 0, append(vectors, repeated)...)
}
