package gen

import (
	"fmt"
	"strings"
)

// This file writes statements about what Go means where a compiler is tempted to
// assume less: aliasing of variables, copies, the identity of types, and the order of evaluation.

func (g *generator) languageStatement() {
	g.inBlock(pick(g, g.aliasedVariable, g.aliasedVariable, g.boxedCopy, g.boxedArray, g.namesakeTypes,
		g.sideEffect, g.sideEffect, g.zeroSize, g.rangeAssignment, g.spareCapacity, g.localCapacity, g.lockedSum))
}

// spell writes lines in which each of some capital letters stands for a text.
func (g *generator) spell(template string, lettersAndTexts ...string) {
	g.line("%s", spell(template, lettersAndTexts...))
}

// global declares a package variable that only this kernel uses.
func (g *generator) global(typeName string) string {
	name := g.kernel + g.name("g")
	g.globals = append(g.globals, fmt.Sprintf("var %s %s\n", name, typeName))
	return name
}

func arrayOf(element *typ, length int) *typ {
	return &typ{name: fmt.Sprintf("[%d]%s", length, element), kind: arrayKind, length: length, parts: []*typ{element}}
}

// indexBelow returns an index that depends on data.
func (g *generator) indexBelow(length int) string {
	return fmt.Sprintf("uint8(%s)%%%d", g.simpleInteger(), length)
}

// aliasedVariable lets one item read a captured or package variable, write it by another route, and read it again.
func (g *generator) aliasedVariable() {
	element, length := g.integer(), pick(g, 1, 2, 2, 8)
	t := arrayOf(element, length)
	name := g.capture("c", "batch.Value[%s](e)", t)
	if g.chance(40) {
		global := g.global(t.name)
		g.setup("%s = %s", global, name)
		name = global
	}
	g.setup("e.Watch(&%s)", name)
	routes := []string{
		name,
		g.capture("to", "&%s", name),
		g.capture("to", "%s[:]", name),
		g.capture("to", "struct{ n int; p *%s }{p: &%s}", t, name) + ".p",
		g.capture("to", "func() *%s { return &%s }", t, name) + "()",
		g.capture("to", "[]*%s{&%s, &%[2]s}", t, name) + "[x&1]",
	}
	cell := func(index string) string { return fmt.Sprintf("%s[%s]", pick(g, routes...), index) }
	read := cell("0")
	written := cell(pick(g, "0", fmt.Sprintf("(i+1)%%(%s)", allItems), g.indexBelow(length)))
	g.line("if i == %s-1 {", allItems)
	g.branch(func() {
		g.optional(func() {
			g.spell(pick(g,
				"was := R\nW += V\nh += uint64(R - was)",
				"was := R\nW = V\nif R != was {\nh++\n}",
				"for changed := true; changed; h++ {\nwas := R\nW /= 2\nchanged = R != was\n}"),
				"R", read, "W", written, "V", g.operand(element, 1))
		})
		g.see(variable{text: read, typ: element, writable: true})
		g.see(variable{text: cell(fmt.Sprint(g.IntN(length))), typ: element, writable: true})
	})
	g.fold(read, element)
	g.line("}")
}

// boxedCopy puts any value in an interface, which must keep it while the original changes.
func (g *generator) boxedCopy() {
	place, t := g.target()
	box := g.name("box")
	g.line("var %s any = %s", box, place)
	g.optional(func() { g.line("%s = %s", place, g.operand(t, 1)) })
	g.nested(nothing)
	g.fold(fmt.Sprintf("%s.(%s)", box, t), t)
}

