package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// The group's local block starts with two flags for items that have failed, and two for those that wait.
var flagCell = ir.Access{Cell: ir.CellI32, Space: ir.SpaceLocal}

const (
	flagBytes              = 4
	abortFlags, yieldFlags = 0, 2 * flagBytes
)

func hasBarrier(b *ir.Block) bool { return slices.ContainsFunc(b.Values, isBarrier) }

// strandsBarrier reports whether an item can abort while another goes on to a barrier.
func strandsBarrier(f *ir.Func) bool {
	aborts := leadingTo(f, func(b *ir.Block) bool { return b.Exit == ir.ExitAbort })
	returns := leadingTo(f, func(b *ir.Block) bool { return b.Exit == ir.ExitReturn })
	waits := leadingTo(f, hasBarrier)
	inStep := headersInStep(f)
	for _, b := range f.Blocks {
		if !slices.ContainsFunc(b.Succs, func(way *ir.Block) bool { return waits[way] }) {
			continue
		}
		for _, way := range b.Succs {
			// The group leaves its last barrier behind together, and may fail after that.
			if aborts[way] && !waits[way] && (!returns[way] || varies(b.Args[0], inStep, map[*ir.Value]bool{})) {
				return true
			}
		}
	}
	return false
}

// varies reports whether v is computed from something that differs between a group's items.
func varies(v *ir.Value, inStep map[*ir.Block]bool, seen map[*ir.Value]bool) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	if v.Op == ir.OpLocalID || v.Op.IsCollective() || v.Op.IsMemory() && v.Access.Flags&ir.ReadOnly == 0 {
		return true
	}
	if v.Op == ir.OpPhi && !inStep[v.Block] {
		return true // items may have come different ways, or gone round different times
	}
	return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return varies(arg, inStep, seen) })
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
		free[b] = !hasBarrier(b) && (b == loop.Header || slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return free[p] }))
		if free[b] && slices.Contains(b.Succs, loop.Header) {
			latches = append(latches, b)
		}
	}
	return latches
}

// leadingTo is the set of blocks with a path, perhaps empty, to one that passes the test.
func leadingTo(f *ir.Func, test func(*ir.Block) bool) map[*ir.Block]bool {
	found := map[*ir.Block]bool{}
	var visit func(*ir.Block)
	visit = func(b *ir.Block) {
		if !found[b] {
			found[b] = true
			for _, pred := range b.Preds {
				visit(pred)
			}
		}
	}
	for _, b := range f.Blocks {
		if test(b) {
			visit(b)
		}
	}
	return found
}

// reserveFlags moves the kernel's own local memory up, to make room for the flags.
func reserveFlags(f *ir.Func) {
	for _, block := range f.Blocks {
		values, b := block.Values, at(block)
		block.Values = nil
		for _, v := range values {
			if isLocal(v) {
				v.Args[0] = b.imm(ir.OpAdd, v.Args[0], ReservedLocalBytes)
			}
			block.Append(v)
		}
	}
}

// clearFlags makes the kernel begin by lowering the pair of flags at that offset.
func clearFlags(f *ir.Func, flags int64) {
	rest, lower, meet := f.Entry().Split(0), f.NewBlock(), f.NewBlock()
	b := at(f.Entry())
	place := b.i32(0)
	for dimension := range int64(3) {
		id := b.Typed(ir.OpLocalID, ir.I32)
		id.Imm, place = dimension, b.Op(ir.OpOr, place, id)
	}
	b.Block.Branch(b.imm(ir.OpEq, place, 0), lower, meet)
	at(lower).Memory(ir.OpStore, ir.Access{Cell: ir.CellI64, Space: ir.SpaceLocal}, b.i32(flags), b.Const(ir.I64, 0))
	lower.Jump(meet)
	at(meet).Op(ir.OpBarrier)
	meet.Jump(rest)
}

// splitAtBarriers removes each barrier and cuts its block there. It returns
// the second halves, each of which has the first as its one predecessor.
func splitAtBarriers(f *ir.Func) (resumes []*ir.Block) {
	for i := 0; i < len(f.Blocks); i++ {
		b := f.Blocks[i]
		if n := slices.IndexFunc(b.Values, isBarrier); n >= 0 {
			rest := b.Split(n + 1)
			b.Values = b.Values[:n]
			b.Jump(rest)
			resumes = append(resumes, rest)
		}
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
	for _, resume := range splitAtBarriers(f) {
		b := at(resume.Preds[0])
		b.Op(ir.OpBarrier)
		resume.RemovePred(b.Block)
		b.Block.Branch(b.imm(ir.OpEq, b.Memory(ir.OpAtomicLoad, flagCell, b.i32(abortFlags)), 0), resume, stop)
	}
	clearFlags(f, abortFlags)
}
