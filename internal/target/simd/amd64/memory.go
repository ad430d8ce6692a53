package amd64

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// cellForms are the instructions that move a cell: one, and a vector of neighbours.
var cellForms = [...]struct{ load, store, loadVector, storeVector *x86.Form }{
	ir.CellS8:  {x86.LoadS8, x86.Store8, x86.VLoadS8, x86.VStore8},
	ir.CellU8:  {x86.LoadU8, x86.Store8, x86.VLoadU8, x86.VStore8},
	ir.CellS16: {x86.LoadS16, x86.Store16, x86.VLoadS16, x86.VStore16},
	ir.CellU16: {x86.LoadU16, x86.Store16, x86.VLoadU16, x86.VStore16},
	ir.CellI32: {x86.Mov[0], x86.Store[0], x86.LoadVector[0], x86.StoreVector[0]},
	ir.CellI64: {x86.Mov[1], x86.Store[1], x86.LoadVector[1], x86.StoreVector[1]},
	ir.CellPtr: {x86.Mov[1], x86.Store[1], x86.LoadVector[1], x86.StoreVector[1]},
	ir.CellF32: {x86.LoadFloat[0], x86.StoreFloat[0], x86.LoadVector[0], x86.StoreVector[0]},
	ir.CellF64: {x86.LoadFloat[1], x86.StoreFloat[1], x86.LoadVector[1], x86.StoreVector[1]},
}

// access carries out a memory op in the active lanes.
func (c *compiler) access(v *ir.Value, args []*value) *value {
	if v.Op.IsAtomic() && v.Op != ir.OpAtomicLoad { // every load is atomic, and ordered stores fence
		return c.atomic(v, args)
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
		return c.with(ir.OpNe, x, 0)
	}
	return x
}

func (c *compiler) loadOp(v *ir.Value, cell ir.Cell, p *value) *value {
	if b := c.bundles[v]; b != nil {
		return c.loadFromBundle(b, v, cell)
	}
	x := c.through(v.Args[0], p, int(cell.Size()), cell.Type(), func(p *value) *value { return c.load(cell, p) })
	// Each form of a uniform value is loaded by itself. Where another thread may
	// write in between, an index could then differ from the one that was checked.
	mayChange := v.Access.Space == ir.SpaceGlobal && v.Access.Flags&ir.ReadOnly == 0
	if mayChange && (v.Op.IsAtomic() || !v.Type.IsFloat()) {
		x.splat, x.extended = 0, 0
	}
	return x
}

func (c *compiler) storeOp(v *ir.Value, cell ir.Cell, p, x *value) {
	if x.typ == ir.Bool {
		x = c.op(ir.OpSelect, x, constant(ir.I32, 1), constant(ir.I32, 0))
	}
	if addend := c.increment(v); addend != nil {
		c.addTo(p, addend)
	} else if b := c.bundles[v]; b != nil {
		c.storeInBundle(b, v, x)
	} else {
		c.storeThrough(v.Args[0], cell, p, x)
	}
}

// addTo adds a uniform integer to the cell at a uniform address.
func (c *compiler) addTo(p, x *value) {
	c.Emit(x86.Inst{Form: x86.AddTo.Of(x.size()), Args: [4]x86.Reg{c.scalar(x)}, Mem: c.address(p)})
}

// increment returns what a store adds to the integer that was just loaded from
// its uniform address, or nil if it does anything else.
func (c *compiler) increment(store *ir.Value) *value {
	p, sum := store.Args[0], store.Args[1]
	storesSum := sum.Op == ir.OpAdd && c.uses[sum.ID] == 1 && store.Access.Cell.Size() >= 4
	if !storesSum || !c.of(p).uniform() || !c.of(sum).uniform() {
		return nil
	}
	for _, v := range slices.Backward(store.Block.Values[:slices.Index(store.Block.Values, store)]) {
		loadsCell := v.Op == ir.OpLoad && v.Args[0] == p && v.Access.Cell == store.Access.Cell
		if i := slices.Index(sum.Args, v); i >= 0 && loadsCell && c.of(sum.Args[1-i]).uniform() {
			return c.of(sum.Args[1-i])
		} else if v.Op.Effect() >= ir.Writes {
			break
		}
	}
	return nil
}

