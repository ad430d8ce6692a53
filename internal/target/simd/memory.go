package simd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// access carries out a memory op in the active lanes.
func (c *Compiler) access(v *ir.Value, args []*Value) *Value {
	if v.Op.IsAtomic() && v.Op != ir.OpAtomicLoad {
		return c.atomic(v, args)
	}
	if v.Op == ir.OpAtomicLoad && c.isa.WeakOrder && v.Access.Space == ir.SpaceGlobal {
		return c.atomicLoad(v, args[0])
	}
	cell := v.Access.Cell
	if cell == ir.CellBool {
		cell = ir.CellU8
	}
	if v.Op == ir.OpStore {
		c.storeOp(v, cell, args[0], args[1])
		return nil
	}
	x := c.loadOp(v, cell, args[0])
	if v.Type == ir.Bool {
		return c.With(ir.OpNe, x, 0)
	}
	return x
}

func (c *Compiler) loadOp(v *ir.Value, cell ir.Cell, p *Value) *Value {
	if b := c.bundles[v]; b != nil {
		return c.loadFromBundle(b, v, cell)
	}
	x := c.through(v.Args[0], p, int(cell.Size()), cell.Type(), func(p *Value) *Value { return c.machine.Load(cell, p) })
	// Each form of a uniform value is loaded by itself. Where another thread may
	// write in between, an index could then differ from the one that was checked.
	mayChange := v.Access.Space == ir.SpaceGlobal && !v.Access.IsReadOnly()
	if mayChange && (v.Op.IsAtomic() || !v.Type.IsFloat()) {
		x.Splat, x.Extended, x.Halves = 0, 0, nil
	}
	return x
}

func (c *Compiler) storeOp(v *ir.Value, cell ir.Cell, p, x *Value) {
	if x.Type == ir.Bool {
		x = c.Op(ir.OpSelect, x, Constant(ir.I32, 1), Constant(ir.I32, 0))
	}
	if addend := c.increment(v); addend != nil {
		c.machine.AddTo(p, addend)
	} else if b := c.bundles[v]; b != nil {
		c.storeInBundle(b, v, x)
	} else {
		c.storeThrough(v.Args[0], cell, p, x)
	}
}

// increment returns what a store adds to the integer that was just loaded from
// its uniform address, or nil if it does anything else.
func (c *Compiler) increment(store *ir.Value) *Value {
	p, sum := store.Args[0], store.Args[1]
	storesSum := sum.Op == ir.OpAdd && c.uses[sum.ID] == 1 && store.Access.Cell.Size() >= 4
	if !storesSum || !c.of(p).Uniform() || !c.of(sum).Uniform() {
		return nil
	}
	for _, v := range slices.Backward(store.Block.Values[:slices.Index(store.Block.Values, store)]) {
		loadsCell := v.Op == ir.OpLoad && v.Args[0] == p && v.Access.Cell == store.Access.Cell
		if i := slices.Index(sum.Args, v); i >= 0 && loadsCell && c.of(sum.Args[1-i]).Uniform() {
			return c.of(sum.Args[1-i])
		}
		if v.Op.Effect() >= ir.Writes {
			break
		}
	}
	return nil
}

// through calls move with p, which has the shape of the program's address. If its lanes
// are likely to be cells of that size close together, it tests that, and calls move for either case.
func (c *Compiler) through(address *ir.Value, p *Value, size int, t ir.Type, move func(p *Value) *Value) *Value {
	shape := c.program.Shape(address)
	if shape == spmd.Varying && c.lockstep { // a schedule has laid the lanes along memory, if anything does
		shape = spmd.Shape{Kind: spmd.Likely, Stride: int64(size)}
	}
	if shape.Kind != spmd.Likely || !c.isa.IsClose(shape.Stride, size) {
		return move(p)
	}
	s := c.SpreadOf(p)
	if shape.Stride%s.Scale != 0 {
		return move(p)
	}
	first := c.machine.LowLane(s.Index.Type, c.Parts(s.Index)[0])
	line := c.Op(ir.OpAdd, first, Constant(first.Type, 0).Stepping(shape.Stride/s.Scale))
	strays := c.AnyLane(c.Op(ir.OpAnd, c.active.mask, c.Op(ir.OpNe, s.Index, line)))
	return c.Unless(strays, t,
		func() *Value { return move(c.Index(s.Base, first, s.Scale).Stepping(shape.Stride)) },
		func() *Value { return move(p) })
}

func (c *Compiler) storeThrough(address *ir.Value, cell ir.Cell, p, x *Value) {
	c.through(address, p, int(cell.Size()), ir.Void, func(p *Value) *Value { return c.machine.Store(cell, p, x) })
}

// Unmasked calls quick as if all lanes were active where that is harmless, and else general.
func (c *Compiler) Unmasked(harmless *Value, t ir.Type, quick, general func() *Value) *Value {
	return c.Unless(c.Flags(c.Not(harmless)), t, func() *Value {
		mask := c.active.mask
		defer func() { c.active.mask = mask }()
		c.active.mask = AllLanes
		return quick()
	}, general)
}

// Mapped is true if reading the linear p in all lanes touches only pages that the active lanes do.
func (c *Compiler) Mapped(p *Value, size int) *Value {
	const page = 4096
	active, ends := c.LaneBits(c.active.mask), int64(1)<<(c.Lanes-1)|1
	reach := p.Stride * int64(c.Lanes-1)
	inPage := c.With(ir.OpAnd, c.As(ir.I64, c.Offset(p.First(), min(reach, 0))), page-1)
	onePage := c.With(ir.OpLeU, inPage, page-max(reach, -reach)-int64(size))
	bothEnds := c.With(ir.OpEq, c.With(ir.OpAnd, active, ends), ends)
	return c.Op(ir.OpOr, bothEnds, c.Op(ir.OpAnd, onePage, c.With(ir.OpNe, active, 0)))
}

// AllActive is a uniform Bool that holds if no lane is masked off.
func (c *Compiler) AllActive() *Value {
	return c.Op(ir.OpEq, c.LaneBits(c.active.mask), c.LaneBits(AllLanes))
}

// AnyActive is x in one of the active lanes, of which there are some.
func (c *Compiler) AnyActive(x *Value) *Value {
	if x.Uniform() {
		return x
	}
	return c.Reader(x, 0)(c.firstLane(c.active.mask))
}

// IsContiguous reports whether the lanes of p are neighbouring cells of that size.
func IsContiguous(p *Value, size int) bool { return p.Parts == nil && p.Stride == int64(size) }

// ExtendCell makes an I32 of the narrow cell in a word's low bytes.
func (c *Compiler) ExtendCell(cell ir.Cell, word *Value) *Value {
	switch cell {
	case ir.CellS8:
		return c.Op(ir.OpSExt8, word)
	case ir.CellS16:
		return c.Op(ir.OpSExt16, word)
	}
	return c.With(ir.OpAnd, word, 1<<(8*cell.Size())-1)
}
