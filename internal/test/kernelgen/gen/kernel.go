// Package gen writes random Go kernels, for package batch to run.
//
// A kernel always ends, and has one right result. It therefore avoids what Go
// leaves open: its items write only their own cells, every float product is
// rounded, the bits of a NaN are never looked at, and no line can panic in two ways.
package gen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Spec names a kernel.
type Spec struct {
	Seed uint64
	// Omit lists statements to leave out, by number. The rest stay as they were.
	Omit []int
	// Scheduled asks for loops that threads cooperate on, to be run under forced schedules.
	Scheduled bool
	// Dynamic asks for recursion, allocation, maps and recovery, whatever the seed.
	Dynamic bool
}

// Kernel is generated source, which needs [Imports].
type Kernel struct {
	Func       string // declares its package variables, and a function that makes the kernel's data and body
	Entry      string // a batch.Kernel that holds the function
	Statements []int  // those that could still be omitted
}

// Imports starts a file of kernels, after its package clause.
const Imports = `
import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
	"github.com/sickle/sickle/half"
	"github.com/sickle/sickle/internal/test/kernelgen/batch"
	"github.com/sickle/sickle/math32"
)

var _, _, _, _, _, _, _ = math.Abs, bits.Len, atomic.AddInt32, sickle.Size, group.Index, half.ToFloat16, math32.Abs
`

// A flavour leans a kernel toward one part of the compiler.
type flavour uint8

const (
	general  flavour = iota
	indexing         // loops and affine indexes, whose checks a launch can prove
	stream           // short and contiguous, so that a thread may take several items
	grouped          // barriers, local memory and group operations
	floating         // mostly float arithmetic
	fastMath         // the hardware's approximations; no other floats
	dynamic          // recursion, allocation, maps and recovery
)

// Seeds take these in turn, so that a small batch has them all.
var flavours = []flavour{general, indexing, stream, floating, grouped, general, indexing, dynamic, stream, floating,
	grouped, dynamic, fastMath}

type generator struct {
	*rand.Rand
	kernel  string // its name
	flavour flavour
	dims    int
	risky   bool // some launches may panic

	scalars, aggregates []*typ
	scope
	roots    []variable // those that live as long as the item, and so may be pointed to
	counters []counter
	names    int

	globals    []string // declarations
	host, body []string // the lines before the closure, and in it
	omit, kept []int
	statements int
	budget     int
}

// scope is what a block restores when it ends.
type scope struct {
	variables []variable
	funcs     []function
	labels    []string // of the enclosing loops in this function
	result    *typ     // of the enclosing func literal, if any
	divergent bool     // items of a group may differ on whether they get here
	depth     int
}

// A variable is any expression that names memory or a value, and cannot panic unless a slice is cut short.
type variable struct {
	text     string
	typ      *typ
	writable bool
	pointer  string // the pointer or slice variable that text goes through, which may be set again
	slice    bool   // text is a non-empty slice of typ
}

type function struct {
	name                    string
	param, pointee, results *typ
}

// Generate returns the kernel of a spec, as a function with that name.
func Generate(name string, spec Spec) Kernel {
	g := &generator{Rand: rand.New(rand.NewPCG(spec.Seed, 0)), kernel: name, omit: spec.Omit, risky: spec.Seed%6 == 5}
	g.setup("nx, ny, nz, r, m, pitch := e.NX, e.NY, e.NZ, e.Trips, e.Modulus, e.Pitch")
	g.setup("_, _, _, _, _, _ = nx, ny, nz, r, m, pitch")
	if g.flavour = flavours[spec.Seed%uint64(len(flavours))]; spec.Dynamic {
		g.flavour = dynamic
	}
	write := g.anyKernel
	if spec.Scheduled {
		write = g.scheduledKernel
	}
	field, params, traits := write(spec.Seed)
	function := fmt.Sprintf("func %s(e *batch.Env) func(%s) {\n%s\nreturn func(%[2]s) {\n%[4]s\n}\n}\n",
		name, params, strings.Join(g.host, "\n"), strings.Join(g.body, "\n"))
	return Kernel{
		Func: strings.Join(g.globals, "") + function,
		Entry: fmt.Sprintf("{Name: %q, Seed: %d, Dims: %d, Risky: %t, %s, %s: %[1]s}",
			name, spec.Seed, g.dims, g.risky, traits, field),
		Statements: g.kept,
	}
}

