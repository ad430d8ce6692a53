package frontend

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
)

// maxFuncs bounds the functions that one root can reach.
const maxFuncs = 10000

// Unit is some functions and all that they reach.
type Unit struct {
	Funcs       []*Func               // the roots first
	Globals     map[string]*types.Var // by the symbol that [ir.OpGlobal] names
	Selectors   []Selector            // Funcs has them for the types that kernels put in interfaces
	Diagnostics []Diagnostic
	// Missing lists packages whose source is needed. Unless it is empty the unit
	// is incomplete: load them, and start again with a new compiler.
	Missing []string
	// Assembly lists packages with functions that are called, and have no Go body.
	Assembly []string
}

// Diagnostic is code that cannot run on a device.
type Diagnostic struct {
	Reason string // a whole clause: "a kernel cannot start a goroutine"
	Advice string // what to write instead; may be empty
	// Chain leads from a root to the cause. Each frame but the last is at its
	// call of the next.
	Chain []Frame
	// Possible is set if the chain passes through a method that an interface
	// may never select. Only a launch can tell.
	Possible bool
}

// Frame is a place in a function.
type Frame struct {
	Func    string
	Package *types.Package // may be nil
	Pos     token.Pos
}

// Reach compiles the roots and all that they reach.
func (c *Compiler) Reach(roots ...*Func) *Unit { return c.reach(roots, false) }

// Diagnose lists the diagnostics of a root, with those of the calls that another of them keeps it from making.
func (c *Compiler) Diagnose(root *Func) []Diagnostic { return c.reach([]*Func{root}, true).Diagnostics }

func (c *Compiler) reach(roots []*Func, thorough bool) *Unit {
	r := &reacher{c: c, thorough: thorough, Unit: &Unit{Globals: map[string]*types.Var{}},
		routes: map[*Func]route{}, charged: map[*Func]int{}}
	for _, root := range roots {
		c.limit(root)
		r.add(root, route{root: root})
	}
	for done := 0; done < len(r.Funcs); {
		for ; done < len(r.Funcs); done++ {
			r.visit(r.Funcs[done])
		}
		r.addMethods()
		r.addRecoveringVersions()
	}
	slices.Sort(r.Missing)
	r.Missing = slices.Compact(r.Missing)
	return r.Unit
}

var tooManyFuncs = refusal{
	fmt.Sprintf("the kernel reaches more than %d functions and generic instances", maxFuncs),
	"split it into several launches",
}

// limit turns a root into a refusal if it names too many functions, of which it compiles no more than the limit.
func (c *Compiler) limit(root *Func) {
	if root.limited {
		return
	}
	root.limited = true
	reached := []*Func{root}
	for i := 0; i < len(reached) && len(reached) <= maxFuncs; i++ {
		c.compile(reached[i])
		for _, call := range reached[i].calls {
			if call.callee.countedBy != root && call.callee != root && reached[i].live[call.block] {
				call.callee.countedBy = root
				reached = append(reached, call.callee)
			}
		}
	}
	if len(reached) > maxFuncs {
		c.buildRefusal(root, tooManyFuncs)
	}
}

// isLight reports whether f and all that it names can run on a device without formatting text there,
// as far as the sources at hand tell. One that is still being compiled or tested is recursive, and is not.
func (c *Compiler) isLight(f *Func) bool {
	light, known := c.running[f]
	if !known {
		c.running[f] = false
		c.compile(f)
		isLight := func(call edge) bool { return c.isLight(call.callee) }
		light = f.IR != nil && f.problems == nil && !f.formats && every(f.calls, isLight)
		c.running[f] = light
	}
	return light
}

// route is the way by which a function was first reached.
type route struct {
	root     *Func
	from     *Func // nil for a root
	pos      token.Pos
	possible bool
}

type reacher struct {
	*Unit
	c        *Compiler
	thorough bool
	routes   map[*Func]route
	charged  map[*Func]int // by root, the functions that were first reached through its interfaces

	recovers  bool
	differing []*Func // those whose version for kernels that recover has yet to be added

	boxed     []types.Type
	askers    []route // by selector
	methods   []int   // by selector: how many of boxed have been tried
	seenBoxed typeutil.Map
}

