package nest

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Slice is the backward slice of some values: the steps that compute them, those for which keep
// holds, and what all these need. It adds the values that it needs to the set, those from outside too.
func (steps Steps) Slice(needed map[*ir.Value]bool, keep func(Step) bool) Steps {
	var kept Steps
	for _, s := range slices.Backward(steps) {
		wanted := slices.ContainsFunc(s.Outputs(), func(v *ir.Value) bool { return needed[v] })
		if !wanted && (keep == nil || !keep(s)) {
			continue
		}
		for v := range s.Inputs {
			needed[v] = true
		}
		if s.IsPure() {
			s.Guard = nil // which may not be in the slice
		}
		kept = append(kept, s)
	}
	slices.Reverse(kept)
	return kept
}

// Set makes a set for [Steps.Slice].
func Set(values ...*ir.Value) map[*ir.Value]bool {
	set := map[*ir.Value]bool{}
	for _, v := range values {
		set[v] = true
	}
	return set
}

// Sources has a bit for each of some values, or sets of values, that another is computed from.
type Sources uint64

// Flow is the sources of each value.
type Flow map[*ir.Value]Sources

// Trace spreads the sources through the steps' operands. A loop's variable also depends on
// what ends the loop. An opaque value keeps the sources that it has.
func (flow Flow) Trace(steps Steps, opaque map[*ir.Value]bool) {
	for changed := true; changed; {
		changed = false
		spread := func(to *ir.Value, from ...*ir.Value) {
			if all := flow[to] | flow.Of(from...); all != flow[to] && !opaque[to] {
				flow[to], changed = all, true
			}
		}
		for s := range steps.All {
			if s.Loop == nil {
				spread(s.Value, s.Value.Args...)
				continue
			}
			for _, x := range s.Loop.Vars {
				spread(x.Phi, x.Initial, x.Next, s.Loop.Again)
			}
		}
	}
}

// Of is the union of the values' sources.
func (flow Flow) Of(values ...*ir.Value) (all Sources) {
	for _, v := range values {
		all |= flow[v]
	}
	return all
}

// Tainted is the forward slice of a set of values, through operands and guards, and the rest.
// It adds what that slice computes to the set.
func (steps Steps) Tainted(set map[*ir.Value]bool) (tainted, rest Steps) {
	for _, s := range steps {
		if s.IsPure() {
			s.Guard = nil // which may be in the other part
		}
		if !slices.ContainsFunc(slices.Collect(s.Inputs), func(v *ir.Value) bool { return set[v] }) {
			rest = append(rest, s)
			continue
		}
		for _, v := range s.Outputs() {
			set[v] = true
		}
		tainted = append(tainted, s)
	}
	return tainted, rest
}

// CutAfterLoads splits the steps after the last load, so that other code can run while the loads arrive.
func (steps Steps) CutAfterLoads() (loads, rest Steps) {
	n := len(steps)
	for n > 0 && !steps[n-1].Is(ir.OpLoad) {
		n--
	}
	return steps[:n], steps[n:]
}
