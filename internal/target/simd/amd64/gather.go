package amd64

import (
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// gatherCells loads from any addresses in the active lanes.
func (c *selector) gatherCells(cell ir.Cell, p *simd.Value) *simd.Value {
	if cell.Size() < 4 {
		return c.gatherNarrow(cell, c.SpreadOf(p))
	}
	return &simd.Value{Type: cell.Type(), Parts: c.Gather(c.SpreadOf(p), int(cell.Size()))}
}

func (c *selector) Gather(s simd.Spread, size int) []mach.Reg {
	laneBytes := max(size, s.Index.Size())
	form := [...][2]x86.Pair{x86.Gather, x86.Gather512}[c.isa][s.Index.Size()/8].Of(size)
	mems, masks := c.operands(s, laneBytes), c.activeParts(laneBytes)
	if c.isa == avx2 && !c.Active().Is(1) { // its mask has the elements' size
		masks = c.widened(c.activeParts(size), size, laneBytes)
	}
	parts := c.Registers(laneBytes, func(i int) mach.Reg {
		return c.Emit(mach.Inst{Form: form, Mem: mems[i], Mask: masks[i], Len: c.Width})
	})
	if size < laneBytes {
		return c.joined(parts)
	}
	return parts
}

// gatherNarrow gathers the aligned words that hold cells of 1 or 2 bytes. Such
// a word is in its cell's page, so reading it cannot fault.
func (c *selector) gatherNarrow(cell ir.Cell, s simd.Spread) *simd.Value {
	skipped := c.With(ir.OpAnd, c.As(ir.I64, s.Base), min(s.Scale, 4)-1)
	s.Base = c.Index(s.Base, skipped, -1)
	within := c.ToI32(skipped)
	if s.Scale < 4 {
		shift, base := int64(bits.TrailingZeros64(uint64(s.Scale))), c.As(s.Index.Type, s.Base)
		rest := c.With(ir.OpAnd, c.Op(ir.OpAdd, c.With(ir.OpShl, s.Index, shift), base), 3)
		s.Index, within = c.Op(ir.OpSub, s.Index, c.With(ir.OpShrU, rest, shift)), c.Op(ir.OpAdd, c.ToI32(rest), within)
	}
	words := &simd.Value{Type: ir.I32, Parts: c.Gather(s, 4)}
	return c.ExtendCell(cell, c.Op(ir.OpShrU, words, c.With(ir.OpShl, within, 3)))
}

// scatter stores to any addresses in the active lanes.
func (c *selector) scatter(cell ir.Cell, p, x *simd.Value) *simd.Value {
	size := int(cell.Size())
	if c.isa == avx2 || size < 4 {
		return c.storeByLanes(cell, p, x)
	}
	s := c.SpreadOf(p)
	laneBytes := max(size, s.Index.Size())
	mems, masks := c.operands(s, laneBytes), c.activeParts(laneBytes)
	for i, part := range c.widened(c.Parts(x), size, laneBytes) {
		form := x86.Scatter[s.Index.Size()/8].Of(size)
		c.Emit(mach.Inst{Form: form, Args: [4]mach.Reg{part}, Mem: mems[i], Mask: masks[i], Len: c.Width})
	}
	return nil
}

// storeByLanes has a store for each lane where it can. A loop over the active ones would be mispredicted at its end.
func (c *selector) storeByLanes(cell ir.Cell, p, x *simd.Value) *simd.Value {
	const mostUnrolled = 16
	if !c.WorthUnrolling() || c.Lanes > mostUnrolled {
		one := func(args []*simd.Value) *simd.Value { return c.Store(cell, args[0], args[1]) }
		return c.EachLane(ir.Void, []*simd.Value{p, x}, one)
	}
	address, value := c.Reader(c.OrSpare(p), 0), c.Reader(x, 1)
	for lane := range c.Lanes {
		number := simd.Constant(ir.I64, int64(lane))
		c.Store(cell, address(number), value(number))
	}
	return nil
}

// operands gives the memory operands of a gather or a scatter, for each register of laneBytes.
func (c *selector) operands(s simd.Spread, laneBytes int) (mems []mach.Mem) {
	var m mach.Mem
	if !s.Base.Is(0) {
		m = c.WithoutIndex(c.Address(s.Base))
	}
	m.Scale = int32(s.Scale)
	for _, m.Index = range c.widened(c.Parts(s.Index), s.Index.Size(), laneBytes) {
		mems = append(mems, m)
	}
	return mems
}

// widened spreads lanes of one size over as many registers as lanes of another fill.
func (c *selector) widened(parts []mach.Reg, size, laneBytes int) []mach.Reg {
	if size == laneBytes {
		return parts
	}
	return c.Registers(laneBytes, func(i int) mach.Reg { return c.half(parts, i) })
}
