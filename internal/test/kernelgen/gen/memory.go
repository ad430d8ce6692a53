package gen

import (
	"fmt"
	"strings"
)

// An access is an index, and the shortest length of a slice for which it is always in range.
type access struct{ index, length string }

const allItems = "nx*ny*nz"

// ownCell returns an index that no two items share.
func (g *generator) ownCell() access {
	choices := []access{{"i", allItems}, {"i", allItems}, {"i", allItems}}
	if g.flavour != stream {
		choices = append(choices, access{allItems + "-1-i", allItems}, access{"i+3", allItems + "+3"})
	}
	switch g.dims {
	case 2:
		choices = append(choices, access{"y*pitch+x", "(ny-1)*pitch+nx"}, access{"x*ny+y", allItems})
	case 3:
		choices = append(choices, access{"(z*ny+y)*pitch+x", "(nz*ny-1)*pitch+nx"}, access{"x+nx*(z+nz*y)", allItems})
	}
	return pick(g, choices...)
}

// anyCell returns an index that items may share.
func (g *generator) anyCell() access {
	if g.chance(30) || g.flavour == stream && g.chance(70) {
		return g.ownCell()
	}
	c := 1 + g.IntN(4)
	choices := []access{
		{fmt.Sprintf("x+%d", c), fmt.Sprintf("nx+%d", c)},
		{fmt.Sprintf("%d*i+1", c), fmt.Sprintf("%d*(%s-1)+2", c, allItems)},
		{fmt.Sprintf("min(max(x-%d, 0), nx-1)", c), fmt.Sprintf("max(nx-%d, 1)", c)},
		{fmt.Sprintf("min(x+%d, nx-1)", c), "nx"},
		{fmt.Sprintf("i>>%d", c), fmt.Sprintf("(%s-1)>>%d+1", allItems, c)},
		{"i/m", "(" + allItems + "-1)/m+1"},
		{"i%m", "min(m, " + allItems + ")"},
		{"(x+nx-1)%nx", "nx"},
		{"x^1", "(nx-1)|1+1"},
		{"x&7", "min(nx, 8)"},
		{"uint8(i)", "min(" + allItems + ", 256)"},
		{"int32(x)*2", "2*nx-1"},
		{"x*r", "(nx-1)*r+1"},
		{"r", "r+1"},
	}
	if g.dims > 1 {
		choices = append(choices,
			access{"y", "ny"}, access{"x+y", "nx+ny-1"}, access{"x-y+ny", "nx+ny"},
			access{"max(y-1, 0)*nx+min(x+1, nx-1)", "max(ny-1, 1)*nx"}, access{"(y+1)*(nx+2)+x+1", "ny*(nx+2)+nx+1"})
	}
	return pick(g, choices...)
}

func (g *generator) inputSlice(t *typ, length string) string {
	return g.capture("in", "batch.Input[%s](e, %s)", t, length)
}

// input returns an element of a new read-only slice.
func (g *generator) input(t *typ) variable {
	var text string
	switch g.IntN(16) {
	case 0:
		return variable{text: g.capture("in", "batch.Loose[%s](e)", t), typ: t, slice: true}
	case 1:
		shift := g.capture("d", "e.Shift()")
		text = fmt.Sprintf("%s[x+%s]", g.inputSlice(t, "nx+"+shift), shift)
	case 2:
		text = fmt.Sprintf("%s[%s[x]]", g.inputSlice(t, "m"), g.capture("in", "e.Indexes(nx, m)"))
	case 3:
		text = fmt.Sprintf("%s[x%%%d][x/%[2]d]", g.capture("in", "batch.Rows[%s](e, 3, (nx+2)/3)", t), 3)
	case 4:
		a := g.anyCell()
		text = fmt.Sprintf("%s.Cells[%s]",
			g.capture("in", "&struct{ Next *int; Cells []%s }{Cells: %s}", t, g.inputSlice(t, a.length)), a.index)
	case 5:
		text = fmt.Sprintf("(*%s[x%%m])", g.capture("in", "batch.Pointers(%s)", g.inputSlice(t, "m")))
	default:
		a := g.anyCell()
		text = fmt.Sprintf("%s[%s]", g.inputSlice(t, a.length), a.index)
	}
	return variable{text: text, typ: t}
}

