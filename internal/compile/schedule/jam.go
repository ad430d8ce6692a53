package schedule

import (
	"errors"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// mayJam says why one thread cannot take several items, or returns nil.
func mayJam(f *ir.Func) error {
	for v := range f.Values {
		if v.Op == ir.OpAlloca {
			return errors.New("each item has an array in memory")
		} else if v.Op.Effect() == ir.Syncs && !v.Op.IsAtomicUpdate() && v.Op != ir.OpBarrier {
			return errors.New("an item may wait for another at an atomic or a sub-group operation")
		}
	}
	if analysis.WaitLoops(f, f.Flow()) != nil {
		return errors.New("an item may wait for another in a loop")
	}
	return nil
}

// jam is unroll-and-jam over items. It makes the function do the work of count
// items, step apart in a dimension. What is uniform is done once. Each other op
// is repeated in place, and each divergent region as a whole. Items are
// concurrent, so any such order is right, as long as no region holds a barrier.
//
//	s = load p; x = mul i s; if x > 0 { A(x) }
//	=>
//	s = load p; x0 = mul i s; x1 = mul i+1 s; if x0 > 0 { A(x0) }; if x1 > 0 { A(x1) }
func jam(f *ir.Func, dim, count int, step int64) error {
	edit.SingleReturn(f)
	d := analysis.DivergenceOf(f, dim)
	if analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op == ir.OpBarrier && d.Inside(v.Block) }) {
		return errors.New("a barrier lies where items may take different paths")
	}
	j := &jammer{dim: dim, step: step}
	for range count {
		j.items = append(j.items, edit.NewMapping())
	}
	order, divergent := slices.Clone(f.Blocks), map[*ir.Block]bool{}
	var regions [][]*ir.Block
	for _, r := range slices.Backward(d.Regions) {
		blocks := isolate(order[r.First], order[r.First+1:r.End], order[r.End])
		for _, b := range blocks {
			divergent[b] = true
		}
		regions = append(regions, blocks)
	}
	for _, b := range f.Blocks {
		if !divergent[b] {
			j.interleave(b, d.Varies)
		}
	}
	for _, blocks := range regions {
		j.repeat(blocks)
	}
	for _, c := range j.pending {
		j.items[c.item].Remap(c.args)
	}
	return nil
}

type jammer struct {
	dim     int
	step    int64
	items   []edit.Mapping // from the first item's code to each one's
	pending []operands
}

// operands are an item's that still name the first item's values.
type operands struct {
	args []*ir.Value
	item int
}

// isolate gives a region a first and a last block of its own, and lists its blocks.
func isolate(before *ir.Block, inner []*ir.Block, after *ir.Block) []*ir.Block {
	first := before.Split(len(before.Values))
	before.Jump(first)
	blocks := append([]*ir.Block{first}, inner...)
	exits := slices.DeleteFunc(slices.Clone(after.Preds), func(b *ir.Block) bool { return !slices.Contains(blocks, b) })
	return append(blocks, edit.Gather(after, exits))
}

// interleave repeats each of a block's values that varies. The stores to the
// fields of one element stay together, so that they can still become one.
func (j *jammer) interleave(b *ir.Block, varies []bool) {
	var waiting []*ir.Value
	flush := func() {
		b.Values = append(b.Values, waiting...)
		for item := 1; item < len(j.items); item++ {
			for _, v := range waiting {
				j.copyValue(b, v, item)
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
		for item := 1; item < len(j.items) && varies[v.ID]; item++ {
			j.copyValue(b, v, item)
		}
	}
	flush()
}

// storeNearby reports whether v is a store at a constant distance from another.
func storeNearby(v, store *ir.Value) bool {
	if v.Op != ir.OpStore {
		return false
	}
	base, _ := analysis.ConstantAddress(v.Args[0])
	other, _ := analysis.ConstantAddress(store.Args[0])
	return base == other
}

func (j *jammer) copyValue(to *ir.Block, v *ir.Value, item int) *ir.Value {
	twin := edit.CopyValue(to, v)
	j.pending = append(j.pending, operands{twin.Args, item})
	if b := (&ir.Builder{Block: to, Pos: v.Pos}); analysis.IsItemIndex(v, j.dim) {
		twin = b.Op(ir.OpAdd, twin, b.Const(v.Type, int64(item)*j.step))
	}
	j.items[item].Values[v] = twin
	return twin
}

// repeat chains a copy of a region for each further item after it.
func (j *jammer) repeat(blocks []*ir.Block) {
	first, last := blocks[0], blocks[len(blocks)-1]
	end := last
	for item := 1; item < len(j.items); item++ {
		m := edit.Mapping{Values: j.items[item].Values, Blocks: map[*ir.Block]*ir.Block{}}
		m.CopyBlocks(first.Func, blocks, func(to *ir.Block, v *ir.Value) *ir.Value { return j.copyValue(to, v, item) })
		for _, b := range blocks {
			j.pending = append(j.pending, operands{m.Blocks[b].Args, item})
		}
		m.Blocks[first].Preds = nil
		m.Blocks[last].TakeExit(end)
		end.Jump(m.Blocks[first])
		end = m.Blocks[last]
	}
}
