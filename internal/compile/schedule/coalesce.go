package schedule

import (
	"math"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/ir/poly"
)

// CoalesceStores makes the items of a large For launch store their structs through
// local memory. The group then writes whole lines at a time. Field by field, each
// store would touch every line, which for 28 bytes takes three times as long.
//
//	store a[i].x; store a[i].y; ...
//	=>
//	store local[lane].x; store local[lane].y; ...; barrier; copy words lane, lane+group, ... to a; barrier
func CoalesceStores(u *pass.Unit) {
	f := u.Func
	if u.Func.Launch != ir.For1 || u.Shape.Occupancy < launch.Full || u.PerThread[0] > 1 || !allFinishAlike(f) {
		return
	}
	end, records := edit.SingleReturn(f), map[*ir.Value]*record{}
	flow, polys := f.Flow(), poly.Table{}
	perItem := analysis.Dependents(f, func(v *ir.Value) bool {
		return v.Op.IsItemID() || v.Op == ir.OpPhi || v.Op.Effect() >= ir.Reads
	})
	for _, b := range f.Blocks {
		if !flow.Dominates(b, end) {
			continue
		}
		for _, run := range opt.RunsIn(u, b) {
			r := recordOf(run, perItem, polys)
			if r == nil {
				continue
			} else if r.local = u.AllocateLocal(r.bytes * int64(f.Kernel.GroupSize[0])); r.local == nil {
				continue
			}
			for _, v := range run.Accesses {
				records[v] = r
				u.Remark(pipeline.AccessPos(v), pipeline.Localised, "the group writes whole lines")
			}
		}
	}
	edit.Expand(f, func(v *ir.Value) bool { return records[v] != nil }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if r := records[v]; v == r.Accesses[len(r.Accesses)-1] {
			storeRecords(u, b, r)
		}
		return nil
	})
}

// allFinishAlike reports whether items can meet at a barrier, with none late and none lost.
func allFinishAlike(f *ir.Func) bool {
	return !analysis.Any(f.Blocks, analysis.Is(ir.OpCheck)) && mayJam(f) == nil && len(f.Flow().Loops) == 0
}

// record is stores to the fields of a struct, which lies just after the last item's.
type record struct {
	*opt.Run
	start, bytes int64   // from the run's base
	word         ir.Cell // that the group copies in
	stored       int64   // a bit for each word
	local        *ir.Value
}

// recordOf returns nil unless the run stores a record, and one that gains by staging.
func recordOf(run *opt.Run, perItem []bool, polys poly.Table) *record {
	const (
		fewestStores = 6 // the cache merges fewer by itself
		maxBytes     = 128
	)
	first, index := run.Accesses[0], run.Base
	globalStores := first.Op == ir.OpStore && first.Access.Space == ir.SpaceGlobal
	if !globalStores || index.Op != ir.OpIndex || perItem[index.Args[0].ID] {
		return nil
	}
	p := polys.Of(index.Args[1])
	slope := analysis.Stride(p, 0)
	r := &record{Run: run, start: math.MaxInt64, bytes: slope.Const * index.Imm, word: ir.CellI64}
	consecutive := len(slope.Terms) == 0 && p.Count(func(v *ir.Value) bool { return perItem[v.ID] }) == 1
	fits := 0 < r.bytes && r.bytes <= maxBytes && r.bytes%4 == 0
	if !consecutive || !fits || len(run.Accesses) < fewestStores || r.bytes == 2*opt.VectorBytes {
		return nil
	}
	for _, v := range run.Accesses {
		r.start = min(r.start, opt.OffsetOf(v))
		if analysis.AccessBytes(v) == 4 {
			r.word = ir.CellI32
		}
	}
	for _, v := range run.Accesses {
		at, size := opt.OffsetOf(v)-r.start, analysis.AccessBytes(v)
		if size < 4 || at+size > r.bytes || at%size != 0 || r.bytes%size != 0 {
			return nil
		}
		r.stored |= (1<<(size/r.word.Size()) - 1) << (at / r.word.Size())
	}
	return r
}

// storeRecords appends the stores of a group's records. The last group may lack items, and stores them directly.
func storeRecords(u *pass.Unit, b *ir.Builder, r *record) {
	f, items, size := u.Func, int64(u.Func.Kernel.GroupSize[0]), r.word.Size()
	number := func(x int64) *ir.Value { return b.Const(ir.I32, x) }
	lane := edit.ID(b, ir.OpLocalID, ir.I32, 0)
	own := edit.ID(b, ir.OpGlobalID, u.IndexType(), 0)
	last := b.Op(ir.OpAdd, own, edit.Resize(b, b.Op(ir.OpSub, number(items-1), lane), own.Type))
	together, alone, join := f.NewBlock(), f.NewBlock(), f.NewBlock()
	b.Block.Branch(inRange(u, b, 0, last), together, alone)

	b.Block = together
	slot := b.Index(r.local, lane, r.bytes)
	for _, v := range r.Accesses {
		b.Memory(ir.OpStore, edit.Local(v.Access.Cell), b.Offset(slot, opt.OffsetOf(v)-r.start), v.Args[1])
	}
	b.Op(ir.OpBarrier)
	access, words := r.Accesses[0].Access, r.bytes/size
	access.Cell = r.word
	first := b.Index(b.Offset(r.Base, r.start), b.Op(ir.OpSub, number(0), lane), r.bytes)
	for k := range words {
		i := b.Op(ir.OpAdd, lane, number(k*items))
		isStored := b.Op(ir.OpAnd, b.Op(ir.OpShrU, number(r.stored), b.Op(ir.OpRemU, i, number(words))), number(1))
		if r.stored == 1<<words-1 {
			isStored = number(1)
		}
		edit.If(b, b.Op(ir.OpNe, isStored, number(0)), func() {
			to := b.Index(first, i, size)
			b.Memory(ir.OpStore, access, to, b.Memory(ir.OpLoad, edit.Local(r.word), b.Index(r.local, i, size)))
		})
	}
	b.Op(ir.OpBarrier) // an item may use its record again
	b.Block.Jump(join)

	for _, v := range r.Accesses {
		alone.Append(v)
	}
	alone.Jump(join)
	b.Block = join
}
