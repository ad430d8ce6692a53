package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// Limits on full unrolling. A loop that indexes a private array may grow more,
// since unrolling is what lets the array live in registers.
const (
	maxUnrolledCost     = 1200
	maxArrayUnrolled    = 8000
	maxCostBeforeUnroll = 40000 // of the whole function
)

// UnrollAndPromote unrolls short loops fully, and puts small arrays in registers.
// It then proves again what that may have brought in reach: a sum of 25 bytes
// is small, and an index from an array in registers has bounds.
//
//	var a [2]T; for i := range 2 { a[i] = f(i) }    =>    a0 = f(0); a1 = f(1)
func UnrollAndPromote(u *pass.Unit) {
	const maxRounds, maxProved = 32, 2000 // to keep compiling quick
	f, rounds := u.Func, 0
	for Tidy(f); rounds < maxRounds && (unroll(f, u.Trace) || SelectElements(f, false)); Tidy(f) {
		rounds++
	}
	cheaperIfSmall := func(v *ir.Value) bool {
		costly := v.Op.IsDivision() || v.Op.IsMinMax() || v.Op.IsComparison() || v.Op == ir.OpSToF
		return costly && v.Args[0].Type == ir.I64
	}
	if rounds > 0 && analysis.Size(f) <= maxProved && analysis.Any(f.Blocks, cheaperIfSmall) {
		Prove(u, bounds.Options{})
	}
}

// Unroll replaces loops with a small, constant trip count by copies of their
// body. It takes innermost loops, and failing those an outer loop whose counter
// bounds its inner ones, as in a sort of a small array.
func Unroll(f *ir.Func) bool { return unroll(f, nil) }

func unroll(f *ir.Func, trace *pipeline.Trace) bool {
	loops, inner := edit.Loops(f), map[*ir.Loop][]analysis.Loop{}
	for _, l := range loops {
		inner[l.Parent] = append(inner[l.Parent], l)
	}
	return unrollEach(f, loops, trace, func(l analysis.Loop) bool { return len(l.Inner) == 0 }) ||
		unrollEach(f, loops, trace, func(l analysis.Loop) bool { return boundsInnerLoops(l, inner[l.Loop]) })
}

// boundsInnerLoops reports whether a private array could live in registers if
// this loop were unrolled, and then the ones inside it, which have none in turn.
func boundsInnerLoops(l analysis.Loop, inside []analysis.Loop) bool {
	if len(l.Inner) == 0 || !indexesArray(l) {
		return false
	}
	return !slices.ContainsFunc(inside, func(inner analysis.Loop) bool {
		if len(inner.Inner) > 0 { // it may just have been unrolled, and have lost its preheader
			return true
		}
		_, exit := inner.TripCount(l.FirstIteration(nil))
		_, alone := inner.TripCount(nil)
		return exit == nil || alone != nil
	})
}

func unrollEach(f *ir.Func, loops []analysis.Loop, trace *pipeline.Trace, wanted func(analysis.Loop) bool) (changed bool) {
	var d edit.Duplicator
	total := analysis.BlockCost(f.Blocks...)
	for _, l := range loops {
		if total > maxCostBeforeUnroll || !wanted(l) {
			continue
		}
		limit := maxUnrolledCost
		if indexesArray(l) {
			limit = maxArrayUnrolled
		}
		trips, exit := l.TripCount(nil)
		certain := 0 // of those trips, the first that every item takes
		if exit == nil && f.Kernel != nil && f.Launch == ir.ForGroups {
			certain, trips, exit = l.TripsInGroup(f.Kernel.GroupSize)
		}
		size := trips * analysis.BlockCost(l.Blocks...)
		if len(l.Inner) > 0 {
			size *= (trips + 1) / 2 // the inner ones will follow
		}
		if exit == nil || size > limit && trips > 1 {
			continue
		}
		trace.Remark(l.Pos(), pipeline.Unrolled, "fully")
		pred := l.Preheader
		for i := range trips {
			copies := d.Divert(pred, l.Blocks).Blocks
			if pred = copies[l.Latch]; i < certain {
				copies[exit].Args[0] = f.Bool(l.ExitOf(exit) != 0)
			}
		}
		// What is left of the loop runs once, up to the exit.
		exit.Args[0] = f.Bool(l.ExitOf(exit) == 0)
		total, changed = total+size, true
	}
	if changed {
		d.Repair(f)
	}
	return changed
}

// indexesArray reports whether the loop steps through a private array.
func indexesArray(l analysis.Loop) bool {
	return l.Has(func(v *ir.Value) bool {
		return v.Op == ir.OpIndex && analysis.Base(v).Op == ir.OpAlloca && l.Defines(v.Args[1])
	})
}
