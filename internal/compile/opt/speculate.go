package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// SpeculateTileLoads takes the loads out of short branches that fill local memory, with their
// indexes clamped. Each would otherwise wait for the store in the branch before it.
//
//	if i < n { x = load a[i]; store tile[j] x }    =>    x = load a[min(i, last)]; if i < n { store tile[j] x }
func SpeculateTileLoads(u *pass.Unit) {
	if u.Cooperates { // such a schedule has placed its loads itself
		return
	}
	for _, arm := range u.Func.Blocks {
		if !fillsTile(u, arm) {
			continue
		}
		b := &ir.Builder{Block: arm.Preds[0]}
		arm.Values = slices.DeleteFunc(arm.Values, func(v *ir.Value) bool {
			if storesLocally(v) {
				return false
			} else if b.Pos = v.Pos; v.Op == ir.OpLoad {
				v.Args[0] = clampedAddress(u, b, v)
			}
			b.Block.Append(v)
			return true
		})
	}
}

func storesLocally(v *ir.Value) bool { return v.Op == ir.OpStore && v.Access.Space == ir.SpaceLocal }

func fillsTile(u *pass.Unit, b *ir.Block) bool {
	const mostCost = 48
	if len(b.Preds) != 1 || b.Preds[0].Exit != ir.ExitBranch || analysis.BlockCost(b) > mostCost {
		return false
	}
	mustStay := func(v *ir.Value) bool {
		_, isElement := elementOf(u, v)
		return v.Op.Effect() != ir.Pure && !storesLocally(v) && !(isElement && v.Op == ir.OpLoad)
	}
	return slices.ContainsFunc(b.Values, storesLocally) && !slices.ContainsFunc(b.Values, mustStay) &&
		slices.ContainsFunc(b.Values, analysis.Is(ir.OpLoad))
}
