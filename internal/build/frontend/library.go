package frontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/ir"
)

// devlib is nil until its source has been loaded.
func (c *Compiler) devlib() *ssa.Package {
	if pkg := c.prog.ImportedPackage(Devlib); pkg != nil && c.config.Source(pkg.Pkg) != nil {
		return pkg
	}
	return nil
}

// needDevlib stands in for a call with those results, until devlib's source has been loaded.
func (s *builder) needDevlib(results []ir.Type) []*ir.Value {
	s.needSource(Devlib)
	return mapped(results, func(t ir.Type) *ir.Value { return s.Const(t, 0) })
}

func (s *builder) callDevlib(name string, args []*ir.Value, results ...ir.Type) []*ir.Value {
	devlib := s.c.devlib()
	if devlib == nil {
		return s.needDevlib(results)
	}
	return s.resultsOf(s.callFunc(s.c.static(devlib.Func(name)), s.null(), args), 0, results)
}

// standInFor is the table's row for a function, which for most says to compile its source.
func (c *Compiler) standInFor(fn *ssa.Function) stdlib.StandIn {
	if !c.config.Std(packageOf(fn)) {
		return stdlib.StandIn{}
	}
	return stdlib.Lookup(nameOf(fn))
}

// replacement is the function that runs in place of fn, if there is one. missing is set if its source must be loaded.
func (c *Compiler) replacement(fn *ssa.Function) (other *ssa.Function, missing bool) {
	switch row := c.standInFor(fn); row.Kind {
	case stdlib.Portable:
		return fn.Pkg.Func(row.Text), false
	case stdlib.Devlib:
		if devlib := c.devlib(); devlib != nil {
			return devlib.Func(row.Text), false
		}
		return nil, true
	}
	return nil, false
}

// original is the code of a function's own body, though it has a replacement.
func (c *Compiler) original(fn *ssa.Function) *Func {
	return c.declare("original "+c.identity(fn), fn, func(s *builder) {
		s.parameters()
		s.body()
	})
}

// callOriginal calls a function's own body, though the front end may compile its calls in place.
func (s *builder) callOriginal(fn *ssa.Function, args []ssa.Value) value {
	if !s.c.hasBody(fn) {
		return s.needSource(packageOf(fn).Path())
	}
	return s.callDirect(s.c.original(fn), s.null(), args)
}

// callGeneric calls a method of an instance of one of devlib's generic types, which is how the
// front end has code in Go for the user's types. The receiver is a pointer, and the first argument.
func (s *builder) callGeneric(typeName string, typeArgs []types.Type, method string, args []*ir.Value,
	results ...ir.Type) []*ir.Value {
	t := s.c.instance(typeName, typeArgs)
	if t == nil {
		return s.needDevlib(results)
	}
	fn := s.c.prog.LookupMethod(types.NewPointer(t), s.c.devlib().Pkg, method)
	return s.resultsOf(s.callFunc(s.c.static(fn), s.null(), args), 0, results)
}

// instance is nil until devlib's source has been loaded.
func (c *Compiler) instance(typeName string, typeArgs []types.Type) types.Type {
	devlib := c.devlib()
	if devlib == nil {
		return nil
	}
	devlib.Build()
	t, _ := types.Instantiate(c.instances, devlib.Type(typeName).Type(), typeArgs, false) // only validation can fail
	return t
}

// recall is the code of the func that sync.OnceValue returns. Its closure points to a memo of package offload.
func (s *builder) recall() {
	results := typesOf(s.fn.Signature.Results())
	t := structOf(append([]types.Type{boolType}, results...)...)
	memo := s.load(types.NewPointer(t), s.Offset(s.closure, ir.ClosureCaptures))[0]
	s.require(s.load(boolType, memo)[0], stdlib.FirstCall)
	var values []value
	for i, result := range results {
		values = append(values, s.loaded(result, s.Offset(memo, s.c.layout(t).offsets[1+i])))
	}
	s.ret(s.fn.Signature, values)
}

// newReplacer builds a strings.Replacer at once, since a kernel cannot be the first to call its sync.Once.
func newReplacer(s *builder, fn *ssa.Function, args []ssa.Value) value {
	r, t := s.callOriginal(fn, args), fn.Signature.Results().At(0).Type()
	if !r.isZero() { // else the source has yet to be loaded
		s.callFunc(s.c.static(s.c.prog.LookupMethod(t, fn.Pkg.Pkg, "buildOnce")), s.null(), r.parts)
		s.store(types.Typ[types.Uint32], r.parts[0], scalar(s.i32(1))) // it starts with the Once, and that with its flag
	}
	return r
}

// standIn is the value that a device gives a library's variable, if that differs from the host's.
func (s *builder) standIn(g *ssa.Global) (x value, ok bool) {
	if c, pkg := s.c, g.Pkg.Pkg; c.config.Std(pkg) {
		switch row := stdlib.Lookup(stdlib.Name{Package: pkg.Path(), Member: g.Name()}); {
		case row.Kind == stdlib.Zero:
			return value{}, true
		case row.Kind == stdlib.Devlib && c.devlib() != nil:
			return s.value(c.devlib().Func(row.Text)), true
		case row.Kind == stdlib.RuntimeError:
			failure := s.callDevlib("NewRuntimeError", s.stringOf(row.Text).parts, ir.I64, ir.Ptr)
			return value{parts: failure, text: &text{literal(row.Text)}}, true
		}
	}
	if v, _ := g.Object().(*types.Var); v != nil && s.c.isLibraryPrivate(v) {
		if text, ok := s.c.sentinelText(v); ok {
			args := slices.Concat(s.stringOf(g.String()).parts, s.stringOf(text).parts)
			return value{parts: s.callDevlib("Sentinel", args, ir.I64, ir.Ptr)}, true
		}
	}
	if t := s.c.erasedType(g); t != nil {
		return scalar(s.erased(t, s.load(t, s.global(g))[0])), true
	}
	return value{}, false
}

// erasedType is the type that an unsafe.Pointer variable was converted from, if it never changes. It tells a launch
// how much lies behind the pointer.
func (c *Compiler) erasedType(g *ssa.Global) types.Type {
	v, _ := g.Object().(*types.Var)
	if v == nil || v.Exported() || v.Type().Underlying() != pointerType || c.config.Source(v.Pkg()) == nil {
		return nil
	}
	vars := c.variables(v.Pkg())
	call, _ := vars.inits[v].(*ast.CallExpr)
	if call == nil || vars.changes[v] != 0 || !vars.info.Types[call.Fun].IsType() {
		return nil
	}
	if t := vars.info.TypeOf(call.Args[0]); has[*types.Pointer](t) {
		return t
	}
	return nil
}

// sentinelText is the text of a variable that errors.New initialises, unless another variable may hold the same error.
func (c *Compiler) sentinelText(v *types.Var) (text string, ok bool) {
	vars := c.variables(v.Pkg())
	call, _ := vars.inits[v].(*ast.CallExpr)
	isNew := call != nil && types.ExprString(call.Fun) == "errors.New" && vars.info.Types[call.Args[0]].Value != nil
	if !isNew || v.Exported() || vars.changes[v] != 0 {
		return "", false
	}
	for _, init := range vars.inits {
		if types.ExprString(init) == v.Name() {
			return "", false
		}
	}
	return constant.StringVal(vars.info.Types[call.Args[0]].Value), true
}

// loadedGlobal is the package variable that v is the value of, if it is one.
func loadedGlobal(v ssa.Value) (g *ssa.Global) {
	if load, ok := v.(*ssa.UnOp); ok {
		g, _ = load.X.(*ssa.Global)
	}
	return g
}
