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

// Targets is equal for pointers that may point to the same places.
type Targets struct{ *set }

// TargetsOf lets a caller share its work among pointers.
func (a *PointsTo) TargetsOf(p *ir.Value) Targets { return Targets{a.targets[p.ID]} }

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
		for _, c := range a.byOrigin[identity{origin: variable}].cells {
			for _, x := range c.values {
				if x.Type == ir.Ptr && !yield(x) {
					return
				}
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
