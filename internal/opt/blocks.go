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

// Rebuild calls visit for each value, with a builder that appends just before
// it. A result other than nil replaces the value.
func Rebuild(f *ir.Func, visit func(b *ir.Builder, v *ir.Value) *ir.Value) {
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolved()
			}
			if w := visit(&ir.Builder{Block: block, Pos: v.Pos}, v); w != nil {
				v.ReplaceWith(w)
			} else {
				block.Append(v)
			}
		}
	}
	f.Sweep()
}

// Expand replaces each value that matches by code that may branch. That code
// is appended by expand, which leaves the builder at an open block and returns
// the value's replacement, if it has a result.
func Expand(f *ir.Func, matches func(*ir.Value) bool, expand func(b *ir.Builder, v *ir.Value) *ir.Value) {
	for _, block := range slices.Clone(f.Blocks) {
		if !slices.ContainsFunc(block.Values, matches) {
			continue
		}
		rest := block.Split(len(block.Phis()))
		b := &ir.Builder{Block: block}
		for _, v := range rest.Values {
			if !matches(v) {
				b.Block.Append(v)
				continue
			}
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolved()
			}
			b.Pos = v.Pos
			if w := expand(b, v); w != nil {
				v.ReplaceWith(w)
			}
		}
		rest.Values = nil
		b.Block.TakeExit(rest)
	}
	f.Sweep()
}

// when runs then under a condition, and leaves b where the two paths meet.
func when(b *ir.Builder, cond *ir.Value, then func()) {
	f := b.Block.Func
	yes, join := f.NewBlock(), f.NewBlock()
	b.Block.Branch(cond, yes, join)
	b.Block = yes
	then()
	b.Block.Jump(join)
	b.Block = join
}

// countTo appends a loop that runs body for each i from 0 below n, taken as unsigned.
func countTo(b *ir.Builder, n *ir.Value, body func(i *ir.Value)) {
	f := b.Block.Func
	header, inside, done := f.NewBlock(), f.NewBlock(), f.NewBlock()
	b.Block.Jump(header)
	b.Block = header
	i := header.NewPhi(n.Type, b.Const(n.Type, 0))
	header.Branch(b.Op(ir.OpLtU, i, n), inside, done)
	b.Block = inside
	body(i)
	i.Args = append(i.Args, b.Op(ir.OpAdd, i, b.Const(n.Type, 1)))
	b.Block.Jump(header)
	b.Block = done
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
