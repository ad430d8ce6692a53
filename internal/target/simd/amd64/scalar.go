package amd64

import (
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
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
var conditions = map[ir.Op][2]x86.Cond{
	ir.OpEq: {x86.Equal, x86.Equal}, ir.OpNe: {x86.NotEqual, x86.NotEqual},
	ir.OpLtS: {x86.Less, x86.Greater}, ir.OpLeS: {x86.LessEqual, x86.GreaterEqual},
	ir.OpLtU: {x86.Below, x86.Above}, ir.OpLeU: {x86.BelowEqual, x86.AboveEqual},
	ir.OpFLt: {x86.Below, x86.Above}, ir.OpFLe: {x86.BelowEqual, x86.AboveEqual},
}

func (v *value) immediate() bool { return v.isConstant() && v.bits == int64(int32(v.bits)) }

// scalarOp computes an op on uniform operands, other than float arithmetic. It returns nil if no instruction does.
func (c *compiler) scalarOp(op ir.Op, t ir.Type, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	size := x.size()
	switch {
	case op == ir.OpSelect && t.IsFloat():
		return c.blend(x, args[1], y)
	case op == ir.OpSelect:
		in := c.flags(x)
		in.Then, in.Args[2], in.Args[3] = x86.Choose, c.scalar(args[1]), c.scalar(y)
		return &value{typ: t, reg: c.Pure(in)}
	case op == ir.OpXor && t == ir.Bool && y.is(1):
		test := c.flags(x)
		test.Cond = test.Cond.Not()
		return c.truth(test)
	case op.IsComparison(), op.IsFloatComparison():
		return c.scalarCompare(op, x, y)
	case op == ir.OpSub && y.isConstant():
		return c.with(ir.OpAdd, x, -y.bits)
	case op == ir.OpAdd:
		sum := x86.Mem{Base: c.scalar(x), Disp: int32(y.bits)}
		if !y.immediate() {
			sum = x86.Mem{Base: sum.Base, Index: c.scalar(y), Scale: 1}
		}
		return &value{typ: t, reg: c.Pure(x86.Inst{Form: x86.Lea.Of(size), Mem: sum})}
	case op == ir.OpMul && y.isConstant() && bits.OnesCount64(uint64(y.bits)) == 1:
		return c.with(ir.OpShl, x, int64(bits.TrailingZeros64(uint64(y.bits))))
	case op == ir.OpSExt && x.extended != 0:
		return extending(&value{typ: t, reg: x.extended}, op, x)
	case (op == ir.OpSExt || op == ir.OpZExt) && x.natural:
		return extending(c.as(t, x), op, x)
	case op == ir.OpNarrow || op >= ir.OpSToF:
		return c.scalarConversion(op, t, x)
	}
	forms := scalarForms[op]
	if form := forms.immediate.Of(size); form != nil && y.immediate() {
		v := c.each(t, form, immediateOf(op, x, y), x)
		v.natural = isNatural(op, t, y)
		return v
	}
	if form := forms.register.Of(size); form != nil {
		return extending(c.each(t, form, 0, args...), op, x)
	}
	return nil
}

// isNatural reports whether an op with that second operand gives an I32 that is not negative.
func isNatural(op ir.Op, t ir.Type, y *value) bool {
	clearsSign := op == ir.OpAnd && y.bits >= 0 || op == ir.OpShrU && y.bits&31 > 0
	return t == ir.I32 && y.isConstant() && clearsSign
}

// immediateOf is the constant y as an operand of op.
func immediateOf(op ir.Op, x, y *value) int64 {
	if op.IsShift() {
		return y.bits & (x.typ.Bits() - 1)
	}
	return y.bits
}

// extending notes on a new value that it extends x, if op does that.
func extending(v *value, op ir.Op, x *value) *value {
	if op == ir.OpSExt || op == ir.OpZExt {
		v.narrow, v.signed = x, op == ir.OpSExt || x.natural
	}
	return v
}

// signedNarrow is an I32 whose sign extension is v, or nil.
func (v *value) signedNarrow() *value {
	switch {
	case v.typ == ir.I64 && v.immediate():
		return constant(ir.I32, v.bits)
	case v.signed:
		return v.narrow
	}
	return nil
}

func (c *compiler) scalarConversion(op ir.Op, t ir.Type, x *value) *value {
	from, to := x.size(), int(t.Size())
	switch {
	case op == ir.OpNarrow, op == ir.OpBitcast && !t.IsFloat() && !x.typ.IsFloat():
		return c.as(t, x)
	case op == ir.OpBitcast && t.IsFloat():
		return c.each(t, x86.ToVec.Of(to), 0, x)
	case op == ir.OpBitcast:
		return c.each(t, x86.FromVec.Of(to), 0, x)
	case op == ir.OpFConv:
		return c.each(t, x86.FloatToFloat.Of(from), 0, x, x)
	case op == ir.OpSToF:
		return c.each(t, x86.IntToFloat[to/8].Of(from), 0, float(t, 0), x)
	case op == ir.OpFToS:
		return c.each(t, x86.FloatToInt[from/8].Of(to), 0, x)
	case op == ir.OpUToF && from == 4:
		return c.typed(ir.OpSToF, t, c.typed(ir.OpZExt, ir.I64, x))
	}
	return nil
}

func (c *compiler) scalarCompare(op ir.Op, x, y *value) *value {
	var test x86.Inst
	switch {
	case op == ir.OpFNe:
		return c.not(c.op(ir.OpFEq, x, y))
	case op == ir.OpFEq:
		return c.op(ir.OpAnd, c.op(ir.OpFLe, x, y), c.op(ir.OpFLe, y, x))
	case x.typ.IsFloat(): // only the exchanged conditions are false for NaN
		test = inst(x86.CompareFloat.Of(x.size()), 0, 0, c.scalar(y), c.scalar(x))
		test.Cond = conditions[op][1]
	case x.immediate():
		test = inst(x86.CmpImm.Of(x.size()), x.bits, 0, c.scalar(y))
		test.Cond = conditions[op][1]
	case y.immediate():
		test = inst(x86.CmpImm.Of(x.size()), y.bits, 0, c.scalar(x))
		test.Cond = conditions[op][0]
	default:
		test = inst(x86.Cmp.Of(x.size()), 0, 0, c.scalar(x), c.scalar(y))
		test.Cond = conditions[op][0]
	}
	return c.truth(test)
}

// truth is the uniform Bool that a comparison gives.
func (c *compiler) truth(test x86.Inst) *value {
	set := test
	set.Then = x86.Set
	return &value{typ: ir.Bool, reg: c.Pure(set), test: test}
}

// flags returns a comparison that holds if a uniform Bool does.
func (c *compiler) flags(v *value) x86.Inst {
	if v.test.Form != nil {
		return v.test
	}
	test := inst(x86.CmpImm[0], 0, 0, c.scalar(v))
	test.Cond = x86.NotEqual
	return test
}
