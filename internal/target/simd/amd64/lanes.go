package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

func (c *selector) Broadcast(v *simd.Value) mach.Reg {
	size := v.Size()
	switch {
	case v.Home.Base != 0:
		return c.Pure(mach.Inst{Form: x86.Broadcast.Of(size), Mem: v.Home, Len: c.Width})
	case v.Type.IsFloat():
		return c.Vector(x86.Broadcast.Of(size), 0, c.Scalar(v))
	case c.isa == avx512:
		return c.Vector(x86.BroadcastGPR.Of(size), 0, c.Scalar(v))
	}
	return c.Vector(x86.Broadcast.Of(size), 0, c.Single(x86.ToVec.Of(size), 0, c.Scalar(v)))
}

// half returns a register whose low half is half number i of some registers.
func (c *selector) half(parts []mach.Reg, i int) mach.Reg {
	if i%2 == 0 {
		return parts[i/2]
	}
	return c.Vector([...]*mach.Form{x86.HighHalf, x86.HighHalf512}[c.isa], 1, parts[i/2])
}

// joined makes whole registers from the low halves of twice as many.
func (c *selector) joined(halves []mach.Reg) []mach.Reg {
	return c.Registers(4, func(i int) mach.Reg {
		return c.Vector([...]*mach.Form{x86.InsertBlock, x86.JoinHalf512}[c.isa], 1, halves[2*i], halves[2*i+1])
	})
}

// lowWords keeps the low 4 bytes of each 8-byte lane.
func (c *selector) lowWords(parts []mach.Reg) []mach.Reg {
	return c.Registers(4, func(i int) mach.Reg {
		if c.isa == avx512 {
			evens := c.VectorOf(4, func(i int) int64 { return 2 * int64(i) })
			return c.Vector(x86.PermuteTwo, 0, parts[2*i], evens, parts[2*i+1])
		}
		evens := c.Vector(x86.ShuffleWords, 0b10_00_10_00, parts[2*i], parts[2*i+1])
		return c.Vector(x86.PermuteQuads, 0b11_01_10_00, evens)
	})
}

func (c *selector) AddLanes(size int, x, y mach.Reg) mach.Reg {
	return c.Vector(x86.VAdd.Of(size), 0, x, y)
}

func (c *selector) SwapLanes(x mach.Reg, bytes int) mach.Reg {
	partners := c.VectorOf(4, func(word int) int64 { return int64(word ^ bytes/4) })
	return c.Vector(x86.Permute, 0, partners, x)
}

func (c *selector) LowLane(t ir.Type, x mach.Reg) *simd.Value {
	size := int(t.Size())
	return &simd.Value{Type: t, Reg: c.Single(x86.FromVec.Of(size), 0, x), Splat: c.Vector(x86.Broadcast.Of(size), 0, x)}
}
