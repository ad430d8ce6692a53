package opt

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// stageStores makes the items of a large For launch store their structs through
// local memory. The group then writes whole lines at a time. Field by field, each
// store would touch every line, which for 28 bytes takes three times as long.
func (l *lowering) stageStores() {
	if l.Dims != 1 || l.Shape.crowd < full || l.PerThread[0] > 1 || !l.allItemsFinishAlike() {
		return
	}
	singleReturn(l.f)
	flow, end := l.f.Flow(), l.f.Blocks[len(l.f.Blocks)-1]
	perItem, polys := dependents(l.f, func(v *ir.Value) bool { return v.Op.IsItemID() || v.Op == ir.OpPhi || v.Op.Effect() >= ir.Reads }), poly.Table{}
	records := map[*ir.Value]*record{}
	for _, b := range l.f.Blocks {
		if !flow.Dominates(b, end) {
			continue
		}
		for _, run := range l.runsIn(b) {
			if r := recordOf(run, perItem, polys); r != nil {
				if r.local = l.allocateLocal(r.bytes * int64(l.f.Kernel.GroupSize[0])); r.local != nil {
					for _, v := range run.accesses {
						records[v] = r
					}
				}
			}
		}
	}
	Expand(l.f, func(v *ir.Value) bool { return records[v] != nil }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if r := records[v]; v == r.accesses[len(r.accesses)-1] {
			l.storeRecords(b, r)
		}
		return nil
	})
}

// allItemsFinishAlike reports whether items can meet at a barrier, with none late and none lost.
func (l *lowering) allItemsFinishAlike() bool {
	for v := range l.f.Values {
		if v.Op == ir.OpCheck {
			return false
		}
	}
	return mayJam(l.f) && len(l.f.Flow().Loops) == 0
}

// record is stores to the fields of a struct, which lies just after the last item's.
type record struct {
	*run
	start, bytes int64   // from the run's base
	word         ir.Cell // that the group copies in
	stored       int64   // a bit for each word
	local        *ir.Value
}

// recordOf returns nil unless the run stores a record, and one that gains by staging.
func recordOf(run *run, perItem []bool, polys poly.Table) *record {
	const (
		fewestStores = 6 // the cache merges fewer by itself
		maxBytes     = 128
	)
	first, index := run.accesses[0], run.base
	if first.Op != ir.OpStore || first.Access.Space != ir.SpaceGlobal || index.Op != ir.OpIndex || perItem[index.Args[0].ID] {
		return nil
	}
	p := polys.Of(index.Args[1])
	slope := slopeOf(p, 0)
	r := &record{run: run, start: math.MaxInt64, bytes: slope.Const * index.Imm, word: ir.CellI64}
	if len(slope.Terms) > 0 || p.Count(func(v *ir.Value) bool { return perItem[v.ID] }) != 1 || r.bytes <= 0 || r.bytes > maxBytes || r.bytes%4 != 0 ||
		len(run.accesses) < fewestStores || r.bytes == 2*vectorBytes {
		return nil
	}
	for _, v := range run.accesses {
		if r.start = min(r.start, offsetOf(v)); accessBytes(v) < 4 {
			return nil
		} else if accessBytes(v) == 4 {
			r.word = ir.CellI32
		}
	}
	for _, v := range run.accesses {
		at := offsetOf(v) - r.start
		if at+accessBytes(v) > r.bytes || at%accessBytes(v) != 0 || r.bytes%accessBytes(v) != 0 {
			return nil
		}
		r.stored |= (1<<(accessBytes(v)/r.word.Size()) - 1) << (at / r.word.Size())
	}
	return r
}

// storeRecords appends the stores of a group's records. The last group may lack items, and stores them directly.
func (l *lowering) storeRecords(b *ir.Builder, r *record) {
	f, items, size := l.f, int64(l.f.Kernel.GroupSize[0]), r.word.Size()
	number := func(x int64) *ir.Value { return b.Const(ir.I32, x) }
	lane := ID(b, ir.OpLocalID, ir.I32, 0)
	last := b.Op(ir.OpAdd, ID(b, ir.OpGlobalID, l.indexType(), 0), resize(b, b.Op(ir.OpSub, number(items-1), lane), l.indexType()))
	together, alone, join := f.NewBlock(), f.NewBlock(), f.NewBlock()
	b.Block.Branch(l.inRange(b, 0, last), together, alone)

	b.Block = together
	own := b.Index(r.local, lane, r.bytes)
	for _, v := range r.accesses {
		b.Memory(ir.OpStore, local(v.Access.Cell), b.Offset(own, offsetOf(v)-r.start), v.Args[1])
	}
	b.Op(ir.OpBarrier)
	access, words := r.accesses[0].Access, r.bytes/size
	access.Cell = r.word
	first := b.Index(b.Offset(r.base, r.start), b.Op(ir.OpSub, number(0), lane), r.bytes)
	for k := range words {
		i := b.Op(ir.OpAdd, lane, number(k*items))
		isStored := b.Op(ir.OpAnd, b.Op(ir.OpShrU, number(r.stored), b.Op(ir.OpRemU, i, number(words))), number(1))
		if r.stored == 1<<words-1 {
			isStored = number(1)
		}
		when(b, b.Op(ir.OpNe, isStored, number(0)), func() {
			b.Memory(ir.OpStore, access, b.Index(first, i, size), b.Memory(ir.OpLoad, local(r.word), b.Index(r.local, i, size)))
		})
	}
	b.Op(ir.OpBarrier) // an item may use its record again
	b.Block.Jump(join)

	for _, v := range r.accesses {
		alone.Append(v)
	}
	alone.Jump(join)
	b.Block = join
}
