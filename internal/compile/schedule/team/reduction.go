package team

import (
	"maps"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A reduction is variables whose final values follow from those that members reach over their own turns.
// It is one variable and an associative op, or else a search for the best, as in
//
//	if x[k] > best { best, at = x[k], k }
type reduction struct {
	vars []nest.Var // the best comes first
	op   ir.Op      // that combines, or for a search compares
	// wins says, in a search, that the turn's candidate is taken. Of equal ones the first stays
	// if op is strict, and else the last, so a search also tracks the turn that won.
	wins  *ir.Value
	least bool // the candidate is op's first operand
}

// findReductions gives the op of each variable of a loop that may be computed in any order.
func findReductions(f *ir.Func, reassociate bool) map[*ir.Value]ir.Op {
	loops := edit.Loops(f)
	ops, users := map[*ir.Value]ir.Op{}, analysis.Users(f)
	for _, l := range loops {
		for _, phi := range l.Header.Phis() {
			if r, ok := l.Reduction(phi, users); ok && (reassociate || r.Exact()) {
				ops[phi] = r.Op
			}
		}
	}
	return ops
}

// classify sorts a loop's state into reductions and the chain.
func classify(l *nest.Loop, ops map[*ir.Value]ir.Op) (reductions []reduction, chain []nest.Var) {
	chain = l.State()
	for _, x := range l.State() {
		r, ok := reduction{vars: []nest.Var{x}, op: ops[x.Phi]}, slices.Contains(chain, x)
		if ok && r.op == ir.OpInvalid {
			r, ok = matchSearch(l, x)
		}
		if ok {
			reductions = append(reductions, r)
			chain = slices.DeleteFunc(chain, func(x nest.Var) bool { return slices.Contains(r.vars, x) })
		}
	}
	// What reduces the chain's own values, such as the greatest prefix sum, joins the chain.
	fromChain := nest.Set()
	for _, x := range chain {
		fromChain[x.Phi] = true
	}
	l.Tainted(fromChain)
	reductions = slices.DeleteFunc(reductions, func(r reduction) bool {
		joins := slices.ContainsFunc(r.vars, func(x nest.Var) bool { return fromChain[x.Next] })
		if joins {
			chain = append(chain, r.vars...)
		}
		return joins
	})
	if len(chain) == 0 {
		return reductions, nil
	}
	return reductions, chain
}

// A test is a comparison of a variable with a candidate, and the other terms of a condition.
type test struct {
	op          ir.Op
	left, right *ir.Value
	others      map[*ir.Value]bool
}

func (t test) equal(u test) bool {
	return t.op == u.op && t.left == u.left && t.right == u.right && maps.Equal(t.others, u.others)
}

// takenIf matches "x = taken if a condition holds, else x", where that condition compares best.
func takenIf(x nest.Var, best *ir.Value) (t test, taken *ir.Value, ok bool) {
	if x.Next.Op != ir.OpSelect || !slices.Contains(x.Next.Args[1:], x.Phi) {
		return t, nil, false
	}
	cond, taken, t := x.Next.Args[0], x.Next.Args[1], test{others: nest.Set()}
	if taken == x.Phi {
		op, left, right := nest.Comparison(cond)
		return test{op.Opposite(), right, left, t.others}, x.Next.Args[2], left == best || right == best
	}
	for _, term := range nest.Conjuncts(cond) {
		if op, left, right := nest.Comparison(term); !ok && (left == best || right == best) {
			t.op, t.left, t.right, ok = op, left, right, true
		} else {
			t.others[term] = true
		}
	}
	return t, taken, ok
}

// orderings gives, for a strict or a loose ordering, the strict one, and the ops that pick the lesser and the greater.
var orderings = map[ir.Op][3]ir.Op{
	ir.OpFLt: {ir.OpFLt}, ir.OpLtS: {ir.OpLtS, ir.OpMinS, ir.OpMaxS}, ir.OpLtU: {ir.OpLtU, ir.OpMinU, ir.OpMaxU},
	ir.OpFLe: {ir.OpFLt}, ir.OpLeS: {ir.OpLtS, ir.OpMinS, ir.OpMaxS}, ir.OpLeU: {ir.OpLtU, ir.OpMinU, ir.OpMaxU},
}

// matchSearch matches a search for the best, with the variables that change when it does.
func matchSearch(l *nest.Loop, best nest.Var) (r reduction, ok bool) {
	var decides test
	r.vars = []nest.Var{best}
	fresh := []*ir.Value{} // what must not depend on the search
	for _, x := range append([]nest.Var{best}, l.State()...) {
		t, taken, ok := takenIf(x, best.Phi)
		if ok && r.wins == nil {
			decides, r.wins = t, x.Next
		}
		if ok && t.equal(decides) && !slices.Contains(r.vars, x) {
			r.vars, fresh = append(r.vars, x), append(fresh, taken)
		}
	}
	ordering, ok := orderings[decides.op]
	if !ok {
		return r, false
	}
	r.op, r.least = decides.op, decides.right == best.Phi
	candidate, pick := decides.right, ordering[2]
	if r.least {
		candidate, pick = decides.left, ordering[1]
	}
	if t, taken, selects := takenIf(best, best.Phi); selects {
		ok = t.equal(decides) && taken == candidate
	} else { // the select has been folded
		ok = best.Next.Op == pick && len(decides.others) == 0 && maps.Equal(nest.Set(best.Next.Args...), nest.Set(best.Phi, candidate))
	}

	searched := nest.Set()
	for _, x := range r.vars {
		searched[x.Phi] = true
	}
	for _, x := range l.State() {
		if !slices.Contains(r.vars, x) {
			fresh = append(fresh, x.Next)
		}
	}
	users, _ := l.Tainted(searched)
	fresh = slices.AppendSeq(append(fresh, candidate), maps.Keys(decides.others))
	return r, ok && !slices.ContainsFunc(fresh, func(v *ir.Value) bool { return searched[v] }) &&
		!slices.ContainsFunc(users, func(s nest.Step) bool { return !s.IsPure() })
}

// start is what a member's part begins as. A search ends with the number of the turn that won, counted from 1.
func (k *kernel) start(r reduction, in *nest.Instance, turn ir.Type) (part []*ir.Value) {
	for _, x := range r.vars {
		part = append(part, in.Of(x.Initial))
	}
	t := part[0].Type
	switch r.op {
	case ir.OpAdd, ir.OpXor:
		part[0] = k.Select(k.leader, part[0], k.Const(t, 0))
	case ir.OpMul:
		part[0] = k.Select(k.leader, part[0], k.Const(t, 1))
	case ir.OpFAdd:
		part[0] = k.Select(k.leader, part[0], k.Block.Func.Float(t, math.Copysign(0, -1)))
	case ir.OpFMul:
		part[0] = k.Select(k.leader, part[0], k.Block.Func.Float(t, 1))
	}
	if r.wins != nil {
		part = append(part, k.Const(turn, 0))
	}
	return part
}

// fold is a member's part after a turn whose steps have been written.
func (k *kernel) fold(r reduction, part []*ir.Value, in *nest.Instance, turn *ir.Value) (next []*ir.Value) {
	for _, x := range r.vars {
		next = append(next, in.Of(x.Next))
	}
	if r.wins == nil {
		return next
	}
	wins := in.Of(r.wins.Args[0])
	if slices.ContainsFunc(r.vars, func(x nest.Var) bool { return x.Next == r.wins && x.Phi == r.wins.Args[1] }) {
		wins = k.Not(wins)
	}
	return append(next, k.Select(wins, k.With(ir.OpAdd, turn, 1), part[len(r.vars)]))
}

// combine merges two parts. Swapping them gives the same bits, so that members agree on the result.
func (k *kernel) combine(r reduction, a, b []*ir.Value) (merged []*ir.Value) {
	if r.wins == nil {
		return []*ir.Value{k.Op(r.op, a[0], b[0])}
	}
	strict, equal := orderings[r.op][0], ir.OpEq
	if a[0].Type.IsFloat() {
		equal = ir.OpFEq
	}
	better := k.Op(strict, a[0], b[0])
	if r.least {
		better = k.Op(strict, b[0], a[0])
	}
	preferred := k.Op(ir.OpLtU, b[len(r.vars)], a[len(r.vars)])
	if r.op != strict {
		preferred = k.Op(ir.OpLtU, a[len(r.vars)], b[len(r.vars)])
	}
	takes := k.Op(ir.OpOr, better, k.And(k.Op(equal, a[0], b[0]), preferred))
	for i := range a {
		merged = append(merged, k.Select(takes, b[i], a[i]))
	}
	return merged
}

// perSubGroup is how many members of a team share a sub-group, and how many lanes lie between two of them.
func (k *kernel) perSubGroup() (members, apart int) {
	if k.Layout == Across {
		return min(k.Members, max(1, k.u.Target.SubGroupSize/k.Teams)), k.Teams
	}
	if k.Layout == Lanes {
		return k.Members, 1
	}
	return min(k.Members, k.u.Target.SubGroupSize), 1
}

func (k *kernel) subGroupsOfTeam() int {
	near, _ := k.perSubGroup()
	return k.Members / near
}

// reduce gives every member the combination of all parts: by shuffles within sub-groups, and then through local memory.
func (k *kernel) reduce(r reduction, part []*ir.Value) []*ir.Value {
	near, apart := k.perSubGroup()
	for distance := near / 2; distance > 0; distance /= 2 {
		part = k.combine(r, part, k.Shuffle(k.With(ir.OpXor, k.Lane(), distance*apart), part...))
	}
	parts := k.subGroupsOfTeam()
	if k.Layout == Lanes { // the target then knows that the lanes agree
		return k.Shuffle(k.Int(0), part...)
	} else if parts == 1 {
		return part
	}
	address := func(number *ir.Value) *ir.Value { return k.Index(k.scratch, number, int64(len(part)*wordBytes)) }
	own, place := k.Split(k.member, near)
	k.publish(k.And(k.With(ir.OpEq, place, 0), k.inTeam), address(own), part)
	total := k.fetch(k.scratch, part)
	const mostUnrolled = 32
	if parts > mostUnrolled {
		total = k.Count(k.Int(1), k.Int(parts), 1, total, func(i *ir.Value, total []*ir.Value) []*ir.Value {
			return k.combine(r, total, k.fetch(address(i), part))
		})
	}
	for i := 1; i < parts && parts <= mostUnrolled; i++ {
		total = k.combine(r, total, k.fetch(address(k.Int(i)), part))
	}
	k.meet()
	return total
}
