package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// checkLifetimes refuses a variable of a loop whose address is kept past its
// iteration: each iteration would need new memory.
func (a *pointsTo) checkLifetimes() {
	flow := a.f.Flow()
	check := func(pointer *ir.Value, outlives func(*ir.Loop) bool) {
		for _, l := range a.of(pointer) {
			for loop := flow.LoopOf(l.origin.Block); l.space == ir.SpacePrivate && l.size > 0 && loop != nil; loop = loop.Parent {
				if outlives(loop) {
					a.fail(l.origin.Pos, "the address of %s outlives its loop iteration, so it needs an allocation; declare it before the loop", describe(l.origin))
				}
			}
		}
	}
	for v := range a.f.Values {
		if v.Op == ir.OpPhi && v.Type == ir.Ptr {
			for i, pred := range v.Block.Preds {
				check(v.Args[i], func(loop *ir.Loop) bool { return loop.Header == v.Block && loop.Contains(pred) })
			}
		}
	}
	for _, o := range a.objects {
		for _, s := range o.stored {
			check(s.store.Args[1], func(loop *ir.Loop) bool { return !loop.Contains(o.origin.Block) && loop.Contains(s.store.Block) })
		}
	}
}

func describe(alloca *ir.Value) string {
	switch alloca.Text {
	case "", "complit", "new": // these are go/ssa's words
		return "this value"
	case "slicelit", "makeslice", "varargs":
		return "this slice's array"
	case "closure", "interface value":
		return "this " + alloca.Text
	}
	return alloca.Text
}

// shareBareClosures moves the closures that capture nothing to the entry, so that they may outlive a loop's iteration.
func (k *linking) shareBareClosures() {
	entry, shared := k.f.Entry(), map[*ir.Value]bool{}
	var first []*ir.Value
	for v := range k.f.Values {
		if v.Op != ir.OpStore || v.Access.Role != ir.RoleCode || v.Args[0].Op != ir.OpOffset || !v.Args[1].IsConst() {
			continue
		}
		if closure := v.Args[0].Args[0]; closure.Op == ir.OpAlloca && closure.Size == ir.ClosureCaptures && !shared[closure] {
			first = append(first, closure, v.Args[0], v)
			shared[closure], shared[v.Args[0]], shared[v] = true, true, true
		}
	}
	for _, b := range k.f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return shared[v] })
	}
	for _, v := range first {
		v.Block = entry
	}
	entry.Values = append(first, entry.Values...)
}
