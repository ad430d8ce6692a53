package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Limits on full unrolling. A loop that indexes a private array may grow more,
// since unrolling is what lets the array live in registers.
const (
	maxTrips            = 64
	maxUnrolledCost     = 1200
	maxArrayUnrolled    = 8000
	maxCostBeforeUnroll = 40000 // of the whole function
)

// Unroll replaces innermost loops with a small, constant number of iterations
// by copies of their body. With onlyArrays, it takes only those that index a
// private array.
func Unroll(f *ir.Func, onlyArrays bool) (changed bool) {
	c, total := newCopier(f), blockCost(f.Blocks...)
	for _, l := range loopsOf(f) {
		if len(l.Inner) > 0 || total > maxCostBeforeUnroll {
			continue
		}
		limit := maxUnrolledCost
		if l.has(func(v *ir.Value) bool { return l.indexesArray(v) }) {
			limit = maxArrayUnrolled
		} else if onlyArrays {
			continue
		}
		trips, exit := l.tripCount()
		size := trips * blockCost(l.Blocks...)
		if exit == nil || size > limit && trips > 1 {
			continue
		}
		pred := l.preheader
		for range trips {
			pred = c.divert(pred, l.Blocks).blocks[l.latch]
		}
		// What is left of the loop runs once, up to the exit.
		exit.Args[0] = f.Bool(l.exitOf(exit) == 0)
		total, changed = total+size, true
	}
	if changed {
		c.mend()
	}
	return changed
}

func (l loop) indexesArray(v *ir.Value) bool {
	return v.Op == ir.OpIndex && baseOf(v).Op == ir.OpAlloca && l.varies(v.Args[1])
}

// tripCount runs the loop's constant variables, and returns how often the back
// edge is taken before exit must leave. exit is nil if none is found.
func (l loop) tripCount() (trips int, exit *ir.Block) {
	const depth = 8
	state := map[*ir.Value]int64{}
	for _, phi := range l.Header.Phis() {
		if l.initial(phi).IsConst() {
			state[phi] = l.initial(phi).Imm
		}
	}
	current := func(v *ir.Value) (int64, bool) {
		x, ok := state[v]
		return x, ok
	}
	exits := slices.DeleteFunc(l.exits(), func(b *ir.Block) bool { return !l.flow.Dominates(b, l.latch) })
	for ; trips <= maxTrips && len(state) > 0; trips++ {
		for _, b := range exits {
			if taken, ok := evaluate(b.Args[0], current, depth); ok && int(1-taken) == l.exitOf(b) {
				return trips, b
			}
		}
		next := map[*ir.Value]int64{}
		for phi := range state {
			if x, ok := evaluate(l.next(phi), current, depth); ok {
				next[phi] = x
			}
		}
		state = next
	}
	return 0, nil
}
