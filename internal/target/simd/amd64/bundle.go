package amd64

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// A bundle is some loads or stores of one block that touch neighbouring bytes.
// They become one access for each lane: at the first load, or the last store.
//
// Narrow cells, such as a pixel's channels, make a word of 4 bytes. Others, which
// would each take a gather or a scatter, make a pair of 8 bytes or a record of 16.
type bundle struct {
	base      *ir.Value
	low, high int64 // the offsets from base of its first byte and its end
	members   []*ir.Value

	bits   *value   // of a word or a pair: what was loaded, or what there is to store so far
	fields []*value // of a record, likewise
}

// bundleReach bounds the memory ops from a bundle's first member to its last.
const bundleReach = 32

func (c *compiler) findBundles(block *ir.Block) {
	c.bundles = map[*ir.Value]*bundle{}
	accesses := slices.DeleteFunc(slices.Clone(block.Values), func(v *ir.Value) bool { return !v.Op.IsMemory() })
	for i, v := range accesses {
		if c.bundles[v] != nil || v.Op.IsAtomic() {
			continue
		}
		if b := c.bundleAt(v, accesses[i+1:min(i+bundleReach, len(accesses))]); b != nil {
			for _, member := range b.members {
				c.bundles[member] = b
			}
		}
	}
}

// bundleAt returns the bundle that starts with v, or nil if none would pay.
func (c *compiler) bundleAt(v *ir.Value, later []*ir.Value) *bundle {
	shape, size := c.program.Shape(v.Args[0]), v.Access.Cell.Size()
	switch {
	case shape == spmd.Uniform:
	case size < 4 && shape.Stride%4 == 0:
		b := c.collect(v, later, 4)
		loadPays := v.Op == ir.OpLoad && (len(b.members) > 1 || shape.Stride == 4)
		if loadPays || b.covers(4) {
			return b
		}
	case size >= 4 && !isClose(shape.Stride, int(size)):
		for bytes := int64(recordBytes); bytes > size; bytes /= 2 {
			if b := c.collect(v, later, bytes); b.covers(bytes) {
				return b
			}
		}
	}
	return nil
}

// collect adds to first the later accesses that fit within that many bytes,
// and that nothing in between keeps apart from it.
func (c *compiler) collect(first *ir.Value, later []*ir.Value, bytes int64) *bundle {
	base, start, end := bytesOf(first)
	b, size := &bundle{base: base, low: start, high: end, members: []*ir.Value{first}}, end-start
	for i, v := range later {
		conflicts := func(other *ir.Value) bool { return conflict(v, other) }
		blocks := func(other *ir.Value) bool { // a bundle's earlier stores take place with its last
			return conflicts(other) || c.bundles[other] != nil && slices.ContainsFunc(c.bundles[other].members, conflicts)
		}
		if first.Op == ir.OpStore && slices.ContainsFunc(b.members, conflicts) {
			break
		}
		base, low, high := bytesOf(v)
		bothNarrow, aligned := size < 4 && high-low < 4, high-low == size && (low-start)%size == 0
		low, high = min(low, b.low), max(high, b.high)
		fits := base == b.base && (bothNarrow || aligned) && high-low <= bytes
		if fits && v.Op == first.Op && c.bundles[v] == nil &&
			(v.Op == ir.OpStore || !slices.ContainsFunc(later[:i], blocks)) {
			b.low, b.high, b.members = low, high, append(b.members, v)
		}
	}
	return b
}

// covers reports whether loads touch both ends of that many bytes, or stores, which never overlap, all of them.
func (b *bundle) covers(bytes int64) bool {
	var total int64
	for _, v := range b.members {
		total += v.Access.Cell.Size()
	}
	return b.high-b.low == bytes && (b.members[0].Op == ir.OpLoad || total == bytes)
}

// bytesOf gives the bytes that a memory op touches, as offsets from an address.
func bytesOf(v *ir.Value) (base *ir.Value, low, high int64) {
	base, low = analysis.ConstantAddress(v.Args[0])
	return base, low, low + v.Access.Cell.Size()
}

// conflict reports whether the order of two memory ops of one item may matter.
func conflict(v, w *ir.Value) bool {
	switch {
	case (v.Access.Flags|w.Access.Flags)&ir.ReadOnly != 0, v.Op == ir.OpLoad && w.Op == ir.OpLoad:
		return false
	case v.Op.IsAtomic() || w.Op.IsAtomic():
		return true
	}
	vBase, vLow, vHigh := bytesOf(v)
	wBase, wLow, wHigh := bytesOf(w)
	return vBase != wBase || vLow < wHigh && wLow < vHigh
}

// offsetOf is the place of a member's cell, in bytes.
func (b *bundle) offsetOf(v *ir.Value) int64 {
	_, low, _ := bytesOf(v)
	return low - b.low
}

func (c *compiler) loadFromBundle(b *bundle, v *ir.Value, cell ir.Cell) *value {
	bytes, offset := b.high-b.low, b.offsetOf(v)
	if v == b.members[0] {
		switch p := c.offset(c.of(b.base), b.low); bytes {
		case recordBytes:
			b.fields = c.loadRecords(p, int(cell.Size()))
		case 8:
			b.bits = c.load(ir.CellI64, p)
		default:
			b.bits = c.through(b.base, p, 4, ir.I32, func(p *value) *value { return c.loadBytes(p, bytes) })
		}
	}
	switch bytes {
	case recordBytes:
		return c.as(cell.Type(), b.fields[offset/cell.Size()])
	case 8:
		return c.bitcast(cell.Type(), c.toI32(c.with(ir.OpShrU, b.bits, 8*offset)))
	}
	return c.extendCell(cell, c.with(ir.OpShrU, b.bits, 8*offset))
}

func (c *compiler) storeInBundle(b *bundle, v *ir.Value, x *value) {
	bytes, offset, size := b.high-b.low, b.offsetOf(v), v.Access.Cell.Size()
	if bytes == recordBytes {
		if b.fields == nil {
			b.fields = make([]*value, len(b.members))
		}
		b.fields[offset/size] = x
	} else {
		if bytes == 8 {
			x = c.typed(ir.OpZExt, ir.I64, c.bitcast(ir.I32, x))
		} else {
			x = c.with(ir.OpAnd, x, 1<<(8*size)-1)
		}
		x = c.with(ir.OpShl, x, 8*offset)
		if b.bits != nil {
			x = c.op(ir.OpOr, x, b.bits)
		}
		b.bits = x
	}
	if v != b.members[len(b.members)-1] {
		return
	}
	if p := c.offset(c.of(b.base), b.low); bytes == recordBytes {
		c.storeRecords(p, b.fields)
	} else {
		c.storeThrough(b.base, b.bits.typ.Cell(), p, b.bits)
	}
}
