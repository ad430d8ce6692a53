package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// rotateLoops moves the test at the top of a loop to its end, with a copy before the loop.
func rotateLoops(f *ir.Func) {
	const maxCopied = 40
	c := newCopier(f)
	for _, l := range loopsOf(f) {
		h := l.Header
		if l.exitOf(h) >= 0 && l.exitOf(l.latch) < 0 && blockCost(h) <= maxCopied &&
			!slices.ContainsFunc(h.Values, func(v *ir.Value) bool { return v.Op.Effect() == ir.Syncs || v.Op == ir.OpAlloca }) {
			c.divert(l.preheader, []*ir.Block{h})
		}
	}
	c.mend()
}

// hoist moves out of each loop what is the same in every iteration: arithmetic,
// checks that come first anyway, and loads that are sure to run and that
// nothing in the loop can change.
func (l *lowering) hoist() {
	for _, loop := range loopsOf(l.f) {
		var clobbers []*ir.Value
		for v := range loop.values {
			if effect := v.Op.Effect(); effect == ir.Writes || effect == ir.Syncs {
				clobbers = append(clobbers, v)
			}
		}
		guarded := false // by a check or a print that has stayed
		for _, b := range loop.Blocks {
			sure := loop.alwaysRuns(b)
			b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
				movable := !slices.ContainsFunc(v.Args, loop.varies)
				switch {
				case v.Op.Effect() == ir.Pure:
					movable = movable && (cost(v) <= 4 || loop.flow.Dominates(b, loop.latch))
				case v.Op == ir.OpCheck:
					movable = movable && sure && !guarded && !slices.ContainsFunc(clobbers, func(w *ir.Value) bool { return w.Op.IsCollective() })
				case v.Op == ir.OpLoad:
					movable = movable && sure && !guarded && !slices.ContainsFunc(clobbers, func(w *ir.Value) bool { return l.conflict(v, w) })
				default:
					movable = false
				}
				if movable {
					loop.preheader.Append(v)
				}
				guarded = guarded || !movable && v.Op.Effect() == ir.Signals
				return movable
			})
		}
	}
}
