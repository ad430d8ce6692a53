package ptx

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

func (e *emitter) collective(v *ir.Value) {
	switch v.Op {
	case ir.OpBarrier:
		if !e.barriersVote {
			e.op("bar.sync", "0")
			return
		}
		e.exitUnless(e.compute(ir.I32, "bar.red.popc.u32", "0", e.name(e.f.Bool(true))), fmt.Sprint(e.groupItems()))
	case ir.OpSubBarrier:
		mask := e.laneMask()
		e.op("bar.warp.sync", mask)
		if e.barriersVote {
			e.exitUnless(e.compute(ir.I32, "vote.sync.ballot.b32", e.name(e.f.Bool(true)), mask), mask)
		}
	case ir.OpShuffle:
		e.op("shfl.sync.idx.b32", e.name(v), e.register(v.Args[0]), e.register(v.Args[1]),
			fmt.Sprint(warpSize-1), e.laneMask())
	case ir.OpBallot:
		e.op("cvt.u64.u32", e.name(v), e.compute(ir.I32, "vote.sync.ballot.b32", e.name(v.Args[0]), e.laneMask()))
	}
}

// exitUnless ends the item if the count of those that arrived shows that one has aborted.
func (e *emitter) exitUnless(arrived, all string) {
	e.op("@" + e.compute(ir.Bool, "setp.ne.b32", arrived, all) + " exit")
}

func (e *emitter) groupItems() int {
	size := e.f.Kernel.GroupSize
	return size[0] * size[1] * size[2]
}

// laneMask has a bit for each lane that the item's warp has.
func (e *emitter) laneMask() string {
	const full = "0xffffffff"
	items, size := e.groupItems(), e.f.Kernel.GroupSize
	short := fmt.Sprintf("%#x", 1<<(items%warpSize)-1)
	switch {
	case items%warpSize == 0:
		return full
	case items < warpSize:
		return short
	}
	index := "0"
	for dim, name := range slices.Backward(dimensions[:]) {
		index = e.compute(ir.I32, "mad.lo.s32", index, fmt.Sprint(size[dim]), e.compute(ir.I32, "mov.u32", "%tid."+name))
	}
	inFullWarp := e.compute(ir.Bool, "setp.lt.u32", index, fmt.Sprint(items-items%warpSize))
	return e.compute(ir.I32, "selp.b32", full, short, inFullWarp)
}

// abortMayStrand reports whether the rest of a group could loop for ever once
// an item has aborted. Barriers do not wait for an item that has exited, so
// that takes a loop, and control flow that depends on what the item would have
// written. Barriers then count who arrives, and end a group that is short.
func abortMayStrand(f *ir.Func, returns []bool) bool {
	var aborts, barriers, loops bool
	seen := make([]bool, f.NumBlocks())
	for _, b := range f.Blocks {
		seen[b.ID] = true
		aborts = aborts || b.Exit == ir.ExitAbort
		meets := slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
			return v.Op == ir.OpBarrier || v.Op == ir.OpSubBarrier
		})
		if meets && !returns[b.ID] {
			return true // only an abort ends this kernel
		}
		barriers = barriers || meets
		loops = loops || returns[b.ID] && slices.ContainsFunc(b.Succs, func(succ *ir.Block) bool { return seen[succ.ID] })
	}
	if !aborts || !barriers || !loops {
		return false
	}
	shared := analysis.Dependents(f, func(v *ir.Value) bool { // on what another item did
		return v.Op.IsCollective() || v.Op.IsMemory() && !v.Access.IsReadOnly()
	})
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool {
		chooses := b.Exit == ir.ExitBranch && returns[b.Succs[0].ID] && returns[b.Succs[1].ID]
		return chooses && shared[b.Args[0].ID]
	})
}
