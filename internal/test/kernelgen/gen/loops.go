package gen

import (
	"fmt"
	"strings"
)

// This file writes the loops that threads cooperate on: contractions, and loops along a row. They have r turns.

// spell fills in a template, whose upper-case words are the names.
func spell(template string, namesAndTexts ...string) string {
	return strings.NewReplacer(namesAndTexts...).Replace(template)
}

// define declares a variable that later expressions may use.
func (g *generator) define(t *typ, text string) variable {
	v := variable{text: g.name("t"), typ: t}
	g.line("%s := %s(%s)\n_ = %[1]s", v.text, t, text)
	return v
}

// exprOf is an expression of only those variables, of which one is an integer.
func (g *generator) exprOf(t *typ, depth int, variables ...variable) string {
	defer func(outer []variable) { g.variables = outer }(g.variables)
	g.variables = variables
	return g.expr(t, depth)
}

func index(text string) variable { return variable{text: text, typ: tInt} }

// beginTurns opens one loop or two, in which k takes some of the values below n. It returns their ends.
func (g *generator) beginTurns(n string) (end string) {
	header := pick(g, "for k := range N {", "for k := range N {", "for k := 0; k < N; k++ {", "for k := 1; k <= N-1; k++ {",
		"for k := N - 1; k >= 0; k-- {", "for k := 0; k < N; k += 3 {",
		"for outer := range N / 3 {\nfor inner := range 3 {\nk := 3*outer + inner",
		"for k32 := int32(0); k32 < int32(N); k32++ {\nk := int(k32)")
	g.line("%s\n_ = k", spell(header, "N", n))
	return strings.Repeat("}\n", strings.Count(header, "{"))
}

// element writes what comes before the loop, and returns the statements that load the value of turn k
// for the index own, which is below n.
func (g *generator) element(t *typ, own, n string) (load func() variable) {
	var text string
	switch flat := "nz*" + n + "*r"; g.IntN(11) {
	case 0, 1:
		text = spell("IN[OWN*r+k]", "IN", g.inputSlice(t, n+"*r"))
	case 2, 3:
		text = spell("IN[k*(N)+OWN]", "IN", g.inputSlice(t, n+"*r"))
	case 4:
		text = g.capture("in", "batch.Matrix[%s](e, %s, r)", t, n) + "[OWN][k]"
	case 5:
		text = g.capture("in", "batch.Matrix[%s](e, r, %s)", t, n) + "[k][OWN]"
	case 6:
		row := g.name("row")
		g.line("%s := %s[%s*r:][:r]", row, g.inputSlice(t, n+"*r"), own)
		text = row + "[k]"
	case 7:
		text = spell("IN[int(AT[OWN])*r+k]", "IN", g.inputSlice(t, "7*r"), "AT", g.capture("at", "e.Indexes(%s, 7)", n))
	case 8:
		strides := g.capture("strides", "%s", spell(pick(g, "[]int{r, 1}", "[]int{1, N}", "&[2]int{r, 1}"), "N", n))
		text = spell("IN[OWN*STRIDES[0]+k*STRIDES[1]]", "IN", g.inputSlice(t, n+"*r"), "STRIDES", strides)
	case 9:
		plane := pick(g, "z", "0")
		text = spell("IN[(PLANE*(N)+OWN)*r+k]", "IN", g.inputSlice(t, flat), "PLANE", plane)
	default:
		padded := g.inputSlice(t, n)
		return func() variable {
			v := g.define(t, g.literal(t))
			g.line("if at := %s + k%%5 - 2; at >= 0 && at < %s {\n%s = %s[at]\n}", own, n, v.text, padded)
			return v
		}
	}
	return func() variable { return g.define(t, spell(text, "OWN", own, "N", n)) }
}

// An accumulator is state that a loop carries, with the turn at which it last improved.
type accumulator struct {
	variable
	turn string
}

