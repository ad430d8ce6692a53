// Package frontend compiles Go functions, as go/ssa gives them, to portable IR.
//
// A [Compiler] hands out a [Func] for each func value or method that it is asked
// for, and [Compiler.Reach] compiles those and all that they call. Code that
// cannot run on a device becomes an [ir.OpRefuse] and a [Diagnostic].
//
// To read it, start at instruction.go, which sends each instruction to the file for its kind.
//
//	compiler, reach, refuse                 what is compiled, and what is refused
//	builder, flow, value, layout            blocks, and Go's values as scalars and memory
//	order                                   gc's order of evaluation
//	locals, unchanged, writes               analyses that save a copy
//	captures, closure, typeword, name       what must agree with the running program
//	intrinsic, library, table, stdlib/      calls and variables that are not compiled as written
//	append, string, maps, defer, unsafe     what Go's run time would do
//	format, operand, ending, forward        text that is left to the host, since it is only printed or panicked with
//	render                                  text that the device makes
package frontend

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
)

// Mode is the mode that the program must be made with. Debug references are the
// only trace that go/ssa keeps of a conversion from a float type to itself.
const Mode = ssa.InstantiateGenerics | ssa.GlobalDebug

// Module is the path of Sickle's module.
const Module = "github.com/sickle/sickle"

// Devlib is the package of device code that kernels call without importing it.
// The program must hold it, with its source, once [Unit.Missing] names it.
const Devlib = Module + "/internal/devlib"

// Source is a package's syntax.
type Source struct {
	Files []*ast.File
	Info  *types.Info // with Types, Defs, Uses, Selections and FileVersions
	// Unlike is set if the host runs other files of the package. It tells which types have
	// another structure there, and which variables may lack their values.
	Unlike map[types.Object]bool
}

// Config tells a compiler about the program.
type Config struct {
	// Source returns nil for a package that was loaded from export data.
	Source func(*types.Package) *Source
	// Std reports whether a package is part of the standard library.
	Std func(*types.Package) bool
	// Test is set for a test binary, where package main keeps its import path.
	Test bool
	// File, if set, gives the name that IR records for a source file.
	File func(name string) string
	// Declare, if set, arranges for the running program to call [abi.Declare] for a
	// type that is declared in a function. It returns the ID, or 0 if it cannot.
	Declare func(*types.TypeName) uint64
	// Boxed, if set, yields the types that the host puts in interfaces.
	Boxed iter.Seq[types.Type]
}

// Func is a function for a device.
type Func struct {
	ID     uint64
	Name   string
	Source *ssa.Function // nil for one that the front end made up
	IR     *ir.Func      // set once a [Unit] holds it

	key    string // what ID is a hash of
	define func(*builder)
	first  *Func // set if this is its version for kernels that recover
	begun  bool
	live   map[*ir.Block]bool // those that no refusal or panic has cut off
	needs

	// See [Compiler.limit].
	limited   bool
	countedBy *Func
}

// needs is what compiling a function found, beside its code.
type needs struct {
	calls     []edge // in the order of the code
	problems  []problem
	globals   []*types.Var
	formats   bool // it makes text on the device
	recovers  bool // it calls recover
	differs   bool // it would be compiled otherwise for a kernel that does
	selectors []Selector
	boxed     []types.Type // the types that it puts in interfaces
	missing   []string
	assembly  []string
}

// edge is a place where a function calls another, or makes a func value of it.
type edge struct {
	pos    token.Pos
	callee *Func
	block  *ir.Block
}

// Selector is something that a kernel asks of an interface's dynamic type: a
// method, or an operation such as ==. [Compiler.Method] supplies the code.
type Selector struct {
	Key       uint64     // identifies it: the code's ID is this XOR the type word
	Name      string     // for messages
	Interface types.Type // the static type of the operand
	Local     bool       // it is asked only of values that kernels put in interfaces

	pos    token.Pos
	define func(s *builder, t types.Type)
	only   func(types.Type) bool // if it is set, other types have no code
}

// newSelector makes one for an operand of the interface type t. Selectors with equal keys share their code.
func newSelector(key, name string, t types.Type, define func(*builder, types.Type)) Selector {
	return Selector{Key: hash(key), Name: name, Interface: t, define: define}
}

func (sel Selector) equal(other Selector) bool {
	return sel.Key == other.Key && types.Identical(sel.Interface, other.Interface)
}

// Compiler compiles the functions of one program, each once. It builds the
// packages that it needs. It is not safe for concurrent use.
type Compiler struct {
	prog   *ssa.Program
	config Config

	instances *types.Context
	funcs     map[uint64]*Func // by ID
	collision error            // between the IDs of two functions

	byWord     map[uint64][]types.Type // see [builder.refuseIfAmbiguous]
	bySpelling map[string][]types.Type // see [Compiler.typeKey]

	// These remember the answers of the methods that they name.
	statics   map[*ssa.Function]*Func       // static
	layouts   map[types.Type]*layout        // layout
	words     map[types.Type]uint64         // TypeWord
	vars      map[*types.Package]*variables // variables
	tables    map[*types.Var]*table         // table
	paramUses map[*ssa.Parameter]sliceUses  // usesOf
	writers   map[*ssa.Function]bool        // mayWrite
	running   map[*Func]bool                // isLight
	unlike    map[types.Type]types.Type     // unlikePart
	loud      map[*ssa.Function]bool        // isLoud

	// See [builder.formattedError].
	errorTypes map[string]types.Type // by the shape of the text
	formats    map[types.Type][]piece

	// See [Compiler.NoteInstance].
	noted     map[*ssa.Function]bool
	outerArgs map[*types.TypeName][]types.Type
}

