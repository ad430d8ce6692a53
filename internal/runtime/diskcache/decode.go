package diskcache

import (
	"encoding/binary"
	"math"
	"reflect"
	"sync"
	"unsafe"
)

// Decode is the reverse of [EncodeWhole], into a zero value. It returns what follows that in data.
func Decode[T any](data []byte, p *T) (rest []byte, ok bool) {
	defer func() { ok = recover() == nil }() // bad data fails an index or a type
	d := &decoder{data: data[:len(data):len(data)]}
	d.value(layoutOf(reflect.TypeFor[T]()), unsafe.Pointer(p))
	return d.data[d.at:], true
}

// layout lists a type's fields, with structs and arrays flattened. Asking
// reflect about each value would be most of a warm first launch.
type layout struct {
	reflect.Type
	fields []field
}

type field struct {
	kind          reflect.Kind
	offset, bytes uintptr
	t             reflect.Type
	key, element  *layout
}

var layouts = struct {
	sync.Mutex
	of map[reflect.Type]*layout
}{of: map[reflect.Type]*layout{}}

func layoutOf(t reflect.Type) *layout {
	layouts.Lock()
	defer layouts.Unlock()
	return layOut(t)
}

func layOut(t reflect.Type) *layout {
	if layouts.of[t] == nil {
		layouts.of[t] = &layout{Type: t} // first, since it may refer to itself
		layouts.of[t].add(t, 0)
	}
	return layouts.of[t]
}

func (l *layout) add(t reflect.Type, offset uintptr) {
	f := field{kind: t.Kind(), offset: offset, bytes: t.Size(), t: t}
	switch f.kind {
	case reflect.Struct:
		for member := range t.Fields() {
			l.add(member.Type, offset+member.Offset)
		}
		return
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			l.add(t.Elem(), offset+i*t.Elem().Size())
		}
		return
	case reflect.Func, reflect.UnsafePointer:
		return
	case reflect.Map:
		f.key, f.element = layOut(t.Key()), layOut(t.Elem())
	case reflect.Pointer, reflect.Slice:
		f.element = layOut(t.Elem())
	}
	l.fields = append(l.fields, f)
}

type decoder struct {
	data []byte
	at   int
	seen []shared
}

// shared is a string, or else a pointer to a layout.
type shared struct {
	text string
	to   *layout
	ptr  unsafe.Pointer
}

func (d *decoder) bytes(n int64) []byte {
	data := d.data[d.at:][:n:n]
	d.at += len(data)
	return data
}

func (d *decoder) int() int64 {
	if b := d.data[d.at]; b < 0x80 {
		d.at++
		return int64(b>>1) ^ -int64(b&1)
	}
	x, n := binary.Varint(d.data[d.at:])
	_ = d.bytes(int64(n))[0]
	return x
}

func (d *decoder) string() string {
	if n := d.int(); n != 0 {
		return d.seen[n-1].text
	}
	text := string(d.bytes(d.int()))
	d.seen = append(d.seen, shared{text: text})
	return text
}

func (d *decoder) value(l *layout, base unsafe.Pointer) {
	for i := range l.fields {
		f := &l.fields[i]
		switch p := unsafe.Add(base, f.offset); {
		case f.kind <= reflect.Uintptr || f.kind == reflect.Float64:
			setWord(p, f.bytes, d.int())
		case f.kind == reflect.Float32:
			*(*float32)(p) = float32(math.Float64frombits(uint64(d.int())))
		case f.kind == reflect.String:
			*(*string)(p) = d.string()
		default:
			if n := d.int(); n != none {
				d.reference(f, p, n)
			}
		}
	}
}

func setWord(p unsafe.Pointer, bytes uintptr, x int64) {
	switch bytes {
	case 1:
		*(*int8)(p) = int8(x)
	case 2:
		*(*int16)(p) = int16(x)
	case 4:
		*(*int32)(p) = int32(x)
	default:
		*(*int64)(p) = x
	}
}

// reference reads what is not nil. n is its length or its number.
func (d *decoder) reference(f *field, p unsafe.Pointer, n int64) {
	switch {
	case f.kind == reflect.Pointer && n == 0:
		target := reflect.New(f.element.Type).UnsafePointer()
		*(*unsafe.Pointer)(p), d.seen = target, append(d.seen, shared{to: f.element, ptr: target})
		d.value(f.element, target)
	case f.kind == reflect.Pointer && d.seen[n-1].to == f.element:
		*(*unsafe.Pointer)(p) = d.seen[n-1].ptr
	case n > int64(len(d.data)-d.at):
		panic("too long")
	case f.kind == reflect.Slice && f.element.Kind() == reflect.Uint8:
		*(*[]byte)(p) = d.bytes(n)
	case f.kind == reflect.Slice:
		first, size := reflect.MakeSlice(f.t, int(n), int(n)).UnsafePointer(), int64(f.element.Size())
		*(*sliceHeader)(p) = sliceHeader{first, int(n), int(n)}
		for i := range n {
			d.value(f.element, unsafe.Add(first, i*size))
		}
	case f.kind == reflect.Map:
		m := reflect.MakeMapWithSize(f.t, int(n))
		reflect.NewAt(f.t, p).Elem().Set(m)
		for range n {
			key, element := reflect.New(f.key.Type), reflect.New(f.element.Type)
			d.value(f.key, key.UnsafePointer())
			d.value(f.element, element.UnsafePointer())
			m.SetMapIndex(key.Elem(), element.Elem())
		}
	default:
		panic("another type")
	}
}

type sliceHeader struct {
	first            unsafe.Pointer
	length, capacity int
}
