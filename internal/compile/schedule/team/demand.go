package team

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// shareIfLong balances rows of uneven length. The whole group takes the very long ones first, since the launch
// may have to wait for them. Each thread then runs its own item's loop if that is short, and each sub-group takes the rest.
func (k *kernel) shareIfLong(s nest.Step, in *nest.Instance) {
	split, active := k.splits[s.Loop], in.Active
	trips := in.Of(split.Trips)
	exceeds := func(n int) *ir.Value { return k.Op(ir.OpLtU, k.Const(trips.Type, int64(n)), trips) }
	long := k.And(active, in.Holds(s.Guard), k.assumptions(split, in), exceeds(k.Alone))
	var results []*ir.Value
	for _, v := range split.Results {
		results = append(results, k.Const(v.Type, 0))
	}
	forSubGroup := long
	if k.whole != nil {
		results = k.whole.shareInGroup(k.whole.splits[s.Loop], in, k.And(long, exceeds(k.InSubGroup)), results)
		forSubGroup = k.And(long, k.Not(exceeds(k.InSubGroup)))
	}
	results = k.shareInSubGroup(split, in, forSubGroup, results)

	in.Active = k.And(active, k.Not(long))
	k.Run(nest.Steps{s}, in)
	in.Active = active
	for i, v := range split.Results {
		in.Set(v, k.Select(long, results[i], in.Of(v)))
	}
}

// shareInSubGroup runs the loop of each lane that wants it, and updates that lane's results.
func (k *kernel) shareInSubGroup(split *split, in *nest.Instance, wants *ir.Value, results []*ir.Value) []*ir.Value {
	state := append([]*ir.Value{k.Op(ir.OpBallot, wants)}, results...)
	return k.If(k.With(ir.OpNe, state[0], 0), state, func() []*ir.Value {
		return k.Repeat(state, func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
			owner, waiting := k.Op(ir.OpCtz, vars[0]), k.withoutLowestBit(vars[0])
			inputs := k.Shuffle(owner, k.ownInputs(split, in)...)
			results := k.shareFor(split, in, inputs, k.Op(ir.OpEq, k.member, owner), vars[1:])
			return append([]*ir.Value{waiting}, results...), k.With(ir.OpNe, waiting, 0)
		})
	})[1:]
}

// shareInGroup does the same for the threads of a group. Lane i of every sub-group holds which lanes of sub-group i wait.
func (k *kernel) shareInGroup(split *split, in *nest.Instance, wants *ir.Value, results []*ir.Value) []*ir.Value {
	lanes := k.u.Target.SubGroupSize
	subGroup, lane := k.Split(k.Thread, lanes)
	subGroups := k.Members / lanes
	mask := ir.I32
	if lanes > 32 {
		mask = ir.I64
	}
	ballot := edit.Resize(&k.Builder, k.Op(ir.OpBallot, wants), mask)
	k.meet() // local memory may have been a sub-group's own
	k.publish(k.With(ir.OpEq, lane, 0), k.Index(k.scratch, subGroup, wordBytes), []*ir.Value{ballot})
	waiting := k.LoadLocal(k.Index(k.scratch, k.With(ir.OpAnd, lane, subGroups-1), wordBytes), mask)
	waiting = k.Select(k.With(ir.OpLtU, lane, subGroups), waiting, k.Const(mask, 0))
	k.meet()

	withWaiters := func(waiting *ir.Value) *ir.Value { return k.Op(ir.OpBallot, k.With(ir.OpNe, waiting, 0)) }
	state := append([]*ir.Value{waiting, withWaiters(waiting)}, results...)
	return k.If(k.With(ir.OpNe, state[1], 0), state, func() []*ir.Value {
		return k.Repeat(state, func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
			first := k.Op(ir.OpCtz, vars[1])
			owner := k.Op(ir.OpAdd, k.With(ir.OpMul, first, lanes), k.Op(ir.OpCtz, k.Shuffle(first, vars[0])[0]))
			isOwner, inputs := k.Op(ir.OpEq, k.Thread, owner), k.ownInputs(split, in)
			k.publish(isOwner, k.scratch, inputs)
			inputs = k.fetch(k.scratch, inputs)
			k.meet()
			results := k.shareFor(split, in, inputs, isOwner, vars[2:])
			waiting := k.Select(k.Op(ir.OpEq, lane, first), k.withoutLowestBit(vars[0]), vars[0])
			next := append([]*ir.Value{waiting, withWaiters(waiting)}, results...)
			return next, k.With(ir.OpNe, next[1], 0)
		})
	})[2:]
}

