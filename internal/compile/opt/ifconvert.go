package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// IfConvert turns short branches into selects. It is generous where items
// diverge, since the hardware then runs both arms anyway.
//
//	if c { y = add x 1 } else { y = x }    =>    y = select c (add x 1) x
func IfConvert(f *ir.Func) {
	const uniformLimit, divergentLimit = 6, 24
	perItem := analysis.Dependents(f, func(v *ir.Value) bool {
		return v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op.Effect() == ir.Syncs
	})
	ifConvert(f, func(cond *ir.Value) int {
		if int(cond.ID) < len(perItem) && !perItem[cond.ID] {
			return uniformLimit
		}
		return divergentLimit
	})
}

// ifConvert computes both arms of a branch and selects the result, where the
// arms are pure and together cost no more than the limit for its condition.
func ifConvert(f *ir.Func, limit func(cond *ir.Value) int) {
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(slices.Clone(f.Blocks)) {
			for b.Exit == ir.ExitBranch && (convertBranch(b, limit(b.Args[0])) || mergeConditions(b, limit(b.Args[0]))) {
				changed = true
			}
		}
		if changed {
			Simplify(f)
		}
	}
}

// isArm reports whether b is entered one way only and can be run when it need not.
func isArm(b *ir.Block) bool {
	return len(b.Preds) == 1 && analysis.AllPure(b.Values)
}

func convertBranch(b *ir.Block, limit int) bool {
	var arms []*ir.Block
	var last, joins [2]*ir.Block
	for i, succ := range b.Succs {
		last[i], joins[i] = b, succ
		if isArm(succ) && succ.Exit == ir.ExitJump {
			last[i], joins[i], arms = succ, succ.Succs[0], append(arms, succ)
		}
	}
	join := joins[0]
	if join != joins[1] || analysis.BlockCost(arms...) > limit {
		return false
	}
	for _, arm := range arms {
		edit.MoveValues(arm, b)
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
	// As one block, the two may be the arm of an outer branch. A long join never is, and is not moved again and again.
	if len(join.Preds) == 1 && join != b && len(join.Values) <= maxRemembered {
		for _, v := range join.Values {
			b.Append(v)
			if v.Op == ir.OpPhi {
				v.ReplaceWith(v.Args[0])
			}
		}
		join.Values, join.Preds = nil, nil
		b.TakeExit(join)
	}
	return true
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
		sharesTarget := second != b && second.Exit == ir.ExitBranch && j >= 0
		if !sharesTarget || !isArm(second) || analysis.BlockCost(second) > limit/2 {
			continue
		}
		edit.MoveValues(second, b)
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
