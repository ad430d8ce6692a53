package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// KeepInRegisters avoids loading what is at hand, and storing what will be overwritten:
// scalar promotion in loops, load forwarding, and dead store elimination.
//
//	loop { store p (add (load p) x) }      =>    s = load p; loop { s = add s x }; store p s
//	store p x; y = load p; store p z       =>    y = x; store p z
func KeepInRegisters(u *pass.Unit) {
	for promoteInLoops(u) {
		Tidy(u.Func)
	}
	forwardLoads(u)
	dropOverwrittenStores(u)
}

func isPlainAccess(v *ir.Value) bool { return v.Op == ir.OpLoad || v.Op == ir.OpStore }

// isClobber reports whether a load may give another value after v.
func isClobber(v *ir.Value) bool { return v.Op.Effect() == ir.Writes || v.Op.Effect() == ir.Syncs }

// sameCell reports whether w is a plain access to the same cell as v.
func sameCell(v, w *ir.Value) bool {
	return isPlainAccess(w) && v.Args[0].Resolved() == w.Args[0].Resolved() && v.Access.Cell == w.Access.Cell
}

// maxRemembered bounds the accesses that a pass compares each new one with.
const maxRemembered = 96

func forwardLoads(u *pass.Unit) {
	flow := u.Func.Flow()
	known := make([][]*ir.Value, u.Func.NumBlocks()) // the accesses whose values still hold at each block's end
	forget := func(accesses []*ir.Value, w *ir.Value) []*ir.Value {
		if !isClobber(w) {
			return accesses
		}
		return slices.DeleteFunc(accesses, func(v *ir.Value) bool { return u.Conflict(v, w) })
	}
	u.Func.Order()
	enter := func(b *ir.Block) {
		idom := flow.Idom(b)
		if idom == nil {
			return
		}
		known[b.ID] = slices.Clone(known[idom.ID])
		for _, pred := range b.Preds {
			if pred == idom || len(known[b.ID]) == 0 {
				continue
			}
			for between := range analysis.Reach(pred, analysis.Preds, func(b *ir.Block) bool { return b != idom }) {
				for _, w := range between.Values {
					known[b.ID] = forget(known[b.ID], w)
				}
			}
		}
	}
	for _, block := range u.Func.Blocks {
		enter(block)
		accesses, values := known[block.ID], block.Values
		block.Values = nil
		for _, v := range values {
			plain := isPlainAccess(v) && v.Access.Flags&ir.ReadOnly == 0
			holds := func(w *ir.Value) bool { return plain && v.Op == ir.OpLoad && sameCell(v, w) }
			if i := slices.IndexFunc(accesses, holds); i >= 0 {
				if w := accesses[i]; w.Op == ir.OpLoad {
					v.ReplaceWith(w)
				} else {
					v.ReplaceWith(asStored(&ir.Builder{Block: block, Pos: v.Pos}, w.Access.Cell, w.Args[1]))
				}
				continue
			}
			accesses = forget(accesses, block.Append(v))
			if plain {
				accesses = append(accesses[max(0, len(accesses)-maxRemembered):], v)
			}
		}
		known[block.ID] = accesses
	}
	u.Func.Sweep()
}

func dropOverwrittenStores(u *pass.Unit) {
	for _, b := range u.Func.Blocks {
		var later []*ir.Value
		for _, v := range slices.Backward(b.Values) {
			switch {
			case v.Op == ir.OpStore && slices.ContainsFunc(later, func(w *ir.Value) bool { return sameCell(v, w) }):
				v.Delete()
			case v.Op == ir.OpStore:
				later = append(later[max(0, len(later)-maxRemembered):], v)
			case v.Op.Effect() == ir.Reads || v.Op.Effect() == ir.Syncs || v.Msg.Has(ir.ArgString):
				later = slices.DeleteFunc(later, func(w *ir.Value) bool { return u.Conflict(w, v) })
			}
		}
	}
	u.Func.Sweep()
}

// promoteInLoops keeps a cell that every iteration of a loop stores to, such as
// c[i] in "c[i] += x", in a variable, and stores it once afterwards.
func promoteInLoops(u *pass.Unit) bool {
	for _, loop := range edit.Loops(u.Func) {
		stores := promotableStores(u, loop)
		if stores == nil {
			continue
		}
		var exits []*ir.Block
		for _, b := range loop.Exits() {
			exits = append(exits, b.SplitEdge(b.Succs[loop.ExitOf(b)]))
		}
		for _, store := range stores {
			promoteCell(loop, *store, exits)
		}
		return true
	}
	return false
}

// promotableStores lists a store for each invariant cell that the loop is sure to store to, and reaches in no other way.
func promotableStores(u *pass.Unit, loop analysis.Loop) (stores []*ir.Value) {
	last := loop.LastCertain()
	for v := range loop.Values {
		if v.Op == ir.OpCheck { // it may be what makes later addresses safe
			break
		} else if v.Op != ir.OpStore || loop.Defines(v.Args[0]) || !loop.Flow.Dominates(v.Block, last) {
			continue
		}
		listed := slices.ContainsFunc(stores, func(w *ir.Value) bool { return sameCell(v, w) })
		if !listed && !loop.Has(func(w *ir.Value) bool { return u.Conflict(v, w) && !sameCell(v, w) }) {
			stores = append(stores, v)
		}
	}
	return stores
}

func promoteCell(l analysis.Loop, store ir.Value, exits []*ir.Block) {
	store.Args = slices.Clone(store.Args)
	b := &ir.Builder{Block: l.Preheader, Pos: store.Pos}
	private := ir.Access{Cell: store.Access.Cell, Space: ir.SpacePrivate}
	variable := b.Op(ir.OpAlloca)
	variable.Size = 8
	b.Memory(ir.OpStore, private, variable, b.Memory(ir.OpLoad, store.Access, store.Args[0]))
	for v := range l.Values {
		if sameCell(&store, v) {
			v.Args[0], v.Access = variable, private
		}
	}
	for _, b.Block = range exits {
		b.Memory(ir.OpStore, store.Access, store.Args[0], b.Memory(ir.OpLoad, private, variable))
	}
}
