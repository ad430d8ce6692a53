package team

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// ShortLoop is the most turns of a loop that lanes do not share if they can share the loop around it.
const ShortLoop = 32

// applyLanes is Apply for a team that is one vector. A CPU computes once what is the same in all lanes, so outside
// the shared loops every lane runs all of the item's code, even its stores. Those loops may then lie in others.
func (k *kernel) applyLanes(f *ir.Func, survey *Survey) error {
	steps := survey.Steps
	k.splits = map[*nest.Loop]*split{}
	if refusal := k.planLanes(survey, steps); len(k.splits) == 0 {
		return cmp.Or(refusal, thread.Refuse(f.Pos, "it has no loop to share"))
	}
	for _, s := range k.splits {
		k.u.LocalBytes = max(k.u.LocalBytes, k.rowBytes(s, s.own))
	}
	k.Emitter = thread.NewEmitter(k.u, f, k.Members, [3]int{1, 1, 1})
	k.InLockstep()
	k.team, k.member, k.leader = k.Int(0), k.Thread, k.With(ir.OpEq, k.Thread, 0)
	k.scratch = k.scratchOf(k.team)
	item := &nest.Instance{Item: k.Origin}
	if steps.Has(func(v *ir.Value) bool { return writes(v) && v.Op != ir.OpStore }) {
		item.Writer = k.leader
	}
	k.runLanes(steps, item)
	k.Block.Return()
	return nil
}

// planLanes splits the innermost loops that are long. It says why it left one, if it did.
func (k *kernel) planLanes(survey *Survey, steps nest.Steps) (refusal error) {
	isLongLoop := func(s nest.Step) bool { return s.Loop != nil && isLong(s.Loop, survey.Probe) }
	for _, s := range steps.Filter(func(s nest.Step) bool { return s.Loop != nil }) {
		if slices.ContainsFunc(slices.Collect(s.Loop.All), isLongLoop) {
			refusal = cmp.Or(refusal, k.planLanes(survey, s.Loop.Steps))
			continue
		}
		split, err := survey.split(s.Loop)
		if refusal = cmp.Or(refusal, err); err == nil {
			k.splits[s.Loop] = split
			k.shareTerms(split, false)
			k.paceLanes(split, survey.Probe)
			k.remark(split)
		}
	}
	return refusal
}

// isLoaded reports whether a trip count comes from memory of which the launch has no summary.
func isLoaded(trips *ir.Value) bool {
	const depth = 12
	_, known := analysis.Evaluate(trips, func(v *ir.Value) (int64, bool) { return 1, v.Op != ir.OpLoad || v.Imm != 0 }, depth)
	return !known
}

// runLanes writes the item's code, or one turn of a loop around shared ones.
func (k *kernel) runLanes(steps nest.Steps, in *nest.Instance) {
	for {
		n := slices.IndexFunc(steps, k.holdsShared)
		if n < 0 {
			k.Run(steps, in)
			return
		}
		k.Run(steps[:n], in)
		l := steps[n].Loop
		for i, v := range k.If(in.Holds(steps[n].Guard), nil, func() []*ir.Value { return k.loopInLanes(l, in.Inner()) }) {
			in.Set(l.Results[i], v)
		}
		steps = steps[n+1:]
	}
}

// loopInLanes writes a loop that is shared, or that holds one, and returns its results.
func (k *kernel) loopInLanes(l *nest.Loop, in *nest.Instance) []*ir.Value {
	inTurn := func() []*ir.Value {
		k.Iterate(l, in, k.runLanes)
		return in.OfEach(l.Results)
	}
	s := k.splits[l]
	if s == nil {
		return inTurn()
	}
	var results []*ir.Value
	holds, shared := k.assumptions(s, in), in.Inner()
	if holds != nil {
		results = k.If(k.Not(holds), nil, inTurn)
	}
	return k.If(holds, results, func() (results []*ir.Value) {
		k.meet()
		defer k.meet()
		final := k.shareInLanes(s, shared)
		for _, v := range l.Results {
			results = append(results, final[v])
		}
		return results
	})
}

