package arm64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// integerForms are the forms of an integer op, with a register and with an immediate.
type integerForms struct{ register, immediate a64.Pair }

var scalarForms = map[ir.Op]integerForms{
	ir.OpAdd: {a64.Add, a64.AddImm}, ir.OpSub: {register: a64.Sub}, ir.OpMul: {register: a64.Mul},
	ir.OpMulHiS: {register: a64.MulHiS}, ir.OpMulHiU: {register: a64.MulHiU},
	ir.OpDivS: {register: a64.DivS}, ir.OpDivU: {register: a64.DivU},
	ir.OpAnd: {a64.And, a64.AndImm}, ir.OpOr: {a64.Or, a64.OrImm}, ir.OpXor: {a64.Xor, a64.XorImm},
	ir.OpShl: {a64.Shl, a64.ShlImm}, ir.OpShrS: {a64.Sar, a64.SarImm}, ir.OpShrU: {a64.Shr, a64.ShrImm},
	ir.OpClz: {register: a64.Clz}, ir.OpBitReverse: {register: a64.Reverse},
	ir.OpSExt: {register: a64.Pair{a64.SExt32}}, ir.OpZExt: {register: a64.Mov},
	ir.OpSExt8: {register: a64.Pair{a64.SExt8}}, ir.OpSExt16: {register: a64.Pair{a64.SExt16}},
	ir.OpFConv: {register: a64.FConv},
}

var scalarConversions = map[ir.Op][2]a64.Pair{
	ir.OpSToF: a64.SToF, ir.OpUToF: a64.UToF, ir.OpFToS: a64.FToS, ir.OpFToU: a64.FToU,
}

// conditions gives the flags of a comparison, and for integers those of the same with its operands exchanged.
var conditions = map[ir.Op][2]mach.Cond{
	ir.OpEq: {a64.Equal, a64.Equal}, ir.OpNe: {a64.NotEqual, a64.NotEqual},
	ir.OpLtS: {a64.Less, a64.Greater}, ir.OpLeS: {a64.LessEqual, a64.GreaterEqual},
	ir.OpLtU: {a64.Below, a64.Above}, ir.OpLeU: {a64.BelowEqual, a64.AboveEqual},
	ir.OpFEq: {a64.Equal}, ir.OpFNe: {a64.NotEqual}, ir.OpFLt: {a64.FloatLess}, ir.OpFLe: {a64.BelowEqual},
}

func (c *selector) ScalarOp(op ir.Op, t ir.Type, args []*simd.Value) *simd.Value {
	x, y := args[0], args[len(args)-1]
	size := x.Size()
	switch {
	case op == ir.OpSelect:
		return c.choose(x, args[1], y)
	case op.IsComparison(), op.IsFloatComparison():
		return c.Truth(c.comparison(op, x, y))
	case op == ir.OpAdd && y.IsConstant() && a64.Takes(a64.SubImm[0], -y.Bits):
		return c.Each(t, a64.SubImm.Of(size), -y.Bits, x)
	case (op == ir.OpMulHiS || op == ir.OpMulHiU) && t == ir.I32:
		return c.As(t, c.With(ir.OpShrU, c.Each(ir.I64, scalarForms[op].register[0], 0, x, y), 32))
	case op.IsRemainder():
		divide := map[ir.Op]ir.Op{ir.OpRemS: ir.OpDivS, ir.OpRemU: ir.OpDivU}[op]
		return c.Each(t, a64.MulSub.Of(size), 0, c.Op(divide, x, y), y, x)
	case op == ir.OpRotl && y.IsConstant():
		return c.Each(t, a64.Extract.Of(size), -y.Bits&(t.Bits()-1), x, x)
	case op == ir.OpRotl:
		return c.Each(t, a64.Ror.Of(size), 0, x, c.negated(y))
	case op == ir.OpCtz:
		return c.Typed(ir.OpClz, t, c.Op(ir.OpBitReverse, x))
	case op == ir.OpPopcount:
		counts := c.Single(a64.VCountInBytes, 0, c.Single(a64.ToVec.Of(size), 0, c.Scalar(x)))
		return &simd.Value{Type: t, Reg: c.Single(a64.FromVec[0], 0, c.Single(a64.VSumBytes, 0, counts))}
	case op == ir.OpFromHalf:
		return c.fromHalf(x)
	case op == ir.OpToHalf:
		return c.toHalf(x)
	case op == ir.OpBitcast && t.IsFloat():
		return c.Each(t, a64.ToVec.Of(size), 0, x)
	case op == ir.OpBitcast:
		return c.Each(t, a64.FromVec.Of(size), 0, x)
	case op == ir.OpSToF, op == ir.OpUToF:
		return c.Each(t, scalarConversions[op][t.Size()/8].Of(size), 0, x)
	case op == ir.OpFToS, op == ir.OpFToU:
		return c.Each(t, scalarConversions[op][size/8].Of(int(t.Size())), 0, x)
	}
	return c.fromTable(scalarForms[op], op, t, args)
}

