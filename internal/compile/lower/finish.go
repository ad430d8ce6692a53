package opt

import (
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// finish puts the kernel in the form that targets expect. Simplify would undo some of it.
func (l *lowering) finish() {
	f := l.f
	f.Stage = ir.Lowered
	sinkIntoBranches(f)
	uses, params, args := f.UseCounts(), f.Params, l.Args
	f.Params, l.Args = nil, nil
	b, body := prepend(f)
	asBool := map[*ir.Value]*ir.Value{}
	for i, p := range params {
		if uses[p.ID] == 0 {
			continue
		} else if p.Type == ir.Bool {
			word := f.NewValue(ir.OpParam, ir.I32)
			word.Text, asBool[p] = p.Text, b.Op(ir.OpNe, word, b.Const(ir.I32, 0))
			p = word
		}
		p.Imm, f.Params, l.Args = int64(len(f.Params)), append(f.Params, p), append(l.Args, args[i])
	}
	for p, cond := range asBool {
		p.ReplaceWith(cond)
	}
	b.Block.Jump(body)
	f.Sweep()
	for v := range f.Values {
		if _, c, ok := constOperand(v, ir.OpMul); ok && bits.OnesCount64(uint64(c)) == 1 {
			v.Op, v.Args[1] = ir.OpShl, f.Const(ir.I32, int64(bits.TrailingZeros64(uint64(c))))
		}
		markNormalOperand(v)
		if v.Op == ir.OpLoad {
			v.Imm = 0
		}
		v.Access.Role, v.Size = ir.RolePlain, 0
		v.Access.Flags &^= ir.Nested
	}
	tidyBlocks(f)
	splitPhiEdges(f)
}

// sinkIntoBranches moves each pure value down to the block that dominates its
// uses, if that is in the same loop or the kernel is about to abort. Code that
// only a panic or one arm of a branch needs then costs the rest nothing.
func sinkIntoBranches(f *ir.Func) {
	flow, needed := f.Flow(), make([]*ir.Block, f.NumValues())
	use := func(b *ir.Block, values ...*ir.Value) {
		for _, v := range values {
			if needed[v.ID] == nil {
				needed[v.ID] = b
			}
			needed[v.ID] = flow.CommonDominator(needed[v.ID], b)
		}
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			for i, pred := range b.Preds {
				use(pred, phi.Args[i])
			}
		}
	}
	doomed, sunk := doomedBlocks(f), map[*ir.Block][]*ir.Value{}
	for _, b := range slices.Backward(flow.Order) {
		use(b, b.Args...)
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			to := needed[v.ID]
			for to != nil && to != b && flow.LoopOf(to) != flow.LoopOf(b) && !(doomed[to.ID] && flow.LoopOf(to) == nil) {
				to = flow.Idom(to)
			}
			if v.Op.Effect() == ir.Pure && to != nil && to != b {
				v.Block, sunk[to] = to, append(sunk[to], v)
			}
			use(v.Block, v.Args...)
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Block != b })
	}
	for b, values := range sunk {
		slices.Reverse(values)
		b.Values = slices.Insert(b.Values, len(b.Phis()), values...)
	}
}

// doomedBlocks tells, by ID, from which blocks the kernel cannot return.
func doomedBlocks(f *ir.Func) []bool {
	doomed := slices.Repeat([]bool{true}, f.NumBlocks())
	var work []*ir.Block
	for _, b := range f.Blocks {
		if b.Exit == ir.ExitReturn {
			work = append(work, b)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		if b := work[0]; doomed[b.ID] {
			doomed[b.ID], work = false, append(work, b.Preds...)
		}
	}
	return doomed
}
