package build

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/flow"
	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/build/rewrite"
	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
)

// algo launches the func values that it is given.
const algo = Module + "/algo"

// launches lists Queue's launch methods in the order in which they are followed.
var launches = []struct {
	name string
	kind ir.LaunchKind
}{{"ForGroups", ir.ForGroups}, {"For", ir.For1}, {"For2", ir.For2}, {"For3", ir.For3}}

// unit is the device code of one root, and the edits that bind it.
type unit struct {
	*root
	*frontend.Unit
	prog     *load.Program
	sites    *rewrite.Sites
	flow     *flow.Analysis
	compiler *frontend.Compiler

	values    []*value
	byID      map[uint64]*value
	bound     map[*rewrite.Site]error
	kernels   map[*ssa.Function]bool // the literals that are certain to be launched
	methods   []*frontend.Func       // those that interfaces may call
	declared  map[token.Pos]uint64   // the IDs of local types
	selectors map[selection]bool
	edits     rewrite.Edits
}

type selection struct {
	key uint64
	of  types.Type
}

// value is the func values that one site makes, in one instance of its function.
type value struct {
	site     *rewrite.Site
	id       uint64
	fn, in   *ssa.Function // its code, and the function that makes it
	typeArgs []types.Type
	goals    []flow.Goal
	code     *frontend.Func
	err      error // why it has no code
}

// isAlgos reports whether package algo itself makes the value.
func (v *value) isAlgos() bool {
	return v.site.Source.Path() == algo && !gocmd.IsTestFile(v.site.File())
}

// findUnit returns nil if the root turns out to need source that prog lacks.
func findUnit(ctx context.Context, prog *load.Program, sites *rewrite.Sites, r *root) (*unit, error) {
	for {
		u := &unit{
			root: r, prog: prog, sites: sites, edits: rewrite.Edits{},
			byID: map[uint64]*value{}, bound: map[*rewrite.Site]error{}, kernels: map[*ssa.Function]bool{},
			declared: map[token.Pos]uint64{}, selectors: map[selection]bool{},
		}
		u.start()
		for u.grow() {
		}
		for _, pkg := range u.flow.Wanted {
			r.widen(u.listed(pkg))
		}
		for _, pkg := range u.flow.Declaring {
			u.Missing = append(u.Missing, pkg.Path())
		}
		for _, path := range u.Missing {
			r.sources[r.byPath[path]] = true
		}
		if changed, err := u.avoidAssembly(ctx); changed || err != nil {
			return nil, err
		}
		if slices.ContainsFunc(r.deps, func(p *gocmd.Package) bool { return r.sources[p] && prog.Sources[p] == nil }) {
			return nil, nil
		}
		if len(u.flow.Wanted) == 0 {
			return u, nil
		}
	}
}

// avoidAssembly turns to the portable view of each package whose assembly a kernel calls, and reports whether one is new.
func (u *unit) avoidAssembly(ctx context.Context) (changed bool, err error) {
	for _, path := range u.Assembly {
		isNew, err := u.prog.UsePortable(ctx, u.byPath[path])
		if err != nil {
			return false, err
		}
		changed = changed || isNew
	}
	for _, p := range u.prog.Deps(u.root.Package) { // those views may import more
		if u.byPath[p.Path()] == nil {
			u.byPath[p.Path()], u.deps, changed = p, append(u.deps, p), true
		}
	}
	return changed, nil
}

// listed returns the root's package with those types, or nil.
func (u *unit) listed(pkg *types.Package) *gocmd.Package {
	if pkg == nil {
		return nil
	}
	return u.byPath[pkg.Path()]
}

func (u *unit) isStd(pkg *types.Package) bool {
	p := u.listed(pkg)
	return p != nil && p.Standard
}

func (u *unit) start() {
	config := flow.Config{MayJoin: func(pkg *types.Package) bool { return u.mayRewrite(u.listed(pkg)) }}
	for _, p := range u.deps {
		if u.scope[p] {
			u.prog.Sources[p].SSA.Build()
			config.Scope = append(config.Scope, u.prog.Sources[p].SSA)
		}
	}
	if src := u.prog.Sources[u.byPath[algo]]; src != nil {
		config.Launcher = src.Types
	}
	u.flow = flow.New(u.prog.SSA, config)
	library := u.prog.Sources[u.byPath[Module]].Types
	queue := types.NewPointer(library.Scope().Lookup("Queue").Type())
	for _, launch := range launches {
		u.flow.Launch(u.prog.SSA.LookupMethod(queue, library, launch.name), launch.kind)
	}
	u.compiler = frontend.New(u.prog.SSA, frontend.Config{
		Source: sourceIn(u.prog), Std: u.isStd, Test: u.test, File: recordedName(u.prog.Command, u.deps),
		Declare: u.declare, Boxed: u.flow.Boxed,
	})
	// A type that is declared in a generic function is named after the instance, wherever it goes.
	for fn := range u.flow.Funcs() {
		u.compiler.NoteInstance(fn)
	}
}

func sourceIn(prog *load.Program) func(*types.Package) *frontend.Source {
	return func(pkg *types.Package) *frontend.Source {
		if s := prog.Source(pkg); s != nil {
			return &frontend.Source{Files: s.Syntax, Info: s.Info, Unlike: s.Unlike}
		}
		return nil
	}
}