// accumulators declares a few. Those in memory are the item's own element of an output.
func (g *generator) accumulators() (all []accumulator) {
	for range pick(g, 1, 1, 1, 2, 3) {
		t := g.number()
		a := accumulator{variable{text: g.name("s"), typ: t}, g.name("turn")}
		switch g.IntN(4) {
		case 0:
			a.text = g.capture("out", "batch.Output[%s](e, nx*ny*nz)", t) + "[i]"
		case 1:
			g.line("%s := %s[i]", a.text, g.inputSlice(t, "nx*ny*nz"))
		default:
			g.line("%s := %s(%s)", a.text, t, g.literal(t))
		}
		g.line("%s := -1\n_, _ = %s, %[1]s", a.turn, a.text)
		all = append(all, a)
	}
	return all
}

// combine takes one turn's terms into the state, mostly in the ways that programs do.
func (g *generator) combine(a accumulator, first, second variable) {
	t := a.typ
	template := pick(g, "S += T(X * Y)", "S += T(X * Y)", "S -= T(X * Y)", "S += T((X - Y) * (X - Y))", "S = min(S, X+Y)",
		"S = max(S, X, Y)", "if v := X + Y; v ORDER S {\nS, TURN = v, k\n}", "if X ORDER Y {\nS += X\n}",
		"if X ORDER S {\nS, TURN = X, k\n}", "S = T(S*X) + Y", "S = ANY")
	if t.isInteger() && g.chance(20) {
		template = pick(g, "S ^= X & Y", "S |= X - Y", "S *= X | 1")
	}
	x, y := g.convert(first.text, first.typ, t), g.convert(second.text, second.typ, t)
	arbitrary := ""
	if template == "S = ANY" {
		arbitrary = g.exprOf(t, 2, index("k"), a.variable, first, second)
	}
	g.optional(func() {
		g.line("%s", spell(template, "TURN", a.turn, "ORDER", pick(g, "<", "<=", ">", ">="), "ANY", arbitrary,
			"S", a.text, "T", t.name, "X", x, "Y", y))
	})
}

// term is the loaded value, or a function of it.
func (g *generator) term(loaded variable, own string) variable {
	if g.chance(70) {
		return loaded
	}
	t := g.number()
	return g.define(t, g.exprOf(t, 2, index(pick(g, "k", own)), loaded, loaded))
}

// foldState makes the accumulators part of the result, and of what later loops may use.
func (g *generator) foldState(state []accumulator) {
	for _, a := range state {
		g.optional(func() { g.fold(a.text, a.typ) })
		g.optional(func() { g.fold(a.turn, tInt) })
		g.see(g.define(a.typ, a.text))
	}
}

// maySkipItem makes some items return early, or panic where a launch asks for that.
func (g *generator) maySkipItem(condition string) {
	if g.chance(20) {
		g.optional(func() { g.line("if %s {\nreturn\n}", condition) })
	}
	if g.chance(15) {
		victim := g.capture("victim", "e.Victim()")
		g.optional(func() { g.line("if i == %s {\npanic(\"victim\")\n}", victim) })
	}
}

// sides names the indexes that the operands of a contraction depend on, and their limits.
func (g *generator) sides() (row, column, rows, columns string) {
	row, column, rows, columns = "y", "x", "ny", "nx"
	if g.dims == 1 {
		g.line("row, column := x/m, x%%m")
		row, column, rows, columns = "row", "column", "((nx+m-1)/m)", "m"
	}
	if g.chance(30) {
		return column, row, columns, rows
	}
	return row, column, rows, columns
}

// contraction writes a loop that combines a value of the item's row with one of its column.
func (g *generator) contraction() {
	row, column, rows, columns := g.sides()
	g.maySkipItem(pick(g, column+" > "+row, row+"%3 == 1", column+" == 2"))
	g.contract(row, column, rows, columns)
}

// rowOfContractions gives the item a whole row of them, and no other result. Some items fold them into one.
func (g *generator) rowOfContractions() {
	if g.chance(40) {
		g.line("%s", pick(g, "for column := range m/4 + 3 {", "for column := m/4 + 2; column >= 0; column -= 2 {"))
		g.contract("x", "column", "nx", "(m/4+3)")
		g.line("}\n%s[x] = h", g.capture("out", "batch.Output[uint64](e, nx)"))
		return
	}
	g.line("%s\nvar h uint64", pick(g, "for column := range m/4 + 3 {", "for column := 1; column < m/4+3; column++ {"))
	g.contract("x", "column", "nx", "(m/4+3)")
	g.line("%s[x*(m/4+3)+column] = h\n}", g.capture("out", "batch.Output[uint64](e, nx*(m/4+3))"))
}

