package link

import (
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// Some drivers take only 1 KiB of parameters. Past these counts the kernel
// reads numbers, and then pointers too, from a copy on the device.
const (
	maxNumberParams  = 64
	maxPointerParams = 96
)

// hostValues finds the slots of the values that the host can compute.
type hostValues struct {
	*linking
	memo map[*ir.Value]int32
}

func (k *linking) hostValues() hostValues { return hostValues{k, map[*ir.Value]int32{}} }

// slotOf is v's slot, or -1.
func (h hostValues) slotOf(v *ir.Value) int32 {
	slot, ok := h.memo[v]
	if !ok {
		slot = h.compute(v)
		h.memo[v] = slot
	}
	return slot
}

func (h hostValues) compute(v *ir.Value) int32 {
	switch {
	case v.Op == ir.OpParam && !h.places[h.paramSlots[v.Imm]].fresh && !h.isLocalOffset(v):
		return h.paramSlots[v.Imm]
	case v.IsConst():
		return h.constSlot(v.Imm)
	case v.Op == ir.OpGlobal:
		return h.globalSlot(v)
	case v.Op == ir.OpOffset || v.Op == ir.OpIndex:
		if v.Args[0].IsConst() {
			return -1
		}
	case !v.Op.IsArithmetic() || !isWhole(v.Type) || !isWhole(v.Args[0].Type):
		return -1
	}
	var args [3]int32
	for i, arg := range v.Args {
		if args[i] = h.slotOf(arg); args[i] < 0 {
			return -1
		}
	}
	switch v.Op {
	case ir.OpOffset:
		return h.fieldSlot(args[0], v.Imm)
	case ir.OpIndex:
		return h.elementSlot(args[0], args[1], v)
	}
	return h.computeSlot(v, args)
}

func isWhole(t ir.Type) bool { return t.IsInt() || t == ir.Bool }

func (k *linking) paramsInUse() (n int) {
	uses := k.f.UseCounts()
	for _, p := range k.f.Params[opt.NumInputs:] {
		if uses[p.ID] > 0 {
			n++
		}
	}
	return n
}

// lift turns loads that the host can do into parameters, and reports whether the kernel changed.
func (k *linking) lift() (changed bool) {
	for i := range k.places {
		k.places[i].fresh = false
	}
	host, written, inUse := k.hostValues(), map[int32]bool{}, k.paramsInUse()-len(k.f.Params)
	for v := range k.f.Values {
		if v.Op.IsMemory() && v.Op != ir.OpLoad {
			written[host.slotOf(v.Args[0])] = true
		}
	}
	clear(host.memo)
	needed := k.neededOnHost()
	opt.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) (w *ir.Value) {
		if v.Op != ir.OpLoad {
			w = k.launchValue(b, v)
		} else if address := host.slotOf(v.Args[0]); address >= 0 && !v.Args[0].IsConst() && !written[address] {
			params := inUse + len(k.f.Params)
			if needed[v] {
				params = 0
			}
			w = k.liftLoad(address, v, params)
		}
		changed = changed || w != nil
		return w
	})
	return changed
}

// neededOnHost finds what a local array or a callee depends on. No limit on
// parameters applies to those, since the kernel cannot be linked without them.
func (k *linking) neededOnHost() map[*ir.Value]bool {
	needed := map[*ir.Value]bool{}
	var need func(values []*ir.Value)
	need = func(values []*ir.Value) {
		for _, v := range values {
			if !needed[v] {
				needed[v] = true
				need(v.Args)
			}
		}
	}
	for v := range k.f.Values {
		switch v.Op {
		case ir.OpLocal:
			need(v.Args)
		case ir.OpCallDynamic:
			need(v.Args[:1])
		}
	}
	return needed
}

func (k *linking) liftLoad(address int32, v *ir.Value, params int) *ir.Value {
	switch role, at := v.Access.Role, k.places[address]; {
	case role == ir.RoleCode:
		closure, _ := k.fieldOf(address)
		return k.f.Const(ir.I64, k.guarded(k.codeSlot(closure)))
	case role == ir.RoleAnyType || role == ir.RoleItab:
		return k.f.Const(ir.I64, k.guarded(k.typeSlot(address, role)))
	case role == ir.RolePlain && (at.data || params >= maxNumberParams || k.Pinned[loadPath(at.path, v.Access)]):
		return nil
	case role != ir.RoleFunc && role != ir.RoleBoxed && params >= maxPointerParams:
		return nil
	}
	return k.param(k.loadSlot(address, v), v.Type)
}

// launchValue spells what ForGroups tells an item in terms of the launch's inputs.
func (k *linking) launchValue(b *ir.Builder, v *ir.Value) *ir.Value {
	input := func(first int) *ir.Value { return k.f.Params[first+int(v.Imm)] }
	switch {
	case v.Op == ir.OpGroupSize:
		return input(opt.InputGroupSize)
	case v.Op == ir.OpNumGroups:
		return input(opt.InputCount)
	case v.Op == ir.OpGlobalID && k.Kind == ir.ForGroups:
		return b.Op(ir.OpAdd, opt.ItemOfGroup(b, ir.I64, int(v.Imm)), input(opt.InputOffset))
	}
	return nil
}

// liftDivisors makes a parameter of each divisor that is the same for all
// items, so that the host can turn the division into a multiplication.
func (k *linking) liftDivisors() {
	host := k.hostValues()
	for v := range k.f.Values {
		if v.Op.IsDivision() && v.Args[1].Block != nil {
			if slot := host.slotOf(v.Args[1]); slot >= 0 && !dependsOnInput(v.Args[1]) {
				v.Args[1] = k.param(slot, v.Type)
			}
		}
	}
}

// dependsOnInput finds values that may become constants, as a group's size does.
func dependsOnInput(v *ir.Value) bool {
	for _, arg := range v.Args {
		if dependsOnInput(arg) {
			return true
		}
	}
	return v.Op == ir.OpParam && v.Imm < opt.NumInputs
}

// liftFields gives each package variable and each field that is still addressed
// a parameter of its own, so that it travels without its neighbours.
func (k *linking) liftFields() {
	host, inUse := k.hostValues(), k.paramsInUse()-len(k.f.Params)
	opt.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		isField := v.Op == ir.OpOffset && v.Args[0].Op == ir.OpParam && !k.places[k.paramSlots[v.Args[0].Imm]].elements
		if v.Op == ir.OpGlobal || isField && inUse+len(k.f.Params) < maxPointerParams {
			return k.param(host.slotOf(v), ir.Ptr)
		}
		return nil
	})
}
