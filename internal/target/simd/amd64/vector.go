package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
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

func (c *selector) has(form *mach.Form) bool {
	return form != nil && (c.isa == avx512 || !x86.NeedsAVX512(form))
}

func (c *selector) VectorOp(op ir.Op, t ir.Type, args []*simd.Value) *simd.Value {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == ir.OpSelect:
		return c.blend(x, args[1], y)
	case op == ir.OpNarrow:
		return &simd.Value{Type: t, Parts: c.lowWords(c.Parts(x))}
	case op == ir.OpFToU: // the instruction saturates, and scalars do not
		return c.floatToInt(false, t, x)
	case op == ir.OpFToS && !c.has(x86.VFToS[x.Size()/8].Of(int(t.Size()))):
		return c.floatToInt(true, t, x)
	case op == ir.OpFromHalf:
		return c.fromHalf(x)
	case op == ir.OpToHalf:
		return c.toHalf(x)
	case op.IsDot4():
		return c.dot4(op, x, args[1], y)
	case op.IsConversion():
		return c.convert(op, t, x)
	case op == ir.OpClz && c.isa == avx512:
		return c.ToI32(c.Each(x.Type, x86.VLzcnt.Of(x.Size()), 0, x))
	case op == ir.OpClz, op == ir.OpCtz, op == ir.OpPopcount:
		return c.countBits(op, x)
	case (op == ir.OpMulHiS || op == ir.OpMulHiU) && t == ir.I32:
		return c.mulHigh32(op == ir.OpMulHiS, x, y)
	case op.IsDivision() && t == ir.I64 && c.isa == avx512:
		return c.divide64(op, x, y)
	case op == ir.OpMul:
		if v := c.cheapProduct(x, y); v != nil {
			return v
		}
	}
	forms := laneForms[op]
	var v *simd.Value
	if form := forms.immediate.Of(x.Size()); c.has(form) && y.IsConstant() {
		v = c.Each(t, form, simd.ImmediateOf(op, x, y), x)
	} else if form := forms.register.Of(x.Size()); c.has(form) {
		if y.Size() != x.Size() {
			y = c.Typed(ir.OpZExt, ir.I64, y)
		}
		v = c.Each(t, form, 0, x, y)
	} else {
		return nil
	}
	v.Natural = simd.IsNatural(op, t, y)
	return v
}

func (c *selector) LowProduct(x, y *simd.Value) *simd.Value {
	return c.Each(ir.I64, x86.VMulU32, 0, x, y)
}

// cheapProduct multiplies without the slow general instruction, or returns nil.
func (c *selector) cheapProduct(x, y *simd.Value) *simd.Value {
	switch {
	case x.SignedNarrow() != nil && y.SignedNarrow() != nil:
		return c.Each(x.Type, x86.VMulS32, 0, x, y)
	case x.UnsignedNarrow() != nil && y.UnsignedNarrow() != nil:
		return c.Each(x.Type, x86.VMulU32, 0, x, y)
	}
	return nil
}

func (c *selector) convert(op ir.Op, t ir.Type, x *simd.Value) *simd.Value {
	from, to := x.Size(), int(t.Size())
	form := conversionForms[op][from/8].Of(to)
	if !c.has(form) {
		return nil
	}
	sources := c.Parts(x)
	parts := c.Registers(max(from, to), func(i int) mach.Reg {
		if from < to {
			return c.Vector(form, 0, c.half(sources, i))
		}
		return c.Vector(form, 0, sources[i])
	})
	if from > to {
		parts = c.joined(parts)
	}
	return simd.Extending(&simd.Value{Type: t, Parts: parts}, op, x)
}
