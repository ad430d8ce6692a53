package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/gocmd"
)

// Loader makes programs from one graph, and parses each file once.
type Loader struct {
	*Graph
	Fset  *token.FileSet
	files map[string]func() (*File, error)
}

// NewLoader returns a loader that has parsed nothing.
func NewLoader(g *Graph) *Loader {
	return &Loader{Graph: g, Fset: token.NewFileSet(), files: map[string]func() (*File, error){}}
}

// File is a parsed file.
type File struct {
	Name   string
	Text   []byte
	Syntax *ast.File
}

// Parse returns a function that parses the file on its first call.
func (l *Loader) Parse(name string) func() (*File, error) {
	if l.files[name] == nil {
		l.files[name] = sync.OnceValues(func() (*File, error) {
			text, err := l.Command.ReadFile(name)
			if err != nil {
				return nil, err
			}
			syntax, err := parser.ParseFile(l.Fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
			return &File{name, text, syntax}, err
		})
	}
	return l.files[name]
}

// Program is some packages with their source, and the types of all that they import.
type Program struct {
	*Loader
	SSA     *ssa.Program
	Sources map[*gocmd.Package]*Source

	byTypes  map[*types.Package]*Source
	imported map[string]*types.Package // what export data may refer to: all but test variants
}

// Source is a package that was loaded from source.
type Source struct {
	*gocmd.Package
	Syntax []*ast.File
	Types  *types.Package
	Info   *types.Info
	SSA    *ssa.Package // its functions have no code until Build
	Err    error        // if it is set, the fields above may not be
	// Unlike is set for a portable view. It tells which types have another structure on
	// the host, and which variables may lack their values there.
	Unlike map[types.Object]bool
}

// Source returns nil for a package that was loaded from export data.
func (p *Program) Source(pkg *types.Package) *Source { return p.byTypes[pkg] }

// Load makes a program that has the source of the wanted packages. Export data
// exists for no test variant, so those that they import get source too.
func (l *Loader) Load(ctx context.Context, wanted map[*gocmd.Package]bool, mode ssa.BuilderMode) (*Program, error) {
	p := &Program{Loader: l, SSA: ssa.NewProgram(l.Fset, mode), Sources: map[*gocmd.Package]*Source{},
		byTypes: map[*types.Package]*Source{}, imported: map[string]*types.Package{"unsafe": types.Unsafe}}
	order := l.Deps(slices.DeleteFunc(slices.Clone(l.Packages), func(pkg *gocmd.Package) bool { return !wanted[pkg] })...)
	order = slices.DeleteFunc(order, func(pkg *gocmd.Package) bool { return !wanted[pkg] && pkg.ForTest == "" })

	files := map[*gocmd.Package][]func() (*File, error){}
	var imports []*gocmd.Package
	for _, pkg := range order {
		p.Sources[pkg] = &Source{Package: pkg}
		names, err := l.goFiles(ctx, pkg)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			parse := l.Parse(name)
			files[pkg] = append(files[pkg], parse)
			go parse() // while the go command is at work
		}
		imports = append(imports, l.Imports(pkg)...)
		if len(pkg.CgoFiles) > 0 {
			imports = append(imports, l.byPath["runtime/cgo"], l.byPath["syscall"])
		}
	}
	imports = slices.DeleteFunc(imports, func(q *gocmd.Package) bool { return q == nil || p.Sources[q] != nil })
	if err := l.export(ctx, imports); err != nil {
		return nil, err
	}

	// In this order, export data finds the packages that have source already complete.
	for _, pkg := range order {
		s := p.Sources[pkg]
		s.Err = cmp.Or(ctx.Err(), p.check(s, files[pkg]))
		if s.Err == nil {
			if v := l.views[pkg]; v != nil {
				p.checkPortable(s, v)
			}
			p.byTypes[s.Types] = s
			s.SSA = p.SSA.CreatePackage(s.Types, s.Syntax, s.Info, pkg.ForTest == "")
			if pkg.ForTest == "" {
				p.imported[pkg.ImportPath] = s.Types
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.imported)) {
		if t := p.imported[path]; p.byTypes[t] == nil {
			p.SSA.CreatePackage(t, nil, nil, true)
		}
	}
	return p, ctx.Err()
}

func (p *Program) check(s *Source, files []func() (*File, error)) error {
	if len(files) == 0 {
		return errors.New("no Go files")
	}
	for _, parse := range files {
		f, err := parse()
		if err != nil {
			return err
		}
		s.Syntax = append(s.Syntax, f.Syntax)
	}
	config := types.Config{Importer: importer{p, s.Package}, Sizes: types.SizesFor("gc", p.Command.Env.GOARCH)}
	if s.Module != nil {
		config.GoVersion = "go" + cmp.Or(s.Module.GoVersion, "1.16")
	}
	s.Info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
	var err error
	s.Types, err = config.Check(s.Path(), p.Fset, s.Syntax, s.Info)
	return err
}

type importer struct {
	*Program
	from *gocmd.Package
}

func (p importer) Import(path string) (*types.Package, error) {
	path = cmp.Or(p.from.ImportMap[path], path)
	if s := p.Sources[p.byPath[path]]; s != nil {
		return s.Types, s.Err
	}
	if t := p.imported[path]; t != nil && t.Complete() {
		return t, nil
	}
	listed := p.exports[path]
	if listed == nil || listed.Export == "" {
		return nil, fmt.Errorf("package %s does not compile", path)
	}
	f, err := os.Open(listed.Export)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	buffered := bufio.NewReader(f)
	var data io.Reader = buffered
	if start, _ := buffered.Peek(len("!<arch>")); string(start) == "!<arch>" {
		//lint:ignore SA1019 go list gives an archive before Go 1.28
		if data, err = gcexportdata.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return gcexportdata.Read(data, p.Fset, p.imported, path)
}
