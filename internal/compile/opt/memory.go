package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

func accessBytes(v *ir.Value) int64 {
	if v.Op == ir.OpLoadVec || v.Op == ir.OpStoreVec {
		return v.Imm * v.Access.Cell.Size()
	}
	return v.Access.Cell.Size()
}

// conflict reports whether the order of the plain access v and the op w matters.
func (l *lowering) conflict(v, w *ir.Value) bool {
	a, b := v.Access, w.Access
	switch effect := w.Op.Effect(); {
	case effect == ir.Signals:
		return v.Op == ir.OpStore && a.Cell == ir.CellU8 && readsString(w)
	case effect < ir.Reads, (a.Flags|b.Flags)&ir.ReadOnly != 0:
		return false
	case effect == ir.Reads && v.Op.Effect() == ir.Reads, w.Op == ir.OpShuffle, w.Op == ir.OpBallot:
		return false
	// No item waits for another with a relaxed update, which only counts or marks.
	case effect == ir.Syncs && a.Space != ir.SpacePrivate && (!w.Op.IsAtomicUpdate() || b.Flags&ir.Ordered != 0):
		return true
	case !w.Op.IsMemory(), a.Space != b.Space && a.Space != ir.SpaceUnknown && b.Space != ir.SpaceUnknown:
		return false
	case a.Class != b.Class && a.Class != 0 && b.Class != 0:
		return !l.Alone(a.Class) && !l.Alone(b.Class)
	}
	vBase, vOffset := constantAddress(v.Args[0].Resolved())
	wBase, wOffset := constantAddress(w.Args[0].Resolved())
	return vBase != wBase || vOffset < wOffset+accessBytes(w) && wOffset < vOffset+accessBytes(v)
}

// readsString reports whether v's message has a string, whose bytes the kernel may have stored.
func readsString(v *ir.Value) bool {
	return v.Msg.Has(ir.ArgString)
}

func sameCell(v, w *ir.Value) bool {
	return v.Args[0].Resolved() == w.Args[0].Resolved() && v.Access.Cell == w.Access.Cell && v.Op != ir.OpLoadVec && w.Op != ir.OpLoadVec
}

// keepInRegisters avoids loading what is at hand, and storing what will be overwritten.
func (l *lowering) keepInRegisters() {
	for l.promoteInLoops() {
		Tidy(l.f)
	}
	l.forwardLoads()
	l.dropOverwrittenStores()
}

// maxRemembered bounds the accesses that a pass compares each new one with.
const maxRemembered = 96

func (l *lowering) forwardLoads() {
	flow := l.f.Flow()
	known := make([][]*ir.Value, l.f.NumBlocks()) // the accesses whose values still hold at each block's end
	forget := func(accesses []*ir.Value, w *ir.Value) []*ir.Value {
		if w.Op.Effect() != ir.Writes && w.Op.Effect() != ir.Syncs {
			return accesses
		}
		return slices.DeleteFunc(accesses, func(v *ir.Value) bool { return l.conflict(v, w) })
	}
	l.f.Order()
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
			for between := range reach(pred, func(b *ir.Block) []*ir.Block { return b.Preds }, func(b *ir.Block) bool { return b != idom }) {
				for _, w := range between.Values {
					known[b.ID] = forget(known[b.ID], w)
				}
			}
		}
	}
	for _, block := range l.f.Blocks {
		enter(block)
		accesses, values := known[block.ID], block.Values
		block.Values = nil
		for _, v := range values {
			plain := (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Access.Flags&ir.ReadOnly == 0
			if i := slices.IndexFunc(accesses, func(w *ir.Value) bool { return plain && v.Op == ir.OpLoad && sameCell(v, w) }); i >= 0 {
				if w := accesses[i]; w.Op == ir.OpLoad {
					v.ReplaceWith(w)
				} else {
					v.ReplaceWith(asStored(&ir.Builder{Block: block, Pos: v.Pos}, w.Access.Cell, w.Args[1]))
				}
				continue
			}
			if accesses = forget(accesses, block.Append(v)); plain {
				accesses = append(accesses[max(0, len(accesses)-maxRemembered):], v)
			}
		}
		known[block.ID] = accesses
	}
	l.f.Sweep()
}

func (l *lowering) dropOverwrittenStores() {
	for _, b := range l.f.Blocks {
		var later []*ir.Value
		for _, v := range slices.Backward(b.Values) {
			switch {
			case v.Op == ir.OpStore && slices.ContainsFunc(later, func(w *ir.Value) bool { return sameCell(v, w) }):
				v.Delete()
			case v.Op == ir.OpStore:
				later = append(later[max(0, len(later)-maxRemembered):], v)
			case v.Op.Effect() == ir.Reads || v.Op.Effect() == ir.Syncs || readsString(v):
				later = slices.DeleteFunc(later, func(w *ir.Value) bool { return l.conflict(w, v) })
			}
		}
	}
	l.f.Sweep()
}

// promoteInLoops keeps a cell that every iteration of a loop stores to, such as
// c[i] in "c[i] += x", in a variable, and stores it once afterwards.
func (l *lowering) promoteInLoops() bool {
	for _, loop := range loopsOf(l.f) {
		var stores []*ir.Value
		for v := range loop.values {
			if v.Op == ir.OpCheck { // it may be what makes later addresses safe
				break
			}
			if v.Op == ir.OpStore && !loop.varies(v.Args[0]) && loop.alwaysRuns(v.Block) && !slices.ContainsFunc(stores, func(w *ir.Value) bool { return sameCell(v, w) }) &&
				!loop.has(func(w *ir.Value) bool {
					return l.conflict(v, w) && !((w.Op == ir.OpLoad || w.Op == ir.OpStore) && sameCell(v, w))
				}) {
				stores = append(stores, v)
			}
		}
		if stores == nil {
			continue
		}
		var exits []*ir.Block
		for _, b := range loop.exits() {
			exits = append(exits, b.SplitEdge(b.Succs[loop.exitOf(b)]))
		}
		for _, store := range stores {
			promoteCell(loop, *store, exits)
		}
		return true
	}
	return false
}

func promoteCell(l loop, store ir.Value, exits []*ir.Block) {
	store.Args = slices.Clone(store.Args)
	b, private := &ir.Builder{Block: l.preheader, Pos: store.Pos}, ir.Access{Cell: store.Access.Cell, Space: ir.SpacePrivate}
	variable := b.Op(ir.OpAlloca)
	variable.Size = 8
	b.Memory(ir.OpStore, private, variable, b.Memory(ir.OpLoad, store.Access, store.Args[0]))
	for v := range l.values {
		if (v.Op == ir.OpLoad || v.Op == ir.OpStore) && sameCell(v, &store) {
			v.Args[0], v.Access = variable, private
		}
	}
	for _, b.Block = range exits {
		b.Memory(ir.OpStore, store.Access, store.Args[0], b.Memory(ir.OpLoad, private, variable))
	}
}
