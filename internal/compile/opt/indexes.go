package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// ReassociateIndexes spells every index as a sum in one order: what changes least
// first, and the constant last. Equal addresses then become one value, near
// ones share a base, and a loop keeps only its own terms.
//
//	index a ((k+1)*n + i)    =>    index a (i + n + k*n)
func ReassociateIndexes(f *ir.Func) {
	flow, polys := f.Flow(), poly.Table{}
	rank := func(t poly.Term) (rank int) {
		for _, factor := range t.Factors() {
			if factor.Block != nil && factor.Op != ir.OpNarrow {
				rank = max(rank, 2*analysis.LoopDepth(flow, factor.Block)+1)
			}
		}
		if rank == 0 {
			return 2 // after the item's own terms, which its neighbours share
		}
		return rank
	}
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpIndex && v.Args[1].Block != nil {
			p := polys.Of(v.Args[1])
			p.Terms = slices.Clone(p.Terms)
			slices.SortStableFunc(p.Terms, func(s, t poly.Term) int { return rank(s) - rank(t) })
			v.Args[1] = p.Build(b, v.Args[1].Type)
		}
		return nil
	})
}
