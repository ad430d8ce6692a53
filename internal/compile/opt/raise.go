package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// RaiseOverBranches moves a loop's checks and read-only loads up, past branches
// that only compute, so that the loads of several iterations start together.
//
//	x = load a[i]; if x > 0 { pure }; y = load a[i+1]    =>    x = load a[i]; y = load a[i+1]; if x > 0 { pure }
func RaiseOverBranches(f *ir.Func) {
	flow, top := f.Flow(), map[*ir.Block]*ir.Block{}
	for _, b := range flow.Order {
		if len(b.Preds) < 2 || flow.LoopOf(b) == nil || !onlyComputesAbove(b, flow) {
			continue
		}
		to := flow.Idom(b)
		if higher := top[to]; higher != nil {
			to = higher
		}
		var stuck func(v *ir.Value) bool
		answers := map[*ir.Value]bool{}
		stuck = func(v *ir.Value) bool {
			answer, asked := answers[v]
			if !asked && v.Block != nil && !flow.Dominates(v.Block, to) {
				answer = v.Op.Effect() != ir.Pure && v.Op != ir.OpResult || slices.ContainsFunc(v.Args, stuck)
				answers[v] = answer
			}
			return answer
		}
		var raise func(v *ir.Value)
		raise = func(v *ir.Value) {
			if v.Block != nil && !flow.Dominates(v.Block, to) {
				for _, arg := range v.Args {
					raise(arg)
				}
				to.Append(v)
			}
		}
		top[b] = to
		for _, v := range b.Values {
			if v.Op.Effect() <= ir.Pinned {
				continue
			} else if v.Op != ir.OpCheck && !v.Access.IsReadOnly() || slices.ContainsFunc(v.Args, stuck) {
				delete(top, b)
				break
			}
			raise(v)
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Block != b })
	}
}

// onlyComputesAbove reports whether every path from b's dominator comes to b, with no loop and no effect on the way.
func onlyComputesAbove(b *ir.Block, flow *ir.Flow) bool {
	top, between := flow.Idom(b), blocksAbove(b, flow)
	outside := func(b *ir.Block) bool { return !between[b] }
	leaves := func(from *ir.Block) bool {
		return flow.LoopOf(from) != flow.LoopOf(b) || slices.ContainsFunc(from.Succs, outside)
	}
	for block := range between {
		if block != b && (leaves(block) || slices.ContainsFunc(block.Values, hasEffect)) {
			return false
		}
	}
	return between != nil && !leaves(top)
}

// hasEffect reports whether v does more than compute.
func hasEffect(v *ir.Value) bool { return v.Op.Effect() > ir.Pinned || v.Op == ir.OpAlloca }
