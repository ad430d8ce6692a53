package gen

import (
	"fmt"
	"strings"
)

const maxDepth = 3

// statement writes a random statement, which is simple once the budget is spent.
func (g *generator) statement() {
	g.budget--
	compound := g.budget > 0 && g.depth < maxDepth
	switch {
	case g.chance(15):
		g.declare(g.anyType())
	case g.flavour == stream && !compound:
		g.optional(g.assign)
	case g.flavour == stream:
		g.optional(pick(g, g.assign, g.assign, g.assign, g.ifElse, g.guardedRead, g.fittedRead, g.indexedLoop,
			g.stencil, g.product, g.sharedAtomic))
	case compound && (g.flavour == general && g.chance(35) || g.flavour == floating && g.chance(10)):
		g.optional(g.languageStatement)
	case compound && g.flavour == dynamic && g.chance(40):
		g.optional(g.runtimeStatement)
	case g.chance(8):
		g.declareReference()
	case compound && g.chance(5):
		g.declareFunc()
	case g.risky && g.flavour != grouped && g.chance(8):
		g.optional(g.mayPanic)
	case g.flavour == grouped && !g.divergent && g.depth < maxDepth && g.chance(35):
		g.optional(g.groupStatement)
	case g.flavour == fastMath && g.chance(20):
		g.optional(func() { g.line("h = h*31 + batch.Approximate(uint8(%s))", g.expr(g.integer(), 1)) })
	case compound && g.flavour == indexing && g.chance(65):
		g.optional(pick(g, g.indexedLoop, g.indexedLoop, g.stencil, g.product, g.guardedRead, g.fittedRead,
			g.fittedRead, g.wideArithmetic, g.wideArithmetic))
	case compound && g.chance(40):
		g.optional(pick(g, g.ifElse, g.ifElse, g.ifElse, g.countedLoop, g.countedLoop, g.arrayLoop, g.arrayLoop,
			g.indexedLoop, g.switchCases, g.gotos, g.guardedRead))
	case g.chance(40):
		g.optional(pick(g, g.jump, g.jump, g.call, g.call, g.repoint, g.repoint, g.bulk, g.sharedAtomic, g.sharedAtomic,
			g.ownAtomic, g.rarity))
	default:
		g.optional(g.assign)
	}
}

// target returns a random writable place.
func (g *generator) target() (string, *typ) {
	for {
		t := pick(g, g.variables...).typ
		for t.isAggregate() && g.chance(70) {
			t = pick(g, t.parts...)
		}
		if text, ok := g.place(g.variables, t, true); ok {
			return text, t
		}
	}
}

func (g *generator) declare(t *typ) {
	name, value := g.name("v"), ""
	switch {
	case g.depth == 0 && g.chance(30):
		if in := g.input(t); !in.slice {
			value = in.text
		}
	case g.chance(90):
		value = g.operand(t, 2)
	}
	g.line("var %s %s", name, t)
	if value != "" {
		g.optional(func() { g.line("%s = %s", name, value) })
	}
	g.see(variable{text: name, typ: t, writable: true})
}

func (g *generator) assign() {
	text, t := g.target()
	switch other, _ := g.place(g.variables, t, true); {
	case g.chance(15) && !t.isAggregate():
		g.line("%s, %s = %[2]s, %s", text, other, g.expr(t, 1))
	case g.chance(15):
		g.line("%s, %s = %[2]s, %[1]s", text, other)
	case t.isInteger() && g.chance(50):
		g.line("%s %s= %s", text, pick(g, "+", "+", "-", "*", "^", "|"), g.operand(t, 2))
	case t.kind == floatKind && g.chance(50):
		g.line("%s += %s", text, g.operand(t, 2))
	default:
		g.line("%s = %s", text, g.operand(t, 3))
	}
}

// reference returns a pointer to a t, or a non-empty slice of them, in memory that outlives every block.
func (g *generator) reference(t *typ, slice bool) (string, bool) {
	if !slice {
		text, ok := g.place(g.roots, t, true)
		return "&" + text, ok
	}
	for _, k := range g.Perm(len(g.aggregates)) {
		if array := g.aggregates[k]; array.kind == arrayKind && array.parts[0] == t {
			text, ok := g.place(g.roots, array, true)
			bounds := pick(g, ":", g.indexBelow(array.length)+":",
				fmt.Sprintf(":%d", 1+g.IntN(array.length)))
			return text + "[" + bounds + "]", ok
		}
	}
	return "", false
}

