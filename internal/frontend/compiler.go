// Package frontend compiles Go functions, as go/ssa gives them, to portable IR.
//
// A [Compiler] hands out a [Func] for each func value or method that it is asked
// for, and [Compiler.Reach] compiles those and all that they call. Code that
// cannot run on a device becomes an [ir.OpRefuse] and a [Diagnostic].
package frontend

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// Mode is the mode that the program must be made with. Debug references are the
// only trace that go/ssa keeps of a conversion from a float type to itself.
const Mode = ssa.InstantiateGenerics | ssa.GlobalDebug

const modulePath = "github.com/sickle/sickle"

// Devlib is the package of device code that kernels call without importing it.
// The program must hold it, with its source, once [Unit.Missing] names it.
const Devlib = modulePath + "/internal/devlib"

// Source is a package's syntax.
type Source struct {
	Files []*ast.File
	Info  *types.Info // with Types, Defs, Uses, Selections and FileVersions
	Std   bool        // it is part of the standard library
}

// Config tells a compiler about the program.
type Config struct {
	// Source returns nil for a package that was loaded from export data.
	Source func(*types.Package) *Source
	// Test is set for a test binary, where package main keeps its import path.
	Test bool
	// File, if set, gives the name that IR records for a source file.
	File func(name string) string
}

// Func is a function for a device.
type Func struct {
	ID     uint64
	Name   string
	Source *ssa.Function // nil for one that the front end made up
	IR     *ir.Func      // set once a [Unit] holds it
	Calls  []Call        // set with IR, in the order of the code
}

// Call is a place where a function calls another, or makes a func value of it.
type Call struct {
	Pos    token.Pos
	Callee *Func
	Value  bool // it only makes a func value
}

// Selector is something that a kernel asks of an interface's dynamic type: a
// method, or an operation such as ==. [Compiler.Method] supplies the code.
type Selector struct {
	Key       uint64     // identifies it: the code's ID is this XOR the type word
	Name      string     // for messages
	Interface types.Type // the static type of the operand
}

// Unit is some functions and all that they reach.
type Unit struct {
	Funcs       []*Func               // the roots first
	Globals     map[string]*types.Var // by the symbol that [ir.OpGlobal] names
	FuncCalls   []*types.Signature    // the types of the func values that are called
	Selectors   []Selector            // Funcs has them for the types that kernels put in interfaces
	Diagnostics []Diagnostic
	// Missing lists packages whose source is needed. Unless it is empty the unit
	// is incomplete: load them, and start again with a new compiler.
	Missing []string
}

// Diagnostic is code that cannot run on a device.
type Diagnostic struct {
	Reason string // a whole clause: "append allocates memory, which a kernel cannot do"
	Advice string // what to write instead; may be empty
	// Chain leads from a root to the cause. Each frame but the last is at its
	// call of the next.
	Chain []Frame
	// Possible is set if the chain passes through a method that an interface
	// may never select. Only a launch can tell.
	Possible bool
}

// Frame is a place in a function.
type Frame struct {
	Func    string
	Package *types.Package // may be nil
	Pos     token.Pos
}

// Capture is a variable that a func literal uses and does not declare.
//
// A closure holds its captures in order from [ir.ClosureCaptures] on, each at the
// next multiple of 8. A method value's one capture is its receiver, by value, as
// the type that the method declares.
type Capture struct {
	Var     *types.Var
	ByValue bool // else the closure holds its address
}

// Compiler compiles the functions of one program, each once. It builds the
// packages that it needs. It is not safe for concurrent use.
type Compiler struct{}

// New returns a compiler for a program that was made with [Mode].
func New(prog *ssa.Program, config Config) *Compiler { panic("pending: frontend") }

// Value is the code of a func value, under the ID that its closures carry. fn is
// a literal, a named function, a generic instance, or the function of a method
// value or method expression.
func (c *Compiler) Value(fn *ssa.Function, id uint64) *Func { panic("pending: frontend") }

// Method is the code of sel for the dynamic type t, or nil if an interface that
// sel applies to cannot hold a t.
func (c *Compiler) Method(t types.Type, sel Selector) *Func { panic("pending: frontend") }

// Reach compiles the roots and all that they reach.
func (c *Compiler) Reach(roots ...*Func) *Unit { panic("pending: frontend") }

// TypeWord is what abi.TypeWord gives for t in the running program.
func (c *Compiler) TypeWord(t types.Type) uint64 { panic("pending: frontend") }

// Captures lists the captures of a literal in pkg, which has source.
func (c *Compiler) Captures(pkg *types.Package, lit *ast.FuncLit) []Capture {
	panic("pending: frontend")
}
