package frontend

import (
	"go/types"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa/ssautil"
)

// load makes a compiler with the source of some packages and of all that they import.
func load(t *testing.T, tests bool, patterns ...string) (*Compiler, []*packages.Package) {
	t.Helper()
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Tests: tests}, patterns...)
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatalf("loading %v: %v", patterns, err)
	}
	sources := map[*types.Package]*Source{}
	for pkg := range packages.Postorder(pkgs) {
		sources[pkg.Types] = &Source{Files: pkg.Syntax, Info: pkg.TypesInfo, Std: pkg.Module == nil}
	}
	prog, _ := ssautil.AllPackages(pkgs, Mode)
	return New(prog, Config{Source: func(pkg *types.Package) *Source { return sources[pkg] }, Test: tests}), pkgs
}