// boxedArray does that with an array that is too large for registers.
func (g *generator) boxedArray() {
	t := g.integer()
	g.line("var large batch.Block[%s]\nk := %s", t, g.indexBelow(100))
	g.line("large[k] = %s", g.expr(t, 1))
	g.spell(pick(g,
		"var box any = large\nlarge[k] += V\nh += uint64(box.(B)[k])",
		"var box any = large\nout := box.(B)\nout[k] += V\nh += uint64(box.(B)[k] - out[k])",
		"var box batch.Indexer[T] = large\nlarge[k] += V\nh += uint64(box.At(int(k)))",
		"at := large.At\nlarge[k] += V\nh += uint64(at(int(k)))",
		"box := batch.If[any](C, large, k)\nlarge[k] += V\nif got, ok := box.(B); ok {\nh += uint64(got[k])\n}",
		"var box any = large\nlarge[k] += V\nif box == any(large) {\nh++\n}",
		"var box any = [1](B){large}\nlarge[k] += V\nswitch got := box.(type) {\ncase [1](B):\nh += uint64(got[0][k])\n}"),
		"(B)", fmt.Sprintf("(batch.Block[%s])", t),
		"[T]", "["+t.name+"]", "V", g.operand(t, 1), "C", g.condition(1))
}

// namesakeTypes declares types that have one name and one structure, and are different types all the same.
func (g *generator) namesakeTypes() {
	t := g.integer()
	form := pick(g,
		[2]string{"tag", "tag(V)"},
		[2]string{"*tag", "new(tag)"},
		[2]string{"[1]tag", "[1]tag{tag(V)}"},
		[2]string{"struct{ f tag }", "struct{ f tag }{tag(V)}"},
		[2]string{"batch.Labelled[tag, T]", "batch.Labelled[tag, T]{V}"},
		[2]string{"tag", "batch.Local[tag](V)"})
	g.line("var first, second any\nn := %s", g.expr(t, 1))
	g.spell(strings.NewReplacer("TYPE", form[0], "VALUE", form[1]).Replace(`{
		type tag T
		first = VALUE
		}
		type tag T
		second = VALUE
		if C {
		first = second
		}
		_, is := first.(TYPE)
		h = h*8 + batch.If[uint64](is, 1, 0) + batch.If[uint64](first == second, 2, 0)
		h += batch.If[uint64](batch.Is[TYPE](first), 4, 0)
		_ = n`), "\t", "", " T\n", " "+t.name+"\n", " T]", " "+t.name+"]", "(V)", "(n)", "{V}", "{n}", " C ", " "+g.condition(1)+" ")
}

// sideEffect puts a variable beside a call that changes it. Go leaves open which comes first, and gc's choice counts.
func (g *generator) sideEffect() {
	t := pick(g, g.scalars[1:3]...)
	place, _ := g.place(g.variables, t, true)
	if g.chance(30) {
		g.line("own := %s", place)
		place = "own"
	}
	g.line("var a, b %s", t)
	g.spell(pick(g,
		"a, b = X, B", "a, b = B, X", "a = X ^ B", "a = X*3 + B - X", "a = E + B", "a = B - E", "X += B", "X, a = B, X",
		"a, b = func() (T, T) { return X, B }()",
		"a = batch.If(C, X, B)",
		"a = max(X, B)",
		"pair := [2]T{X, B}\na, b = pair[0], pair[1]",
		"pair := struct{ p, q T }{X, B}\na, b = pair.p, pair.q",
		"var w [4]T\nw[X&3] = B\na, b = w[0]+w[1], w[1]+w[2]",
		"w := [4]T{1, 2, 3, 4}\na = w[X&3] + B",
		"a = T(int64(X) + int64(B))",
		"if X < B {\na++\n}",
		"if X != 0 && B > X {\na++\n}",
		"switch X {\ncase B:\na++\n}",
		"c := batch.Counter[T]{N: X}\nd, n := c, c.Next()\na, b = d.N, n",
		"c := batch.Counter[T]{N: X}\na = c.Plus(c.Next())"),
		"batch.Counter", "batch.Counter", "Next", "Next", "X", place, "T", t.name, "E", g.expr(t, 1), "C", g.condition(0),
		"B", fmt.Sprintf("batch.Bump(&%s, %s)", place, pick(g, "1", "3", "100")))
	g.line("h = (h*31+uint64(a))*31 + uint64(b)")
}

