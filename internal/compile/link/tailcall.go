package link

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A subroutine's call of itself needs no frame if it only hands the results on:
//
//	return f(right)    =>    jump to the start of f
//
// Such a call still counts as a word of the stack, so that a runaway recursion ends.

const tailCallBytes = 8

// aftermath is the straight path from a call to its subroutine's return.
type aftermath struct {
	blocks map[*ir.Block]bool
	chosen map[*ir.Value]*ir.Value // by phi; and by op, its early copy
	loaded map[*ir.Value]int64     // the results, with their offsets
	stores []*ir.Value             // of results
}

func (a *aftermath) value(v *ir.Value) *ir.Value { return cmp.Or(a.chosen[v], v) }

func (a *aftermath) isResult(v *ir.Value, offset int64) bool {
	at, ok := a.loaded[a.value(v)]
	return ok && at == offset
}

// aftermathOf is nil if the path branches, or has any effect but on the results.
func aftermathOf(call *ir.Value) *aftermath {
	a := &aftermath{blocks: map[*ir.Block]bool{}, chosen: map[*ir.Value]*ir.Value{}, loaded: map[*ir.Value]int64{}}
	for from, b := call.Block, call.Block.Succs[1]; !a.blocks[b]; from, b = b, b.Succs[0] {
		a.blocks[b] = true
		for _, v := range b.Values {
			var base *ir.Value
			var offset int64
			if v.Op.IsMemory() {
				base, offset = analysis.ConstantAddress(v.Args[0])
			}
			switch {
			case v.Op == ir.OpRetsub:
				return a
			case v.Op == ir.OpPhi:
				a.chosen[v] = a.value(v.Args[b.PredIndex(from)])
			case v.Op == ir.OpLoad && base == call.Args[0]:
				a.loaded[v] = offset
			case v.Op == ir.OpStore && base == call.Args[0]:
				a.stores = append(a.stores, v)
			case v.Op == ir.OpStore && isCounter(base):
			case v.Op.Effect() != ir.Pure:
				return nil
			}
		}
		if b.Exit != ir.ExitJump {
			break
		}
	}
	return nil
}

// computeEarly appends the ops of the path that compute v, which depends on no result.
func (a *aftermath) computeEarly(b *ir.Builder, v *ir.Value) *ir.Value {
	if v = a.value(v); !a.blocks[v.Block] {
		return v
	}
	if a.chosen[v] == nil {
		args := slices.Clone(v.Args)
		for i := range args {
			args[i] = a.computeEarly(b, args[i])
		}
		a.chosen[v] = edit.CopyValue(b.Block, v)
		a.chosen[v].Args = args
	}
	return a.chosen[v]
}

func (s *stack) isTailCall(call *ir.Value) bool {
	if s.regions[call.Block.ID] != s.subroutines[call.Imm] {
		return false
	}
	a := aftermathOf(call)
	return a != nil && !slices.ContainsFunc(a.stores, func(store *ir.Value) bool {
		_, offset := analysis.ConstantAddress(store.Args[0])
		return !a.isResult(store.Args[1], offset)
	})
}

func (s *stack) lowerTailCall(call *ir.Value) {
	call.Block.Succs[1].RemovePred(call.Block)
	b := jump(call)
	stack, pile := s.filled(b, s.liveAt[call])
	if s.watch != nil {
		s.checkRoom(b, b.Op(ir.OpAdd, stack, s.watch.count(b, stack)), pile)
		return
	}
	stack = b.Op(ir.OpAdd, stack, b.Const(ir.I32, tailCallBytes))
	s.checkRoom(b, stack, pile)
	set(b, s.base, stack)
}

// tailWatch counts tail calls without moving the top of the stack, which every frame would then have to save.
// Frames are bounded, so a runaway recursion in the end stays at or above some level of the stack, and makes ever
// more tail calls there. It is enough to count those of one level. As in Brent's way to find a cycle, the watch starts
// again at the present level after 1, 2, 4... tail calls. It moves down with each return.
type tailWatch struct{ level, bytes, calls *ir.Value } // counters

func newTailWatch(f *ir.Func) *tailWatch {
	w := new(tailWatch)
	edit.InsertAfterPhis(f.Entry(), nil, func(b *ir.Builder) {
		w.level, w.bytes, w.calls = newCounter(b, ir.I32), newCounter(b, ir.I32), newCounter(b, ir.I32)
	})
	return w
}

func (w *tailWatch) start(b *ir.Builder) {
	for _, counter := range []*ir.Value{w.level, w.bytes, w.calls} {
		set(b, counter, b.Const(ir.I32, 0))
	}
}

func (w *tailWatch) moveIf(b *ir.Builder, moves, level *ir.Value) {
	set(b, w.level, b.Op(ir.OpSelect, moves, level, get(b, w.level)))
	set(b, w.bytes, b.Op(ir.OpSelect, moves, b.Const(ir.I32, 0), get(b, w.bytes)))
}

func (w *tailWatch) returnTo(b *ir.Builder, level *ir.Value) {
	w.moveIf(b, b.Op(ir.OpLtU, level, get(b, w.level)), level)
}

// count notes a tail call at a level. It returns what those that it has counted, and that have not returned, would take.
func (w *tailWatch) count(b *ir.Builder, level *ir.Value) (bytes *ir.Value) {
	before := get(b, w.calls)
	calls := b.Op(ir.OpAdd, before, b.Const(ir.I32, 1))
	set(b, w.calls, calls)
	isWatched := b.Op(ir.OpEq, level, get(b, w.level))
	bytes = b.Op(ir.OpSelect, isWatched, b.Op(ir.OpAdd, get(b, w.bytes), b.Const(ir.I32, tailCallBytes)), get(b, w.bytes))
	set(b, w.bytes, bytes)
	w.moveIf(b, b.Op(ir.OpEq, b.Op(ir.OpAnd, calls, before), b.Const(ir.I32, 0)), level)
	return bytes
}