// scheduledKernel writes a contraction, loops along a row, or a sum of narrow products: seeds take these in turn.
func (g *generator) scheduledKernel(seed uint64) (field, params, traits string) {
	g.flavour, g.risky = pick(g, indexing, floating), g.chance(40)
	g.chooseTypes()
	g.aggregates = nil
	write, kind := g.contraction, "Contraction"
	g.dims = pick(g, 1, 2, 2, 2, 3)
	switch narrow := narrowSums[seed/3%uint64(len(narrowSums))]; {
	case seed%3 == 1:
		write, kind, g.dims = g.rowLoops, "RowLoops", pick(g, 1, 1, 1, 2)
	case seed%3 == 2 && narrow.loops == "ByteDots":
		write, kind, g.dims = func() { g.byteDot(narrow) }, narrow.loops, 1
	case seed%3 == 2:
		write, kind = func() { g.matrixProduct(narrow) }, narrow.loops
	}
	field, params = g.beginItem(false)
	if g.dims < 3 {
		g.line("const z = 0")
	}
	if kind == "Contraction" && g.dims == 1 && g.chance(50) {
		g.rowOfContractions()
	} else {
		write()
		g.storeResults()
	}
	return field, params, "Loops: batch." + kind
}

// anyKernel returns the field of a batch.Kernel that takes the body, its parameters, and some other fields.
func (g *generator) anyKernel(seed uint64) (field, params, traits string) {
	g.dims = pick(g, 1, 1, 1, 2, 2, 3)
	g.budget = 6 + g.IntN(16)
	if g.flavour == stream {
		g.dims, g.budget = pick(g, 1, 1, 1, 2, 2, 3), g.IntN(5)
	}
	rebased := g.chance(20)
	g.chooseTypes()
	field, params = g.beginItem(rebased)
	g.declareMemory()
	for g.budget > 0 {
		g.statement()
	}
	g.speciality(int(seed / uint64(len(flavours)) % 60))
	g.storeResults()
	traits = fmt.Sprintf("Rebased: %t, Stream: %t, FastMath: %t", rebased, g.flavour == stream, g.flavour == fastMath)
	return field, params, traits
}

// beginItem sets up the indexes, and returns the kind of launch and the body's parameters.
func (g *generator) beginItem(rebased bool) (field, params string) {
	axes := g.axes()
	field, params = []string{"For", "For2", "For3"}[g.dims-1], strings.Join(axes, ", ")+" int"
	if g.flavour == grouped {
		field, params = "ForGroups", "it sickle.Item"
		for _, axis := range axes {
			g.line("%s := it.Global().%s", axis, strings.ToUpper(axis))
		}
		for _, text := range []string{"it.Local().X", "it.Group().Y", "it.NumGroups().X"} {
			g.see(variable{text: text, typ: tInt})
		}
	}
	g.line("var h uint64")
	for _, axis := range axes {
		if rebased {
			g.setup("o%s := e.Offset.%s", axis, strings.ToUpper(axis))
			g.line("raw%s := %[1]s\n%[1]s -= o%[1]s\nh += uint64(raw%[1]s)", axis)
			g.see(variable{text: "raw" + axis, typ: tInt})
		}
		g.see(variable{text: axis, typ: tInt})
	}
	g.line("i := %s\n_, _ = i, h", []string{"x", "y*nx + x", "(z*ny+y)*nx + x"}[g.dims-1])
	g.see(variable{text: pick(g, "r", "m", "nx"), typ: tInt})
	return field, params
}

func (g *generator) declareMemory() {
	for range 1 + g.IntN(2) {
		g.see(g.input(g.anyType()))
		g.see(g.captured(g.anyType()))
	}
	g.output(g.anyType())
	if g.flavour == stream {
		return
	}
	if g.chance(50) {
		g.output(g.scalar())
	}
	for _, t := range slices.Concat(g.scalars[1:], g.aggregates) {
		g.declare(t)
	}
	for _, v := range g.variables {
		if v.writable {
			g.roots = append(g.roots, v)
		}
	}
}

