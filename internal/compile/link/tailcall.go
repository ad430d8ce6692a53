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
// Such a call still takes a word of the stack, so that a runaway recursion ends.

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
	stack = b.Op(ir.OpAdd, stack, b.Const(ir.I32, 8))
	s.checkRoom(b, stack, pile)
	set(b, s.base, stack)
}
