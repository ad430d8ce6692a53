package link

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/opt"
)

// Local is an array in the group's local memory.
type Local struct {
	Class                   uint16
	size                    int64 // of an element
	identity, count, offset int32 // slots
}

// placeLocals replaces each OpLocal by an offset into the local block, which the host works out.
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
	opt.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if offsets[v] == nil {
			return nil
		}
		return b.Index(b.Const(ir.Ptr, opt.LocalBase), offsets[v], 1)
	})
}

// localOffset follows an identity and its count together through the choices that a kernel makes among Locals.
func (k *linking) localOffset(host hostValues, array, identity, count *ir.Value, made map[[2]*ir.Value]*ir.Value) *ir.Value {
	if v := made[[2]*ir.Value{identity, count}]; v != nil {
		return v
	}
	if isChoice(identity) {
		twin := insertTwin(identity, ir.I64)
		made[[2]*ir.Value{identity, count}] = twin
		together := count.Op == identity.Op && (count.Op == ir.OpPhi && count.Block == identity.Block || count.Op == ir.OpSelect && count.Args[0] == identity.Args[0])
		for i, option := range optionsOf(identity) {
			n := count
			if together {
				n = optionsOf(count)[i]
			}
			optionsOf(twin)[i] = k.localOffset(host, array, option, n, made)
		}
		return twin
	}
	l := Local{size: array.Size, identity: host.slotOf(identity), count: host.slotOf(count)}
	if l.identity >= 0 && l.count >= 0 {
		return k.offsetOf(l)
	} else if identity.Op == ir.OpLoad {
		if addresses, ok := host.candidates(identity.Args[0]); ok {
			return k.offsetAmong(addresses, identity, array.Size)
		}
	}
	k.fail(array.Pos, "cannot tell which local array this is, or its length; keep each Local in a variable, a field, or a slice of at most %d", maxCandidates)
	return k.f.Const(ir.I64, 0)
}

// offsetAmong places the Local at each of the addresses, and picks the one whose identity the kernel loads.
func (k *linking) offsetAmong(addresses []int32, identity *ir.Value, size int64) *ir.Value {
	block := identity.Block
	after := slices.Index(block.Values, identity) + 1
	rest := slices.Clone(block.Values[after:])
	block.Values = block.Values[:after]
	b, offset := &ir.Builder{Block: block, Pos: identity.Pos}, k.f.Const(ir.I64, 0)
	for _, address := range addresses {
		count := k.loadSlot(k.fieldSlot(address, 8), &ir.Value{Access: ir.Access{Cell: ir.CellI64}})
		l := Local{size: size, identity: k.loadSlot(address, identity), count: count}
		offset = b.Op(ir.OpSelect, b.Op(ir.OpEq, identity, k.param(l.identity, ir.Ptr)), k.offsetOf(l), offset)
	}
	block.Values = append(block.Values, rest...)
	return offset
}

// offsetOf is the parameter that says where a local array starts.
func (k *linking) offsetOf(l Local) *ir.Value {
	l.offset = k.add(step{kind: stepSet}, place{path: "local:" + k.places[l.identity].path})
	if !slices.Contains(k.Locals, l) {
		k.Locals = append(k.Locals, l)
	}
	return k.param(l.offset, ir.I64)
}

func (k *linking) isLocalOffset(param *ir.Value) bool {
	return param.Imm >= opt.NumInputs && k.plan[k.paramSlots[param.Imm]].kind == stepSet
}

// PlaceLocals lays out the local block for a launch and sets the slots of the
// offsets. shared calls its argument for each two arrays that are one.
func (k *Kernel) PlaceLocals(slots []Slot, limit int, shared func(a, b uint16)) (bytes int, err error) {
	for _, l := range k.Locals {
		if n := slots[l.count].Word; n < 0 || l.size > 0 && n > int64(limit)/l.size {
			return 0, fmt.Errorf("a local array of %d elements of %d bytes does not fit the device's LocalBytes, %d", n, l.size, limit)
		}
	}
	// Wide accesses need 16, but an array that only just fits must still run.
	for _, align := range []int64{16, 8, 1} {
		if bytes = int(k.layOut(slots, align, shared)); bytes <= limit {
			return bytes, nil
		}
	}
	return 0, fmt.Errorf("the local arrays need %d bytes, more than the device's LocalBytes, %d", bytes, limit)
}

func (k *Kernel) layOut(slots []Slot, align int64, shared func(a, b uint16)) (end int64) {
	for i, l := range k.Locals {
		same := func(m Local) bool { return slots[m.identity].Ptr == slots[l.identity].Ptr }
		if first := slices.IndexFunc(k.Locals, same); first < i {
			slots[l.offset].Word = slots[k.Locals[first].offset].Word
			shared(l.Class, k.Locals[first].Class)
			continue
		}
		bytes, unit := int64(0), align
		for _, m := range k.Locals[i:] {
			if same(m) {
				bytes, unit = max(bytes, m.size*slots[m.count].Word), max(unit, min(8, m.size&-m.size))
			}
		}
		slots[l.offset].Word = (end + unit - 1) &^ (unit - 1)
		end = slots[l.offset].Word + bytes
	}
	return end
}

// LocalParams lists the parameters that hold the offsets and lengths of local arrays.
func (k *Kernel) LocalParams() (params []int) {
	for param, slot := range k.paramSlots[opt.NumInputs:] {
		if slices.ContainsFunc(k.Locals, func(l Local) bool { return l.offset == slot || l.count == slot }) {
			params = append(params, opt.NumInputs+param)
		}
	}
	return params
}
