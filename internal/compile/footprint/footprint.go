// Package footprint works out what memory a kernel touches. A points-to analysis
// gives each access its address space and its alias class. From it follow the
// objects of the host's that a launch must find, and the pointers between them.
package footprint

import "github.com/sickle/sickle/internal/ir"

// Footprint is what a kernel touches of the host's memory.
type Footprint struct {
	Objects   []Object
	Summaries []Summary
	// Maps lists the parameters that are maps, and whose tables the kernel looks up as it runs.
	Maps []MapParam
	// SharedClasses counts the classes, from 1 on, that a launch can make overlap.
	SharedClasses int
	// ComparesPointers means that even pointers which are never followed must agree with those that are.
	ComparesPointers bool
}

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
	// Written lists what is written of it, or of each element, counted from Start. It is nil if that may be everything.
	Written []Field
	Edges   []Edge
	Guards  []Guard
	// Summarised means that a [Summary] reads it.
	Summarised bool
	// Overwrite, if it is not nil, tells whether a launch overwrites the whole slice.
	Overwrite *Overwrite
}

// Edge is a pointer that the kernel loads from an object.
type Edge struct {
	Field      // of the object, or of each element
	Target int // among the kernel's objects, or -1 if it is only compared
	// Unless these are 0, it is followed only from an interface of that type, and to a closure of that function.
	TypeWord, FuncID int64
	// Map, unless it is empty, describes the map that the pointer is. Target is then its table, and it stays as it is.
	Map      string
	TypeRole ir.Role // of the interface's first word
	Text     bool    // it is a string's
}

// Guard is a code that the kernel reads from an object: an interface's type word, or a
// closure's function ID. A launch may run the kernel only if it finds no code there but those known.
type Guard struct {
	Field // the interface, or the closure's first word
	Role  ir.Role
	// Site is the call that the code reaches. If it is 0, the guard is on the word that the host
	// has in place of the code: the address of a type, or of the code of a closure that is not bound.
	Site  int32
	Known []int64 // sorted
}

// Findings is a [Footprint], and what the linker needs to finish the kernel.
type Findings struct {
	Footprint
	// SummaryOf gives the number of a load's summary.
	SummaryOf map[*ir.Value]int
	// CodeLoads holds the loads that have a [Guard] with no site.
	CodeLoads map[*ir.Value]bool
	// LocalClasses gives the class of each local array, by its offset in the local block.
	LocalClasses map[*ir.Value]uint16
}

// finder is the state of one Find.
type finder struct {
	*PointsTo
	Findings
	index map[*object]int // in Objects
}

// Find sets the space and the class of each access, and returns the footprint.
// With alignment, it also summarises the addresses of slices.
func (a *PointsTo) Find(alignment bool) *Findings {
	m := &finder{PointsTo: a, index: map[*object]int{}}
	m.SummaryOf, m.CodeLoads, m.LocalClasses = map[*ir.Value]int{}, map[*ir.Value]bool{}, map[*ir.Value]uint16{}
	m.findAccesses()
	m.findComparisons()
	m.findSummaries(alignment)
	m.findEdges()
	m.assignClasses()
	m.findOverwrites()
	for i := range m.Objects {
		m.Objects[i].narrowWrites()
	}
	return &m.Findings
}
