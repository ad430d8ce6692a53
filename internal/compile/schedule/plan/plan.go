// Package plan chooses, for each launch, among the schedules in which threads cooperate.
// They depend on the range and on how long the loops are, which a variant does not know.
//
// A kernel is surveyed once. A choice is then a little arithmetic on the launch's
// parameters. It is only a guess at what pays: the schedule itself checks that it is legal.
package plan

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	"github.com/sickle/sickle/internal/compile/schedule/team"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
)

// Planner is what a survey found in a linked kernel.
type Planner struct {
	f      *ir.Func
	target *target.Target
	loops  []loop // the outermost that count
	parts  []part // of the item's indexes
	// order ranks the dimensions by how far apart their items store, nearest first.
	order     [3]int
	promotion *promotion // or nil
	jams      bool       // a thread that has an item to itself would take several turns of a loop at once
	body      body       // for a target with Lanes
}

// loop is an outermost loop, with those inside it.
type loop struct {
	*nest.Loop
	trips    []*ir.Value    // of the loop, and then of the first loop inside each, if they count
	operands []nest.Sources // which parts of the indexes each load depends on, of those that move with the turns
	cost     int            // of its code
	state    int            // in words
	adds     bool           // floats
	ordered  bool           // it has a chain even with Reassociate
	inner    *loop          // for teams to share in its place, or nil
	loaded   bool           // its length is, for each item
	sums     []*ir.Value    // the next values of its state

	// These count the bytes that a turn moves, by what lies next to them in memory.
	alongTurns, alongItems, shared int64
	scattered                      int64 // of the shared bytes, those that lie far from the last turn's
}

// Plan is a way to run a launch. The zero value leaves that to the compiler's passes.
type Plan struct {
	Regrouping Regrouping
	Schedule   pass.Schedule
	// WhyNot is for a remark, where there is no schedule.
	WhyNot pass.Refusal
}

// Name turns planning off, as that of an optional pass does.
const Name = "plan"

// maxSize bounds the kernels that are surveyed. A larger one has no room for the copies that a schedule makes.
const maxSize = 4000

// New surveys a kernel, with the help of one launch's parameters. It returns nil if no launch could have a plan.
func New(f *ir.Func, t *target.Target, params []int64) *Planner {
	if f.Launch == ir.ForGroups || t.Costs.TileBytes == 0 || t.ResidentItems == 0 && !t.Lanes {
		return nil
	} else if analysis.Size(f) > maxSize || len(f.Flow().Loops) == 0 || pipeline.IsOff(pipeline.Disabled(), Name) {
		return nil
	}
	p := survey(f, t, params)
	if p == nil {
		Refused(&pass.Refusal{Pos: f.Pos, Why: "no loop just counts to a limit"})
	} else if len(f.Flow().Loops) > 1 {
		p.promotion = p.promote(params)
	}
	return p
}

func survey(f *ir.Func, t *target.Target, params []int64) *Planner {
	p, u := &Planner{f: f, target: t}, hoisted(f, t, params)
	p.jams = !t.Lanes && opt.CanJam(u)
	survey := team.NewSurvey(u, u.Func)
	p.findParts()
	steps, probe, parts := survey.Steps, survey.Probe, p.traceParts(survey.Steps)
	for _, s := range steps {
		if s.Loop == nil || s.Loop.Trips == nil {
			continue
		}
		l := surveyLoop(s.Loop, parts, survey)
		if inner := survey.Inner(s.Loop); inner != nil {
			l.inner = new(surveyLoop(inner, parts, survey))
		}
		p.loops = append(p.loops, l)
	}
	counts := func(s nest.Step) bool { return s.Loop != nil && s.Loop.Trips != nil }
	if p.loops == nil && t.Lanes && slices.ContainsFunc(slices.Collect(steps.All), counts) {
		p.loops = []loop{{Loop: &nest.Loop{Pos: f.Pos}, cost: 1}} // lanes can share an inner one
	} else if p.loops == nil {
		return nil
	}
	p.orderDimensions(steps, probe)
	if t.Lanes {
		p.body = surveyBody(steps, nil, nil, survey)
	}
	return p
}

