package team

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A chunk is the turns that a team takes at a time.
type chunk struct {
	*split
	item        *nest.Instance
	first, size *ir.Value // its first turn, and how many it has
}

// A turn is one that a member takes.
type turn struct {
	*nest.Instance
	number, place *ir.Value // in the loop, and in the chunk
}

// progress is what a shared loop carries from one chunk to the next.
type progress struct {
	first          *ir.Value // the chunk's first turn
	staged, buffer *ir.Value // how many terms wait for the chain, and where
	// The turns that are left: for the team, for the team that the thread serves, and for the longest.
	left, servedLeft, longestLeft *ir.Value

	chain      []*ir.Value
	reductions [][]*ir.Value // the member's part of each
}

func (p progress) values() []*ir.Value {
	counters := []*ir.Value{p.first, p.staged, p.buffer, p.left, p.servedLeft, p.longestLeft}
	return slices.Concat(counters, p.chain, slices.Concat(p.reductions...))
}

// with is the inverse of values, for a progress of the same form as p.
func (p progress) with(v []*ir.Value) progress {
	sizes := []int{len(p.chain)}
	for _, part := range p.reductions {
		sizes = append(sizes, len(part))
	}
	parts := cut(v[6:], sizes)
	return progress{v[0], v[1], v[2], v[3], v[4], v[5], parts[0], parts[1:]}
}

// shareLoop runs a loop on the team if runs holds, and returns its results.
func (k *kernel) shareLoop(s *split, in *nest.Instance, runs *ir.Value) map[*ir.Value]*ir.Value {
	k.Pos = s.Pos
	t, span := s.Trips.Type, k.Members*s.turns
	trips := k.Select(runs, in.Of(s.Trips), k.Const(t, 0))
	chain := k.startChain(s, in, trips)
	start := progress{first: k.Const(t, 0), staged: k.Int(0), buffer: k.Int(0),
		left: trips, servedLeft: chain.trips, longestLeft: chain.longest, chain: chain.state}
	for _, r := range s.reductions {
		start.reductions = append(start.reductions, k.start(r, in, t))
	}

	end := start.with(k.Repeat(start.values(), func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
		p := start.with(vars)
		takeChunk := func(left **ir.Value) *ir.Value {
			n := k.With(ir.OpMinU, *left, span)
			taken := edit.Resize(&k.Builder, n, ir.I32)
			*left = k.Op(ir.OpSub, *left, n)
			return taken
		}
		own, served := takeChunk(&p.left), takeChunk(&p.servedLeft)
		takeChunk(&p.longestLeft)
		chain.state = p.chain
		if c := (chunk{s, in, p.first, own}); k.overlaps(s) {
			chain.buffer, p.buffer = p.buffer, k.With(ir.OpXor, p.buffer, 1)
			chain.take(p.staged)
			chain.buffer = p.buffer
			k.stageChunk(c, chain, p.reductions)
		} else {
			k.runChunk(c, chain, served, p.staged, p.reductions)
		}
		p.first, p.staged, p.chain = k.With(ir.OpAdd, p.first, span), served, chain.state
		again := k.With(ir.OpNe, p.left, 0)
		if s.chain != nil && k.handsOver() {
			again = k.With(ir.OpNe, p.longestLeft, 0)
		} else if s.chain != nil && k.inSubGroup() && k.Members < k.u.Target.SubGroupSize {
			again = k.With(ir.OpNe, k.Op(ir.OpBallot, again), 0)
		}
		return p.values(), again
	}))
	if s.chain != nil && s.outputs == nil {
		chain.take(end.staged)
	}
	if s.chain != nil {
		k.meet() // before local memory is used again
	}
	results := k.results(s, in, chain, end.reductions)
	if k.u.Stoppable || s.checks || k.mayAbort && k.Layout == OnDemand {
		k.EndIfAborted(s.Results)
	}
	return results
}

// runChunk updates the chain, and the member's parts of the reductions. Unless stores wait for the
// chain, it lags by a chunk: it takes the terms that are staged while those of this one load.
func (k *kernel) runChunk(c chunk, chain *chain, served, staged *ir.Value, parts [][]*ir.Value) {
	lags := c.chain != nil && c.outputs == nil
	work := k.startPortion(c)
	if lags {
		chain.take(staged)
	}
	work.finish(parts)
	if lags {
		k.meet()
	}
	if c.chain != nil {
		work.stage(chain, k.inTeam)
		k.meet()
	}
	if c.outputs != nil {
		chain.take(served)
		k.meet()
		chain.collect(work.own)
		k.Run(c.after, nest.Instances(work.own)...)
	}
}

// stageChunk is the members' side of runChunk, where Adders are taking the last chunk from the other buffer.
func (k *kernel) stageChunk(c chunk, chain *chain, parts [][]*ir.Value) {
	updated := k.If(k.inTeam, slices.Concat(parts...), func() []*ir.Value {
		work := k.startPortion(c)
		work.finish(parts)
		work.stage(chain, nil)
		return slices.Concat(parts...)
	})
	for _, part := range parts {
		updated = updated[copy(part, updated):]
	}
	k.meet()
}

// A portion is a member's turns of a chunk, with their loads in flight.
type portion struct {
	*kernel
	chunk chunk
	own   []turn
	// All threads share the terms that the teams have in common, or else the first team stages them.
	common                  []turn
	stagesCommon            *ir.Value
	finishOwn, finishCommon func()
}