func (k *kernel) withoutLowestBit(x *ir.Value) *ir.Value {
	return k.Op(ir.OpAnd, x, k.With(ir.OpSub, x, 1))
}

// loopInputs is what a loop takes from earlier steps. The threads that help with it may have skipped
// those, or have no item at all, so they cannot use their own values even where all items would agree.
type loopInputs struct {
	sent     []*ir.Value // by the item's thread
	repeated nest.Steps  // compute the rest, from parameters alone
}

func inputsOf(l *nest.Loop, steps nest.Steps) loopInputs {
	own := nest.Set()
	for _, s := range steps {
		if !s.IsPure() || s.Is(ir.OpGlobalID) {
			maps.Copy(own, nest.Set(s.Outputs()...))
		}
	}
	steps.Tainted(own)
	needed := nest.Set(slices.Collect(nest.Step{Loop: l}.Inputs)...)
	sent := thread.Sorted(needed, func(v *ir.Value) bool { return own[v] })
	maps.DeleteFunc(needed, func(v *ir.Value, _ bool) bool { return own[v] })
	return loopInputs{sent, steps.Slice(needed, nil)}
}

// ownInputs lists the thread's item, and then the values that it sends.
func (k *kernel) ownInputs(split *split, in *nest.Instance) []*ir.Value {
	return append([]*ir.Value{in.Item[0]}, in.OfEach(split.inputs.sent)...)
}

// shareFor runs on the whole team the loop of the thread whose inputs are given, and updates that thread's results.
func (k *kernel) shareFor(split *split, in *nest.Instance, inputs []*ir.Value, isOwner *ir.Value, results []*ir.Value) []*ir.Value {
	theirs := in.Inner()
	theirs.Item[0] = inputs[0]
	for i, v := range split.inputs.sent {
		theirs.Set(v, inputs[1+i])
	}
	k.Run(split.inputs.repeated, theirs)
	if split.Has(mayRace) {
		k.meet()
		defer k.meet()
	}
	shared, updated := k.shareLoop(split, theirs, nil), make([]*ir.Value, len(results))
	for i, v := range split.Results {
		updated[i] = k.Select(isOwner, shared[v], results[i])
	}
	return updated
}

// planWhole prepares the team that is the whole group, if very long loops are to have one.
func (k *kernel) planWhole(survey *Survey) {
	if k.Layout != OnDemand || k.InSubGroup == 0 || k.Teams > k.Members {
		return
	}
	whole := Schedule{Layout: Along, Members: k.Members * k.Teams, Teams: 1, Turns: k.Turns}
	k.whole = &kernel{Schedule: whole, u: k.u, perItem: k.perItem, mayAbort: k.mayAbort, splits: map[*nest.Loop]*split{}}
	for _, s := range survey.Steps {
		if k.splits[s.Loop] == nil {
			continue
		}
		split, _ := survey.split(s.Loop)
		k.whole.splits[s.Loop], split.inputs = split, k.splits[s.Loop].inputs
		k.whole.shareTerms(split, false)
		k.whole.pace(split, survey.Probe)
		words := max(k.Teams, 1+len(split.inputs.sent))
		k.whole.teamBytes = max(k.whole.teamBytes, k.whole.scratchBytes(split), int64(words*wordBytes))
	}
}
