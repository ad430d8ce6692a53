package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A Survey tells which loops of a kernel a team would share, and how.
type Survey struct {
	Steps nest.Steps
	Probe nest.Probe

	u          *pass.Unit
	reductions map[*ir.Value]ir.Op
}

// NewSurvey converts f, which is the unit's kernel or a clone of it.
func NewSurvey(u *pass.Unit, f *ir.Func) *Survey {
	s := &Survey{u: u, reductions: findReductions(f, u.Reassociate)}
	s.Steps = nest.Convert(f)
	s.Probe = nest.NewProbe(s.Steps, u.Typical)
	return s
}

// Chains reports whether a loop has state that only one thread can compute.
func (s *Survey) Chains(l *nest.Loop) bool {
	_, chain := classify(l, s.reductions)
	return chain != nil
}

// Inner is the loop inside l that is better to share than l, or nil. All members then go round l together:
//
//	for n := range images {               for n := range images {
//		for p := range pixels { ... }  =>     for p := member; p < pixels; p += members { ... }
func (s *Survey) Inner(l *nest.Loop) (best *nest.Loop) {
	const fewestToPrefer = 256
	_, refusal := s.split(l)
	for step := range l.All {
		inner := step.Loop
		if inner == nil || !isLong(inner, s.Probe) || best != nil && thread.Work(inner, s.Probe) <= thread.Work(best, s.Probe) {
			continue
		}
		split, err := s.split(inner)
		if err != nil {
			continue
		}
		streams := split.chain == nil && s.Probe.Of(inner.Trips) >= fewestToPrefer && s.walks(inner) && !s.walks(l)
		if refusal != nil || streams || !isLong(l, s.Probe) {
			best = inner
		}
	}
	return best
}

// walks reports whether a loop's turns touch neighbouring memory.
func (s *Survey) walks(l *nest.Loop) bool {
	return l.Has(func(v *ir.Value) bool {
		return v.Op.IsMemory() && s.Probe.AlongTurns(l, v.Args[0]) == analysis.AccessBytes(v)
	})
}

func isLong(l *nest.Loop, probe nest.Probe) bool {
	return l.Trips != nil && !isLoaded(l.Trips) && probe.Of(l.Trips) > ShortLoop
}

// meetsAlone reports whether a team's barriers are its own, so that it may take a path that others do not.
func (k *kernel) meetsAlone() bool {
	return k.Layout == Along && !k.handsOver() || k.Layout == Within && k.Members == k.u.Target.SubGroupSize
}

func (k *kernel) holdsShared(s nest.Step) bool {
	return slices.ContainsFunc(slices.Collect(nest.Steps{s}.All), func(s nest.Step) bool { return k.splits[s.Loop] != nil })
}

// goRound writes a loop around shared ones, which all members take together.
func (k *kernel) goRound(s nest.Step, in *nest.Instance) {
	unsynced, nested := slices.Clone(k.unsynced), k.nested // with the loop's own accesses, which each turn follows
	k.nested = true
	results := k.If(k.And(in.Active, in.Holds(s.Guard)), nil, func() []*ir.Value {
		turn := in.Inner()
		turn.Active = nil
		k.Iterate(s.Loop, turn, k.run)
		return turn.OfEach(s.Loop.Results)
	})
	k.unsynced, k.nested = unsynced, nested
	for i, v := range s.Loop.Results {
		in.Set(v, results[i])
	}
}

// shareNested shares a loop inside another. If it does not count as its split assumes, it runs as an unshared one.
func (k *kernel) shareNested(s nest.Step, in *nest.Instance) {
	split := k.splits[s.Loop]
	holds := k.assumptions(split, in)
	results := k.shareLoop(split, in, k.And(in.Holds(s.Guard), holds))
	if holds != nil {
		alone := in.Inner()
		alone.Active = k.Not(holds)
		k.runUnshared(s, alone)
		for _, v := range s.Loop.Results {
			results[v] = k.Select(holds, results[v], alone.Of(v))
		}
	}
	for v, result := range results {
		in.Set(v, result)
	}
}
