package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/pipeline"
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

// A planning weighs the work that the members share against that which each repeats.
type planning struct {
	*Survey
	shared, repeated float64
	refusal          error // of the last loop that is not shared
	allAlike         bool  // teams meet one another, and no leader can have gone on alone
}

// plan splits the loops that the team will share.
func (k *kernel) plan(survey *Survey) error {
	k.splits = map[*nest.Loop]*split{}
	p := &planning{Survey: survey, allAlike: k.meetsOtherTeams()}
	if err := k.planLoops(p, survey.Steps, 1, false); err != nil {
		return err
	} else if len(k.splits) == 0 && p.refusal == nil {
		return thread.Refuse(k.u.Func.Pos, "it has no loop to share")
	} else if len(k.splits) == 0 || k.Layout != OnDemand && p.repeated*float64(k.Members) > 4*p.shared {
		return p.refusal
	}
	stores := false
	for s := range survey.Steps.All {
		if split := k.splits[s.Loop]; split != nil {
			k.remark(split)
			k.mirrors, stores = k.mirrors || split.spreadsCommon(), stores || split.Has(writes)
		}
	}
	k.mirrors = k.mirrors && !stores // a mirror would read what the other team is storing
	return nil
}

// planLoops takes the loops among some steps, which an item runs so often.
func (k *kernel) planLoops(p *planning, steps nest.Steps, often float64, nested bool) error {
	for _, s := range steps.Filter(func(s nest.Step) bool { return s.Loop != nil }) {
		l := s.Loop
		if k.meetsAlone() && p.Inner(l) != nil {
			if err := k.planLoops(p, l.Steps, often*thread.Turns(l, p.Probe), true); err != nil {
				return err
			}
			continue
		}
		split, err := p.split(l)
		onlyLeaderKnows := l.Has(writes) && l.Results != nil // if it is not shared
		switch {
		case err != nil:
		case k.Layout == OnDemand && k.perItem[l.Trips] == 0:
			err = thread.Refuse(l.Pos, "the loop is as long in every item")
		case nested && onlyLeaderKnows && !split.isCertain():
			err = thread.Refuse(l.Pos, "the loop's counter may wrap, or its stores may not move")
		default:
			k.splits[l], p.allAlike = split, p.allAlike && split.isCertain()
			k.shareTerms(split, p.allAlike && k.perItem[l.Trips] == 0 && (s.Guard == nil || k.perItem[s.Guard.All] == 0))
			k.pace(split, p.Probe)
			if k.Layout == OnDemand {
				split.inputs = inputsOf(l, steps)
			}
			p.shared += often * thread.Work(l, p.Probe)
			continue
		}
		if k.Layout != OnDemand && onlyLeaderKnows {
			return err
		}
		p.refusal, p.repeated = err, p.repeated+often*thread.Work(l, p.Probe)
	}
	return nil
}

// isCertain reports whether the split is right with no assumptions.
func (s *split) isCertain() bool { return s.Exact == nil && s.strides == nil }

// spreadsCommon reports whether there are common terms that any thread can compute, without the rest of their turn.
func (s *split) spreadsCommon() bool { return s.common != nil && !s.checks && s.parallel != nil }

// shareTerms finds the terms that the first team can stage for all, if that runs the loop whenever any does.
func (k *kernel) shareTerms(s *split, may bool) {
	differs := nest.Set()
	for v, sources := range k.perItem {
		differs[v] = sources != 0
	}
	s.Tainted(differs)
	for _, v := range s.terms {
		if may && !differs[v] {
			s.common = append(s.common, v)
		} else {
			s.own = append(s.own, v)
		}
	}
	s.own = append(s.own, s.outputs...)
}

func (k *kernel) remark(s *split) {
	switch {
	case s.chain == nil:
		k.u.Remark(s.Pos, pipeline.Shared, "%d threads share the loop's turns", k.Members)
	case !k.u.Reassociate && s.outputs == nil && onlySums(s):
		k.u.Remark(s.Pos, pipeline.Shared, "%d threads load the loop's terms, and one adds them in order; "+
			"with Reassociate all would add", k.Members)
	default:
		k.u.Remark(s.Pos, pipeline.Shared, "%d threads load the loop's terms, and one combines them in order", k.Members)
	}
}

func onlySums(s *split) bool {
	return !slices.ContainsFunc(s.chain, func(x nest.Var) bool {
		adds := x.Next.Op == ir.OpFAdd && slices.Contains(x.Next.Args, x.Phi)
		return !adds && (x.Next.Op != ir.OpFMA || x.Next.Args[2] != x.Phi)
	})
}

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

// conflict reports whether two accesses, of which one may be a message, can touch one cell, and one writes it.
func conflict(u *pass.Unit, v, w *ir.Value) bool {
	switch {
	case !writes(v) && !writes(w):
		return false
	case !v.Op.IsMemory() || !w.Op.IsMemory():
		return true
	}
	return u.ConflictInLoop(v, w) || u.Conflict(w, v)
}

