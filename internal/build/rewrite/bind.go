package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/build/flow"
	"github.com/sickle/sickle/internal/build/frontend"
)

// Bind returns the edits that make the site give bound func values. captures are a literal's.
func (s *Site) Bind(captures []frontend.Capture) (Edits, error) {
	b := binder{Site: s, editor: *s.file}
	b.offload = b.qualifier(Offload)
	if err := b.allowGenerics(s.Source); err != nil {
		return nil, err
	}
	if method := s.Method(); method != nil {
		b.bindMethod(method)
		return Edits{b.Name: b.edits}, nil
	}
	if call, ok := s.written.(*ast.CallExpr); ok {
		b.bindLibraryClosure(call)
		return Edits{b.Name: b.edits}, nil
	}
	inferred, err := b.inferredArguments()
	chain := b.offload + ".End{}"
	for _, c := range slices.Backward(captures) {
		address := "&"
		if c.ByValue {
			address = ""
		}
		chain = fmt.Sprintf("%s.Capture(%s%s,%s)", b.offload, address, c.Var.Name(), chain)
	}
	b.before(s.written, b.offload+".Bind(")
	b.after(s.written, fmt.Sprintf("%s,%s,%s)", inferred, b.id(), chain))
	return Edits{b.Name: b.edits}, err
}

type binder struct {
	*Site
	editor
	offload string
}

// id is the expression of the value's ID.
func (b *binder) id() string {
	id := fmt.Sprintf("%#x", b.ID)
	for i, param := range typeParams(b.decl) {
		// An alias at the top of the function is in scope even where the parameter is shadowed.
		alias, name := fmt.Sprintf("%s_T%d", b.prefix, i), param.Name
		if name == "_" {
			b.after(param, alias)
			name += alias
		}
		b.declare(b.decl.Body, fmt.Sprintf("type %s = %s", alias, name))
		id = fmt.Sprintf("%s.Instance[%s](%s)", b.offload, alias, id)
	}
	return id
}

// typeParams lists the type parameters of a function, or of a method's receiver.
func typeParams(decl *ast.FuncDecl) (params []*ast.Ident) {
	switch {
	case decl == nil:
	case decl.Recv != nil:
		ast.Inspect(decl.Recv.List[0].Type, func(n ast.Node) bool {
			if name, ok := n.(*ast.Ident); ok {
				params = append(params, name)
			}
			return true
		})
		return params[1:] // after the type's own name
	case decl.Type.TypeParams != nil:
		for _, field := range decl.Type.TypeParams.List {
			params = append(params, field.Names...)
		}
	}
	return params
}

// bindMethod spells out the receiver that x.M implies, and passes it through offload.Keep.
func (b *binder) bindMethod(method *types.Selection) {
	expr := b.written.(*ast.SelectorExpr)
	path := method.Index()[:len(method.Index())-1]
	receiver, fields, visible := method.Recv(), "", true
	for _, i := range path {
		if p, ok := receiver.Underlying().(*types.Pointer); ok {
			receiver = p.Elem()
		}
		f := receiver.Underlying().(*types.Struct).Field(i)
		receiver, fields, visible = f.Type(), fields+"."+f.Name(), visible && b.sees(f)
	}
	wantsPointer := isPointer(method.Obj().(*types.Func).Signature().Recv().Type())
	keep, operator, rest := "Keep", "", fields
	switch {
	case !visible:
		keep, rest = "KeepEmbedded", fmt.Sprint(",", wantsPointer)
		for _, i := range path {
			rest += fmt.Sprint(",", i)
		}
		if x := b.Source.Info.Types[b.Expr.(*ast.SelectorExpr).X]; x.Addressable() && !isPointer(x.Type) {
			operator = "&"
		}
	case wantsPointer && !isPointer(receiver):
		operator = "&"
	case !wantsPointer && isPointer(receiver):
		operator = "*"
	}
	holder := b.holder()
	b.before(expr, fmt.Sprintf("%s.BindMethod(%[1]s.%s(&%s,%s(", b.offload, keep, holder, operator))
	b.after(expr.X, ")"+rest+")")
	b.after(expr, fmt.Sprintf(",%s,&%s)", b.id(), holder))
}

