package opt

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// foldFloat makes only changes that keep every result.
func (s *folder) foldFloat(v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch v.Op {
	case ir.OpRounded:
		if !mayBecomeProduct(x) {
			return x
		}
	case ir.OpFNeg:
		if x.Op == ir.OpFNeg {
			return x.Args[0]
		}
	case ir.OpFAbs:
		if x.Op == ir.OpFNeg || x.Op == ir.OpFAbs {
			return s.op(ir.OpFAbs, x.Args[0])
		}
	case ir.OpFDiv:
		if y := v.Args[1]; isPowerOfTwo(y) || isConstChoice(y) && isPowerOfTwo(y.Args[1]) && isPowerOfTwo(y.Args[2]) {
			return s.rounded(s.op(ir.OpFMul, x, s.op(ir.OpFDiv, s.f.Float(v.Type, 1), y)))
		}
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFLe:
		if a, b := s.exactFloat32(x), s.exactFloat32(v.Args[1]); a != nil && b != nil {
			return s.op(v.Op, a, b)
		}
	}
	return nil
}

// rounded keeps a product that the source did not write from being fused.
func (s *folder) rounded(x *ir.Value) *ir.Value {
	if s.f.Kernel != nil {
		return x
	}
	return s.op(ir.OpRounded, x)
}

func mayBecomeProduct(x *ir.Value) bool {
	switch x.Op {
	case ir.OpFMul, ir.OpFDiv, ir.OpFNeg, ir.OpParam, ir.OpPhi, ir.OpSelect, ir.OpLoad, ir.OpResult, ir.OpBitcast:
		return true
	}
	return false
}

// isPowerOfTwo reports whether c is a constant whose reciprocal is exact.
func isPowerOfTwo(c *ir.Value) bool {
	if !c.IsConst() {
		return false
	}
	fraction, exponent := math.Frexp(c.Float())
	return math.Abs(fraction) == 0.5 && -100 < exponent && exponent < 100
}

// exactFloat32 returns an F32 with the value of the F64 x, if one is at hand.
func (s *folder) exactFloat32(x *ir.Value) *ir.Value {
	switch {
	case x.Type != ir.F64:
	case x.Op == ir.OpFConv:
		return x.Args[0]
	case x.IsConst() && float64(float32(x.Float())) == x.Float():
		return s.f.Float(ir.F32, x.Float())
	case x.Op == ir.OpFNeg, x.Op == ir.OpFAbs, x.Op == ir.OpFMin, x.Op == ir.OpFMax, x.Op == ir.OpCopySign,
		x.Op == ir.OpFloor, x.Op == ir.OpCeil, x.Op == ir.OpTrunc, x.Op == ir.OpRoundEven, x.Op == ir.OpRounded:
		return s.onFloat32(x)
	}
	return nil
}

// inFloat32 computes float32(x) without float64. For one basic operation on
// float32 values, float64 has enough bits that rounding twice changes nothing.
func (s *folder) inFloat32(x *ir.Value) *ir.Value {
	for x.Op == ir.OpRounded {
		x = x.Args[0]
	}
	var w *ir.Value
	switch x.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpSqrt:
		w = s.onFloat32(x)
	default:
		w = s.exactFloat32(x)
	}
	if w == nil {
		return nil
	}
	return s.rounded(w)
}

func (s *folder) onFloat32(x *ir.Value) *ir.Value {
	args := make([]*ir.Value, len(x.Args))
	for i, arg := range x.Args {
		if args[i] = s.exactFloat32(arg); args[i] == nil {
			return nil
		}
		if x.Op == ir.OpFAdd || x.Op == ir.OpFSub {
			args[i] = s.rounded(args[i])
		}
	}
	return s.op(x.Op, args...)
}
