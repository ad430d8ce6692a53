package load

import (
	"context"
	"go/ast"
	"go/build"
	"go/types"
	"path"
	"slices"
	"strconv"

	"github.com/sickle/sickle/internal/build/gocmd"
)

// A package with assembly mostly has Go files that stand in for it on other systems. Those are its portable
// view. Device code is compiled from that, while the program is still built from the host's.

// portableTags are those by which packages let their assembly be turned off.
var portableTags = []string{"purego", "noasm", "math_big_pure_go"}

// portableArch has the layout of the hosts, and hardly anyone writes assembly for it.
const portableArch = "mips64le"

// view is the files of a package's portable view, and what they import.
type view struct {
	files   []string
	imports []*gocmd.Package
}

// UsePortable has later loads take a package's portable view. It reports whether that is a change.
func (g *Graph) UsePortable(ctx context.Context, p *gocmd.Package) (changed bool, err error) {
	if _, tried := g.views[p]; tried {
		return false, nil
	}
	g.views[p] = nil
	files, paths := g.portableFiles(p)
	if files == nil {
		return false, nil
	}
	unknown := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return g.byPath[path] != nil })
	if len(unknown) > 0 {
		listed, err := g.Command.List(ctx, unknown, "-deps")
		if err != nil {
			return false, err
		}
		for _, q := range listed {
			if g.byPath[q.ImportPath] == nil && q.Standard { // the program would lack the variables of any other
				g.byPath[q.ImportPath], g.Packages = q, append(g.Packages, q)
				q.DepOnly = true
			}
		}
	}
	v := &view{files: files}
	for _, path := range paths {
		if g.byPath[path] == nil {
			return false, nil
		}
		v.imports = append(v.imports, g.byPath[path])
	}
	g.views[p] = v
	return true, nil
}

// portableFiles returns nil if there is no view without assembly.
func (g *Graph) portableFiles(p *gocmd.Package) (files, imports []string) {
	if len(p.SFiles) == 0 || len(p.CgoFiles) > 0 {
		return nil, nil
	}
	c, arches := build.Default, []string{g.Command.Env.GOARCH, portableArch}
	c.GOOS, c.CgoEnabled, c.BuildTags = g.Command.Env.GOOS, false, slices.Concat(g.Command.Tags, portableTags)
	if p.Standard { // it has assembly for every processor
		arches = arches[:1]
	}
	for _, c.GOARCH = range arches {
		found, err := c.ImportDir(p.Dir, 0)
		if err != nil || len(found.SFiles) > 0 {
			continue
		}
		for _, path := range found.Imports {
			if mapped := p.ImportMap[path]; mapped != "" {
				path = mapped
			}
			imports = append(imports, path)
		}
		tests := slices.DeleteFunc(slices.Clone(p.GoFiles), func(name string) bool { return !gocmd.IsTestFile(name) })
		return p.Files(found.GoFiles, tests), imports
	}
	return nil, nil
}

// checkPortable replaces the host's view of a package by the portable one, if other packages cannot tell them apart.
func (p *Program) checkPortable(s *Source, v *view) {
	portable := &Source{Package: s.Package}
	var files []func() (*File, error)
	for _, name := range v.files {
		files = append(files, p.Parse(name))
	}
	if p.check(portable, files) != nil || !servesFor(portable, s) {
		return
	}
	portable.Unlike = differences(portable, s)
	*s = *portable
}

// servesFor reports whether the portable view has all the host's exported names, and all its launches.
func servesFor(portable, host *Source) bool {
	for _, name := range host.Types.Scope().Names() {
		if ast.IsExported(name) && portable.Types.Scope().Lookup(name) == nil {
			return false
		}
	}
	for _, file := range host.Syntax {
		importsSickle := func(spec *ast.ImportSpec) bool {
			imported, _ := strconv.Unquote(spec.Path.Value)
			return path.Base(imported) == "sickle"
		}
		if !slices.Contains(portable.Syntax, file) && slices.ContainsFunc(file.Imports, importsSickle) {
			return false
		}
	}
	return true
}

func differences(portable, host *Source) map[types.Object]bool {
	differ, initialises := map[types.Object]bool{}, false
	isShared := func(obj types.Object) bool {
		holds := func(f *ast.File) bool { return f.FileStart <= obj.Pos() && obj.Pos() < f.FileEnd }
		return slices.ContainsFunc(host.Syntax, holds)
	}
	for _, obj := range portable.Info.Defs {
		if fn, ok := obj.(*types.Func); ok && fn.Name() == "init" && fn.Signature().Recv() == nil && !isShared(fn) {
			initialises = true // the host has not run it, and it may set any variable
		}
	}
	structure := func(obj types.Object) string { return types.TypeString(obj.Type().Underlying(), nil) }
	for _, name := range portable.Types.Scope().Names() {
		obj, hosts := portable.Types.Scope().Lookup(name), host.Types.Scope().Lookup(name)
		switch obj.(type) {
		case *types.TypeName:
			differ[obj] = hosts != nil && structure(obj) != structure(hosts)
		case *types.Var:
			differ[obj] = initialises || !isShared(obj) || structure(obj) != structure(hosts)
		}
	}
	return differ
}
