package arm64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
)

var laneForms = map[ir.Op]integerForms{
	ir.OpAdd: {register: a64.VAdd}, ir.OpSub: {register: a64.VSub}, ir.OpMul: {register: a64.VMul},
	ir.OpAnd: {register: a64.VAnd}, ir.OpOr: {register: a64.VOr}, ir.OpXor: {register: a64.VXor},
	ir.OpShl: {a64.VShiftU, a64.VShlImm}, ir.OpShrS: {a64.VShiftS, a64.VSarImm}, ir.OpShrU: {a64.VShiftU, a64.VShrImm},
	ir.OpMinS: {register: a64.VMinS}, ir.OpMinU: {register: a64.VMinU},
	ir.OpMaxS: {register: a64.VMaxS}, ir.OpMaxU: {register: a64.VMaxU},
	ir.OpClz: {register: a64.Pair{a64.VClz}},
}

func (c *selector) VectorOp(op ir.Op, t ir.Type, args []*simd.Value) *simd.Value {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == ir.OpSelect:
		return c.blend(x, args[1], y)
	case op == ir.OpFromHalf:
		return c.fromHalf(x)
	case op == ir.OpToHalf:
		return c.toHalf(x)
	case op.IsDot4():
		return c.dot4(op, x, args[1], y)
	case op.IsConversion():
		return c.convert(op, t, x)
	case op.IsShift():
		return c.shift(op, x, y)
	case op == ir.OpMul && x.SignedNarrow() != nil && y.SignedNarrow() != nil:
		return c.widen(t, a64.VMulS32, x.SignedNarrow(), y.SignedNarrow())
	case op == ir.OpMul && x.UnsignedNarrow() != nil && y.UnsignedNarrow() != nil:
		return c.widen(t, a64.VMulU32, x.UnsignedNarrow(), y.UnsignedNarrow())
	case op == ir.OpMulHiS && t == ir.I32:
		return c.pack(a64.OddWords, c.widen(ir.I64, a64.VMulS32, x, y))
	case op == ir.OpMulHiU && t == ir.I32:
		return c.pack(a64.OddWords, c.widen(ir.I64, a64.VMulU32, x, y))
	case op == ir.OpBitReverse:
		return c.Each(t, a64.VReverseBytes.Of(x.Size()), 0, c.Each(t, a64.VReverseBits, 0, x))
	case op == ir.OpCtz:
		return c.Typed(ir.OpClz, t, c.Op(ir.OpBitReverse, x))
	case op == ir.OpClz && x.Size() == 8:
		high, low := c.Op(op, c.pack(a64.OddWords, x)), c.Op(op, c.ToI32(x))
		return c.Op(ir.OpSelect, c.With(ir.OpEq, high, 32), c.Op(ir.OpAdd, high, low), high)
	case op == ir.OpPopcount:
		counts := c.Each(x.Type, a64.VCountInBytes, 0, x)
		for size := 2; size <= x.Size(); size *= 2 {
			counts = c.Each(x.Type, a64.VAddPairs[size], 0, counts)
		}
		return c.ToI32(counts)
	}
	return c.fromTable(laneForms[op], op, t, args)
}

// shift returns nil for a rotation by a count that is not constant.
func (c *selector) shift(op ir.Op, x, count *simd.Value) *simd.Value {
	t, n := x.Type, simd.ImmediateOf(op, x, count)
	switch {
	case count.IsConstant() && n == 0:
		return x
	case count.IsConstant() && op == ir.OpRotl:
		return c.Each(t, a64.VShrInsert.Of(x.Size()), t.Bits()-n, c.With(ir.OpShl, x, n), x)
	case count.IsConstant():
		return c.fromTable(laneForms[op], op, t, []*simd.Value{x, count})
	case op == ir.OpRotl:
		return nil
	case op != ir.OpShl:
		count = c.negated(count)
	}
	if x.Size() == 8 {
		count = c.Typed(ir.OpZExt, ir.I64, count)
	}
	return c.Each(t, laneForms[op].register.Of(x.Size()), 0, x, count)
}

func (c *selector) LowProduct(x, y *simd.Value) *simd.Value {
	return c.widen(ir.I64, a64.VMulU32, c.ToI32(x), c.ToI32(y))
}

// conversions are between integers and floats: the op on lanes of one size, and how it changes an integer's size.
var conversions = map[ir.Op]struct {
	convert a64.Pair
	resize  a64.Halves
}{
	ir.OpSToF: {a64.VSToF, a64.VSExt}, ir.OpUToF: {a64.VUToF, a64.VZExt},
	ir.OpFToS: {a64.VFToS, a64.VSaturateS}, ir.OpFToU: {a64.VFToU, a64.VSaturateU},
}

// convert saturates, as scalars do. It returns nil where no instruction would round only once.
func (c *selector) convert(op ir.Op, t ir.Type, x *simd.Value) *simd.Value {
	from, to := x.Size(), int(t.Size())
	switch forms, known := conversions[op]; {
	case op == ir.OpSExt:
		return simd.Extending(c.widen(t, a64.VSExt, x), op, x)
	case op == ir.OpZExt:
		return simd.Extending(c.widen(t, a64.VZExt, x), op, x)
	case op == ir.OpNarrow:
		return c.pack(a64.Evens[4], x)
	case op == ir.OpFConv && from < to:
		return c.widen(t, a64.VFWiden, x)
	case op == ir.OpFConv:
		return c.narrow(t, a64.VFNarrow, x)
	case !known:
		return nil
	case from == to:
		return c.Each(t, forms.convert.Of(to), 0, x)
	case from < to && t.IsFloat():
		return c.Each(t, forms.convert[1], 0, c.widen(ir.I64, forms.resize, x))
	case from < to:
		return c.Each(t, forms.convert[1], 0, c.widen(ir.F64, a64.VFWiden, x))
	case !t.IsFloat():
		return c.narrow(t, forms.resize, c.Each(ir.I64, forms.convert[1], 0, x))
	}
	return nil
}
