package opt

import (
	"maps"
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

// Unroll replaces loops with a small, constant number of iterations by copies
// of their body. It takes innermost loops, and failing those one outer loop
// whose counter bounds its inner ones, as in a sort of a small array.
func Unroll(f *ir.Func) bool {
	loops := loopsOf(f)
	return unrollEach(f, loops, func(l loop) bool { return len(l.Inner) == 0 }) ||
		unrollEach(f, loops, func(l loop) bool { return l.boundsInnerLoops(loops) })
}

// boundsInnerLoops reports whether a private array could live in registers if
// this loop were unrolled, and then the ones inside it, which have none in turn.
func (l loop) boundsInnerLoops(all []loop) bool {
	if len(l.Inner) == 0 || !l.has(l.indexesArray) {
		return false
	}
	return !slices.ContainsFunc(all, func(inner loop) bool {
		if inner.Parent != l.Loop {
			return false
		}
		_, exit := inner.tripCount(l.constantStart(nil))
		_, alone := inner.tripCount(nil)
		return len(inner.Inner) > 0 || exit == nil || alone != nil
	})
}

func unrollEach(f *ir.Func, loops []loop, wanted func(loop) bool) (changed bool) {
	c, total := newCopier(f), blockCost(f.Blocks...)
	for _, l := range loops {
		if total > maxCostBeforeUnroll || !wanted(l) {
			continue
		}
		limit := maxUnrolledCost
		if l.has(l.indexesArray) {
			limit = maxArrayUnrolled
		}
		trips, exit := l.tripCount(nil)
		size := trips * blockCost(l.Blocks...)
		if len(l.Inner) > 0 {
			size *= (trips + 1) / 2 // the inner ones will follow
		}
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

// knownValues are the values of some phis, in one iteration.
type knownValues map[*ir.Value]int64

func (known knownValues) of(v *ir.Value) (int64, bool) {
	const depth = 8
	return evaluate(v, func(v *ir.Value) (int64, bool) {
		x, ok := known[v]
		return x, ok
	}, depth)
}

// with adds the loop's variables whose source follows from what is known.
func (known knownValues) with(l loop, from knownValues, source func(phi *ir.Value) *ir.Value) knownValues {
	all := knownValues{}
	maps.Copy(all, known)
	for _, phi := range l.Header.Phis() {
		if x, ok := from.of(source(phi)); ok {
			all[phi] = x
		}
	}
	return all
}

// constantStart is what is known in the loop's first iteration, given what is outside it.
func (l loop) constantStart(outside knownValues) knownValues {
	return outside.with(l, outside, l.initial)
}

// tripCount runs the loop's constant variables, and returns how often the back
// edge is taken before exit must leave. exit is nil if none is found.
func (l loop) tripCount(outside knownValues) (trips int, exit *ir.Block) {
	exits := slices.DeleteFunc(l.exits(), func(b *ir.Block) bool { return !l.flow.Dominates(b, l.latch) })
	for state := l.constantStart(outside); trips <= maxTrips && len(state) > len(outside); trips++ {
		for _, b := range exits {
			if taken, ok := state.of(b.Args[0]); ok && int(1-taken) == l.exitOf(b) {
				return trips, b
			}
		}
		state = outside.with(l, state, l.next)
	}
	return 0, nil
}

// unrollAndPromote reports whether it unrolled a loop or put an array in registers.
func unrollAndPromote(f *ir.Func) (changed bool) {
	for Tidy(f); Unroll(f) || SelectElements(f, false); changed = true {
		Tidy(f)
	}
	return changed
}
