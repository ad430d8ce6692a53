package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
)

// checkLifetimes refuses a variable of a loop whose address is kept past its
// iteration: each iteration would need new memory.
func (k *linking) checkLifetimes(a *footprint.PointsTo) {
	if v := a.Outliving(); v != nil {
		k.fail(v.Pos, "the address of %s outlives its loop iteration, so it needs an allocation; "+
			"declare it before the loop", describe(v))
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
//
//	v1:ptr = alloca size=24
//	v2:ptr = offset v1 imm=16
//	store v2 i64(7) cell=i64 role=code
func (k *linking) shareBareClosures() {
	entry, shared := k.f.Entry(), map[*ir.Value]bool{}
	var first []*ir.Value
	for v := range k.f.Values {
		storesCode := v.Op == ir.OpStore && v.Access.Role == ir.RoleCode
		if !storesCode || v.Args[0].Op != ir.OpOffset || !v.Args[1].IsConst() {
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
