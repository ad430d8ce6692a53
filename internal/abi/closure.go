package abi

import (
	"reflect"
	"unsafe"
)

// Header starts a bound closure, and the captures follow it. A pointer to it is
// a func value, which behaves as the one that it binds.
type Header struct {
	code  uintptr        // the trampoline
	inner unsafe.Pointer // the closure that the Go compiler made
	id    uint64
}

type closure[Captures any] struct {
	Header
	Captures Captures
}

// typed is how a bound closure is allocated. Its type goes ahead of it, where no kernel looks, for a deep buffer.
type typed[C any] struct {
	Type    reflect.Type
	Closure C
}

// NewClosure returns the header of a new closure, for [Bind].
func NewClosure[Captures any](captures Captures) *Header {
	c := &typed[closure[Captures]]{reflect.TypeFor[closure[Captures]](), closure[Captures]{Captures: captures}}
	return &c.Closure.Header
}

// TypeOfClosure is the type of as much of a closure as a kernel may read.
func TypeOfClosure(closure unsafe.Pointer) reflect.Type {
	if Unbound(closure) == closure {
		return reflect.TypeFor[uintptr]()
	}
	return *(*reflect.Type)(unsafe.Add(closure, -int(unsafe.Offsetof(typed[Header]{}.Closure))))
}

// Bind fills in h, which is on the heap, and returns it as a func equal to f.
// Where there is no trampoline it returns f.
func Bind[F any](h *Header, f F, id uint64) F {
	if trampolineAddress == 0 {
		return f
	}
	*h = Header{trampolineAddress, *(*unsafe.Pointer)(unsafe.Pointer(&f)), id}
	return *(*F)(unsafe.Pointer(&h))
}

// FuncID returns the function ID of a bound closure, or of one that has a
// [NameID]. ok is false for any other func value. closure is not nil.
func FuncID(closure unsafe.Pointer) (id uint64, ok bool) {
	if code := *(*uintptr)(closure); code != trampolineAddress {
		return namedID(code)
	}
	return (*Header)(closure).id, true
}

// Instance mixes the type word of one type argument into the ID of a func
// value inside a generic function.
func Instance(id, typeWord uint64) uint64 {
	x := (id ^ typeWord) * 0x9e3779b97f4a7c15
	return x ^ x>>29
}

// Unbound returns the closure that the Go compiler made, for a bound closure or any other.
func Unbound(closure unsafe.Pointer) unsafe.Pointer {
	if *(*uintptr)(closure) == trampolineAddress {
		return (*Header)(closure).inner
	}
	return closure
}
