package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// placed is where a scalar lies in a value.
type placed struct {
	offset int64
	cell   ir.Cell
}

func (p placed) end() int64 { return p.offset + p.cell.Size() }

// places lists the scalars of a value that is not large, and begins at offset.
func (c *Compiler) places(t types.Type, offset int64) (all []placed) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i, field := range c.layout(t).offsets {
			all = append(all, c.places(u.Field(i).Type(), offset+field)...)
		}
	case *types.Array:
		for at := int64(0); at < c.layout(t).size; at += c.layout(u.Elem()).size {
			all = append(all, c.places(u.Elem(), offset+at)...)
		}
	default:
		for i, word := range wordsOf(t) {
			all = append(all, placed{offset + int64(i)*word.Cell.Size(), word.Cell})
		}
	}
	return all
}

// isPlainData reports whether values of type t can be taken apart in registers.
func (c *Compiler) isPlainData(t types.Type) bool {
	return !c.layout(t).large && !c.layout(t).hasPointers()
}

func reinterpret(s *builder, fn *ssa.Function, args []ssa.Value) value {
	for _, t := range fn.TypeArgs() {
		if !s.c.isPlainData(t) {
			return s.cannot("a kernel cannot take "+s.c.typeName(t)+" apart into words",
				"use a small type with no pointers")
		}
	}
	return value{parts: s.bitcastParts(fn.TypeArgs()[0], fn.TypeArgs()[1], s.parts(args[0]))}
}

// bitcastParts gives the scalars of the to that begins with the bytes of a from. It
// works in registers, so that memory is always read as it was written.
func (s *builder) bitcastParts(to, from types.Type, parts []*ir.Value) []*ir.Value {
	sources := s.c.places(from, 0)
	return mapped(s.c.places(to, 0), func(target placed) *ir.Value {
		t := ir.I32
		if target.cell.Size() == 8 {
			t = ir.I64
		}
		bits := s.Const(t, 0)
		for i, source := range sources {
			if source.offset < target.end() && target.offset < source.end() {
				x := s.op(ir.OpShrU, s.cellBits(source.cell, parts[i]), s.i32(8*max(target.offset-source.offset, 0)))
				x = s.op(ir.OpShl, s.resize(x, t, false), s.i32(8*max(source.offset-target.offset, 0)))
				bits = s.op(ir.OpOr, bits, x)
			}
		}
		switch result := target.cell.Type(); {
		case result == ir.Bool:
			return s.op(ir.OpNe, s.extend(ir.CellU8, bits), s.i32(0))
		case result.IsFloat():
			return s.typed(ir.OpBitcast, result, bits)
		}
		return s.extend(target.cell, bits)
	})
}

// cellBits is what x puts in a cell, zero-extended.
func (s *builder) cellBits(cell ir.Cell, x *ir.Value) *ir.Value {
	switch cell {
	case ir.CellBool:
		return s.selectOf(x, s.i32(1), s.i32(0))
	case ir.CellS8:
		return s.extend(ir.CellU8, x)
	case ir.CellS16:
		return s.extend(ir.CellU16, x)
	case ir.CellF32, ir.CellF64:
		return s.bitsOf(x)
	}
	return x
}
