// Package load type-checks a program and puts it in SSA form. It reads source
// only for the packages that it is asked to, and export data for their imports.
package load

import (
	"context"
	"slices"

	"github.com/sickle/sickle/internal/build/gocmd"
)

// Graph is the packages that a command names, and all that they import.
type Graph struct {
	Command  *gocmd.Command
	Packages []*gocmd.Package

	byPath   map[string]*gocmd.Package
	exports  map[string]*gocmd.Package // from go list -export
	compiled map[string][]string       // the Go files of each package, after cgo
	views    map[*gocmd.Package]*view  // see [Graph.UsePortable]
}

// List asks the go command for the graph. It compiles nothing.
func List(ctx context.Context, c *gocmd.Command) (*Graph, error) {
	g := &Graph{Command: c, byPath: map[string]*gocmd.Package{}, exports: map[string]*gocmd.Package{},
		views: map[*gocmd.Package]*view{}}
	var err error
	g.Packages, err = g.list(ctx)
	for _, p := range g.Packages {
		g.byPath[p.ImportPath] = p
	}
	return g, err
}

func (g *Graph) list(ctx context.Context, flags ...string) ([]*gocmd.Package, error) {
	if g.Command.Verb == "test" {
		flags = append(flags, "-test")
	}
	return g.Command.List(ctx, g.Command.Patterns, append(flags, "-deps")...)
}

// Imports lists what p imports directly.
func (g *Graph) Imports(p *gocmd.Package) (imports []*gocmd.Package) {
	for _, path := range p.Imports {
		if q := g.byPath[path]; q != nil { // all but "C"
			imports = append(imports, q)
		}
	}
	if v := g.views[p]; v != nil {
		imports = append(imports, v.imports...)
	}
	return imports
}

// Deps lists the roots and all that they import, each after its imports.
func (g *Graph) Deps(roots ...*gocmd.Package) (deps []*gocmd.Package) {
	seen := map[*gocmd.Package]bool{}
	var visit func([]*gocmd.Package)
	visit = func(packages []*gocmd.Package) {
		for _, p := range packages {
			if !seen[p] {
				seen[p] = true
				visit(g.Imports(p))
				deps = append(deps, p)
			}
		}
	}
	visit(roots)
	return deps
}

// export has the go command compile those of the packages that it has not yet.
func (g *Graph) export(ctx context.Context, packages []*gocmd.Package) error {
	var paths []string
	for _, p := range packages {
		if g.exports[p.ImportPath] == nil {
			paths = append(paths, p.ImportPath)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	var listed []*gocmd.Package
	var err error
	if g.testsDependency() {
		listed, err = g.list(ctx, "-export")
	} else {
		listed, err = g.Command.List(ctx, paths, "-export", "-deps")
	}
	for _, p := range listed {
		g.exports[p.ImportPath] = p
	}
	return err
}

// testsDependency reports whether the tests of another module are named. go.mod
// need not list what those import, and the go command then refuses it by name.
func (g *Graph) testsDependency() bool {
	isNamedDependency := func(p *gocmd.Package) bool { return !p.DepOnly && p.Module != nil && !p.Module.Main }
	return g.Command.Verb == "test" && slices.ContainsFunc(g.Packages, isNamedDependency)
}

// goFiles returns the files that the compiler would get for p.
func (g *Graph) goFiles(ctx context.Context, p *gocmd.Package) ([]string, error) {
	if len(p.CgoFiles) == 0 {
		return p.Files(p.GoFiles), nil
	}
	if g.compiled == nil {
		listed, err := g.list(ctx, "-compiled")
		if err != nil {
			return nil, err
		}
		g.compiled = map[string][]string{}
		for _, q := range listed {
			g.compiled[q.ImportPath] = q.Files(q.CompiledGoFiles)
		}
	}
	return g.compiled[p.ImportPath], nil
}

// Rejected returns the packages that the go command itself fails to compile.
func (g *Graph) Rejected(ctx context.Context) (map[*gocmd.Package]string, error) {
	listed, err := g.list(ctx, "-export")
	rejected := map[*gocmd.Package]string{}
	for _, p := range listed {
		if p.Error != nil {
			rejected[g.byPath[p.ImportPath]] = p.Error.Err
		}
	}
	return rejected, err
}
