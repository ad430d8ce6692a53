package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Hoist is loop-invariant code motion. It moves arithmetic, checks that come
// first anyway, and loads that are sure to run and that nothing in the loop can change.
//
//	loop { s = load p; store q (mul x s) }    =>    s = load p; loop { store q (mul x s) }
func Hoist(u *pass.Unit) {
	loops := edit.Loops(u.Func)
	if len(loops) == 0 {
		return
	}
	rare := analysis.Rare(loops[0].Flow) // what these compute would hold registers for nothing
	for _, loop := range loops {
		var clobbers []*ir.Value
		for v := range loop.Values {
			if isClobber(v) {
				clobbers = append(clobbers, v)
			}
		}
		meets, last := loop.Has(func(v *ir.Value) bool { return v.Op.IsCollective() }), loop.LastCertain()
		guarded := false // by a check or a print that has stayed
		movable := func(v *ir.Value) bool {
			comesFirst := !guarded && loop.Flow.Dominates(v.Block, last)
			switch {
			case rare[v.Block.ID] || slices.ContainsFunc(v.Args, loop.Defines):
				return false
			case v.Op == ir.OpCheck:
				return comesFirst && !meets
			case v.Op == ir.OpLoad:
				conflicts := func(w *ir.Value) bool { return u.Conflict(v, w) }
				return comesFirst && (v.Access.IsReadOnly() ||
					len(clobbers) <= maxSearched && !slices.ContainsFunc(clobbers, conflicts))
			}
			return v.Op.Effect() == ir.Pure && (analysis.Cost(v) <= 4 || loop.OnEveryTrip(v.Block))
		}
		for _, b := range loop.Blocks {
			b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
				if !movable(v) {
					guarded = guarded || v.Op.Effect() == ir.Signals
					return false
				}
				loop.Preheader.Append(v)
				return true
			})
		}
	}
}