func (g *generator) declareReference() {
	t := pick(g, g.roots...).typ
	slice := t.kind == arrayKind && g.chance(70)
	if slice || t.isAggregate() && g.chance(50) {
		t = pick(g, t.parts...)
	}
	value, ok := g.reference(t, slice)
	if !ok {
		return
	}
	name, referenceType := g.name("p"), "*"+t.name
	if slice {
		referenceType = "[]" + t.name
	}
	switch g.IntN(5) {
	case 0: // in memory, where it cannot be kept in a register
		other, _ := g.reference(t, slice)
		g.line("%s := [2]%s{%s, %s}", name, referenceType, value, other)
		name += "[" + g.simpleInteger() + "&1]"
	case 1:
		g.line("%s := &struct{ n int8; to %s }{to: %s}", name, referenceType, value)
		name += ".to"
	default:
		g.line("%s := %s", name, value)
	}
	v := variable{text: "(*" + name + ")", typ: t, writable: true, pointer: name, slice: slice}
	if slice {
		v.text = name
	}
	g.see(v)
	g.optional(g.repoint)
}

// repoint makes a pointer or a slice depend on data, so that it may be private or global.
func (g *generator) repoint() {
	for k := len(g.variables) - 1; k >= 0; k-- {
		if v := g.variables[k]; v.pointer != "" && g.chance(70) {
			if value, ok := g.reference(v.typ, v.slice); ok {
				g.line("if %s {\n%s = %s\n}", g.condition(1), v.pointer, value)
				return
			}
		}
	}
	g.assign()
}

// bulk copies or clears a slice.
func (g *generator) bulk() {
	t := g.anyType()
	dst, ok := g.reference(t, true)
	src, alsoOK := g.reference(t, true)
	switch {
	case !ok || !alsoOK:
		g.assign()
	case g.chance(25):
		g.line("clear(%s)", dst)
	default:
		g.line("{\nn := copy(%s, %s)\nh += uint64(n)\n}", dst, src)
	}
}

// branch is a block that only some items may run.
func (g *generator) branch(begin func()) {
	g.nested(func() {
		g.divergent = true
		begin()
	})
}

func nothing() {}

func (g *generator) ifElse() {
	g.line("if %s {", g.condition(2))
	g.branch(nothing)
	if g.chance(50) {
		g.line(pick(g, "} else {%.0s", "} else if %s {"), g.condition(1))
		g.branch(nothing)
	}
	g.line("}")
}

func (g *generator) switchCases() {
	g.line("switch %s & 7 {", g.expr(g.integer(), 1))
	values := g.Perm(8)
	for k := range 1 + g.IntN(3) {
		g.line(pick(g, "case %[1]d:", "case %d, %d:"), values[2*k], values[2*k+1])
		g.branch(nothing)
		if g.chance(25) {
			g.line("fallthrough")
		}
	}
	g.line("default:\nh++\n}")
}

func (g *generator) loop(header string, begin func()) {
	label, first := g.name("L"), len(g.body)
	g.line("for %s {", header)
	g.branch(func() {
		g.labels = append(g.labels, label)
		begin()
	})
	g.line("}")
	if strings.Contains(strings.Join(g.body[first:], "\n"), " "+label+"\n") {
		g.body[first] = label + ":\n" + g.body[first]
	}
}

func (g *generator) countedLoop() {
	k, t := g.name("k"), g.integer()
	bound := pick(g, fmt.Sprintf("%s(%d)", t, 1+g.IntN(5)), t.name+"(r)", "("+g.expr(t, 1)+" & 3)")
	header := pick(g,
		"K := range "+bound,
		"K := "+bound+"; K > 0; K--",
		"K, nK := "+t.name+"(0), "+bound+"; K <= nK; K += 2",
		"K, nK := "+g.expr(t, 1)+", "+bound+"; nK != 0; K, nK = K+1, nK-1",
		"K := range batch.Count("+bound+")")
	g.loop(strings.ReplaceAll(header, "K", k), func() {
		g.line("_ = %s", k)
		g.see(variable{text: k, typ: t})
	})
}

