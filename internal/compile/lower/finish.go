package lower

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Finish puts the kernel in the form that targets expect: no unused or Bool
// parameters, shifts for powers of two, and a block on each edge that sets phis.
// Simplify would undo some of that.
//
//	x = mul i 8    =>    x = shl i 3
func Finish(u *pass.Unit) {
	f := u.Func
	f.Stage = ir.Lowered
	pruneParams(u)
	for v := range f.Values {
		if _, c, ok := analysis.ConstOperand(v, ir.OpMul); ok && bits.OnesCount64(uint64(c)) == 1 {
			v.Op, v.Args[1] = ir.OpShl, f.Const(ir.I32, int64(bits.TrailingZeros64(uint64(c))))
		}
		markNormalOperand(v)
		if v.Op == ir.OpLoad {
			v.Imm = 0
		}
		v.Access.Role, v.Size = ir.RolePlain, 0
		v.Access.Flags &^= ir.Nested | ir.OfString | ir.Frame
	}
	edit.MergeBlocks(f)
	edit.SplitPhiEdges(f)
}

// pruneParams drops the unused parameters, and passes each Bool as an I32.
func pruneParams(u *pass.Unit) {
	f := u.Func
	uses, params, args := f.UseCounts(), f.Params, u.Args
	f.Params, u.Args = nil, nil
	b, body := edit.Prepend(f)
	for i, p := range params {
		if uses[p.ID] == 0 {
			continue
		} else if p.Type == ir.Bool {
			word := f.NewValue(ir.OpParam, ir.I32)
			word.Text = p.Text
			p.ReplaceWith(b.Op(ir.OpNe, word, b.Const(ir.I32, 0)))
			p = word
		}
		p.Imm = int64(len(f.Params))
		f.Params, u.Args = append(f.Params, p), append(u.Args, args[i])
	}
	b.Block.Jump(body)
	f.Sweep()
}

// markNormalOperand spares the hardware its care for subnormals, as in 1/sqrt(dx*dx + 0.01).
func markNormalOperand(v *ir.Value) {
	const smallestNormal = 0x1p-126
	cares := v.Op == ir.OpApproxRsqrt || v.Op == ir.OpApproxSqrt || v.Op == ir.OpApproxLog2
	if cares && floor(v.Args[0], 8) >= smallestNormal {
		v.Imm = 1
	}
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
