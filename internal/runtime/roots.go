package runtime

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// slicesOf returns the slices of pointer-free elements that the roots reach,
// sorted, with those that overlap merged.
func slicesOf(roots []any) ([]capture.Span, error) {
	var w walker
	for _, root := range roots {
		if root == nil {
			return nil, errors.New("a root is nil, not a slice or a pointer")
		}
		v := reflect.ValueOf(root)
		if v.Kind() != reflect.Slice && v.Kind() != reflect.Pointer {
			return nil, fmt.Errorf("a root of type %v is not a slice or a pointer", v.Type())
		}
		if !leadsToSlice(v.Type()) {
			return nil, fmt.Errorf("a root of type %v can hold no slice of pointer-free elements", v.Type())
		}
		w.visit(v)
	}
	for len(w.pending) > 0 {
		v := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		if v.Kind() == reflect.Pointer {
			w.visit(v.Elem())
			continue
		}
		if v.Type().Elem().Kind() == reflect.Slice {
			w.spans = slices.Grow(w.spans, v.Len())
		}
		for i := range v.Len() {
			w.visit(v.Index(i))
		}
	}
	return mergeSpans(w.spans), nil
}

// walker searches with a list rather than the stack, since data may be deep and cyclic.
type walker struct {
	spans   []capture.Span
	pending []reflect.Value // pointers and slices to look behind
	seen    map[reference]bool
}

type reference struct {
	typ reflect.Type
	ptr unsafe.Pointer
	len int
}

func (w *walker) visit(v reflect.Value) {
	t := v.Type()
	if !leadsToSlice(t) {
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			w.visit(v.Field(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			w.visit(v.Index(i))
		}
	case reflect.Pointer:
		w.follow(v, 0)
	case reflect.Slice:
		if !pointerFree(t.Elem()) {
			w.follow(v, v.Len())
		} else if bytes := int64(v.Len()) * int64(t.Elem().Size()); bytes > 0 {
			w.spans = append(w.spans, capture.Span{Ptr: v.UnsafePointer(), Bytes: bytes})
		}
	}
}

func (w *walker) follow(v reflect.Value, length int) {
	r := reference{v.Type(), v.UnsafePointer(), length}
	if r.ptr == nil || w.seen[r] {
		return
	}
	if w.seen == nil {
		w.seen = map[reference]bool{}
	}
	w.seen[r] = true
	w.pending = append(w.pending, v)
}

// memoise remembers a property of types.
func memoise(property func(reflect.Type) bool) func(reflect.Type) bool {
	var known sync.Map
	return func(t reflect.Type) bool {
		has, ok := known.Load(t)
		if !ok {
			has, _ = known.LoadOrStore(t, property(t))
		}
		return has.(bool)
	}
}

var (
	pointerFree  = memoise(hasNoPointers)
	leadsToSlice = memoise(func(t reflect.Type) bool { return searchForSlice(t, map[reflect.Type]bool{}) })
)

// HasPointers reports whether a value of type t holds pointers.
func HasPointers(t reflect.Type) bool { return !pointerFree(t) }

func hasNoPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || hasNoPointers(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !hasNoPointers(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}

// ownPackages declare the types that a buffer does not look into: those that
// users name, and what a user's own type would inherit from them.
var ownPackages = []string{
	plugin.RootPackage, plugin.RootPackage + "/native", plugin.RootPackage + "/mpi",
	plugin.RootPackage + "/internal/runtime",
}

// isOwnType leaves out plain data, such as a Dim.
func isOwnType(t reflect.Type) bool {
	return slices.Contains(ownPackages, t.PkgPath()) && !hasNoPointers(t)
}

func searchForSlice(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || isOwnType(t) {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Slice:
		return hasNoPointers(t.Elem()) || searchForSlice(t.Elem(), seen)
	case reflect.Pointer, reflect.Array:
		return searchForSlice(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if searchForSlice(f.Type, seen) {
				return true
			}
		}
	}
	return false
}
