// Package team is the schedule that gives an item several threads, for launches
// whose items are few or whose loops are long.
//
// The members of a team all run the item's code, and so all hold its variables,
// but only the first, the leader, stores. They share out the turns of each loop that allows it:
//
//	for k := range n {            for k := member; k < n; k += members {
//		top = max(top, x[k])          top = max(top, x[k])
//		sum += x[k] * y[k]            local[k] = x[k], y[k]
//	}                                 barrier; one thread adds local's terms in order; barrier
//	                              }
//	                              top = max of all members' top; sum = that thread's sum
//
// Float sums so keep Go's order, while their terms are loaded side by side.
package team

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/target"
)

// Schedule is the size and the layout of the teams. Its numbers are powers of two.
type Schedule struct {
	Layout  Layout
	Members int // of a team
	Teams   int // in a group
	Turns   int // that a member takes at a time
	// Resident, unless it is 0, is how many groups a compute unit should have registers for.
	Resident int
	// Adders adds a sub-group that only takes the chains of the group's teams, while those stage the next terms.
	// That suits a launch which has to wait for its chains.
	Adders bool
	// For OnDemand, these are the most turns that a thread takes by itself, and that its sub-group takes, unless that is 0.
	Alone, InSubGroup int
	// Scouts lets the items whose loops are longer than that start first, if those have a chain.
	Scouts bool
}

// Layout says which threads make up a team.
type Layout uint8

const (
	// Along makes neighbouring threads take neighbouring turns, as along a row. The teams of a group meet at its barrier.
	Along Layout = iota
	// Within is Along for teams that each lie within a sub-group, and do not wait for the other sub-groups.
	Within
	// Across makes them take neighbouring items, as across the columns of a matrix.
	Across
	// OnDemand gives each thread an item of its own, and a team for a loop that turns out long: its sub-group, or its group.
	OnDemand
	// Lanes is for a CPU. A group is one team, whose members are the lanes of a vector.
	Lanes
)

func (s Schedule) String() string {
	if s.Layout == OnDemand {
		return fmt.Sprintf("a thread takes an item, and %d threads share each long loop", s.Members)
	} else if s.Layout == Lanes {
		return fmt.Sprintf("%d lanes share an item's loops", s.Members)
	}
	return fmt.Sprintf("%d threads share an item's loops, and a group takes %d items", s.Members, s.Teams)
}

// Suits reports whether a target has the groups and sub-groups that the schedule needs.
func (s Schedule) Suits(t *target.Target) bool {
	threads := s.threads(t)
	switch {
	case threads > min(t.MaxGroupSize, t.MaxGroupDims[0]):
		return false
	case s.Adders && (s.Teams > t.SubGroupSize || s.inSubGroup()):
		return false
	case s.Layout == OnDemand:
		return s.Members == t.SubGroupSize
	case s.Layout == Lanes:
		return s.Teams == 1 && thread.FitsVector(t, s.Members)
	}
	return threads%t.SubGroupSize == 0 && (s.Layout != Within || s.Members <= t.SubGroupSize)
}

func (s Schedule) threads(t *target.Target) int {
	if s.Adders {
		return s.Members*s.Teams + t.SubGroupSize
	}
	return s.Members * s.Teams
}

func (Schedule) Phase() pass.Phase { return pass.AfterHoisting }

// kernel is the state of one Apply.
type kernel struct {
	Schedule
	*thread.Emitter
	u      *pass.Unit
	splits map[*nest.Loop]*split
	// perItem tells what differs between items.
	perItem nest.Flow
	// mirrors means that a team beyond the range runs its group's first item again, with no effect, and so can load for others.
	mirrors  bool
	mayAbort bool
	nested   bool      // the code in hand lies in a loop
	whole    *kernel   // for OnDemand, the team that is the whole group, or nil
	scouting *scouting // for OnDemand, or nil

	team, member *ir.Value // the thread's place in its group
	leader       *ir.Value
	// inTeam is nil unless there are Adders. They have the numbers of the group's first threads, and no item.
	inTeam *ir.Value
	// Each team has some bytes of local memory, and the terms that all have in common follow those.
	scratch, commonScratch *ir.Value
	teamBytes              int64
	// unsynced are the accesses since the team last met that another member could race with.
	unsynced []*ir.Value
}

