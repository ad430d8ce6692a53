package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// flattenAll computes both arms of a branch and selects the result, where the
// arms are pure and together cost no more than the limit for its condition.
func flattenAll(f *ir.Func, limit func(cond *ir.Value) int) {
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(slices.Clone(f.Blocks)) {
			for b.Exit == ir.ExitBranch && (flatten(b, limit(b.Args[0])) || mergeConditions(b, limit(b.Args[0]))) {
				changed = true
			}
		}
		if changed {
			Simplify(f)
		}
	}
}

// flatten is generous where items part ways, since the hardware then runs both arms anyway.
func (l *lowering) flatten() {
	const uniformLimit, divergentLimit = 6, 24
	perItem := dependents(l.f, func(v *ir.Value) bool {
		return v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op.Effect() == ir.Syncs
	})
	flattenAll(l.f, func(cond *ir.Value) int {
		if int(cond.ID) < len(perItem) && !perItem[cond.ID] {
			return uniformLimit
		}
		return divergentLimit
	})
}

// isArm reports whether b is entered one way only and can be run when it need not.
func isArm(b *ir.Block) bool {
	return len(b.Preds) == 1 && !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op.Effect() != ir.Pure })
}

func flatten(b *ir.Block, limit int) bool {
	var arms []*ir.Block
	var last, joins [2]*ir.Block
	for i, succ := range b.Succs {
		if last[i], joins[i] = b, succ; isArm(succ) && succ.Exit == ir.ExitJump {
			last[i], joins[i], arms = succ, succ.Succs[0], append(arms, succ)
		}
	}
	join := joins[0]
	if join != joins[1] || blockCost(arms...) > limit {
		return false
	}
	for _, arm := range arms {
		hoistAll(arm, b)
	}
	selectOnEdges(b, b.Args[0], join, last[0], last[1])
	join.Preds[join.PredIndex(last[0])] = b
	if last[1] == b { // b is now listed twice, with equal operands
		join.RemovePred(b)
	} else {
		join.RemovePred(last[1])
	}
	for _, arm := range arms {
		arm.Exit, arm.Succs, arm.Preds = ir.ExitUnreachable, nil, nil
	}
	b.Exit, b.Args, b.Succs = ir.ExitJump, nil, []*ir.Block{join}
	if len(join.Preds) == 1 && join != b {
		for _, v := range join.Values {
			if b.Append(v); v.Op == ir.OpPhi {
				v.ReplaceWith(v.Args[0])
			}
		}
		join.Values, join.Preds = nil, nil
		b.TakeExit(join)
	}
	return true
}

func hoistAll(from, to *ir.Block) {
	for _, v := range from.Values {
		to.Append(v)
	}
	from.Values = nil
}

// selectOnEdges gives both edges into join the value that cond picks between them.
func selectOnEdges(b *ir.Block, cond *ir.Value, join, yes, no *ir.Block) {
	i, j := join.PredIndex(yes), join.PredIndex(no)
	for _, phi := range join.Phis() {
		chosen := (&ir.Builder{Block: b, Pos: cond.Pos}).Op(ir.OpSelect, cond, phi.Args[i], phi.Args[j])
		phi.Args[i], phi.Args[j] = chosen, chosen
	}
}

// mergeConditions makes one branch of the two in a && b, or in a || b.
func mergeConditions(b *ir.Block, limit int) bool {
	for i, second := range b.Succs {
		shared := b.Succs[1-i]
		j := slices.Index(second.Succs, shared)
		if second.Exit != ir.ExitBranch || j < 0 || !isArm(second) || blockCost(second) > limit/2 || second == b {
			continue
		}
		hoistAll(second, b)
		build := &ir.Builder{Block: b, Pos: second.Args[0].Pos}
		goesOn, leaves := b.Args[0], second.Args[0]
		if i == 1 {
			goesOn = build.Not(goesOn)
		}
		if j == 0 {
			leaves = build.Not(leaves)
		}
		selectOnEdges(b, goesOn, shared, second, b)
		shared.RemovePred(second)
		other := second.Succs[1-j]
		other.Preds[other.PredIndex(second)] = b
		b.Args, b.Succs = []*ir.Value{build.Op(ir.OpAnd, goesOn, leaves)}, []*ir.Block{other, shared}
		second.Exit, second.Args, second.Succs, second.Preds = ir.ExitUnreachable, nil, nil, nil
		return true
	}
	return false
}
