package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/nest"
)

// shareIfLong balances rows of uneven length. Each thread runs its own item's loop
// if that is short. The sub-group then takes the long ones, one after another.
func (k *kernel) shareIfLong(s nest.Step, in *nest.Instance) {
	split, active := k.splits[s.Loop], in.Active
	trips := in.Of(split.Trips)
	long := k.And(active, in.Holds(s.Guard), k.assumptions(split, in),
		k.Op(ir.OpLtU, k.Const(trips.Type, int64(k.Alone)), trips))
	in.Active = k.And(active, k.Not(long))
	k.Run(nest.Steps{s}, in)
	in.Active = active

	state := []*ir.Value{k.Op(ir.OpBallot, long)}
	for _, v := range split.Results {
		state = append(state, in.Of(v))
	}
	state = k.If(k.With(ir.OpNe, state[0], 0), state, func() []*ir.Value {
		return k.Repeat(state, func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
			waiting := vars[0]
			owner := k.Op(ir.OpCtz, waiting)
			next := []*ir.Value{k.Op(ir.OpAnd, waiting, k.With(ir.OpSub, waiting, 1))}
			results := k.shareFor(split, owner, in)
			for i, v := range split.Results {
				next = append(next, k.Select(k.Op(ir.OpEq, k.member, owner), results[v], vars[1+i]))
			}
			return next, k.With(ir.OpNe, next[0], 0)
		})
	})
	for i, v := range split.Results {
		in.Set(v, state[1+i])
	}
}

// shareFor runs the loop of one lane's item on the whole sub-group.
func (k *kernel) shareFor(split *split, owner *ir.Value, in *nest.Instance) map[*ir.Value]*ir.Value {
	inputs := nest.Set(slices.Collect(nest.Step{Loop: split.Loop}.Inputs)...)
	theirs := in.Inner()
	theirs.Item[0] = k.Shuffle(owner, in.Item[0])[0]
	for _, v := range thread.Sorted(inputs, func(v *ir.Value) bool { return k.perItem[v] != 0 }) {
		theirs.Set(v, k.Shuffle(owner, in.Of(v))[0])
	}
	if !split.Has(mayRace) {
		return k.shareLoop(split, theirs, nil)
	}
	k.meet()
	defer k.meet()
	return k.shareLoop(split, theirs, nil)
}
