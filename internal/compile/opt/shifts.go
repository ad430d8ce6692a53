package opt

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// ShareShifts lets the unrolled turns of one block share its number, and so what is loaded for the block.
// Where k is a multiple of 4:
//
//	a = shru k 5; b = shru (add k 3) 5    =>    a = shru k 5; b = shru k 5
func ShareShifts(u *pass.Unit) {
	const longestBlock = 64
	edit.Rebuild(u.Func, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpShrS && v.Op != ir.OpShrU || !v.Args[1].IsConst() || uint64(v.Args[1].Imm) >= uint64(v.Type.Bits()) {
			return nil
		}
		k, ahead, adds := analysis.ConstOperand(v.Args[0], ir.OpAdd)
		for block := min(int64(1)<<v.Args[1].Imm, longestBlock); adds && ahead&(block-1) != 0 && block > 1; block /= 2 {
			if aligned := u.Multiple(k, block, u.Layout); aligned.Holds && u.Assume(aligned) {
				return b.Op(v.Op, b.Op(ir.OpAdd, k, b.Const(v.Type, ahead&-block)), v.Args[1])
			}
		}
		return nil
	})
}