// speciality takes rare operations in turn, so that a few rounds of the flavours reach them all.
func (g *generator) speciality(round int) {
	switch g.flavour {
	case general:
		t := [...]*typ{tInt32, tUint64, tInt64, tUint32}[round%4]
		for _, op := range [...][]string{{"Min", "Max", "And"}, {"Max", "Min", "Or"}, {"Add"}}[round%3] {
			g.optional(func() { g.update(g.newCounter(t, op)) })
		}
	case floating:
		t, other := g.scalars[len(g.scalars)-2], [...]*typ{tFloat32, tFloat64}[round%2]
		for k := range 3 {
			g.optional(func() { g.fold(g.mathCall(t, exactFuncs[(3*round+k)%len(exactFuncs)], g.expr(t, 1)), t) })
		}
		g.optional(func() { g.fold(g.convert(g.expr(t, 1), t, other), other) })
	case grouped:
		if round%5 == 4 {
			g.optional(g.lockedSum)
		}
		g.optional(func() { g.groupOperation(2 + round%2) })
	case dynamic:
		all := g.runtimeStatements()
		for k := range 2 {
			g.optional(func() { g.inBlock(all[(2*round+k)%len(all)]) })
		}
	case indexing:
		t := [...]*typ{tUint32, tUint64}[round%2]
		text := fmt.Sprintf("bits.%s%d(bits.RotateLeft%[2]d(%s, r))", bitFuncs[round%len(bitFuncs)], t.bits, g.expr(t, 1))
		g.optional(func() { g.fold(text, tInt) })
	}
}

func (g *generator) storeResults() {
	if g.flavour == stream {
		for _, v := range g.variables {
			if v.writable && strings.HasPrefix(v.text, "out") {
				g.optional(func() { g.line("%s = %s", v.text, g.expr(v.typ, 2)) })
			}
		}
		if g.chance(70) {
			g.endScope(0, false)
			return
		}
	}
	g.endScope(0, true)
	g.setup("hashes := batch.Output[uint64](e, nx*ny*nz)")
	g.line("hashes[i] = h")
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) line(format string, args ...any) {
	g.body = append(g.body, fmt.Sprintf(format, args...))
}

func (g *generator) setup(format string, args ...any) {
	g.host = append(g.host, fmt.Sprintf(format, args...))
}

// capture declares a variable on the host, which the kernel need not use.
func (g *generator) capture(prefix, format string, args ...any) string {
	name := g.name(prefix)
	g.setup("%s := %s\n_ = %[1]s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *generator) see(v variable) { g.variables = append(g.variables, v) }

// optional writes lines that a [Spec] may omit. They declare nothing that outlives them.
func (g *generator) optional(write func()) {
	g.statements++
	number, lines, kept := g.statements, len(g.body), len(g.kept)
	g.kept = append(g.kept, number)
	write()
	if slices.Contains(g.omit, number) {
		g.body, g.kept = g.body[:lines], g.kept[:kept]
	}
}

// nested writes the inside of a block: first what begin declares, then a few statements.
func (g *generator) nested(begin func()) {
	outer := g.scope
	g.depth++
	begin()
	for range 1 + g.IntN(3) {
		g.statement()
	}
	g.endScope(len(outer.variables), true)
	g.scope = outer
}

// endScope uses the local variables from that one on, and may fold them into the hash.
func (g *generator) endScope(first int, fold bool) {
	for _, v := range g.variables[first:] {
		switch {
		case v.pointer != "":
			g.line("_ = %s", v.pointer)
		case strings.HasPrefix(v.text, "v"):
			g.line("_ = %s", v.text)
			if fold {
				g.optional(func() { g.fold(v.text, v.typ) })
			}
		}
	}
}

// fold mixes every part of a value into the hash.
func (g *generator) fold(text string, t *typ) {
	switch t.kind {
	case arrayKind:
		element := g.name("e")
		g.line("for _, %s := range %s {", element, text)
		g.fold(element, t.parts[0])
		g.line("}")
	case structKind:
		for k, field := range t.parts {
			g.fold(fmt.Sprintf("%s.F%d", text, k), field)
		}
	case floatKind:
		g.line("h = h*31 + uint64(math.Float%dbits(batch.Number(%s)))", t.bits, text)
	default:
		g.line("h = h*31 + %s", g.convert(text, t, tUint64))
	}
}
