package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// MergeBlocks drops unreachable blocks, joins straight lines, and bypasses empty blocks.
func MergeBlocks(f *ir.Func) {
	f.Order()
	MergePhis(f)
	gone := make([]bool, f.NumBlocks())
	for _, b := range f.Blocks {
		for !gone[b.ID] && b.Exit == ir.ExitJump && len(b.Succs[0].Preds) == 1 {
			next := b.Succs[0]
			MoveValues(next, b)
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

// MoveValues moves all the values of one block to the end of another.
func MoveValues(from, to *ir.Block) {
	for _, v := range from.Values {
		to.Append(v)
	}
	from.Values = nil
}

// SetExit cuts b's edges and ends it in a way that needs none.
func SetExit(b *ir.Block, exit ir.Exit) {
	for _, succ := range b.Succs {
		succ.RemovePred(b)
	}
	b.Exit, b.Args, b.Succs = exit, nil, nil
}

// Redirect moves the edge from pred to old. The caller extends the phis of to.
func Redirect(pred, old, to *ir.Block) {
	old.RemovePred(pred)
	pred.Succs[slices.Index(pred.Succs, old)] = to
	to.Preds = append(to.Preds, pred)
}

// Gather makes the edges from preds to b pass through one new block, which becomes b's last predecessor.
func Gather(b *ir.Block, preds []*ir.Block) *ir.Block {
	mid := b.Func.NewBlock()
	for _, phi := range b.Phis() {
		inner := mid.NewPhi(phi.Type)
		for _, pred := range preds {
			inner.Args = append(inner.Args, phi.Args[b.PredIndex(pred)])
		}
		if len(preds) == 1 {
			inner, mid.Values = inner.Args[0], nil
		}
		phi.Args = append(phi.Args, inner)
	}
	mid.Jump(b)
	for _, pred := range slices.Clone(preds) {
		Redirect(pred, b, mid)
	}
	return mid
}

// SplitAfter ends a block after each value that matches. It returns the blocks
// that go on from there, each of which has that one as its only predecessor.
func SplitAfter(f *ir.Func, matches func(*ir.Value) bool) (resumes []*ir.Block) {
	for i := 0; i < len(f.Blocks); i++ {
		b := f.Blocks[i]
		if at := slices.IndexFunc(b.Values, matches); at >= 0 {
			resumes = append(resumes, b.Split(at+1))
			b.Jump(resumes[len(resumes)-1])
		}
	}
	return resumes
}

// SplitPhiEdges gives each edge into a block with phis a block where a target can put its copies.
func SplitPhiEdges(f *ir.Func) {
	for _, b := range slices.Clone(f.Blocks) {
		for _, pred := range b.Preds {
			if len(b.Phis()) > 0 && pred.Exit == ir.ExitBranch {
				pred.SplitEdge(b)
			}
		}
	}
	f.Order()
}

// SingleReturn makes the last block of a function without results its only return, and its loops canonical.
func SingleReturn(f *ir.Func) (last *ir.Block) {
	last = f.NewBlock()
	for _, b := range f.Blocks {
		if b.Exit == ir.ExitReturn {
			b.Jump(last)
		}
	}
	last.Return()
	Loops(f)
	f.Order()
	f.Blocks = append(slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return b == last }), last)
	return last
}