// grow compiles what has been found, and follows the func values and interfaces
// that the new code calls. It reports whether there may be more to find.
func (u *unit) grow() bool {
	count := func() int { return len(u.values) + len(u.methods) + len(u.flow.Library) }
	before := count()
	found := u.flow.Found()
	for _, made := range found {
		if made.Launch != nil && made.Func.Parent() != nil && made.Kind != ir.NoLaunch {
			u.kernels[made.Func] = true
		}
	}
	for _, made := range found {
		if !u.insideKernel(made.In) {
			u.add(made)
		}
	}
	if u.Unit != nil {
		for _, selector := range u.Selectors {
			u.addMethods(selector)
		}
		if count() == before {
			return false
		}
	}
	roots := slices.Clone(u.methods)
	for _, fn := range u.flow.Library {
		roots = append(roots, u.compiler.Value(fn, abi.NameID(fn.String())))
	}
	for _, v := range u.values {
		if v.err == nil {
			roots = append(roots, v.code)
		}
	}
	u.Unit = u.compiler.Reach(roots...)
	for _, f := range u.Funcs {
		if f.Source != nil {
			u.flow.Kernel(f.Source)
		}
	}
	return true
}

// insideKernel reports whether fn is part of a kernel's own text. A func value
// that is made there needs no binding, which would only slow the host device.
func (u *unit) insideKernel(fn *ssa.Function) bool {
	return fn != nil && (u.kernels[fn] || u.insideKernel(fn.Parent()))
}

func (u *unit) addMethods(selector frontend.Selector) {
	if key := (selection{selector.Key, selector.Interface}); !u.selectors[key] && !selector.Local {
		u.selectors[key] = true
		for _, t := range u.flow.Dynamic(selector.Interface) {
			if method := u.compiler.Method(t, selector); method != nil {
				u.methods = append(u.methods, method)
				u.flow.Receiver(t)
			}
		}
	}
}

func (u *unit) add(made flow.Made) {
	outer := ssawalk.Enclosing(made.In)
	src := u.prog.Source(cmp.Or(outer.Origin(), outer).Pkg.Pkg)
	site := u.sites.At(src, made.Expr)
	if site == nil || !u.mayEdit(src, site.File()) {
		return
	}
	id := site.ID
	for _, t := range outer.TypeArgs() {
		id = abi.Instance(id, u.compiler.TypeWord(t))
	}
	v := u.byID[id]
	switch {
	case v == nil:
		v = &value{site: site, id: id, fn: made.Func, in: made.In, typeArgs: outer.TypeArgs()}
		u.values, u.byID[id] = append(u.values, v), v
		if v.err = cmp.Or(v.checkReceiver(), u.bind(site)); v.err == nil {
			v.code = u.compiler.Value(made.Func, id)
		}
	case v.site != site || !slices.EqualFunc(v.typeArgs, outer.TypeArgs(), types.Identical):
		v.err = fmt.Errorf("%s has two instances whose type arguments cannot be told apart at run time; "+
			"give each a name at package level", outer.Name())
	}
	v.goals = append(v.goals, made.Goal)
}

// mayEdit reports whether one of a package's files can be made to import offload.
func (u *unit) mayEdit(src *load.Source, file string) bool {
	return !src.Standard && (!u.library[src.Package] || gocmd.IsTestFile(file))
}

// declare has the running program tell a local type from others of its name. It returns the ID, or 0 if it cannot.
func (u *unit) declare(obj *types.TypeName) uint64 {
	id, known := u.declared[obj.Pos()]
	if src := u.prog.Source(obj.Pkg()); !known && src != nil {
		if local := u.sites.LocalType(src, obj.Pos()); local != nil && u.mayEdit(src, local.File) {
			id = local.ID
			u.edits.Add(local.Edits)
		}
		u.declared[obj.Pos()] = id
	}
	return id
}

// checkReceiver checks a method value whose operand has a type parameter's type.
// The closure holds that operand as it is, so it must be the method's receiver.
func (v *value) checkReceiver() error {
	if method := v.site.Method(); method != nil {
		param, ok := types.Unalias(method.Recv()).(*types.TypeParam)
		if ok && !types.Identical(v.typeArgs[param.Index()], v.fn.FreeVars[0].Type()) {
			return fmt.Errorf("%s only inherits the method %s, so a type parameter cannot give it to a kernel; "+
				"call it in a func literal", v.typeArgs[param.Index()], method.Obj().Name())
		}
	}
	return nil
}

func (u *unit) bind(site *rewrite.Site) error {
	if err, done := u.bound[site]; done {
		return err
	}
	var captures []frontend.Capture
	if literal, ok := site.Expr.(*ast.FuncLit); ok {
		captures = u.compiler.Captures(site.Source.Types, literal)
	}
	edits, err := site.Bind(captures)
	u.bound[site] = err
	if err == nil {
		u.edits.Add(edits)
	}
	return err
}

// pack leaves out a value whose ID turned out to be ambiguous.
func (u *unit) pack() (*abi.Contents, error) {
	if err := u.compiler.Err(); err != nil {
		return nil, err
	}
	var funcs []*ir.Func
	for _, f := range u.Funcs {
		if v := u.byID[f.ID]; v == nil || v.err == nil {
			funcs = append(funcs, f.IR)
		}
	}
	return abi.Pack(funcs)
}
