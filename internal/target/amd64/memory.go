package amd64

import (
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/amd64/spmd"
	"github.com/sickle/sickle/internal/target/amd64/x86"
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
	cell, p := v.Access.Cell, args[0]
	if v.Op.IsAtomic() && v.Op != ir.OpAtomicLoad { // every load is atomic, and ordered stores fence
		return c.atomic(v, args)
	}
	var x *value
	if v.Op == ir.OpStore {
		if addend := c.increment(v); addend != nil {
			c.Emit(x86.Inst{Form: x86.AddTo.Of(addend.size()), Args: [4]x86.Reg{c.scalar(addend)}, Mem: c.address(p)})
			return nil
		}
		x = args[1]
	}
	if cell == ir.CellBool {
		if cell = ir.CellU8; x != nil {
			x = c.op(ir.OpSelect, x, constant(ir.I32, 1), constant(ir.I32, 0))
		}
	}
	move := func(p *value) *value {
		if x == nil {
			return c.load(cell, p)
		}
		c.store(cell, p, x)
		return nil
	}
	var result *value
	if s := c.program.Shape(v.Args[0]); s.Kind == spmd.Likely && s.Stride == cell.Size() {
		result = c.ifLinear(p, s.Stride, v.Type, move)
	} else {
		result = move(p)
	}
	if v.Type == ir.Bool {
		return c.with(ir.OpNe, result, 0)
	}
	return result
}

// increment returns what a store adds to the integer that was just loaded from
// its uniform address, or nil if it does anything else.
func (c *compiler) increment(store *ir.Value) *value {
	p, sum := store.Args[0], store.Args[1]
	if sum.Op != ir.OpAdd || c.uses[sum.ID] != 1 || store.Access.Cell.Size() < 4 || !c.of(p).uniform() || !c.of(sum).uniform() {
		return nil
	}
	for _, v := range slices.Backward(store.Block.Values[:slices.Index(store.Block.Values, store)]) {
		if i := slices.Index(sum.Args, v); i >= 0 && v.Op == ir.OpLoad && v.Args[0] == p && v.Access.Cell == store.Access.Cell && c.of(sum.Args[1-i]).uniform() {
			return c.of(sum.Args[1-i])
		} else if v.Op.Effect() >= ir.Writes {
			break
		}
	}
	return nil
}

// ifLinear tests whether the active lanes of p have that stride, and calls move for either case.
func (c *compiler) ifLinear(p *value, stride int64, t ir.Type, move func(p *value) *value) (result *value) {
	s := c.spreadOf(p)
	if stride%s.scale != 0 {
		return move(p)
	}
	if t == ir.Bool {
		t = ir.I32
	}
	index := c.parts(s.index)[0]
	first := &value{typ: s.index.typ, reg: c.single(x86.FromVec.Of(s.index.size()), 0, index),
		splat: c.vector(x86.Broadcast.Of(s.index.size()), 0, index)}
	line := c.op(ir.OpAdd, first, constant(first.typ, 0).stepping(stride/s.scale))
	stray, linear := c.Branch(c.anyLane(c.op(ir.OpAnd, c.active.mask, c.op(ir.OpNe, s.index, line))))
	if t != ir.Void {
		result = c.variable(t, false, 0)
	}
	finish := func(p *value) *x86.Block {
		if v := move(p); result != nil {
			c.assign(result, v)
		}
		return c.Block
	}
	c.Join(linear)
	linear = finish(c.index(s.base, first, s.scale).stepping(stride))
	odds := c.Odds
	c.Odds *= spmd.EdgeOdds
	c.Join(stray)
	stray = finish(p)
	c.Odds = odds
	c.Join(linear, stray)
	return result
}

func (c *compiler) load(cell ir.Cell, p *value) *value {
	v, size := &value{typ: cell.Type()}, int(cell.Size())
	switch s, isStrided := c.asStrided(p, size); {
	case p.uniform():
		m := c.address(p)
		v.reg = c.Emit(x86.Inst{Form: cellForms[cell].load, Mem: m})
		if size >= 4 && c.lanes > 1 {
			v.splat = c.Emit(x86.Inst{Form: x86.Broadcast.Of(size), Mem: m, Len: c.width})
		}
	case p.parts == nil && p.stride == int64(size) && c.canMask(size):
		m, masks := c.address(p), c.activeParts(v.size())
		v.parts = c.registers(v.size(), func(i int) x86.Reg {
			in := x86.Inst{Form: cellForms[cell].loadVector, Mem: m.Plus(i * c.perRegister(v.size()) * size), Len: c.width}
			if in.Mask, in.Zero = masks[i], masks[i] != 0; in.Zero && c.isa == AVX2 {
				in = x86.Inst{Form: x86.MaskedLoad.Of(size), Args: [4]x86.Reg{masks[i]}, Mem: in.Mem, Len: c.width}
			}
			return c.Emit(in)
		})
	case isStrided:
		return s.load(cell)
	case size >= 4:
		v.parts = c.gather(c.spreadOf(p), size)
	default:
		return c.gatherNarrow(cell, c.spreadOf(p))
	}
	v.natural = cell == ir.CellU8 || cell == ir.CellU16
	return v
}

