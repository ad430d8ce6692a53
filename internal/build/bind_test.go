package build

import (
	"go/ast"
	"go/types"
	"os"
	"testing"

	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/build/rewrite"
	"github.com/sickle/sickle/internal/test/testenv"
)

// The flow errs on the side of binding, so any host code must survive it.
func TestPackagesPassTheirTestsWithEveryFuncValueBound(t *testing.T) {
	if os.Getenv("CI") == "" {
		t.Skip("recompiles the front end; set CI to run it")
	}
	c, err := gocmd.Parse("test", []string{"-short", Module + "/internal/build/frontend"})
	must(t, err)
	b, err := New(t.Context(), c)
	must(t, err)
	defer b.Close()
	must(t, b.List(t.Context()))
	wanted := map[*gocmd.Package]bool{}
	for _, p := range b.graph.Packages {
		wanted[p] = p.ForTest != "" || p.Path() == "golang.org/x/tools/go/ssa"
	}
	prog, err := load.NewLoader(b.graph).Load(t.Context(), wanted, frontend.Mode)
	must(t, err)

	compiler := frontend.New(prog.SSA, frontend.Config{
		Source: sourceIn(prog),
		Std:    func(*types.Package) bool { return false },
	})
	sites, edits, count := rewrite.NewSites(prog), rewrite.Edits{}, 0
	for _, src := range prog.Sources {
		must(t, src.Err)
		for expr := range src.Info.Types {
			if site := sites.At(src, expr); site != nil {
				var captures []frontend.Capture
				if literal, ok := expr.(*ast.FuncLit); ok {
					captures = compiler.Captures(src.Types, literal)
				}
				more, err := site.Bind(captures)
				must(t, err)
				edits.Add(more)
				count++
			}
		}
	}
	if count < 100 {
		t.Errorf("only %d sites", count)
	}
	o, err := writeOverlay(b.graph, edits, b.Temp)
	must(t, err)
	overlay, err := o.flag()
	must(t, err)
	must(t, c.Cmd(overlay).Run())
}

var must = testenv.Must
