package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// threadJumps lets a predecessor that decides a small block's branch go
// straight on. Inlined functions that return a flag leave many such blocks.
func threadJumps(f *ir.Func) (changed bool) {
	const maxCopied = 6
	flow, c := f.Flow(), newCopier(f)
	for _, b := range flow.Order {
		body := b.Values[len(b.Phis()):]
		if loop := flow.LoopOf(b); b.Exit != ir.ExitBranch || len(b.Preds) < 2 || len(body) > maxCopied || loop != nil && loop.Header == b ||
			slices.ContainsFunc(body, func(v *ir.Value) bool { return v.Op.Effect() != ir.Pure }) {
			continue
		}
		for _, pred := range slices.Clone(b.Preds) {
			if _, decided := valueOnEdge(b.Args[0], b, b.PredIndex(pred)); decided && len(b.Preds) > 1 {
				c.divert(pred, []*ir.Block{b})
				changed = true
			}
		}
	}
	if changed {
		c.mend()
	}
	return changed
}

// valueOnEdge computes v, a value of b, for entry by the edge with that number.
func valueOnEdge(v *ir.Value, b *ir.Block, edge int) (int64, bool) {
	return evaluate(v, func(v *ir.Value) (int64, bool) {
		if v.Op == ir.OpPhi && v.Block == b {
			return v.Args[edge].Imm, v.Args[edge].IsConst()
		}
		return 0, false
	}, 4)
}

// branchesToChecks turns "if c { panic(...) }" into a check, which a launch may prove.
func branchesToChecks(f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		if b.Exit != ir.ExitUnreachable || len(b.Preds) != 1 || len(b.Values) == 0 || b.Preds[0].Exit != ir.ExitBranch {
			continue
		}
		pred, check, before := b.Preds[0], b.Values[len(b.Values)-1], b.Values[:len(b.Values)-1]
		if check.Op != ir.OpCheck || !check.Args[0].Is(0) || slices.ContainsFunc(before, func(v *ir.Value) bool { return v.Op.Effect() != ir.Pure }) {
			continue
		}
		passes, other := pred.Args[0], pred.Succs[0]
		if other == b {
			passes, other = (&ir.Builder{Block: pred}).Not(passes), pred.Succs[1]
		}
		check.Args[0], b.Preds, changed = passes, nil, true
		hoistAll(b, pred)
		pred.Exit, pred.Args, pred.Succs = ir.ExitJump, nil, []*ir.Block{other}
	}
	return changed
}