// New returns a compiler for a program that was made with [Mode].
func New(prog *ssa.Program, config Config) *Compiler {
	return &Compiler{
		prog:       prog,
		config:     config,
		instances:  types.NewContext(),
		funcs:      map[uint64]*Func{},
		byWord:     map[uint64][]types.Type{},
		bySpelling: map[string][]types.Type{},
		statics:    map[*ssa.Function]*Func{},
		layouts:    map[types.Type]*layout{},
		words:      map[types.Type]uint64{},
		vars:       map[*types.Package]*variables{},
		tables:     map[*types.Var]*table{},
		paramUses:  map[*ssa.Parameter]sliceUses{},
		formats:    map[types.Type][]piece{},
		errorTypes: map[string]types.Type{},
		writers:    map[*ssa.Function]bool{},
		unlike:     map[types.Type]types.Type{},
		loud:       map[*ssa.Function]bool{},
		running:    map[*Func]bool{},
		noted:      map[*ssa.Function]bool{},
		outerArgs:  map[*types.TypeName][]types.Type{},
	}
}

// Value is the code of a func value, under the ID that its closures carry. fn is
// a literal, a named function, a generic instance, or the function of a method
// value or method expression.
func (c *Compiler) Value(fn *ssa.Function, id uint64) *Func {
	c.NoteInstance(fn)
	return c.declareWithID(id, c.identity(fn), c.funcName(fn), fn, (*builder).function)
}

// Method is the code of sel for the dynamic type t, or nil if an interface that
// sel applies to cannot hold a t.
func (c *Compiler) Method(t types.Type, sel Selector) *Func {
	if types.IsInterface(t) || !types.Implements(t, sel.Interface.Underlying().(*types.Interface)) {
		return nil
	}
	if sel.only != nil && !sel.only(t) {
		return nil
	}
	name := "(" + c.typeName(t) + ")." + sel.Name
	word := c.TypeWord(t)
	return c.declareWithID(word^sel.Key, fmt.Sprint(word, " ", sel.Key), name, nil, func(s *builder) {
		s.refuseIfAmbiguous(t)
		sel.define(s, t)
	})
}

// declare returns the one function that has a key.
func (c *Compiler) declare(key string, source *ssa.Function, define func(*builder)) *Func {
	return c.declareWithID(hash(key), key, c.funcName(source), source, define)
}

func (c *Compiler) declareWithID(id uint64, key, name string, source *ssa.Function, define func(*builder)) *Func {
	f := c.funcs[id]
	if f == nil {
		f = &Func{ID: id, Name: name, Source: source, key: key, define: define}
		c.funcs[id] = f
	}
	if f.key != key {
		c.collision = fmt.Errorf("%s and %s hash to the same ID; rename or move one of them", f.Name, name)
	}
	return f
}

// Err reports a fault that spoils all that has been compiled.
func (c *Compiler) Err() error { return c.collision }

// static is the code of a function that a kernel names.
func (c *Compiler) static(fn *ssa.Function) *Func {
	f := c.statics[fn]
	if f == nil {
		c.NoteInstance(fn)
		f = c.declare(c.identity(fn), fn, (*builder).function)
		c.statics[fn] = f
	}
	return f
}

// identity tells functions apart. Their names do not, when local types are involved.
func (c *Compiler) identity(fn *ssa.Function) string {
	if fn.Parent() != nil {
		return c.identity(fn.Parent()) + fn.Name()[strings.LastIndexByte(fn.Name(), '$'):]
	}
	involved := append([]types.Type{fn.Signature}, fn.TypeArgs()...)
	if recv := fn.Signature.Recv(); recv != nil {
		involved = append(involved, recv.Type())
	}
	for _, recv := range fn.FreeVars {
		involved = append(involved, recv.Type())
	}
	return fmt.Sprintf("%s %q", fn, mapped(involved, c.typeKey))
}

// typeKey is the same for two types only if they are identical.
func (c *Compiler) typeKey(t types.Type) string {
	spelling := c.spell(t, c.linkPath)
	var number int
	c.bySpelling[spelling], number = intern(c.bySpelling[spelling], t)
	return fmt.Sprint(spelling, "#", number)
}

func indexOfType(list []types.Type, t types.Type) int {
	return slices.IndexFunc(list, func(u types.Type) bool { return types.Identical(t, u) })
}

// intern finds t in a list, to which it adds it if need be.
func intern(list []types.Type, t types.Type) (_ []types.Type, index int) {
	if i := indexOfType(list, t); i >= 0 {
		return list, i
	}
	return append(list, t), len(list)
}

func hash(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.LittleEndian.Uint64(sum[:])
}

// packageOf is the package that declares fn, or the method that it wraps.
func packageOf(fn *ssa.Function) *types.Package {
	fn = ssawalk.Enclosing(fn)
	switch {
	case fn.Pkg != nil:
		return fn.Pkg.Pkg
	case fn.Object() != nil:
		return fn.Object().Pkg()
	}
	return nil
}

// hasBody builds fn if it can be built.
func (c *Compiler) hasBody(fn *ssa.Function) bool {
	if fn.Pkg != nil {
		fn.Pkg.Build()
	}
	return fn.Blocks != nil
}
