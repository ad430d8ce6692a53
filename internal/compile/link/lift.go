package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A load whose address the host can compute becomes a parameter, which the host reads at each launch.
// A function ID or a type word becomes a constant instead, behind a guard.
//
//	v1:ptr = offset body imm=24
//	v2:f32 = load v1 cell=f32        =>   v2:f32 "body+24.f32"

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

// slot is v's slot, or -1.
func (h hostValues) slot(v *ir.Value) int32 {
	slot, ok := h.memo[v]
	if !ok {
		slot = h.compute(v)
		h.memo[v] = slot
	}
	return slot
}

func (h hostValues) compute(v *ir.Value) int32 {
	switch {
	case v.Op == ir.OpParam:
		if p := h.placeOf(v); p.fresh || p.path.kind == stepLocal {
			return -1
		}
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
		if args[i] = h.slot(arg); args[i] < 0 {
			return -1
		}
	}
	switch v.Op {
	case ir.OpOffset:
		return h.fieldSlot(args[0], v.Imm)
	case ir.OpIndex:
		return h.elementSlot(args[0], args[1], v)
	}
	return h.computeSlot(v, args[:len(v.Args)])
}

func isWhole(t ir.Type) bool { return t.IsInt() || t == ir.Bool }

// countParams returns a function that counts the parameters in use now, and those added since.
func (k *linking) countParams() func() int {
	uses, unused := k.f.UseCounts(), launch.NumInputs
	for _, p := range k.f.Params[launch.NumInputs:] {
		if uses[p.ID] == 0 {
			unused++
		}
	}
	return func() int { return len(k.f.Params) - unused }
}

// lift reports whether the kernel changed.
func (k *linking) lift() (changed bool) {
	for i := range k.places {
		k.places[i].fresh = false
	}
	host, written, params := k.hostValues(), map[int32]bool{}, k.countParams()
	for v := range k.f.Values {
		if v.Op.IsMemory() && v.Op != ir.OpLoad {
			written[host.slot(v.Args[0])] = true
		}
	}
	clear(host.memo)
	needed := k.neededOnHost()
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) (w *ir.Value) {
		if v.Op == ir.OpMapTable {
			w = k.liftMap(host, v)
		} else if v.Op != ir.OpLoad {
			w = k.launchValue(b, v)
		} else if address := host.slot(v.Args[0]); address >= 0 && !v.Args[0].IsConst() && !written[address] {
			inUse := params()
			if needed[v] {
				inUse = 0
			}
			w = k.liftLoad(b, address, v, inUse)
		}
		changed = changed || w != nil
		return w
	})
	return splitCapacities(k.f) || changed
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
		case ir.OpCallDynamic, ir.OpGuard:
			need(v.Args[:1])
		}
	}
	return needed
}

// liftLoad returns what replaces a load, or nil if it stays. The kernel has that many parameters in use.
func (k *linking) liftLoad(b *ir.Builder, address int32, v *ir.Value, inUse int) *ir.Value {
	role := v.Access.Role
	switch {
	case role == ir.RoleCode:
		closure, _ := k.fieldOf(address)
		return k.f.Const(ir.I64, k.guarded(k.codeSlot(closure)))
	case role.IsCode():
		return k.f.Const(ir.I64, k.guarded(k.add(place{path: k.typePath(address, role)})))
	case role == ir.RolePlain && (k.places[address].Flat || inUse >= maxNumberParams):
		return nil
	case role != ir.RoleFunc && role != ir.RoleBoxed && inUse >= maxPointerParams:
		return nil
	case role == ir.RoleCap:
		length := k.loadSlot(k.fieldSlot(address, -8), &ir.Value{Access: ir.Access{Cell: ir.CellI64, Role: ir.RoleLen}})
		return hostCapacity(b, k.param(length, ir.I64), k.param(k.loadSlot(address, v), ir.I64))
	}
	value := k.loaded(address, v)
	if k.OnDevice[value.path] {
		return nil
	}
	return k.param(k.add(value), v.Type)
}

// launchValue spells what ForGroups tells an item in terms of the launch's inputs.
func (k *linking) launchValue(b *ir.Builder, v *ir.Value) *ir.Value {
	input := func(first int) *ir.Value { return k.f.Params[first+int(v.Imm)] }
	switch {
	case v.Op == ir.OpGroupSize:
		return input(launch.InputGroupSize)
	case v.Op == ir.OpNumGroups:
		return input(launch.InputCount)
	case v.Op == ir.OpGlobalID && k.Kind == ir.ForGroups:
		return b.Op(ir.OpAdd, launch.ItemOfGroup(b, ir.I64, int(v.Imm)), input(launch.InputOffset))
	}
	return nil
}

// liftDivisors makes a parameter of each divisor that is the same for all
// items, so that the host can turn the division into a multiplication.
//
//	v1:i64 = add w i64(2)
//	v2:i64 = divs x v1        =>   v2:i64 = divs x "add.i64(body+24.i64,2,)"
func (k *linking) liftDivisors() {
	k.lift()
	host := k.hostValues()
	for v := range k.f.Values {
		if v.Op.IsDivision() && v.Args[1].Block != nil {
			if slot := host.slot(v.Args[1]); slot >= 0 && !dependsOnInput(v.Args[1]) {
				v.Args[1] = k.param(slot, v.Type)
			}
		}
	}
}

// dependsOnInput finds values that may become constants, as a group's size does.
func dependsOnInput(v *ir.Value) bool {
	return v.Op == ir.OpParam && v.Imm < launch.NumInputs || slices.ContainsFunc(v.Args, dependsOnInput)
}

// liftFields gives each package variable and each field that is still addressed
// a parameter of its own, so that it travels without its neighbours.
//
//	v1:ptr = offset p imm=16        =>   v1:ptr "body+24.pointerptr+16"
func (k *linking) liftFields() {
	host, params := k.hostValues(), k.countParams()
	edit.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		isField := v.Op == ir.OpOffset && v.Args[0].Op == ir.OpParam && !k.placeOf(v.Args[0]).Elements
		if v.Op == ir.OpGlobal || isField && params() < maxPointerParams {
			return k.param(host.slot(v), ir.Ptr)
		}
		return nil
	})
}
