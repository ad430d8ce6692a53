package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// Predicates, which are the same for integers and floats.
const (
	equal, less, lessEqual = 0, 1, 2
	inverted               = 4
)

var predicates = map[ir.Op]int64{
	ir.OpEq: equal, ir.OpNe: equal | inverted, ir.OpLtS: less, ir.OpLeS: lessEqual, ir.OpLtU: less, ir.OpLeU: lessEqual,
	ir.OpFEq: equal, ir.OpFNe: equal | inverted, ir.OpFLt: less, ir.OpFLe: lessEqual,
}

func (c *selector) ResizeMask(m *simd.Value, laneBytes int) []mach.Reg {
	if c.isa == avx2 && laneBytes == 4 {
		return c.lowWords(m.Parts)
	}
	return c.Registers(laneBytes, func(i int) mach.Reg {
		switch {
		case c.isa == avx2:
			return c.Vector(x86.VSExt[0][1], 0, c.half(m.Parts, i))
		case laneBytes == 4:
			return c.Single(x86.KJoin, 0, m.Parts[2*i+1], m.Parts[2*i])
		case i%2 == 1:
			return c.Single(x86.KShift, 8, m.Parts[i/2])
		}
		return m.Parts[i/2]
	})
}

func (c *selector) WholeMask(m *simd.Value) mach.Reg {
	ones := c.Op(ir.OpSub, simd.Constant(ir.I32, 0), c.As(ir.I32, m))
	switch {
	case c.isa == avx2:
		return c.Parts(ones)[0]
	case ones.Known:
		return c.constantMask(ones.Bits)
	}
	return c.Single(x86.KFromGPR, 0, c.Scalar(ones))
}

// activeParts is the mask of the active lanes. Its registers are none if all are active.
func (c *selector) activeParts(laneBytes int) []mach.Reg {
	if c.Active().Is(1) {
		return c.Registers(laneBytes, func(int) mach.Reg { return 0 })
	}
	return c.MaskParts(c.Active(), laneBytes)
}

var logicForms = [...]struct {
	onMasks   x86.Pair
	onVectors *mach.Form
}{
	simd.And: {x86.KAnd, x86.VAnd}, simd.Or: {x86.KOr, x86.VOr}, simd.Xor: {x86.KXor, x86.VXor},
	simd.AndNot: {x86.KAndNot, x86.VAndNot}, simd.Not: {x86.KNot, x86.VXor},
}

func (c *selector) MaskLogic(op simd.Logic, laneBytes int, x, y mach.Reg) mach.Reg {
	if c.isa == avx512 {
		return c.Vector(logicForms[op].onMasks.Of(laneBytes), 0, x, y)
	}
	if op == simd.Not {
		y = c.WholeMask(simd.AllLanes)
	}
	return c.Vector(logicForms[op].onVectors, 0, x, y)
}

func (c *selector) Compare(op ir.Op, x, y *simd.Value) *simd.Value {
	unsigned := op == ir.OpLtU || op == ir.OpLeU
	using := func(forms x86.Pair, predicate int64, x, y *simd.Value) *simd.Value {
		return c.Compared(simd.Comparison{Form: forms.Of(x.Size()), Predicate: predicate, Opposite: predicate ^ inverted,
			X: c.Parts(x), Y: c.Parts(y), LaneBytes: x.Size()}, nil)
	}
	switch {
	case x.Type.IsFloat():
		return using([...]x86.Pair{x86.VCmpFloat, x86.KCmpFloat}[c.isa], predicates[op], x, y)
	case c.isa == avx512 && unsigned:
		return using(x86.KCmpU, predicates[op], x, y)
	case c.isa == avx512:
		return using(x86.KCmpS, predicates[op], x, y)
	case unsigned:
		sign := int64(1) << (x.Type.Bits() - 1)
		x, y = c.With(ir.OpXor, x, sign), c.With(ir.OpXor, y, sign)
	}
	switch predicates[op] {
	case equal:
		return using(x86.VCmpEq, 0, x, y)
	case less:
		return using(x86.VCmpGt, 0, y, x)
	case lessEqual:
		return c.Not(using(x86.VCmpGt, 0, x, y))
	}
	return c.Not(using(x86.VCmpEq, 0, x, y))
}

// blend selects between vectors, or between scalar floats.
func (c *selector) blend(m, x, y *simd.Value) *simd.Value {
	if m.Inverse != nil {
		m, x, y = m.Inverse, y, x
	}
	size := x.Size()
	pick := func(bytes uint8, mask, x, y mach.Reg) mach.Reg {
		if c.isa == avx2 {
			return c.Pure(simd.NewInst(x86.VBlend.Of(size), 0, bytes, y, x, mask))
		}
		in := simd.NewInst(x86.KBlend.Of(size), 0, bytes, y, x)
		in.Mask = mask
		return c.Pure(in)
	}
	if m.Uniform() && x.Uniform() && y.Uniform() {
		mask := m.LowMask
		if m.LowBytes < size {
			mask = c.WholeMask(m)
		}
		return &simd.Value{Type: x.Type, Reg: pick(16, mask, c.Scalar(x), c.Scalar(y))}
	}
	masks, xs, ys := c.MaskParts(m, size), c.Parts(x), c.Parts(y)
	parts := c.Registers(size, func(i int) mach.Reg { return pick(c.Width, masks[i], xs[i], ys[i]) })
	return &simd.Value{Type: x.Type, Parts: parts}
}

func (c *selector) TestMask(m *simd.Value) mach.Inst {
	or, left := x86.VOr, 1
	if c.isa == avx512 {
		or, left = x86.KOr.Of(m.LaneBytes), 2
	}
	parts := m.Parts
	for len(parts) > left {
		parts = append(parts[2:len(parts):len(parts)], c.Vector(or, 0, parts[0], parts[1]))
	}
	test := simd.NewInst(x86.KTest.Of(m.LaneBytes), 0, 0, parts[0], parts[len(parts)-1])
	if c.isa == avx2 {
		signs := c.Vector(x86.VSigns[0], 0, parts[0])
		test = simd.NewInst(x86.Test[0], 0, 0, signs, signs)
	}
	test.Cond = x86.NotEqual
	return test
}

func (c *selector) MaskBits(m *simd.Value) *simd.Value {
	bits, form := simd.Constant(ir.I64, 0), [...]x86.Pair{x86.VSigns, x86.KToGPR}[c.isa].Of(m.LaneBytes)
	for i, part := range m.Parts {
		some := &simd.Value{Type: ir.I64, Reg: c.Vector(form, 0, part)}
		bits = c.Op(ir.OpOr, bits, c.With(ir.OpShl, some, int64(i*c.PerRegister(m.LaneBytes))))
	}
	return bits
}