// checkMemory makes sure that no turn touches what another writes.
func (s *split) checkMemory(u *pass.Unit) error {
	accesses := slices.DeleteFunc(slices.Collect(s.Values), func(v *ir.Value) bool { return !mayRace(v) && !writes(v) })
	changed := nest.Set()
	for i, v := range accesses {
		if v.Op == ir.OpLoad || v.Op == ir.OpCheck || v.Access.Flags&ir.Tally != 0 && v.Type.IsInt() {
			continue
		} else if v.Op != ir.OpStore {
			return thread.Refuse(v.Pos, "the order of the turns would show")
		}
		cell, first := analysis.ConstantAddress(v.Args[0])
		end, waits := first, s.after.Has(func(w *ir.Value) bool { return w == v })
		for j, w := range accesses {
			if !conflict(u, v, w) {
				continue
			} else if !w.Op.IsMemory() || waits && j > i {
				return thread.Refuse(w.Pos, "this may read what the loop stores")
			}
			other, offset := analysis.ConstantAddress(w.Args[0])
			if other != cell {
				return thread.Refuse(w.Pos, "this may touch what another turn stores")
			}
			first, end, changed[w] = min(first, offset), max(end, offset+analysis.AccessBytes(w)), true
		}
		if !s.movesEachTurn(cell, end-first) {
			return thread.Refuse(v.Pos, "two turns may store to one place")
		}
	}
	// A failed check is found again by running the loop from its start, with no stores.
	stale, _ := s.Tainted(changed)
	if stale.Has(analysis.Is(ir.OpCheck)) {
		return thread.Refuse(s.Pos, "a check depends on memory that the loop changes")
	}
	return nil
}

// movesEachTurn reports whether an address moves by at least that many bytes, provided that the strides are not 0.
func (s *split) movesEachTurn(address *ir.Value, bytes int64) bool {
	own, polys := s.Defined(), poly.Table{}
	if address.Op != ir.OpIndex || own[address.Args[0]] {
		return false
	}
	var stride poly.Poly
	rest := polys.Of(address.Args[1])
	for _, x := range s.Vars {
		slope, others, linear := rest.Split(x.Phi)
		if x.Stride == nil || !linear {
			continue
		}
		moved, fits := slope.Times(polys.Of(x.Stride))
		if fits {
			stride, rest = stride.Plus(moved, 1), others
		}
	}
	varies := func(v *ir.Value) bool { return own[v] }
	if rest.Count(varies)+stride.Count(varies) > 0 {
		return false
	} else if len(stride.Terms) == 0 {
		elements := max(stride.Const, -stride.Const)
		return elements < longestStride && elements*address.Imm >= bytes
	}
	s.strides, s.typed = append(s.strides, stride), append(s.typed, address.Args[1].Type)
	return address.Imm >= bytes
}

// longestStride keeps an index from wrapping round to where an earlier turn stored.
const longestStride = 1 << 30

// assumptions appends the condition under which a split is right. It is nil if that is always.
func (k *kernel) assumptions(s *split, in *nest.Instance) (holds *ir.Value) {
	if s.Exact != nil {
		holds = in.Of(s.Exact)
	}
	for i, p := range s.strides {
		stride := p.BuildWith(&k.Builder, s.typed[i], in.Of)
		short := k.With(ir.OpLtU, k.With(ir.OpAdd, stride, longestStride-1), 2*longestStride-1)
		holds = k.And(holds, short, k.With(ir.OpNe, stride, 0))
	}
	return holds
}

// pace sets how many turns a member takes at a time, and how many of those are neighbours.
func (k *kernel) pace(s *split, probe nest.Probe) {
	const mostCode, mostLoads = 1000, 64
	narrowest, aligned, loads := int64(thread.VectorBytes), true, 0
	probe.Item[0] = 1
	for v := range s.Values {
		if !v.Op.IsMemory() {
			continue
		}
		if bytes := analysis.AccessBytes(v); probe.AlongTurns(s.Loop, v.Args[0]) == bytes {
			narrowest, aligned = min(narrowest, bytes), aligned && probe.Of(v.Args[0])%thread.VectorBytes == 0
		}
		loads++
	}
	s.turns, s.run = k.Turns, int(thread.VectorBytes/narrowest)
	if k.Layout == Across {
		s.run = 4 // for the sake of local memory alone
	} else if !aligned || !thread.IsMultiple(k.u, s.Trips, s.run) {
		s.run = 1
	}
	if narrowest < 4 {
		s.turns = max(s.turns, s.run)
	}
	if slices.ContainsFunc(s.Steps, func(step nest.Step) bool { return step.Loop != nil }) {
		s.turns = 1
	}
	fits := func() bool {
		bytes := int64(k.Teams)*k.scratchBytes(s) + k.stagedBytes(s, s.common)
		return s.turns*s.Cost() <= mostCode && s.turns*loads <= mostLoads && bytes <= int64(k.u.Target.Costs.TileBytes)*3/4
	}
	for s.turns > 1 && !fits() {
		s.turns /= 2
	}
	s.run, s.alike = min(s.run, s.turns), 1
	if thread.IsMultiple(k.u, s.Trips, s.run) {
		s.alike = s.run
	}
}
