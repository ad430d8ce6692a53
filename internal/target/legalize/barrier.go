package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// The group's local block starts with two flags for items that have failed, and two for those that wait.
var flagCell = edit.Local(ir.CellI32)

const (
	flagBytes              = 4
	abortFlags, yieldFlags = 0, 2 * flagBytes
)

func hasBarrier(b *ir.Block) bool { return slices.ContainsFunc(b.Values, isBarrier) }

// reachEveryBarrier matches a kernel in which an item may abort while the rest go on to a barrier:
//
//	branch vok bnext bfail
//	bfail: abort
//	bnext: barrier
//
// The item raises a flag instead, on which the others return after that barrier.
func (u *unit) reachEveryBarrier() {
	oneBarrier := u.OneBarrier && UsesBarriers(u.f)
	if !oneBarrier && !strandsBarrier(u.f) {
		return
	}
	u.reserveFlags()
	if u.IndependentThreads {
		exitAfterFailure(u.f)
	} else {
		voteAtBarriers(u.f)
	}
}

// strandsBarrier reports whether an item can abort while another goes on to a barrier.
func strandsBarrier(f *ir.Func) bool {
	aborts := analysis.LeadingTo(f, func(b *ir.Block) bool { return b.Exit == ir.ExitAbort })
	returns, waits, divergent := analysis.Warm(f), analysis.LeadingTo(f, hasBarrier), divergentValues(f)
	for _, b := range f.Blocks {
		if !slices.ContainsFunc(b.Succs, func(succ *ir.Block) bool { return waits[succ.ID] }) {
			continue
		}
		for _, succ := range b.Succs {
			if waits[succ.ID] || !aborts[succ.ID] {
				continue
			}
			// The group leaves its last barrier behind together, and may fail after that.
			if !returns[succ.ID] || divergent[b.Args[0].ID] {
				return true
			}
		}
	}
	return false
}

// divergentValues tells which values may differ between a group's items.
func divergentValues(f *ir.Func) []bool {
	inStep := headersInStep(f)
	return analysis.Dependents(f, func(v *ir.Value) bool {
		// At any other phi, items may have come different ways, or gone round different times.
		merges := v.Op == ir.OpPhi && !inStep[v.Block]
		return merges || v.Op == ir.OpLocalID || v.Op.IsCollective() || touchesMutable(v)
	})
}

// headersInStep is the set of the headers of loops that a group goes round
// together, because of a barrier, and that have one way in and one way back.
func headersInStep(f *ir.Func) map[*ir.Block]bool {
	headers := map[*ir.Block]bool{}
	for _, loop := range f.Flow().Loops {
		headers[loop.Header] = len(loop.Header.Preds) == 2 && barrierFreeLatches(loop) == nil
	}
	return headers
}

// barrierFreeLatches returns the blocks from which a loop can go round without having passed a barrier.
func barrierFreeLatches(loop *ir.Loop) (latches []*ir.Block) {
	free := map[*ir.Block]bool{} // reached from the header past no barrier
	for _, b := range loop.Blocks {
		reached := b == loop.Header || slices.ContainsFunc(b.Preds, func(pred *ir.Block) bool { return free[pred] })
		free[b] = reached && !hasBarrier(b)
		if free[b] && slices.Contains(b.Succs, loop.Header) {
			latches = append(latches, b)
		}
	}
	return latches
}

// reserveFlags moves the kernel's own local memory up, to make room for the flags.
func (u *unit) reserveFlags() {
	if u.hasFlags {
		return
	}
	u.hasFlags = true
	rebuild(u.f, func(b *builder, v *ir.Value) *ir.Value {
		if isLocal(v) {
			v.Args[0] = b.imm(ir.OpAdd, v.Args[0], ReservedLocalBytes)
		}
		return nil
	})
}

// clearFlags makes the kernel begin by lowering the pair of flags at that offset.
func clearFlags(f *ir.Func, flags int64) {
	entry, body := edit.Prepend(f)
	b := at(entry.Block)
	place := b.i32(0)
	for dim := range 3 {
		place = b.Op(ir.OpOr, place, edit.ID(b.Builder, ir.OpLocalID, ir.I32, dim))
	}
	edit.If(b.Builder, b.imm(ir.OpEq, place, 0), func() {
		b.Memory(ir.OpStore, edit.Local(ir.CellI64), b.i32(flags), b.Const(ir.I64, 0))
	})
	b.Op(ir.OpBarrier)
	b.Block.Jump(body)
}

// splitAtBarriers removes each barrier and cuts its block there. It returns
// the second halves, each of which has the first as its one predecessor.
func splitAtBarriers(f *ir.Func) []*ir.Block {
	resumes := edit.SplitAfter(f, isBarrier)
	for _, resume := range resumes {
		b := resume.Preds[0]
		b.Values = b.Values[:len(b.Values)-1]
	}
	return resumes
}

// exitAfterFailure makes the other items end at their next barrier, since they
// might otherwise loop for ever on what a failed item never wrote.
func exitAfterFailure(f *ir.Func) {
	for _, block := range f.Blocks {
		if b := at(block); block.Exit == ir.ExitAbort {
			b.Memory(ir.OpAtomicStore, flagCell, b.i32(abortFlags), b.i32(1))
		}
	}
	stop := f.NewBlock()
	stop.Return()
	for _, resume := range edit.SplitAfter(f, isBarrier) {
		b := at(resume.Preds[0])
		resume.RemovePred(b.Block)
		b.Block.Branch(b.imm(ir.OpEq, b.Memory(ir.OpAtomicLoad, flagCell, b.i32(abortFlags)), 0), resume, stop)
	}
	clearFlags(f, abortFlags)
}
