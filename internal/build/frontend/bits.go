package frontend

import (
	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// These compile the functions of math/bits that the IR has ops for.

// unsigned is an operand of package bits, its width, and how many unused bits its IR type has above it.
func (s *builder) unsigned(v ssa.Value) (x *ir.Value, width, spare int64) {
	x, width = s.scalar(v), 8*basicOf(v.Type()).cell.Size()
	return x, width, x.Type.Bits() - width
}

func (s *builder) count(n *ir.Value) value { return scalar(s.op(ir.OpZExt, n)) }

func leadingZeros(s *builder, _ *ssa.Function, args []ssa.Value) value {
	x, _, spare := s.unsigned(args[0])
	return s.count(s.op(ir.OpSub, s.op(ir.OpClz, x), s.i32(spare)))
}

func bitLength(s *builder, _ *ssa.Function, args []ssa.Value) value {
	x := s.scalar(args[0])
	return s.count(s.op(ir.OpSub, s.i32(x.Type.Bits()), s.op(ir.OpClz, x)))
}

func trailingZeros(s *builder, _ *ssa.Function, args []ssa.Value) value {
	x, width, spare := s.unsigned(args[0])
	if spare > 0 {
		x = s.op(ir.OpOr, x, s.i32(1<<width))
	}
	return s.count(s.op(ir.OpCtz, x))
}

func onesCount(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return s.count(s.op(ir.OpPopcount, s.scalar(args[0])))
}

func reverseBits(s *builder, _ *ssa.Function, args []ssa.Value) value {
	x, _, spare := s.unsigned(args[0])
	return scalar(s.op(ir.OpShrU, s.op(ir.OpBitReverse, x), s.i32(spare)))
}

func rotate(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return scalar(s.op(ir.OpRotl, s.scalar(args[0]), s.op(ir.OpNarrow, s.scalar(args[1]))))
}

// divideWide makes the checks of bits.Div64 at its call, where the Go compiler reports them.
func divideWide(s *builder, fn *ssa.Function, args []ssa.Value) value {
	high, divisor := s.scalar(args[0]), s.scalar(args[2])
	s.check(s.op(ir.OpNe, divisor, s.i64(0)), ir.Text(divideByZero))
	s.check(s.op(ir.OpLtU, high, divisor), ir.Text("integer overflow"))
	return s.callOriginal(fn, args)
}

func multiplyWide(s *builder, _ *ssa.Function, args []ssa.Value) value {
	x, y := s.scalar(args[0]), s.scalar(args[1])
	return value{tuple: []value{scalar(s.op(ir.OpMulHiU, x, y)), scalar(s.op(ir.OpMul, x, y))}}
}
