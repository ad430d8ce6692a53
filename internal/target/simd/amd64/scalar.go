package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// integerForms are the forms of an integer op, with a register and with an immediate.
type integerForms struct{ register, immediate x86.Pair }

var scalarForms = map[ir.Op]integerForms{
	ir.OpSub: {register: x86.Sub}, ir.OpMul: {x86.Mul, x86.MulImm},
	ir.OpMulHiS: {register: x86.MulHiS}, ir.OpMulHiU: {register: x86.MulHiU},
	ir.OpDivS: {register: x86.DivS}, ir.OpDivU: {register: x86.DivU},
	ir.OpRemS: {register: x86.RemS}, ir.OpRemU: {register: x86.RemU},
	ir.OpAnd: {x86.And, x86.AndImm}, ir.OpOr: {x86.Or, x86.OrImm}, ir.OpXor: {x86.Xor, x86.XorImm},
	ir.OpShl: {x86.Shl, x86.ShlImm}, ir.OpShrS: {x86.Sar, x86.SarImm}, ir.OpShrU: {x86.Shr, x86.ShrImm},
	ir.OpRotl: {immediate: x86.RolImm},
	ir.OpClz:  {register: x86.Lzcnt}, ir.OpCtz: {register: x86.Tzcnt}, ir.OpPopcount: {register: x86.Popcnt},
	ir.OpSExt: {register: x86.Pair{x86.Extend}}, ir.OpZExt: {register: x86.Mov},
	ir.OpSExt8: {register: x86.Pair{x86.LoadS8}}, ir.OpSExt16: {register: x86.Pair{x86.LoadS16}},
}

// conditions gives the flags of a comparison, and of the same with its operands exchanged.
var conditions = map[ir.Op][2]mach.Cond{
	ir.OpEq: {x86.Equal, x86.Equal}, ir.OpNe: {x86.NotEqual, x86.NotEqual},
	ir.OpLtS: {x86.Less, x86.Greater}, ir.OpLeS: {x86.LessEqual, x86.GreaterEqual},
	ir.OpLtU: {x86.Below, x86.Above}, ir.OpLeU: {x86.BelowEqual, x86.AboveEqual},
	ir.OpFLt: {x86.Below, x86.Above}, ir.OpFLe: {x86.BelowEqual, x86.AboveEqual},
}

func (c *selector) ScalarOp(op ir.Op, t ir.Type, args []*simd.Value) *simd.Value {
	x, y := args[0], args[len(args)-1]
	size := x.Size()
	switch {
	case op == ir.OpSelect && t.IsFloat():
		return c.blend(x, args[1], y)
	case op == ir.OpSelect:
		in := c.Flags(x)
		in.Then, in.Args[2], in.Args[3] = mach.Choose, c.Scalar(args[1]), c.Scalar(y)
		return &simd.Value{Type: t, Reg: c.Pure(in)}
	case op.IsComparison(), op.IsFloatComparison():
		return c.scalarCompare(op, x, y)
	case op == ir.OpAdd:
		sum := mach.Mem{Base: c.Scalar(x), Disp: int32(y.Bits)}
		if !y.FitsInt32() {
			sum = mach.Mem{Base: sum.Base, Index: c.Scalar(y), Scale: 1}
		}
		return &simd.Value{Type: t, Reg: c.Pure(mach.Inst{Form: x86.Lea.Of(size), Mem: sum})}
	case op >= ir.OpSToF:
		return c.scalarConversion(op, t, x)
	}
	forms := scalarForms[op]
	if form := forms.immediate.Of(size); form != nil && y.FitsInt32() {
		v := c.Each(t, form, simd.ImmediateOf(op, x, y), x)
		v.Natural = simd.IsNatural(op, t, y)
		return v
	}
	if form := forms.register.Of(size); form != nil {
		return simd.Extending(c.Each(t, form, 0, args...), op, x)
	}
	return nil
}

func (c *selector) scalarConversion(op ir.Op, t ir.Type, x *simd.Value) *simd.Value {
	from, to := x.Size(), int(t.Size())
	switch {
	case op == ir.OpBitcast && t.IsFloat():
		return c.Each(t, x86.ToVec.Of(to), 0, x)
	case op == ir.OpBitcast:
		return c.Each(t, x86.FromVec.Of(to), 0, x)
	case op == ir.OpFromHalf:
		return c.fromHalf(x)
	case op == ir.OpToHalf:
		return c.toHalf(x)
	case op == ir.OpFConv:
		return c.Each(t, x86.FloatToFloat.Of(from), 0, x, x)
	case op == ir.OpSToF:
		return c.Each(t, x86.IntToFloat[to/8].Of(from), 0, simd.Float(t, 0), x)
	case op == ir.OpFToS:
		return c.Each(t, x86.FloatToInt[from/8].Of(to), 0, x)
	case op == ir.OpUToF && from == 4:
		return c.Typed(ir.OpSToF, t, c.Typed(ir.OpZExt, ir.I64, x))
	case op == ir.OpFToU:
		return c.floatToInt(false, t, x)
	}
	return nil
}

func (c *selector) scalarCompare(op ir.Op, x, y *simd.Value) *simd.Value {
	var test mach.Inst
	switch {
	case op == ir.OpFNe:
		return c.Not(c.Op(ir.OpFEq, x, y))
	case op == ir.OpFEq:
		return c.Op(ir.OpAnd, c.Op(ir.OpFLe, x, y), c.Op(ir.OpFLe, y, x))
	case x.Type.IsFloat(): // only the exchanged conditions are false for NaN
		test = simd.NewInst(x86.CompareFloat.Of(x.Size()), 0, 0, c.Scalar(y), c.Scalar(x))
		test.Cond = conditions[op][1]
		truth := c.Truth(test)
		if c.isa == avx2 {
			truth.LowMask = c.Single(x86.CmpFloat.Of(x.Size()), predicates[op], c.Scalar(x), c.Scalar(y))
			truth.LowBytes = x.Size()
		}
		return truth
	case x.FitsInt32():
		test = simd.NewInst(x86.CmpImm.Of(x.Size()), x.Bits, 0, c.Scalar(y))
		test.Cond = conditions[op][1]
	case y.FitsInt32():
		test = simd.NewInst(x86.CmpImm.Of(x.Size()), y.Bits, 0, c.Scalar(x))
		test.Cond = conditions[op][0]
	default:
		test = simd.NewInst(x86.Cmp.Of(x.Size()), 0, 0, c.Scalar(x), c.Scalar(y))
		test.Cond = conditions[op][0]
	}
	return c.Truth(test)
}

func (c *selector) NonZero(x mach.Reg) mach.Inst {
	test := simd.NewInst(x86.CmpImm[0], 0, 0, x)
	test.Cond = x86.NotEqual
	return test
}

func (c *selector) LowestBit(x *simd.Value) *simd.Value { return c.Each(ir.I64, x86.Tzcnt[1], 0, x) }
func (c *selector) ClearLowestBit(x *simd.Value) *simd.Value {
	return c.Each(ir.I64, x86.ClearLow[1], 0, x)
}
