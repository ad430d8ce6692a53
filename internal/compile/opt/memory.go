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
	carryStores(u)
	dropOverwrittenStores(u)
}

func isPlainAccess(v *ir.Value) bool { return v.Op == ir.OpLoad || v.Op == ir.OpStore }

// isClobber reports whether a load may give another value after v.
func isClobber(v *ir.Value) bool { return v.Op.Effect() == ir.Writes || v.Op.Effect() == ir.Syncs }

// sameCell reports whether w is a plain access to the same cell as v.
func sameCell(v, w *ir.Value) bool {
	sameKind := v.Access.Cell == w.Access.Cell && (v.Access.Flags^w.Access.Flags)&ir.Frame == 0
	return isPlainAccess(w) && v.Args[0].Resolved() == w.Args[0].Resolved() && sameKind
}

// These keep passes linear. maxRemembered bounds the accesses that each new one is
// compared with, and maxSearched the blocks or values that one question looks through.
const (
	maxRemembered = 96
	maxSearched   = 512
)

// blocksAbove is b and the blocks on the paths to it from its immediate dominator, or nil if those are many.
func blocksAbove(b *ir.Block, flow *ir.Flow) map[*ir.Block]bool {
	left := maxSearched
	blocks := analysis.Reach(b, analysis.Preds, func(above *ir.Block) bool {
		left--
		return left > 0 && above != flow.Idom(b)
	})
	if left <= 0 {
		return nil
	}
	return blocks
}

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
		if len(b.Preds) == 1 || len(known[b.ID]) == 0 {
			return
		}
		between := blocksAbove(b, flow)
		if between == nil {
			known[b.ID] = nil
		} else if isJoin(b, flow) { // no path comes through b itself
			delete(between, b)
		}
		for block := range between {
			for _, w := range block.Values {
				known[b.ID] = forget(known[b.ID], w)
			}
		}
	}
	for _, block := range u.Func.Blocks {
		enter(block)
		accesses, values := known[block.ID], block.Values
		block.Values = nil
		for _, v := range values {
			plain := isPlainAccess(v) && !v.Access.IsReadOnly()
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
			case v.Op.Effect() == ir.Reads || v.Op.Effect() == ir.Syncs || v.Msg.HasText():
				later = slices.DeleteFunc(later, func(w *ir.Value) bool { return u.Conflict(w, v) })
			}
		}
	}
	u.Func.Sweep()
}

// promoteInLoops keeps a cell that every iteration of a loop stores to, such as
// c[i] in "c[i] += x", in a variable, and stores it once afterwards.
func promoteInLoops(u *pass.Unit) (changed bool) {
	stale := map[*ir.Loop]bool{} // those around one that has changed wait for the next call
	for _, loop := range edit.Loops(u.Func) {
		if stale[loop.Loop] {
			stale[loop.Parent] = true
			continue
		}
		stores := promotableStores(u, loop)
		if stores == nil {
			continue
		}
		var exits []*ir.Block
		for _, b := range loop.Exits() {
			exits = append(exits, b.SplitEdge(b.Succs[loop.ExitOf(b)]))
		}
		for _, store := range stores {
			readable := store.Args[0]
			if store.followsCheck {
				readable = clampedAddress(u, &ir.Builder{Block: loop.Preheader, Pos: store.Pos}, store.Value)
			}
			promoteCell(loop, *store.Value, readable, exits)
		}
		stale[loop.Parent], changed = true, true
	}
	return changed
}

type promotable struct {
	*ir.Value
	followsCheck bool // which may be what makes its address safe
}

// promotableStores lists a store for each invariant cell that the loop is sure to store to, and reaches in no other way.
func promotableStores(u *pass.Unit, loop analysis.Loop) (stores []promotable) {
	var tried []*ir.Value
	last, checked := loop.LastCertain(), false
	for v := range loop.Values {
		// An invariant check is likely the cell's own, and if it fails then the cell is another item's.
		if v.Op == ir.OpCheck && !loop.Defines(v.Args[0]) || len(tried) == maxRemembered {
			break
		}
		checked = checked || v.Op == ir.OpCheck
		certain := v.Op == ir.OpStore && !loop.Defines(v.Args[0]) && loop.Flow.Dominates(v.Block, last)
		if !certain || slices.ContainsFunc(tried, func(w *ir.Value) bool { return sameCell(v, w) }) {
			continue
		}
		tried = append(tried, v)
		if _, clamps := elementAt(u, v); checked && !clamps {
			continue
		} else if loop.Has(func(w *ir.Value) bool { return u.Conflict(v, w) && !sameCell(v, w) }) {
			continue
		}
		stores = append(stores, promotable{v, checked})
	}
	return stores
}

func promoteCell(l analysis.Loop, store ir.Value, readable *ir.Value, exits []*ir.Block) {
	store.Args = slices.Clone(store.Args)
	b := &ir.Builder{Block: l.Preheader, Pos: store.Pos}
	private := ir.Access{Cell: store.Access.Cell, Space: ir.SpacePrivate}
	variable := b.Op(ir.OpAlloca)
	variable.Size = 8
	b.Memory(ir.OpStore, private, variable, b.Memory(ir.OpLoad, store.Access, readable))
	for v := range l.Values {
		if sameCell(&store, v) {
			v.Args[0], v.Access = variable, private
		}
	}
	for _, b.Block = range exits {
		b.Memory(ir.OpStore, store.Access, store.Args[0], b.Memory(ir.OpLoad, private, variable))
	}
}