// zeroSize uses values that take no memory, of which a slice may hold more than any memory could.
func (g *generator) zeroSize() {
	t := g.integer()
	switch g.IntN(4) {
	case 0:
		g.spell("p := batch.If(C, &Z, nil)\nif p == &Z {\nh++\n}", "C", g.condition(1), "Z",
			g.global(pick(g, "struct{}", "[0]int")))
	case 1:
		g.spell("var err error\nif C {\nerr = &Z\n}\nif err == &Z {\nh++\n}", "C", g.condition(1), "Z",
			g.global("batch.Sentinel"))
	case 2:
		g.spell(`var a, b struct{ none [0]T; n T; end struct{} }
			a.n, b.end = V, a.end
			for range a.none {
			h = 0
			}
			h += batch.If[uint64](a == b, 1, 0) + batch.If[uint64](any(a.end) == any(a.none), 2, 0)`,
			"\t", "", "T", t.name, "V", g.expr(t, 1))
	default:
		length := fmt.Sprintf(pick(g, "len(%s)", "cap(%s)", "len(%s[x&1:])", "len(%s[len(%[1]s)/2:])"),
			g.capture("none", "e.Empties()"))
		g.spell(pick(g,
			"h += uint64(N*8>>3)", "h += uint64((N + x) / 3)", "if N+N < 0 {\nh++\n}", "if N*4 > x {\nh++\n}",
			"h += uint64(min(N+N, 5))",
			"if N > 1<<61 {\nh++\n}"), "N", length)
	}
}

// rangeAssignment ranges into places that exist already, one of which depends on the other.
func (g *generator) rangeAssignment() {
	t, j, w := pick(g, g.scalars[1:3]...), g.name("j"), g.name("w")
	place, _ := g.place(g.variables, t, true)
	g.line("%s, %s := %s&3, [4]%s{%s}", j, w, g.expr(tInt, 1), t, g.operand(t, 1))
	spell := strings.NewReplacer("J", j, "W", w, "X", place, "V", g.expr(t, 1), "T", t.name).Replace
	header := pick(g, "J, W[J&3]", "J, W[J&3]", "J, X", "_, W[J&3]", "J") + " = range " +
		pick(g, "batch.Steps(r, V)", "batch.Steps(r, V)", "[3]T{1, V, 3}", "W", "W[:]")
	g.loop(spell(header), func() {
		g.see(variable{text: j, typ: tInt, writable: true})
		g.see(variable{text: w + "[" + j + "&3]", typ: t, writable: true})
	})
	g.fold(j, tInt)
	g.fold(w, arrayOf(t, 4))
}

// spareCapacity looks at the capacity of slices from the host.
func (g *generator) spareCapacity() {
	t := g.scalar()
	spare := fmt.Sprintf("batch.Spare[%s](e)", t)
	s := pick(g,
		g.capture("spare", "%s", spare),
		g.capture("spare", "[][]%s{%s, %[2]s}", t, spare)+"[x&1]",
		g.capture("spare", "&struct{ s []%s }{%s}", t, spare)+".s")
	g.spell(pick(g,
		"h += uint64(cap(S))", "h += uint64(cap(S[K:]))", "h += uint64(cap(S[:K]))", "h += uint64(cap(S[:K:len(S)]))",
		"if len(S) < cap(S) {\nh++\n}", "s := batch.If(x&1 == 0, S, S[1:])\nh += uint64(cap(s) - len(s))"),
		"S", s, "K", fmt.Sprintf("uint(%s)%%uint(len(%s))", g.simpleInteger(), s))
}

// localCapacity grows a slice into the rest of its array.
func (g *generator) localCapacity() {
	t := g.integer()
	g.line("w := [6]%s{%s, 2, 3, %s}\ns := w[%s:3]", t, g.operand(t, 1), g.operand(t, 1), g.indexBelow(3))
	g.spell(pick(g,
		"s = append(s, V)", "s = s[:cap(s)]\ns[len(s)-1] = V", "_ = append(s[:1], s...)",
		"s = s[1:len(s)+2:cap(s)-1]\ns[0] = V",
		"other := append(s, 7)\ns = append(s, V, 9)\ns[0] += other[len(other)-1]"),
		"V", g.operand(t, 1))
	g.line("h = (h*31+uint64(len(s)))*31 + uint64(cap(s))")
	g.fold("w", arrayOf(t, 6))
}
