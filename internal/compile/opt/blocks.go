package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// tidyBlocks drops unreachable blocks, joins straight lines, and bypasses empty blocks.
func tidyBlocks(f *ir.Func) {
	f.Order()
	removeTrivialPhis(f)
	gone := make([]bool, f.NumBlocks())
	for _, b := range f.Blocks {
		for !gone[b.ID] && b.Exit == ir.ExitJump && len(b.Succs[0].Preds) == 1 {
			next := b.Succs[0]
			for _, v := range next.Values {
				b.Append(v)
			}
			b.TakeExit(next)
			gone[next.ID] = true
		}
	}
	for _, b := range slices.Backward(f.Blocks) {
		if !gone[b.ID] && len(b.Values) == 0 && b.Exit == ir.ExitJump && len(b.Preds) == 1 {
			gone[b.ID] = bypass(b)
		}
	}
	f.Blocks = slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return gone[b.ID] })
}

// bypass joins the two edges of an empty block, unless phis tell them from an existing edge.
func bypass(b *ir.Block) bool {
	pred, succ := b.Preds[0], b.Succs[0]
	direct, through := succ.PredIndex(pred), succ.PredIndex(b)
	if direct < 0 {
		pred.Succs[slices.Index(pred.Succs, b)], succ.Preds[through] = succ, pred
		return true
	}
	if slices.ContainsFunc(succ.Phis(), func(phi *ir.Value) bool { return phi.Args[direct] != phi.Args[through] }) {
		return false
	}
	succ.RemovePred(b)
	pred.Exit, pred.Args, pred.Succs = ir.ExitJump, nil, []*ir.Block{succ}
	return true
}

// setExit cuts b's edges and ends it in a way that needs none.
func setExit(b *ir.Block, exit ir.Exit) {
	for _, succ := range b.Succs {
		succ.RemovePred(b)
	}
	b.Exit, b.Args, b.Succs = exit, nil, nil
}

// gather makes the edges from preds to b pass through one new block.
func gather(b *ir.Block, preds []*ir.Block) *ir.Block {
	mid := b.Func.NewBlock()
	mid.Preds = slices.Clone(preds)
	var merged []*ir.Value
	for _, phi := range b.Phis() {
		inner := mid.NewPhi(phi.Type)
		for _, pred := range preds {
			inner.Args = append(inner.Args, phi.Args[b.PredIndex(pred)])
		}
		if merged = append(merged, inner); len(preds) == 1 {
			merged[len(merged)-1], mid.Values = inner.Args[0], nil
		}
	}
	for _, pred := range mid.Preds {
		b.RemovePred(pred)
		pred.Succs[slices.Index(pred.Succs, b)] = mid
	}
	mid.Jump(b)
	for i, phi := range b.Phis() {
		phi.Args = append(phi.Args, merged[i])
	}
	return mid
}

// splitPhiEdges gives each edge into a block with phis a block where a target can put its copies.
func splitPhiEdges(f *ir.Func) {
	for _, b := range slices.Clone(f.Blocks) {
		for _, pred := range b.Preds {
			if len(b.Phis()) > 0 && pred.Exit == ir.ExitBranch {
				pred.SplitEdge(b)
			}
		}
	}
	f.Order()
}
