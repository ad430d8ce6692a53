package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Loops gives each loop a preheader and a single latch, and lists the loops, inner ones first.
func Loops(f *ir.Func) []analysis.Loop {
	flow, blocks := f.Flow(), f.NumBlocks()
	for _, l := range flow.Loops {
		var inside, outside []*ir.Block
		for _, pred := range l.Header.Preds {
			if l.Contains(pred) {
				inside = append(inside, pred)
			} else {
				outside = append(outside, pred)
			}
		}
		if len(outside) > 1 || outside[0].Exit != ir.ExitJump {
			Gather(l.Header, outside)
		}
		if len(inside) > 1 {
			Gather(l.Header, inside)
		}
	}
	if f.NumBlocks() > blocks {
		f.Order()
		flow = f.Flow()
	}
	var loops []analysis.Loop
	for _, l := range slices.Backward(flow.Loops) {
		preheader, latch := l.Header.Preds[0], l.Header.Preds[1]
		if l.Contains(preheader) {
			preheader, latch = latch, preheader
		}
		loops = append(loops, analysis.Loop{Loop: l, Flow: flow, Preheader: preheader, Latch: latch})
	}
	return loops
}

// AddLoopVariable adds a phi to the header. next appends its next value to the latch.
func AddLoopVariable(l analysis.Loop, initial *ir.Value, next func(b *ir.Builder, phi *ir.Value) *ir.Value) *ir.Value {
	phi := l.Header.NewPhi(initial.Type, initial, initial)
	phi.Args[l.Header.PredIndex(l.Latch)] = next(&ir.Builder{Block: l.Latch}, phi)
	return phi
}
