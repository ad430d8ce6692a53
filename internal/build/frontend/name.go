package frontend

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
)

// nameOf is the key of a function in tables. A wrapper has none, and a literal only its package.
func nameOf(fn *ssa.Function) (name stdlib.Name) {
	pkg := packageOf(fn)
	if pkg == nil || isWrapper(fn) {
		return name
	}
	name.Package = pkg.Path()
	if obj, ok := fn.Object().(*types.Func); ok {
		name.Member = obj.Name()
		if recv := obj.Signature().Recv(); recv != nil {
			name.Type = namedIn(recv.Type()).Obj().Name()
		}
	}
	return name
}

// namedIn is the named type that t is or points to, or nil.
func namedIn(t types.Type) *types.Named {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// funcName names a function much as a stack trace does.
func (c *Compiler) funcName(fn *ssa.Function) string {
	name := fn.Name()
	if parent := fn.Parent(); parent != nil {
		if parent.Parent() == nil {
			return c.funcName(parent) + ".func" + name[strings.LastIndexByte(name, '$')+1:]
		}
		return c.funcName(parent) + "." + name[strings.LastIndexByte(name, '$')+1:]
	}
	obj, ok := fn.Object().(*types.Func)
	if ok {
		name = obj.Name()
	}
	pkg := packageOf(fn)
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	}
	spell := func(t types.Type) string { return types.TypeString(t, qualify) }
	if ok && obj.Signature().Recv() != nil {
		recv := spell(obj.Signature().Recv().Type())
		if strings.HasPrefix(recv, "*") {
			recv = "(" + recv + ")"
		}
		name = recv + "." + name
	} else if args := fn.TypeArgs(); len(args) > 0 {
		name += "[" + strings.Join(mapped(args, spell), ",") + "]"
	}
	if pkg == nil {
		return name
	}
	return pkg.Name() + "." + name
}

// symbol is the name by which the linker knows a package variable.
func (c *Compiler) symbol(v *types.Var) string {
	if c.config.Source(v.Pkg()) != nil {
		if symbol, renamed := c.variables(v.Pkg()).linknames[v.Name()]; renamed {
			return symbol
		}
	}
	return escapePath(c.linkPath(v.Pkg())) + "." + v.Name()
}

// escapePath does as gc, for a path such as gopkg.in/yaml.v3.
func escapePath(path string) string {
	var escaped strings.Builder
	for i, c := range []byte(path) {
		isLateDot := c == '.' && i > strings.LastIndexByte(path, '/')
		if c <= ' ' || c >= 0x7f || strings.IndexByte(`%"`, c) >= 0 || isLateDot {
			fmt.Fprintf(&escaped, "%%%02x", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// linkPath is the path by which the running program knows a package.
func (c *Compiler) linkPath(pkg *types.Package) string {
	if pkg.Name() == "main" && !c.config.Test {
		return "main"
	}
	return pkg.Path()
}

// typeName is t as the run time prints it.
func (c *Compiler) typeName(t types.Type) string {
	if c.formats[t] != nil {
		return "error" // the front end made its name up
	}
	return c.spell(t, (*types.Package).Name)
}

// spell writes a type as gc does.
func (c *Compiler) spell(t types.Type, qualify types.Qualifier) string {
	return c.spellWith(t, qualify, func(_ *types.Named, name string) string { return name })
}

// spellWith passes the name of each named type through finish.
func (c *Compiler) spellWith(t types.Type, qualify types.Qualifier, finish func(*types.Named, string) string) string {
	spell := func(t types.Type) string { return c.spellWith(t, qualify, finish) }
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
			members = append(members, c.spellWith(arg, c.linkPath, finish))
		}
		if members != nil {
			name += "[" + strings.Join(members, ",") + "]"
		}
		return finish(t, name)
	case *types.Pointer:
		return "*" + spell(t.Elem())
	case *types.Slice:
		return "[]" + spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case *types.Map:
		return "map[" + spell(t.Key()) + "]" + spell(t.Elem())
	case *types.Chan:
		prefixes := [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return prefixes[t.Dir()] + spell(t.Elem())
	case *types.Signature:
		return "func" + spellSignature(t, spell)
	case *types.Struct:
		for f := range t.Fields() {
			members = append(members, f.Name()+" "+spell(f.Type()))
		}
		return "struct" + braces(members)
	case *types.Interface:
		for m := range t.Methods() {
			name := m.Name()
			if !m.Exported() {
				name = qualify(m.Pkg()) + "." + name
			}
			members = append(members, name+spellSignature(m.Signature(), spell))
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
