package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// WaitLoops lists the loops in which an item may be waiting for another, as it
// does for a spin lock. Whether such a loop ends depends on what an atomic op in
// it returns:
//
//	bspin:
//		vold:i32 = atomicswap vlock i32(1)
//		vheld:bool = ne vold i32(0)
//		branch vheld bspin bcritical
//
// It never ends if the items that left it must stand still until the rest have.
// Lock-free loops are left out, and branches that lead to a panic do not count.
func WaitLoops(f *ir.Func, flow *ir.Flow) (waits []*ir.Loop) {
	var warm []bool
	for _, loop := range flow.Loops {
		if !Any(loop.Blocks, isSharedAtomic) {
			continue
		}
		if warm == nil {
			warm = Warm(f)
		}
		if l := (atomicLoop{loop, flow, warm}); l.exitFollowsAtomics() && !l.isLockFree() {
			waits = append(waits, loop)
		}
	}
	return waits
}

func isSharedAtomic(v *ir.Value) bool { return v.Op.IsAtomic() && v.Access.Space != ir.SpacePrivate }

// atomicLoop is a loop that holds an atomic op.
type atomicLoop struct {
	*ir.Loop
	flow *ir.Flow
	warm []bool
}

func (l atomicLoop) latches() []*ir.Block {
	return slices.DeleteFunc(slices.Clone(l.Header.Preds), func(b *ir.Block) bool { return !l.Contains(b) })
}

// chooses reports whether b ends in a branch that is no check.
func (l atomicLoop) chooses(b *ir.Block) bool {
	return b.Exit == ir.ExitBranch && l.warm[b.Succs[0].ID] == l.warm[b.Succs[1].ID]
}

func (l atomicLoop) exitFollowsAtomics() bool {
	follows, steered := l.followers()
	latches := l.latches()
	for _, b := range l.Blocks {
		if !l.chooses(b) || l.Contains(b.Succs[0]) && l.Contains(b.Succs[1]) {
			continue
		}
		bypassed := slices.ContainsFunc(latches, func(latch *ir.Block) bool { return !l.flow.Dominates(b, latch) })
		if follows[b.Args[0]] || steered && bypassed {
			return true
		}
	}
	return false
}

// followers finds the loop's values that depend on the result of an atomic op in it,
// through operands, memory or control flow. steered says that some branch does.
func (l atomicLoop) followers() (follows map[*ir.Value]bool, steered bool) {
	follows = map[*ir.Value]bool{}
	stored, oneLatch := false, len(l.latches()) == 1
	depends := func(v *ir.Value) bool {
		switch {
		case isSharedAtomic(v), slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return follows[arg] }):
			return true
		case v.Op == ir.OpPhi:
			return steered && !(v.Block == l.Header && oneLatch)
		}
		return v.Op.IsMemory() && !v.Access.IsReadOnly() && (stored || steered)
	}
	for changed := true; changed; {
		changed = false
		for _, b := range l.Blocks {
			for _, v := range b.Values {
				if !follows[v] && depends(v) {
					follows[v], changed = true, true
					stored = stored || v.Op.Effect() == ir.Writes
				}
			}
			if !steered && l.chooses(b) && follows[b.Args[0]] {
				steered, changed = true, true
			}
		}
	}
	return follows, steered
}

// isLockFree reports whether the loop goes round only when a compare-and-swap has lost
// a race. Some other item has then won, so the loop waits for none.
func (l atomicLoop) isLockFree() bool {
	for _, latch := range l.latches() {
		lost := l.losesOnEdge(latch, l.Header)
		for b := latch; b != l.Header && !lost; b = l.flow.Idom(b) {
			lost = len(b.Preds) == 1 && l.losesOnEdge(b.Preds[0], b)
		}
		if !lost {
			return false
		}
	}
	return true
}

func (l atomicLoop) losesOnEdge(from, to *ir.Block) bool {
	return from.Exit == ir.ExitBranch && l.showsLoss(from.Args[0], to == from.Succs[0])
}

// showsLoss reports whether a condition has that outcome only if a
// compare-and-swap did not find what the item had just seen in its cell.
func (l atomicLoop) showsLoss(cond *ir.Value, outcome bool) bool {
	switch {
	case cond.IsConst():
		return cond.Is(1) != outcome
	case l.flow.LoopOf(cond.Block) != l.Loop:
		return false
	case cond.Op == ir.OpXor && cond.Args[1].Is(1):
		return l.showsLoss(cond.Args[0], !outcome)
	case cond.Op == ir.OpPhi && cond.Block != l.Header:
		return !slices.ContainsFunc(cond.Args, func(arg *ir.Value) bool { return !l.showsLoss(arg, outcome) })
	case cond.Op == ir.OpEq && !outcome, cond.Op == ir.OpNe && outcome:
		x, y := cond.Args[0], cond.Args[1]
		return l.expectsLatest(x, y) || l.expectsLatest(y, x)
	}
	return false
}

// expectsLatest reports whether swap is a compare-and-swap that expects a value read from its cell since the last one.
func (l atomicLoop) expectsLatest(swap, expected *ir.Value) bool {
	if swap.Op != ir.OpAtomicCAS || swap.Args[1] != expected {
		return false
	}
	readsCell := func(v *ir.Value) bool {
		v = withoutBitcasts(v)
		reads := v.Op == ir.OpAtomicLoad || v.Op == ir.OpAtomicCAS
		return reads && v.Args[0] == swap.Args[0] && l.Contains(v.Block)
	}
	expected = withoutBitcasts(expected)
	if expected.Op != ir.OpPhi || expected.Block != l.Header {
		return readsCell(expected)
	}
	for i, pred := range l.Header.Preds {
		if l.Contains(pred) && !readsCell(expected.Args[i]) {
			return false
		}
	}
	return true
}

func withoutBitcasts(v *ir.Value) *ir.Value {
	for v.Op == ir.OpBitcast {
		v = v.Args[0]
	}
	return v
}
