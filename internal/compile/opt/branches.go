package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// threadJumps lets a predecessor that decides a small block's branch go
// straight on. Inlined functions that return a flag leave many such blocks.
//
//	b1: jump b3;  b3: ok = phi true x; branch ok b4 b5    =>    b1: jump b4
func threadJumps(f *ir.Func) (changed bool) {
	const maxCopied = 6
	var d edit.Duplicator
	flow := f.Flow()
	for _, b := range flow.Order {
		body := b.Values[len(b.Phis()):]
		if b.Exit != ir.ExitBranch || !isJoin(b, flow) || len(body) > maxCopied || !analysis.AllPure(body) {
			continue
		}
		for _, pred := range slices.Clone(b.Preds) {
			if _, decided := valueOnEdge(b.Args[0], b, b.PredIndex(pred)); decided && len(b.Preds) > 1 {
				d.Divert(pred, []*ir.Block{b})
				changed = true
			}
		}
	}
	if changed {
		d.Repair(f)
	}
	return changed
}

// isJoin reports whether paths meet at b, other than to go round a loop.
func isJoin(b *ir.Block, flow *ir.Flow) bool {
	loop := flow.LoopOf(b)
	return len(b.Preds) > 1 && (loop == nil || loop.Header != b)
}

// valueOnEdge computes v, a value of b, for entry by the edge with that number.
func valueOnEdge(v *ir.Value, b *ir.Block, edge int) (int64, bool) {
	return analysis.Evaluate(v, func(v *ir.Value) (int64, bool) {
		if v.Op == ir.OpPhi && v.Block == b {
			return v.Args[edge].Imm, v.Args[edge].IsConst()
		}
		return 0, false
	}, 4)
}

// branchesToChecks turns "if c { panic(...) }" into a check, which a launch may prove.
func branchesToChecks(f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		isArm := len(b.Preds) == 1 && b.Preds[0].Exit == ir.ExitBranch
		if !isArm || b.Exit != ir.ExitUnreachable || len(b.Values) == 0 {
			continue
		}
		pred, check, before := b.Preds[0], b.Values[len(b.Values)-1], b.Values[:len(b.Values)-1]
		if check.Op != ir.OpCheck || !check.Args[0].Is(0) || !analysis.AllPure(before) {
			continue
		}
		passes, other := pred.Args[0], pred.Succs[0]
		if other == b {
			passes, other = (&ir.Builder{Block: pred}).Not(passes), pred.Succs[1]
		}
		check.Args[0], b.Preds, changed = passes, nil, true
		edit.MoveValues(b, pred)
		pred.Exit, pred.Args, pred.Succs = ir.ExitJump, nil, []*ir.Block{other}
	}
	return changed
}
