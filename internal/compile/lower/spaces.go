package lower

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Spaces lays out the frame and the constants, and gives each access the form of its
// space. One whose space depends on data branches on the tag of its pointer.
//
//	p = alloca size=16; x = load p+4 space=private    =>    x = load i32(4) space=private
func Spaces(u *pass.Unit) {
	f := u.Func
	f.Stage = ir.Addressed
	isLocal := func(p *ir.Value) bool { return p.IsConst() && p.Type == ir.Ptr && p.Imm&launch.LocalBase != 0 }
	hasHeap := analysis.Any(f.Blocks, launch.IsHeap)
	spaces, data := []ir.Space{ir.SpacePrivate}, map[string]int64{}
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpAlloca:
			at := f.Kernel.FrameBytes
			f.Kernel.FrameBytes += (max(v.Size, 1) + 15) &^ 15
			return b.Const(ir.Ptr, launch.PrivateBase+at)
		case v.Op == ir.OpData:
			if _, ok := data[v.Text]; !ok {
				data[v.Text] = int64(len(u.Constants))
				u.Constants = append(append(u.Constants, v.Text...), make([]byte, 16-len(v.Text)%16)...)
			}
			return b.Offset(f.Params[launch.InputConstants], data[v.Text])
		case slices.ContainsFunc(v.Args, isLocal):
			spaces = []ir.Space{ir.SpacePrivate, ir.SpaceLocal}
		}
		return nil
	})
	if f.Kernel.FrameBytes == 0 {
		spaces = spaces[1:]
	}
	generic := func(v *ir.Value) bool { return v.Op.IsMemory() && v.Access.Space == ir.SpaceUnknown }
	edit.Expand(f, generic, func(b *ir.Builder, v *ir.Value) *ir.Value { return dispatchOnSpace(b, v, spaces) })
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op.IsAtomic() && v.Access.Space == ir.SpacePrivate {
			return privateAtomic(b, v)
		}
		return nil
	})
	if framesAreTooLarge(u, hasHeap) {
		moveFramesToGlobal(u)
	} else if hasHeap {
		u.HeapFrameBytes = f.Kernel.FrameBytes
	}
	n := edit.NewNarrower(f)
	for v := range f.Values {
		if v.Op.IsMemory() && v.Access.Space != ir.SpaceGlobal {
			v.Args[0] = n.Low(v.Args[0])
		}
	}
	n.Place()
}

func dispatchOnSpace(b *ir.Builder, v *ir.Value, spaces []ir.Space) *ir.Value {
	f := b.Block.Func
	join := f.NewBlock()
	var results []*ir.Value
	for _, space := range append(slices.Clone(spaces), ir.SpaceGlobal) {
		here, next := b.Block, join
		if space != ir.SpaceGlobal {
			here, next = f.NewBlock(), f.NewBlock()
			b.Block.Branch(launch.InSpace(b, v.Args[0], space), here, next)
		}
		access := edit.CopyValue(here, v)
		access.Access.Space, results = space, append(results, access)
		here.Jump(join)
		b.Block = next
	}
	if v.Type == ir.Void {
		return nil
	}
	return join.NewPhi(v.Type, results...)
}

// privateAtomic does with plain accesses what no other item can see.
func privateAtomic(b *ir.Builder, v *ir.Value) *ir.Value {
	access := ir.Access{Cell: v.Access.Cell, Space: ir.SpacePrivate}
	old, updated := b.Memory(ir.OpLoad, access, v.Args[0]), v.Args[len(v.Args)-1]
	switch {
	case v.Op == ir.OpAtomicLoad:
		return old
	case v.Op == ir.OpAtomicCAS:
		updated = b.Op(ir.OpSelect, b.Op(ir.OpEq, old, v.Args[1]), updated, old)
	case v.Type.IsFloat():
		updated = b.Op(ir.OpFAdd, old, updated)
	case v.Op.IsAtomicUpdate():
		updated = b.Op(v.Op.Update(), old, updated)
	}
	b.Memory(ir.OpStore, access, v.Args[0], updated)
	return old
}
