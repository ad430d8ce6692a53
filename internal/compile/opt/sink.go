package opt

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Sink moves each pure value down to the block that dominates its uses, if that
// is in the same loop or is cold. Code that only a panic or one arm of a branch
// needs then costs the rest nothing.
//
//	b0: x = mul a b; branch c b1 b2          b0: branch c b1 b2
//	b1: store p x                      =>    b1: x = mul a b; store p x
func Sink(f *ir.Func) {
	flow, needed := f.Flow(), make([]*ir.Block, f.NumValues())
	dominators := analysis.DominatorsOf(f, flow)
	use := func(b *ir.Block, values ...*ir.Value) {
		for _, v := range values {
			if v.Block != nil {
				needed[v.ID] = dominators.Common(cmp.Or(needed[v.ID], b), b)
			}
		}
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			for i, pred := range b.Preds {
				use(pred, phi.Args[i])
			}
		}
	}
	warm, sunk := analysis.Warm(f), map[*ir.Block][]*ir.Value{}
	noHotter := func(to, from *ir.Block) bool {
		return flow.LoopOf(to) == flow.LoopOf(from) || !warm[to.ID] && flow.LoopOf(to) == nil
	}
	for _, b := range slices.Backward(flow.Order) {
		use(b, b.Args...)
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			to := cmp.Or(needed[v.ID], b)
			for !noHotter(to, b) {
				to = flow.Idom(to)
			}
			if v.Op.Effect() == ir.Pure && to != b {
				v.Block, sunk[to] = to, append(sunk[to], v)
			}
			use(v.Block, v.Args...)
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Block != b })
	}
	for b, values := range sunk {
		slices.Reverse(values)
		b.Values = slices.Insert(b.Values, len(b.Phis()), values...)
	}
}
