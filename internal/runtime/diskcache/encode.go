package diskcache

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// Encode spells out all that p points to, unexported fields too, so that a key or an entry cannot
// miss one that is added later. It leaves out funcs and unsafe pointers. Equal values give equal bytes, which
// hold no description of their types: only a program with the same [CodeID] can read them.
func Encode[T any](p *T) []byte {
	e := &encoder{seen: map[any]int{}}
	e.value(reflect.ValueOf(p).Elem())
	return e.out
}

// EncodeWhole is [Encode] for an entry. It returns nil if [Decode] could not restore all of
// the value, since that has a func, an interface or an unsafe pointer which is not nil.
func EncodeWhole[T any](p *T) []byte {
	e := &encoder{seen: map[any]int{}}
	e.value(reflect.ValueOf(p).Elem())
	if e.lossy {
		return nil
	}
	return e.out
}

type encoder struct {
	out   []byte
	seen  map[any]int // strings and pointers, numbered from 1
	lossy bool
}

func (e *encoder) int(x int64) { e.out = binary.AppendVarint(e.out, x) }

// isNew writes the number of a string or a pointer, or 0 if it has to follow in full.
func (e *encoder) isNew(x any) bool {
	n := e.seen[x]
	e.int(int64(n))
	if n == 0 {
		e.seen[x] = len(e.seen) + 1
	}
	return n == 0
}

func (e *encoder) string(s string) {
	if e.isNew(s) {
		e.int(int64(len(s)))
		e.out = append(e.out, s...)
	}
}

// none stands for nil.
const none = -1

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		e.int(v.Int())
	case v.CanUint():
		e.int(int64(v.Uint()))
	case v.CanFloat():
		e.int(int64(math.Float64bits(v.Float())))
	case kind == reflect.Bool && v.Bool():
		e.int(1)
	case kind == reflect.Bool:
		e.int(0)
	case kind == reflect.String:
		e.string(v.String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			e.value(v.Field(i))
		}
	case kind == reflect.Array:
		e.elements(v)
	case kind == reflect.Func || kind == reflect.UnsafePointer:
		e.lossy = e.lossy || !v.IsNil()
	case v.IsNil():
		e.int(none)
	case kind == reflect.Slice:
		e.int(int64(v.Len()))
		e.elements(v)
	case kind == reflect.Pointer:
		if e.isNew([2]any{v.Type(), v.UnsafePointer()}) {
			e.value(v.Elem())
		}
	case kind == reflect.Interface:
		e.lossy = true
		e.string(v.Elem().Type().String())
		e.value(v.Elem())
	case kind == reflect.Map:
		e.entries(v)
	default:
		panic(fmt.Sprint("diskcache: cannot encode ", v.Type()))
	}
}

func (e *encoder) elements(v reflect.Value) {
	if isBytes(v) {
		e.out = append(e.out, v.Bytes()...)
		return
	}
	for i := range v.Len() {
		e.value(v.Index(i))
	}
}

func isBytes(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8
}

func (e *encoder) entries(m reflect.Value) {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	e.int(int64(len(keys)))
	for _, key := range keys {
		e.value(key)
		e.value(m.MapIndex(key))
	}
}
