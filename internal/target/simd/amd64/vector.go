package amd64

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

var laneForms = map[ir.Op]integerForms{
	ir.OpAdd: {register: x86.VAdd}, ir.OpSub: {register: x86.VSub}, ir.OpMul: {register: x86.VMul},
	ir.OpAnd: {register: x86.Pair{x86.VAnd, x86.VAnd}}, ir.OpOr: {register: x86.Pair{x86.VOr, x86.VOr}},
	ir.OpXor: {register: x86.Pair{x86.VXor, x86.VXor}},
	ir.OpShl: {x86.VShl, x86.VShlImm}, ir.OpShrS: {x86.VSar, x86.VSarImm},
	ir.OpShrU: {x86.VShr, x86.VShrImm}, ir.OpRotl: {x86.VRol, x86.VRolImm},
	ir.OpMinS: {register: x86.VMinS}, ir.OpMinU: {register: x86.VMinU},
	ir.OpMaxS: {register: x86.VMaxS}, ir.OpMaxU: {register: x86.VMaxU},
}

var conversionForms = map[ir.Op][2]x86.Pair{
	ir.OpSExt: x86.VSExt, ir.OpZExt: x86.VZExt, ir.OpFConv: x86.VFConv,
	ir.OpSToF: x86.VSToF, ir.OpUToF: x86.VUToF, ir.OpFToS: x86.VFToS, ir.OpFToU: x86.VFToU,
}

func (c *compiler) has(form *x86.Form) bool {
	return form != nil && (c.isa == AVX512 || !form.NeedsAVX512())
}

// vectorOp computes an op in every lane, other than float arithmetic and those
// that give a Bool. It returns nil if no instruction does.
func (c *compiler) vectorOp(op ir.Op, t ir.Type, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == ir.OpSelect:
		return c.blend(x, args[1], y)
	case op == ir.OpBitcast:
		return &value{typ: t, parts: c.parts(x)}
	case op == ir.OpNarrow:
		return &value{typ: t, parts: c.lowWords(c.parts(x))}
	case op == ir.OpSToF && x.signed:
		return c.typed(op, t, x.narrow)
	case op == ir.OpUToF && x.natural:
		return c.typed(ir.OpSToF, t, x)
	case op == ir.OpFToU: // the instruction saturates, and scalars do not
		return nil
	case op.IsConversion():
		return c.convert(op, t, x)
	case op == ir.OpClz && c.isa == AVX512:
		return c.toI32(c.each(x.typ, x86.VLzcnt.Of(x.size()), 0, x))
	case op == ir.OpMul:
		if v := c.cheapProduct(x, y); v != nil {
			return v
		}
	}
	forms := laneForms[op]
	var v *value
	if form := forms.immediate.Of(x.size()); c.has(form) && y.isConstant() {
		v = c.each(t, form, immediateOf(op, x, y), x)
	} else if form := forms.register.Of(x.size()); c.has(form) {
		if y.size() != x.size() {
			y = c.typed(ir.OpZExt, ir.I64, y)
		}
		v = c.each(t, form, 0, x, y)
	} else {
		return nil
	}
	v.natural = isNatural(op, t, y)
	return v
}

func (c *compiler) toI32(x *value) *value {
	if x.size() == 4 {
		return x
	}
	return c.typed(ir.OpNarrow, ir.I32, x)
}

// cheapProduct multiplies without the slow general instruction, or returns nil.
func (c *compiler) cheapProduct(x, y *value) *value {
	unsigned := func(v *value) bool {
		zeroExtended := v.narrow != nil && !v.signed
		return zeroExtended || v.isConstant() && uint64(v.bits) <= math.MaxUint32
	}
	isPower := func(n int64) bool { return y.isConstant() && n > 0 && n&(n-1) == 0 }
	times := func(power int64) *value { return c.with(ir.OpShl, x, int64(bits.TrailingZeros64(uint64(power)))) }
	switch {
	case isPower(y.bits):
		return times(y.bits)
	case isPower(y.bits - 1):
		return c.op(ir.OpAdd, times(y.bits-1), x)
	case isPower(y.bits + 1):
		return c.op(ir.OpSub, times(y.bits+1), x)
	case isPower(-y.bits):
		return c.op(ir.OpSub, constant(x.typ, 0), times(-y.bits))
	case x.signedNarrow() != nil && y.signedNarrow() != nil:
		return c.each(x.typ, x86.VMulS32, 0, x, y)
	case unsigned(x) && unsigned(y):
		return c.each(x.typ, x86.VMulU32, 0, x, y)
	}
	return nil
}

func (c *compiler) convert(op ir.Op, t ir.Type, x *value) *value {
	from, to := x.size(), int(t.Size())
	form := conversionForms[op][from/8].Of(to)
	if !c.has(form) {
		return nil
	}
	sources := c.parts(x)
	parts := c.registers(max(from, to), func(i int) x86.Reg {
		if from < to {
			return c.vector(form, 0, c.half(sources, i))
		}
		return c.vector(form, 0, sources[i])
	})
	if from > to {
		parts = c.joined(parts)
	}
	return extending(&value{typ: t, parts: parts}, op, x)
}
