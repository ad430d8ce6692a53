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

func global(cell ir.Cell) ir.Access { return ir.Access{Cell: cell, Space: ir.SpaceGlobal} }
func local(cell ir.Cell) ir.Access  { return ir.Access{Cell: cell, Space: ir.SpaceLocal} }

// allocateLocal returns the address of new local memory in a For launch, or nil if there is no room.
func (l *lowering) allocateLocal(bytes int64) *ir.Value {
	const most = 32 << 10 // more would leave room for too few groups
	at := l.LocalBytes
	if at+bytes > int64(min(most, l.Target.LocalBytes)) {
		return nil
	}
	l.LocalBytes += (bytes + 15) &^ 15
	return l.f.Const(ir.Ptr, LocalBase+at)
}

// InSpace appends the test of whether p is local, or private.
func InSpace(b *ir.Builder, p *ir.Value, space ir.Space) *ir.Value {
	base := map[ir.Space]int64{ir.SpaceLocal: LocalBase, ir.SpacePrivate: privateBase}[space]
	return b.Op(ir.OpEq, b.Op(ir.OpShrU, b.Typed(ir.OpBitcast, ir.I64, p), b.Const(ir.I32, 60)), b.Const(ir.I64, base>>60))
}

// lowerSpaces lays out the frame and the constants, and gives each access the form of its space.
func (l *lowering) lowerSpaces() {
	l.f.Stage = ir.Addressed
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
