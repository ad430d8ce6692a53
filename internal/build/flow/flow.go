// Package flow finds the func values that can reach a launch, or a call inside
// a kernel. It follows each backwards from there, through variables, fields,
// parameters and results. Where it loses the trail, as at a slice's element, it
// takes every func value of that signature.
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
)

// Config says what to analyse.
type Config struct {
	// Scope is the packages whose code is searched. They are built.
	Scope []*ssa.Package
	// MayJoin reports whether a package could be added to the scope.
	MayJoin func(*types.Package) bool
	// Launcher is a package whose exported functions are known to run the func
	// values that they get on a device. It may be nil.
	Launcher *types.Package
}

// Made is an expression that makes a func value, in one instance of its function.
type Made struct {
	Expr ast.Expr
	In   *ssa.Function
	Func *ssa.Function // the value's code
	Goal
}

// Goal is where a value goes.
type Goal struct {
	// Kind is that of the launch whose body it is, or ir.NoLaunch for a value that a kernel calls.
	Kind ir.LaunchKind
	// Launch is the call that is certain to get the value, or nil if it only might.
	Launch ssa.CallInstruction
}

// Analysis follows values as it is asked to.
type Analysis struct {
	// Wanted lists packages outside the scope that a func value may come from.
	// The analysis is complete only once it is run with them.
	Wanted []*types.Package
	// Declaring lists other packages whose types were searched. Only their source has them all.
	Declaring []*types.Package
	// Library lists functions that a package which cannot be rewritten may itself have made func values of.
	Library []*ssa.Function

	index
	prog        *ssa.Program
	config      Config
	scope       map[*types.Package]bool
	canonicals  typeutil.Map
	seenForeign map[crossing]bool
	seenKernel  map[*ssa.Function]bool
	seenType    map[trailOf[types.Type]]bool
	seenCell    map[trailOf[cell]]bool
	seenUse     map[trailOf[use]]bool
	work        []func()
	found       []Made
}

// trail is the state of the walk from a goal.
type trail struct {
	Goal
	// returned is set after a function's result. The function's other callers
	// may pass it arguments that are not for this goal.
	returned bool
}

func (t trail) uncertain() trail { return trail{Goal: Goal{Kind: t.Kind}} }

// trailOf is a key for visiting something once in each state, whichever launch is the goal.
type trailOf[T comparable] struct {
	at                T
	kind              ir.LaunchKind
	certain, returned bool
}

func firstVisit[T comparable](seen map[trailOf[T]]bool, at T, t trail) bool {
	key := trailOf[T]{at, t.Kind, t.Launch != nil, t.returned}
	first := !seen[key]
	seen[key] = true
	return first
}

// New indexes the code in scope.
func New(prog *ssa.Program, config Config) *Analysis {
	a := &Analysis{prog: prog, config: config, scope: map[*types.Package]bool{},
		seenForeign: map[crossing]bool{}, seenKernel: map[*ssa.Function]bool{},
		seenType: map[trailOf[types.Type]]bool{}, seenCell: map[trailOf[cell]]bool{}, seenUse: map[trailOf[use]]bool{},
		index: index{funcs: map[*ssa.Function]bool{}, calls: map[*ssa.Function][]ssa.CallInstruction{},
			invokes: map[string][]ssa.CallInstruction{}, asValue: map[*ssa.Function]bool{}, made: map[types.Type][]use{},
			accesses: map[cell][]ssa.Instruction{}, mentions: map[use][]*ssa.DebugRef{}}}
	for _, pkg := range config.Scope {
		a.scope[pkg.Pkg] = true
	}
	for _, pkg := range config.Scope {
		a.indexPackage(pkg)
	}
	return a
}

// Launch follows what is passed as a launch method's body.
func (a *Analysis) Launch(method *ssa.Function, kind ir.LaunchKind) {
	params := Parts(method.Signature)
	body := slices.IndexFunc(params, isFunc)
	for _, call := range a.calls[method] {
		a.follow(use{call.Common().Args[1+body], call.Parent()}, trail{Goal: Goal{kind, call}})
	}
	a.fromUnknownCallers(method, 1+body, params[body], trail{Goal: Goal{Kind: kind}})
}

// Kernel follows the func values that device code reads from memory. Any other
// that it uses is made on the device, or is a capture and is followed already.
func (a *Analysis) Kernel(fn *ssa.Function) {
	if a.seenKernel[fn] {
		return
	}
	a.seenKernel[fn] = true
	for instr := range ssawalk.Instructions(fn) {
		switch loadedFrom(instr).(type) {
		case *ssa.Alloc, *ssa.FreeVar:
			continue
		}
		switch instr := instr.(type) {
		case *ssa.Extract:
			if _, isCall := instr.Tuple.(*ssa.Call); isCall {
				continue
			}
		case *ssa.UnOp, *ssa.Field, *ssa.Index, *ssa.Lookup, *ssa.TypeAssert:
		default:
			continue
		}
		if v := instr.(ssa.Value); isFunc(v.Type()) {
			a.want(home(fn)) // it may keep a table of its own
			a.follow(use{v, fn}, trail{Goal: Goal{Kind: ir.NoLaunch}})
		}
	}
	for _, inner := range fn.AnonFuncs {
		a.Kernel(inner)
	}
}

