package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/poly"
)

// split is a loop's body, taken apart by what each step must wait for.
type split struct {
	*nest.Loop
	reductions []reduction // of which each member keeps a part
	chain      []nest.Var  // which only one thread can compute, turn by turn

	parallel nest.Steps // need only the turn's number
	folds    nest.Steps // need a member's own last turn
	serial   nest.Steps // compute the chain
	after    nest.Steps // store what the chain gave, as a prefix sum does

	terms   []*ir.Value // from parallel to serial
	outputs []*ir.Value // from serial to after
	given   []*ir.Value // to serial, from before the loop
	// The terms and outputs are a team's own, unless they are the same for all the group's teams.
	own, common []*ir.Value
	strides     []poly.Poly // of stores' indexes, which must not be 0
	typed       []ir.Type   // of each of those
	checks      bool
	turns       int // that a member takes at a time
	run         int // of those that are neighbours
	alike       int // of those that are all inside the loop, or all past its end

	inputs loopInputs // for OnDemand
}

// isCertain reports whether the split is right with no assumptions.
func (s *split) isCertain() bool { return s.Exact == nil && s.strides == nil }

// spreadsCommon reports whether there are common terms that any thread can compute, without the rest of their turn.
func (s *split) spreadsCommon() bool { return s.common != nil && !s.checks && s.parallel != nil }

// split says why if the turns of a loop cannot be shared.
func (survey *Survey) split(l *nest.Loop) (*split, error) {
	if l.Trips == nil {
		return nil, thread.Refuse(l.Pos, "the loop does not just count to a limit")
	}
	s := &split{Loop: l, checks: l.Has(analysis.Is(ir.OpCheck))}
	s.reductions, s.chain = classify(l, survey.reductions)
	for _, v := range l.Results {
		isLast := func(x nest.Var) bool { return x.Next == v || x.Stride != nil && x.Phi == v }
		if !slices.ContainsFunc(l.Vars, isLast) {
			return nil, thread.Refuse(v.Pos, "a value from inside the loop is used after it")
		}
	}
	if err := s.separate(); err != nil {
		return nil, err
	}
	return s, s.checkMemory(survey.u)
}

// separate sorts the steps into their parts.
func (s *split) separate() error {
	fromChain, wanted := nest.Set(), nest.Set()
	for _, x := range s.chain {
		fromChain[x.Phi], wanted[x.Next] = true, true
	}
	waiting, rest := s.Tainted(fromChain)
	for _, step := range waiting {
		if !step.IsPure() && !step.Is(ir.OpStore) {
			return thread.Refuse(thread.PosOf(step), "this needs what the loop's last turn gave")
		}
	}
	s.serial = waiting.Slice(wanted, nil)
	inSerial := nest.Set(slices.Collect(s.serial.Values)...)
	stored := nest.Set()
	s.after = waiting.Filter(func(step nest.Step) bool { return !inSerial[step.Value] }).
		Slice(stored, func(step nest.Step) bool { return step.Is(ir.OpStore) })
	for _, x := range s.chain {
		inSerial[x.Phi] = true
	}
	own := s.Defined()
	s.terms = thread.Sorted(wanted, func(v *ir.Value) bool { return own[v] && !fromChain[v] })
	for _, x := range s.chain {
		wanted[x.Initial] = true
	}
	s.given = thread.Sorted(wanted, func(v *ir.Value) bool { return v.Block != nil && !own[v] })
	s.outputs = thread.Sorted(stored, func(v *ir.Value) bool { return inSerial[v] })

	partial := nest.Set()
	for _, r := range s.reductions {
		for _, x := range r.vars {
			partial[x.Phi] = true
		}
	}
	s.folds, s.parallel = rest.Tainted(partial)
	if slices.ContainsFunc(s.folds, func(step nest.Step) bool { return !step.IsPure() }) {
		s.folds, s.parallel = rest, nil
	}
	if s.chain != nil && s.serial.Cost() > rest.Cost() {
		return thread.Refuse(s.Pos, "most of each turn needs what the last gave")
	}
	return nil
}
