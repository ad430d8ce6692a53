// Package stdlib is the table of what kernels get in place of parts of the standard
// library. Whatever it does not list is compiled from its own source.
//
// Many keys are Go's private names, so a test checks them against GOROOT.
package stdlib

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

// Kind is how the front end treats a function, a variable or a type.
type Kind uint8

const (
	Source Kind = iota // compiled as written

	Refused  // for the reason in Text, before its source is loaded
	Devlib   // the function Text of package devlib is called in its place, or is the variable's value
	Portable // the function Text of its own package, which needs no assembly, is called in its place
	Zero     // the function has no effect and returns zero, or the variable is zero

	Initial      // each use of the variable gets a new copy of its initialiser
	RuntimeError // the variable holds the run time's error with the message Text
	Fault        // a pointer to this type is each of the run time's errors whose message starts with Text
	ErrorType    // the host's errors may hold a pointer to this type, which no program can name
	Iterator     // the function returns a literal that captures just its one argument
	Memo         // the function returns a literal that calls its one argument once, and keeps the results

	// The front end compiles calls of the remaining kinds in place.

	Fails     // the item fails, for the reason in Text
	Op        // as Op, on its arguments
	Atomic    // as Op, in order with all other atomics
	Print     // in Style
	LogFatal  // the item fails, with text in Style
	Format    // to text in Style
	Write     // text in Style, to the writer that is the first argument
	Append    // text in Style, to the bytes that are
	Verb      // to the text that the verb Text makes of its argument
	Identity  // it returns its argument
	AtomicAdd // these are named after what they stand for
	AtomicLoadPointer
	Bitcast
	BitLength
	BoolToByte
	CloneMap
	DivideWide
	ErrorsAs
	ErrorsAsType
	FormatFloat
	FormatInteger
	LeadingZeros
	MultiplyWide
	NewReplacer
	OnesCount
	ReverseBits
	RotateLeft
	SortSlice
	TrailingZeros
)

// Formats reports whether functions of the kind take operands as package fmt does.
func (k Kind) Formats() bool { return Print <= k && k <= Append }

// StandIn is a row of the table. Its Kind says which other fields count.
type StandIn struct {
	Kind   Kind
	Text   string
	Advice string // what to write instead of code that is refused
	Op     ir.Op
	Style  ir.Style
}

// Effect is what a function does with its arguments, where its code does not show that.
type Effect uint8

const (
	Unknown Effect = iota
	Reads          // it writes nothing through them
	Parses         // it also keeps them only for the text of an error
)

// Name is a declaration in a package. Only a method has both a Type and a Member.
// A func literal has neither.
type Name struct{ Package, Type, Member string }

// keys lists the keys that cover the name, the narrowest first:
//
//	time.Time.UTC    a method
//	math.Sqrt        a function, a variable, or a type with all its methods
//	math/rand.*      a package's exported functions
//	sync             a package
//	os/...           a package and all below it
func (n Name) keys() (keys []string) {
	switch {
	case n.Type != "":
		keys = append(keys, n.Package+"."+n.Type+"."+n.Member, n.Package+"."+n.Type)
	case token.IsExported(n.Member):
		keys = append(keys, n.Package+"."+n.Member, n.Package+".*")
	case n.Member != "":
		keys = append(keys, n.Package+"."+n.Member)
	}
	top, _, _ := strings.Cut(n.Package, "/")
	return append(keys, n.Package, top+"/...")
}

func narrowest[T any](table map[string]T, n Name) (none T) {
	for _, key := range n.keys() {
		if row, ok := table[key]; ok {
			return row
		}
	}
	return none
}

// Lookup returns the stand-in for a function or a variable of the standard library.
func Lookup(n Name) StandIn { return narrowest(standIns, n) }

// EffectOf returns what is known of a function of the standard library.
func EffectOf(n Name) Effect { return narrowest(effects, n) }

// ErrorTypes lists the types of kind [ErrorType].
func ErrorTypes() (names []Name) {
	for _, key := range slices.Sorted(maps.Keys(standIns)) {
		if standIns[key].Kind == ErrorType {
			pkg, name, _ := strings.Cut(key, ".")
			names = append(names, Name{Package: pkg, Type: name})
		}
	}
	return names
}
