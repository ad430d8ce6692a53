package abi

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// A type word stands for an interface's dynamic type in device code. It is 0
// for a nil interface. The bits above these are a hash of the type.
const (
	KindMask     = 0x1f // the reflect.Kind
	Uncomparable = 0x20 // == panics for any two values of the type
	named        = 0x40 // not a predeclared or unnamed type
	Direct       = 0x80 // the data word is the value itself, not its address
)

var typeWords sync.Map // reflect.Type -> uint64

// TypeWord is the type word of t. It is quick after the first call for a type.
func TypeWord(t reflect.Type) uint64 {
	if word, ok := typeWords.Load(t); ok {
		return word.(uint64)
	}
	word := WordOf(reflected{t})
	typeWords.Store(t, word)
	return word
}

// Type is what a type word is made from. The running program has it from
// reflect, and the compiler from go/types.
type Type interface {
	Kind() reflect.Kind
	// Name is empty for a predeclared or unnamed type. Any other has its
	// package's path and its type arguments, as the linker spells them, and
	// the [LocalMark] of each type that was passed to [Declare].
	Name() string
	Size() int64
	Comparable() bool
	// Len is an array's length, a channel's reflect.ChanDir, an interface's number
	// of methods, or a func's number of parameters, which is negated if it is variadic.
	Len() int64
	// String is as reflect's. It stands in for an interface's methods, since a program
	// that lists methods by reflection keeps the linker from dropping any.
	String() string
	// Parts lists a key, an element, the parameters and results, or the fields.
	Parts() []Part
}

// Reflected is the Type of a type of the running program.
func Reflected(t reflect.Type) Type { return reflected{t} }

// Part is a type inside another.
type Part struct {
	Name, Package, Tag string // of a field; Package only if it is unexported
	Embedded           bool
	Type               Type
}

// WordOf is the type word of t.
func WordOf(t Type) uint64 {
	var text strings.Builder
	describe(&text, t, outside)
	sum := sha256.Sum256([]byte(text.String()))
	word := binary.LittleEndian.Uint64(sum[:])&^0xff | uint64(t.Kind())
	if t.Name() != "" {
		word |= named
	}
	if !t.Comparable() {
		word |= Uncomparable
	}
	if t.Size() == 8 && isPointer(t) {
		word |= Direct
	}
	return word
}

// isPointer reports whether a type of one word holds a pointer.
func isPointer(t Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Func, reflect.Map, reflect.Chan:
		return true
	case reflect.Struct, reflect.Array:
		return slices.ContainsFunc(t.Parts(), func(p Part) bool { return p.Type.Size() == 8 && isPointer(p.Type) })
	}
	return false
}

// Names alone do not tell all local types apart, so a named type is described
// by its structure too. That ends behind its pointers, where it could cycle.
type depth int

const (
	outside depth = iota // of any named type
	inside
	behindPointer
)

func describe(text *strings.Builder, t Type, d depth) {
	if name := t.Name(); name != "" {
		text.WriteString(plainName(name))
		if d == behindPointer {
			return
		}
		d = inside
	}
	kind, parts := t.Kind(), t.Parts()
	if d == inside && kind != reflect.Struct && kind != reflect.Array {
		d = behindPointer
	}
	if kind == reflect.Interface && t.Name() == "" {
		text.WriteString(plainName(strings.TrimSuffix(strings.TrimPrefix(t.String(), "interface {"), "}")))
	}
	fmt.Fprintf(text, "(%d %d", kind, t.Len())
	for _, p := range parts {
		fmt.Fprintf(text, " %s %s %q %t ", p.Name, p.Package, p.Tag, p.Embedded)
		describe(text, p.Type, d)
	}
	text.WriteByte(')')
}

// plainName drops what only gc could reproduce of a name's type arguments:
// spacing, the serial numbers of local types, and all between braces.
func plainName(name string) string {
	var plain []byte
	braces := 0
	for name != "" {
		n := 1
		switch c := name[0]; {
		case c == '"':
			tag, _ := strconv.QuotedPrefix(name)
			n = max(n, len(tag))
		case c == '{':
			braces++
		case c == '}':
			braces--
		case strings.HasPrefix(name, "·"):
			n = len(name) - len(strings.TrimLeft(name, "·0123456789"))
		case c == ';' && braces == 0:
			plain = append(plain, ',')
		case braces == 0 && c != ' ' && c != '(' && c != ')':
			plain = append(plain, c)
		}
		name = name[n:]
	}
	if unescaped, err := url.PathUnescape(string(plain)); err == nil {
		return unescaped
	}
	return string(plain)
}

type reflected struct{ t reflect.Type }

func (r reflected) Kind() reflect.Kind { return r.t.Kind() }
func (r reflected) String() string     { return r.t.String() }
func (r reflected) Comparable() bool   { return r.t.Comparable() }
func (r reflected) Size() int64        { return int64(r.t.Size()) }

func (r reflected) Name() string {
	if r.t.PkgPath() == "" || r.t == reflect.TypeFor[unsafe.Pointer]() {
		return ""
	}
	found, _ := marksByType.Load(r.t)
	mark, _ := found.(string)
	return markLocalArguments(r.t.PkgPath()+"."+r.t.Name()) + mark
}

func (r reflected) Len() int64 {
	switch t := r.t; t.Kind() {
	case reflect.Array:
		return int64(t.Len())
	case reflect.Chan:
		return int64(t.ChanDir())
	case reflect.Interface:
		return int64(t.NumMethod())
	case reflect.Func:
		if t.IsVariadic() {
			return -int64(t.NumIn())
		}
		return int64(t.NumIn())
	}
	return 0
}

func (r reflected) Parts() (parts []Part) {
	add := func(t reflect.Type) { parts = append(parts, Part{Type: reflected{t}}) }
	switch t := r.t; t.Kind() {
	case reflect.Map:
		add(t.Key())
		add(t.Elem())
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		add(t.Elem())
	case reflect.Func:
		for in := range t.Ins() {
			add(in)
		}
		for out := range t.Outs() {
			add(out)
		}
	case reflect.Struct:
		for f := range t.Fields() {
			parts = append(parts, Part{f.Name, f.PkgPath, string(f.Tag), f.Anonymous, reflected{f.Type}})
		}
	}
	return parts
}
