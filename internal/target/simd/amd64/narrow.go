package amd64

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// optionalOps are those of this file.
var optionalOps = []ir.Op{ir.OpFromHalf, ir.OpToHalf, ir.OpDot4S, ir.OpDot4U, ir.OpDot4US}

// nearestEven is the immediate of [x86.ToHalves] that rounds so, whatever MXCSR says.
const nearestEven = 0

func (c *selector) fromHalf(x *simd.Value) *simd.Value {
	if x.Uniform() {
		return &simd.Value{Type: ir.F32, Reg: c.Single(x86.FromHalves, 0, c.Single(x86.ToVec[0], 0, c.Scalar(x)))}
	}
	halves := c.packedHalves(x)
	floats := c.Registers(4, func(i int) mach.Reg { return c.Vector(x86.FromHalves, 0, halves[i]) })
	return &simd.Value{Type: ir.F32, Parts: floats}
}

func (c *selector) toHalf(x *simd.Value) *simd.Value {
	if x.Uniform() {
		halves := c.Single(x86.ToHalves, nearestEven, c.Scalar(x))
		return c.With(ir.OpAnd, &simd.Value{Type: ir.I32, Reg: c.Single(x86.FromVec[0], 0, halves)}, math.MaxUint16)
	}
	v, floats := &simd.Value{Type: ir.I32, Natural: true}, c.Parts(x)
	v.Halves = c.Registers(4, func(i int) mach.Reg { return c.Vector(x86.ToHalves, nearestEven, floats[i]) })
	v.Parts = c.Registers(4, func(i int) mach.Reg { return c.Vector(x86.WidenHalves, 0, v.Halves[i]) })
	return v
}

// packedHalves gives the low 16 bits of each lane, side by side in the low half of each register.
func (c *selector) packedHalves(x *simd.Value) []mach.Reg {
	if x.Halves != nil {
		return x.Halves
	}
	words := c.Parts(x)
	return c.Registers(4, func(i int) mach.Reg { return c.packed(words[i], 2) })
}

// packed brings the low bytes of each word together, at the start of a register. On AVX-512 their size must be 2.
func (c *selector) packed(x mach.Reg, size int) mach.Reg {
	if c.isa == avx512 {
		return c.Vector(x86.PackHalves, 0, x)
	}
	source := func(i int) int64 { return int64(i/size*4 + i%size) }
	inEachHalf := c.Vector(x86.ShuffleBytes, 0, x, c.VectorOf(1, func(i int) int64 { return source(i) % 16 }))
	return c.Vector(x86.Permute, 0, c.VectorOf(4, func(i int) int64 { return source(i) % 8 }), inEachHalf)
}

// dot4 multiplies the even bytes and the odd ones as 16-bit numbers, since vpmaddubsw would saturate.
func (c *selector) dot4(op ir.Op, x, y, sum *simd.Value) *simd.Value {
	if c.vnni {
		return c.dot4WithVNNI(op, x, y, sum)
	}
	cells := op.ByteCells()
	xEven, xOdd := c.evenAndOdd(cells[0], x)
	yEven, yOdd := c.evenAndOdd(cells[1], y)
	return c.Op(ir.OpAdd, sum, c.Op(ir.OpAdd,
		c.onLanes(x86.MultiplyPairs, 0, xEven, yEven), c.onLanes(x86.MultiplyPairs, 0, xOdd, yOdd)))
}

func (c *selector) evenAndOdd(cell ir.Cell, x *simd.Value) (even, odd *simd.Value) {
	if cell == ir.CellU8 {
		return c.With(ir.OpAnd, x, simd.Alternating(8)), c.onLanes(x86.ShrHalves, 8, x)
	}
	return c.onLanes(x86.SarHalves, 8, c.onLanes(x86.ShlHalves, 8, x)), c.onLanes(x86.SarHalves, 8, x)
}

// dot4WithVNNI has an instruction for unsigned by signed bytes. Flipping a byte's top bit makes it
// the other kind, and moves it by 128, which a second product takes out again.
func (c *selector) dot4WithVNNI(op ir.Op, x, y, sum *simd.Value) *simd.Value {
	dot := func(sum, unsigned, signed *simd.Value) *simd.Value {
		return c.onLanes(x86.DotBytes[c.isa], 0, sum, unsigned, signed)
	}
	tops, zero := simd.Constant(ir.I32, 0x80808080), simd.Constant(ir.I32, 0)
	switch op {
	case ir.OpDot4S:
		return c.Op(ir.OpAdd, sum, c.Op(ir.OpSub, dot(zero, c.Op(ir.OpXor, x, tops), y), dot(zero, tops, y)))
	case ir.OpDot4U:
		return c.Op(ir.OpAdd, sum, c.Op(ir.OpSub, dot(zero, x, c.Op(ir.OpXor, y, tops)), dot(zero, x, tops)))
	}
	return dot(sum, x, y)
}

// onLanes applies an instruction to I32s as vectors, even if they are uniform.
func (c *selector) onLanes(form *mach.Form, imm int64, args ...*simd.Value) *simd.Value {
	vectors := make([]*simd.Value, len(args))
	for i, arg := range args {
		vectors[i] = &simd.Value{Type: ir.I32, Parts: c.Parts(arg)}
	}
	return c.Each(ir.I32, form, imm, vectors...)
}
