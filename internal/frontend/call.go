package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) callExpression(v *ssa.Call) value {
	if x, ok := s.putOffCall(v); ok {
		return x
	}
	if isFormatter(v) && countUsed(v) {
		return s.refuse(refusal{"a kernel cannot know the number of bytes that the host will print", "ignore the result"})
	}
	x := s.call(&v.Call)
	if x.text != nil && users(v) == nil {
		s.refuseAt(x.text.origin)
	}
	return x
}

func (s *builder) call(call *ssa.CallCommon) value {
	if call.IsInvoke() {
		if g := loadedGlobal(call.Value); g != nil && g.Pkg.Pkg.Path() == "image/color" {
			if s.c.config.Source(g.Pkg.Pkg) == nil {
				return s.needSource(g.Pkg.Pkg.Path())
			}
			if convert := s.c.colorModel(g); convert != nil {
				return s.callStatic(convert, s.null(), call.Args)
			}
		}
		return s.invoke(call.Value.Type(), s.parts(call.Value), call.Method, s.arguments(call.Args))
	}
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		return s.builtin(callee, call.Args)
	case *ssa.Function:
		return s.callStatic(callee, s.null(), call.Args)
	case *ssa.MakeClosure:
		return s.callStatic(callee.Fn.(*ssa.Function), s.scalar(callee), call.Args)
	}
	closure, sig := s.scalar(call.Value), call.Signature()
	s.checkNotNil(closure)
	if fn := heldLiteral(call.Value); fn != nil && encloses(fn, s.fn) {
		return s.callStatic(fn, closure, call.Args) // so that the recursion shows
	}
	s.out.funcCalls = append(s.out.funcCalls, sig)
	code := s.Memory(ir.OpLoad, codeWord, s.Offset(closure, ir.ClosureCode))
	return s.receive(sig, s.arguments(call.Args), func(args []*ir.Value) *ir.Value {
		return s.Op(ir.OpCallDynamic, append(list(code, closure), args...)...)
	})
}

// colorModel is the function behind a variable such as color.GrayModel. The
// standard library is not rewritten, so a launch could not tell which it is.
func (c *Compiler) colorModel(g *ssa.Global) *ssa.Function {
	if wrap, ok := c.variables(g.Pkg.Pkg).inits[g.Object().(*types.Var)].(*ast.CallExpr); ok && types.ExprString(wrap.Fun) == "ModelFunc" {
		return g.Pkg.Func(types.ExprString(wrap.Args[0]))
	}
	return nil
}

// loadedGlobal is the package variable that v is the value of, if it is one.
func loadedGlobal(v ssa.Value) (g *ssa.Global) {
	if load, ok := v.(*ssa.UnOp); ok {
		g, _ = load.X.(*ssa.Global)
	}
	return g
}

func encloses(outer, fn *ssa.Function) bool {
	return fn != nil && (fn == outer || encloses(outer, fn.Parent()))
}

func (s *builder) arguments(args []ssa.Value) (words []*ir.Value) {
	for _, arg := range args {
		words = append(words, s.pass(arg.Type(), s.value(arg))...)
	}
	return words
}

