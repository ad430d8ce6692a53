package frontend

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/ssawalk"
)

// TypeWord is what abi.TypeWord gives for t in the running program.
func (c *Compiler) TypeWord(t types.Type) uint64 {
	word, ok := c.words[t]
	if !ok {
		word = abi.WordOf(c.checked(t))
		c.words[t] = word
		c.byWord[word], _ = intern(c.byWord[word], t)
	}
	return word
}

// refuseIfAmbiguous refuses code that goes by t's type word, if another type has the same. A word is
// a hash, and of only what reflect shows: type arguments that are struct literals do not count, for one.
func (s *builder) refuseIfAmbiguous(t types.Type) {
	c := s.c
	if boxed := c.config.Boxed; boxed != nil {
		c.config.Boxed = nil
		for t := range boxed {
			c.TypeWord(t)
		}
	}
	if alike := c.byWord[c.TypeWord(t)]; len(alike) > 1 {
		reason := fmt.Sprintf("a kernel cannot tell the types %s and %s apart", c.typeName(alike[0]), c.typeName(alike[1]))
		s.cannot(reason, "declare their parts and type arguments at package level, each with a name of its own")
	}
}

// uniqueName is t's name, with the ID of its declaration if that is in a function.
func (c *Compiler) uniqueName(t *types.Named, name string) string {
	obj := t.Obj()
	if c.config.Declare == nil || obj.Pkg() == nil || obj.Pkg().Scope().Lookup(obj.Name()) == obj {
		return name
	}
	return name + abi.LocalMark(c.config.Declare(obj))
}

// checked is an [abi.Type] from the type checker.
type checked struct {
	c *Compiler
	t types.Type
}

func (c *Compiler) checked(t types.Type) checked { return checked{c, types.Unalias(t)} }

func (k checked) Size() int64      { return k.c.layout(k.t).size }
func (k checked) Comparable() bool { return types.Comparable(k.t) }
func (k checked) String() string   { return k.c.typeName(k.t) }

func (k checked) Kind() reflect.Kind {
	switch t := k.t.Underlying().(type) {
	case *types.Basic:
		return basicOf(t).kind
	case *types.Array:
		return reflect.Array
	case *types.Chan:
		return reflect.Chan
	case *types.Signature:
		return reflect.Func
	case *types.Map:
		return reflect.Map
	case *types.Pointer:
		return reflect.Pointer
	case *types.Slice:
		return reflect.Slice
	case *types.Struct:
		return reflect.Struct
	}
	return reflect.Interface
}

func (k checked) Name() string {
	if t, ok := k.t.(*types.Named); ok && t.Obj().Pkg() != nil {
		return k.c.spellWith(t, k.c.linkPath, k.c.uniqueName)
	}
	return ""
}

func (k checked) Len() int64 {
	switch t := k.t.Underlying().(type) {
	case *types.Array:
		return t.Len()
	case *types.Chan:
		return int64([...]reflect.ChanDir{
			types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir,
		}[t.Dir()])
	case *types.Interface:
		return int64(t.NumMethods())
	case *types.Signature:
		if t.Variadic() {
			return -int64(t.Params().Len())
		}
		return int64(t.Params().Len())
	}
	return 0
}

func (k checked) Parts() (parts []abi.Part) {
	add := func(t types.Type) { parts = append(parts, abi.Part{Type: k.c.checked(t)}) }
	switch t := k.t.Underlying().(type) {
	case *types.Map:
		add(t.Key())
		add(t.Elem())
	case interface{ Elem() types.Type }:
		add(t.Elem())
	case *types.Signature:
		for _, t := range slices.Concat(typesOf(t.Params()), typesOf(t.Results())) {
			add(t)
		}
	case *types.Struct:
		for i := range t.NumFields() {
			f := t.Field(i)
			p := abi.Part{Name: f.Name(), Tag: t.Tag(i), Embedded: f.Embedded(), Type: k.c.checked(f.Type())}
			if !f.Exported() {
				p.Package = k.c.linkPath(f.Pkg())
			}
			parts = append(parts, p)
		}
	}
	return parts
}

func typesOf(tuple *types.Tuple) (list []types.Type) {
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

// NoteInstance records the types that a generic instance declares. gc names them
// with the instance's type arguments, of which go/ssa leaves no trace in the type.
// It must precede [Compiler.TypeWord] for such a type, unless a [Func] of that
// instance has been made.
func (c *Compiler) NoteInstance(fn *ssa.Function) {
	fn = ssawalk.Enclosing(fn)
	decl := fn.Syntax()
	if len(fn.TypeArgs()) == 0 || decl == nil || c.noted[fn] {
		return
	}
	c.noted[fn] = true
	declares := false
	for node := range ast.Preorder(decl) {
		_, ok := node.(*ast.TypeSpec)
		declares = declares || ok
	}
	if !declares {
		return
	}
	seen := map[types.Type]bool{}
	var note func(t types.Type)
	note = func(t types.Type) {
		if seen[t] {
			return
		}
		seen[t] = true
		switch t := types.Unalias(t).(type) {
		case *types.Named:
			for arg := range t.TypeArgs().Types() {
				note(arg)
			}
			if obj := t.Obj(); decl.Pos() <= obj.Pos() && obj.Pos() < decl.End() && c.outerArgs[obj] == nil {
				c.outerArgs[obj] = fn.TypeArgs()
				note(t.Underlying())
			}
		case *types.Pointer, *types.Slice, *types.Array, *types.Map, *types.Chan, *types.Struct, *types.Signature:
			for _, part := range c.checked(t).Parts() {
				note(part.Type.(checked).t)
			}
		}
	}
	eachOperand(fn, func(v ssa.Value) {
		note(v.Type())
		if callee, ok := v.(*ssa.Function); ok {
			for _, arg := range callee.TypeArgs() {
				note(arg)
			}
		}
	})
}

// eachOperand visits the operands of a function and of the literals in it.
func eachOperand(fn *ssa.Function, visit func(ssa.Value)) {
	for instr := range ssawalk.Instructions(fn) {
		for _, operand := range instr.Operands(nil) {
			if *operand != nil {
				visit(*operand)
			}
		}
	}
	for _, literal := range fn.AnonFuncs {
		eachOperand(literal, visit)
	}
}