// shareInLanes is shareLoop for a CPU. Masks are dear there, so whole chunks have a loop of their own.
//
//	for k := range n { body(k) }
//	=>
//	for k := 0; k < n&^31; k += 32 { body(k+lane) }; if k+lane < n { body(k+lane) }
func (k *kernel) shareInLanes(s *split, in *nest.Instance) map[*ir.Value]*ir.Value {
	k.Pos = s.Pos
	t, trips := s.Trips.Type, in.Of(s.Trips)
	chain := k.startChain(s, in, trips)
	state, sizes := slices.Clone(chain.state), []int{len(chain.state)}
	for _, r := range s.reductions {
		part := k.start(r, in, t)
		state, sizes = append(state, part...), append(sizes, len(part))
	}
	if s.checks {
		k.Failed = k.replay(s, in)
		defer func() { k.Failed = nil }()
	}

	single := *s
	single.turns, single.run, single.alike = 1, 1, 1
	run := func(c chunk, state []*ir.Value) []*ir.Value {
		parts := cut(state, sizes)
		chain.state = parts[0]
		k.runInLanes(c, chain, parts[1:])
		return slices.Concat(chain.state, slices.Concat(parts[1:]...))
	}
	first, paces := k.Const(t, 0), []*split{s, &single}
	if s.turns == 1 {
		paces = paces[:1]
	}
	for _, pace := range paces {
		span := k.Members * pace.turns
		end := k.With(ir.OpAnd, trips, -span)
		state = k.If(k.Op(ir.OpNe, first, end), state, func() []*ir.Value {
			return k.Repeat(append([]*ir.Value{first}, state...), func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
				state := run(chunk{pace, in, vars[0], k.Int(span)}, vars[1:])
				next := k.With(ir.OpAdd, vars[0], span)
				return append([]*ir.Value{next}, state...), k.Op(ir.OpNe, next, end)
			})[1:]
		})
		first = end
	}
	left := edit.Resize(&k.Builder, k.With(ir.OpAnd, trips, k.Members-1), ir.I32)
	state = k.If(k.With(ir.OpNe, left, 0), state, func() []*ir.Value { return run(chunk{&single, in, first, left}, state) })

	parts := cut(state, sizes)
	chain.state = parts[0]
	return k.results(s, in, chain, parts[1:])
}

// runInLanes updates the chain and the lanes' parts of the reductions. A chunk of constant size is whole.
func (k *kernel) runInLanes(c chunk, chain *chain, parts [][]*ir.Value) {
	turns := k.turnsOf(c, k.member, k.Members, c.turns)
	for i := 0; i < len(turns) && c.size.IsConst(); i++ {
		turns[i].Active = nil
	}
	k.Run(c.parallel, nest.Instances(turns)...)
	k.runFolds(c, turns, parts)
	if c.chain == nil {
		return
	}
	chain.stage(nil, turns, false)
	k.meet()
	block := 1
	if c.size.IsConst() {
		block = min(k.Members, 8)
	}
	chain.state = k.Count(k.Int(0), c.size, block, chain.state, func(place *ir.Value, state []*ir.Value) []*ir.Value {
		for i := range block {
			state = chain.takeBlock(k.With(ir.OpAdd, place, i), 1, state)
		}
		return state
	})
	k.meet()
	chain.collect(turns)
	k.Run(c.after, nest.Instances(turns)...)
}

// paceLanes gives a lane a word of each row, if the loop moves only narrow cells. Those then need no widening to be
// copied or multiplied. Instructions that convert binary16 widen it as they load.
func (k *kernel) paceLanes(s *split, probe nest.Probe) {
	const wordBytes, mostCode = 4, 100
	widest := int64(0)
	for v := range s.Values {
		if v.Op.IsMemory() {
			step := probe.AlongTurns(s.Loop, v.Args[0])
			widest = max(widest, step, -step)
		}
	}
	s.turns = 1
	gains := s.chain == nil && s.Cost() <= mostCode && !s.Has(analysis.Is(ir.OpFromHalf, ir.OpToHalf, ir.OpCheck))
	if gains && (widest == 1 || widest == 2) {
		s.turns = min(k.Turns, int(wordBytes/widest))
	}
	s.run, s.alike = s.turns, s.turns
}