func (g *generator) contract(row, column, rows, columns string) {
	loadLeft, loadRight := g.element(g.number(), row, rows), g.element(g.number(), column, columns)
	state := g.accumulators()
	end := g.beginTurns(pick(g, "r", "r", "r", "r", "min(r, 3*"+row+")", "(r - "+column+"%7)"))
	if g.chance(15) {
		g.optional(func() { g.line("if %s {\ncontinue\n}", pick(g, "k%4 == 1", "k > "+row, "(k+"+column+")%3 == 0")) })
	}
	left, right := g.term(loadLeft(), row), g.term(loadRight(), column)
	for _, a := range state {
		g.combine(a, left, right)
	}
	g.line("%s", end)
	g.foldState(state)
}

// rowLoops writes passes over the item's own row of a slice that they may also write.
func (g *generator) rowLoops() {
	t, length, cells, at := g.number(), "r", allItems+"*r", pick(g, "i*r+k", "i*r+k", "k*"+allItems+"+i")
	if g.chance(30) {
		starts := g.capture("starts", "e.Starts(%s)", allItems)
		g.line("first, length := int(%s[i]), int(%[1]s[i+1]-%[1]s[i])", starts)
		length, cells, at = "length", fmt.Sprintf("int(%s[%s])", starts, allItems), "first+k"
	}
	own := fmt.Sprintf("%s[%s]", g.capture("out", "batch.Output[%s](e, %s)", t, cells), at)
	g.maySkipItem(pick(g, "i%3 == 1", "i > 4"))
	if g.chance(25) {
		defer func(outer []variable) { g.variables = outer }(g.variables)
		defer g.line("}")
		g.line("for range %s {", pick(g, "1 + i%3", "1 + m%2"))
	}
	if g.chance(20) { // a recurrence through memory
		back := pick(g, "1", "1", "1", "2")
		earlier := own[:strings.Index(own, "[")] + spell("["+at+"]", "k", "(k-"+back+")")
		g.optional(func() { g.line("for k := %s; k < %s; k++ {\n%s += %s\n}", back, length, own, earlier) })
	}
	for range pick(g, 1, 1, 2, 3) {
		loadOther := g.otherOperand(length, cells, at)
		state := g.accumulators()
		end := g.beginTurns(length)
		x := g.define(t, own)
		if g.chance(15) {
			g.optional(func() { g.line("if %s {\ncontinue\n}", pick(g, "k%4 == 1", x.text+" > 3")) })
		}
		x, y := g.term(x, "i"), loadOther()
		for _, a := range state {
			g.combine(a, x, y)
		}
		if g.chance(40) { // a prefix sum, or a pass that uses what an earlier one found
			earlier := g.variables[len(g.variables)-1]
			stored := pick(g, g.convert(state[0].text, state[0].typ, t), g.exprOf(t, 2, index("k"), x, earlier, earlier))
			g.optional(func() { g.line("%s = %s", own, stored) })
		}
		g.line("%s", end)
		g.foldState(state)
	}
}

// otherOperand is as element, for a second value of a row's turn.
func (g *generator) otherOperand(length, cells, at string) (load func() variable) {
	t := g.number()
	if length == "r" && g.chance(50) {
		return g.element(t, "i", "nx*ny*nz")
	}
	var text string
	if g.chance(40) {
		text = fmt.Sprintf("%s[%s[%s]]", g.inputSlice(t, "9"), g.capture("at", "e.Indexes(1+%s, 9)[1:]", cells), at)
	} else if length == "r" {
		text = g.inputSlice(t, "r") + "[k]"
	} else { // the same in all items, though those with empty rows do not load it
		text = fmt.Sprintf("%s(k) + %s[1]", t, g.inputSlice(t, "2"))
	}
	return func() variable { return g.define(t, text) }
}
