package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// IsItemIndex reports whether v is the item's index in a dimension: in the range of a For launch, or in its group.
func IsItemIndex(v *ir.Value, dim int) bool {
	return (v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID) && int(v.Imm) == dim
}

// Dependents tells which values are sources, or are computed from one. With the
// item's indexes as sources, the rest are uniform as far as data flow can tell.
// [DivergenceOf] also follows control flow.
func Dependents(f *ir.Func, isSource func(*ir.Value) bool) []bool {
	return newTaint(f, isSource).marked
}

// taint is a set of values that is closed under use.
type taint struct {
	marked []bool
	users  [][]*ir.Value
}

func newTaint(f *ir.Func, isSource func(*ir.Value) bool) taint {
	t := taint{make([]bool, f.NumValues()), Users(f)}
	for v := range f.Values {
		if !t.marked[v.ID] && isSource(v) {
			t.add(v)
		}
	}
	return t
}

func (t taint) add(values ...*ir.Value) {
	for _, v := range values {
		if !t.marked[v.ID] {
			t.marked[v.ID] = true
			t.add(t.users[v.ID]...)
		}
	}
}

// Divergence says what differs between items.
type Divergence struct {
	// Varies holds the values that are not uniform, and all that are inside a region.
	Varies []bool
	// Regions are where the items may take different paths, in order. None overlaps another.
	Regions []Region

	blocks []*ir.Block
	place  []int    // by block ID: its number in the function's order
	region []Region // by block number: the one that holds its exit, if any
}

// Region has one entry and one exit. Items part at the end of block number
// First, in the function's order, and reconverge at the start of number End.
type Region struct{ First, End int }

// DivergenceOf analyses the items that are neighbours in one dimension. The
// function's last block must be its only return: see edit.SingleReturn.
func DivergenceOf(f *ir.Func, dim int) *Divergence {
	t := newTaint(f, func(v *ir.Value) bool { return IsItemIndex(v, dim) || v.Op.IsAtomic() || v.Op == ir.OpPrint })
	d := &Divergence{Varies: t.marked, blocks: f.Blocks}
	d.place, d.region = make([]int, f.NumBlocks()), make([]Region, len(f.Blocks))
	for i, b := range f.Blocks {
		d.place[b.ID] = i
	}
	for found := true; found; {
		found = false
		for i, b := range f.Blocks {
			if b.Exit != ir.ExitBranch || !d.Varies[b.Args[0].ID] || d.region[i].End > 0 {
				continue
			}
			r := d.enclose(i)
			for j := r.First; j < r.End; j++ {
				d.region[j] = r
			}
			for _, inside := range f.Blocks[r.First+1 : r.End] {
				t.add(inside.Values...)
			}
			t.add(f.Blocks[r.End].Phis()...)
			found = true
		}
	}
	d.Regions = slices.DeleteFunc(slices.Compact(slices.Clone(d.region)), func(r Region) bool { return r.End == 0 })
	return d
}

// Inside reports whether some items may run b while others do not.
func (d *Divergence) Inside(b *ir.Block) bool {
	r := d.region[d.place[b.ID]]
	return r.End > 0 && r.First < d.place[b.ID]
}

// enclose is the smallest region around the exit of a block that cuts no other region.
func (d *Divergence) enclose(block int) Region {
	r := Region{block, block + 1}
	grow := func(first, end int) { r = Region{min(r.First, first), max(r.End, end)} }
	takeEntries := func(i int) {
		for _, pred := range d.blocks[i].Preds {
			grow(d.place[pred.ID], d.place[pred.ID]+1)
		}
	}
	takeExits := func(i int) {
		for _, succ := range d.blocks[i].Succs {
			grow(d.place[succ.ID]-1, d.place[succ.ID])
		}
		if other := d.region[i]; other.End > 0 {
			grow(other.First, other.End)
		}
	}
	takeExits(block)
	for first, end := block, block+1; first > r.First || end < r.End; {
		if end < r.End {
			takeEntries(end)
			takeExits(end)
			end++
		} else {
			takeEntries(first)
			first--
			takeExits(first)
		}
	}
	return r
}