// qualifiedName is the key of a package-level function in the tables of this package.
func qualifiedName(fn *ssa.Function) string {
	obj, ok := fn.Object().(*types.Func)
	if !ok || obj.Signature().Recv() != nil {
		return ""
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// ordinary reports whether fn's code is its own body.
func (c *Compiler) ordinary(fn *ssa.Function) bool {
	_, forbidden := c.forbidden(fn)
	other, missing := c.replacement(fn, nil)
	return !forbidden && other == nil && !missing && intrinsics[qualifiedName(fn)] == nil
}

func (s *builder) callStatic(fn *ssa.Function, closure *ir.Value, args []ssa.Value) value {
	if intrinsic := intrinsics[qualifiedName(fn)]; intrinsic != nil {
		return intrinsic(s, fn, args)
	}
	if r, forbidden := s.c.forbidden(fn); forbidden {
		return s.refuse(r)
	}
	switch other, missing := s.c.replacement(fn, s.fn); {
	case missing:
		return s.needSource(Devlib)
	case other != nil:
		fn = other
	}
	if !s.c.hasBody(fn) {
		if pkg := packageOf(fn); s.c.config.Source(pkg) == nil {
			return s.needSource(pkg.Path())
		}
		return s.refuse(refusal{s.c.funcName(fn) + " has no Go body, so it cannot be compiled for a device", "call a version that is written in Go"})
	}
	if name, ok := strings.CutPrefix(fn.Name(), "_Cfunc_"); ok {
		return s.refuse(refusal{"C." + name + " is C code, which a kernel cannot call", "call a version that is written in Go"})
	}
	if result, ok := s.passText(fn, closure, args); ok {
		return result
	}
	callee := s.c.static(fn)
	if s.fn != nil && packageOf(s.fn) != nil && packageOf(s.fn).Path() == Devlib && !s.c.ordinary(fn) {
		callee = s.c.original(fn)
	}
	return s.receive(fn.Signature, s.arguments(args), func(args []*ir.Value) *ir.Value { return s.callFunc(callee, closure, args) })
}

func (s *builder) callFunc(callee *Func, closure *ir.Value, args []*ir.Value) *ir.Value {
	s.out.Calls = append(s.out.Calls, Call{Pos: s.pos, Callee: callee})
	call := s.Op(ir.OpCall, append(list(closure), args...)...)
	call.Imm, call.Text = int64(callee.ID), callee.Name
	return call
}

// receive makes a call, and collects its results. A large one comes back through
// memory, whose address follows the arguments.
func (s *builder) receive(sig *types.Signature, args []*ir.Value, emit func(args []*ir.Value) *ir.Value) value {
	resultTypes := typesOf(sig.Results())
	results := make([]value, len(resultTypes))
	for i, t := range resultTypes {
		if s.c.layout(t).large {
			results[i].addr = s.temporary(t)
			args = append(args, results[i].addr)
		}
	}
	call, next := emit(args), 0
	for i, t := range resultTypes {
		results[i].parts = s.resultsOf(call, next, s.c.layout(t).scalars)
		next += len(results[i].parts)
	}
	if len(results) == 1 {
		return results[0]
	}
	return value{tuple: results}
}

func (s *builder) resultsOf(call *ir.Value, first int, resultTypes []ir.Type) (results []*ir.Value) {
	for i, t := range resultTypes {
		results = append(results, s.Result(call, first+i, t))
	}
	return results
}

// devlib is nil until its source has been loaded.
func (c *Compiler) devlib() *ssa.Package {
	if pkg := c.prog.ImportedPackage(Devlib); pkg != nil && c.config.Source(pkg.Pkg) != nil {
		return pkg
	}
	return nil
}

func (s *builder) callDevlib(name string, args []*ir.Value, results ...ir.Type) []*ir.Value {
	devlib := s.c.devlib()
	if devlib == nil {
		s.needSource(Devlib)
		return mapped(results, func(t ir.Type) *ir.Value { return s.Const(t, 0) })
	}
	return s.resultsOf(s.callFunc(s.c.static(devlib.Func(name)), s.null(), args), 0, results)
}

// replaced names devlib's functions for those of the standard library that need
// assembly or reflection. Those of package math go by their own names.
var replaced = map[string]string{
	"internal/bytealg.Compare":         "CompareBytes",
	"internal/bytealg.CompareString":   "CompareStrings",
	"internal/bytealg.Count":           "CountInBytes",
	"internal/bytealg.CountString":     "CountInString",
	"internal/bytealg.IndexByte":       "IndexInBytes",
	"internal/bytealg.IndexByteString": "IndexInString",
	"internal/stringslite.Index":       "IndexOfString",
	"errors.Is":                        "ErrorIs",
	"bytes.Index":                      "IndexOfBytes",
}

// replacement is the function that runs in place of fn when caller calls it, if
// there is one. missing is set if devlib must be loaded to tell.
func (c *Compiler) replacement(fn, caller *ssa.Function) (other *ssa.Function, missing bool) {
	key := qualifiedName(fn)
	name, inMath := strings.CutPrefix(key, "math.")
	name, inAssembly := strings.CutPrefix(name, "arch")
	if !inMath {
		name = replaced[key]
	}
	if !token.IsExported(name) {
		return nil, false
	}
	devlib := c.devlib()
	if devlib == nil {
		return nil, true
	}
	other = devlib.Func(name)
	if inMath && inAssembly && (other == nil || caller != nil && caller.Name() == name) {
		return fn.Pkg.Func(strings.ToLower(name)), false // the portable version
	}
	if other == caller {
		return nil, false // devlib falls back on the original
	}
	return other, false
}

// original is the code of a function's own body, though it has a replacement.
func (c *Compiler) original(fn *ssa.Function) *Func {
	return c.declare(hash("original "+c.identity(fn)), c.funcName(fn), fn, func(s *builder) {
		s.parameters()
		s.body()
	})
}
