package opt

import "github.com/sickle/sickle/internal/ir"

// relaxAtomics drops Go's ordering of sync/atomic, which costs a fence each
// time, where no item could tell: nothing is learnt from an atomic, or all
// that is learnt is one counter's value and no item reads what others write.
func (l *lowering) relaxAtomics() {
	uses, addresses := l.f.UseCounts(), map[*ir.Value]bool{}
	var atomics []*ir.Value
	learns, readsWritten := false, false
	for v := range l.f.Values {
		if v.Op.IsAtomic() {
			atomics, addresses[v.Args[0]], learns = append(atomics, v), true, learns || uses[v.ID] > 0
		} else if v.Op == ir.OpLoad && v.Access.Space != ir.SpacePrivate && v.Access.Flags&ir.ReadOnly == 0 {
			readsWritten = true
		}
	}
	if !learns || !readsWritten && len(addresses) == 1 && atomics[0].Args[0].Op == ir.OpParam {
		for _, v := range atomics {
			v.Access.Flags &^= ir.Ordered
		}
	}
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
