package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// cellForms are the instructions that move a cell: one, and a vector of neighbours.
var cellForms = [...]struct{ load, store, loadVector, storeVector *mach.Form }{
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

func (c *selector) Load(cell ir.Cell, p *simd.Value) *simd.Value {
	v, size := &simd.Value{Type: cell.Type()}, int(cell.Size())
	switch s, isStrided := c.asStrided(p, size); {
	case p.Uniform():
		m := c.Address(p)
		v.Reg = c.Emit(mach.Inst{Form: cellForms[cell].load, Mem: m})
		if cell == ir.CellI32 {
			v.Extended = c.Emit(mach.Inst{Form: x86.Extend, Mem: m})
		}
		if size >= 4 && c.Lanes > 1 {
			v.Splat = c.Emit(mach.Inst{Form: x86.Broadcast.Of(size), Mem: m, Len: c.Width})
		}
	case simd.IsContiguous(p, size) && c.canMask(size):
		m, masks := c.Address(p), c.activeParts(v.Size())
		v.Parts = c.Registers(v.Size(), func(i int) mach.Reg {
			in := mach.Inst{Form: cellForms[cell].loadVector, Mem: m.Plus(i * c.PerRegister(v.Size()) * size), Len: c.Width}
			in.Mask, in.Zero = masks[i], masks[i] != 0
			if in.Zero && c.isa == avx2 {
				in = mach.Inst{Form: x86.MaskedLoad.Of(size), Args: [4]mach.Reg{masks[i]}, Mem: in.Mem, Len: c.Width}
			}
			return c.Emit(in)
		})
		if size == 2 && c.Active().Is(1) {
			v.Halves = c.Registers(4, func(i int) mach.Reg { return c.LoadVector(m.Plus(i*int(c.Width)/2), c.Width/2) })
		}
	case !isStrided && !simd.IsContiguous(p, size):
		return c.gatherCells(cell, p)
	case c.Active().Is(1):
		return s.load(cell)
	default:
		v = c.Unmasked(c.Mapped(p, size), v.Type,
			func() *simd.Value { return c.Load(cell, p) },
			func() *simd.Value { return c.gatherCells(cell, p) })
	}
	v.Natural = cell == ir.CellU8 || cell == ir.CellU16
	return v
}

// canMask reports whether one instruction can move neighbouring cells of that size in the active lanes.
func (c *selector) canMask(size int) bool { return size >= 4 || c.isa == avx512 || c.Active().Is(1) }

func (c *selector) Store(cell ir.Cell, p, x *simd.Value) *simd.Value {
	size := int(cell.Size())
	switch s, isStrided := c.asStrided(p, size); {
	case p.Uniform():
		x = c.AnyActive(x) // any item may be the last to write
		c.Emit(mach.Inst{Form: cellForms[cell].store, Args: [4]mach.Reg{c.Scalar(x)}, Mem: c.Address(p)})
	case simd.IsContiguous(p, size) && size == 2 && x.Halves != nil && c.Active().Is(1):
		for i, halves := range x.Halves {
			c.StoreVector(c.Address(p).Plus(i*int(c.Width)/2), c.Width/2, halves)
		}
	case simd.IsContiguous(p, size) && c.canMask(size):
		m, masks := c.Address(p), c.activeParts(x.Size())
		for i, part := range c.Parts(x) {
			c.storeVector(cell, m.Plus(i*c.PerRegister(x.Size())*size), part, masks[i])
		}
	case !simd.IsContiguous(p, size) && !(isStrided && s.canStore()):
		c.scatter(cell, p, x)
	case c.Active().Is(1):
		s.store(x)
	default:
		c.Unmasked(c.AllActive(), ir.Void,
			func() *simd.Value { return c.Store(cell, p, x) },
			func() *simd.Value { return c.scatter(cell, p, x) })
	}
	return nil
}

func (c *selector) storeVector(cell ir.Cell, m mach.Mem, x, mask mach.Reg) {
	in := mach.Inst{Form: cellForms[cell].storeVector, Args: [4]mach.Reg{x}, Mem: m, Mask: mask, Len: c.Width}
	switch size := int(cell.Size()); {
	case c.isa == avx512:
	case mask != 0:
		in.Form, in.Args, in.Mask = x86.MaskedStore.Of(size), [4]mach.Reg{mask, x}, 0
	case size < 4:
		in.Args[0] = c.packed(x, size)
		in.Form, in.Len = [...]*mach.Form{1: x86.StoreFloat[1], 2: x86.StoreVector[0]}[size], 16
	}
	c.Emit(in)
}

func (c *selector) AddTo(p, x *simd.Value) {
	c.Emit(mach.Inst{Form: x86.AddTo.Of(x.Size()), Args: [4]mach.Reg{c.Scalar(x)}, Mem: c.Address(p)})
}

func (c *selector) AddressOf(m mach.Mem) mach.Reg { return c.Pure(mach.Inst{Form: x86.Lea[1], Mem: m}) }

var atomicForms = map[ir.Op]x86.Pair{
	ir.OpAtomicStore: x86.Exchange, ir.OpAtomicSwap: x86.Exchange,
	ir.OpAtomicCAS: x86.CompareAndSwap, ir.OpAtomicAdd: x86.LockAdd,
}

// Atomic is always ordered, as every locked instruction is.
func (c *selector) Atomic(op ir.Op, t ir.Type, _ bool, p *simd.Value, operands ...*simd.Value) *simd.Value {
	in := mach.Inst{Form: atomicForms[op].Of(int(t.Size())), Mem: c.Address(p)}
	for i, operand := range operands {
		in.Args[i] = c.Scalar(operand)
	}
	return &simd.Value{Type: t, Reg: c.Emit(in)}
}