// Found returns what has been found since the last call. An expression may come
// again with another goal.
func (a *Analysis) Found() []Made {
	for len(a.work) > 0 {
		step := a.work[0]
		a.work = a.work[1:]
		step()
	}
	found := a.found
	a.found = nil
	return found
}

func (a *Analysis) follow(u use, t trail) {
	if firstVisit(a.seenUse, u, t) {
		a.work = append(a.work, func() { a.step(u, t) })
	}
}

func (a *Analysis) step(u use, t trail) {
	switch v := u.value.(type) {
	case *ssa.Const:
	case *ssa.Function, *ssa.MakeClosure:
		a.reached(u, t)
	case *ssa.ChangeType:
		a.follow(use{v.X, u.in}, t)
	case *ssa.Phi:
		for _, edge := range v.Edges {
			a.follow(use{edge, u.in}, t.uncertain())
		}
	case *ssa.Parameter:
		a.fromCallers(v, t)
	case *ssa.Call:
		if isLibraryClosure(v) {
			a.reachedLibraryClosure(u, t)
		} else {
			a.fromResult(v, 0, v.Type(), t)
		}
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			a.fromResult(call, v.Index, v.Type(), t)
		} else {
			a.fromAnywhere(v.Type(), t)
		}
	case *ssa.Field:
		a.fromField(fieldOf(v.X.Type(), v.Field), t)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			a.fromAddress(v.X, t)
		} else {
			a.fromAnywhere(v.Type(), t)
		}
	default:
		a.fromAnywhere(v.Type(), t)
	}
}

// reached records where a func value is made, and goes on to the funcs that it captures.
func (a *Analysis) reached(u use, t trail) {
	for _, ref := range a.mentions[u] {
		a.found = append(a.found, Made{ref.Expr, u.in, code(u.value), t.Goal})
	}
	closure, ok := u.value.(*ssa.MakeClosure)
	if !ok {
		return
	}
	t.Kind = ir.NoLaunch
	for _, capture := range closure.Bindings {
		if isFunc(capture.Type()) { // a method value's receiver
			a.follow(use{capture, u.in}, t.uncertain())
		} else if p, ok := capture.Type().Underlying().(*types.Pointer); ok && isFunc(p.Elem()) {
			a.fromAddress(capture, t)
		}
	}
}

func (a *Analysis) fromCallers(p *ssa.Parameter, t trail) {
	fn := p.Parent()
	if t.returned || isCalled(p) {
		t = t.uncertain() // a helper that also calls the func itself may be choosing between host and device
	}
	i := slices.Index(fn.Params, p)
	launches := fn.Object() != nil && fn.Object().Exported() && fn.Object().Pkg() == a.config.Launcher
	for _, call := range a.calls[fn] {
		if launches {
			t = trail{Goal: Goal{t.Kind, call}}
		}
		a.follow(use{call.Common().Args[i], call.Parent()}, t)
	}
	a.fromUnknownCallers(fn, i, p.Type(), t.uncertain())
}

func isCalled(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(instr ssa.Instruction) bool {
		call, ok := instr.(ssa.CallInstruction)
		return ok && call.Common().Value == v
	})
}

// fromUnknownCallers follows parameter i into calls of func values and of interfaces' methods.
func (a *Analysis) fromUnknownCallers(fn *ssa.Function, i int, param types.Type, t trail) {
	isMethod := fn.Signature.Recv() != nil
	if a.asValue[fn] || isMethod && i == 0 {
		a.fromAnywhere(param, t)
	} else if isMethod {
		a.wantInvokers(fn)
		for _, call := range a.invokes[fn.Object().Name()] {
			if types.Identical(call.Common().Signature(), fn.Signature) {
				a.follow(use{call.Common().Args[i-1], call.Parent()}, t)
			}
		}
	}
}

func (a *Analysis) fromResult(call *ssa.Call, i int, result types.Type, t trail) {
	callee := call.Call.StaticCallee()
	if callee != nil && !a.funcs[callee] && a.want(home(callee)) {
		return
	}
	if callee == nil || !a.funcs[callee] || len(callee.Blocks) == 0 {
		a.fromAnywhere(result, t)
		return
	}
	var results []use
	for instr := range ssawalk.Instructions(callee) {
		if ret, ok := instr.(*ssa.Return); ok {
			results = append(results, use{ret.Results[i], callee})
		}
	}
	t.returned = true
	a.fromOneOf(results, t)
}

// fromOneOf follows alternatives. The goal stays certain if all others are nil.
func (a *Analysis) fromOneOf(uses []use, t trail) {
	uses = slices.DeleteFunc(uses, func(u use) bool { _, isNil := u.value.(*ssa.Const); return isNil })
	if len(uses) > 1 {
		t = t.uncertain()
	}
	for _, u := range uses {
		a.follow(u, t)
	}
}

func (a *Analysis) fromAnywhere(funcType types.Type, t trail) {
	signature, t := a.canonical(funcType), t.uncertain()
	if firstVisit(a.seenType, signature, t) {
		a.wantMentions(signature)
		for _, u := range a.made[signature] {
			a.follow(u, t)
		}
	}
}
