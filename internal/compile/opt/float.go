package opt

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// approximate applies FastMath to float32 division and square roots.
func approximate(f *ir.Func) {
	Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Type != ir.F32 {
			return nil
		}
		switch v.Op {
		case ir.OpSqrt:
			return b.Op(ir.OpApproxSqrt, v.Args[0])
		case ir.OpFDiv:
			x, y, one := v.Args[0], v.Args[1], f.Float(ir.F32, 1)
			var reciprocal *ir.Value
			switch {
			case y.IsConst() || isConstChoice(y):
				reciprocal = b.Op(ir.OpFDiv, one, y)
			case y.Op == ir.OpApproxSqrt:
				reciprocal = b.Op(ir.OpApproxRsqrt, y.Args[0])
			default:
				reciprocal = b.Op(ir.OpApproxDiv, one, y)
			}
			if x == one {
				return reciprocal
			}
			return b.Op(ir.OpFMul, x, reciprocal)
		}
		return nil
	})
}

// fuse makes a fused multiply-add wherever Go allows one and it saves the
// multiplication. It runs once, before a kernel is specialised, so that all
// variants round alike.
func fuse(f *ir.Func) {
	flow, otherUses := f.Flow(), f.UseCounts()
	for v := range f.Values {
		if v.Op == ir.OpFAdd || v.Op == ir.OpFSub {
			otherUses[v.Args[0].ID]--
			otherUses[v.Args[1].ID]--
		}
	}
	fusable := func(product, sum *ir.Value) bool {
		return product.Op == ir.OpFMul && otherUses[product.ID] == 0 && flow.LoopOf(product.Block) == flow.LoopOf(sum.Block)
	}
	Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpFAdd && v.Op != ir.OpFSub || v.Args[0] == v.Args[1] {
			return nil
		}
		signed := func(x *ir.Value) *ir.Value {
			if v.Op == ir.OpFSub {
				return b.Op(ir.OpFNeg, x)
			}
			return x
		}
		if x, y := v.Args[0], v.Args[1]; fusable(y, v) {
			return b.Op(ir.OpFMA, signed(y.Args[0]), y.Args[1], x)
		} else if fusable(x, v) {
			return b.Op(ir.OpFMA, x.Args[0], x.Args[1], signed(y))
		}
		return nil
	})
}

// dropRounding removes the marks that held fusion back.
func dropRounding(f *ir.Func) {
	for v := range f.Values {
		if v.Op == ir.OpRounded {
			v.ReplaceWith(v.Args[0])
		}
	}
	f.Sweep()
}

// floor is a number that x is not below, unless it is NaN. It is -Inf where none is known.
func floor(x *ir.Value, depth int) float64 {
	switch {
	case x.IsConst():
		return x.Float()
	case depth == 0:
	case x.Op == ir.OpFAbs, x.Op == ir.OpFMul && x.Args[0] == x.Args[1]:
		return 0
	case x.Op == ir.OpFMA && x.Args[0] == x.Args[1]:
		return floor(x.Args[2], depth-1)
	case x.Op == ir.OpFMax:
		return max(floor(x.Args[0], depth-1), floor(x.Args[1], depth-1))
	case x.Op == ir.OpFAdd:
		if a, b := floor(x.Args[0], depth-1), floor(x.Args[1], depth-1); a >= 0 && b >= 0 {
			return max(a, b)
		}
	}
	return math.Inf(-1)
}

// markNormalOperand spares the hardware its care for subnormals, as in 1/sqrt(dx*dx + 0.01).
func markNormalOperand(v *ir.Value) {
	const smallestNormal = 0x1p-126
	if (v.Op == ir.OpApproxRsqrt || v.Op == ir.OpApproxSqrt || v.Op == ir.OpApproxLog2) && floor(v.Args[0], 8) >= smallestNormal {
		v.Imm = 1
	}
}