func (g *generator) captured(t *typ) variable {
	if g.chance(30) {
		return variable{text: "(*" + g.capture("c", "&batch.Loose[%s](e)[0]", t) + ")", typ: t}
	}
	return variable{text: g.capture("c", "batch.Value[%s](e)", t), typ: t}
}

// output gives each item cells of its own. A twin slice may be the same memory, or lie one element on.
func (g *generator) output(t *typ) {
	a, indexes, slack := g.ownCell(), []string{"%s"}, 0
	if g.chance(25) {
		a.length, indexes, slack = "3*("+a.length+")-1", []string{"3*(%s)", "3*(%s)+1"}, 1
	}
	names := []string{g.capture("out", "batch.Output[%s](e, %s)", t, a.length)}
	if g.chance(40) {
		names = append(names, g.capture("out", "batch.Twin[%s](e, %s, %d)", t, a.length, slack))
	}
	for k, name := range names {
		if g.chance(10) { // the slice must then be followed on the device
			name = g.capture("out", "[][]%s{%s, %[2]s}", t, name) + "[x&1]"
		}
		for _, index := range indexes {
			g.see(variable{text: name + "[" + fmt.Sprintf(index, a.index) + "]", typ: t, writable: k == 0 || g.chance(60)})
		}
	}
}

// indexedLoop walks a slice, as stencils, products and reductions do.
func (g *generator) indexedLoop() {
	type shape struct {
		header string
		access
	}
	shapes := []shape{
		{"K := range r", access{"x+K", "nx+r-1"}},
		{"K := range r", access{"i*r+K", allItems + "*r"}},
		{"K := 0; K < r; K++", access{"K*nx+x", "r*nx"}},
		{"K := r - 1; K >= 0; K--", access{"x*r+K", "nx*r"}},
		{"K := range m", access{"K", "m"}},
		{"K := 1; K <= m; K += 2", access{"x+K", "nx+((m-1)|1)"}},
		{"K := -r; K <= r; K++", access{"min(max(x+K, 0), nx-1)", "nx"}},
		{"K := -r; K <= r; K++", access{"x+r+K", "nx+2*r"}},
		{"K := x; K < 2*nx+r; K += nx", access{"K", "2*nx+r"}},
		{"K := x & 3; K < m; K++", access{"m-1-K", "m"}},
		{"K := range x % 5", access{"x-K", "nx"}},
		{"K := range 4", access{"4*i+K", "4*" + allItems}},
		{"K := range 3", access{"K*pitch+x", "2*pitch+nx"}},
		{"K := m; K > 0; K /= 2", access{"K", "m+1"}},
		{"K := max(x-r, 0); K < min(x+r, nx); K++", access{"K", "nx"}},
	}
	if g.dims > 1 {
		shapes = append(shapes, shape{"K := range m", access{"y*m+K", "ny*m"}},
			shape{"K := range r", access{"(y+K)*pitch+x", "(ny+r-2)*pitch+nx"}})
	}
	s, t, k := pick(g, shapes...), g.scalar(), g.name("k")
	in := g.inputSlice(t, s.length)
	element := in + "[" + strings.ReplaceAll(s.index, "K", k) + "]"
	if s.index == "i*r+K" && g.chance(50) {
		s.header, element = "K, vK := range "+in+"[i*r : (i+1)*r]", "v"+k
	}
	g.loop(strings.ReplaceAll(s.header, "K", k), func() {
		g.line("_, _ = %s, %s", k, element)
		g.see(variable{text: k, typ: tInt})
		g.see(variable{text: element, typ: t})
		g.optional(func() { g.fold(element, t) })
	})
}

