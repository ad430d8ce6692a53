package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// raiseOverBranches moves a loop's checks and read-only loads up, past branches
// that only compute, so that the loads of several iterations start together.
func raiseOverBranches(f *ir.Func) {
	flow, top := f.Flow(), map[*ir.Block]*ir.Block{}
	for _, b := range flow.Order {
		if len(b.Preds) < 2 || flow.LoopOf(b) == nil || !onlyComputesAbove(b, flow) {
			continue
		}
		to := flow.Idom(b)
		if higher := top[to]; higher != nil {
			to = higher
		}
		var movable func(v *ir.Value) bool
		answers := map[*ir.Value]bool{}
		movable = func(v *ir.Value) bool {
			answer, asked := answers[v]
			if !asked {
				answer = v.Block == nil || flow.Dominates(v.Block, to) ||
					(v.Op.Effect() == ir.Pure || v.Op == ir.OpResult) && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !movable(arg) })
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
			} else if v.Op != ir.OpCheck && v.Access.Flags&ir.ReadOnly == 0 || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !movable(arg) }) {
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
	top := flow.Idom(b)
	between := reach(b, func(b *ir.Block) []*ir.Block { return b.Preds }, func(b *ir.Block) bool { return b != top })
	leaves := func(from *ir.Block) bool {
		return flow.LoopOf(from) != flow.LoopOf(b) || slices.ContainsFunc(from.Succs, func(succ *ir.Block) bool { return !between[succ] })
	}
	for block := range between {
		if block != b && (leaves(block) || slices.ContainsFunc(block.Values, func(v *ir.Value) bool { return v.Op.Effect() > ir.Pinned || v.Op == ir.OpAlloca })) {
			return false
		}
	}
	return !leaves(top)
}
