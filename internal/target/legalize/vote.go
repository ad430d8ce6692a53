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
	latches := splitEdges(detours(f))
	resumes := splitAtBarriers(f)
	m := newMachine(f, slices.Concat(resumes, latches))

	round, dispatch, meet := f.NewBlock(), f.NewBlock(), f.NewBlock()
	flag, roundState := round.NewPhi(ir.I32), round.NewPhi(ir.I32)
	state, meetState := dispatch.NewPhi(ir.I32), meet.NewPhi(ir.I32)
	enter(round, state, roundState)
	m.suspend(0, roundState)
	for i := range resumes {
		m.suspend(1+i, meetState)
	}
	for i := range latches {
		m.suspend(1+len(resumes)+i, state)
	}
	for _, end := range m.ends {
		if end.Exit != ir.ExitReturn {
			at(end).Memory(ir.OpAtomicStore, flagCell, flag, f.Const(ir.I32, 1))
		}
		m.finish(end, meetState)
	}
	branchOn(dispatch, state, m.states, 0)

	b, next := at(meet), f.NewBlock()
	b.Op(ir.OpBarrier)
	failed := b.imm(ir.OpNe, b.Memory(ir.OpLoad, flagCell, flag), 0)
	meet.Branch(b.Op(ir.OpOr, failed, b.imm(ir.OpEq, meetState, done)), m.stop, next)
	flag.Args = []*ir.Value{b.i32(abortFlags), at(next).imm(ir.OpXor, flag, flagBytes)}
	enter(next, roundState, meetState)

	m.repairSSA()
	clearFlags(f, abortFlags)
}

// detours lists the back edges of the loops that can go round without passing
// their barriers. Such a loop would gain a second way in when it is resumed,
// so it goes round through the state machine instead.
func detours(f *ir.Func) (edges []edge) {
	for _, loop := range f.Flow().Loops {
		if !slices.ContainsFunc(loop.Blocks, hasBarrier) {
			continue
		}
		for _, b := range barrierFreeLatches(loop) {
			edges = append(edges, edge{b, loop.Header})
		}
	}
	return edges
}