// jump leaves a loop, a func literal or the kernel early.
func (g *generator) jump() {
	switch {
	case len(g.labels) > 0 && g.chance(80):
		g.line("if %s {\n%s %s\n}", g.condition(1), pick(g, "break", "continue"), pick(g, g.labels...))
	case g.result != nil:
		g.line("if %s {\nreturn %s\n}", g.condition(1), g.operand(g.result, 1))
	case g.flavour != grouped && g.chance(40):
		g.line("if i&3 == 1 && %s {\nreturn\n}", g.condition(1))
	default:
		g.assign()
	}
}

// gotos writes a loop with two ways in.
func (g *generator) gotos() {
	first, second, fuel := g.name("G"), g.name("G"), g.name("fuel")
	g.line("{\n%s := %d\nif %s {\ngoto %s\n}\n%s:\n{", fuel, 2+g.IntN(3), g.condition(1), second, first)
	g.branch(nothing)
	g.line("}\n%s:\n{", second)
	g.branch(nothing)
	g.line("}\nif %s--; %[1]s > 0 {\nif %s {\ngoto %s\n}\ngoto %s\n}\n}", fuel, g.condition(1), second, first)
}

func (g *generator) declareFunc() {
	f := function{g.name("f"), g.anyType(), g.scalar(), g.anyType()}
	param, pointer, result := g.name("v"), g.name("p"), g.name("result")
	g.line("%s := func(%s %s, %s *%s) (%s %s) {", f.name, param, f.param, pointer, f.pointee, result, f.results)
	g.funcBody(f.results, func() {
		g.see(variable{text: param, typ: f.param, writable: true})
		g.see(variable{text: "(*" + pointer + ")", typ: f.pointee, writable: true})
		g.see(variable{text: result, typ: f.results, writable: true})
		if g.chance(30) {
			g.optional(func() {
				g.line("if %s {\ndefer func() {", g.condition(1))
				g.assign()
				g.line("}()\n}")
			})
		}
		g.optional(func() { g.line("%s = %s", result, g.operand(f.results, 2)) })
	})
	g.line("return\n}\n_ = %s", f.name)
	g.funcs = append(g.funcs, f)
	g.optional(g.call)
}

func (g *generator) call() {
	if len(g.funcs) == 0 {
		g.assign()
		return
	}
	f := pick(g, g.funcs...)
	pointer := fmt.Sprintf("new(%s)", f.pointee)
	if text, ok := g.place(g.variables, f.pointee, true); ok {
		pointer = "&" + text
	}
	g.line("{\nf := %s", f.name)
	if g.chance(25) { // then the callee depends on data
		g.line("if %s {\nf = func(_ %s, p *%s) (zero %s) { *p = %s; return }\n}", g.condition(1), f.param, f.pointee,
			f.results, g.operand(f.pointee, 1))
	}
	g.line("a := f(%s, %s)", g.operand(f.param, 1), pointer)
	g.fold("a", f.results)
	g.line("}")
}

// rarity is code that no item runs, though the compiler cannot tell, or that only one does.
func (g *generator) rarity() {
	t := g.scalar()
	if g.chance(30) {
		g.line("if i == -m {\nprintln(%s)\n}", g.expr(t, 1))
		return
	}
	g.line("if i == %s {\npanic(%s)\n}", g.capture("victim", "e.Victim()"), pick(g, `"victim"`, g.expr(g.integer(), 1)))
}

// mayPanic writes an operation that fails for some values.
func (g *generator) mayPanic() {
	t := g.integer()
	g.line("{\na, b := %s, %s", g.expr(t, 1), g.expr(t, 2))
	g.line("h += uint64(%s)\n}", pick(g,
		"a / b", "a % (b & 127)", "a << (b | 1)", "batch.Text[b&31] + byte(a)", "batch.Table[b] + int16(a)",
		"len(batch.Table[a&3 : b&127])", "cap(batch.Table[:a&3:b&63])", "len(batch.Text[a&15:][:b&1*2])",
		"[2]int16(batch.Table[:b&63])[a&1]", "*batch.If(b == 1, nil, &a)"))
}
