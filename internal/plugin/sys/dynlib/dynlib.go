// Package dynlib loads a driver's shared library and calls its C functions, with no cgo.
package dynlib

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/sickle/sickle/internal/plugin/sys/cstring"
)

// Library is a loaded library. It is never unloaded.
type Library struct {
	name    string
	handle  uintptr
	missing []string
}

// Open loads the first of these that the system's search finds. That never
// takes in the working directory, where anyone may have left a library.
func Open(names ...string) (*Library, error) {
	var reasons []string
	for _, name := range names {
		handle, err := open(name)
		if err == nil {
			return &Library{name: name, handle: handle}, nil
		}
		reasons = append(reasons, err.Error())
	}
	return nil, errors.New(strings.Join(reasons, "; "))
}

// Name is the one of Open's that was found.
func (l *Library) Name() string { return l.name }

// Optional looks up a function that the library may lack.
func (l *Library) Optional(name string) (Proc, bool) {
	addr, err := lookUp(l.handle, name)
	return Proc{name, addr}, err == nil
}

// Proc looks up a function. Check [Library.Err] before calling it.
func (l *Library) Proc(name string) Proc {
	p, ok := l.Optional(name)
	if !ok {
		l.missing = append(l.missing, name)
	}
	return p
}

// Bind sets each variable to the function of that name, and returns [Library.Err].
func (l *Library) Bind(procs map[string]*Proc) error {
	for _, name := range slices.Sorted(maps.Keys(procs)) {
		*procs[name] = l.Proc(name)
	}
	return l.Err()
}

// Err names the functions that Proc did not find, if there are any.
func (l *Library) Err() error {
	if l.missing == nil {
		return nil
	}
	return fmt.Errorf("%s is too old or broken: it lacks %s", l.name, strings.Join(l.missing, ", "))
}

// Proc is a C function whose arguments and result are integers or pointers.
// Only the low bits of a narrower result mean anything.
type Proc struct {
	Name string
	Addr uintptr
}

// Call calls the function. An argument written as uintptr(unsafe.Pointer(p))
// in the call itself stays in place until it returns. So it does through a
// wrapper that is marked go:uintptrescapes, too.
//
//go:uintptrescapes
func (p Proc) Call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(p.Addr, args...)
	return result
}

var argLists = sync.Pool{New: func() any { return new([16]uintptr) }}

// Quick is Call without its allocations. A Go pointer among the arguments must
// point into the heap, and the caller must keep it alive.
func (p Proc) Quick(args ...uintptr) uintptr {
	list := argLists.Get().(*[16]uintptr)
	copy(list[:], args)
	result, _, _ := purego.SyscallN(p.Addr, list[:len(args)]...)
	argLists.Put(list)
	return result
}

// Pointer turns an address that is not Go's into a pointer.
func Pointer(addr uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&addr)) }

// CString returns s with a NUL after it.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// GoString is [cstring.Text].
func GoString(p *byte) string { return cstring.Text(p) }
