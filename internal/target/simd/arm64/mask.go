package arm64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// comparisons hold where the op does with its operands exchanged.
var comparisons = map[ir.Op]a64.Pair{
	ir.OpEq: a64.VCmpEq, ir.OpLtS: a64.VCmpGtS, ir.OpLeS: a64.VCmpGeS, ir.OpLtU: a64.VCmpGtU, ir.OpLeU: a64.VCmpGeU,
	ir.OpFEq: a64.VFCmpEq, ir.OpFLt: a64.VFCmpGt, ir.OpFLe: a64.VFCmpGe,
}

func (c *selector) Compare(op ir.Op, x, y *simd.Value) *simd.Value {
	if op == ir.OpNe || op == ir.OpFNe {
		return c.Not(c.Compare(op.Opposite(), x, y))
	}
	exchanged := simd.Comparison{Form: comparisons[op].Of(x.Size()), X: c.Parts(y), Y: c.Parts(x), LaneBytes: x.Size()}
	return c.Compared(exchanged, nil)
}

func (c *selector) WholeMask(m *simd.Value) mach.Reg { return c.Parts(c.negated(c.As(ir.I32, m)))[0] }

func (c *selector) ResizeMask(m *simd.Value, laneBytes int) []mach.Reg {
	if laneBytes == 4 {
		return c.inPairs(a64.Evens[4], m.Parts)
	}
	return c.widen(ir.I64, a64.VSExt, m).Parts
}

func (c *selector) MaskLogic(op simd.Logic, _ int, x, y mach.Reg) mach.Reg {
	if op == simd.AndNot {
		x, y = y, x
	}
	forms := [...]*mach.Form{simd.And: a64.VAnd[0], simd.Or: a64.VOr[0], simd.Xor: a64.VXor[0],
		simd.AndNot: a64.VAndNot[0], simd.Not: a64.VNot}
	return c.Vector(forms[op], 0, x, y)
}

func (c *selector) TestMask(m *simd.Value) mach.Inst {
	all := c.union(m.Parts)
	folded := c.Single(a64.FromVec[1], 0, c.Vector(a64.VMaxPairs, 0, all, all))
	return mach.Inst{Form: a64.CmpImm[1], Args: [4]mach.Reg{folded}, Cond: a64.NotEqual}
}

// MaskBits has each lane keep its own bit, and adds them up.
func (c *selector) MaskBits(m *simd.Value) *simd.Value {
	parts := c.MaskParts(m, 4)
	bits := c.Registers(4, func(part int) mach.Reg {
		own := c.VectorOf(4, func(i int) int64 { return 1 << (part*c.PerRegister(4) + i) })
		return c.Vector(a64.VAnd[0], 0, parts[part], own)
	})
	return &simd.Value{Type: ir.I64, Reg: c.Single(a64.FromVec[0], 0, c.Vector(a64.VSumWords, 0, c.union(bits)))}
}

// blend selects between vectors.
func (c *selector) blend(m, x, y *simd.Value) *simd.Value {
	if m.Inverse != nil {
		m, x, y = m.Inverse, y, x
	}
	return c.Each(x.Type, a64.Select, 0, &simd.Value{Type: x.Type, Parts: c.MaskParts(m, x.Size())}, x, y)
}
