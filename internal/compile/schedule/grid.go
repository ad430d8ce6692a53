package opt

import "github.com/sickle/sickle/internal/ir"

// firstItem appends the index of the thread's first item.
func (l *lowering) firstItem(b *ir.Builder, dim int) *ir.Value {
	times := func(x *ir.Value, n int) *ir.Value { return b.Op(ir.OpMul, x, b.Const(x.Type, int64(n))) }
	if dim == 0 && l.spread {
		return b.Op(ir.OpAdd, times(l.groupIndex(b, dim), l.Tile[dim]), l.localIndex(b, dim))
	}
	thread := b.Op(ir.OpAdd, times(l.groupIndex(b, dim), l.f.Kernel.GroupSize[dim]), l.localIndex(b, dim))
	return times(thread, l.PerThread[dim])
}

func (l *lowering) groupIndex(b *ir.Builder, dim int) *ir.Value {
	t := l.indexType()
	return b.Op(ir.OpAdd, resize(b, ID(b, ir.OpGroupID, ir.I32, dim), t), resize(b, l.f.Params[InputFirstGroup+dim], t))
}

func (l *lowering) localIndex(b *ir.Builder, dim int) *ir.Value {
	if l.f.Kernel.GroupSize[dim] == 1 {
		return b.Const(l.indexType(), 0)
	}
	return resize(b, ID(b, ir.OpLocalID, ir.I32, dim), l.indexType())
}

func (l *lowering) indexType() ir.Type {
	if l.Shape.Narrow {
		return ir.I32
	}
	return ir.I64
}

// mapToGrid spells the item's place in terms of the hardware's groups, and
// keeps the threads beyond the range of a For launch idle.
func (l *lowering) mapToGrid() {
	f := l.f
	for d := range l.Tile {
		l.Tile[d] = f.Kernel.GroupSize[d] * l.PerThread[d]
	}
	Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpGlobalID:
			return resize(b, l.firstItem(b, int(v.Imm)), v.Type)
		case ir.OpGroupID:
			return resize(b, l.groupIndex(b, int(v.Imm)), v.Type)
		case ir.OpLocalID:
			first := l.localIndex(b, int(v.Imm))
			if v.Imm > 0 || !l.spread {
				first = b.Op(ir.OpMul, first, b.Const(first.Type, int64(l.PerThread[v.Imm])))
			}
			return resize(b, first, v.Type)
		}
		return nil
	})
	if l.Dims == 0 || l.Target.Lanes {
		return
	}
	b, body := prepend(f)
	inside, idle := f.Bool(true), f.NewBlock()
	for d := range l.Dims {
		inside = b.Op(ir.OpAnd, inside, b.Op(ir.OpLtS, l.firstItem(b, d), resize(b, f.Params[InputCount+d], l.indexType())))
	}
	b.Block.Branch(inside, body, idle)
	idle.Return()
}
