package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// An arm of a type switch that cannot run on a device is dropped, if launches have found no value of its type
// in the memory that the switch reads. As for a call, a launch that finds a new type there links again:
//
//	if word == 7 { ... refuse }    =>    guard word (the types so far); if false { ... }

// dropRefusedTypes drops one such arm, and reports whether there was one.
func (k *linking) dropRefusedTypes() bool {
	isRefusal := analysis.Is(ir.OpRefuse)
	if !analysis.Any(k.f.Blocks, isRefusal) {
		return false
	}
	a, flow := footprint.Analyse(k.f, k), k.f.Flow()
	for _, refused := range flow.Order {
		if !slices.ContainsFunc(refused.Values, isRefusal) {
			continue
		}
		for b := refused; b != nil; b = flow.Idom(b) {
			if slices.ContainsFunc(b.Preds, func(from *ir.Block) bool { return k.dropArm(a, from, b) }) {
				return true
			}
		}
	}
	return false
}

// dropArm reports whether from goes to arm only for a type that is absent.
func (k *linking) dropArm(a *footprint.PointsTo, from, arm *ir.Block) bool {
	if from.Exit != ir.ExitBranch {
		return false
	}
	test := from.Args[0]
	ifEqual := test.Op == ir.OpEq && arm == from.Succs[0] || test.Op == ir.OpNe && arm == from.Succs[1]
	if !ifEqual || !test.Args[1].IsConst() || test.Args[1].Is(0) || !isTypeWord(test.Args[0]) {
		return false
	}
	word, absent := test.Args[0], test.Args[1].Imm
	site := k.sites.number(site{function: uint64(absent), n: -1}) // no call has that number
	present := slices.Concat(k.knownCodes(a, word), k.Profile[Source{Site: site}])
	if k.err != nil || slices.Contains(present, absent) {
		return false
	}
	b := &ir.Builder{Block: from, Pos: test.Pos}
	guard := b.Op(ir.OpGuard, word)
	for _, code := range present {
		guard.Args = append(guard.Args, b.Const(ir.I64, code))
	}
	guard.Site, from.Args[0] = site, k.f.Bool(test.Op == ir.OpNe)
	return true
}

// isTypeWord reports whether v comes only from interfaces, so that a guard can tell all its values.
func isTypeWord(v *ir.Value) bool {
	return !slices.ContainsFunc(v.Leaves(), func(leaf *ir.Value) bool {
		return !leaf.IsConst() && (leaf.Op != ir.OpLoad || !leaf.Access.Role.IsCode())
	})
}
