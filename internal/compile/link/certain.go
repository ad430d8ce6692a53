package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
)

// certainRefusal is for a kernel that only a launch can finish linking. It finds
// what cannot run, unless the launch's types or func values may rule it out.
func (k *linking) certainRefusal() error {
	a, flow, isDecided := footprint.Analyse(k.f, k), k.f.Flow(), decidedByLaunch(k.f)
	for v := range k.f.Values {
		var reason string
		switch {
		case v.Op == ir.OpRefuse && v.Text != ir.RecoverText:
			reason = v.Text
		case isPointerStore(v) && !isRestore(v) && a.OnlyHost(v.Args[0]):
			reason = storesPointer
		case changesMap(v) && a.OnlyHost(v.Args[0]):
			reason = changesCapturedMap
		default:
			continue
		}
		leadsThere := map[*ir.Block]bool{v.Block: true}
		mayAvoid := false
		for _, b := range slices.Backward(flow.Order) {
			ways := 0
			for _, succ := range b.Succs {
				if leadsThere[succ] && flow.Rank(succ) > flow.Rank(b) {
					leadsThere[b], ways = true, ways+1
				}
			}
			mayAvoid = mayAvoid || ways == 1 && b.Exit == ir.ExitBranch && isDecided[b.Args[0]]
		}
		if !mayAvoid {
			return &Refusal{v.Pos, reason}
		}
	}
	return nil
}

// decidedByLaunch finds the values that may fold once captured types and func values are known.
func decidedByLaunch(f *ir.Func) map[*ir.Value]bool {
	decided := map[*ir.Value]bool{}
	isCode := func(v *ir.Value) bool { return decided[v] || v.Access.Role.IsCode() || v.Access.Role == ir.RoleFunc }
	for _, b := range f.Flow().Order {
		for _, v := range b.Values {
			// Lifting has put zero in place of a type word.
			isUnfolded := v.Op.IsArithmetic() && !slices.ContainsFunc(v.Args, isVariable)
			decided[v] = isUnfolded || isDynamicCall(v) || slices.ContainsFunc(v.Args, isCode)
		}
	}
	return decided
}

func isVariable(v *ir.Value) bool { return !v.IsConst() }