// Apply rewrites the kernel, or says why it cannot and leaves it as it is.
func (s Schedule) Apply(u *pass.Unit) error {
	f := u.Func.Clone()
	if err := admit(f); err != nil {
		return err
	}
	if !u.Target.Lanes {
		peelToAlign(u, f)
	}
	survey := NewSurvey(u, f)
	steps := survey.Steps
	if !u.Target.Lanes { // a CPU's caches hold a row
		survey.recompute(f)
	}
	mayAbort := u.Stoppable || steps.Has(analysis.Is(ir.OpCheck))
	k := &kernel{Schedule: s, u: u, perItem: thread.ByItem(steps), mayAbort: mayAbort}
	if s.Layout == Lanes {
		return k.applyLanes(f, survey)
	} else if err := k.plan(survey); err != nil {
		return err
	}
	k.planWhole(survey)
	var common int64
	for _, split := range k.splits {
		k.teamBytes, common = max(k.teamBytes, k.scratchBytes(split)), max(common, k.stagedBytes(split, split.common))
	}
	u.LocalBytes = int64(s.Teams)*k.teamBytes + common
	if k.whole != nil {
		u.LocalBytes = max(u.LocalBytes, k.whole.teamBytes)
	}
	if u.LocalBytes > int64(min(u.Target.Costs.TileBytes, u.Target.LocalBytes)) {
		return thread.Refuse(f.Pos, "its terms do not fit in local memory")
	}
	tile, place := k.itemsPerGroup(), k.place
	if k.scouting = k.planScouting(steps); k.scouting != nil {
		tile, place = k.scoutedTile(), k.placeScouted
	}
	k.Emitter = thread.NewEmitter(u, f, s.threads(u.Target), [3]int{tile, 1, 1})
	f.Kernel.MinGroups = s.Resident
	if members := s.Members * s.Teams; s.Adders {
		k.inTeam, k.Thread = k.With(ir.OpLtU, k.Thread, members), k.With(ir.OpRemU, k.Thread, members)
	}
	item := place()
	k.scratch, k.commonScratch = k.scratchOf(k.team), k.scratchOf(k.Int(s.Teams))
	if k.whole != nil {
		k.whole.Emitter, k.whole.scratch = k.Emitter, k.scratchOf(k.Int(0))
		k.whole.place()
	}
	k.run(steps, item)
	k.Block.Return()
	return nil
}

// admit refuses what the members of a team cannot each do for themselves, nor leave to the leader.
func admit(f *ir.Func) error {
	uses := f.UseCounts()
	for v := range f.Values {
		if v.Op == ir.OpAlloca {
			return thread.Refuse(v.Pos, "each thread would need the item's variable %s", v.Text)
		} else if v.Op.Effect() == ir.Syncs && (!v.Op.IsAtomicUpdate() || uses[v.ID] > 0) {
			return thread.Refuse(v.Pos, "the item uses what an atomic operation gives")
		}
	}
	return nil
}

func (s Schedule) itemsPerGroup() int {
	if s.Layout == OnDemand {
		return s.Members * s.Teams
	}
	return s.Teams
}

// inSubGroup reports whether a team lies within one sub-group.
func (s Schedule) inSubGroup() bool { return s.Layout != Along && s.Layout != Across }

func (k *kernel) meetsOtherTeams() bool { return !k.inSubGroup() && k.Teams > 1 }

// handsOver reports whether a chain is taken by a thread of another team, or of none.
func (k *kernel) handsOver() bool { return k.meetsOtherTeams() || k.Adders }

func (k *kernel) scratchOf(team *ir.Value) *ir.Value {
	return k.Index(k.Const(ir.Ptr, launch.LocalBase), team, k.teamBytes)
}

// place finds the thread's team and its item.
func (k *kernel) place() *nest.Instance {
	k.team, k.member = k.Split(k.Thread, k.Members)
	if k.Layout == Across {
		k.member, k.team = k.Split(k.Thread, k.Teams)
	}
	k.leader = k.And(k.With(ir.OpEq, k.member, 0), k.inTeam)
	in := &nest.Instance{Item: k.Origin, Writer: k.leader}
	if k.Layout == OnDemand {
		in.Item[0], in.Writer = k.ItemAt(0, k.Thread), nil
	} else {
		in.Item[0] = k.ItemAt(0, k.team)
	}
	if inRange := k.Op(ir.OpLtS, in.Item[0], k.Extent(0)); k.mirrors {
		in.Item[0], in.Writer = k.Select(inRange, in.Item[0], k.Origin[0]), k.And(k.leader, inRange)
	} else if k.itemsPerGroup() > 1 {
		in.Active = inRange
	}
	in.Active = k.And(in.Active, k.inTeam)
	return in
}