// hoisted is a copy of the kernel with its loops' limits outside them, as they will be if no slices overlap.
func hoisted(f *ir.Func, t *target.Target, params []int64) *pass.Unit {
	u := pass.NewUnit(f, &launch.Spec{Target: t, Facts: launch.Facts{Disjoint: math.MaxUint64}}, nil)
	u.Typical, u.Reassociate = params, true
	opt.CopyForwards(u)
	opt.ApplyConstants(u)
	opt.IfConvert(u.Func)
	opt.RotateLoops(u.Func)
	opt.Simplify(u.Func)
	opt.Hoist(u)
	return u
}

func surveyLoop(l *nest.Loop, parts nest.Flow, survey *team.Survey) loop {
	s, probe := loop{Loop: l, cost: l.Cost(), ordered: survey.Chains(l)}, survey.Probe
	moves := nest.Flow{} // with the turns of some loop of the nest
	for v := range l.Defined() {
		if v.Op == ir.OpPhi {
			moves[v] = 1
		}
	}
	moves.Trace(l.Steps, nil)
	for level := l; level != nil && level.Trips != nil; level = firstInside(level) {
		s.trips = append(s.trips, level.Trips)
	}
	for _, x := range l.State() {
		s.noteState(x.Next)
	}
	for v := range l.Values {
		switch {
		case !v.Op.IsMemory() || v.Access.Space != ir.SpaceGlobal || v.Access.Role != ir.RolePlain:
		case moves[v.Args[0]] != 0:
			s.noteAccess(v, parts[v.Args[0]], probe)
		case v.Op == ir.OpStore: // it accumulates there
			s.noteState(v.Args[1])
		}
	}
	_, known := estimate(l.Trips, probe.Params, [3]int{}, longest)
	s.loaded = !known && parts[l.Trips] != 0
	return s
}

// firstInside is the first loop in l, or nil.
func firstInside(l *nest.Loop) *nest.Loop {
	for _, s := range l.Steps {
		if s.Loop != nil {
			return s.Loop
		}
	}
	return nil
}

func (s *loop) noteState(next *ir.Value) {
	s.state, s.adds, s.sums = s.state+thread.Words(next.Type), s.adds || isSum(next), append(s.sums, next)
}

func (s *loop) chains(reassociate bool) bool { return s.ordered || s.adds && !reassociate }

func isSum(v *ir.Value) bool {
	return v.Op == ir.OpFAdd || v.Op == ir.OpFSub || v.Op == ir.OpFMA || v.Op == ir.OpSelect && slices.ContainsFunc(v.Args, isSum)
}

func (s *loop) noteAccess(v *ir.Value, sources nest.Sources, probe nest.Probe) {
	if v.Op == ir.OpLoad && !slices.Contains(s.operands, sources) {
		s.operands = append(s.operands, sources)
	}
	const sector = 32
	bytes := analysis.AccessBytes(v)
	byItem, byTurn := probe.AlongItems(0, v.Args[0]), probe.AlongTurns(s.Loop, v.Args[0])
	switch {
	case byItem == 0:
		s.shared += bytes
		if max(byTurn, -byTurn) > sector {
			s.scattered += bytes
		}
	case max(byItem, -byItem) <= sector:
		s.alongItems += bytes
	case byTurn == 0: // each turn reads the same again, from the cache
	case max(byTurn, -byTurn) <= sector || len(s.trips) > 1:
		s.alongTurns += bytes
	}
}

// orderDimensions goes by the kernel's last store.
func (p *Planner) orderDimensions(steps nest.Steps, probe nest.Probe) {
	var apart [3]int64
	for v := range steps.Values {
		for d := 0; d < 3 && v.Op == ir.OpStore && v.Access.Space == ir.SpaceGlobal; d++ {
			apart[d] = probe.AlongItems(d, v.Args[0])
		}
	}
	p.order = [3]int{0, 1, 2}
	// A dimension that does not move the store comes last.
	distance := func(d int) uint64 { return uint64(max(apart[d], -apart[d]) - 1) }
	slices.SortStableFunc(p.order[:], func(d, e int) int { return cmp.Compare(distance(d), distance(e)) })
}

// isRowLength reports whether v is a length whose least and greatest are parameters.
func isRowLength(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Imm != 0 && v.Type.IsInt() }

// A row picks one of those two.
type row int64

const (
	shortest row = iota
	longest
)

