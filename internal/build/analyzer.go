package build

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/sickle/sickle/internal/build/gocmd"
)

// Analyzer reports the [Problems] that lie in a package, or that its launches lead to.
//
// A kernel's callees are in other packages, whose source a pass does not have,
// so it loads them as a build does, and shares the build's cache.
var Analyzer = &analysis.Analyzer{
	Name: "sickle",
	Doc:  "report code that a kernel reaches and that cannot run on a device",
	Run: func(pass *analysis.Pass) (any, error) {
		if !importsLibrary(pass.Pkg, map[*types.Package]bool{}) {
			return nil, nil
		}
		return nil, analyse(pass)
	},
}

func importsLibrary(pkg *types.Package, seen map[*types.Package]bool) bool {
	seen[pkg] = true
	imports := func(p *types.Package) bool { return !seen[p] && importsLibrary(p, seen) }
	return pkg.Path() == Module || slices.ContainsFunc(pkg.Imports(), imports)
}

func analyse(pass *analysis.Pass) error {
	name := func(f *ast.File) string { return pass.Fset.Position(f.Package).Filename }
	c, err := gocmd.Parse("build", []string{"-C", filepath.Dir(name(pass.Files[len(pass.Files)-1])), "."})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pass.Files, func(f *ast.File) bool { return gocmd.IsTestFile(name(f)) }) {
		c.Verb = "test"
	}
	ctx := context.Background()
	b, err := New(ctx, c)
	if err != nil {
		return err
	}
	defer b.Close()
	if err = b.List(ctx); err == nil {
		err = b.Check(ctx, nil)
	}
	problems, ok := errors.AsType[Problems](err)
	if !ok {
		return err
	}
	for _, p := range problems {
		notes := append([]Note{p.Note}, p.Chain...)
		i := slices.IndexFunc(notes, func(n Note) bool { return place(pass, n.Pos).IsValid() })
		if i < 0 {
			continue // it is an imported package's own
		}
		d := analysis.Diagnostic{Pos: place(pass, notes[i].Pos), Message: p.Message}
		for _, n := range p.Chain {
			if at := place(pass, n.Pos); at.IsValid() {
				d.Related = append(d.Related, analysis.RelatedInformation{Pos: at, Message: n.Message})
			}
		}
		pass.Report(d)
	}
	return nil
}

// place finds a position in the pass's own files.
func place(pass *analysis.Pass, at token.Position) (pos token.Pos) {
	for _, f := range pass.Files {
		if file := pass.Fset.File(f.FileStart); file.Name() == at.Filename && at.Line <= file.LineCount() {
			pos = file.LineStart(at.Line) + token.Pos(max(at.Column-1, 0))
		}
	}
	return pos
}
