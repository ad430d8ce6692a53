package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// MakeReducible gives each cycle with several ways in a single header. Only goto, and the returns
// of recursive calls, make such cycles. It splits nodes where that copies no more than so many values
// of a cycle. Otherwise the header is new, and dispatches on the way that was taken.
func MakeReducible(f *ir.Func, maxCopied int) {
	for f.Order(); ; {
		flow := f.Flow()
		if flow.Reducible {
			return
		}
		c := findCycle(flow)
		if detour := c.shortestDetour(maxCopied); detour != nil {
			c.split(detour)
		} else {
			mergeEntries(f, c.entries)
		}
	}
}

// cycle is one with several entries.
type cycle struct {
	flow    *ir.Flow
	members map[*ir.Block]bool
	entries []*ir.Block
}

func findCycle(flow *ir.Flow) *cycle {
	for _, b := range flow.Order {
		for _, pred := range b.Preds {
			if flow.Rank(pred) <= flow.Rank(b) || flow.Dominates(b, pred) {
				continue
			}
			top := flow.CommonDominator(b, pred)
			below := func(b *ir.Block) bool { return b != top && flow.Dominates(top, b) }
			after := analysis.Reach(b, analysis.Succs, below)
			c := &cycle{flow: flow, members: analysis.Reach(b, analysis.Preds, func(b *ir.Block) bool { return after[b] })}
			for _, member := range flow.Order {
				if c.members[member] && slices.ContainsFunc(member.Preds, c.lacks) {
					c.entries = append(c.entries, member)
				}
			}
			return c
		}
	}
	return nil
}

func (c *cycle) lacks(b *ir.Block) bool { return !c.members[b] }

// shortestDetour returns the blocks that lead from one of two entries to the other, if they are few enough to copy.
func (c *cycle) shortestDetour(limit int) (shortest []*ir.Block) {
	if len(c.entries) != 2 {
		return nil
	}
	for i, entry := range c.entries {
		onTheWay := analysis.Reach(entry, analysis.Succs, func(b *ir.Block) bool { return c.members[b] && b != c.entries[1-i] })
		blocks := slices.DeleteFunc(slices.Clone(c.flow.Order), func(b *ir.Block) bool { return !onTheWay[b] })
		size := 0
		for _, b := range blocks {
			size += 1 + len(b.Values) - len(b.Phis())
		}
		hasSideEntry := slices.ContainsFunc(blocks, func(b *ir.Block) bool { return !c.flow.Dominates(entry, b) })
		// A group's items must meet at one and the same barrier.
		isCollective := analysis.Any(blocks, func(v *ir.Value) bool { return v.Op.IsCollective() })
		if size <= limit && !hasSideEntry && !isCollective {
			shortest, limit = blocks, size
		}
	}
	return shortest
}

// split gives the edges that enter the cycle at a detour a copy of their own.
func (c *cycle) split(detour []*ir.Block) {
	entry := detour[0]
	forward := slices.DeleteFunc(slices.Clone(entry.Preds), func(b *ir.Block) bool { return c.flow.Dominates(entry, b) })
	outside := slices.DeleteFunc(slices.Clone(entry.Preds), func(b *ir.Block) bool { return c.members[b] })
	preheader := Gather(entry, forward) // so that a loop at the entry is copied whole
	var d Duplicator
	d.Divert(Gather(preheader, outside), slices.Insert(detour, 0, preheader))
	d.Repair(entry.Func)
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
