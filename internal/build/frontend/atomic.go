package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func atomic(op ir.Op, flags ir.Flags) intrinsic {
	return func(s *builder, _ *ssa.Function, args []ssa.Value) value {
		cell, operands := basicOf(elem(args[0].Type())).cell, mapped(args[1:], s.scalar)
		t := cell.Type()
		if t.IsFloat() && op != ir.OpAtomicAdd {
			cell, operands = s.bitsOf(s.Const(t, 0)).Type.Cell(), mapped(operands, s.bitsOf)
		}
		old := s.Memory(op, ir.Access{Cell: cell, Flags: flags}, append(list(s.pointer(args[0])), operands...)...)
		switch {
		case op == ir.OpAtomicCAS:
			return scalar(s.op(ir.OpEq, old, operands[0]))
		case op == ir.OpAtomicLoad && old.Type != t:
			return scalar(s.typed(ir.OpBitcast, t, old))
		}
		return scalar(old)
	}
}

func atomicAddNew(s *builder, fn *ssa.Function, args []ssa.Value) value {
	old := atomic(ir.OpAtomicAdd, ir.Ordered)(s, fn, args).parts[0]
	return scalar(s.op(ir.OpAdd, old, s.scalar(args[1])))
}

func atomicExtreme(op operator) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		if t := args[1].Type(); !is(t, types.IsFloat) {
			atomic(op.of(t), 0)(s, fn, args)
		}
		return value{}
	}
}

// loadPointer is the Load of an atomic.Pointer. No kernel can store one, so a plain load will do.
func loadPointer(s *builder, fn *ssa.Function, args []ssa.Value) value {
	offsets := s.c.layout(elem(args[0].Type())).offsets
	return value{parts: s.load(fn.Signature.Results().At(0).Type(), s.Offset(s.pointer(args[0]), offsets[len(offsets)-1]))}
}
