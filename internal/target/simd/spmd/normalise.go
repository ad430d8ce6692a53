package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// normalise gives each loop one empty latch, and makes every value pass a phi
// where it leaves its loop or enters cold code. Those are the places where the
// lanes that see a value change. Branches may lead straight to phis afterwards.
func normalise(f *ir.Func) {
	edit.RemoveTrivialPhis(f, nil)
	bypassEmptyBlocks(f)
	for _, loop := range f.Flow().Loops {
		outside := func(b *ir.Block) bool { return !loop.Contains(b) }
		edit.Gather(loop.Header, slices.DeleteFunc(slices.Clone(loop.Header.Preds), outside))
	}
	edit.RemoveTrivialPhis(f, nil)
	addBorderPhis(f)
}

// warmBlocks tells from which blocks an item can return or reach a barrier. From the rest it can only go on to panic.
func warmBlocks(f *ir.Func) []bool {
	return analysis.LeadingTo(f, func(b *ir.Block) bool {
		return b.Exit == ir.ExitReturn || slices.ContainsFunc(b.Values, isBarrier)
	})
}

func isBarrier(v *ir.Value) bool { return v.Op == ir.OpBarrier || v.Op == ir.OpSubBarrier }

func bypassEmptyBlocks(f *ir.Func) {
	for _, b := range f.Blocks {
		if len(b.Values) > 0 || b.Exit != ir.ExitJump || b.Succs[0] == b {
			continue
		}
		succ := b.Succs[0]
		for _, pred := range slices.Clone(b.Preds) {
			if succ.PredIndex(pred) < 0 {
				for _, phi := range succ.Phis() {
					phi.Args = append(phi.Args, phi.Args[succ.PredIndex(b)])
				}
				edit.Redirect(pred, b, succ)
			}
		}
	}
	f.Order()
}

// delaySteps moves the step of a loop's counter to the end of its block, if
// nothing there needs it. The old value and the new can then share a register.
func delaySteps(f *ir.Func) {
	for v := range f.Values {
		if v.Op != ir.OpPhi {
			continue
		}
		for _, step := range v.Args {
			if step.Op != ir.OpAdd || step.Args[0] != v {
				continue
			}
			b := step.Block
			usesStep := func(user *ir.Value) bool { return slices.Contains(user.Args, step) }
			if !slices.ContainsFunc(b.Values[len(b.Phis()):], usesStep) {
				b.Values = append(slices.DeleteFunc(b.Values, func(other *ir.Value) bool { return other == step }), step)
			}
		}
	}
}
