package team

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A scouting lets the items whose chains are very long start first, since the launch would otherwise end with one
// of them. Some extra groups, the scouts, come before the rest. Each of their threads looks at a run of
// neighbouring items and takes the first very long one, which that item's own thread then leaves out.
type scouting struct {
	loop    nest.Step  // the first that is shared
	measure nest.Steps // find its length, have no effect, and give the same whenever they run
}

// perScout is the length of such a run, which lies within a sub-group.
const perScout = 8

// planScouting returns nil unless the schedule and the kernel allow that.
func (k *kernel) planScouting(steps nest.Steps) *scouting {
	at := slices.IndexFunc(steps, func(s nest.Step) bool { return k.splits[s.Loop] != nil })
	if !k.Scouts || k.whole == nil || k.Members < perScout || k.splits[steps[at].Loop].chain == nil {
		return nil
	}
	s := &scouting{loop: steps[at]}
	needed := nest.Set(s.loop.Loop.Trips)
	if s.loop.Guard != nil {
		needed[s.loop.Guard.All] = true
	}
	s.measure = steps[:at].Slice(needed, func(s nest.Step) bool { return s.Loop != nil || s.Is(ir.OpCheck) })
	mayDiffer := func(s nest.Step) bool {
		return s.Loop != nil || !s.IsPure() && !s.Is(ir.OpCheck) && !s.Value.IsConstantLoad()
	}
	if slices.ContainsFunc(s.measure, mayDiffer) {
		return nil
	}
	return s
}

// scoutedTile is the items that a group stands for, so that there is a scout for every perScout other groups.
func (k *kernel) scoutedTile() int { return k.itemsPerGroup() * perScout / (perScout + 1) }

// placeScouted is place, for a launch whose first groups are scouts.
func (k *kernel) placeScouted() *nest.Instance {
	size, tile := k.itemsPerGroup(), k.scoutedTile()
	groupsOf := func(items int) *ir.Value { return k.With(ir.OpDivU, k.With(ir.OpAdd, k.Extent(0), items-1), items) }
	group, scouts := k.With(ir.OpDivU, k.Origin[0], tile), k.Op(ir.OpSub, groupsOf(tile), groupsOf(size))
	isScout := k.Op(ir.OpLtU, group, scouts)
	block := k.Select(isScout, group, k.Op(ir.OpSub, group, scouts))
	k.Origin[0] = k.With(ir.OpMul, block, size)
	in := k.place()

	own := in.Inner()
	own.Active = k.And(in.Active, k.Not(isScout), k.Op(ir.OpLtU, k.With(ir.OpDivU, block, perScout), scouts))
	ordinary := k.And(in.Active, k.Not(k.isFirstOfRun(k.areLong(own)[0])))
	taken := k.If(isScout, []*ir.Value{in.Item[0], ordinary}, func() []*ir.Value { return k.firstLong(in) })
	in.Item[0], in.Active = taken[0], taken[1]
	return in
}

// firstLong looks through a scout's run of items. It returns the first that is long, and whether there is one.
func (k *kernel) firstLong(in *nest.Instance) []*ir.Value {
	run := make([]*nest.Instance, perScout)
	for i := range run {
		run[i] = in.Inner()
		run[i].Item[0] = k.With(ir.OpAdd, k.With(ir.OpMul, in.Item[0], perScout), i)
		run[i].Active = k.Op(ir.OpLtU, run[i].Item[0], k.Extent(0))
	}
	item, found := in.Item[0], k.Const(ir.Bool, 0)
	for i, isLong := range slices.Backward(k.areLong(run...)) {
		item, found = k.Select(isLong, run[i].Item[0], item), k.Op(ir.OpOr, found, isLong)
	}
	return []*ir.Value{item, found}
}

// isFirstOfRun tells whether the thread is the first of its run for which a condition holds.
func (k *kernel) isFirstOfRun(cond *ir.Value) *ir.Value {
	run := k.Op(ir.OpShrU, k.Op(ir.OpBallot, cond), k.With(ir.OpAnd, k.Lane(), -perScout))
	return k.And(cond, k.Op(ir.OpEq, k.Op(ir.OpCtz, run), k.With(ir.OpAnd, k.Lane(), perScout-1)))
}

// areLong measures the loops of some items. If one would panic, none is long: it does so in its own group, and fails the launch.
func (k *kernel) areLong(items ...*nest.Instance) (long []*ir.Value) {
	k.Passed = k.Const(ir.Bool, 1)
	k.Run(k.scouting.measure, items...)
	for _, in := range items {
		trips := in.Of(k.scouting.loop.Loop.Trips)
		exceeds := k.Op(ir.OpLtU, k.Const(trips.Type, int64(k.InSubGroup)), trips)
		long = append(long, k.And(in.Active, k.Passed, in.Holds(k.scouting.loop.Guard), exceeds))
	}
	k.Passed = nil
	return long
}
