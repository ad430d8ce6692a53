package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// loop is a natural loop with one way in, from a block that only leads to it, and one way back.
type loop struct {
	*ir.Loop
	flow             *ir.Flow
	preheader, latch *ir.Block
}

// loopsOf brings the function's loops into that form, and lists them, inner ones first.
func loopsOf(f *ir.Func) []loop {
	flow, changed := f.Flow(), false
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
			gather(l.Header, outside)
			changed = true
		}
		if len(inside) > 1 {
			gather(l.Header, inside)
			changed = true
		}
	}
	if changed {
		f.Order()
		flow = f.Flow()
	}
	var loops []loop
	for _, l := range slices.Backward(flow.Loops) {
		preheader, latch := l.Header.Preds[0], l.Header.Preds[1]
		if l.Contains(preheader) {
			preheader, latch = latch, preheader
		}
		loops = append(loops, loop{l, flow, preheader, latch})
	}
	return loops
}

func (l loop) initial(phi *ir.Value) *ir.Value { return phi.Args[l.Header.PredIndex(l.preheader)] }
func (l loop) next(phi *ir.Value) *ir.Value    { return phi.Args[l.Header.PredIndex(l.latch)] }
func (l loop) varies(v *ir.Value) bool         { return l.Contains(v.Block) }

func (l loop) values(yield func(*ir.Value) bool) {
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

func (l loop) has(f func(*ir.Value) bool) bool {
	for v := range l.values {
		if f(v) {
			return true
		}
	}
	return false
}

// exitOf is the number of b's successor outside the loop, or -1.
func (l loop) exitOf(b *ir.Block) int {
	return slices.IndexFunc(b.Succs, func(succ *ir.Block) bool { return !l.Contains(succ) })
}

// exits lists the blocks that can leave the loop.
func (l loop) exits() []*ir.Block {
	return slices.DeleteFunc(slices.Clone(l.Blocks), func(b *ir.Block) bool { return l.exitOf(b) < 0 })
}

// alwaysRuns reports whether b runs in every iteration that no check ends.
func (l loop) alwaysRuns(b *ir.Block) bool {
	return l.flow.Dominates(b, l.latch) && !slices.ContainsFunc(l.exits(), func(exit *ir.Block) bool { return !l.flow.Dominates(b, exit) })
}

// addPhi adds a header phi whose value on the way back is set later by setNext.
func (l loop) addPhi(initial *ir.Value) *ir.Value {
	return l.Header.NewPhi(initial.Type, initial, initial)
}

func (l loop) setNext(phi, next *ir.Value) { phi.Args[l.Header.PredIndex(l.latch)] = next }
