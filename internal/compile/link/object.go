package link

import (
	"iter"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
)

// Object is memory of the host's that a kernel touches.
type Object struct {
	// Param is the parameter that points to it. It is nil for what is reached by edges.
	Param *ir.Value
	// Elements means that it is a whole slice or string, of elements of Size bytes.
	// Otherwise the kernel touches the bytes from Start to Size.
	Elements    bool
	Start, Size int64
	Class       uint16
	Read, Write bool
	// Written lists what is written of it, or of each element, unless that may be everything.
	Written []Field
	Edges   []Edge
	Watches []Watch
	// Summarised means that a [Summary] reads it.
	Summarised bool
	// Cover, if it is not nil, tells whether a launch overwrites the whole slice.
	Cover *Cover
}

// Field is a part of an object or of an element.
type Field struct{ Offset, Bytes int64 }

// Runs yields the start and the end of each run of the field's bytes, cut to those between from and to.
func (f *Field) Runs(from, to int64) iter.Seq2[int64, int64] {
	return func(yield func(start, end int64) bool) {
		if start, end := max(f.Offset, from), min(f.Offset+f.Bytes, to); start < end {
			yield(start, end)
		}
	}
}

// Edge is a pointer that the kernel loads from an object.
type Edge struct {
	Offsets []int64 // in the object, or in each element
	Target  int     // among the kernel's objects, or -1 if it is only compared
	// Unless these are 0, it is followed only from an interface of that type, and to a closure of that function.
	typeWord, code int64
	role           ir.Role // of the type word
}

// Applies reports whether the pointer at one of the edge's addresses is of the kind that it follows.
func (e *Edge) Applies(at unsafe.Pointer) bool {
	if e.typeWord != 0 && typeWordAt(pointer(unsafe.Add(at, -8), 16), e.role) != e.typeWord {
		return false
	} else if closure := *(*unsafe.Pointer)(at); e.code != 0 && closure != nil {
		id, _ := abi.FuncID(closure)
		return int64(id) == e.code
	}
	return true
}
