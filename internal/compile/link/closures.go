package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// shareBareClosures moves the closures that capture nothing to the entry, so that they never need the heap.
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