// bindLibraryClosure treats the argument of a call such as slices.Values(s) as a method value's receiver.
// For sync.OnceValue and its kin, the closure gets a record of the argument's results instead.
func (b *binder) bindLibraryClosure(call *ast.CallExpr) {
	holder, keep := b.holder(), "Keep"
	if maker := b.Source.Info.Uses[funcName(b.Source.Info, b.Expr.(*ast.CallExpr).Fun)]; maker.Pkg().Path() == "sync" {
		keep += maker.Name()
	}
	b.before(call, b.offload+".BindMethod(")
	b.insideParentheses(call, fmt.Sprintf("%s.%s(&%s,", b.offload, keep, holder), ")")
	b.after(call, fmt.Sprintf(",%s,&%s)", b.id(), holder))
}

// holder names an offload.Receiver that the site can use.
func (b *binder) holder() string {
	holder := b.offload + ".TopLevel"
	if b.body != nil {
		holder = b.prefix + "_receiver"
		b.declare(b.body, fmt.Sprintf("var %s %s.Receiver", holder, b.offload))
	}
	return holder
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func (b *binder) sees(obj types.Object) bool { return obj.Exported() || obj.Pkg() == b.Source.Types }

// inferredArguments spells out the type arguments that a generic function took
// from its context, which Bind hides. It returns the text to put after the site.
func (b *binder) inferredArguments() (string, error) {
	name := funcName(b.Source.Info, b.Expr)
	var given []ast.Expr
	switch expr := b.written.(type) {
	case *ast.IndexExpr:
		given = []ast.Expr{expr.Index}
	case *ast.IndexListExpr:
		given = expr.Indices
	}
	var spelled []string
	for _, t := range slices.Collect(b.Source.Info.Instances[name].TypeArgs.Types())[len(given):] {
		if !b.canSpell(t) {
			t = types.Unalias(t)
		}
		if !b.canSpell(t) {
			return "", fmt.Errorf("the type argument %s of %s cannot be named here; wrap the call in a func literal",
				t, name.Name)
		}
		spelled = append(spelled, types.TypeString(t, func(pkg *types.Package) string {
			if pkg == b.Source.Types {
				return ""
			}
			return b.qualifier(pkg.Path())
		}))
	}
	switch {
	case len(spelled) == 0:
	case len(given) == 0:
		return "[" + strings.Join(spelled, ",") + "]", nil
	default:
		b.after(given[len(given)-1], ","+strings.Join(spelled, ","))
	}
	return "", nil
}

// canSpell reports whether every name in t means the same at the site.
func (b *binder) canSpell(t types.Type) bool {
	var names []types.Object
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		names = append(names, t.Obj())
	case *types.Basic:
		if t.Kind() != types.UnsafePointer {
			names = append(names, types.Universe.Lookup(t.Name()))
		}
	case *types.Struct:
		if slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !b.sees(f) }) {
			return false
		}
	case *types.Interface:
		if slices.ContainsFunc(slices.Collect(t.ExplicitMethods()), func(m *types.Func) bool { return !b.sees(m) }) {
			return false
		}
	}
	return !slices.ContainsFunc(names, func(obj types.Object) bool { return !b.canName(obj, b.Expr.Pos()) }) &&
		!slices.ContainsFunc(flow.Parts(t), func(part types.Type) bool { return !b.canSpell(part) })
}

func (b *binder) canName(obj types.Object, at token.Pos) bool {
	if pkg := obj.Pkg(); pkg != nil && pkg != b.Source.Types {
		return obj.Exported() && obj.Parent() == pkg.Scope() && canImport(b.Source.Path(), pkg.Path())
	}
	_, found := b.Source.Types.Scope().Innermost(at).LookupParent(obj.Name(), at)
	return found == obj
}

// canImport applies the go command's rules for internal and vendored packages.
func canImport(from, path string) bool {
	if i := strings.LastIndex("/"+path+"/", "/internal/"); i >= 0 {
		return i > 0 && strings.HasPrefix(strings.TrimSuffix(from, "_test")+"/", path[:i])
	}
	return !strings.HasPrefix(path, "vendor/")
}
