package deep

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
)

// Structure is all that some roots reach.
type Structure struct {
	// Objects are sorted by address, and do not overlap.
	Objects   []Object
	instances []instance
	shapes    shapes
	mixesText bool
	seen      map[instance]struct{}

	maps      []heldMap
	tables    map[unsafe.Pointer]unsafe.Pointer // by map
	directory link.Directory
}

// Object is a range of the host's memory that lies in one allocation.
type Object struct {
	Ptr          unsafe.Pointer
	sizeAndClass int64 // a column of strings has millions of objects
}

// Bytes is the object's size.
func (o Object) Bytes() int64 { return o.sizeAndClass / int64(numClasses) }

// Class is what may happen to the object.
func (o Object) Class() Class { return Class(o.sizeAndClass % int64(numClasses)) }

func newObject(p unsafe.Pointer, bytes int64, class Class) Object {
	return Object{p, bytes*int64(numClasses) + int64(class)}
}

func (o Object) end() uintptr { return uintptr(o.Ptr) + uintptr(o.Bytes()) }

// An instance is some values in a row that hold pointers or holes.
type instance struct {
	ptr   unsafe.Pointer
	count int
	shape *shape
}

// Walk finds what the roots reach. It does not look into opaque types, channels or unsafe pointers.
func Walk(roots []any, isOpaque func(reflect.Type) bool) *Structure {
	s := &Structure{shapes: shapes{map[reflect.Type]*shape{}, map[reflect.Type]*tableShape{}, isOpaque},
		seen: map[instance]struct{}{}, tables: map[unsafe.Pointer]unsafe.Pointer{}}
	for i := range roots {
		s.followInterface(unsafe.Pointer(&roots[i]), reflect.TypeOf(roots[i]))
	}
	// A list rather than the stack, since data may be deep and cyclic.
	for i := 0; i < len(s.instances); i++ {
		s.instances[i].eachPart(s.follow)
	}
	s.addDirectory()
	s.seen, s.tables = nil, nil
	s.merge()
	return s
}

// eachPart visits the parts of every element, with those of arrays in their place.
func (in instance) eachPart(visit func(at unsafe.Pointer, p *part)) {
	for i := range uintptr(in.count) {
		for k := range in.shape.parts {
			p := &in.shape.parts[k]
			if at := unsafe.Add(in.ptr, i*in.shape.size+p.offset); p.kind == reflect.Array {
				instance{at, p.typ.Len(), p.elem}.eachPart(visit)
			} else {
				visit(at, p)
			}
		}
	}
}

func (s *Structure) follow(at unsafe.Pointer, p *part) {
	switch pointer := *(*unsafe.Pointer)(at); {
	case pointer == nil:
	case p.kind == reflect.String:
		s.addObject(pointer, int64(len(*(*string)(at))), Text)
	case p.kind == reflect.Pointer:
		s.add(instance{pointer, 1, p.elem}, Variables)
	case p.kind == reflect.Slice:
		class := Variables
		if p.isConstant {
			class = Constants
		} else if p.elem.parts == nil && p.elem.holes == nil {
			class = Data
		}
		s.add(instance{pointer, *(*int)(unsafe.Add(at, wordBytes)), p.elem}, class)
	case p.kind == reflect.Map:
		s.addMap(pointer, p.typ)
	case p.kind == reflect.Interface:
		s.followInterface(at, dynamicType(at, p.typ))
	case p.kind == reflect.Func:
		s.add(instance{pointer, 1, s.shapes.of(abi.TypeOfClosure(pointer))}, Constants)
	}
}

// dynamicType is that of the interface at an address. Any type with methods serves for one that has some.
func dynamicType(at unsafe.Pointer, static reflect.Type) reflect.Type {
	if static.NumMethod() > 0 {
		return reflect.TypeOf(*(*error)(at))
	}
	return reflect.TypeOf(*(*any)(at))
}

func (s *Structure) followInterface(at unsafe.Pointer, t reflect.Type) {
	word, value := unsafe.Add(at, wordBytes), s.shapes.of(t)
	if value.size == wordBytes && value.parts != nil { // the word is the value itself
		instance{word, 1, value}.eachPart(s.follow)
	} else {
		s.add(instance{*(*unsafe.Pointer)(word), 1, value}, Constants)
	}
}

func (s *Structure) add(in instance, class Class) {
	if (in.shape.parts != nil || in.shape.holes != nil && class == Variables) && in.count > 0 {
		if _, seen := s.seen[in]; seen {
			return
		}
		s.seen[in], s.instances = struct{}{}, append(s.instances, in)
	}
	s.addObject(in.ptr, int64(in.count)*int64(in.shape.size), class)
}

func (s *Structure) addObject(p unsafe.Pointer, bytes int64, class Class) {
	if bytes == 0 {
		return
	}
	if len(s.Objects) == cap(s.Objects) { // append's own steps would leave several times as much garbage
		s.Objects = slices.Grow(s.Objects, len(s.Objects)+1)
	}
	s.Objects = append(s.Objects, newObject(p, bytes, class))
}

// merge joins objects that overlap. Neighbours stay apart, since each must be kept alive.
func (s *Structure) merge() {
	slices.SortFunc(s.Objects, func(a, b Object) int { return cmp.Compare(uintptr(a.Ptr), uintptr(b.Ptr)) })
	merged := s.Objects[:0]
	for _, o := range s.Objects {
		n := len(merged) - 1
		if n < 0 || merged[n].end() <= uintptr(o.Ptr) {
			merged = append(merged, o)
			continue
		}
		last, class := merged[n], o.Class()
		if other := last.Class(); other != class {
			s.mixesText = s.mixesText || class == Text || other == Text
			class = min(max(class, other), Variables)
		}
		merged[n] = newObject(last.Ptr, int64(max(last.end(), o.end())-uintptr(last.Ptr)), class)
	}
	s.Objects = merged
}
