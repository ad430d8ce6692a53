// Package nest holds a kernel as a nest of loops over if-converted code. There
// are no blocks: each step has a guard, and a select stands for each phi of a join.
//
//	b0: branch c b1 b2           v = load p   if c
//	b1: v = load p; jump b2      w = select c v 0
//	b2: w = phi 0 v
//
// Any part of such code can be sliced out and written again, for several items
// or turns at once, with every thread on the same path. The schedules that make
// threads cooperate need just that.
package nest

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Steps run in order.
type Steps []Step

// Step is a value or a loop. A pure value means nothing unless its guard holds, but is safe to compute.
type Step struct {
	Value *ir.Value
	Loop  *Loop
	Guard *Guard // within the loop that holds the step
}

// Guard is a conjunction. The nil guard always holds.
type Guard struct {
	Outer *Guard
	Cond  *ir.Value // the last term
	All   *ir.Value // the whole
}

// Conds lists the terms of a guard, outermost first, with each And taken apart.
func (g *Guard) Conds() []*ir.Value {
	if g == nil {
		return nil
	}
	return append(g.Outer.Conds(), Conjuncts(g.Cond)...)
}

// Conjuncts takes a condition's Ands apart.
func Conjuncts(cond *ir.Value) []*ir.Value {
	if cond.Op != ir.OpAnd {
		return []*ir.Value{cond}
	}
	var terms []*ir.Value
	seen := map[*ir.Value]bool{}
	for work := []*ir.Value{cond}; len(work) > 0; work = work[1:] {
		if v := work[0]; !seen[v] && v.Op == ir.OpAnd {
			work = append(work, v.Args...)
		} else if !seen[v] {
			terms = append(terms, v)
		}
		seen[work[0]] = true
	}
	return terms
}

// Loop runs its steps once, and again while Again holds.
type Loop struct {
	Steps
	Vars  []Var
	Again *ir.Value
	// Results are the values of its last turn that later steps use.
	Results []*ir.Value
	Pos     *ir.Pos

	// Trips counts the turns, as an unsigned integer that is computed before
	// the loop. It is nil unless a counter alone ends the loop.
	Trips *ir.Value
	// Exact, unless it is nil, must hold for Trips to be right: the counter does not wrap.
	Exact *ir.Value
}

// Var is what one turn passes to the next.
type Var struct {
	Phi, Initial, Next *ir.Value
	// Stride is what each turn adds to an induction variable, computed before the loop. It is nil for others.
	Stride *ir.Value
}

// State lists the variables that do not follow from the turn's number.
func (l *Loop) State() []Var {
	return slices.DeleteFunc(slices.Clone(l.Vars), func(x Var) bool { return x.Stride != nil })
}

// All yields the steps, each loop followed by its own.
func (steps Steps) All(yield func(Step) bool) { steps.all(yield) }

func (steps Steps) all(yield func(Step) bool) bool {
	for _, s := range steps {
		if !yield(s) || s.Loop != nil && !s.Loop.all(yield) {
			return false
		}
	}
	return true
}

// Values yields the values of the steps, and of the loops among them.
func (steps Steps) Values(yield func(*ir.Value) bool) {
	steps.all(func(s Step) bool { return s.Loop != nil || yield(s.Value) })
}

// Has reports whether one of the values passes the test.
func (steps Steps) Has(test func(*ir.Value) bool) bool {
	return !steps.all(func(s Step) bool { return s.Loop != nil || !test(s.Value) })
}

// Filter lists the steps that pass the test.
func (steps Steps) Filter(test func(Step) bool) Steps {
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return !test(s) })
}

// Cost is the size of the code, as [analysis.Cost] counts it.
func (steps Steps) Cost() (total int) {
	for v := range steps.Values {
		total += analysis.Cost(v)
	}
	return total
}

// Is reports whether the step is a value with that op.
func (s Step) Is(op ir.Op) bool { return s.Loop == nil && s.Value.Op == op }

// IsPure reports whether the step may run when its guard does not hold.
func (s Step) IsPure() bool { return s.Loop == nil && s.Value.Op.Effect() == ir.Pure }

// Outputs lists what later steps may use.
func (s Step) Outputs() []*ir.Value {
	switch {
	case s.Loop != nil:
		return s.Loop.Results
	case s.Value.Type == ir.Void:
		return nil
	}
	return []*ir.Value{s.Value}
}

// Inputs yields what the step needs from earlier ones, with its guard unless it is pure. Some come twice.
func (s Step) Inputs(yield func(*ir.Value) bool) {
	if s.Guard != nil && !s.IsPure() && !yield(s.Guard.All) {
		return
	}
	var inputs []*ir.Value
	if s.Loop != nil {
		inputs = s.Loop.inputs()
	} else {
		inputs = s.Value.Args
	}
	for _, v := range inputs {
		if v != nil && v.Block != nil && !yield(v) {
			return
		}
	}
}

func (l *Loop) inputs() []*ir.Value {
	used, own := []*ir.Value{l.Again, l.Trips, l.Exact}, map[*ir.Value]bool{}
	for _, x := range l.Vars {
		used, own[x.Phi] = append(used, x.Initial, x.Next, x.Stride), true
	}
	for _, s := range l.Steps {
		used = slices.AppendSeq(used, s.Inputs)
		if s.Guard != nil {
			used = append(used, s.Guard.All)
		}
		for _, v := range s.Outputs() {
			own[v] = true
		}
	}
	return slices.DeleteFunc(used, func(v *ir.Value) bool { return own[v] })
}

// Defined is the set of the values that a turn computes, with its variables.
func (l *Loop) Defined() map[*ir.Value]bool {
	own := map[*ir.Value]bool{}
	for s := range (Steps{{Loop: l}}).All {
		if s.Loop == nil {
			own[s.Value] = true
			continue
		}
		for _, x := range s.Loop.Vars {
			own[x.Phi] = true
		}
	}
	return own
}
