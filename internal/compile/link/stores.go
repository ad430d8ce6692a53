package link

import (
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

const storesPointer = "a kernel can store pointers, slices, strings, funcs and interfaces only in its own variables " +
	"and in what it allocated; store an index or a flag instead, or only the fields that hold no pointers"

func isPointerStore(v *ir.Value) bool { return v.Op.Stores() && v.Access.Role != ir.RolePlain }

// checkStores refuses a store of a pointer, a length or a type word to memory other than the item's own.
// It returns those that may go to either.
func (k *linking) checkStores(a *footprint.PointsTo) (unsure map[*ir.Value]bool) {
	unsure = map[*ir.Value]bool{}
	for v := range k.f.Values {
		switch {
		case !isPointerStore(v) || a.OnlyPrivate(v.Args[0]):
		case a.MayBePrivate(v.Args[0]):
			unsure[v], v.Access.Space = true, ir.SpacePrivate
		default:
			k.fail(v.Pos, storesPointer)
		}
	}
	return unsure
}

// checkPrivacy makes an item fail if one of those stores is about to leave its own memory.
func checkPrivacy(f *ir.Func, stores map[*ir.Value]bool) {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if stores[v] {
			requireHere(b, launch.InSpace(b, v.Args[0], ir.SpacePrivate), ir.Text(storesPointer))
		}
		return nil
	})
}

// isRestore finds such a store to where the word was loaded from.
func isRestore(v *ir.Value) bool {
	return v.Op == ir.OpStore && isPointerStore(v) && v.Args[1].Op == ir.OpLoad && v.Args[1].Args[0] == v.Args[0]
}

// dropRestores lets "e := s[i]; e.x++; s[i] = e" run where e holds pointers.
// No kernel changes those in the host's memory, so they need not be put back.
//
//	v1:ptr = load p cell=ptr role=pointer
//	store p v1 cell=ptr role=pointer        =>   nothing
func (k *linking) dropRestores() {
	if !analysis.Any(k.f.Blocks, isRestore) {
		return
	}
	a := footprint.Analyse(k.f, k)
	for v := range k.f.Values {
		if isRestore(v) && a.OnlyHost(v.Args[0]) {
			v.Delete()
		}
	}
	opt.Simplify(k.f)
}
