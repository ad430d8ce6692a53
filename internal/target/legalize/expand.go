package legalize

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// expandOps guards the operands for which C leaves an op undefined, and spells out the ops that it lacks:
//
//	v = shl x n    becomes    vm = and n 31
//	                          v = shl x vm
func (u *unit) expandOps() {
	lost := func(v *ir.Value) bool { return u.BusAtomics && lostOnBus(v) }
	foreign := func(v *ir.Value) bool {
		native := u.Native != nil && u.Native(v)
		return v.Op != ir.OpPhi && (!native || lost(v))
	}
	edit.Expand(u.f, foreign, func(inner *ir.Builder, v *ir.Value) *ir.Value {
		b := &builder{inner}
		if lost(v) {
			return b.atomicLoop(v)
		}
		w := b.expand(v, u.Quirks)
		if w == nil {
			b.Block.Append(v)
		}
		return w
	})
}

// expand returns what replaces v, or nil if v stays. It may guard v's operands.
func (b *builder) expand(v *ir.Value, quirks Quirks) *ir.Value {
	var x, y *ir.Value
	if len(v.Args) > 0 {
		x, y = v.Args[0], v.Args[len(v.Args)-1]
	}
	switch v.Op {
	case ir.OpDivU, ir.OpRemU:
		if !y.IsConst() || y.Is(0) {
			v.Args[1] = b.pick(b.imm(ir.OpEq, y, 0), b.Const(y.Type, 1), y)
		}
	case ir.OpDivS, ir.OpRemS:
		if !y.IsConst() || y.Is(0) || y.Is(-1) {
			return b.signedDivision(v.Op, x, y)
		}
	case ir.OpShl, ir.OpShrS, ir.OpShrU:
		v.Args[1] = b.shiftCount(y, x.Type)
	case ir.OpRotl:
		left := b.Op(ir.OpShl, x, b.shiftCount(y, x.Type))
		return b.Op(ir.OpOr, left, b.Op(ir.OpShrU, x, b.shiftCount(b.Op(ir.OpSub, b.i32(0), y), x.Type)))
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		return b.integerExtreme(v.Op, x, y)
	case ir.OpCtz:
		return b.Op(ir.OpPopcount, b.Op(ir.OpAnd, b.imm(ir.OpXor, x, -1), b.imm(ir.OpSub, x, 1)))
	case ir.OpBitReverse:
		return b.reverseBits(x)
	case ir.OpSExt8:
		return b.imm(ir.OpShrS, b.imm(ir.OpShl, x, 24), 24)
	case ir.OpSExt16:
		return b.imm(ir.OpShrS, b.imm(ir.OpShl, x, 16), 16)
	case ir.OpFMin, ir.OpFMax:
		return b.floatExtreme(v.Op == ir.OpFMin, x, y)
	case ir.OpFToS:
		limit := math.Ldexp(1, int(v.Type.Bits()-1))
		fits := b.Op(ir.OpFLt, b.Op(ir.OpFAbs, x), b.float(x.Type, limit))
		v.Args[0] = b.pick(fits, x, b.float(x.Type, -limit))
	case ir.OpFToU:
		zero, limit := b.float(x.Type, 0), b.float(x.Type, math.Ldexp(1, int(v.Type.Bits())))
		v.Args[0] = b.pick(b.Op(ir.OpAnd, b.Op(ir.OpFLe, zero, x), b.Op(ir.OpFLt, x, limit)), x, zero)
	case ir.OpFDiv, ir.OpSqrt:
		if v.Type == ir.F32 && quirks.Divide != DivideNative {
			return b.roundedCorrectly(v, quirks.Divide)
		}
	case ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRoundEven:
		if quirks.RoundingLosesNaN {
			isNaN := b.Op(ir.OpFNe, x, x)
			return b.pick(isNaN, x, b.Op(v.Op, b.pick(isNaN, b.float(x.Type, 0), x)))
		}
	case ir.OpAtomicAdd:
		if v.Type.IsFloat() {
			return b.atomicLoop(v)
		}
	}
	return nil
}

func (b *builder) float(t ir.Type, x float64) *ir.Value { return b.Block.Func.Float(t, x) }

// signedDivision divides by 1 in place of 0 and -1, which both can trap.
func (b *builder) signedDivision(op ir.Op, x, y *ir.Value) *ir.Value {
	special := b.imm(ir.OpLeU, b.imm(ir.OpAdd, y, 1), 1)
	result := b.Op(op, x, b.pick(special, b.Const(y.Type, 1), y))
	if op == ir.OpRemS {
		return result
	}
	return b.pick(special, b.Op(ir.OpSub, b.Const(x.Type, 0), x), result)
}

func (b *builder) shiftCount(n *ir.Value, of ir.Type) *ir.Value {
	if n.IsConst() {
		return b.i32(n.Imm & (of.Bits() - 1))
	}
	return b.imm(ir.OpAnd, n, of.Bits()-1)
}

// reverseBits swaps neighbouring bits, then pairs, and so on.
func (b *builder) reverseBits(x *ir.Value) *ir.Value {
	for width := int64(1); width < x.Type.Bits(); width *= 2 {
		mask, n := int64(math.MaxUint64/(uint64(1)<<width+1)), b.i32(width)
		x = b.Op(ir.OpOr, b.Op(ir.OpShl, b.imm(ir.OpAnd, x, mask), n), b.imm(ir.OpAnd, b.Op(ir.OpShrU, x, n), mask))
	}
	return x
}

func (b *builder) integerExtreme(op ir.Op, x, y *ir.Value) *ir.Value {
	less := ir.OpLtU
	if op == ir.OpMinS || op == ir.OpMaxS {
		less = ir.OpLtS
	}
	if op == ir.OpMinS || op == ir.OpMinU {
		return b.pick(b.Op(less, x, y), x, y)
	}
	return b.pick(b.Op(less, x, y), y, x)
}

// floatExtreme is Go's min or max. C's would drop a NaN, and either zero.
func (b *builder) floatExtreme(least bool, x, y *ir.Value) *ir.Value {
	beats := func(op ir.Op, p, q *ir.Value) *ir.Value {
		if least {
			return b.Op(op, p, q)
		}
		return b.Op(op, q, p)
	}
	if x.IsConst() {
		x, y = y, x
	}
	if y.IsConst() && !math.IsNaN(y.Float()) {
		if y.Float() == 0 && math.Signbit(y.Float()) != least {
			return b.pick(beats(ir.OpFLt, y, x), y, x) // the zero that loses a tie
		}
		return b.pick(beats(ir.OpFLe, y, x), y, x)
	}
	merge := ir.OpAnd
	if least {
		merge = ir.OpOr
	}
	tie := b.Typed(ir.OpBitcast, x.Type, b.Op(merge, b.bits(x), b.bits(y)))
	first := b.Op(ir.OpOr, beats(ir.OpFLt, x, y), b.Op(ir.OpFNe, x, x))
	return b.pick(b.Op(ir.OpFEq, x, y), tie, b.pick(first, x, y))
}