// through calls move with p, which has the shape of the program's address. If its lanes
// are likely to be cells of that size close together, it tests that, and calls move for either case.
func (c *compiler) through(address *ir.Value, p *value, size int, t ir.Type, move func(p *value) *value) *value {
	shape := c.program.Shape(address)
	if shape.Kind != spmd.Likely || !isClose(shape.Stride, size) {
		return move(p)
	}
	s := c.spreadOf(p)
	if shape.Stride%s.scale != 0 {
		return move(p)
	}
	index := c.parts(s.index)[0]
	first := &value{typ: s.index.typ, reg: c.single(x86.FromVec.Of(s.index.size()), 0, index),
		splat: c.vector(x86.Broadcast.Of(s.index.size()), 0, index)}
	line := c.op(ir.OpAdd, first, constant(first.typ, 0).stepping(shape.Stride/s.scale))
	strays := c.anyLane(c.op(ir.OpAnd, c.active.mask, c.op(ir.OpNe, s.index, line)))
	return c.unless(strays, t,
		func() *value { return move(c.index(s.base, first, s.scale).stepping(shape.Stride)) },
		func() *value { return move(p) })
}

func (c *compiler) storeThrough(address *ir.Value, cell ir.Cell, p, x *value) {
	c.through(address, p, int(cell.Size()), ir.Void, func(p *value) *value { return c.store(cell, p, x) })
}

// unmasked calls quick as if all lanes were active where that is harmless, and else general.
func (c *compiler) unmasked(harmless *value, t ir.Type, quick, general func() *value) *value {
	return c.unless(c.flags(c.not(harmless)), t, func() *value {
		mask := c.active.mask
		defer func() { c.active.mask = mask }()
		c.active.mask = allLanes
		return quick()
	}, general)
}

// mapped is true if reading the linear p in all lanes touches only pages that the active lanes do.
func (c *compiler) mapped(p *value, size int) *value {
	const page = 4096
	active, ends := c.laneBits(c.active.mask), int64(1)<<(c.lanes-1)|1
	reach := p.stride * int64(c.lanes-1)
	inPage := c.with(ir.OpAnd, c.as(ir.I64, c.offset(p.first(), min(reach, 0))), page-1)
	onePage := c.with(ir.OpLeU, inPage, page-max(reach, -reach)-int64(size))
	bothEnds := c.with(ir.OpEq, c.with(ir.OpAnd, active, ends), ends)
	return c.op(ir.OpOr, bothEnds, c.op(ir.OpAnd, onePage, c.with(ir.OpNe, active, 0)))
}

func (c *compiler) load(cell ir.Cell, p *value) *value {
	v, size := &value{typ: cell.Type()}, int(cell.Size())
	switch s, isStrided := c.asStrided(p, size); {
	case p.uniform():
		m := c.address(p)
		v.reg = c.Emit(x86.Inst{Form: cellForms[cell].load, Mem: m})
		if cell == ir.CellI32 {
			v.extended = c.Emit(x86.Inst{Form: x86.Extend, Mem: m})
		}
		if size >= 4 && c.lanes > 1 {
			v.splat = c.Emit(x86.Inst{Form: x86.Broadcast.Of(size), Mem: m, Len: c.width})
		}
	case isContiguous(p, size) && c.canMask(size):
		m, masks := c.address(p), c.activeParts(v.size())
		v.parts = c.registers(v.size(), func(i int) x86.Reg {
			in := x86.Inst{Form: cellForms[cell].loadVector, Mem: m.Plus(i * c.perRegister(v.size()) * size), Len: c.width}
			in.Mask, in.Zero = masks[i], masks[i] != 0
			if in.Zero && c.isa == AVX2 {
				in = x86.Inst{Form: x86.MaskedLoad.Of(size), Args: [4]x86.Reg{masks[i]}, Mem: in.Mem, Len: c.width}
			}
			return c.Emit(in)
		})
	case !isStrided && !isContiguous(p, size):
		return c.gatherCells(cell, p)
	case c.active.mask.is(1):
		return s.load(cell)
	default:
		v = c.unmasked(c.mapped(p, size), v.typ,
			func() *value { return c.load(cell, p) },
			func() *value { return c.gatherCells(cell, p) })
	}
	v.natural = cell == ir.CellU8 || cell == ir.CellU16
	return v
}

