package lower

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A GPU's driver sets a frame aside for every thread that the device can hold, which is
// far too much for a large heap. Such frames lie in memory of the launch's own instead,
// and the launch runs only as many groups at a time as that has room for.
//
//	x = load offset space=private    =>    x = load (output + OutputBytes + thread*framebytes + offset) space=global

func framesAreTooLarge(u *pass.Unit, hasHeap bool) bool {
	t, bytes, group := u.Target, u.Func.Kernel.FrameBytes, u.Func.Kernel.GroupSize
	if hasHeap && t.MaxHeapFrameBytes > 0 && bytes > t.MaxHeapFrameBytes {
		return true
	}
	// Frames past MaxFrameBytes are refused on every such device alike.
	return t.StackBytes > 0 && bytes <= t.MaxFrameBytes && bytes*int64(group[0]*group[1]*group[2]) > t.StackBytes
}

func moveFramesToGlobal(u *pass.Unit) {
	f, kernel := u.Func, u.Func.Kernel
	u.GlobalFrameBytes, kernel.FrameBytes = kernel.FrameBytes, 0
	var frame *ir.Value
	edit.InsertAfterPhis(f.Entry(), f.Pos, func(b *ir.Builder) {
		thread := edit.ID(b, ir.OpGroupID, ir.I32, 0)
		for d := 2; d >= 0; d-- {
			thread = b.Op(ir.OpMul, thread, b.Const(ir.I32, int64(kernel.GroupSize[d])))
			thread = b.Op(ir.OpAdd, thread, edit.ID(b, ir.OpLocalID, ir.I32, d))
		}
		first := b.Offset(f.Params[launch.InputOutput], launch.OutputBytes)
		frame = b.Index(first, b.Op(ir.OpZExt, thread), u.GlobalFrameBytes)
	})
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op.IsMemory() && v.Access.Space == ir.SpacePrivate {
			offset := b.Op(ir.OpSub, b.Typed(ir.OpBitcast, ir.I64, v.Args[0]), b.Const(ir.I64, launch.PrivateBase))
			v.Args[0], v.Access.Space = b.Index(frame, offset, 1), ir.SpaceGlobal
			v.Access.Flags &^= ir.ReadOnly // which promises that no thread writes it during the launch
		}
		return nil
	})
}
