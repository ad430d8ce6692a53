package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// voteAtBarriers turns the kernel into a state machine around one barrier,
// which every item reaches equally often however it ends:
//
//	for state, flag := start, 0; ; flag ^= 1 {
//		state = run(state) // to its next barrier; an abort raises flags[flag]
//		barrier
//		if state == done || flags[flag] {
//			return
//		}
//	}
//
// The two flags take turns, so that an item which fails after a barrier does
// not race with one that still reads the vote on that barrier.
func voteAtBarriers(f *ir.Func) {
	latches := detours(f)
	resumes := splitAtBarriers(f)
	start := f.Entry().Split(prologue(f.Entry()))
	f.Entry().Jump(start)
	var ends []*ir.Block
	for _, b := range f.Blocks {
		if len(b.Succs) == 0 {
			ends = append(ends, b)
		}
	}
	states := slices.Concat([]*ir.Block{start}, resumes, latches)
	variables := liveAcross(f, states[1:])

	round, dispatch, meet, stop := f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	flag, roundState := round.NewPhi(ir.I32), round.NewPhi(ir.I32)
	state, meetState := dispatch.NewPhi(ir.I32), meet.NewPhi(ir.I32)
	enter := func(from *ir.Block, phi, value *ir.Value) {
		from.Jump(phi.Block)
		phi.Args = append(phi.Args, value)
	}
	enter(round, state, roundState)
	before := map[*ir.Block]*ir.Block{}
	for i, to := range states {
		from, phi := to.Preds[0], meetState
		if to == start {
			phi = roundState
		} else if i > len(resumes) {
			phi = state
		}
		to.RemovePred(from)
		enter(from, phi, f.Const(ir.I32, int64(i)))
		before[from] = to
	}
	const done = -1
	for _, end := range ends {
		if b := at(end); end.Exit != ir.ExitReturn {
			b.Memory(ir.OpAtomicStore, flagCell, flag, b.i32(1))
		}
		enter(end, meetState, f.Const(ir.I32, done))
		before[end] = stop
	}
	branchOn(dispatch, state, states, 0)

	b, next := at(meet), f.NewBlock()
	b.Op(ir.OpBarrier)
	failed := b.imm(ir.OpNe, b.Memory(ir.OpLoad, flagCell, flag), 0)
	meet.Branch(b.Op(ir.OpOr, failed, b.imm(ir.OpEq, meetState, done)), stop, next)
	stop.Return()
	flag.Args = []*ir.Value{b.i32(0), at(next).imm(ir.OpXor, flag, flagBytes)}
	enter(next, roundState, meetState)

	for _, v := range variables {
		v.reconnect(before)
	}
	dropTrivialPhis(f)
	clearFlags(f)
}

// prologue counts the values that can stay before the loop. A load may not,
// since PoCL would repeat it after a barrier rather than keep its result.
func prologue(entry *ir.Block) int {
	if n := slices.IndexFunc(entry.Values, func(v *ir.Value) bool { return v.Op.IsMemory() && v.Access.Flags&ir.ReadOnly == 0 }); n >= 0 {
		return n
	}
	return len(entry.Values)
}

// detours returns a new, empty block on each back edge of a loop that can go
// round without passing its barriers. Such a loop would gain a second way in
// when it is resumed, so it goes round through the state machine instead.
func detours(f *ir.Func) (latches []*ir.Block) {
	var edges [][2]*ir.Block
	for _, loop := range f.Flow().Loops {
		if !slices.ContainsFunc(loop.Blocks, hasBarrier) {
			continue
		}
		for _, b := range barrierFreeLatches(loop) {
			edges = append(edges, [2]*ir.Block{b, loop.Header})
		}
	}
	for _, e := range edges {
		latches = append(latches, e[0].SplitEdge(e[1]).SplitEdge(e[1]))
	}
	return latches
}

// branchOn ends b with a binary search for targets[state-first].
func branchOn(b *ir.Block, state *ir.Value, targets []*ir.Block, first int) {
	if len(targets) == 1 {
		b.Jump(targets[0])
		return
	}
	half, low, high := len(targets)/2, b.Func.NewBlock(), b.Func.NewBlock()
	b.Branch(at(b).imm(ir.OpLtU, state, int64(first+half)), low, high)
	branchOn(low, state, targets[:half], first)
	branchOn(high, state, targets[half:], first+half)
}
