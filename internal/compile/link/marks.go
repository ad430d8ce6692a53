package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A mark is live while some allocation of its own is. Each call of a subroutine has marks of the stack to itself, but
// shares those of the pile with its callers. It gives back what it has added to one, once that is dead.

// covers reports whether one of m's allocations is in a set.
func (h *heap) covers(m *mark, set *siteSet) bool {
	return slices.ContainsFunc(m.sites, func(v *ir.Value) bool { return set.has(h.numbers[v]) })
}

// isHeld reports whether the callers of s, which may be nil, have a part in a mark. On the stack they lie below the base.
func (h *heap) isHeld(m *mark, s *subroutine) bool {
	return s != nil && !m.onStack && h.covers(m, &h.summaries[s].held)
}

// marksOf lists the marks that code in s needs for what is live, and for what it may have left with its callers.
func (h *heap) marksOf(live *siteSet, s *subroutine) []*mark {
	return slices.DeleteFunc(slices.Clone(h.marks), func(m *mark) bool {
		return !slices.ContainsFunc(m.sites, func(v *ir.Value) bool {
			i := h.numbers[v]
			if m.onStack {
				return h.regions[v.Block.ID] == s && live.has(i)
			}
			return live.has(i) || s != nil && h.summaries[s].leaked.has(i) && h.summaries[s].held.has(i)
		})
	})
}

func (h *heap) findLiveMarks() {
	h.liveAt, h.liveIn, h.liveOut = map[*ir.Value][]*mark{}, map[*ir.Block][]*mark{}, map[*ir.Block][]*mark{}
	for _, b := range h.flow.Order {
		s := h.regions[b.ID]
		withHeld := func(own []*mark) []*mark {
			isFree := func(m *mark) bool { return !slices.Contains(own, m) && !h.isHeld(m, s) }
			return slices.DeleteFunc(slices.Clone(h.marks), isFree)
		}
		h.liveIn[b], h.liveOut[b] = h.marksOf(h.atStart(b), s), h.marksOf(h.atEnd(b), s)
		for _, v := range b.Values {
			if h.markOf[v] != nil {
				h.liveAt[v] = withHeld(h.marksOf(h.before(v), s))
			} else if v.Op == ir.OpGosub {
				h.liveAt[v] = withHeld(h.liveOut[b])
			}
		}
	}
}

// resetDeadMarks takes each mark back where it dies: to zero, or to what it was when the running subroutine was called.
func (h *heap) resetDeadMarks() {
	onEntry := map[*ir.Block]map[*mark]*ir.Value{} // nil between a call and the start of its callee
	for _, block := range h.flow.Order {
		s := h.regions[block.ID]
		reset := func(b *ir.Builder, live []*mark, wasLive func(*mark) bool) {
			for _, m := range h.marks {
				switch {
				case slices.Contains(live, m) || !wasLive(m):
				case !h.isHeld(m, s):
					set(b, m.variable, b.Const(ir.I32, 0))
				case onEntry[block][m] != nil:
					set(b, m.variable, onEntry[block][m])
				}
			}
		}
		if block != h.f.Entry() {
			edit.InsertAfterPhis(block, nil, func(b *ir.Builder) {
				reset(b, h.liveIn[block], func(m *mark) bool { return h.mayArrive(m, block) })
			})
		}
		if isSubroutineStart(block) {
			edit.InsertAfterPhis(block, nil, func(b *ir.Builder) { onEntry[block] = h.readHeldMarks(b, s) })
		}
		for i, succ := range block.Succs {
			if i > 0 || gosubOf(block) == nil {
				onEntry[succ] = onEntry[block]
			}
		}
		if block.Succs != nil || slices.ContainsFunc(block.Values, analysis.Is(ir.OpRetsub)) {
			reset(&ir.Builder{Block: block}, h.liveOut[block], func(m *mark) bool {
				isHere := func(v *ir.Value) bool { return v.Block == block }
				return slices.Contains(h.liveIn[block], m) || slices.ContainsFunc(m.sites, isHere)
			})
		}
	}
}

// mayArrive reports whether a mark may have been moved, and not yet taken back, when a block starts.
func (h *heap) mayArrive(m *mark, block *ir.Block) bool {
	return slices.ContainsFunc(block.Preds, func(pred *ir.Block) bool {
		call := callBefore(pred, block)
		isLeftByCall := call != nil && !m.onStack && h.covers(m, &h.summaries[h.subroutines[call.Imm]].made)
		return isLeftByCall || slices.Contains(h.liveOut[pred], m)
	})
}

// readHeldMarks appends a load of each mark that s shares with its callers, and may move.
func (h *heap) readHeldMarks(b *ir.Builder, s *subroutine) map[*mark]*ir.Value {
	values := map[*mark]*ir.Value{}
	for _, m := range h.marks {
		if h.isHeld(m, s) && h.covers(m, &h.summaries[s].made) {
			values[m] = get(b, m.variable)
		}
	}
	return values
}
