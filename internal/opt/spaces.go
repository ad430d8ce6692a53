package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// A pointer into local or private memory is its offset there plus one of these,
// which no global address comes near. So a pointer whose space depends on data
// says so itself, and targets need no generic addresses.
const (
	LocalBase   = 1 << 61
	privateBase = 1 << 62
)

// InSpace appends the test of whether p is local, or private.
func InSpace(b *ir.Builder, p *ir.Value, space ir.Space) *ir.Value {
	base := map[ir.Space]int64{ir.SpaceLocal: LocalBase, ir.SpacePrivate: privateBase}[space]
	return b.Op(ir.OpEq, b.Op(ir.OpShrU, b.Typed(ir.OpBitcast, ir.I64, p), b.Const(ir.I32, 60)), b.Const(ir.I64, base>>60))
}

// lowerSpaces lays out the frame and the constants, and gives each access the form of its space.
func (l *lowering) lowerSpaces() {
	f := l.f
	spaces, data := []ir.Space{ir.SpacePrivate}, map[string]int64{}
	Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpAlloca:
			at := f.Kernel.FrameBytes
			f.Kernel.FrameBytes += (max(v.Size, 1) + 15) &^ 15
			return b.Const(ir.Ptr, privateBase+at)
		case v.Op == ir.OpData:
			if _, ok := data[v.Text]; !ok {
				data[v.Text] = int64(len(l.Constants))
				l.Constants = append(append(l.Constants, v.Text...), make([]byte, 16-len(v.Text)%16)...)
			}
			return b.Offset(f.Params[InputConstants], data[v.Text])
		case slices.ContainsFunc(v.Args, func(p *ir.Value) bool { return p.IsConst() && p.Type == ir.Ptr && p.Imm&LocalBase != 0 }):
			spaces = []ir.Space{ir.SpacePrivate, ir.SpaceLocal}
		}
		return nil
	})
	if f.Kernel.FrameBytes == 0 {
		spaces = spaces[1:]
	}
	Expand(f, func(v *ir.Value) bool { return v.Op.IsMemory() && v.Access.Space == ir.SpaceUnknown }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		return dispatchOnSpace(b, v, spaces)
	})
	Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op.IsAtomic() && v.Access.Space == ir.SpacePrivate {
			return privateAtomic(b, v)
		}
		return nil
	})
	n := newNarrower(f)
	for v := range f.Values {
		if v.Op.IsMemory() && v.Access.Space != ir.SpaceGlobal {
			v.Args[0] = n.low(v.Args[0])
		}
	}
	n.place()
}

func dispatchOnSpace(b *ir.Builder, v *ir.Value, spaces []ir.Space) *ir.Value {
	f := b.Block.Func
	join := f.NewBlock()
	var results []*ir.Value
	for _, space := range append(slices.Clone(spaces), ir.SpaceGlobal) {
		here, next := b.Block, join
		if space != ir.SpaceGlobal {
			here, next = f.NewBlock(), f.NewBlock()
			b.Block.Branch(InSpace(b, v.Args[0], space), here, next)
		}
		access := here.Append(f.CloneValue(v))
		access.Access.Space, results = space, append(results, access)
		here.Jump(join)
		b.Block = next
	}
	if v.Type == ir.Void {
		return nil
	}
	return join.NewPhi(v.Type, results...)
}

var atomicUpdates = map[ir.Op]ir.Op{
	ir.OpAtomicAdd: ir.OpAdd, ir.OpAtomicAnd: ir.OpAnd, ir.OpAtomicOr: ir.OpOr,
	ir.OpAtomicMinS: ir.OpMinS, ir.OpAtomicMinU: ir.OpMinU, ir.OpAtomicMaxS: ir.OpMaxS, ir.OpAtomicMaxU: ir.OpMaxU,
}

// privateAtomic does with plain accesses what no other item can see.
func privateAtomic(b *ir.Builder, v *ir.Value) *ir.Value {
	access := ir.Access{Cell: v.Access.Cell, Space: ir.SpacePrivate}
	old, updated := b.Memory(ir.OpLoad, access, v.Args[0]), v.Args[len(v.Args)-1]
	switch op, updates := atomicUpdates[v.Op]; {
	case v.Op == ir.OpAtomicLoad:
		return old
	case v.Op == ir.OpAtomicCAS:
		updated = b.Op(ir.OpSelect, b.Op(ir.OpEq, old, v.Args[1]), updated, old)
	case v.Type.IsFloat():
		updated = b.Op(ir.OpFAdd, old, updated)
	case updates:
		updated = b.Op(op, old, updated)
	}
	b.Memory(ir.OpStore, access, v.Args[0], updated)
	return old
}
