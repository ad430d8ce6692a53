package frontend

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// compileText makes a compiler for a package that imports at most unsafe.
func compileText(t testing.TB, path, text string) (*Compiler, *ssa.Package) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	source := &Source{Files: []*ast.File{file}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	checked, err := new(types.Config).Check(path, fset, source.Files, source.Info)
	if err != nil {
		t.Fatal(err)
	}
	prog := ssa.NewProgram(fset, Mode)
	pkg := prog.CreatePackage(checked, source.Files, source.Info, true)
	return New(prog, Config{
		Source: func(*types.Package) *Source { return source },
		Std:    func(*types.Package) bool { return false },
	}), pkg
}

// chain is a package in which f0 calls f1, and so on up to the n'th function.
func chain(n int) string {
	var text strings.Builder
	text.WriteString("package p\n")
	for i := range n - 1 {
		fmt.Fprintf(&text, "func f%d(x int) int { return f%d(x) + 1 }\n", i, i+1)
	}
	fmt.Fprintf(&text, "func f%d(x int) int { return x }\n", n-1)
	return text.String()
}

func isRefused(f *Func) bool {
	return slices.ContainsFunc(slices.Collect(f.IR.Values), func(v *ir.Value) bool { return v.Op == ir.OpRefuse })
}

func TestTheLimitOnFunctionsIsEachKernels(t *testing.T) {
	c, pkg := compileText(t, "p", chain(maxFuncs+1))
	tooLong, longest, short := c.Value(pkg.Func("f0"), 1), c.Value(pkg.Func("f1"), 2), c.Value(pkg.Func("f9000"), 3)
	u := c.Reach(short, longest, tooLong)
	if d := u.Diagnostics; len(d) != 1 || d[0].Reason != tooManyFuncs.reason || d[0].Chain[0].Func != "p.f0" {
		t.Errorf("the diagnostics are %v", u.Diagnostics)
	}
	if !isRefused(tooLong) || isRefused(longest) || isRefused(short) {
		t.Errorf("refused: %t, %t and %t", isRefused(tooLong), isRefused(longest), isRefused(short))
	}
}

func BenchmarkChainOfCalls(b *testing.B) {
	for _, n := range []int{300, 3000, 30000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			text := chain(n)
			b.ReportAllocs()
			for b.Loop() {
				c, pkg := compileText(b, "p", text)
				c.Reach(c.Value(pkg.Func("f0"), 1))
			}
		})
	}
}

func TestTwoFunctionsWithOneID(t *testing.T) {
	c, pkg := compileText(t, "p", chain(2))
	c.Value(pkg.Func("f0"), 1)
	c.Value(pkg.Func("f0"), 1)
	if err := c.Err(); err != nil {
		t.Fatal(err)
	}
	c.Value(pkg.Func("f1"), 1)
	if c.Err() == nil {
		t.Error("the second function passes for the first")
	}
}

func TestSymbolsOfPackageVariables(t *testing.T) {
	c, pkg := compileText(t, "example.com/yaml.v3", `package yaml
var plain int
//go:linkname renamed example.com/other.actual
var renamed int
func Sum() int { return plain + renamed }`)
	globals := c.Reach(c.static(pkg.Func("Sum"))).Globals
	if len(globals) != 2 || globals["example.com/yaml%2ev3.plain"] == nil || globals["example.com/other.actual"] == nil {
		t.Errorf("the symbols are %v", globals)
	}
}

func TestAHugeArrayIsNoTable(t *testing.T) {
	c, pkg := compileText(t, "p", "package p\nfunc F(i int) byte { a := [1 << 40]byte{1}; return a[i] }")
	for v := range c.Reach(c.static(pkg.Func("F"))).Funcs[0].IR.Values {
		if v.Op == ir.OpData || v.Op == ir.OpRefuse {
			t.Errorf("it has a %s", v.Op)
		}
	}
}
