package pass

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Conflict reports whether the order of the plain access v and the op w matters.
func (u *Unit) Conflict(v, w *ir.Value) bool {
	a, b := v.Access, w.Access
	otherSpace := a.Space != b.Space && a.Space != ir.SpaceUnknown && b.Space != ir.SpaceUnknown
	// No item waits for another with a relaxed update, which only counts or marks.
	relaxedUpdate := w.Op.IsAtomicUpdate() && b.Flags&ir.Ordered == 0
	switch effect := w.Op.Effect(); {
	case effect == ir.Signals: // its message may read a string that the kernel has stored
		return v.Op == ir.OpStore && a.Cell == ir.CellU8 && w.Msg.HasText()
	case effect < ir.Reads, (a.Flags|b.Flags)&ir.ReadOnly != 0:
		return false
	case effect == ir.Reads && v.Op.Effect() == ir.Reads, w.Op == ir.OpShuffle, w.Op == ir.OpBallot, w.Op == ir.OpMatrixMul:
		return false
	case effect == ir.Syncs && a.Space != ir.SpacePrivate && !relaxedUpdate:
		return true
	case !w.Op.IsMemory(), otherSpace:
		return false
	case a.Class != b.Class && a.Class != 0 && b.Class != 0:
		return !u.NoAlias(a.Class) && !u.NoAlias(b.Class)
	}
	vBase, vOffset := analysis.ConstantAddress(v.Args[0].Resolved())
	wBase, wOffset := analysis.ConstantAddress(w.Args[0].Resolved())
	return vBase != wBase || vOffset < wOffset+analysis.AccessBytes(w) && wOffset < vOffset+analysis.AccessBytes(v)
}

// ConflictInLoop is Conflict for any two iterations of a loop. Cells of one array that differ in one may be the same in two.
func (u *Unit) ConflictInLoop(v, w *ir.Value) bool {
	return w.Op.IsMemory() && analysis.Base(w.Args[0]) == analysis.Base(v.Args[0]) || u.Conflict(v, w)
}
