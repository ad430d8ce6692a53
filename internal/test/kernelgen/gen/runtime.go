package gen

import "fmt"

// This file writes statements that need what Go's run time does: a stack, a heap, maps and recovery.

func (g *generator) runtimeStatements() []func() {
	return []func(){g.recursion, g.grownSlice, g.ownMap, g.recovery, g.capturedMap, g.linkedList,
		g.recursion, g.madeString, g.recovery, g.deferLoop, g.unalignedWord}
}

func (g *generator) runtimeStatement() { g.inBlock(pick(g, g.runtimeStatements()...)) }

func (g *generator) inBlock(write func()) {
	g.line("{")
	write()
	g.line("}")
}

// funcBody writes the inside of a func literal.
func (g *generator) funcBody(result *typ, begin func()) {
	g.branch(func() {
		g.labels, g.result, g.funcs = nil, result, nil // inlining would multiply calls within calls
		begin()
	})
}

// recursion declares one func that calls itself, or two that call each other, a few deep.
func (g *generator) recursion() {
	param, pointee, results := g.anyType(), g.scalar(), g.anyType()
	names := []string{g.name("f"), g.name("f")}[:pick(g, 1, 1, 2)]
	for _, name := range names {
		g.line("var %s func(int, %s, *%s) %s\n_ = %[1]s", name, param, pointee, results)
	}
	call := func(depth string) string {
		pointer := fmt.Sprintf("new(%s)", pointee)
		if text, ok := g.place(g.variables, pointee, true); ok && g.chance(80) {
			pointer = "&" + text
		}
		return fmt.Sprintf("%s(%s, %s, %s)", pick(g, names...), depth, g.operand(param, 1), pointer)
	}
	callAndFold := func(depth string) {
		g.line("{\na := %s", call(depth))
		g.fold("a", results)
		g.line("}")
	}
	for _, name := range names {
		depth, value, pointer, result := g.name("d"), g.name("v"), g.name("p"), g.name("result")
		g.line("%s = func(%s int, %s %s, %s *%s) (%s %s) {", name, depth, value, param, pointer, pointee, result, results)
		g.funcBody(results, func() {
			g.see(variable{text: depth, typ: tInt})
			g.see(variable{text: value, typ: param, writable: true})
			g.see(variable{text: "(*" + pointer + ")", typ: pointee, writable: true})
			g.see(variable{text: result, typ: results, writable: true})
			g.statement()
			for range 1 + g.IntN(2) {
				g.optional(func() {
					g.line("if %s > 0 && (%[1]s > 1 || %s) {", depth, g.condition(1))
					if g.chance(25) {
						g.line("return %s", g.combined(call(depth+"-1"), results))
					} else {
						callAndFold(depth + "-1")
					}
					g.line("}")
				})
			}
			g.optional(func() { g.line("%s = %s", result, g.operand(results, 2)) })
		})
		g.line("return\n}")
	}
	callAndFold(fmt.Sprintf("int(%s)", g.indexBelow(4)))
}

// combined is a call, or an operation on its result for which a compiler may keep an accumulator.
func (g *generator) combined(call string, t *typ) string {
	if !t.isInteger() {
		return call
	}
	return spell(pick(g, "$f", "$v + $f", "$f * $v", "$v - $f", "$v ^ $f", "min($v, $f)", "max($f, $v)"),
		"$f", call, "$v", pick(g, g.literal(t), t.name+"(x)"))
}

// fewTurns writes a loop of up to 4 turns, which begin with what begin writes.
func (g *generator) fewTurns(begin func()) {
	k := g.name("k")
	g.loop(fmt.Sprintf("%s := range int(%s)", k, g.indexBelow(5)), func() {
		g.line("_ = %s", k)
		g.see(variable{text: k, typ: tInt})
		begin()
	})
}

// grownSlice never looks at the capacity, which gc rounds otherwise for a slice on its stack.
func (g *generator) grownSlice() {
	t, s := g.anyType(), g.name("s")
	g.line("%s := make([]%s, %s)", s, t, pick(g, "1+"+g.indexBelow(6), "1+r", "1, 1+"+g.indexBelow(4)))
	g.fewTurns(func() {
		g.see(variable{text: s, typ: t, writable: true, slice: true})
		g.optional(func() {
			g.spell(pick(g, "$s = append($s, $v)", "$s = append($s, $s[:min(len($s), 3)]...)",
				"$s = append([]$t{$v}, $s...)", "$s = append($s[len($s)/2:], $v, $v)"),
				"$s", s, "$t", t.name, "$v", g.operand(t, 1))
		})
	})
	g.fold(s, arrayOf(t, 1))
}

