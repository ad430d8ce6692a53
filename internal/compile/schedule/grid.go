package schedule

import (
	"cmp"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// MapToGrid spells the item's place in terms of the hardware's groups. A large
// launch takes several grids, each of which is told its first group.
//
//	i = globalid    =>    i = ((groupid + firstgroup)*groupsize + localid) * perthread
func MapToGrid(u *pass.Unit) {
	for d := range u.Tile {
		u.Tile[d] = cmp.Or(u.Tile[d], u.Func.Kernel.GroupSize[d]*u.PerThread[d])
	}
	edit.Rebuild(u.Func, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch dim := int(v.Imm); v.Op {
		case ir.OpGlobalID:
			return edit.Resize(b, firstItem(u, b, dim), v.Type)
		case ir.OpGroupID:
			return edit.Resize(b, groupIndex(u, b, dim), v.Type)
		case ir.OpLocalID:
			first := localIndex(u, b, dim)
			if dim > 0 || !u.Interleaved {
				first = times(b, first, u.PerThread[dim])
			}
			return edit.Resize(b, first, v.Type)
		}
		return nil
	})
}

// IdleBeyondRange keeps the threads of a For launch's last groups idle, if they have no item.
//
//	body    =>    if firstitem < count { body }
func IdleBeyondRange(u *pass.Unit) {
	if u.ForGroups() {
		return
	}
	b, body := edit.Prepend(u.Func)
	inside, idle := u.Func.Bool(true), u.Func.NewBlock()
	for d := range u.Dims() {
		inside = b.Op(ir.OpAnd, inside, inRange(u, b, d, firstItem(u, b, d)))
	}
	b.Block.Branch(inside, body, idle)
	idle.Return()
}

// firstItem appends the index of the thread's first item.
func firstItem(u *pass.Unit, b *ir.Builder, dim int) *ir.Value {
	if dim == 0 && u.Interleaved {
		return b.Op(ir.OpAdd, times(b, groupIndex(u, b, dim), u.Tile[dim]), localIndex(u, b, dim))
	}
	thread := b.Op(ir.OpAdd, times(b, groupIndex(u, b, dim), u.Func.Kernel.GroupSize[dim]), localIndex(u, b, dim))
	return times(b, thread, u.PerThread[dim])
}

func groupIndex(u *pass.Unit, b *ir.Builder, dim int) *ir.Value {
	inGrid := edit.Resize(b, edit.ID(b, ir.OpGroupID, ir.I32, dim), u.IndexType())
	return b.Op(ir.OpAdd, inGrid, edit.Resize(b, u.Func.Params[launch.InputFirstGroup+dim], u.IndexType()))
}

func localIndex(u *pass.Unit, b *ir.Builder, dim int) *ir.Value {
	if u.Func.Kernel.GroupSize[dim] == 1 {
		return b.Const(u.IndexType(), 0)
	}
	return edit.Resize(b, edit.ID(b, ir.OpLocalID, ir.I32, dim), u.IndexType())
}

func times(b *ir.Builder, x *ir.Value, n int) *ir.Value {
	return b.Op(ir.OpMul, x, b.Const(x.Type, int64(n)))
}
