package plugin

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// Request is a launch as the user asked for it. Once the runtime has checked it,
// counts are positive, and Offset plus the number of items does not overflow.
type Request struct {
	Body   unsafe.Pointer // the func value's closure
	Kind   ir.LaunchKind
	Count  [3]int // of items; for ForGroups, of groups
	Group  [3]int // the group's size, for ForGroups
	Offset [3]int
	Name   string // the Name option, or empty

	FastMath, StrictMath, Reassociate bool
	HeapBytes                         target.HeapBytes
	// Stoppable makes the kernel poll its claim word, and end once that holds its ticket.
	Stoppable bool
}

// Panic is an item's panic.
type Panic struct {
	Kernel string // the func's name
	Msg    string
	Item   [3]int
	Stack  Stack
	// OutOfMemory means that it passed the bound on its heap.
	OutOfMemory bool
}

func (p *Panic) Error() string { return p.Msg + "\n" + p.Stack.String() }

// Stack goes from the place of a panic out to the kernel's own func.
type Stack []Frame

// String lays the frames out as Go's tracebacks do.
func (s Stack) String() string {
	var text strings.Builder
	for _, f := range s {
		fmt.Fprintf(&text, "%s\n\t%s:%d\n", f.Func, f.File, f.Line)
	}
	return text.String()
}

// Frame is a line in a function.
type Frame struct {
	Func, File string
	Line       int
}

// RootPackage is the import path of package sickle.
var RootPackage = strings.TrimSuffix(reflect.TypeFor[Frame]().PkgPath(), "/internal/plugin")
