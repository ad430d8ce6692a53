package flow

import (
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/ssawalk"
)

// use is a value in a function. A func that captures nothing is a constant, so
// the value alone does not say where in the source it is.
type use struct {
	value ssa.Value
	in    *ssa.Function
}

// cell is a package variable, or all the fields that have one name and type.
type cell struct {
	global *ssa.Global
	field  string
	typ    types.Type // canonical
}

// index holds what the backward flow looks up, for the code in scope.
type index struct {
	funcs    map[*ssa.Function]bool
	calls    map[*ssa.Function][]ssa.CallInstruction
	invokes  map[string][]ssa.CallInstruction // by the method's name
	asValue  map[*ssa.Function]bool           // called from places that cannot be known
	made     map[types.Type][]use             // every func value, by its canonical signature
	accesses map[cell][]ssa.Instruction       // of cells that hold funcs
	mentions map[use][]*ssa.DebugRef
	boxed    []*ssa.MakeInterface
	foreign  []crossing
}

// crossing is a place where values pass between the scope and a package that could join it.
type crossing struct {
	pkg *types.Package
	typ types.Type // of a parameter, a result or a variable, or that which is asserted of one
}

// Funcs yields the functions in scope, and their instances, in no order.
func (a *Analysis) Funcs() iter.Seq[*ssa.Function] { return maps.Keys(a.funcs) }

func (a *Analysis) indexPackage(pkg *ssa.Package) {
	for _, name := range slices.Sorted(maps.Keys(pkg.Members)) {
		switch m := pkg.Members[name].(type) {
		case *ssa.Function:
			a.indexFunc(m)
		case *ssa.Type:
			if named, ok := m.Type().(*types.Named); ok {
				for method := range named.Methods() {
					a.indexFunc(a.prog.FuncValue(method))
				}
			}
		}
	}
}

// home is the package whose source holds fn. It is nil for a wrapper.
func home(fn *ssa.Function) *types.Package {
	fn = ssawalk.Enclosing(fn)
	if fn.Origin() != nil && fn.Origin().Pkg != nil {
		fn = fn.Origin()
	}
	switch {
	case fn.Pkg != nil:
		return fn.Pkg.Pkg
	case len(fn.Blocks) == 0 && fn.Object() != nil:
		return fn.Object().Pkg()
	}
	return nil
}

func (a *Analysis) indexFunc(fn *ssa.Function) {
	if fn == nil || a.funcs[fn] || fn.TypeParams().Len() > len(fn.TypeArgs()) {
		return
	}
	if pkg := home(fn); pkg != nil && !a.scope[pkg] {
		a.noteForeignFunc(pkg, fn.Signature)
		if origin := fn.Origin(); origin != nil { // which has the constraints
			a.noteForeignFunc(pkg, origin.Signature)
		}
		return
	}
	a.funcs[fn] = true
	var operands []*ssa.Value
	for instr := range ssawalk.Instructions(fn) {
		if ref, ok := instr.(*ssa.DebugRef); ok {
			if isMade(ref.X) || isLibraryClosure(ref.X) {
				a.mentions[use{ref.X, fn}] = append(a.mentions[use{ref.X, fn}], ref)
			}
			continue
		}
		if call, ok := instr.(*ssa.Call); ok && isLibraryClosure(call) {
			signature := a.canonical(call.Type())
			a.made[signature] = append(a.made[signature], use{call, fn})
		}
		callee := a.indexInstruction(instr)
		for _, operand := range instr.Operands(operands[:0]) {
			a.indexOperand(instr, *operand, operand == callee)
		}
	}
}

// indexInstruction returns the operand that instr only calls or makes a closure of, if any.
func (a *Analysis) indexInstruction(instr ssa.Instruction) *ssa.Value {
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		call := instr.Common()
		if call.IsInvoke() {
			a.invokes[call.Method.Name()] = append(a.invokes[call.Method.Name()], instr)
		} else if callee := call.StaticCallee(); callee != nil {
			a.calls[callee] = append(a.calls[callee], instr)
		}
		return &call.Value
	case *ssa.MakeClosure:
		return &instr.Fn
	case *ssa.MakeInterface:
		a.boxed = append(a.boxed, instr)
		a.indexMethods(instr.X.Type())
	case *ssa.TypeAssert:
		a.noteForeign(supplier(instr.X), instr.AssertedType)
	}
	return nil
}

