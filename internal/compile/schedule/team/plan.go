package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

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
