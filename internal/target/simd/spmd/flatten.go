package spmd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// flatten makes the kernel's group one row, so that short rows can share a vector.
// In a group of 4 by 8:
//
//	vx = localid          becomes    vplace = localid
//	vy = localid imm=1               vy = vplace / 4
//	                                 vx = vplace - 4*vy
func flatten(kernel *ir.Func) {
	size := kernel.Kernel.GroupSize
	if size[1]*size[2] == 1 {
		return
	}
	var old []*ir.Value
	for v := range kernel.Values {
		if v.Op == ir.OpLocalID {
			old = append(old, v)
		}
	}
	var ids [3]*ir.Value
	edit.InsertAfterPhis(kernel.Entry(), nil, func(b *ir.Builder) {
		const shift = 20 // with which these divisions are exact for all numbers up to the largest group's size
		i32 := func(x int) *ir.Value { return b.Const(ir.I32, int64(x)) }
		place := b.Typed(ir.OpLocalID, ir.I32)
		for dim, n := range size {
			quotient := b.Op(ir.OpShrU, b.Op(ir.OpMul, place, i32(1<<shift/n+1)), i32(shift))
			ids[dim], place = b.Op(ir.OpSub, place, b.Op(ir.OpMul, quotient, i32(n))), quotient
		}
	})
	for _, v := range old {
		v.ReplaceWith(ids[v.Imm])
	}
	kernel.Sweep()
	kernel.Kernel.GroupSize = [3]int{size[0] * size[1] * size[2], 1, 1}
}