func (r *reacher) add(f *Func, via route) {
	if _, ok := r.routes[f]; ok {
		return
	}
	// Only interfaces' methods can pass the limit here, since [Compiler.limit] has counted the rest.
	if via.possible {
		r.charged[via.root]++
		if r.charged[via.root] == maxFuncs+1 {
			r.report(via.from, problem{via.pos, tooManyFuncs})
		}
		if r.charged[via.root] > maxFuncs {
			return
		}
	}
	r.routes[f] = via
	r.Funcs = append(r.Funcs, f)
}

func (r *reacher) visit(f *Func) {
	r.c.compile(f)
	via := r.routes[f]
	for _, call := range f.calls {
		if r.thorough || f.live[call.block] {
			r.add(call.callee, route{via.root, f, call.pos, via.possible})
		}
	}
	for _, p := range f.problems {
		r.report(f, p)
	}
	for _, v := range f.globals {
		r.Globals[r.c.symbol(v)] = v
	}
	for _, t := range f.boxed {
		r.addType(t)
	}
	for _, sel := range f.selectors {
		if !slices.ContainsFunc(r.Selectors, sel.equal) {
			r.Selectors = append(r.Selectors, sel)
			r.askers = append(r.askers, route{via.root, f, sel.pos, true})
			r.methods = append(r.methods, 0)
			if sel.Name != "==" && types.Identical(sel.Interface.Underlying(), errorType.Underlying()) {
				r.addSentinelTypes()
			}
		}
	}
	r.Missing, r.recovers = append(r.Missing, f.missing...), r.recovers || f.recovers
	r.Assembly = append(r.Assembly, f.assembly...)
	if f.differs && f.first == nil {
		r.differing = append(r.differing, f)
	}
}

func (r *reacher) addRecoveringVersions() {
	if !r.recovers {
		return
	}
	for _, f := range r.differing {
		via := r.routes[f]
		via.possible = true // only the linker can tell which kernels recover
		r.add(r.c.recovering(f), via)
	}
	r.differing = nil
}

func (r *reacher) addType(t types.Type) {
	if r.seenBoxed.Set(t, true) == nil {
		r.boxed = append(r.boxed, t)
	}
}

// addSentinelTypes adds the types behind errors.New and fmt.Errorf, which no program can name.
func (r *reacher) addSentinelTypes() {
	for _, private := range stdlib.ErrorTypes() {
		pkg := r.c.prog.ImportedPackage(private.Package)
		switch {
		case pkg == nil:
		case r.c.config.Source(pkg.Pkg) == nil:
			r.Missing = append(r.Missing, private.Package)
		default:
			r.addType(types.NewPointer(pkg.Type(private.Type).Type()))
		}
	}
}

func (r *reacher) addMethods() {
	for i, sel := range r.Selectors {
		for _, t := range r.boxed[r.methods[i]:] {
			if m := r.c.Method(t, sel); m != nil {
				r.add(m, r.askers[i])
			}
		}
		r.methods[i] = len(r.boxed)
	}
}

func (r *reacher) report(f *Func, p problem) {
	d := Diagnostic{Reason: p.reason, Advice: p.advice, Possible: r.routes[f].possible}
	for at := (route{from: f, pos: p.pos}); at.from != nil; at = r.routes[at.from] {
		// Wrappers are left out, unless there is nothing else to show.
		if fn := at.from.Source; fn != nil && fn.Syntax() != nil || d.Chain == nil && r.routes[at.from].from == nil {
			frame := Frame{Func: at.from.Name, Pos: at.pos}
			if fn != nil {
				frame.Package = packageOf(fn)
			}
			d.Chain = append(d.Chain, frame)
		}
	}
	slices.Reverse(d.Chain)
	r.Diagnostics = append(r.Diagnostics, d)
}
