package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// yieldInWaitLoops makes spin locks work where items run in lockstep, or one
// after another. There an item that has taken a lock would stand still until the
// others left the loop in which they wait for it. So the kernel becomes a state
// machine in which each turn of a wait loop is a round, and all items meet after each:
//
//	for state, runs := start, true; ; {
//		if runs {
//			state = run(state) // to a back edge, where it yields, or to a group operation or the end
//		}
//		busy := any(yielded(state))
//		if !busy && state == done {
//			return
//		}
//		runs = yielded(state) || !busy
//	}
//
// The vote is a convergent op, so no compiler can turn this back into the loops
// that it came from. It is a barrier, which also stands in for the kernel's own.
// In a kernel with sub-group ops it is a ballot, and each sub-group has rounds of its own.
func (u *unit) yieldInWaitLoops() {
	if u.IndependentThreads {
		return
	}
	f := u.f
	yields := splitEdges(yieldingEdges(f))
	if yields == nil {
		return
	}
	u.reserveFlags()
	bySubGroup := UsesSubGroups(f)
	var parks []*ir.Block
	if bySubGroup {
		parks = splitBeforeCollectives(f)
	} else {
		parks = splitAtBarriers(f)
	}
	m := newMachine(f, slices.Concat(yields, parks))

	round, dispatch, meet, next := f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	number, runs, state := round.NewPhi(ir.I32), round.NewPhi(ir.Bool), round.NewPhi(ir.I32)
	m.suspend(0, state)
	round.Branch(runs, dispatch, meet)
	reached := meet.NewPhi(ir.I32, state)
	for i := range m.states[1:] {
		m.suspend(1+i, reached)
	}
	for _, end := range m.ends {
		if end.Exit == ir.ExitReturn {
			m.finish(end, reached)
		}
	}
	branchOn(dispatch, state, m.states, 0)

	b := at(meet)
	yielded := b.imm(ir.OpLeU, reached, int64(len(yields)))
	var idle *ir.Value
	if bySubGroup {
		idle = b.imm(ir.OpEq, b.Op(ir.OpBallot, yielded), 0)
	} else {
		idle = b.noneInGroup(yielded, number)
	}
	b.Block.Branch(b.Op(ir.OpAnd, idle, b.imm(ir.OpEq, reached, done)), m.stop, next)
	b.Block = next
	number.Args = []*ir.Value{b.i32(1), b.imm(ir.OpAdd, number, 1)}
	runs.Args = []*ir.Value{f.Bool(true), b.Op(ir.OpOr, yielded, idle)}
	enter(next, state, reached)

	m.repairSSA()
	if !bySubGroup {
		clearFlags(f, yieldFlags)
	}
	edit.SplitPhiEdges(f)
}

// noneInGroup appends a barrier, and tells whether c is false in all items. An item in which it is true
// stores the round's number. Two flags take turns, so that no store races with a load of the round before.
func (b *builder) noneInGroup(c, round *ir.Value) *ir.Value {
	flag := b.imm(ir.OpAdd, b.imm(ir.OpMul, b.imm(ir.OpAnd, round, 1), flagBytes), yieldFlags)
	edit.If(b.Builder, c, func() { b.Memory(ir.OpAtomicStore, flagCell, flag, round) })
	b.Op(ir.OpBarrier)
	return b.Op(ir.OpNe, b.Memory(ir.OpLoad, flagCell, flag), round)
}

// yieldingEdges lists the back edges of wait loops. It adds those of the
// other loops in which an item is resumed, which would gain a second way in.
func yieldingEdges(f *ir.Func) (edges []edge) {
	flow, resumed := f.Flow(), map[*ir.Loop]bool{}
	mark := func(loop *ir.Loop) {
		for ; loop != nil; loop = loop.Parent {
			resumed[loop] = true
		}
	}
	for _, loop := range analysis.WaitLoops(f, flow) {
		mark(loop)
	}
	if len(resumed) == 0 {
		return nil
	}
	for v := range f.Values {
		if v.Op.IsCollective() {
			mark(flow.LoopOf(v.Block))
		}
	}
	for _, loop := range flow.Loops {
		for _, pred := range loop.Header.Preds {
			if resumed[loop] && loop.Contains(pred) {
				edges = append(edges, edge{pred, loop.Header})
			}
		}
	}
	return edges
}

// splitBeforeCollectives starts a new block at each group operation, and returns those.
func splitBeforeCollectives(f *ir.Func) (starts []*ir.Block) {
	for _, b := range f.Blocks {
		for i, v := range slices.Backward(b.Values) {
			if v.Op.IsCollective() {
				rest := b.Split(i)
				b.Jump(rest)
				starts = append(starts, rest)
			}
		}
	}
	return starts
}
