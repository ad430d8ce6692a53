package simd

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

	bits   *Value   // of a word or a pair: what was loaded, or what there is to store so far
	fields []*Value // of a record, likewise
}

// A record is 16 bytes that one lane reads or writes: fields of a struct, or a
// few steps along a row. One move for each lane and a transposition take the
// place of a gather or a scatter for each field.
const RecordBytes = 16

// bundleReach bounds the memory ops from a bundle's first member to its last.
const bundleReach = 32

func (c *Compiler) findBundles(block *ir.Block) {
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
func (c *Compiler) bundleAt(v *ir.Value, later []*ir.Value) *bundle {
	shape, size := c.program.Shape(v.Args[0]), v.Access.Cell.Size()
	switch {
	case shape == spmd.Uniform:
	case size < 4 && shape.Stride%4 == 0:
		b := c.collect(v, later, 4)
		loadPays := v.Op == ir.OpLoad && (len(b.members) > 1 || shape.Stride == 4)
		if loadPays || b.covers(4) {
			return b
		}
	case size == 4 && v.Op == ir.OpLoad && shape == spmd.Shape{Kind: spmd.Linear, Stride: RecordBytes}:
		// One transposition serves all the fields, each of which would shuffle the same memory again.
		if b := c.collect(v, later, RecordBytes); b.covers(RecordBytes) && len(b.members) > 2 {
			return b
		}
		if c.isa.IsClose(shape.Stride, int(size)) {
			break
		}
		fallthrough
	case size >= 4 && !c.isa.IsClose(shape.Stride, int(size)):
		for bytes := int64(RecordBytes); bytes > size; bytes /= 2 {
			if b := c.collect(v, later, bytes); b.covers(bytes) {
				return b
			}
		}
	}
	return nil
}

// collect adds to first the later accesses that fit within that many bytes,
// and that nothing in between keeps apart from it.
func (c *Compiler) collect(first *ir.Value, later []*ir.Value, bytes int64) *bundle {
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
		mayJoin := fits && v.Op == first.Op && c.bundles[v] == nil
		if mayJoin && (v.Op == ir.OpStore || !slices.ContainsFunc(later[:i], blocks)) {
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

func (c *Compiler) loadFromBundle(b *bundle, v *ir.Value, cell ir.Cell) *Value {
	bytes, offset := b.high-b.low, b.offsetOf(v)
	if v == b.members[0] {
		switch p := c.Offset(c.of(b.base), b.low); bytes {
		case RecordBytes:
			b.fields = c.machine.LoadRecords(p, int(cell.Size()))
		case 8:
			b.bits = c.machine.Load(ir.CellI64, p)
		default:
			b.bits = c.through(b.base, p, 4, ir.I32, func(p *Value) *Value { return c.loadBytes(p, bytes) })
		}
	}
	switch bytes {
	case RecordBytes:
		return c.As(cell.Type(), b.fields[offset/cell.Size()])
	case 8:
		return c.Bitcast(cell.Type(), c.ToI32(c.With(ir.OpShrU, b.bits, 8*offset)))
	}
	return c.ExtendCell(cell, c.With(ir.OpShrU, b.bits, 8*offset))
}

func (c *Compiler) storeInBundle(b *bundle, v *ir.Value, x *Value) {
	bytes, offset, size := b.high-b.low, b.offsetOf(v), v.Access.Cell.Size()
	if bytes == RecordBytes {
		if b.fields == nil {
			b.fields = make([]*Value, len(b.members))
		}
		b.fields[offset/size] = x
	} else {
		if bytes == 8 {
			x = c.Typed(ir.OpZExt, ir.I64, c.Bitcast(ir.I32, x))
		} else {
			x = c.With(ir.OpAnd, x, 1<<(8*size)-1)
		}
		x = c.With(ir.OpShl, x, 8*offset)
		if b.bits != nil {
			x = c.Op(ir.OpOr, x, b.bits)
		}
		b.bits = x
	}
	if v != b.members[len(b.members)-1] {
		return
	}
	if p := c.Offset(c.of(b.base), b.low); bytes == RecordBytes {
		c.machine.StoreRecords(p, b.fields)
	} else {
		c.storeThrough(b.base, b.bits.Type.Cell(), p, b.bits)
	}
}

// loadBytes gives an I32 that starts with the n bytes at p. What it reads beside
// them lies in the same aligned words, and so in the same pages.
func (c *Compiler) loadBytes(p *Value, n int64) *Value {
	if n == 4 {
		return c.machine.Load(ir.CellI32, p)
	}
	// lead is how far before an address to read: from its aligned word, if that holds all n bytes.
	lead := func(address *Value) *Value {
		within := c.With(ir.OpAnd, address, 3)
		return c.Op(ir.OpSelect, c.With(ir.OpLeU, within, 4-n), within, Constant(within.Type, 0))
	}
	var bits, skipped *Value
	if p.Parts == nil {
		m := p.Address
		if m.Base == 0 {
			m.Base = c.Scalar(p)
		} else if m.Scale%4 == 0 { // the rest seldom changes
			m.Index, m.Scale = 0, 0
		}
		skipped = lead(c.As(ir.I64, Pointer(m)))
		bits = c.machine.Load(ir.CellI32, c.Index(p.First(), skipped, -1).Stepping(p.Stride))
	} else if s := c.SpreadOf(p); s.Scale%4 == 0 {
		skipped = lead(c.As(ir.I64, s.Base))
		s.Base = c.Index(s.Base, skipped, -1)
		bits = &Value{Type: ir.I32, Parts: c.machine.Gather(s, 4)}
	} else {
		if s.Scale != 1 {
			s = Spread{Constant(ir.Ptr, 0), c.As(ir.I64, p), 1}
		}
		skipped = lead(c.Op(ir.OpAdd, s.Index, c.As(s.Index.Type, s.Base)))
		s.Index = c.Op(ir.OpSub, s.Index, skipped)
		bits = &Value{Type: ir.I32, Parts: c.machine.Gather(s, 4)}
	}
	return c.Op(ir.OpShrU, bits, c.With(ir.OpShl, c.ToI32(skipped), 3))
}
