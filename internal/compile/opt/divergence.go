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
