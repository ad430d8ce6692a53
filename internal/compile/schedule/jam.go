package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// mayJam reports whether one thread can take several items. Each would need a
// frame of its own, and none may wait for another but at a barrier.
func mayJam(f *ir.Func) bool {
	for v := range f.Values {
		if v.Op == ir.OpAlloca || v.Op.Effect() == ir.Syncs && !v.Op.IsAtomicUpdate() && v.Op != ir.OpBarrier {
			return false
		}
	}
	return true
}

// jam makes the function do the work of count items, step apart in a dimension.
// What they have in common is done once. Each other op is repeated in place,
// and each region as a whole. Items are concurrent, so any such order is right,
// as long as no region holds a barrier.
func jam(f *ir.Func, dim, count int, step int64) {
	singleReturn(f)
	d := divergenceOf(f, dim)
	j := &jammer{f: f, dim: dim, step: step, lanes: make([]map[*ir.Value]*ir.Value, count)}
	for lane := range j.lanes {
		j.lanes[lane] = map[*ir.Value]*ir.Value{}
	}
	order, apart := slices.Clone(f.Blocks), map[*ir.Block]bool{}
	var regions [][]*ir.Block
	slices.SortFunc(d.regions, func(r, s region) int { return s.first - r.first })
	for _, r := range d.regions {
		blocks := isolate(order[r.first], order[r.first+1:r.end], order[r.end])
		for _, b := range blocks {
			apart[b] = true
		}
		regions = append(regions, blocks)
	}
	for _, b := range f.Blocks {
		if apart[b] {
			continue
		}
		j.interleave(b, d.varies)
	}
	for _, blocks := range regions {
		j.repeat(blocks)
	}
	for _, c := range j.copies {
		for i, arg := range c.args {
			if twin := j.lanes[c.lane][arg]; twin != nil {
				c.args[i] = twin
			}
		}
	}
}

type jammer struct {
	f      *ir.Func
	dim    int
	step   int64
	lanes  []map[*ir.Value]*ir.Value // from the first item's values to each other's
	copies []operandsOfLane
}

// operandsOfLane are operands that still name the first item's values.
type operandsOfLane struct {
	args []*ir.Value
	lane int
}

// isolate gives a region a first and a last block of its own, and lists its blocks.
func isolate(before *ir.Block, inner []*ir.Block, after *ir.Block) []*ir.Block {
	first := before.Split(len(before.Values))
	before.Jump(first)
	blocks := append([]*ir.Block{first}, inner...)
	return append(blocks, gather(after, slices.DeleteFunc(slices.Clone(after.Preds), func(b *ir.Block) bool { return !slices.Contains(blocks, b) })))
}

// interleave repeats each of a block's values that varies. The stores to the
// fields of one element stay together, so that they can still become one.
func (j *jammer) interleave(b *ir.Block, varies []bool) {
	var waiting []*ir.Value
	flush := func() {
		for _, v := range waiting {
			b.Append(v)
		}
		for lane := 1; lane < len(j.lanes); lane++ {
			for _, v := range waiting {
				j.copyValue(b, v, lane)
			}
		}
		waiting = nil
	}
	values := b.Values
	b.Values = nil
	for _, v := range values {
		if waiting != nil && v.Op.Effect() != ir.Pure && !storeNearby(v, waiting[0]) {
			flush()
		}
		if v.Op == ir.OpStore && (varies[v.ID] || waiting != nil) {
			waiting = append(waiting, v)
			continue
		}
		b.Append(v)
		for lane := 1; lane < len(j.lanes) && varies[v.ID]; lane++ {
			j.copyValue(b, v, lane)
		}
	}
	flush()
}

// storeNearby reports whether v is a store at a constant distance from another.
func storeNearby(v, store *ir.Value) bool {
	if v.Op != ir.OpStore {
		return false
	}
	base, _ := constantAddress(v.Args[0])
	other, _ := constantAddress(store.Args[0])
	return base == other
}

func (j *jammer) copyValue(to *ir.Block, v *ir.Value, lane int) {
	twin := to.Append(j.f.CloneValue(v))
	j.copies = append(j.copies, operandsOfLane{twin.Args, lane})
	if isIndex(v, j.dim) {
		twin = (&ir.Builder{Block: to, Pos: v.Pos}).Op(ir.OpAdd, twin, j.f.Const(v.Type, int64(lane)*j.step))
	}
	j.lanes[lane][v] = twin
}

// repeat chains a copy of a region for each further item after it.
func (j *jammer) repeat(blocks []*ir.Block) {
	first, last := blocks[0], blocks[len(blocks)-1]
	end := last
	for lane := 1; lane < len(j.lanes); lane++ {
		twins := map[*ir.Block]*ir.Block{}
		for _, b := range blocks {
			twins[b] = j.f.NewBlock()
		}
		for _, b := range blocks {
			twin := twins[b]
			for _, v := range b.Values {
				j.copyValue(twin, v, lane)
			}
			if b != last {
				twin.Exit, twin.Args = b.Exit, slices.Clone(b.Args)
				j.copies = append(j.copies, operandsOfLane{twin.Args, lane})
				for _, succ := range b.Succs {
					twin.Succs = append(twin.Succs, twins[succ])
				}
			}
			for _, pred := range b.Preds {
				if b != first {
					twin.Preds = append(twin.Preds, twins[pred])
				}
			}
		}
		twins[last].TakeExit(end)
		end.Jump(twins[first])
		end = twins[last]
	}
}