// arrayLoop walks part of an array, and may use the elements before and after.
func (g *generator) arrayLoop() {
	for _, n := range g.Perm(len(g.aggregates)) {
		t := g.aggregates[n]
		array, ok := g.place(g.roots, t, true)
		if !ok || t.kind != arrayKind || t.length < 3 {
			continue
		}
		k, s := g.name("k"), g.name("s")
		g.line("{\n%s := %s", s, pick(g, "&"+array, array+"[:]"))
		last := pick(g, fmt.Sprint(t.length-2), fmt.Sprintf("min(m, %d)", t.length-2),
			fmt.Sprintf("int(uint8(%s))%%%d", g.simpleInteger(), t.length-1))
		g.loop(strings.ReplaceAll(pick(g, "K, nK := 1, "+last+"; K <= nK; K++", "K := "+last+"; K > 0; K--"), "K", k),
			func() {
				for _, step := range []string{"-1", "", "+1"} {
					g.see(variable{text: s + "[" + k + step + "]", typ: t.parts[0], writable: true})
				}
				g.line("%s[%s%s] = %s", s, k, pick(g, "-1", "", "+1"), g.expr(t.parts[0], 1))
			})
		g.line("}")
		return
	}
	g.countedLoop()
}

// stencil sums neighbours, whose loads the items of one thread can share.
func (g *generator) stencil() {
	t, radius := g.number(), pick(g, "1", "1", "2", "(r&3)")
	dx, dy, row := g.name("k"), "0", "0"
	if g.dims > 1 {
		dy, row = g.name("k"), "y"
		g.line("for %s := -%s; %[1]s <= %[2]s; %[1]s++ {", dy, radius)
	}
	g.line("for %s := -%s; %[1]s <= %[2]s; %[1]s++ {", dx, radius)
	spell := strings.NewReplacer("X", "(x+"+dx+")", "Y", "("+row+"+"+dy+")", "R", radius).Replace
	a := pick(g,
		access{"min(max(Y, 0), ny-1)*nx + min(max(X, 0), nx-1)", "ny*nx"},
		access{"(Y+R)*(pitch+2*R) + X+R", "(ny-1+2*R)*(pitch+2*R) + nx+2*R"},
		access{"batch.If(X >= 0 && X < nx && uint(Y) < uint(ny), Y*nx+X, 0)", "ny*nx"},
		access{"(Y+3*ny)%ny*nx + (X+3*nx)%nx", "ny*nx"})
	g.accumulate(t, g.inputSlice(t, spell(a.length))+"["+spell(a.index)+"]")
	g.line("%s", strings.Repeat("}\n", min(g.dims, 2)))
}

// product multiplies a row by a column. Neighbouring items share one of them.
func (g *generator) product() {
	t, k, row := g.number(), g.name("k"), "0"
	if g.dims > 1 {
		row = "y"
	}
	g.line("for %s := range m {", k)
	g.accumulate(t, fmt.Sprintf("%s(%s[%s*m+%s] * %s[%[4]s*nx+x])", t, g.inputSlice(t, "ny*m"), row, k,
		g.inputSlice(t, "m*nx")))
	g.line("}")
}

// accumulate adds a term to a place that may be in any memory.
func (g *generator) accumulate(t *typ, term string) {
	if sum, ok := g.place(g.variables, t, true); ok {
		g.line("%s += %s", sum, term)
	} else {
		g.fold(term, t)
	}
}

// guardedRead reads where only a test keeps the index in range.
func (g *generator) guardedRead() {
	t := g.scalar()
	var element string
	if g.chance(50) {
		in := g.inputSlice(t, "nx")
		g.line("if x > 0 && x < nx-1 {")
		g.fold(in+"[x-1]", t)
		element = in + "[x+1]"
	} else {
		in, j := g.capture("in", "batch.Loose[%s](e)", t), g.name("j")
		g.line("if %s := %s; %[1]s >= 0 && %[1]s < len(%[3]s) {", j, pick(g, "i-r", "2*x-m", g.expr(tInt, 1)), in)
		element = in + "[" + j + "]"
	}
	g.fold(element, t)
	g.branch(func() { g.see(variable{text: element, typ: t}) })
	g.line("}")
}

// A counter is memory that all items update with one commutative operation.
type counter struct {
	typ    *typ
	format string // takes a cell's number and an operand
}

