package opt

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// carryStores hands what an iteration stores to the next, where that would load it again: predictive commoning.
//
//	for k := 1; k < n; k++ { x[k] += x[k-1] }    =>    last := x[0]; for k := 1; k < n; k++ { last += x[k]; x[k] = last }
func carryStores(u *pass.Unit) {
	for _, l := range edit.Loops(u.Func) {
		if len(l.Inner) > 0 {
			continue
		}
		var loads []*ir.Value
		for _, v := range l.Header.Values[:min(len(l.Header.Values), maxSearched)] {
			if v.Op.Effect() > ir.Reads { // such as a check, which may be what makes a later load safe
				break
			} else if v.Op == ir.OpLoad && !v.Access.IsReadOnly() && len(loads) < maxRemembered {
				loads = append(loads, v)
			}
		}
		for _, load := range loads {
			if store := onlyClobber(u, l, load); store != nil {
				carry(l, load, store)
			}
		}
	}
	u.Func.Sweep()
}

// onlyClobber is the store that every iteration makes, if nothing else in the loop could change what a load gives.
func onlyClobber(u *pass.Unit, l analysis.Loop, load *ir.Value) (store *ir.Value) {
	for w := range l.Values {
		if !isClobber(w) || !u.ConflictInLoop(load, w) {
			continue
		} else if store != nil || w.Op != ir.OpStore || w.Access.Cell != load.Access.Cell || !l.OnEveryTrip(w.Block) {
			return nil
		}
		store = w
	}
	return store
}

func carry(l analysis.Loop, load, store *ir.Value) {
	address, offset := analysis.ConstantAddress(load.Args[0].Resolved())
	stored, storedOffset := analysis.ConstantAddress(store.Args[0].Resolved())
	if address.Op != ir.OpIndex || stored.Op != ir.OpIndex || l.Defines(address.Args[0]) {
		return
	}
	polys := poly.Table{}
	index := polys.Of(address.Args[1])
	first, step, ok := l.Recurrence(index, polys)
	behind := polys.Of(stored.Args[1]).Plus(index, -1)
	sameArray := address.Args[0] == stored.Args[0] && address.Imm == stored.Imm && address.Args[1].Type == stored.Args[1].Type
	if !ok || !sameArray || (step.Const-behind.Const)*address.Imm != storedOffset-offset || !behind.SameTerms(step) {
		return
	}
	b := &ir.Builder{Block: l.Preheader, Pos: load.Pos}
	start := b.Offset(b.Index(address.Args[0], first.Build(b, address.Args[1].Type), address.Imm), offset)
	load.ReplaceWith(edit.AddLoopVariable(l, b.Memory(ir.OpLoad, load.Access, start), func(b *ir.Builder, _ *ir.Value) *ir.Value {
		return asStored(b, store.Access.Cell, store.Args[1])
	}))
}