func (g *generator) linkedList() {
	t, node, head := g.anyType(), g.name("node"), g.name("head")
	spell := func(template string) { g.spell(template, "$n", node, "$h", head, "$t", t.name, "$v", g.operand(t, 1)) }
	spell("type $n struct { next *$n; value $t }\n$h := &$n{value: $v}")
	g.fewTurns(func() {
		g.see(variable{text: head + ".value", typ: t, writable: true})
		g.optional(func() {
			spell(pick(g, "$h = &$n{$h, $v}", "$h.next = &$n{$h.next, $v}", "own := *$h\n$h = &$n{&own, $v}"))
		})
		g.optional(func() { spell("if $h.next != nil && " + g.condition(1) + " {\n$h = $h.next\n}") })
	})
	spell("for ; $h != nil; $h = $h.next {")
	g.fold(head+".value", t)
	g.line("}")
}

func (g *generator) madeString() {
	s := g.name("s")
	g.line("%s := batch.Text[%s:]", s, g.indexBelow(16))
	g.fewTurns(func() {
		g.spell(pick(g, "$s += string(rune($v))", "$s = $s[len($s)/2:] + batch.Text[$v&15:]",
			"b := []byte($s + \"x\")\nb[0] ^= byte($v)\n$s = string(b)", "$s = string([]rune($s)) + \"é\""),
			"$s", s, "$v", g.expr(g.integer(), 1))
	})
	g.fold("[]byte("+s+")", arrayOf(tUint8, 1))
}

func (g *generator) ownMap() {
	key, t, m := g.anyType(), g.anyType(), g.name("m")
	g.line("%s := map[%s]%s{%s: %s}", m, key, t, g.expr(key, 0), g.operand(t, 1))
	g.fewTurns(func() {
		for range 1 + g.IntN(3) {
			g.optional(func() {
				g.spell(pick(g, "$m[$k] = $v", "$m[$k] = $v", "$m[$k] = $m[$l]", "delete($m, $k)"),
					"$m", m, "$k", g.operand(key, 1), "$l", g.operand(key, 0), "$v", g.operand(t, 1))
			})
		}
	})
	g.foldMap(m, key, t, g.operand(key, 0))
}

func (g *generator) capturedMap() {
	key, t := g.anyType(), g.anyType()
	keys := g.capture("keys", "batch.Loose[%s](e)", key)
	made := fmt.Sprintf("batch.Map[%s, %s](e, %s)", key, t, keys)
	m := pick(g, g.capture("m", "%s", made), g.capture("m", "[]map[%s]%s{%s, nil, %[3]s}", key, t, made)+"[uint(x)%3]")
	g.foldMap(m, key, t, fmt.Sprintf("%s[uint(i)%%uint(len(%[1]s))]", keys))
}

// foldMap mixes in the length, a lookup, and the entries in any order.
func (g *generator) foldMap(m string, key, t *typ, sought string) {
	g.line("h = h*31 + uint64(len(%s))\nif found, ok := %[1]s[%s]; ok {", m, sought)
	g.fold("found", t)
	g.line("}\nsum := h\nfor key, element := range %s {\nh = 1", m)
	g.fold("key", key)
	g.fold("element", t)
	g.line("sum += h * h\n}\nh = sum")
}

// recovery goes on after a panic, with all that was done before it.
func (g *generator) recovery() {
	g.line("func() {\ndefer func() {")
	g.funcBody(nil, func() {
		g.line("%s", pick(g, "if recover() != nil {\nh += 3\n}", "h = h*31 + batch.Recovered(recover())"))
	})
	g.line("}()")
	g.funcBody(nil, func() {
		g.statement()
		g.optional(g.mayPanic)
		g.optional(func() {
			g.line("if %s {\npanic(%s)\n}", g.condition(1), pick(g, `"thrown"`, g.expr(tInt, 1)))
		})
	})
	g.line("}()")
}

func (g *generator) deferLoop() {
	t := g.anyType()
	g.line("func() {")
	g.funcBody(nil, func() {
		g.fewTurns(func() {
			g.line("defer func(a %s) {", t)
			g.fold("a", t)
			g.line("}(%s)", g.operand(t, 1))
		})
	})
	g.line("}()")
}

func (g *generator) unalignedWord() {
	g.line("own := [12]byte{1, 2, 3, 4, uint8(%s), 6, 7, 8}", g.expr(g.integer(), 1))
	bytes := pick(g, "own[:]", g.capture("in", "batch.Shared[uint8](e, 12)"))
	g.line("h = h*31 + uint64(batch.Word(%s, int(%s))) + uint64(own[4])", bytes, g.indexBelow(9))
}
