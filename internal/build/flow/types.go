package flow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/sickle/sickle/internal/ir"
)

// isOutside reports whether a package is not in scope, but could join it.
func (a *Analysis) isOutside(pkg *types.Package) bool {
	return pkg != nil && !a.scope[pkg] && a.config.MayJoin(pkg)
}

// want asks for a package to join the scope, and reports whether it will.
func (a *Analysis) want(pkg *types.Package) bool {
	if !a.isOutside(pkg) {
		return false
	}
	if !slices.Contains(a.Wanted, pkg) {
		a.Wanted = append(a.Wanted, pkg)
	}
	return true
}

// wantMentions asks for the packages that the code in scope may get a value of type t from.
func (a *Analysis) wantMentions(t types.Type) {
	t = t.Underlying()
	wanted, _ := t.(*types.Interface)
	a.wantWhere(func(u types.Type) bool {
		isSubtype := wanted != nil && !wanted.Empty() && types.IsInterface(u) && types.Implements(u, wanted)
		return isSubtype || types.Identical(u, t)
	})
}

// wantInvokers asks for the packages that may call a method through an interface.
func (a *Analysis) wantInvokers(method *ssa.Function) {
	isAlike := func(m *types.Func) bool { // its types may be a constraint's parameters
		return m.Name() == method.Object().Name() && m.Signature().Params().Len() == method.Signature.Params().Len()
	}
	a.wantWhere(func(u types.Type) bool {
		methods, ok := u.(*types.Interface)
		return ok && slices.ContainsFunc(slices.Collect(methods.Methods()), isAlike)
	})
}

// wantWhere asks for the packages with which the code in scope may exchange a value whose underlying type matches.
func (a *Analysis) wantWhere(matches func(types.Type) bool) {
	for _, c := range a.foreign {
		if slices.Contains(a.Wanted, c.pkg) {
			continue
		}
		seen := map[types.Type]bool{}
		var mentions func(types.Type) bool
		mentions = func(u types.Type) bool {
			u = u.Underlying()
			if seen[u] {
				return false
			}
			seen[u] = true
			return matches(u) || slices.ContainsFunc(Parts(u), mentions)
		}
		if mentions(c.typ) {
			a.want(c.pkg)
		}
	}
}

// Parts lists the types that t's own spelling holds.
func Parts(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case interface{ TypeArgs() *types.TypeList }:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type())
		}
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				parts = append(parts, v.Type())
			}
		}
	case *types.Interface:
		for m := range t.ExplicitMethods() {
			parts = append(parts, m.Type())
		}
		parts = slices.AppendSeq(parts, t.EmbeddedTypes())
	}
	return parts
}

// Boxed yields the types that the code in scope puts in interfaces, some more than once.
func (a *Analysis) Boxed(yield func(types.Type) bool) {
	for _, box := range a.boxed {
		if !yield(box.X.Type()) {
			return
		}
	}
}

// Dynamic lists the types that the host may put in an interface of type t: those
// that the code in scope converts to an interface, and those that the standard
// library does on its behalf.
func (a *Analysis) Dynamic(t types.Type) (dynamic []types.Type) {
	wanted := t.Underlying().(*types.Interface)
	var seen typeutil.Map
	add := func(u types.Type) {
		if !types.IsInterface(u) && types.Implements(u, wanted) && seen.Set(u, true) == nil {
			dynamic = append(dynamic, u)
		}
	}
	for _, box := range a.boxed {
		// What becomes an any is mostly on its way to fmt, and seldom to an interface with methods.
		if wanted.Empty() || !box.Type().Underlying().(*types.Interface).Empty() || a.declares(box.X.Type()) {
			add(box.X.Type())
		}
	}
	if !wanted.Empty() && !types.Identical(t, errorType) { // every package has those
		a.wantMentions(t)
		for _, pkg := range a.libraryMakers(wanted) {
			a.declared(pkg, wanted, add)
		}
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		// As image makes values of image.Image.
		if pkg := named.Obj().Pkg(); !a.want(pkg) && !a.scope[pkg] {
			a.declared(pkg, wanted, add)
		}
		return dynamic
	}
	errorMakers := []*ssa.Package{a.prog.ImportedPackage("errors")}
	if fmt := a.prog.ImportedPackage("fmt"); fmt != nil && a.calls[fmt.Func("Errorf")] != nil {
		errorMakers = append(errorMakers, fmt)
	}
	for _, pkg := range errorMakers {
		a.declared(pkg.Pkg, errorType.Underlying().(*types.Interface), add)
	}
	return dynamic
}

// libraryMakers lists the standard packages that the code in scope gets such an
// interface from, as it gets a hash.Hash32 from hash/fnv.
func (a *Analysis) libraryMakers(wanted *types.Interface) (makers []*types.Package) {
	for callee := range a.calls {
		pkg := home(callee)
		if pkg == nil || a.scope[pkg] || a.config.MayJoin(pkg) || slices.Contains(makers, pkg) {
			continue
		}
		if slices.ContainsFunc(slices.Collect(callee.Signature.Results().Variables()), func(result *types.Var) bool {
			return types.IsInterface(result.Type()) && types.Implements(result.Type(), wanted)
		}) {
			makers = append(makers, pkg)
		}
	}
	slices.SortFunc(makers, func(p, q *types.Package) int { return strings.Compare(p.Path(), q.Path()) })
	return makers
}

var errorType = types.Universe.Lookup("error").Type()

// declared yields those of a package's types, and of pointers to them, that have an interface's methods.
func (a *Analysis) declared(pkg *types.Package, methods *types.Interface, yield func(types.Type)) {
	a.Declaring = append(a.Declaring, pkg)
	for _, name := range pkg.Scope().Names() {
		obj, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok {
			continue
		}
		if named, ok := obj.Type().(*types.Named); ok && named.TypeParams().Len() == 0 {
			for _, t := range []types.Type{named, types.NewPointer(named)} {
				if types.Implements(t, methods) {
					yield(t)
				}
			}
		}
	}
}

// declares reports whether t, or what it points to, is a named type of the user's.
func (a *Analysis) declares(t types.Type) bool {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && (a.scope[named.Obj().Pkg()] || a.config.MayJoin(named.Obj().Pkg()))
}

// Receiver follows the func values that an interface of dynamic type t may hold.
func (a *Analysis) Receiver(t types.Type) {
	if isFunc(t) {
		a.fromAnywhere(t, trail{Goal: Goal{Kind: ir.NoLaunch}})
	}
}
