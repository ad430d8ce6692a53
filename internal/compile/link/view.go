package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// A data word or a func value may point to things of many types. OpBox, OpUnbox
// and OpCallee say which one the code at hand means, so that no launch follows
// a number of one type as if it were a pointer of another.

// foldViews drops each OpUnbox and OpCallee that has nothing left to tell apart.
func (k *linking) foldViews() (changed bool) {
	opt.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpUnbox && v.Op != ir.OpCallee {
			return nil
		}
		p := v.Args[0]
		switch {
		case p.Op == ir.OpBox && p.Imm == v.Imm:
			p = p.Args[0]
		case p.Op == ir.OpBox:
			p = k.f.Const(ir.Ptr, 0)
		case p.Op != ir.OpParam && slices.ContainsFunc(leaves(p), func(x *ir.Value) bool { return x.Op != ir.OpAlloca && x.Op != ir.OpData && !x.IsConst() }):
			return nil
		}
		changed = true
		return p
	})
	return changed
}

// viewed is what is left of a location once v has said what it is.
func (a *pointsTo) viewed(l location, v *ir.Value) (_ location, ok bool) {
	switch {
	case v.Op == ir.OpBox:
		l.boxedAs = v.Imm
		return l, true
	case v.Op == ir.OpUnbox && l.boxedAs != 0:
		return location{l.object, l.offset, l.axis, 0}, l.boxedAs == v.Imm
	case v.Op == ir.OpUnbox && l.origin.Op == ir.OpParam:
		word := a.places[a.paramSlots[l.origin.Imm]].typeWord
		return l, word == 0 || word == v.Imm
	case v.Op == ir.OpUnbox && l.origin.Op == ir.OpLoad && l.origin.Access.Role == ir.RoleBoxed && l.typeWord == 0:
		return a.start(object{identity: identity{l.origin, v.Imm, 0}, space: ir.SpaceGlobal, size: v.Size}), true
	case v.Op == ir.OpUnbox:
		return l, true
	case l.origin.Op == ir.OpParam:
		return l, a.codeOfParam(l.origin) == v.Imm
	case l.origin.Op == ir.OpLoad:
		return a.start(object{identity: identity{l.origin, l.typeWord, v.Imm}, space: ir.SpaceGlobal, size: unbounded}), l.code == 0 || l.code == v.Imm
	}
	return l, slices.ContainsFunc(l.stored, func(s storedPointer) bool {
		return s.store.Access.Role == ir.RoleCode && s.store.Args[1].Is(v.Imm)
	})
}

// dropViews removes what only the linker needs.
func (k *linking) dropViews() {
	opt.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpBox, ir.OpUnbox, ir.OpCallee:
			return v.Args[0]
		case ir.OpCallDynamic:
			return k.f.Bool(true)
		}
		return nil
	})
}