func (g *generator) sharedAtomic() {
	if len(g.counters) == 0 || g.chance(50) {
		g.counters = append(g.counters, g.newCounter(pick(g, tInt32, tUint32, tInt64, tUint64),
			pick(g, "Add", "Add", "Min", "Max", "And", "Or")))
	}
	g.update(pick(g, g.counters...))
}

func (g *generator) newCounter(t *typ, op string) counter {
	call := "sickle.Atomic" + op
	if op == "And" || op == "Or" || op == "Add" && g.chance(50) {
		call = syncAtomic(op, t)
	}
	return counter{t, call + "(&" + g.capture("shared", "batch.Shared[%s](e, 4)", t) + "[%s&3], %s)"}
}

func (g *generator) update(c counter) { g.line(c.format, g.expr(tInt, 1), g.expr(c.typ, 2)) }

// ownAtomic applies any atomic operation to a cell that is not contended, and may be private.
func (g *generator) ownAtomic() {
	t := pick(g, tInt32, tUint32, tInt64, tUint64)
	cell, ok := g.place(g.variables, t, true)
	if !ok || g.chance(50) {
		cell = g.capture("own", "batch.Output[%s](e, %s)", t, allItems) + "[i]"
	}
	g.line("{\np, a := &%s, %s", cell, g.expr(t, 1))
	switch op := pick(g, "Load", "Store", "Swap", "Add", "CompareAndSwap"); op {
	case "Load":
		g.line("a += %s(p)", syncAtomic(op, t))
	case "Store":
		g.line("%s(p, a)", syncAtomic(op, t))
	case "CompareAndSwap":
		g.line("if %s(p, *p^a&1, a) { a++ }", syncAtomic(op, t))
	default:
		g.line("a = %s(p, a)", syncAtomic(op, t))
	}
	g.fold("a", t)
	g.line("}")
}

// lockedSum adds to a cell that a few items share, under a spin lock.
func (g *generator) lockedSum() {
	const cells = allItems + "/8+1"
	locks, sums := g.capture("locks", "make([]uint32, %s)", cells), g.capture("sums", "batch.Shared[int](e, %s)", cells)
	g.line("batch.AddUnderLock(&%s[i/8], &%s[i/8], %s)", locks, sums, g.expr(tInt, 1))
}

func syncAtomic(op string, t *typ) string {
	return "atomic." + op + strings.ToUpper(t.name[:1]) + t.name[1:]
}

// groupStatement is one that all the items of a group must reach.
func (g *generator) groupStatement() { g.groupOperation(g.IntN(6)) }

func (g *generator) groupOperation(kind int) {
	t := g.integer()
	switch kind {
	case 0:
		g.line("for range %s {", pick(g, "r&3", "it.Group().X&3", "2"))
		g.nested(func() { g.labels = nil; g.exchange() })
		g.line("}")
	case 1:
		g.line("if (it.Group().X+m)&1 == 0 {")
		g.nested(g.exchange)
		g.line("}")
	case 2:
		op := pick(g, "a + b", "a ^ b", "max(a, b)", "a", "b")
		g.line("{\na := group.%s(it, %s, func(a, b %s) %[3]s { return %s })", pick(g, "Reduce", "InclusiveScan"),
			g.expr(t, 2), t, op)
		g.fold("a", t)
		g.line("}")
	case 3:
		// What a sub-group gives depends on its size, so only what holds for any size is used.
		g.line("if c := %s; group.SubAny(it, c) && c {\nh++\n}\ngroup.SubBarrier(it)", g.expr(tBool, 1))
	default:
		g.exchange()
	}
}

// exchange passes values among the items of a group through local memory.
func (g *generator) exchange() {
	t := g.anyType()
	g.line("{\ns, l := %s.Slice(it), group.Index(it)", g.capture("local", "sickle.NewLocal[%s](e.GroupItems)", t))
	g.line("s[l] = %s\nit.Barrier()", g.expr(t, 2))
	g.line("a := s[%s]\nit.Barrier()", pick(g, "len(s)-1-l", "(l+m)%len(s)", "0", "l/2",
		"uint("+g.expr(tInt, 1)+")%uint(len(s))"))
	g.fold("a", t)
	g.line("}")
}
