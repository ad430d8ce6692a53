package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// divergence says what differs between items that are neighbours in one dimension.
type divergence struct {
	varies []bool // by value ID
	// regions are where the items may take different paths: from the exit of
	// block number first, up to block number end, in the function's order.
	regions []region
}

type region struct{ first, end int }

// isIndex reports whether v is the item's index in a dimension: in the range of a For launch, or in its group.
func isIndex(v *ir.Value, dim int) bool {
	return (v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID) && int(v.Imm) == dim
}

// singleReturn makes the function's last block its only return.
func singleReturn(f *ir.Func) {
	last := f.NewBlock()
	for _, b := range f.Blocks {
		if b.Exit == ir.ExitReturn {
			b.Jump(last)
		}
	}
	last.Return()
	loopsOf(f)
	f.Order()
	f.Blocks = append(slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return b == last }), last)
}

// divergenceOf analyses a function that has been through singleReturn.
func divergenceOf(f *ir.Func, dim int) (d divergence) {
	place := make([]int, f.NumBlocks())
	for i, b := range f.Blocks {
		place[b.ID] = i
	}
	inside, joins := make([]bool, len(f.Blocks)), make([]bool, len(f.Blocks))
	for {
		d.varies = dependents(f, func(v *ir.Value) bool {
			at := place[v.Block.ID]
			return isIndex(v, dim) || inside[at] || joins[at] && v.Op == ir.OpPhi || v.Op.IsAtomic() || v.Op == ir.OpPrint
		})
		found := false
		for i, b := range f.Blocks {
			if b.Exit != ir.ExitBranch || !d.varies[b.Args[0].ID] || slices.ContainsFunc(d.regions, func(r region) bool { return r.first <= i && i < r.end }) {
				continue
			}
			r := enclose(f, place, region{i, i + 1})
			for overlaps := true; overlaps; r = enclose(f, place, r) {
				overlaps = false
				d.regions = slices.DeleteFunc(d.regions, func(s region) bool {
					if s.first < r.end && r.first < s.end {
						r, overlaps = region{min(r.first, s.first), max(r.end, s.end)}, true
						return true
					}
					return false
				})
			}
			for j := r.first + 1; j < r.end; j++ {
				inside[j] = true
			}
			d.regions, joins[r.end], found = append(d.regions, r), true, true
		}
		if !found {
			return d
		}
	}
}

// enclose grows a region until it has one way in and all ways out lead to its end.
func enclose(f *ir.Func, place []int, r region) region {
	for before := (region{}); before != r; {
		before = r
		for i, b := range f.Blocks[before.first:before.end] {
			for _, succ := range b.Succs {
				r = region{min(r.first, place[succ.ID]-1), max(r.end, place[succ.ID])}
			}
			for _, pred := range b.Preds {
				if i > 0 {
					r = region{min(r.first, place[pred.ID]), max(r.end, place[pred.ID]+1)}
				}
			}
		}
	}
	return r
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
		values := b.Values
		b.Values = nil
		for _, v := range values {
			if b.Append(v); d.varies[v.ID] {
				for lane := 1; lane < count; lane++ {
					j.copyValue(b, v, lane)
				}
			}
		}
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
