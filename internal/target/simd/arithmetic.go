package simd

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// Op computes an op whose result has the type of its operands, or a comparison.
func (c *Compiler) Op(op ir.Op, args ...*Value) *Value {
	switch {
	case op.IsComparison(), op.IsFloatComparison():
		return c.Typed(op, ir.Bool, args...)
	case op == ir.OpSelect:
		return c.Typed(op, args[1].Type, args...)
	}
	return c.Typed(op, args[0].Type, args...)
}

// With computes an integer op whose second operand is a constant.
func (c *Compiler) With(op ir.Op, x *Value, y int64) *Value {
	if op.IsShift() {
		return c.Op(op, x, Constant(ir.I32, y))
	}
	return c.Op(op, x, Constant(x.Type, y))
}

// Typed computes an arithmetic op, once if its operands are uniform.
func (c *Compiler) Typed(op ir.Op, t ir.Type, args ...*Value) *Value {
	if op.Commutative() && (args[0].IsConstant() || args[0].Uniform() && !args[1].Uniform()) {
		args = []*Value{args[1], args[0]}
	}
	v := fold(op, t, args)
	switch {
	case v != nil:
	case op.IsFloatArithmetic() || op.IsApprox():
		v = c.machine.FloatOp(op, args)
	case AllUniform(args):
		v = c.scalarOp(op, t, args)
	case t == ir.Bool:
		v = c.maskOp(op, args)
	default:
		v = c.vectorOp(op, t, args)
	}
	if v == nil {
		v = c.expand(op, t, args)
	}
	return v
}

// fold returns a result that needs no instruction, or nil.
func fold(op ir.Op, t ir.Type, args []*Value) *Value {
	var bits [3]int64
	known := !op.IsApprox() && args[0].Type != ir.F32 // FastMath may flush a float32
	for i, arg := range args {
		bits[i], known = arg.Bits, known && arg.IsConstant()
	}
	if known {
		result, _ := ir.Eval(op, t, args[0].Type, bits[0], bits[1], bits[2])
		return Constant(t, result)
	}
	x, y := args[0], args[len(args)-1]
	switch op {
	case ir.OpSelect:
		if x.IsConstant() {
			return args[2-x.Bits]
		}
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpOr:
		if y.Is(0) {
			return x
		}
		if op == ir.OpOr && y.Is(ir.Canonical(t, -1)) {
			return y
		}
	case ir.OpMul, ir.OpAnd:
		if y.Is(0) {
			return y
		}
		if op == ir.OpMul && y.Is(1) || op == ir.OpAnd && y.Is(ir.Canonical(t, -1)) {
			return x
		}
	case ir.OpNarrow:
		return x.Narrow
	}
	return nil
}

// scalarOp computes an op on uniform operands, other than float arithmetic. It returns nil if no instruction does.
func (c *Compiler) scalarOp(op ir.Op, t ir.Type, args []*Value) *Value {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == ir.OpXor && t == ir.Bool && y.Is(1):
		test := c.Flags(x)
		test.Cond = test.Cond.Not()
		return c.Truth(test)
	case op == ir.OpSub && y.IsConstant():
		return c.With(ir.OpAdd, x, -y.Bits)
	case op == ir.OpMul && y.IsConstant() && bits.OnesCount64(uint64(y.Bits)) == 1:
		return c.With(ir.OpShl, x, int64(bits.TrailingZeros64(uint64(y.Bits))))
	case op == ir.OpSExt && x.Extended != 0:
		return Extending(&Value{Type: t, Reg: x.Extended}, op, x)
	case (op == ir.OpSExt || op == ir.OpZExt) && x.Natural:
		return Extending(c.As(t, x), op, x)
	case op == ir.OpNarrow, op == ir.OpBitcast && !t.IsFloat() && !x.Type.IsFloat():
		return c.As(t, x)
	}
	return c.machine.ScalarOp(op, t, args)
}

