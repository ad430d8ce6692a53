package footprint

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Allows reports whether the analysis can follow all that an [ir.OpCast] may point to, once it is seen as another type.
func (a *PointsTo) Allows(cast *ir.Value) bool {
	return !slices.ContainsFunc(a.of(cast), func(l location) bool { return !l.allows(cast) })
}

func (l location) allows(cast *ir.Value) bool {
	holdsPointers, stride := cast.Access.Flags&ir.Nested != 0, cast.Imm
	isOnAxis := func(stride int64) bool {
		return l.axis != nil && l.axis.Stride == stride || l.axis == nil && l.elements && l.size == stride
	}
	switch {
	case l.flat:
		return !holdsPointers
	case l.space == ir.SpacePrivate: // where a step leads matters only if pointers are stored there
		return stride <= 0 || len(l.cells) == 0 || isOnAxis(stride)
	case stride > 0:
		return isOnAxis(stride)
	case stride == ir.AsBytes && isOnAxis(1):
		return true
	}
	return l.last()+cast.Size <= l.size && (l.axis == nil || l.axis.Stride >= cast.Size)
}