// supplier is the package whose function or variable v is, or is a part of, if that is plain to see.
func supplier(v ssa.Value) *types.Package {
	switch v := v.(type) {
	case *ssa.Global:
		return v.Pkg.Pkg
	case *ssa.Call:
		if v.Call.IsInvoke() {
			return v.Call.Method.Pkg()
		} else if callee := v.Call.StaticCallee(); callee != nil {
			return home(callee)
		}
	case *ssa.Extract, *ssa.UnOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup, *ssa.Next, *ssa.Range:
		return supplier(*v.(ssa.Instruction).Operands(nil)[0])
	}
	return nil
}

// indexMethods finds the methods, and the instances of them, that only an interface may call.
func (a *Analysis) indexMethods(t types.Type) {
	for selection := range a.prog.MethodSets.MethodSet(t).Methods() {
		method := selection.Obj().(*types.Func)
		if method.Origin() != method && a.scope[method.Pkg()] {
			a.indexFunc(a.prog.MethodValue(selection))
		}
		if method.Exported() {
			a.noteForeignFunc(method.Pkg(), method.Signature())
		}
	}
}

func (a *Analysis) indexOperand(instr ssa.Instruction, v ssa.Value, onlyCalled bool) {
	switch v := v.(type) {
	case *ssa.Function:
		a.indexFunc(v)
	case *ssa.Global:
		a.noteForeign(v.Pkg.Pkg, v.Type())
	}
	if isMade(v) && !onlyCalled {
		a.asValue[code(v)] = true
		signature := a.canonical(v.Type())
		a.made[signature] = append(a.made[signature], use{v, instr.Parent()})
	}
	if c, ok := a.cellAt(v); ok {
		a.accesses[c] = append(a.accesses[c], instr)
	}
}

func (a *Analysis) noteForeignFunc(pkg *types.Package, signature *types.Signature) {
	if !a.isOutside(pkg) {
		return
	}
	for _, t := range Parts(signature) {
		a.noteForeign(pkg, t)
	}
	if receiver := signature.Recv(); receiver != nil {
		a.noteForeign(pkg, receiver.Type())
	}
}

func (a *Analysis) noteForeign(pkg *types.Package, t types.Type) {
	if c := (crossing{pkg, t}); a.isOutside(pkg) && !a.seenForeign[c] {
		a.seenForeign[c] = true
		a.foreign = append(a.foreign, c)
	}
}

// cellAt returns the cell that an address names, if that holds a func.
func (a *Analysis) cellAt(address ssa.Value) (cell, bool) {
	switch address := address.(type) {
	case *ssa.Global:
		return cell{global: address}, isFunc(pointee(address))
	case *ssa.FieldAddr:
		if f := fieldOf(pointee(address.X), address.Field); isFunc(f.Type()) {
			return a.fieldCell(f), true
		}
	}
	return cell{}, false
}

// fieldCell ignores the struct's type, which a conversion can change.
func (a *Analysis) fieldCell(f *types.Var) cell {
	return cell{field: f.Name(), typ: a.canonical(f.Type())}
}

// canonical returns one type for all whose underlying types are identical.
func (a *Analysis) canonical(t types.Type) types.Type {
	t = t.Underlying()
	if c, ok := a.canonicals.At(t).(types.Type); ok {
		return c
	}
	a.canonicals.Set(t, t)
	return t
}

// isMade reports whether v makes a func value.
func isMade(v ssa.Value) bool { return code(v) != nil }

// code is the function of the func value that v makes, or nil.
func code(v ssa.Value) *ssa.Function {
	if closure, ok := v.(*ssa.MakeClosure); ok {
		v = closure.Fn
	}
	fn, _ := v.(*ssa.Function)
	return fn
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// loadedFrom returns the address that instr loads, or nil.
func loadedFrom(instr ssa.Instruction) ssa.Value {
	if op, ok := instr.(*ssa.UnOp); ok && op.Op == token.MUL {
		return op.X
	}
	return nil
}

func pointee(v ssa.Value) types.Type { return v.Type().Underlying().(*types.Pointer).Elem() }

func fieldOf(t types.Type, i int) *types.Var { return t.Underlying().(*types.Struct).Field(i) }

// IsCalledFrom reports whether static calls lead to fn from an init function, or from a package that matches.
func (a *Analysis) IsCalledFrom(fn *ssa.Function, matches func(*types.Package) bool) bool {
	callers, seen := []*ssa.Function{ssawalk.Enclosing(fn)}, map[*ssa.Function]bool{ssawalk.Enclosing(fn): true}
	for i := 0; i < len(callers); i++ {
		if callers[i].Synthetic == "package initializer" || matches(home(callers[i])) {
			return true
		}
		for _, call := range a.calls[callers[i]] {
			if caller := ssawalk.Enclosing(call.Parent()); !seen[caller] {
				seen[caller] = true
				callers = append(callers, caller)
			}
		}
	}
	return false
}
