package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// fromAddress follows the func that a load reads.
func (a *Analysis) fromAddress(address ssa.Value, t trail) {
	switch address := address.(type) {
	case *ssa.Alloc:
		a.fromStores(variableAccesses(address), pointee(address), t)
	case *ssa.FreeVar:
		fn := address.Parent()
		if fn.Parent() == nil { // a method value's receiver
			a.fromAnywhere(pointee(address), t)
			return
		}
		for _, instr := range *fn.Referrers() {
			if closure, ok := instr.(*ssa.MakeClosure); ok {
				a.fromAddress(closure.Bindings[slices.Index(fn.FreeVars, address)], t)
			}
		}
	case *ssa.Global:
		if c := (cell{global: address}); !a.want(address.Pkg.Pkg) && firstVisit(a.seenCell, c, t) {
			a.fromStores(a.accesses[c], pointee(address), t)
			a.fromLibrary(address.Pkg.Pkg, pointee(address), t)
		}
	case *ssa.FieldAddr:
		a.fromField(fieldOf(pointee(address.X), address.Field), t)
	default:
		a.fromAnywhere(pointee(address), t)
	}
}

// variableAccesses lists what uses a local variable's address, in the closures that capture it too.
func variableAccesses(address ssa.Value) (accesses []ssa.Instruction) {
	for _, instr := range *address.Referrers() {
		closure, ok := instr.(*ssa.MakeClosure)
		if !ok || code(closure).Parent() == nil {
			accesses = append(accesses, instr)
			continue
		}
		accesses = append(accesses, variableAccesses(code(closure).FreeVars[slices.Index(closure.Bindings, address)])...)
	}
	return accesses
}

func (a *Analysis) fromField(f *types.Var, t trail) {
	if c := a.fieldCell(f); firstVisit(a.seenCell, c, t.uncertain()) {
		a.wantMentions(f.Type())
		a.fromStores(a.accesses[c], f.Type(), t.uncertain())
	}
	a.want(f.Pkg())
	a.fromLibrary(f.Pkg(), f.Type(), t)
}

// fromLibrary follows a field or a variable of the standard library, which may
// hold any func that the program gave it, or one of its own.
func (a *Analysis) fromLibrary(pkg *types.Package, held types.Type, t trail) {
	if a.scope[pkg] || a.config.MayJoin(pkg) {
		return
	}
	a.fromAnywhere(held, t)
	a.Declaring = append(a.Declaring, pkg)
	for _, name := range pkg.Scope().Names() {
		if f, ok := pkg.Scope().Lookup(name).(*types.Func); ok && types.Identical(f.Type(), held.Underlying()) {
			if fn := a.prog.FuncValue(f); fn != nil && !slices.Contains(a.Library, fn) {
				a.Library = append(a.Library, fn)
			}
		}
	}
}

// fromStores follows what is stored in a place that holds a func, given all uses of its address.
func (a *Analysis) fromStores(accesses []ssa.Instruction, held types.Type, t trail) {
	var stored []use
	for _, instr := range accesses {
		_, isRef := instr.(*ssa.DebugRef)
		if store, ok := instr.(*ssa.Store); ok && isFunc(store.Val.Type()) {
			stored = append(stored, use{store.Val, store.Parent()})
		} else if !isRef && loadedFrom(instr) == nil { // the address escapes
			t = t.uncertain()
			a.fromAnywhere(held, t)
		}
	}
	a.fromOneOf(stored, t)
}
