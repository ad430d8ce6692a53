package build

import (
	"slices"

	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/build/rewrite"
)

// Module is the path of Sickle's module, and of its main package.
const Module = frontend.Module

// root is a package that the command names, or a test's main package, and that uses Sickle.
type root struct {
	*gocmd.Package
	test   bool
	deps   []*gocmd.Package          // the root too; each after its imports
	byPath map[string]*gocmd.Package // deps, by import path
	// library is package sickle and its imports, which hold no kernels and cannot import offload.
	library map[*gocmd.Package]bool
	// scope is the packages in which func values are followed. It starts as all
	// that import sickle, directly or not.
	scope map[*gocmd.Package]bool
	// sources is the scope, and the packages whose code kernels reach.
	sources map[*gocmd.Package]bool
	// warns asks for the problems that are only warnings too.
	warns bool
	// rejected is the compiler's message, if it turns out that a package does not compile.
	rejected string
}

// roots lists the roots of a graph. It leaves out those with an error, which the go command will report.
func roots(g *load.Graph) (roots []*root) {
	if !slices.Contains(g.Command.Tags, buildTag) {
		return nil
	}
	tested := map[string]bool{}
	for _, p := range g.Packages {
		tested[p.ForTest+".test"] = true
	}
	for _, p := range g.Packages {
		if !p.DepOnly && p.ForTest == "" {
			if r := newRoot(g, p, tested[p.ImportPath]); r != nil {
				roots = append(roots, r)
			}
		}
	}
	return roots
}

func newRoot(g *load.Graph, p *gocmd.Package, test bool) *root {
	r := &root{Package: p, test: test, deps: g.Deps(p), byPath: map[string]*gocmd.Package{},
		library: map[*gocmd.Package]bool{}, scope: map[*gocmd.Package]bool{}, sources: map[*gocmd.Package]bool{}}
	importers := map[*gocmd.Package]bool{} // of package sickle, directly or not
	for _, q := range r.deps {
		if q.Error != nil {
			return nil
		}
		r.byPath[q.Path()] = q
		isImporter := func(i *gocmd.Package) bool { return importers[i] }
		importers[q] = q.Path() == Module || slices.ContainsFunc(g.Imports(q), isImporter)
	}
	if !importers[p] {
		return nil
	}
	for _, q := range g.Deps(r.byPath[Module]) {
		r.library[q] = true
	}
	for _, q := range r.deps {
		var inScope bool
		switch {
		case slices.ContainsFunc(q.GoFiles, gocmd.IsTestFile): // even package sickle's own tests
			inScope = importers[q] || !r.library[q]
		case test && q == p: // the main package that go test generates
		default:
			inScope = importers[q] && !r.library[q]
		}
		if inScope {
			r.scope[q], r.sources[q] = true, true
		}
	}
	// Most kernels need these, and to find that out would cost a second load.
	usual := []string{Module, rewrite.Offload, frontend.Devlib, Module + "/math32", "errors", "math", "math/bits"}
	for _, path := range usual {
		if q := r.byPath[path]; q != nil {
			r.sources[q] = true
		}
	}
	return r
}

// widen adds a package to the scope. Those that import it, directly or not, may have
// handed it func values, as to a registry, so they join too if they are its kin or the user's.
func (r *root) widen(joining *gocmd.Package) {
	joined := map[string]bool{}
	for _, p := range r.deps {
		kin := isUsers(p) || p.Module != nil && joining.Module != nil && p.Module.Path == joining.Module.Path
		isTestMain := r.test && p == r.Package
		imports := slices.ContainsFunc(p.Imports, func(path string) bool { return joined[path] })
		if follows := imports && kin && r.mayRewrite(p) && !isTestMain; p == joining || follows {
			r.scope[p], r.sources[p], joined[p.ImportPath] = true, true, true
		}
	}
}

// links reports whether the root becomes an executable.
func (r *root) links() bool { return r.Name == "main" }

// mayRewrite reports whether a package's files can be made to import offload.
func (r *root) mayRewrite(p *gocmd.Package) bool { return p != nil && !p.Standard && !r.library[p] }

// carrier picks a file that is in this root's executable and in no other.
func (r *root) carrier() (*gocmd.Package, string) {
	if !r.test {
		return r.Package, r.Files(r.GoFiles, r.CgoFiles)[0]
	}
	for _, p := range slices.Backward(r.deps) {
		if i := slices.IndexFunc(p.GoFiles, gocmd.IsTestFile); i >= 0 && r.scope[p] {
			return p, p.Files(p.GoFiles)[i]
		}
	}
	return nil, ""
}
