package opt

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// roundExactly applies StrictMath to the approximations that every target has, each in its own way.
func roundExactly(f *ir.Func) {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpApproxDiv:
			return b.Op(ir.OpFDiv, v.Args...)
		case ir.OpApproxSqrt:
			return b.Op(ir.OpSqrt, v.Args...)
		case ir.OpApproxRsqrt:
			return b.Op(ir.OpFDiv, b.Const(ir.F32, int64(math.Float32bits(1))), b.Op(ir.OpSqrt, v.Args...))
		}
		return nil
	})
}

// approximate applies FastMath to float32 division and square roots.
//
//	fdiv x (sqrt y)    =>    fmul x (approxrsqrt y)
func approximate(f *ir.Func) {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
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

// contractFloats makes a fused multiply-add wherever Go allows one and it saves the multiplication.
//
//	fadd (fmul x y) z    =>    fma x y z
func contractFloats(f *ir.Func) {
	flow, otherUses := f.Flow(), f.UseCounts()
	for v := range f.Values {
		if v.Op == ir.OpFAdd || v.Op == ir.OpFSub {
			otherUses[v.Args[0].ID]--
			otherUses[v.Args[1].ID]--
		}
	}
	fusable := func(product, sum *ir.Value) bool {
		sameLoop := flow.LoopOf(product.Block) == flow.LoopOf(sum.Block)
		return product.Op == ir.OpFMul && otherUses[product.ID] == 0 && sameLoop
	}
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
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
