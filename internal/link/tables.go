package link

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/opt"
)

// hidesCallee returns a test for the loads that keep a callee or a dynamic type
// unknown: of funcs and interfaces, and of the pointers that lead to them.
func (k *linking) hidesCallee() func(*ir.Value) bool {
	used, needed := k.usedBeyondNilTests(), k.neededOnHost()
	return func(v *ir.Value) bool {
		role := v.Access.Role
		return v.Op == ir.OpLoad && used[v] && (role == ir.RoleFunc || role == ir.RoleBoxed || isTypeWord(role) || role == ir.RolePointer && needed[v])
	}
}

// fieldOfAddress splits the address of a field.
func fieldOfAddress(p *ir.Value) (base *ir.Value, offset int64) {
	if p.Op == ir.OpOffset {
		return p.Args[0], p.Imm
	}
	return p, 0
}

// expandTables turns a func value or an interface that is read from a short
// captured slice or array, at any index, into a choice among all its elements.
func (k *linking) expandTables() (changed bool) {
	host, hides := k.hostValues(), k.hidesCallee()
	opt.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) (chosen *ir.Value) {
		if !hides(v) {
			return nil
		}
		index, offset := fieldOfAddress(v.Args[0])
		if index.Op != ir.OpIndex || host.slotOf(index.Args[0]) < 0 {
			return nil
		}
		table := host.slotOf(index.Args[0])
		count := k.add(step{kind: stepCount, args: [3]int32{table}, imm: index.Imm, size: index.Size},
			place{path: fmt.Sprintf("%s.count/%d/%d", k.places[table].path, index.Imm, index.Size)})
		if k.slots[count].Word > opt.MaxTableElements {
			return nil
		}
		chosen, changed = b.Const(v.Type, 0), true
		for i := range k.guarded(count) {
			element := k.liftLoad(k.fieldSlot(k.elementSlot(table, k.constSlot(i), index), offset), v, 0)
			if i > 0 {
				element = b.Op(ir.OpSelect, b.Op(ir.OpEq, index.Args[1], b.Const(ir.I64, i)), element, chosen)
			}
			chosen = element
		}
		return chosen
	})
	return changed
}

// expandChoices turns a func value or an interface that is read through one of
// several captured pointers into a choice among what each of them leads to.
func (k *linking) expandChoices() (changed bool) {
	host, hides := k.hostValues(), k.hidesCallee()
	for _, v := range slices.Collect(k.f.Values) {
		if !hides(v) {
			continue
		}
		base, offset := fieldOfAddress(v.Args[0])
		if !isChoice(base) || slices.ContainsFunc(leaves(base), func(p *ir.Value) bool { return host.slotOf(p) < 0 }) {
			continue
		}
		changed = true
		v.ReplaceWith(mapChoices(base, v.Type, func(p *ir.Value) *ir.Value {
			if p.IsConst() || !mayHold(k.places[host.slotOf(p)].boxed, offset, v.Access.Role) {
				return k.f.Const(v.Type, 0)
			}
			return k.liftLoad(k.fieldSlot(host.slotOf(p), offset), v, 0)
		}))
	}
	k.f.Sweep()
	return changed
}

// mayHold reports whether an interface's data, whose type may be unknown, has such a word at that offset.
func mayHold(boxed reflect.Type, offset int64, role ir.Role) bool {
	kind := reflect.Interface
	switch role {
	case ir.RoleBoxed:
		offset -= 8
	case ir.RoleFunc:
		kind = reflect.Func
	case ir.RolePointer:
		kind = reflect.Pointer
	}
	return boxed == nil || offset >= 0 && typeAt(boxed, offset) != nil && typeAt(boxed, offset).Kind() == kind
}
