package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/ir"
)

// coarsen gives each thread of a large launch several items, where that
// makes memory accesses wider or lets the items share work.
func (l *lowering) coarsen() {
	if l.Target.Lanes {
		l.shareRows()
	}
	if !l.Target.VectorAccess {
		return
	}
	l.sizeGroup()
	if l.Shape.crowd < full || !mayJam(l.f) {
		return
	}
	single := l.f
	interior, borders := l.interior()
	if l.f = interior; borders == nil {
		l.f = single.Clone()
	}
	if l.chooseTile(borders != nil); l.PerThread == [3]int{1, 1, 1} {
		single.Kernel, l.f = l.f.Kernel, single
		return
	}
	for d, count := range slices.Backward(l.PerThread[:]) {
		if count > 1 {
			jam(l.f, d, count, l.itemStep(d))
			Simplify(l.f)
		}
	}
	if l.Dims > 0 {
		l.guardTile(single, borders)
	}
	l.decideChoices()
}

// guardTile makes a thread take its items one by one, unless all are in range and inside the borders.
func (l *lowering) guardTile(single *ir.Func, borders []border) {
	f, several := l.f, l.f.Clone()
	f.Blocks = nil
	b := &ir.Builder{Block: f.NewBlock(), Pos: f.Pos}
	whole, always := l.insideBorders(b, borders), borders == nil
	for d, count := range l.PerThread {
		if count > 1 {
			whole = b.Op(ir.OpAnd, whole, l.inRange(b, d, l.item(b, d, b.Const(ir.I32, int64(count-1)))))
			always = always && l.isMultiple(InputCount+d, int64(count)*l.itemStep(d))
		}
	}
	fast, edge := f.NewBlock(), f.NewBlock()
	b.Block.Branch(whole, fast, edge)
	b.Block = fast
	Inline(b, several, f.Params)
	b.Block.Return()
	if b.Block = edge; !always {
		l.oneByOne(b, single)
	}
	b.Block.Return()
	Simplify(f)
}

// itemStep is the distance between a thread's items.
func (l *lowering) itemStep(dim int) int64 {
	if dim == 0 && l.spread {
		return int64(l.f.Kernel.GroupSize[0])
	}
	return 1
}

// item appends the index of the thread's item with that number.
func (l *lowering) item(b *ir.Builder, dim int, number *ir.Value) *ir.Value {
	distance := b.Op(ir.OpMul, number, b.Const(ir.I32, l.itemStep(dim)))
	return b.Op(ir.OpAdd, ID(b, ir.OpGlobalID, l.indexType(), dim), resize(b, distance, l.indexType()))
}

func (l *lowering) inRange(b *ir.Builder, dim int, index *ir.Value) *ir.Value {
	return b.Op(ir.OpLtS, index, resize(b, l.f.Params[InputCount+dim], index.Type))
}

// oneByOne appends a loop over the items of a thread at the edge of the range.
func (l *lowering) oneByOne(b *ir.Builder, body *ir.Func) {
	countTo(b, b.Const(ir.I32, int64(l.PerThread[0]*l.PerThread[1]*l.PerThread[2])), func(number *ir.Value) {
		var items [3]*ir.Value
		inside := l.f.Bool(true)
		for d, count := range l.PerThread[:l.Dims] {
			items[d] = l.item(b, d, b.Op(ir.OpRemU, number, b.Const(ir.I32, int64(count))))
			inside, number = b.Op(ir.OpAnd, inside, l.inRange(b, d, items[d])), b.Op(ir.OpDivU, number, b.Const(ir.I32, int64(count)))
		}
		indexes := map[ir.Type][3]*ir.Value{}
		for _, t := range []ir.Type{ir.I32, ir.I64} {
			var resized [3]*ir.Value
			for d, item := range items[:l.Dims] {
				resized[d] = resize(b, item, t)
			}
			indexes[t] = resized
		}
		when(b, inside, func() {
			first := len(l.f.Blocks)
			Inline(b, body, l.f.Params)
			for _, block := range l.f.Blocks[first:] {
				for _, v := range block.Values {
					if v.Op == ir.OpGlobalID {
						v.ReplaceWith(indexes[v.Type][v.Imm])
					}
				}
			}
		})
	})
}

// decideChoices settles the clamps, remainders and tests that only a thread's first or last item can fail.
func (l *lowering) decideChoices() {
	for v := range l.f.Values {
		chooses := v.Op.IsMinMax() || v.Op.IsRemainder() || v.Op == ir.OpSelect || v.Block.Exit == ir.ExitBranch && v.Block != l.f.Entry()
		if chooses && l.Prove != nil {
			applyClaims(l.f, l.Prove(bounds.Analyse(l.f, bounds.Options{Count: CountOf, Choices: true})))
			return
		}
	}
}
