package flow

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/sickle/sickle/internal/ir"
)

const prelude = `package p
type Queue struct{}
func (*Queue) For(n int, body func(int)) {}
var q *Queue
`

// analyse follows what a package passes to For.
func analyse(t *testing.T, text string) (*Analysis, *ssa.Package, *ast.File) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", prelude+text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	const mode = ssa.InstantiateGenerics | ssa.GlobalDebug
	pkg, _, err := ssautil.BuildPackage(new(types.Config), fset, types.NewPackage("p", "p"), []*ast.File{file}, mode)
	if err != nil {
		t.Fatal(err)
	}
	a := New(pkg.Prog, Config{Scope: []*ssa.Package{pkg}, MayJoin: func(*types.Package) bool { return false }})
	a.Launch(pkg.Prog.LookupMethod(pkg.Var("q").Type().(*types.Pointer).Elem(), pkg.Pkg, "For"), ir.For1)
	return a, pkg, file
}

// Each line that makes a func value for a kernel says how sure that is to be launched, or that a kernel calls it.
func TestFuncValuesThatReachALaunch(t *testing.T) {
	for name, text := range map[string]string{
		"direct": `
			func f() {
				q.For(1, func(int) {}) // certain
				_ = func(int) {}
			}`,
		"parameters and results": `
			func launch(body func(int)) { q.For(1, body) }
			func kernel() func(int) {
				return func(int) {} // certain
			}
			func f() { launch(kernel()) }`,
		"a variable that is assigned once": `
			var body = func(int) {} // certain
			var other = func(int) {}
			func f() { q.For(1, body) }`,
		"a choice": `
			func f(c bool) {
				body := func(int) {} // possible
				if c {
					body = func(int) {} // possible
				}
				q.For(1, body)
			}`,
		"a field": `
			type job struct{ body, done func(int) }
			func g() job {
				return job{
					body: func(int) {}, // possible
					done: func(int) {},
				}
			}
			func f(j job) { q.For(1, j.body) }`,
		"a slice loses the trail": `
			var bodies []func(int)
			var a, b any
			func f() {
				a = func(int) {} // possible
				b = func(string) {}
				q.For(1, bodies[0])
			}`,
		"a helper that may call it on the host": `
			func either(body func(int), c bool) {
				if c { body(0) } else { q.For(1, body) }
			}
			func f() {
				either(func(int) {}, true) // possible
			}`,
		"an interface's method": `
			type runner struct{}
			func (runner) run(body func(int)) { q.For(1, body) }
			func f(r interface{ run(func(int)) }) {
				r.run(func(int) {}) // possible
			}`,
		"captured": `
			func f() {
				scale := func(x int) int { return 2 * x } // called
				q.For(1, func(i int) { scale(i) }) // certain
			}`,
		"generic": `
			func fill[T any]() {
				q.For(1, func(int) {}) // certain certain
			}
			func f() { fill[int](); fill[bool]() }`,
	} {
		t.Run(name, func(t *testing.T) {
			a, pkg, file := analyse(t, text)
			line := func(n ast.Node) int { return pkg.Prog.Fset.Position(n.Pos()).Line }
			got, seen := map[int][]string{}, map[Made]bool{}
			for _, made := range a.Found() {
				if _, isLiteral := made.Expr.(*ast.FuncLit); isLiteral && !seen[made] {
					seen[made] = true
					got[line(made.Expr)] = append(got[line(made.Expr)], describe(made.Goal))
				}
			}
			for _, comment := range file.Comments {
				if want := strings.Fields(comment.Text()); !slices.Equal(got[line(comment)], want) {
					t.Errorf("line %d: got %v, want %v", line(comment), got[line(comment)], want)
				}
				delete(got, line(comment))
			}
			if len(got) > 0 {
				t.Errorf("also found, by line: %v", got)
			}
		})
	}
}

func describe(g Goal) string {
	switch {
	case g.Kind == ir.NoLaunch:
		return "called"
	case g.Launch == nil:
		return "possible"
	}
	return "certain"
}

func TestDynamicTypes(t *testing.T) {
	a, pkg, _ := analyse(t, `
		type shape interface{ area() int }
		type (square int; circle int; unboxed int; plain int)
		func (square) area() int { return 0 }
		func (*circle) area() int { return 0 }
		func (unboxed) area() int { return 0 }
		var shapes = []shape{square(1), square(2)}
		var things = []any{new(circle), circle(1), plain(1)}`)
	var got []string
	for _, dynamic := range a.Dynamic(pkg.Type("shape").Type()) {
		got = append(got, dynamic.String())
	}
	if want := []string{"p.square", "*p.circle"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