// vectorOp is scalarOp for operands that vary, and a result that is not a Bool.
func (c *Compiler) vectorOp(op ir.Op, t ir.Type, args []*Value) *Value {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == ir.OpBitcast:
		return &Value{Type: t, Parts: c.Parts(x)}
	case op == ir.OpSToF && x.Signed:
		return c.Typed(op, t, x.Narrow)
	case op == ir.OpUToF && x.Natural:
		return c.Typed(ir.OpSToF, t, x)
	case op == ir.OpMul && y.IsConstant():
		if v := c.productByShifts(x, y.Bits); v != nil {
			return v
		}
	}
	return c.machine.VectorOp(op, t, args)
}

// productByShifts multiplies by a constant that is close to a power of two, or returns nil.
func (c *Compiler) productByShifts(x *Value, y int64) *Value {
	isPower := func(n int64) bool { return n > 0 && n&(n-1) == 0 }
	times := func(power int64) *Value { return c.With(ir.OpShl, x, int64(bits.TrailingZeros64(uint64(power)))) }
	switch {
	case isPower(y):
		return times(y)
	case isPower(y - 1):
		return c.Op(ir.OpAdd, times(y-1), x)
	case isPower(y + 1):
		return c.Op(ir.OpSub, times(y+1), x)
	case isPower(-y):
		return c.Op(ir.OpSub, Constant(x.Type, 0), times(-y))
	}
	return nil
}

// ToI32 is the low half of an integer.
func (c *Compiler) ToI32(x *Value) *Value {
	if x.Size() == 4 {
		return x
	}
	return c.Typed(ir.OpNarrow, ir.I32, x)
}

// IsNatural reports whether an op with that second operand gives an I32 that is not negative.
func IsNatural(op ir.Op, t ir.Type, y *Value) bool {
	clearsSign := op == ir.OpAnd && y.Bits >= 0 || op == ir.OpShrU && y.Bits&31 > 0
	return t == ir.I32 && y.IsConstant() && clearsSign
}

// ImmediateOf is the constant y as an operand of op.
func ImmediateOf(op ir.Op, x, y *Value) int64 {
	if op.IsShift() {
		return y.Bits & (x.Type.Bits() - 1)
	}
	return y.Bits
}

// Extending notes on a new value that it extends x, if op does that.
func Extending(v *Value, op ir.Op, x *Value) *Value {
	if op == ir.OpSExt || op == ir.OpZExt {
		v.Narrow, v.Signed = x, op == ir.OpSExt || x.Natural
	}
	return v
}

// SignedNarrow is an I32 whose sign extension is v, or nil.
func (v *Value) SignedNarrow() *Value {
	switch {
	case v.Type == ir.I64 && v.FitsInt32():
		return Constant(ir.I32, v.Bits)
	case v.Signed:
		return v.Narrow
	}
	return nil
}

// UnsignedNarrow is an I32 whose zero extension is v, or nil.
func (v *Value) UnsignedNarrow() *Value {
	switch {
	case v.Type == ir.I64 && v.IsConstant() && uint64(v.Bits) <= math.MaxUint32:
		return Constant(ir.I32, v.Bits)
	case v.Signed:
		return nil
	}
	return v.Narrow
}

// FitsInt32 reports whether v is a constant that its low 4 bytes give by their sign.
func (v *Value) FitsInt32() bool { return v.IsConstant() && v.Bits == int64(int32(v.Bits)) }

// Truth is the uniform Bool that a comparison gives.
func (c *Compiler) Truth(test mach.Inst) *Value {
	set := test
	set.Then = mach.Set
	return &Value{Type: ir.Bool, Reg: c.Pure(set), Test: test}
}

// Flags returns a comparison that holds if a uniform Bool does.
func (c *Compiler) Flags(v *Value) mach.Inst {
	if v.Test.Form != nil {
		return v.Test
	}
	return c.machine.NonZero(c.Scalar(v))
}
