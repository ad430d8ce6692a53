package opt

import (
	"github.com/sickle/sickle/internal/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// Shape is the little that a variant knows of a launch's range. Many ranges share one.
type Shape struct {
	Group [3]int
	// Narrow means that every index, before the offset, is far from the end of an I32.
	Narrow bool
	// Crowd says how many times over the items fill the device: 0 for hardly,
	// and then one more for each factor of 8, up to 3.
	Crowd uint8
	// Long says which dimensions are long enough to give a thread several items of.
	Long [3]bool
}

// ShapeOf classifies a launch. group is the size that ForGroups asked for, or zero.
func ShapeOf(count, group [3]int, t *target.Target) Shape {
	const narrowLimit, long = bounds.MaxIndex, 64
	s, items := Shape{Group: group, Narrow: true}, 1.0
	for d, n := range count {
		s.Narrow = s.Narrow && n <= narrowLimit/max(1, group[d])
		items *= float64(n)
	}
	if group[0] == 0 {
		s.Group = pickGroup(count, t)
	} else if items *= float64(group[0] * group[1] * group[2]); group[1]*group[2] == 1 {
		return s // only groups of several dimensions are coarsened
	}
	for fill := float64(t.ResidentItems) / 8; t.VectorAccess && fill > 0 && fill <= items && s.Crowd < 3; fill *= 8 {
		s.Crowd++
	}
	for d, n := range count {
		if group[d] == 0 {
			s.Long[d] = (s.Crowd > 1 || t.Lanes && d == 1) && n >= long
		} else {
			s.Long[d] = s.Crowd > 1 && group[d]%4 == 0
		}
	}
	return s
}

// pickGroup favours X, so that neighbouring threads touch neighbouring memory.
func pickGroup(count [3]int, t *target.Target) [3]int {
	if t.Lanes {
		return [3]int{t.MaxGroupDims[0], 1, 1}
	}
	group, left := [3]int{1, 1, 1}, min(256, t.MaxGroupSize)
	for d, n := range count {
		switch last := d == 2 || d == 1 && count[2] == 1 || d == 0 && count[1] == 1 && count[2] == 1; {
		case last:
			group[d] = left
		case n >= 16:
			group[d] = 32
		case n >= 3:
			group[d] = 4
		}
		group[d] = min(group[d], left, t.MaxGroupDims[d])
		left /= group[d]
	}
	return group
}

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

// resize converts an integer that is not negative.
func resize(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	} else if t == ir.I32 {
		return b.Op(ir.OpNarrow, x)
	}
	return b.Op(ir.OpSExt, x)
}

// prepend returns a builder for a new entry block, and the old entry.
func prepend(f *ir.Func) (*ir.Builder, *ir.Block) {
	body := f.Entry().Split(0)
	return &ir.Builder{Block: f.Entry(), Pos: f.Pos}, body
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
