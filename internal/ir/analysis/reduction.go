package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Reduction is a loop's variable that only accumulates, by one associative op,
// perhaps conditionally or in inner loops. Nothing else in the loop reads it.
//
//	sum = phi initial next
//	next = fma x y sum
type Reduction struct {
	Phi *ir.Value
	// Op combines two partial results. Subtracting counts as adding, and so does a fused multiply-add.
	Op ir.Op
	// Steps are the ops that combine a new operand with the variable.
	Steps []*ir.Value
}

// Exact reports whether the result is the same in any order.
func (r Reduction) Exact() bool { return r.Op != ir.OpFAdd && r.Op != ir.OpFMul }

// Reduction matches a phi of the header. users is the function's [Users]. An
// induction variable that nothing else reads is a reduction too.
func (l Loop) Reduction(phi *ir.Value, users [][]*ir.Value) (Reduction, bool) {
	partial, chain := map[*ir.Value]bool{phi: true}, []*ir.Value{phi}
	for i := 0; i < len(chain); i++ {
		for _, user := range users[chain[i].ID] {
			if l.Defines(user) && !partial[user] {
				partial[user], chain = true, append(chain, user)
			}
		}
	}
	r, fresh := Reduction{Phi: phi}, func(v *ir.Value) bool { return !partial[v] }
	for _, v := range chain[1:] {
		if v.Op == ir.OpPhi && !slices.ContainsFunc(v.Args, fresh) {
			continue
		} else if v.Op == ir.OpSelect && fresh(v.Args[0]) && !slices.ContainsFunc(v.Args[1:], fresh) {
			continue
		}
		op := accumulation(v, partial)
		if op == ir.OpInvalid || r.Op != ir.OpInvalid && r.Op != op {
			return r, false
		}
		r.Op, r.Steps = op, append(r.Steps, v)
	}
	branches := phi.Type == ir.Bool &&
		slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool { return b.Exit == ir.ExitBranch && partial[b.Args[0]] })
	return r, r.Steps != nil && partial[l.Next(phi)] && !branches
}

// accumulation is the associative op by which v adds to one partial result, or OpInvalid.
func accumulation(v *ir.Value, partial map[*ir.Value]bool) ir.Op {
	isPartial := func(arg *ir.Value) bool { return partial[arg] }
	i := slices.IndexFunc(v.Args, isPartial)
	switch op := v.Op; {
	case slices.ContainsFunc(v.Args[i+1:], isPartial):
	case op == ir.OpSub && i == 0:
		return ir.OpAdd
	case op == ir.OpFSub && i == 0, op == ir.OpFMA && i == 2:
		return ir.OpFAdd
	case op == ir.OpAdd, op == ir.OpMul, op.IsBitwise(), op.IsMinMax(),
		op == ir.OpFAdd, op == ir.OpFMul, op == ir.OpFMin, op == ir.OpFMax:
		return op
	}
	return ir.OpInvalid
}
