package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A data word or a func value may point to things of many types. OpBox, OpUnbox
// and OpCallee say which one the code at hand means, so that no launch follows
// a number of one type as if it were a pointer of another.

// foldViews drops each OpUnbox, OpCallee, OpCast and OpMapTable that has nothing left to tell apart.
//
//	v1:ptr = box p imm=7
//	v2:ptr = unbox v1 imm=7        =>   p
func (k *linking) foldViews() (changed bool) {
	edit.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpCast && v.Imm == 0 && isAllocation(analysis.Base(v.Args[0])) {
			changed = true
			return v.Args[0]
		}
		if v.Op != ir.OpUnbox && v.Op != ir.OpCallee && v.Op != ir.OpMapTable {
			return nil
		}
		p := v.Args[0]
		switch {
		case v.Op == ir.OpMapTable:
			if slices.ContainsFunc(p.Leaves(), mayBeTheHosts) {
				return nil
			}
		case p.Op == ir.OpBox && p.Imm == v.Imm:
			p = p.Args[0]
		case p.Op == ir.OpBox:
			p = k.f.Const(ir.Ptr, 0)
		case p.Op != ir.OpParam && slices.ContainsFunc(p.Leaves(), mayBeTheHosts):
			return nil
		}
		changed = true
		return p
	})
	return changed
}

func mayBeTheHosts(p *ir.Value) bool { return !isAllocation(p) && p.Op != ir.OpData && !p.IsConst() }

// dropViews removes what only the linker needs.
func (k *linking) dropViews() {
	edit.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpBox, ir.OpUnbox, ir.OpCallee, ir.OpCast:
			return v.Args[0]
		case ir.OpGuard:
			return k.f.Bool(true)
		}
		return nil
	})
}

// checkCasts refuses the uses of package unsafe after which the points-to analysis could not tell what is touched.
func (k *linking) checkCasts(a *footprint.PointsTo) {
	for v := range k.f.Values {
		if v.Op == ir.OpCast && !a.Allows(v) {
			k.fail(v.Pos, "a kernel cannot use unsafe pointers in this way, since it could not tell what they reach; "+
				"keep them within a slice or an array that holds no pointers")
		}
	}
}