// fromTable applies one of an op's forms, or returns nil if it has none for that size.
func (c *selector) fromTable(forms integerForms, op ir.Op, t ir.Type, args []*simd.Value) (v *simd.Value) {
	x, y := args[0], args[len(args)-1]
	register, immediate := forms.register.Of(x.Size()), forms.immediate.Of(x.Size())
	switch imm := simd.ImmediateOf(op, x, y); {
	case y.IsConstant() && a64.Takes(immediate, imm):
		v = c.Each(t, immediate, imm, x)
	case register != nil:
		v = c.Each(t, register, 0, args...)
	default:
		return nil
	}
	v.Natural = simd.IsNatural(op, t, y)
	return simd.Extending(v, op, x)
}

func (c *selector) negated(x *simd.Value) *simd.Value {
	return c.Op(ir.OpSub, simd.Constant(x.Type, 0), x)
}

// choose selects between uniform values.
func (c *selector) choose(cond, yes, no *simd.Value) *simd.Value {
	in := c.Flags(cond)
	in.Then, in.Args[2], in.Args[3] = mach.Choose, c.Scalar(yes), c.Scalar(no)
	if yes.Type.IsFloat() {
		in.Then = mach.ChooseFloat
	}
	return &simd.Value{Type: yes.Type, Reg: c.Pure(in)}
}

func (c *selector) comparison(op ir.Op, x, y *simd.Value) (test mach.Inst) {
	cond, size := conditions[op][0], x.Size()
	if x.IsConstant() && !x.Type.IsFloat() {
		x, y, cond = y, x, conditions[op][1]
	}
	switch {
	case x.Type.IsFloat():
		test = simd.NewInst(a64.FCmp.Of(size), 0, 0, c.Scalar(x), c.Scalar(y))
	case y.IsConstant() && a64.Takes(a64.CmpImm[0], y.Bits):
		test = simd.NewInst(a64.CmpImm.Of(size), y.Bits, 0, c.Scalar(x))
	case y.IsConstant() && a64.Takes(a64.CmnImm[0], -y.Bits):
		test = simd.NewInst(a64.CmnImm.Of(size), -y.Bits, 0, c.Scalar(x))
	default:
		test = simd.NewInst(a64.Cmp.Of(size), 0, 0, c.Scalar(x), c.Scalar(y))
	}
	test.Cond = cond
	return test
}

func (c *selector) NonZero(x mach.Reg) mach.Inst {
	return mach.Inst{Form: a64.CmpImm[0], Args: [4]mach.Reg{x}, Cond: a64.NotEqual}
}

func (c *selector) LowestBit(x *simd.Value) *simd.Value {
	return c.Each(ir.I64, a64.Clz[1], 0, c.Op(ir.OpBitReverse, x))
}

func (c *selector) ClearLowestBit(x *simd.Value) *simd.Value {
	return c.Op(ir.OpAnd, x, c.With(ir.OpSub, x, 1))
}
