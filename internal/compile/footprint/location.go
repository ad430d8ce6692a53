package footprint

import (
	"reflect"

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
	cells    []*cell
	funcIDs  []int64   // those that are stored in it, if it is a closure that the item makes
	tables   []*object // if it is a map of the host's, what kernels read in its place
	class    *object   // union-find
}

// identity tells objects apart. A load of a data word or a func value gives one for each type and function.
type identity struct {
	origin           *ir.Value
	typeWord, funcID int64 // 0 for any
}

func (o *object) isHost() bool { return o.space == ir.SpaceGlobal && o.origin.Op != ir.OpData }

func (o *object) root() *object {
	root := o
	for root.class != nil {
		root = root.class
	}
	if root != o {
		o.class = root
	}
	return root
}

// location is a set of addresses in an object: offset plus any step along each axis.
type location struct {
	*object
	offset  int64
	axis    *axis // the innermost
	boxedAs int64 // the type word beside it, if the kernel put it in an interface
}

// axis is an array inside an object.
type axis struct {
	outer *axis
	Axis
}

// last is the offset of the location's last address.
func (l location) last() int64 {
	offset := l.offset
	for a := l.axis; a != nil; a = a.outer {
		offset += (a.Count - 1) * a.Stride
	}
	return offset
}

// fitsWord reports whether the object's layout matters, and it has 8 bytes at each of the addresses.
func (l location) fitsWord() bool { return !l.flat && l.last()+8 <= l.size }

// mayEqual reports whether two locations of one object can share an address, by the GCD test.
func (l location) mayEqual(m location) bool {
	var unit int64
	for _, a := range []*axis{l.axis, m.axis} {
		for ; a != nil; a = a.outer {
			for next := a.Stride; next != 0; {
				unit, next = next, unit%next
			}
		}
	}
	overlap := l.offset <= m.last() && m.offset <= l.last()
	return overlap && (unit == 0 || (l.offset-m.offset)%unit == 0)
}

// holds reports whether the host's memory at l can be the pointer that v loads.
// A load for one of an interface's possible types meets the others' data too.
func (l location) holds(v *ir.Value) bool {
	role := v.Access.Role
	if !l.fitsWord() {
		return false
	} else if l.boxed == nil || role != ir.RolePointer && role != ir.RoleElements {
		return true
	}
	switch t := TypeAt(l.boxed, l.offset); {
	case t == nil:
		return false
	case t.Kind() == reflect.String:
		return role == ir.RoleElements && v.Size == 1
	case t.Kind() == reflect.Slice:
		return role == ir.RoleElements && v.Size == int64(t.Elem().Size())
	case t.Kind() == reflect.Pointer:
		return role == ir.RolePointer && v.Size == int64(t.Elem().Size())
	}
	return false
}

// TypeAt is the type, neither a struct nor an array, that starts at that offset of t. It is nil if none does.
func TypeAt(t reflect.Type, offset int64) reflect.Type {
	switch {
	case offset >= int64(t.Size()):
	case t.Kind() == reflect.Array:
		return TypeAt(t.Elem(), offset%int64(t.Elem().Size()))
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if inner := offset - int64(field.Offset); 0 <= inner && inner < int64(field.Type.Size()) {
				return TypeAt(field.Type, inner)
			}
		}
	case offset == 0:
		return t
	}
	return nil
}
