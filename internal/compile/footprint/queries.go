package footprint

import (
	"iter"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// OnlyHost reports whether p is sure to point into the host's memory.
func (a *PointsTo) OnlyHost(p *ir.Value) bool {
	return len(a.of(p)) > 0 && !slices.ContainsFunc(a.of(p), func(l location) bool { return !l.isHost() })
}

// OnlyPrivate reports whether p can point into nothing but the item's own variables.
func (a *PointsTo) OnlyPrivate(p *ir.Value) bool {
	return !slices.ContainsFunc(a.of(p), func(l location) bool { return l.space != ir.SpacePrivate })
}

// MayBePrivate reports whether p may point into one of the item's own variables.
func (a *PointsTo) MayBePrivate(p *ir.Value) bool {
	return slices.ContainsFunc(a.of(p), func(l location) bool { return l.space == ir.SpacePrivate })
}

// Codes lists in order the function IDs or type words, other than nil's, that v
// is known to take. fromHost means that it may also be read from the host's memory.
func (a *PointsTo) Codes(v *ir.Value) (codes []int64, fromHost bool) {
	codes = a.traceCode(v, func(location, ir.Role) { fromHost = true })
	slices.Sort(codes)
	return slices.DeleteFunc(slices.Compact(codes), func(code int64) bool { return code == 0 }), fromHost
}

// traceCode follows v back through the item's variables, and calls host for each place where that ends in the host's memory.
func (a *PointsTo) traceCode(v *ir.Value, host func(location, ir.Role)) (codes []int64) {
	sources, queued := []*ir.Value{v}, map[*ir.Value]bool{v: true}
	traceLoad := func(l location, role ir.Role) {
		for _, s := range l.stored {
			if x := s.store.Args[1]; x.Type == ir.I64 && !queued[x] && s.at.mayEqual(l) {
				sources, queued[x] = append(sources, x), true
			}
		}
		if role == ir.RoleCode && l.origin.Op == ir.OpParam {
			codes = append(codes, a.params.FuncID(l.origin))
		} else if l.isHost() && !l.flat {
			host(l, role)
		}
	}
	for i := 0; i < len(sources); i++ {
		for _, leaf := range sources[i].Leaves() {
			if leaf.IsConst() {
				codes = append(codes, leaf.Imm)
			} else if leaf.Op == ir.OpCapacity && !queued[leaf.Args[0]] { // a subroutine's result, which may be any word
				sources, queued[leaf.Args[0]] = append(sources, leaf.Args[0]), true
			} else if leaf.Op == ir.OpLoad {
				for _, l := range a.of(leaf.Args[0]) {
					traceLoad(l, leaf.Access.Role)
				}
			}
		}
	}
	return codes
}

// Variables yields the op that makes each of the item's own objects that p may point into, some more than once.
func (a *PointsTo) Variables(p *ir.Value) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		for _, l := range a.of(p) {
			if l.space == ir.SpacePrivate && !yield(l.origin) {
				return
			}
		}
	}
}

// Stored yields the pointers that may be stored in what one of those ops makes.
func (a *PointsTo) Stored(variable *ir.Value) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		for _, s := range a.byOrigin[identity{origin: variable}].stored {
			if x := s.store.Args[1]; x.Type == ir.Ptr && !yield(x) {
				return
			}
		}
	}
}

// Merge puts variables in one alias class, since they will take turns in the same memory.
func (a *PointsTo) Merge(variables []*ir.Value) {
	for _, v := range variables {
		first, root := a.of(variables[0])[0].root(), a.of(v)[0].root()
		if root != first {
			root.class = first
		}
	}
}

// ClassOf is a variable's alias class, once [PointsTo.Find] has run. It is 0 if nothing accesses that class.
func (a *PointsTo) ClassOf(variable *ir.Value) uint16 { return a.classes[a.of(variable)[0].root()] }
