package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// MakeReducible gives each cycle with several ways in a single header, which
// dispatches on the way that was taken. Only goto makes such cycles.
func MakeReducible(f *ir.Func) {
	for f.Order(); ; {
		flow := f.Flow()
		if flow.Reducible {
			return
		}
		mergeEntries(f, entriesOfCycle(flow))
	}
}

func entriesOfCycle(flow *ir.Flow) (entries []*ir.Block) {
	for _, b := range flow.Order {
		for _, pred := range b.Preds {
			if flow.Rank(pred) <= flow.Rank(b) || flow.Dominates(b, pred) {
				continue
			}
			top := flow.CommonDominator(b, pred)
			below := func(b *ir.Block) bool { return b != top && flow.Dominates(top, b) }
			after := analysis.Reach(b, analysis.Succs, below)
			cycle := analysis.Reach(b, analysis.Preds, func(b *ir.Block) bool { return after[b] })
			for _, member := range flow.Order {
				if cycle[member] && slices.ContainsFunc(member.Preds, func(b *ir.Block) bool { return !cycle[b] }) {
					entries = append(entries, member)
				}
			}
			return entries
		}
	}
	return nil
}

func mergeEntries(f *ir.Func, entries []*ir.Block) {
	header := f.NewBlock()
	way := header.NewPhi(ir.I32)
	for i, entry := range entries {
		for _, pred := range entry.Preds {
			edge := pred.SplitEdge(entry)
			edge.Jump(header)
			way.Args = append(way.Args, f.Const(ir.I32, int64(i)))
		}
	}
	first := 0
	for _, entry := range entries {
		for _, phi := range entry.Phis() {
			args := slices.Repeat([]*ir.Value{f.Const(phi.Type, 0)}, len(header.Preds))
			copy(args[first:], phi.Args)
			phi.Args = []*ir.Value{header.NewPhi(phi.Type, args...)}
		}
		first += len(entry.Preds)
		entry.Preds = nil
	}
	b := &ir.Builder{Block: header}
	for i, entry := range entries[:len(entries)-1] {
		next := f.NewBlock()
		b.Block.Branch(b.Op(ir.OpEq, way, b.Const(ir.I32, int64(i))), entry, next)
		b.Block = next
	}
	b.Block.Jump(entries[len(entries)-1])
}
