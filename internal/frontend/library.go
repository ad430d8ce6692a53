package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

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
	"strings.IndexRune":                "IndexOfRuneInString",
	"bytes.IndexRune":                  "IndexOfRuneInBytes",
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
