package frontend

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
)

// TypeWord is what abi.TypeWord gives for t in the running program.
func (c *Compiler) TypeWord(t types.Type) uint64 {
	word, ok := c.words[t]
	if !ok {
		word = abi.WordOf(c.checked(t))
		c.words[t] = word
	}
	return word
}

// checked is an [abi.Type] from the type checker.
type checked struct {
	c *Compiler
	t types.Type
}

func (c *Compiler) checked(t types.Type) checked { return checked{c, types.Unalias(t)} }

func (k checked) Size() int64 { return k.c.layout(k.t).size }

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
		return k.c.spell(t, k.c.linkPath)
	}
	return ""
}

func (k checked) Len() int64 {
	switch t := k.t.Underlying().(type) {
	case *types.Array:
		return t.Len()
	case *types.Chan:
		return int64([...]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}[t.Dir()])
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
	member := func(obj types.Object) abi.Part {
		p := abi.Part{Name: obj.Name(), Type: k.c.checked(obj.Type())}
		if !obj.Exported() {
			p.Package = k.c.linkPath(obj.Pkg())
		}
		return p
	}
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
			p := member(t.Field(i))
			p.Tag, p.Embedded = t.Tag(i), t.Field(i).Embedded()
			parts = append(parts, p)
		}
	case *types.Interface:
		for m := range t.Methods() {
			parts = append(parts, member(m))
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

// linkPath is the path by which the running program knows a package.
func (c *Compiler) linkPath(pkg *types.Package) string {
	if pkg.Name() == "main" && !c.config.Test {
		return "main"
	}
	return pkg.Path()
}

// typeName is t as the run time prints it.
func (c *Compiler) typeName(t types.Type) string { return c.spell(t, (*types.Package).Name) }

// spell writes a type as gc does.
func (c *Compiler) spell(t types.Type, qualify types.Qualifier) string {
	spell := func(t types.Type) string { return c.spell(t, qualify) }
	braces := func(members []string) string {
		if members == nil {
			return " {}"
		}
		return " { " + strings.Join(members, "; ") + " }"
	}
	var members []string
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return "unsafe.Pointer"
		}
		return basicOf(t).kind.String()
	case *types.Named:
		name := t.Obj().Name()
		if pkg := t.Obj().Pkg(); pkg != nil {
			name = qualify(pkg) + "." + name
		}
		for _, arg := range slices.AppendSeq(slices.Clone(c.outerArgs[t.Obj()]), t.TypeArgs().Types()) {
			members = append(members, c.spell(arg, c.linkPath))
		}
		if members != nil {
			name += "[" + strings.Join(members, ",") + "]"
		}
		return name
	case *types.Pointer:
		return "*" + spell(t.Elem())
	case *types.Slice:
		return "[]" + spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case *types.Map:
		return "map[" + spell(t.Key()) + "]" + spell(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + spell(t.Elem())
	case *types.Signature:
		return "func" + spellSignature(t, spell)
	case *types.Struct:
		for f := range t.Fields() {
			members = append(members, f.Name()+" "+spell(f.Type()))
		}
		return "struct" + braces(members)
	case *types.Interface:
		for m := range t.Methods() {
			members = append(members, m.Name()+spellSignature(m.Signature(), spell))
		}
		return "interface" + braces(members)
	}
	return t.String()
}

func spellSignature(sig *types.Signature, spell func(types.Type) string) string {
	params, results := mapped(typesOf(sig.Params()), spell), mapped(typesOf(sig.Results()), spell)
	if sig.Variadic() {
		last := &params[len(params)-1]
		*last = "..." + strings.TrimPrefix(*last, "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func mapped[T, U any](s []T, f func(T) U) []U {
	out := make([]U, len(s))
	for i, x := range s {
		out[i] = f(x)
	}
	return out
}

// NoteInstance records the types that a generic instance declares. gc names them
// with the instance's type arguments, of which go/ssa leaves no trace in the type.
// It must precede [Compiler.TypeWord] for such a type, unless a [Func] of that
// instance has been made.
func (c *Compiler) NoteInstance(fn *ssa.Function) {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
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
	for instr := range instructions(fn) {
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
