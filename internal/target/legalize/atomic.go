package legalize

import "github.com/sickle/sickle/internal/ir"

// lostOnBus reports whether v is an update of global memory that PCI Express
// cannot carry. The bus can add integers, swap, and compare and swap.
func lostOnBus(v *ir.Value) bool {
	addsIntegers := v.Op == ir.OpAtomicAdd && !v.Type.IsFloat()
	return v.Op.IsAtomicUpdate() && v.Access.Space == ir.SpaceGlobal && !addsIntegers
}

// atomicLoop replaces one of those updates with a loop of compare-and-swap. It
// leaves b in the block after it.
func (b *builder) atomicLoop(v *ir.Value) *ir.Value {
	f, address, access := b.Block.Func, v.Args[0], v.Access
	access.Cell = intLike(v.Type).Cell()
	first := b.Memory(ir.OpAtomicLoad, ir.Access{Cell: access.Cell, Space: access.Space}, address)
	loop, done := f.NewBlock(), f.NewBlock()
	b.Block.Jump(loop)
	b.Block = loop
	guess := loop.NewPhi(first.Type, first)
	old, next := b.update(v.Op, guess, v.Args[1])
	if access.Flags&ir.Ordered == 0 && v.Op != ir.OpAtomicAdd {
		// Most minima and maxima change nothing, and then the load was enough.
		b.Block = f.NewBlock()
		loop.Branch(at(loop).Op(ir.OpEq, next, guess), done, b.Block)
	}
	seen := b.Memory(ir.OpAtomicCAS, access, address, guess, next)
	b.Block.Branch(b.Op(ir.OpEq, seen, guess), done, loop)
	guess.Args = append(guess.Args, seen)
	b.Block = done
	return old
}

// update returns the result of an atomic op on a cell that holds these bits, and the bits that it leaves there.
func (b *builder) update(op ir.Op, cell, x *ir.Value) (old, next *ir.Value) {
	switch op {
	case ir.OpAtomicAdd:
		old = b.Typed(ir.OpBitcast, x.Type, cell)
		return old, b.bits(b.Op(ir.OpFAdd, old, x))
	case ir.OpAtomicAnd, ir.OpAtomicOr:
		return cell, b.Op(op.Update(), cell, x)
	}
	return cell, b.integerExtreme(op.Update(), cell, x)
}
