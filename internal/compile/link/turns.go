package link

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Some loops keep what they allocate in only a few of their turns, as when they count words in a map, or look for the
// longest. A turn gives the pile back if it stored no new pointer in older memory, and passes on the pointers it got:
//
//	header: p = phi ...    =>    if stores == stores0 && p == p0 { mark = mark0 }; stores0, p0, mark0 = stores, p, mark

// turn is the plan for one such loop.
type turn struct {
	*ir.Loop
	marks   []*mark
	carried []*ir.Value // the phis that may lead to what it allocates
	stores  []*ir.Value // that may keep it
}

func (h *heap) planTurns() {
	for _, loop := range h.flow.Loops {
		header := loop.Header
		if isSubroutineStart(header) || len(h.liveIn[header]) == 0 || !h.mailIn[header.ID].isEmpty() {
			continue
		}
		made, stores := h.surveyTurn(loop)
		marks := slices.DeleteFunc(slices.Clone(h.liveIn[header]), func(m *mark) bool { return !h.covers(m, made) })
		// An equal pointer is the same object only if no new one can take an old one's place, or follow on its end.
		if len(marks) == 0 || slices.ContainsFunc(marks, func(m *mark) bool { return m.onStack }) || !h.keepsMarks(loop) {
			continue
		}
		t, older := turn{Loop: loop, marks: marks}, h.reachable(slices.Concat(h.live.In[header.ID], header.Phis()))
		for _, phi := range header.Phis() {
			if made.meets(h.reached[phi]) {
				t.carried = append(t.carried, phi)
			}
		}
		for _, store := range stores {
			if made.meets(h.reached[store.Args[1]]) && h.mayWrite(store, older) {
				t.stores = append(t.stores, store)
			}
		}
		h.turns = append(h.turns, t)
	}
}

// surveyTurn gives the allocations of a turn and its calls, and their stores to what may be older.
func (h *heap) surveyTurn(loop *ir.Loop) (made *siteSet, stores []*ir.Value) {
	made = new(siteSet)
	called := map[*subroutine]bool{}
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			switch _, isMail := h.mailboxWord(v); {
			case h.markOf[v] != nil:
				made.add(h.numbers[v])
			case v.Op == ir.OpGosub:
				callee := h.summaries[h.subroutines[v.Imm]]
				made.addAll(&callee.made)
				maps.Copy(called, callee.closure)
			case v.Op == ir.OpStore && !isMail:
				if base := analysis.Base(v.Args[0]); !isAllocation(base) || !loop.Contains(base.Block) {
					stores = append(stores, v)
				}
			}
		}
	}
	for _, s := range h.subroutines {
		if called[s] {
			stores = append(stores, h.summaries[s].stores...)
		}
	}
	return made, stores
}

// keepsMarks reports whether the marks that are live when a turn starts stay so, and thus all that they cover.
func (h *heap) keepsMarks(loop *ir.Loop) bool {
	for _, m := range h.liveIn[loop.Header] {
		for _, b := range loop.Blocks {
			passesOver := func(v *ir.Value) bool {
				if v.Op == ir.OpGosub {
					return !m.onStack && !h.isHeld(m, h.subroutines[v.Imm])
				}
				return h.markOf[v] != nil && !slices.Contains(h.liveAt[v], m)
			}
			isLive := slices.Contains(h.liveIn[b], m) && slices.Contains(h.liveOut[b], m)
			if !isLive || slices.ContainsFunc(b.Values, passesOver) {
				return false
			}
		}
	}
	return true
}

// countStores returns a counter of the times that any of them has run.
func (h *heap) countStores(stores []*ir.Value) (counter *ir.Value) {
	edit.InsertAfterPhis(h.f.Entry(), nil, func(b *ir.Builder) { counter = newCounter(b, ir.I64) })
	for _, store := range stores {
		insertAt(store.Block, slices.Index(store.Block.Values, store), store.Pos, func(b *ir.Builder) {
			set(b, counter, b.Op(ir.OpAdd, get(b, counter), b.Const(ir.I64, 1)))
		})
	}
	return counter
}

func (h *heap) lowerTurn(t turn) {
	header, counter := t.Header, h.countStores(t.stores)
	// previous is a phi for what the last turn started with. remember gives it that.
	previous := func(first *ir.Value) *ir.Value {
		return header.NewPhi(first.Type, slices.Repeat([]*ir.Value{first}, len(header.Preds))...)
	}
	remember := func(phi, x *ir.Value) {
		for i, pred := range header.Preds {
			if t.Contains(pred) {
				phi.Args[i] = x
			}
		}
	}
	lastCount, last := previous(h.f.Const(ir.I64, -1)), map[*ir.Value]*ir.Value{}
	for _, p := range t.carried {
		last[p] = previous(h.f.Const(ir.Ptr, 0))
	}
	for _, m := range t.marks {
		last[m.variable] = previous(h.f.Const(ir.I32, 0))
	}
	edit.InsertAfterPhis(header, nil, func(b *ir.Builder) {
		count := get(b, counter)
		remember(lastCount, count)
		keptNothing := b.Op(ir.OpEq, count, lastCount)
		for _, p := range t.carried {
			remember(last[p], p)
			keptNothing = b.Op(ir.OpAnd, keptNothing, b.Op(ir.OpEq, p, last[p]))
		}
		for _, m := range t.marks {
			filled := b.Op(ir.OpSelect, keptNothing, last[m.variable], get(b, m.variable))
			remember(last[m.variable], filled)
			set(b, m.variable, filled)
		}
	})
}
