package link

import (
	"reflect"
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// object is something that a pointer can point into: a parameter's target, a
// variable, constant data, a local array, or all that one load of a pointer
// from the host's memory can give.
type object struct {
	identity
	space    ir.Space
	elements bool         // it is any number of elements, and offsets are within one
	size     int64        // of it, or of an element
	flat     bool         // it is elements without pointers, so offsets do not matter
	boxed    reflect.Type // its type, if it came from an interface
	stored   []storedPointer
	class    *object // union-find
}

// identity tells objects apart. A load of a data word or a func value gives one for each type and function.
type identity struct {
	origin         *ir.Value
	typeWord, code int64 // 0 for any
}

// storedPointer is a store of a pointer, or of a code, into a variable.
type storedPointer struct {
	at    location
	store *ir.Value
}

// location is a set of addresses in an object: offset plus any step along each axis.
type location struct {
	*object
	offset  int64
	axis    *axis
	boxedAs int64 // the type word beside it, if the kernel put it in an interface
}

// axis is an array inside an object.
type axis struct {
	outer         *axis
	stride, count int64
}

// span is how far the location's last address is from its first.
func (l location) span() (bytes int64) {
	for a := l.axis; a != nil; a = a.outer {
		bytes += (a.count - 1) * a.stride
	}
	return bytes
}

// mayEqual reports whether two locations of one object can share an address.
func (l location) mayEqual(m location) bool {
	var unit int64
	for _, a := range []*axis{l.axis, m.axis} {
		for ; a != nil; a = a.outer {
			for next := a.stride; next != 0; {
				unit, next = next, unit%next
			}
		}
	}
	return l.offset <= m.offset+m.span() && m.offset <= l.offset+l.span() && (unit == 0 || (l.offset-m.offset)%unit == 0)
}

// pointsTo is a flow-insensitive analysis of where each pointer can point.
type pointsTo struct {
	*linking
	objects  []*object
	byOrigin map[identity]*object
	axes     map[axis]*axis
	targets  [][]location // by value ID
	changed  bool
}

func (k *linking) analysePointers() *pointsTo {
	a := &pointsTo{linking: k, byOrigin: map[identity]*object{}, axes: map[axis]*axis{}, targets: make([][]location, k.f.NumValues())}
	for i, p := range k.f.Params {
		if at := k.places[k.paramSlots[i]]; p.Type == ir.Ptr && i >= opt.NumInputs {
			a.include(p, a.start(object{identity: identity{origin: p}, space: ir.SpaceGlobal, elements: at.elements, size: at.size, flat: at.elements && at.data, boxed: at.boxed}))
		}
	}
	for a.changed = true; a.changed; {
		a.changed = false
		for v := range k.f.Values {
			if v.Type == ir.Ptr || v.Op == ir.OpStore && (v.Args[1].Type == ir.Ptr || v.Access.Role == ir.RoleCode || isTypeWord(v.Access.Role)) {
				a.visit(v)
			}
		}
	}
	return a
}

// start is the first byte of the object with that origin.
func (a *pointsTo) start(o object) location {
	if a.byOrigin[o.identity] == nil {
		a.byOrigin[o.identity], a.objects = &o, append(a.objects, &o)
	}
	return location{object: a.byOrigin[o.identity]}
}

func (a *pointsTo) of(v *ir.Value) []location { return a.targets[v.ID] }

func (a *pointsTo) include(v *ir.Value, locations ...location) {
	for _, l := range locations {
		if !slices.Contains(a.targets[v.ID], l) {
			a.targets[v.ID], a.changed = append(a.targets[v.ID], l), true
		}
	}
}

func (a *pointsTo) visit(v *ir.Value) {
	switch v.Op {
	case ir.OpAlloca:
		a.include(v, a.start(object{identity: identity{origin: v}, space: ir.SpacePrivate, size: v.Size}))
	case ir.OpData:
		a.include(v, a.start(object{identity: identity{origin: v}, space: ir.SpaceGlobal, flat: true}))
	case ir.OpPhi, ir.OpSelect:
		for _, option := range optionsOf(v) {
			a.include(v, a.of(option)...)
		}
	case ir.OpOffset, ir.OpIndex:
		if v.Args[0].Is(opt.LocalBase) {
			for _, offset := range leaves(v.Args[1]) {
				a.include(v, a.start(object{identity: identity{origin: offset}, space: ir.SpaceLocal, flat: true}))
			}
		}
		for _, l := range a.of(v.Args[0]) {
			if l, ok := a.moved(l, v); ok {
				a.include(v, l)
			}
		}
	case ir.OpBox, ir.OpUnbox, ir.OpCallee:
		for _, l := range a.of(v.Args[0]) {
			if l, ok := a.viewed(l, v); ok {
				a.include(v, l)
			}
		}
	case ir.OpStore:
		for _, l := range a.of(v.Args[0]) {
			if s := (storedPointer{l, v}); l.space == ir.SpacePrivate && !slices.Contains(l.stored, s) {
				l.stored, a.changed = append(l.stored, s), true
			}
		}
	case ir.OpLoad:
		for _, l := range a.of(v.Args[0]) {
			a.load(v, l)
		}
	}
}

// moved is where an OpOffset or an OpIndex takes a location. One that would
// leave its object belongs to a pointer of another type, on another path.
func (a *pointsTo) moved(l location, v *ir.Value) (location, bool) {
	switch {
	case l.flat:
		return l, true
	case v.Op == ir.OpOffset:
		l.offset += v.Imm
	case v.Imm == 0 || v.Size <= v.Imm: // a step along a slice stays on the axis that it came from
	case l.axis != nil && l.axis.stride == v.Imm, l.axis == nil && l.elements && l.size == v.Imm: // a slice seen as an array
	default:
		key := axis{l.axis, v.Imm, v.Size / v.Imm}
		if a.axes[key] == nil {
			a.axes[key] = &key
		}
		if l.axis != nil && l.axis.stride < v.Imm {
			return l, false
		}
		l.axis = a.axes[key]
	}
	return l, l.offset+l.span() <= min(l.size, maxObjectBytes)
}

// maxObjectBytes ends the walk through an object of unknown size.
const maxObjectBytes = 1 << 40

func (a *pointsTo) load(v *ir.Value, l location) {
	if l.space == ir.SpacePrivate {
		for _, s := range l.stored {
			if s.at.mayEqual(l) {
				a.include(v, a.of(s.store.Args[1])...)
			}
		}
	} else if l.holds(v) {
		o := object{identity: identity{origin: v}, space: ir.SpaceGlobal, elements: v.Access.Role == ir.RoleElements, size: v.Size}
		if v.Access.Role == ir.RoleFunc {
			o.size = unbounded
		}
		o.flat = o.elements && v.Access.Flags&ir.Nested == 0
		a.include(v, a.start(o))
	}
}

// holds reports whether the host's memory at l can be the pointer that v loads.
// A load for one of an interface's possible types meets the others' data too.
func (l location) holds(v *ir.Value) bool {
	if l.flat || l.offset+l.span()+8 > l.size {
		return false
	} else if l.boxed == nil || v.Access.Role != ir.RolePointer && v.Access.Role != ir.RoleElements {
		return true
	}
	switch t := typeAt(l.boxed, l.offset); {
	case t == nil:
		return false
	case t.Kind() == reflect.String:
		return v.Access.Role == ir.RoleElements && v.Size == 1
	case t.Kind() == reflect.Slice:
		return v.Access.Role == ir.RoleElements && v.Size == int64(t.Elem().Size())
	case t.Kind() == reflect.Pointer:
		return v.Access.Role == ir.RolePointer && v.Size == int64(t.Elem().Size())
	}
	return false
}