// canMask reports whether one instruction can move neighbouring cells of that size in the active lanes.
func (c *compiler) canMask(size int) bool { return size >= 4 || c.isa == AVX512 || c.active.mask.is(1) }

func (c *compiler) gather(s spread, size int) []x86.Reg {
	laneBytes := max(size, s.index.size())
	form := [...][2]x86.Pair{x86.Gather, x86.Gather512}[c.isa][s.index.size()/8].Of(size)
	mems, masks := c.operands(s, laneBytes), c.activeParts(laneBytes)
	if c.isa == AVX2 && !c.active.mask.is(1) { // its mask has the elements' size
		masks = c.widened(c.activeParts(size), size, laneBytes)
	}
	parts := c.registers(laneBytes, func(i int) x86.Reg {
		return c.Emit(x86.Inst{Form: form, Mem: mems[i], Mask: masks[i], Len: c.width})
	})
	if size < laneBytes {
		return c.joined(parts)
	}
	return parts
}

// gatherNarrow gathers the aligned words that hold cells of 1 or 2 bytes. Such
// a word is in its cell's page, so reading it cannot fault.
func (c *compiler) gatherNarrow(cell ir.Cell, s spread) *value {
	skipped := c.with(ir.OpAnd, c.as(ir.I64, s.base), min(s.scale, 4)-1)
	s.base = c.index(s.base, skipped, -1)
	within := c.toI32(skipped)
	if s.scale < 4 {
		shift, base := int64(bits.TrailingZeros64(uint64(s.scale))), c.as(s.index.typ, s.base)
		rest := c.with(ir.OpAnd, c.op(ir.OpAdd, c.with(ir.OpShl, s.index, shift), base), 3)
		s.index, within = c.op(ir.OpSub, s.index, c.with(ir.OpShrU, rest, shift)), c.op(ir.OpAdd, c.toI32(rest), within)
	}
	return c.extendCell(cell, c.op(ir.OpShrU, &value{typ: ir.I32, parts: c.gather(s, 4)}, c.with(ir.OpShl, within, 3)))
}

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

func (c *compiler) store(cell ir.Cell, p, x *value) {
	size := int(cell.Size())
	switch s, isStrided := c.asStrided(p, size); {
	case p.uniform():
		if !x.uniform() { // any item may be the last to write
			x = c.reader(x, 0)(c.firstLane(c.active.mask))
		}
		c.Emit(x86.Inst{Form: cellForms[cell].store, Args: [4]x86.Reg{c.scalar(x)}, Mem: c.address(p)})
	case p.parts == nil && p.stride == int64(size) && c.canMask(size):
		m, masks := c.address(p), c.activeParts(x.size())
		for i, part := range c.parts(x) {
			c.storeVector(cell, m.Plus(i*c.perRegister(x.size())*size), part, masks[i])
		}
	case isStrided && s.canStore():
		s.store(x)
	case c.isa == AVX512 && size >= 4:
		s := c.spreadOf(p)
		laneBytes := max(size, s.index.size())
		mems, masks := c.operands(s, laneBytes), c.activeParts(laneBytes)
		for i, part := range c.widened(c.parts(x), size, laneBytes) {
			c.Emit(x86.Inst{Form: x86.Scatter[s.index.size()/8].Of(size), Args: [4]x86.Reg{part}, Mem: mems[i], Mask: masks[i], Len: c.width})
		}
	default:
		c.eachLane(ir.Void, []*value{p, x}, func(args []*value) *value {
			c.store(cell, args[0], args[1])
			return nil
		})
	}
}

func (c *compiler) storeVector(cell ir.Cell, m x86.Mem, x, mask x86.Reg) {
	in := x86.Inst{Form: cellForms[cell].storeVector, Args: [4]x86.Reg{x}, Mem: m, Mask: mask, Len: c.width}
	switch size := int(cell.Size()); {
	case c.isa == AVX512:
	case mask != 0:
		in.Form, in.Args, in.Mask = x86.MaskedStore.Of(size), [4]x86.Reg{mask, x}, 0
	case size < 4: // pack the cells at the start of each half, and then bring those together
		packed := c.vector(x86.ShuffleBytes, 0, x, c.vectorOf(1, func(i int) int64 { return int64((i/size*4 + i%size) % 16) }))
		in.Args[0] = c.vector(x86.Permute, 0, c.vectorOf(4, func(i int) int64 { return int64((i/size*4 + i%size) % 8) }), packed)
		in.Form, in.Len = [...]*x86.Form{1: x86.StoreFloat[1], 2: x86.StoreVector[0]}[size], 16
	}
	c.Emit(in)
}