func isContiguous(p *value, size int) bool { return p.parts == nil && p.stride == int64(size) }

// canMask reports whether one instruction can move neighbouring cells of that size in the active lanes.
func (c *compiler) canMask(size int) bool { return size >= 4 || c.isa == AVX512 || c.active.mask.is(1) }

// extendCell makes an I32 of the narrow cell in a word's low bytes.
func (c *compiler) extendCell(cell ir.Cell, word *value) *value {
	switch cell {
	case ir.CellS8:
		return c.op(ir.OpSExt8, word)
	case ir.CellS16:
		return c.op(ir.OpSExt16, word)
	}
	return c.with(ir.OpAnd, word, 1<<(8*cell.Size())-1)
}

// store writes x in the active lanes. Like every op with no result, it returns nil.
func (c *compiler) store(cell ir.Cell, p, x *value) *value {
	size := int(cell.Size())
	switch s, isStrided := c.asStrided(p, size); {
	case p.uniform():
		if !x.uniform() { // any item may be the last to write
			x = c.reader(x, 0)(c.firstLane(c.active.mask))
		}
		c.Emit(x86.Inst{Form: cellForms[cell].store, Args: [4]x86.Reg{c.scalar(x)}, Mem: c.address(p)})
	case isContiguous(p, size) && c.canMask(size):
		m, masks := c.address(p), c.activeParts(x.size())
		for i, part := range c.parts(x) {
			c.storeVector(cell, m.Plus(i*c.perRegister(x.size())*size), part, masks[i])
		}
	case !isContiguous(p, size) && !(isStrided && s.canStore()):
		c.scatter(cell, p, x)
	case c.active.mask.is(1):
		s.store(x)
	default:
		all := c.op(ir.OpEq, c.laneBits(c.active.mask), c.laneBits(allLanes))
		c.unmasked(all, ir.Void,
			func() *value { return c.store(cell, p, x) },
			func() *value { return c.scatter(cell, p, x) })
	}
	return nil
}

func (c *compiler) storeVector(cell ir.Cell, m x86.Mem, x, mask x86.Reg) {
	in := x86.Inst{Form: cellForms[cell].storeVector, Args: [4]x86.Reg{x}, Mem: m, Mask: mask, Len: c.width}
	switch size := int(cell.Size()); {
	case c.isa == AVX512:
	case mask != 0:
		in.Form, in.Args, in.Mask = x86.MaskedStore.Of(size), [4]x86.Reg{mask, x}, 0
	case size < 4: // pack the cells at the start of each half, and then bring those together
		source := func(i int) int64 { return int64(i/size*4 + i%size) }
		packed := c.vector(x86.ShuffleBytes, 0, x, c.vectorOf(1, func(i int) int64 { return source(i) % 16 }))
		in.Args[0] = c.vector(x86.Permute, 0, c.vectorOf(4, func(i int) int64 { return source(i) % 8 }), packed)
		in.Form, in.Len = [...]*x86.Form{1: x86.StoreFloat[1], 2: x86.StoreVector[0]}[size], 16
	}
	c.Emit(in)
}
