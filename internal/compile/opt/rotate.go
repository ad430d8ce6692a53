package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// RotateLoops moves the test at the top of a loop to its end, with a copy before the loop.
//
//	for i < n { body }    =>    if i < n { do { body } while i < n }
func RotateLoops(f *ir.Func) {
	const maxCopied = 40
	unique := func(v *ir.Value) bool { return v.Op.Effect() == ir.Syncs || v.Op == ir.OpAlloca }
	var d edit.Duplicator
	for _, l := range edit.Loops(f) {
		testsFirst := l.ExitOf(l.Header) >= 0 && l.ExitOf(l.Latch) < 0
		if testsFirst && analysis.BlockCost(l.Header) <= maxCopied && !slices.ContainsFunc(l.Header.Values, unique) {
			d.Divert(l.Preheader, []*ir.Block{l.Header})
		}
	}
	d.Repair(f)
}
