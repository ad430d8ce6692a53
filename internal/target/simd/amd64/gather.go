package amd64

import (
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// gatherCells loads from any addresses in the active lanes.
func (c *compiler) gatherCells(cell ir.Cell, p *value) *value {
	if cell.Size() < 4 {
		return c.gatherNarrow(cell, c.spreadOf(p))
	}
	return &value{typ: cell.Type(), parts: c.gather(c.spreadOf(p), int(cell.Size()))}
}

func (c *compiler) gather(s spread, size int) []x86.Reg {
	laneBytes := max(size, s.index.size())
	form := [...][2]x86.Pair{x86.Gather, x86.Gather512}[c.isa][s.index.size()/8].Of(size)
	mems, masks := c.operands(s, laneBytes), c.activeParts(laneBytes)
	if c.isa == AVX2 && !c.active.mask.is(1) { // its mask has the elements' size
		masks = c.widened(c.activeParts(size), size, laneBytes)
	}
	parts := c.registers(laneBytes, func(i int) x86.Reg {
		return c.Emit(x86.Inst{Form: form, Mem: mems[i], Mask: masks[i], Len: c.width})
	})
	if size < laneBytes {
		return c.joined(parts)
	}
	return parts
}

// gatherNarrow gathers the aligned words that hold cells of 1 or 2 bytes. Such
// a word is in its cell's page, so reading it cannot fault.
func (c *compiler) gatherNarrow(cell ir.Cell, s spread) *value {
	skipped := c.with(ir.OpAnd, c.as(ir.I64, s.base), min(s.scale, 4)-1)
	s.base = c.index(s.base, skipped, -1)
	within := c.toI32(skipped)
	if s.scale < 4 {
		shift, base := int64(bits.TrailingZeros64(uint64(s.scale))), c.as(s.index.typ, s.base)
		rest := c.with(ir.OpAnd, c.op(ir.OpAdd, c.with(ir.OpShl, s.index, shift), base), 3)
		s.index, within = c.op(ir.OpSub, s.index, c.with(ir.OpShrU, rest, shift)), c.op(ir.OpAdd, c.toI32(rest), within)
	}
	return c.extendCell(cell, c.op(ir.OpShrU, &value{typ: ir.I32, parts: c.gather(s, 4)}, c.with(ir.OpShl, within, 3)))
}

// scatter stores to any addresses in the active lanes.
func (c *compiler) scatter(cell ir.Cell, p, x *value) *value {
	size := int(cell.Size())
	if c.isa == AVX2 || size < 4 {
		return c.eachLane(ir.Void, []*value{p, x}, func(args []*value) *value { return c.store(cell, args[0], args[1]) })
	}
	s := c.spreadOf(p)
	laneBytes := max(size, s.index.size())
	mems, masks := c.operands(s, laneBytes), c.activeParts(laneBytes)
	for i, part := range c.widened(c.parts(x), size, laneBytes) {
		form := x86.Scatter[s.index.size()/8].Of(size)
		c.Emit(x86.Inst{Form: form, Args: [4]x86.Reg{part}, Mem: mems[i], Mask: masks[i], Len: c.width})
	}
	return nil
}

// operands gives the memory operands of a gather or a scatter, for each register of laneBytes.
func (c *compiler) operands(s spread, laneBytes int) (mems []x86.Mem) {
	var m x86.Mem
	if !s.base.is(0) {
		m = c.withoutIndex(c.address(s.base))
	}
	m.Scale = int32(s.scale)
	for _, m.Index = range c.widened(c.parts(s.index), s.index.size(), laneBytes) {
		mems = append(mems, m)
	}
	return mems
}

// widened spreads lanes of one size over as many registers as lanes of another fill.
func (c *compiler) widened(parts []x86.Reg, size, laneBytes int) []x86.Reg {
	if size == laneBytes {
		return parts
	}
	return c.registers(laneBytes, func(i int) x86.Reg { return c.half(parts, i) })
}

// loadBytes gives an I32 that starts with the n bytes at p. What it reads beside
// them lies in the same aligned words, and so in the same pages.
func (c *compiler) loadBytes(p *value, n int64) *value {
	if n == 4 {
		return c.load(ir.CellI32, p)
	}
	// lead is how far before an address to read: from its aligned word, if that holds all n bytes.
	lead := func(address *value) *value {
		within := c.with(ir.OpAnd, address, 3)
		return c.op(ir.OpSelect, c.with(ir.OpLeU, within, 4-n), within, constant(within.typ, 0))
	}
	var bits, skipped *value
	if p.parts == nil {
		m := p.address
		if m.Base == 0 {
			m.Base = c.scalar(p)
		} else if m.Scale%4 == 0 { // the rest seldom changes
			m.Index, m.Scale = 0, 0
		}
		skipped = lead(c.as(ir.I64, pointer(m)))
		bits = c.load(ir.CellI32, c.index(p.first(), skipped, -1).stepping(p.stride))
	} else if s := c.spreadOf(p); s.scale%4 == 0 {
		skipped = lead(c.as(ir.I64, s.base))
		s.base = c.index(s.base, skipped, -1)
		bits = &value{typ: ir.I32, parts: c.gather(s, 4)}
	} else {
		if s.scale != 1 {
			s = spread{constant(ir.Ptr, 0), c.as(ir.I64, p), 1}
		}
		skipped = lead(c.op(ir.OpAdd, s.index, c.as(s.index.typ, s.base)))
		s.index = c.op(ir.OpSub, s.index, skipped)
		bits = &value{typ: ir.I32, parts: c.gather(s, 4)}
	}
	return c.op(ir.OpShrU, bits, c.with(ir.OpShl, c.toI32(skipped), 3))
}
