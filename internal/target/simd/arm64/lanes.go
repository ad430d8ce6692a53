package arm64

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

func (c *selector) Broadcast(v *simd.Value) mach.Reg {
	switch size := v.Size(); {
	case v.Home.Present():
		return c.Pure(mach.Inst{Form: a64.LoadSplat.Of(size), Mem: v.Home})
	case v.Type.IsFloat():
		return c.Vector(a64.SplatFloat.Of(size), 0, c.Scalar(v))
	default:
		return c.Vector(a64.Splat.Of(size), 0, c.Scalar(v))
	}
}

func (c *selector) LowLane(t ir.Type, x mach.Reg) *simd.Value {
	size := int(t.Size())
	return &simd.Value{Type: t, Reg: c.Single(a64.FromVec.Of(size), 0, x), Splat: c.Vector(a64.SplatFloat.Of(size), 0, x)}
}

// lane is one lane of an integer or a pointer, as a signed I64.
func (c *selector) lane(v *simd.Value, i int) *simd.Value {
	n := c.PerRegister(v.Size())
	return &simd.Value{Type: ir.I64, Reg: c.Single(a64.Lane.Of(v.Size()), int64(i%n), c.Parts(v)[i/n])}
}

func (c *selector) AddLanes(size int, x, y mach.Reg) mach.Reg {
	return c.Vector(a64.VAdd.Of(size), 0, x, y)
}

func (c *selector) SwapLanes(x mach.Reg, bytes int) mach.Reg {
	if bytes == 4 {
		return c.Vector(a64.SwapWords, 0, x)
	}
	return c.Vector(a64.Window, 8, x, x)
}

// widen makes lanes of 8 bytes from one or two operands with lanes of 4.
func (c *selector) widen(t ir.Type, forms a64.Halves, args ...*simd.Value) *simd.Value {
	return &simd.Value{Type: t, Parts: c.Registers(8, func(i int) mach.Reg {
		var sources [2]mach.Reg
		for j, arg := range args {
			sources[j] = c.Parts(arg)[i/2]
		}
		return c.Vector(forms[i%2], 0, sources[:]...)
	})}
}

// narrow makes lanes of 4 bytes from lanes of 8.
func (c *selector) narrow(t ir.Type, forms a64.Halves, x *simd.Value) *simd.Value {
	parts := c.Parts(x)
	return &simd.Value{Type: t, Parts: c.Registers(4, func(i int) mach.Reg {
		return c.Vector(forms[1], 0, c.Vector(forms[0], 0, parts[2*i]), parts[2*i+1])
	})}
}

// pack keeps one half of each lane of 8 bytes, as an I32.
func (c *selector) pack(form *mach.Form, x *simd.Value) *simd.Value {
	return &simd.Value{Type: ir.I32, Parts: c.inPairs(form, c.Parts(x))}
}

// inPairs combines each register with the next. A last one that is alone serves twice.
func (c *selector) inPairs(form *mach.Form, regs []mach.Reg) (combined []mach.Reg) {
	for pair := range slices.Chunk(regs, 2) {
		combined = append(combined, c.Vector(form, 0, pair[0], pair[len(pair)-1]))
	}
	return combined
}

// union is the bitwise or of some registers.
func (c *selector) union(regs []mach.Reg) mach.Reg {
	for len(regs) > 1 {
		regs = c.inPairs(a64.VOr[0], regs)
	}
	return regs[0]
}

// transposed takes 2 or 4 registers for the rows of a square matrix, and returns its columns.
func (c *selector) transposed(rows []mach.Reg) []mach.Reg {
	swap := func(size int, x, y mach.Reg) (first, second mach.Reg) {
		return c.Vector(a64.Transpose[0].Of(size), 0, x, y), c.Vector(a64.Transpose[1].Of(size), 0, x, y)
	}
	r := slices.Clone(rows)
	if len(r) == 2 {
		r[0], r[1] = swap(8, r[0], r[1])
		return r
	}
	r[0], r[1] = swap(4, r[0], r[1])
	r[2], r[3] = swap(4, r[2], r[3])
	r[0], r[2] = swap(8, r[0], r[2])
	r[1], r[3] = swap(8, r[1], r[3])
	return r
}
