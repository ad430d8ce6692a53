package deep

import (
	"reflect"
	"strings"
	"time"
)

// A shape lists the parts of a type that hold pointers.
type shape struct {
	size  uintptr
	parts []part
	// holes are the opaque fields of a struct, such as a mutex, which the host may change at any time.
	holes []hole
}

type hole struct{ lo, hi uintptr }

type part struct {
	offset uintptr
	kind   reflect.Kind // Invalid for a pointer that is not followed
	typ    reflect.Type
	elem   *shape // of a pointer, a slice or an array
	// isConstant is for a slice of a map's table.
	isConstant bool
}

// shapes makes each type's shape once.
type shapes struct {
	known    map[reflect.Type]*shape
	tables   map[reflect.Type]*tableShape
	isOpaque func(reflect.Type) bool
}

func (all *shapes) of(t reflect.Type) *shape {
	s := all.known[t]
	if s == nil {
		s = &shape{size: t.Size()}
		all.known[t] = s // first, since types may be recursive
		s.parts, s.holes = all.appendParts(nil, t, 0, false), all.appendHoles(nil, t, 0)
	}
	return s
}

func (all *shapes) hides(t reflect.Type) bool {
	kind := t.Kind()
	if kind == reflect.Chan || kind == reflect.UnsafePointer {
		return true
	}
	return all.isOpaque(t) || kind == reflect.Pointer && all.isOpaque(t.Elem())
}

func (all *shapes) appendHoles(holes []hole, t reflect.Type, offset uintptr) []hole {
	if t.Kind() != reflect.UnsafePointer && all.hides(t) { // which an atomic.Pointer is made of
		return append(holes, hole{offset, offset + t.Size()})
	}
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			holes = all.appendHoles(holes, f.Type, offset+f.Offset)
		}
	case reflect.Array:
		for _, h := range all.appendHoles(nil, t.Elem(), offset) {
			for i := range uintptr(t.Len()) {
				holes = append(holes, hole{h.lo + i*t.Elem().Size(), h.hi + i*t.Elem().Size()})
			}
		}
	}
	return holes
}

func (all *shapes) appendParts(parts []part, t reflect.Type, offset uintptr, inOpaque bool) []part {
	inOpaque = inOpaque || all.isOpaque(t)
	switch kind := t.Kind(); {
	case t.Size() == 0 || kind <= reflect.Complex128:
	case kind == reflect.Struct && t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer["):
		return all.appendParts(parts, t.Field(0).Type.Elem(), offset, inOpaque) // a [0]*T, which names what it points to
	case kind == reflect.Struct:
		for f := range t.Fields() {
			parts = all.appendParts(parts, f.Type, offset+f.Offset, inOpaque)
		}
	case kind == reflect.Array:
		// Not all.of, which may be in the middle of this very element.
		if elem := all.appendParts(nil, t.Elem(), 0, inOpaque); elem != nil {
			return append(parts, part{offset: offset, kind: kind, typ: t, elem: &shape{size: t.Elem().Size(), parts: elem}})
		}
	case inOpaque || all.hides(t):
		return append(parts, part{offset: offset, typ: t})
	case kind == reflect.Pointer || kind == reflect.Slice:
		if t == reflect.TypeFor[*time.Location]() {
			_ = time.Local.String() // or it would fill itself in later, which is a change
		}
		return append(parts, part{offset: offset, kind: kind, typ: t, elem: all.of(t.Elem())})
	default:
		return append(parts, part{offset: offset, kind: kind, typ: t})
	}
	return parts
}
