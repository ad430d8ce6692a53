package arm64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// optionalOps are those of this file.
var optionalOps = []ir.Op{ir.OpFromHalf, ir.OpToHalf, ir.OpDot4S, ir.OpDot4U, ir.OpDot4US}

// halvesBytes is the size of each of [simd.Value.Halves].
const halvesBytes = vectorBytes / 2

func (c *selector) fromHalf(x *simd.Value) *simd.Value {
	if x.Uniform() {
		return c.Each(ir.F32, a64.FromHalf, 0, c.Each(ir.F32, a64.ToVec[0], 0, x))
	}
	halves := x.Halves
	if halves == nil {
		halves = c.onEach(a64.VLowHalves, c.Parts(x))
	}
	return &simd.Value{Type: ir.F32, Parts: c.onEach(a64.VFromHalves, halves)}
}

func (c *selector) toHalf(x *simd.Value) *simd.Value {
	if x.Uniform() { // the instruction clears the rest of its register
		half := c.Single(a64.ToHalf, 0, c.Scalar(x))
		return &simd.Value{Type: ir.I32, Natural: true, Reg: c.Single(a64.FromVec[0], 0, half)}
	}
	halves := c.onEach(a64.VToHalves, c.Parts(x))
	return &simd.Value{Type: ir.I32, Natural: true, Halves: halves, Parts: c.onEach(a64.VWidenHalves, halves)}
}

func (c *selector) onEach(form *mach.Form, regs []mach.Reg) []mach.Reg {
	return c.Registers(4, func(i int) mach.Reg { return c.Vector(form, 0, regs[i]) })
}

// dot4 takes operands of which one at least is a vector.
func (c *selector) dot4(op ir.Op, x, y, sum *simd.Value) *simd.Value {
	if op == ir.OpDot4US {
		// Flipping a byte's top bit makes it signed and 128 less, which a second product puts back.
		tops := simd.Constant(ir.I32, 0x80808080)
		sum = c.Op(ir.OpSub, sum, c.dot4(ir.OpDot4S, tops, y, simd.Constant(ir.I32, 0)))
		return c.dot4(ir.OpDot4S, c.Op(ir.OpXor, x, tops), y, sum)
	}
	forms := a64.SignedBytes
	if op == ir.OpDot4U {
		forms = a64.UnsignedBytes
	}
	xs, ys, sums := c.Parts(x), c.Parts(y), c.Parts(sum)
	return &simd.Value{Type: ir.I32, Parts: c.Registers(4, func(i int) mach.Reg {
		if c.extended {
			return c.Vector(forms.Dot, 0, sums[i], xs[i], ys[i])
		}
		pairs := func(half int) mach.Reg {
			return c.Vector(forms.AddPairs, 0, c.Vector(forms.Multiply[half], 0, xs[i], ys[i]))
		}
		return c.Vector(a64.VAdd[0], 0, sums[i], c.Vector(a64.VSumPairs, 0, pairs(0), pairs(1)))
	})}
}