// estimate computes a trip count for the item in the middle of a range.
func estimate(v *ir.Value, params []int64, count [3]int, of row) (int64, bool) {
	const depth = 12
	return analysis.Evaluate(v, func(v *ir.Value) (int64, bool) {
		switch {
		case v.Op == ir.OpParam:
			return params[v.Imm], true
		case v.Op == ir.OpGlobalID:
			return int64(count[v.Imm] / 2), true
		case isRowLength(v):
			return params[v.Imm+int64(of)], true
		}
		return 0, false
	}, depth)
}

// turns estimates the turns of the loop, and those of its whole nest.
func (l *loop) turns(params []int64, count [3]int) (own, all float64) {
	all = 1
	for _, trips := range slices.Backward(l.trips) {
		own = analysis.GuessedTrips
		if n, known := estimate(trips, params, count, longest); known {
			own = float64(max(n, 1))
		}
		all *= own
	}
	return own, all
}

// isUneven reports whether some items may have far more turns than others.
func (l *loop) isUneven(params []int64, count [3]int) bool {
	least, _ := estimate(l.Trips, params, count, shortest)
	most, _ := estimate(l.Trips, params, count, longest)
	return l.loaded || most/8 > max(least, 8)
}

// withTwins adds to a loop the state of those that a contraction may fuse with it.
func (p *Planner) withTwins(l *loop, count [3]int, params []int64) *loop {
	fused := l
	_, turns := l.turns(params, count)
	for i := range p.loops {
		twin := &p.loops[i]
		if _, same := twin.turns(params, count); twin != l && same == turns && slices.Equal(twin.operands, l.operands) {
			fused = new(*fused)
			fused.state, fused.sums = fused.state+twin.state, slices.Concat(fused.sums, twin.sums)
		}
	}
	return fused
}

// Plans yields the plans for a launch, of which the first that is legal is best.
func (p *Planner) Plans(count [3]int, params []int64, reassociate bool) iter.Seq2[Plan, Radices] {
	return func(yield func(Plan, Radices) bool) {
		if p.promotion != nil {
			if chosen, radices := p.promotion.choose(count, params, reassociate); chosen.Schedule != nil && !yield(chosen, radices) {
				return
			}
		}
		yield(p.choose(count, params, reassociate))
	}
}

// choose returns the plan for a launch, and the radices of its regrouping.
func (p *Planner) choose(count [3]int, params []int64, reassociate bool) (Plan, Radices) {
	var heaviest *loop
	var turns, most float64
	for i := range p.loops {
		l := &p.loops[i]
		if _, all := l.turns(params, count); all*float64(l.cost) > most {
			heaviest, turns, most = l, all, all*float64(l.cost)
		}
	}
	if heaviest == nil {
		return Plan{}, Radices{}
	}
	offset := [3]int64(params[launch.InputOffset:]) != [3]int64{}
	way, radices, contracts := p.regroup(heaviest, count, params, offset)
	if f := forcing.Load(); f != nil {
		forced := f.scheduleFor(p.target)
		if teams, isTeam := forced.(team.Schedule); isTeam {
			return p.inMemoryOrder(teams, count)
		} else if forced == nil {
			return Plan{}, Radices{}
		} else if contracts {
			return Plan{Regrouping: way, Schedule: forced}, radices
		}
		return Plan{WhyNot: pass.Refusal{Pos: heaviest.Pos, Why: noContraction}}, Radices{}
	}
	why := noContraction
	teams, shares := p.chooseTeams(heaviest, count, params, reassociate)
	shares = shares && teams.Suits(p.target)
	if contracts {
		fused, regrouped := p.withTwins(heaviest, count, params), way.Count(radices)
		chosen := p.chooseContraction(fused, regrouped, turns, reassociate)
		tiles, isTiles := chosen.(contraction.Tiles)
		tooFew := isTiles && shares && p.teamCycles(teams, heaviest, count, reassociate) < p.cyclesPerTurn(tiles, fused, regrouped)
		if chosen != nil && !tooFew {
			return Plan{Regrouping: way, Schedule: chosen}, radices
		}
		why = "the loop is short, or the range is narrow"
	}
	if shares && teams.Teams > 1 && count[0] < 4*teams.Teams && count[0]%teams.Teams != 0 && count[1]*count[2] > 1 {
		flat, radices := flatten(count)
		return Plan{Regrouping: flat, Schedule: teams}, radices
	} else if shares {
		return p.inMemoryOrder(teams, count)
	}
	return Plan{WhyNot: pass.Refusal{Pos: heaviest.Pos, Why: why}}, Radices{}
}

const noContraction = "the loop's operands do not each have an index of their own"
