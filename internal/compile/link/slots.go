package link

import (
	"fmt"
	"reflect"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// place is what the linker knows of a slot without a launch.
type place struct {
	path string // names the slot in every link of one body

	// These describe what a pointer points to.
	elements  bool  // it is a slice's or a string's data, with elements of size bytes
	size      int64 // unbounded if unknown
	data      bool  // it lies in a pointer-free slice, which the host leaves to the device
	immutable bool  // it lies in a closure or a box
	fresh     bool  // it is a data word, and code for other types has yet to be folded away

	// These describe an interface's data word.
	typeWord int64
	typeSlot int32
	boxed    reflect.Type // what it points to
}

// add returns the slot for a step, and runs the step if it is new.
func (k *linking) add(s step, p place) int32 {
	slot, ok := k.paths[p.path]
	if !ok {
		slot = int32(len(k.plan))
		k.paths[p.path], k.plan, k.places, k.slots = slot, append(k.plan, s), append(k.places, p), append(k.slots, Slot{})
		k.slots[slot] = s.run(k.slots, k.Body, k.Held)
	}
	return slot
}

// param is the kernel's parameter that holds a slot.
func (k *linking) param(slot int32, t ir.Type) *ir.Value {
	if k.params[slot] == nil {
		p := k.f.NewParam(t, k.places[slot].path)
		if s := k.plan[slot]; s.kind == stepLoad {
			p.Access = s.access
		}
		k.params[slot], k.paramSlots = p, append(k.paramSlots, slot)
	}
	return k.params[slot]
}

func (k *linking) declareInputs() {
	for i := range opt.NumInputs {
		name, t := opt.InputInfo(i)
		slot := k.add(step{kind: stepSet}, place{path: name})
		if k.param(slot, t); k.Inputs != nil {
			k.slots[slot].Word = k.Inputs[i]
		}
	}
}

func (k *linking) bodySlot() int32 {
	return k.add(step{kind: stepBody}, place{path: "body", size: unbounded, immutable: true})
}

func (k *linking) constSlot(x int64) int32 {
	return k.add(step{kind: stepFixed, imm: x}, place{path: fmt.Sprint(x)})
}

func (k *linking) globalSlot(v *ir.Value) int32 {
	s := step{kind: stepFixed}
	if k.Body != nil {
		if s.ptr = k.Program.Global(v.Text); s.ptr == nil {
			k.fail(v.Pos, "the package variable %s cannot be reached from a device", v.Text)
		}
	}
	return k.add(s, place{path: "&" + v.Text, size: unbounded})
}

// inside is the place of a part of what base points to.
func (k *linking) inside(base int32, format string, args ...any) place {
	p := k.places[base]
	return place{path: p.path + fmt.Sprintf(format, args...), size: unbounded, data: p.data, immutable: p.immutable}
}

// fieldOf splits an address into a slot that is no field, and an offset.
func (k *linking) fieldOf(slot int32) (base int32, offset int64) {
	if s := k.plan[slot]; s.kind == stepField {
		return s.args[0], s.imm
	}
	return slot, 0
}

func (k *linking) fieldSlot(base int32, bytes int64) int32 {
	base, offset := k.fieldOf(base)
	if offset += bytes; offset == 0 {
		return base
	}
	return k.add(step{kind: stepField, args: [3]int32{base}, imm: offset}, k.inside(base, "+%d", offset))
}

func (k *linking) elementSlot(base, i int32, index *ir.Value) int32 {
	return k.add(step{kind: stepElement, args: [3]int32{base, i}, imm: index.Imm, size: index.Size},
		k.inside(base, "[%s*%d/%d]", k.places[i].path, index.Imm, index.Size))
}

func (k *linking) computeSlot(v *ir.Value, args [3]int32) int32 {
	path := fmt.Sprintf("%s.%s(", v.Op, v.Type)
	for _, arg := range args[:len(v.Args)] {
		path += k.places[arg].path + ","
	}
	if len(path) > maxPath {
		return -1
	}
	return k.add(step{kind: stepCompute, op: v.Op, t: v.Type, from: v.Args[0].Type, args: args}, place{path: path + ")"})
}

// maxPath stops the host from taking over long computations.
const maxPath = 2000

func (k *linking) codeSlot(closure int32) int32 {
	return k.add(step{kind: stepCode, args: [3]int32{closure}}, place{path: k.places[closure].path + ".code"})
}

// guarded returns a slot's value now, and ties the kernel to it.
func (k *linking) guarded(slot int32) int64 {
	k.needLaunch()
	k.plan[slot].guard, k.plan[slot].want = true, k.slots[slot].Word
	return k.slots[slot].Word
}

func (k *linking) needLaunch() {
	if k.Body == nil && k.err == nil {
		k.err = ErrNeedsLaunch
	}
}

func (k *linking) typeSlot(address int32, role ir.Role) int32 {
	return k.add(step{kind: stepType, args: [3]int32{address}, access: ir.Access{Role: role}}, place{path: k.places[address].path + ".type"})
}

func loadPath(address string, access ir.Access) string {
	return fmt.Sprintf("%s.%s%s", address, access.Role, access.Cell)
}

// loadSlot is the slot for what the load v reads at address.
func (k *linking) loadSlot(address int32, v *ir.Value) int32 {
	access := v.Access
	if access.Role == ir.RoleCap { // a captured slice's capacity is its length
		address, access.Role = k.fieldSlot(address, -8), ir.RoleLen
	}
	p := place{path: loadPath(k.places[address].path, access), size: v.Size}
	switch access.Role {
	case ir.RoleElements:
		p.elements, p.data = true, access.Flags&ir.Nested == 0
	case ir.RoleFunc:
		p.size, p.immutable = unbounded, true
	case ir.RoleBoxed:
		p.size = 0
		k.describeBox(&p, k.fieldSlot(address, -8))
	}
	base, offset := k.fieldOf(address)
	variable := access.Role == ir.RolePlain && !k.places[base].immutable
	return k.add(step{kind: stepLoad, variable: variable, args: [3]int32{base}, imm: offset, access: access, size: p.size}, p)
}

// describeBox says what the data word of the interface at address points to.
func (k *linking) describeBox(p *place, address int32) {
	typeSlot, ok := k.paths[k.places[address].path+".type"]
	if !ok || k.slots[typeSlot].Word == 0 {
		p.path += "?"
		return
	}
	p.typeSlot, p.typeWord, p.fresh = typeSlot, k.slots[typeSlot].Word, true
	t := reflect.TypeOf(interfaceAt(k.slots[address], k.plan[typeSlot].access.Role))
	if p.typeWord&abi.Direct == 0 {
		p.boxed, p.size, p.immutable = t, int64(t.Size()), true
		return
	}
	switch t = typeAt(t, 0); t.Kind() {
	case reflect.Pointer:
		p.boxed, p.size = t.Elem(), int64(t.Elem().Size())
	case reflect.Func:
		p.size, p.immutable = unbounded, true
	}
}

// typeAt is the type, neither a struct nor an array, that starts at that offset of t. It is nil if none does.
func typeAt(t reflect.Type, offset int64) reflect.Type {
	switch {
	case offset >= int64(t.Size()):
	case t.Kind() == reflect.Array:
		return typeAt(t.Elem(), offset%int64(t.Elem().Size()))
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if inner := offset - int64(field.Offset); 0 <= inner && inner < int64(field.Type.Size()) {
				return typeAt(field.Type, inner)
			}
		}
	case offset == 0:
		return t
	}
	return nil
}
