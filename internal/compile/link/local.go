package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// local is an array in the group's local memory.
type local struct {
	class                   uint16
	size                    int64 // of an element
	identity, count, offset int32 // slots
}

// placeLocals replaces each OpLocal by an offset into the local block, which the host works out.
//
//	v1:ptr = local identity count size=4   =>   v1:ptr = index ptr(LocalBase) "local:body+24.opaqueptr" imm=1
func (k *linking) placeLocals() {
	var arrays []*ir.Value
	for v := range k.f.Values {
		if v.Op == ir.OpLocal {
			arrays = append(arrays, v)
		}
	}
	host, offsets := k.hostValues(), map[*ir.Value]*ir.Value{}
	for _, v := range arrays {
		offsets[v] = k.localOffset(host, v, v.Args[0], v.Args[1], map[[2]*ir.Value]*ir.Value{})
	}
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if offsets[v] == nil {
			return nil
		}
		return b.Index(b.Const(ir.Ptr, launch.LocalBase), offsets[v], 1)
	})
}

// localOffset follows an identity and its count together through the choices that a kernel makes among Locals.
func (k *linking) localOffset(host hostValues, array, identity, count *ir.Value, made map[[2]*ir.Value]*ir.Value) *ir.Value {
	if v := made[[2]*ir.Value{identity, count}]; v != nil {
		return v
	}
	if identity.IsChoice() {
		twin := insertTwin(identity, ir.I64)
		made[[2]*ir.Value{identity, count}] = twin
		together := chooseAlike(identity, count)
		for i, option := range identity.Options() {
			n := count
			if together {
				n = count.Options()[i]
			}
			twin.Options()[i] = k.localOffset(host, array, option, n, made)
		}
		return twin
	}
	l := local{size: array.Size, identity: host.slot(identity), count: host.slot(count)}
	if l.identity >= 0 && l.count >= 0 {
		return k.offsetOf(l)
	} else if identity.Op == ir.OpLoad {
		if addresses, ok := host.candidates(identity.Args[0]); ok {
			return k.offsetAmong(addresses, identity, array.Size)
		}
	}
	k.fail(array.Pos, "cannot tell which local array this is, or its length; "+
		"keep each Local in a variable, a field, or a slice of at most %d", maxCandidates)
	return k.f.Const(ir.I64, 0)
}

// chooseAlike reports whether two choices always take the option of the same number.
func chooseAlike(a, b *ir.Value) bool {
	if a.Op == ir.OpPhi {
		return b.Op == ir.OpPhi && b.Block == a.Block
	}
	return b.Op == ir.OpSelect && b.Args[0] == a.Args[0]
}

// offsetAmong places the Local at each of the addresses, and picks the one whose identity the kernel loads.
func (k *linking) offsetAmong(addresses []int32, identity *ir.Value, size int64) *ir.Value {
	offset := k.f.Const(ir.I64, 0)
	insertAfter(identity, func(b *ir.Builder) {
		for _, address := range addresses {
			count := k.loadSlot(k.fieldSlot(address, 8), &ir.Value{Access: ir.Access{Cell: ir.CellI64}})
			l := local{size: size, identity: k.loadSlot(address, identity), count: count}
			offset = b.Op(ir.OpSelect, b.Op(ir.OpEq, identity, k.param(l.identity, ir.Ptr)), k.offsetOf(l), offset)
		}
	})
	return offset
}

// offsetOf is the parameter that says where a local array starts.
func (k *linking) offsetOf(l local) *ir.Value {
	l.offset = k.add(place{path: k.pathOf(operation{kind: stepLocal}, "", l.identity)})
	if !slices.Contains(k.locals, l) {
		k.locals = append(k.locals, l)
	}
	return k.param(l.offset, ir.I64)
}