func (k *kernel) startPortion(c chunk) *portion {
	s := &portion{kernel: k, chunk: c, own: k.turnsOf(c, k.member, k.Members, c.turns)}
	if c.checks {
		k.Passed = k.Const(ir.Bool, 1)
	}
	s.finishOwn = k.startLoads(c.parallel, s.own)
	s.common, s.stagesCommon, s.finishCommon = s.own, k.With(ir.OpEq, k.team, 0), func() {}
	if k.mirrors && c.spreadsCommon() {
		each := max(1, c.turns/k.Teams)
		s.common = k.turnsOf(c, k.Thread, k.Members*k.Teams, each)
		s.stagesCommon = k.With(ir.OpLtU, k.Thread, k.Members*c.turns/each)
		s.finishCommon = k.startLoads(c.parallel.Slice(nest.Set(c.common...), nil), s.common)
	}
	return s
}

// finish computes the terms, and updates the member's parts of the reductions.
func (s *portion) finish(parts [][]*ir.Value) {
	s.finishOwn()
	s.finishCommon()
	s.runFolds(s.chunk, s.own, parts)
	if s.chunk.checks {
		s.replayIfFailed(s.chunk)
	}
}

func (s *portion) stage(chain *chain, cond *ir.Value) {
	chain.stage(cond, s.own, false)
	chain.stage(s.And(cond, s.stagesCommon), s.common, true)
}

// startLoads runs steps as far as their last load. The func that it returns runs the rest.
func (k *kernel) startLoads(steps nest.Steps, turns []turn) (finish func()) {
	loads, rest := steps.CutAfterLoads()
	k.Run(loads, nest.Instances(turns)...)
	return func() { k.Run(rest, nest.Instances(turns)...) }
}

// cut splits values into lists of these sizes.
func cut(values []*ir.Value, sizes []int) (parts [][]*ir.Value) {
	for _, n := range sizes {
		parts, values = append(parts, slices.Clone(values[:n])), values[n:]
	}
	return parts
}

// results gives every member what the loop leaves.
func (k *kernel) results(s *split, in *nest.Instance, chain *chain, parts [][]*ir.Value) map[*ir.Value]*ir.Value {
	results := map[*ir.Value]*ir.Value{}
	isUsed := func(x nest.Var) bool { return slices.Contains(s.Results, x.Next) }
	if slices.ContainsFunc(s.chain, isUsed) {
		for i, v := range chain.broadcast() {
			results[s.chain[i].Next] = v
		}
	}
	for i, r := range s.reductions {
		total := k.reduce(r, parts[i])
		for j, x := range r.vars {
			results[x.Next] = total[j]
		}
	}
	for _, x := range s.Vars {
		if x.Stride != nil {
			results[x.Next] = nest.Induction(&k.Builder, in.Of(x.Initial), in.Of(x.Stride), in.Of(s.Trips))
			results[x.Phi] = k.Op(ir.OpSub, results[x.Next], in.Of(x.Stride))
		}
	}
	return results
}

// turnsOf lists n turns of a chunk, for one of some threads. Its runs of neighbours lie between those of the others.
func (k *kernel) turnsOf(c chunk, thread *ir.Value, threads, n int) (turns []turn) {
	run := min(c.run, n)
	own := k.With(ir.OpMul, thread, run)
	first := k.Op(ir.OpAdd, c.first, edit.Resize(&k.Builder, own, c.first.Type))
	var active *ir.Value
	for i := range n {
		ahead := i/run*run*threads + i%run
		t := turn{c.item.Inner(), k.With(ir.OpAdd, first, ahead), k.With(ir.OpAdd, own, ahead)}
		if i%c.alike == 0 {
			active = k.Op(ir.OpLtS, t.place, c.size)
		}
		t.Active, t.Writer = active, nil
		for _, x := range c.Vars {
			if x.Stride != nil {
				stride := t.Of(x.Stride)
				start := nest.Induction(&k.Builder, t.Of(x.Initial), stride, first)
				t.Set(x.Phi, k.Op(ir.OpAdd, start, k.With(ir.OpMul, stride, ahead)))
			}
		}
		turns = append(turns, t)
	}
	return turns
}

func (k *kernel) runFolds(c chunk, turns []turn, parts [][]*ir.Value) {
	for run := range slices.Chunk(turns, c.alike) {
		before := slices.Clone(parts)
		for _, t := range run {
			for i, r := range c.reductions {
				for j, x := range r.vars {
					t.Set(x.Phi, parts[i][j])
				}
			}
			k.Run(c.folds, t.Instance)
			for i, r := range c.reductions {
				parts[i] = k.fold(r, parts[i], t.Instance, t.number)
			}
		}
		for i, part := range parts {
			for j := range part {
				part[j] = k.Select(run[0].Active, part[j], before[i][j])
			}
		}
	}
}

// replayIfFailed makes a member that saw a check fail run the loop from its start, as Go
// would but without storing. It so reports the item's first failure, whoever had that turn.
func (k *kernel) replayIfFailed(c chunk) {
	passed := k.Passed
	k.Passed = nil
	edit.Require(&k.Builder, passed, k.replay(c.split, c.item))
}

// replay returns a block that does so.
func (k *kernel) replay(s *split, item *nest.Instance) *ir.Block {
	rest, failed, in := k.Block, k.Block.Func.NewBlock(), item.Inner()
	in.Active, in.Writer = nil, k.Const(ir.Bool, 0)
	k.Block = failed
	k.Run(nest.Steps{{Loop: s.Loop}}, in)
	k.Block.Exit = ir.ExitAbort
	k.Block = rest
	return failed
}