// run writes the item's code. Every thread takes the same path through it, but within loops that are not shared.
func (k *kernel) run(steps nest.Steps, in *nest.Instance) {
	for len(steps) > 0 {
		// A stretch without side effects runs in one piece, so that the arms of its branches stay whole.
		n := slices.IndexFunc(steps, func(s nest.Step) bool { return s.Loop != nil || writes(s.Value) })
		if n < 0 {
			n = len(steps)
		}
		stretch := steps[:max(n, 1)]
		if k.Layout != OnDemand {
			k.order(stretch)
		}
		switch s := stretch[0]; {
		case k.splits[s.Loop] != nil && k.Layout == OnDemand:
			k.shareIfLong(s, in)
		case k.splits[s.Loop] != nil && k.nested:
			k.shareNested(s, in)
		case k.splits[s.Loop] != nil:
			k.share(steps, in)
		case k.holdsShared(s):
			k.goRound(s, in)
		case s.Loop != nil:
			k.runUnshared(s, in)
		default:
			k.Run(stretch, in)
		}
		steps = steps[len(stretch):]
	}
}

// runUnshared runs a loop on every member, or on the leader alone if it writes.
func (k *kernel) runUnshared(s nest.Step, in *nest.Instance) {
	active := in.Active
	if s.Loop.Has(writes) {
		in.Active = k.And(active, in.Writer)
	}
	k.Run(nest.Steps{s}, in)
	in.Active = active
}

func writes(v *ir.Value) bool {
	return v.Op.Effect() == ir.Writes || v.Op.Effect() == ir.Syncs || v.Op == ir.OpPrint
}

// mayRace reports whether v touches memory that the kernel writes.
func mayRace(v *ir.Value) bool {
	return v.Op.IsMemory() && !v.Access.IsReadOnly() || v.Msg.HasText()
}

// order makes the team meet before some steps, if they could race with what another member has done.
func (k *kernel) order(steps nest.Steps) {
	races := func(v *ir.Value) bool {
		return mayRace(v) && slices.ContainsFunc(k.unsynced, func(w *ir.Value) bool { return conflict(k.u, v, w) })
	}
	if steps.Has(races) {
		k.meet()
		k.unsynced = nil
	}
	for v := range steps.Values {
		if mayRace(v) {
			k.unsynced = append(k.unsynced, v)
		}
	}
}

// meet waits for the team, and orders its memory.
func (k *kernel) meet() {
	if k.inSubGroup() {
		k.Op(ir.OpSubBarrier)
	} else {
		k.Op(ir.OpBarrier)
	}
}

// wordBytes is the room in local memory for a value that threads exchange.
const wordBytes = 8

// publish stores values if a condition holds, and waits for the team.
func (k *kernel) publish(cond, address *ir.Value, values []*ir.Value) {
	k.If(cond, nil, func() []*ir.Value {
		for i, v := range values {
			k.StoreLocal(k.Offset(address, int64(i*wordBytes)), v)
		}
		return nil
	})
	k.meet()
}

// fetch loads what was published.
func (k *kernel) fetch(address *ir.Value, like []*ir.Value) (values []*ir.Value) {
	for i, v := range like {
		values = append(values, k.LoadLocal(k.Offset(address, int64(i*wordBytes)), v.Type))
	}
	return values
}

// share runs the first step, a loop, on the whole team. If that loop does not count
// as its split assumes, the leader runs all the steps alone, and the team is then idle.
func (k *kernel) share(steps nest.Steps, in *nest.Instance) {
	s := steps[0]
	split := k.splits[s.Loop]
	if holds := k.assumptions(split, in); holds != nil {
		if k.unsynced != nil {
			k.meet()
		}
		alone, valid := in.Inner(), holds
		if runs := in.Holds(s.Guard); runs != nil {
			valid = k.Op(ir.OpOr, k.Not(runs), holds)
		}
		alone.Active, alone.Writer = nil, nil
		k.If(k.And(in.Active, in.Writer, k.Not(valid)), nil, func() []*ir.Value {
			k.Run(steps, alone)
			return nil
		})
		in.Active = k.And(in.Active, valid)
	}
	for v, result := range k.shareLoop(split, in, k.And(in.Active, in.Holds(s.Guard))) {
		in.Set(v, result)
	}
}
