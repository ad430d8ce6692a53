package link

import (
	"cmp"
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A subroutine's call of itself needs no frame if it only hands the results on. Nor does one whose one result
// goes into an integer op that is associative and commutative, since an accumulator can take the other operand first:
//
//	return x + f(right)    =>    total += x; jump to the start of f; and each other return gives its result + total
//
// Such a call still takes a word of the stack, so that a runaway recursion ends.

type tailCall struct {
	*ir.Value           // the OpGosub
	term      *ir.Value // for the total, or nil
}

// total is the accumulator of a subroutine. Each call that has a frame starts a new one.
type total struct {
	op       ir.Op
	result   *ir.Value // a store of the result
	variable *ir.Value
}

// identities lists the ops that a total may have, with their identities as I32 and as I64.
var identities = map[ir.Op][2]int64{
	ir.OpAdd: {}, ir.OpOr: {}, ir.OpXor: {}, ir.OpMaxU: {}, ir.OpMul: {1, 1}, ir.OpAnd: {-1, -1}, ir.OpMinU: {-1, -1},
	ir.OpMaxS: {math.MinInt32, math.MinInt64}, ir.OpMinS: {math.MaxInt32, math.MaxInt64},
}

func (t *total) identity(b *ir.Builder) *ir.Value {
	word := t.result.Args[1].Type
	return b.Const(word, identities[t.op][word.Size()/8])
}

func (t *total) addToResult(b *ir.Builder) {
	address, access := t.result.Args[0], t.result.Access
	b.Memory(ir.OpStore, access, address, b.Op(t.op, b.Memory(ir.OpLoad, access, address), get(b, t.variable)))
}

// aftermath is the straight path from a call to its subroutine's return.
type aftermath struct {
	blocks map[*ir.Block]bool
	chosen map[*ir.Value]*ir.Value // by phi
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
			case v.Op == ir.OpStore && base.Op == ir.OpAlloca && v.Access.Class == 0: // a mark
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

// asTailCall is nil for a call that needs a frame, and for nil.
func (s *stack) asTailCall(call *ir.Value) *tailCall {
	if call == nil || s.regions[call.Block.ID] != s.subroutines[call.Imm] {
		return nil
	}
	a := aftermathOf(call)
	if a == nil {
		return nil
	}
	for _, store := range a.stores {
		if _, offset := analysis.ConstantAddress(store.Args[0]); !a.isResult(store.Args[1], offset) {
			return s.asAccumulation(call, a)
		}
	}
	return &tailCall{Value: call}
}

func (s *stack) asAccumulation(call *ir.Value, a *aftermath) *tailCall {
	store, sum := a.stores[0], s.totals[call.Imm]
	combined := a.value(store.Args[1])
	_, accumulates := identities[combined.Op]
	hasOtherTotal := sum != nil && sum.op != combined.Op
	if len(s.subroutines[call.Imm].types) > 1 || !accumulates || !combined.Type.IsInt() || hasOtherTotal {
		return nil
	}
	for i, x := range combined.Args {
		term := a.value(combined.Args[1-i])
		if !a.isResult(x, 0) || a.blocks[term.Block] {
			continue
		}
		if sum == nil {
			sum = &total{op: combined.Op, result: store}
			edit.InsertAfterPhis(s.f.Entry(), nil, func(b *ir.Builder) { sum.variable = newCounter(b, combined.Type) })
			s.totals[call.Imm] = sum
		}
		return &tailCall{call, term}
	}
	return nil
}

func (s *stack) lowerTailCall(call *tailCall) {
	call.Block.Succs[1].RemovePred(call.Block)
	b := jump(call.Value)
	if sum := s.totals[call.Imm]; call.term != nil {
		set(b, sum.variable, b.Op(sum.op, get(b, sum.variable), call.term))
	}
	stack, pile := s.filled(b, s.liveAt[call.Value])
	stack = b.Op(ir.OpAdd, stack, b.Const(ir.I32, 8))
	s.checkRoom(b, stack, pile)
	set(b, s.base, stack)
}
