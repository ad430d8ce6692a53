package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Preds and Succs are the directions that [Reach] can take.
func Preds(b *ir.Block) []*ir.Block { return b.Preds }
func Succs(b *ir.Block) []*ir.Block { return b.Succs }

// Reach is start and the blocks that next leads to without leaving those allowed.
func Reach(start *ir.Block, next func(*ir.Block) []*ir.Block, allowed func(*ir.Block) bool) map[*ir.Block]bool {
	seen := map[*ir.Block]bool{start: true}
	for work := []*ir.Block{start}; len(work) > 0; work = work[1:] {
		for _, b := range next(work[0]) {
			if !seen[b] && allowed(b) {
				seen[b], work = true, append(work, b)
			}
		}
	}
	return seen
}

// LeadingTo tells which blocks have a path, perhaps empty, to one that passes the test.
func LeadingTo(f *ir.Func, test func(*ir.Block) bool) []bool {
	leads := make([]bool, f.NumBlocks())
	work := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return !test(b) })
	for ; len(work) > 0; work = work[1:] {
		if b := work[0]; !leads[b.ID] {
			leads[b.ID], work = true, append(work, b.Preds...)
		}
	}
	return leads
}

// Warm tells from which blocks the function can return. The others are cold: they lead only to a panic.
func Warm(f *ir.Func) []bool {
	return LeadingTo(f, func(b *ir.Block) bool { return b.Exit == ir.ExitReturn })
}

// Any reports whether a value of the blocks passes the test.
func Any(blocks []*ir.Block, test func(*ir.Value) bool) bool {
	return slices.ContainsFunc(blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, test) })
}

// AllPure reports whether the values can all be computed when they need not be.
func AllPure(values []*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return v.Op.Effect() != ir.Pure })
}

// Rare tells which blocks run only if a float is huge, as the slow paths of math functions do.
func Rare(flow *ir.Flow) []bool {
	const huge = 1 << 16
	rare := make([]bool, flow.Order[0].Func.NumBlocks())
	for _, b := range flow.Order[1:] {
		rare[b.ID] = rare[flow.Idom(b).ID]
		if from := flow.OnlyWayIn(b); from != nil && from.Exit == ir.ExitBranch && from.Succs[0] == b {
			c := from.Args[0]
			exceeds := c.Op == ir.OpFLt && c.Args[0].IsConst() && c.Args[1].Op == ir.OpFAbs
			rare[b.ID] = rare[b.ID] || exceeds && c.Args[0].Float() >= huge
		}
	}
	return rare
}
