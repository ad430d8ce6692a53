package frontend

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// load makes a compiler with the source of some packages, and export data for the rest.
func load(t *testing.T, tests bool, patterns ...string) (*Compiler, []*packages.Package) {
	t.Helper()
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax | packages.NeedModule, Tests: tests}, patterns...)
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatalf("loading %v: %v", patterns, err)
	}
	prog := ssa.NewProgram(pkgs[0].Fset, Mode)
	sources := map[*types.Package]*Source{}
	std := map[*types.Package]bool{}
	for pkg := range packages.Postorder(pkgs) {
		std[pkg.Types] = pkg.Module == nil
		if slices.Contains(pkgs, pkg) {
			sources[pkg.Types] = &Source{Files: pkg.Syntax, Info: pkg.TypesInfo}
			prog.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
		} else if pkg.Types != nil {
			prog.CreatePackage(pkg.Types, nil, nil, true)
		}
	}
	return New(prog, Config{
		Source: func(pkg *types.Package) *Source { return sources[pkg] },
		Std:    func(pkg *types.Package) bool { return std[pkg] },
		Test:   tests,
	}), pkgs
}

// wants gives the text after each "// want" comment, by its line.
func wants(c *Compiler, file *ast.File) map[int]string {
	byLine := map[int]string{}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if text, ok := strings.CutPrefix(comment.Text, "// want"); ok {
				byLine[c.prog.Fset.Position(comment.Pos()).Line] = strings.TrimSpace(text)
			}
		}
	}
	return byLine
}
