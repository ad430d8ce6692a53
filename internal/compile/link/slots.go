package link

import (
	"reflect"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// place is what the linker knows of a slot without a launch.
type place struct {
	path *Path

	// These describe what a pointer points to. The host leaves what is Flat to the device.
	footprint.Pointee
	immutable bool  // it lies in a closure or a box
	fresh     bool  // it is a data word, and code for other types has yet to be folded away
	typeSlot  int32 // of the type word beside a data word
}

var anywhere = footprint.Pointee{Size: footprint.Unbounded}

// pathOf is the path of an operation on some slots.
func (k *linking) pathOf(op operation, name string, args ...int32) *Path {
	p := Path{operation: op, name: name}
	for i, arg := range args {
		p.args[i] = k.places[arg].path
	}
	return k.intern(p)
}

// add returns the slot for the path of p, and adds a step to the plan and runs it if that is new.
func (k *linking) add(p place) int32 {
	slot, ok := k.slotOf[p.path]
	if ok {
		return slot
	}
	s := step{operation: p.path.operation, name: p.path.name}
	for i, arg := range p.path.args {
		s.args[i] = k.slotOf[arg]
	}
	if s.kind == stepGlobal && k.Body != nil {
		s.ptr = k.Program.Global(s.name)
	}
	slot = int32(len(k.plan))
	k.slotOf[p.path] = slot
	k.plan, k.places, k.slots = append(k.plan, s), append(k.places, p), append(k.slots, Slot{})
	k.slots[slot] = s.run(k.slots, k.Body, k.Held)
	return slot
}

// param is the kernel's parameter that holds a slot.
func (k *linking) param(slot int32, t ir.Type) *ir.Value {
	if k.params[slot] == nil {
		p := k.f.NewParam(t, k.places[slot].path.String())
		p.Access = k.plan[slot].access
		k.params[slot], k.paramSlots = p, append(k.paramSlots, slot)
	}
	return k.params[slot]
}

func (k *linking) placeOf(param *ir.Value) *place { return &k.places[k.paramSlots[param.Imm]] }

// Pointee is for [footprint.Params].
func (k *linking) Pointee(param *ir.Value) footprint.Pointee { return k.placeOf(param).Pointee }

// FuncID is that of the closure that a parameter points to. The kernel is guarded on it.
func (k *linking) FuncID(closure *ir.Value) int64 {
	return k.guarded(k.codeSlot(k.paramSlots[closure.Imm]))
}

// guarded returns a slot's value now, and has each launch check that it is the same.
func (k *linking) guarded(slot int32) int64 {
	if path := k.places[slot].path; path.kind == stepCode && k.Known.at(path.args[0]) != nil {
		return int64(k.Known.at(path.args[0]).ID)
	}
	k.needLaunch()
	k.plan[slot].guard, k.plan[slot].want = true, k.slots[slot].Word
	return k.slots[slot].Word
}

func (k *linking) needLaunch() {
	if k.Body == nil && k.err == nil {
		k.err = ErrNeedsLaunch
	}
}

func (k *linking) declareInputs() {
	for i := range launch.NumInputs {
		name, t := launch.InputInfo(i)
		slot := k.add(place{path: k.pathOf(operation{kind: stepSet}, name)})
		k.param(slot, t)
		if k.Inputs != nil {
			k.slots[slot].Word = k.Inputs[i]
		}
	}
}

func (k *linking) bodySlot() int32 {
	return k.add(place{path: k.pathOf(operation{kind: stepBody}, ""), Pointee: anywhere, immutable: true})
}

func (k *linking) constSlot(x int64) int32 {
	return k.add(place{path: k.pathOf(operation{kind: stepConst, imm: x}, "")})
}

func (k *linking) globalSlot(v *ir.Value) int32 {
	slot := k.add(place{path: k.pathOf(operation{kind: stepGlobal}, v.Text), Pointee: anywhere})
	if k.Body != nil && k.slots[slot].Ptr == nil {
		k.fail(v.Pos, "the package variable %s cannot be reached from a device", v.Text)
	}
	return slot
}

// partSlot is the slot for the address of a part of what args[0] points to.
func (k *linking) partSlot(op operation, args ...int32) int32 {
	whole, part := k.places[args[0]], anywhere
	part.Flat = whole.Flat
	return k.add(place{path: k.pathOf(op, "", args...), Pointee: part, immutable: whole.immutable})
}

// fieldOf splits an address into a slot that is no field, and an offset.
func (k *linking) fieldOf(slot int32) (base int32, offset int64) {
	if s := &k.plan[slot]; s.kind == stepField {
		return s.args[0], s.imm
	}
	return slot, 0
}

func (k *linking) fieldSlot(base int32, bytes int64) int32 {
	base, offset := k.fieldOf(base)
	if offset += bytes; offset == 0 {
		return base
	}
	return k.partSlot(operation{kind: stepField, imm: offset}, base)
}

func (k *linking) elementSlot(base, i int32, index *ir.Value) int32 {
	return k.partSlot(operation{kind: stepElement, imm: index.Imm, size: index.Size}, base, i)
}

// countSlot is the slot for the number of elements that an index may choose from.
func (k *linking) countSlot(base int32, index *ir.Value) int32 {
	return k.add(place{path: k.pathOf(operation{kind: stepCount, imm: index.Imm, size: index.Size}, "", base)})
}

// computeSlot is the slot for arithmetic, or -1 if there is too much.
func (k *linking) computeSlot(v *ir.Value, args []int32) int32 {
	path := k.pathOf(operation{kind: stepCompute, op: v.Op, t: v.Type, from: v.Args[0].Type}, "", args...)
	if path.nodes > maxPathNodes {
		return -1
	}
	return k.add(place{path: path})
}

func (k *linking) codeSlot(closure int32) int32 {
	return k.add(place{path: k.pathOf(operation{kind: stepCode}, "", closure)})
}

// typePath is the path of the type word of the interface at address.
func (k *linking) typePath(address int32, role ir.Role) *Path {
	return k.pathOf(operation{kind: stepType, access: ir.Access{Role: role}}, "", address)
}

// loadSlot is the slot for what the load v reads at address.
func (k *linking) loadSlot(address int32, v *ir.Value) int32 { return k.add(k.loaded(address, v)) }

// loaded describes that without adding it to the plan.
func (k *linking) loaded(address int32, v *ir.Value) (p place) {
	access, suffix := ir.Access{Cell: v.Access.Cell, Role: v.Access.Role}, ""
	switch access.Role {
	case ir.RolePointer:
		p.Size = v.Size
	case ir.RoleElements:
		p.Pointee = footprint.Pointee{Elements: true, Size: v.Size, Flat: v.Access.Flags&ir.Nested == 0}
	case ir.RoleFunc:
		p.Pointee, p.immutable = anywhere, true
	case ir.RoleBoxed:
		if p = k.box(k.fieldSlot(address, -8)); p.TypeWord == 0 {
			suffix = "?"
		}
	}
	base, offset := k.fieldOf(address)
	variable := access.Role == ir.RolePlain && !k.places[base].immutable
	p.path = k.pathOf(operation{kind: stepLoad, variable: variable, access: access, imm: offset, size: p.Size}, suffix, base)
	return p
}

// box describes the data word of the interface at address, if the kernel is guarded on its type.
func (k *linking) box(address int32) (p place) {
	typeSlot, ok := k.slotOf[k.typePath(address, ir.RoleAnyType)]
	if !ok {
		typeSlot, ok = k.slotOf[k.typePath(address, ir.RoleItab)]
	}
	if !ok || k.slots[typeSlot].Word == 0 {
		return p
	}
	p.typeSlot, p.TypeWord, p.fresh = typeSlot, k.slots[typeSlot].Word, true
	t := reflect.TypeOf(interfaceAt(k.slots[address], k.plan[typeSlot].access.Role))
	if p.TypeWord&abi.Direct == 0 {
		p.Type, p.Size, p.immutable = t, int64(t.Size()), true
		return p
	}
	switch t = footprint.TypeAt(t, 0); t.Kind() {
	case reflect.Pointer:
		p.Type, p.Size = t.Elem(), int64(t.Elem().Size())
	case reflect.Func:
		p.Size, p.immutable = footprint.Unbounded, true
	}
	return p
}
