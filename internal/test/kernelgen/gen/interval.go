package gen

import (
	"fmt"
	"strings"
)

// This file writes integers that depend only on the item and the launch. Those
// are what a compiler bounds, to drop checks and to compute in 32 bits.

// launchInteger returns such an int. With wide, it also uses values near the limits of 32 and 64 bits.
func (g *generator) launchInteger(depth int, wide bool) string {
	if depth <= 0 {
		if wide && g.chance(40) {
			return g.capture("w", "e.Edge()")
		}
		return pick(g, pick(g, g.axes()...), pick(g, g.axes()...), "x", pick(g, "r", "m", "nx"))
	}
	a, b := g.launchInteger(depth-1, wide), g.launchInteger(g.IntN(depth), wide)
	c := fmt.Sprint(pick(g, 1, 2, 3, 4, 5, 7, 8, 16))
	if g.chance(30) {
		b = pick(g, c, "(-"+c+")")
	}
	narrow := pick(g, "int32", "uint32", "int16", "uint8", "int8")
	if !wide && narrow == "uint32" {
		narrow = "int32"
	}
	return strings.NewReplacer("A", a, "B", b, "C", c, "N", narrow).Replace(pick(g,
		"(A + B)", "(A + B)", "(A - B)", "(A - B)", "(B - A)", "(A * B)", "(A*C + B)", "(-A)", "(^A)",
		"(A / C)", "(A % C)", "(A / m)", "(A % m)", "(A / -C)", "(A % nx)", "(A >> (C&3))", "(A << (C&3))", "(A >> r)",
		"(A & B)", "(A | B)", "(A ^ B)", "(A &^ C)", "min(A, B)", "max(A, B)", "min(max(A, 0), B)",
		"int(N(A))", "int(N(A)*C)", "int(uint(A) % C)", "int(min(uint(A), C))",
		"batch.If(x < B, A, B)", "batch.If(A >= B, A-B, C)", "batch.If(uint(A) < uint(nx), A, 0)",
		"batch.If(A != 0, A-1, nx)", "batch.If(A < 0, -A, A)"))
}

func (g *generator) axes() []string { return []string{"x", "y", "z"}[:g.dims] }

// fittedRead reads at any such index, from a slice that the host has found to be just long enough.
func (g *generator) fittedRead() {
	t, index := g.scalar(), g.launchInteger(1+g.IntN(3), g.chance(15))
	span := g.capture("span", "e.Span(func(x, y, z int) int { return %s })", index)
	g.line("if %s.Small {", span)
	g.fold(fmt.Sprintf("%s[%s-%s.Low]", g.inputSlice(t, span+".Length"), index, span), t)
	g.line("}")
}

// wideArithmetic computes, compares or counts where 32 bits are only just enough, or not quite.
func (g *generator) wideArithmetic() {
	a, b, k := g.launchInteger(1+g.IntN(3), true), g.launchInteger(g.IntN(2), true), g.name("k")
	switch g.IntN(4) {
	case 0:
		g.fold(a, tInt)
	case 1:
		g.line("if %s := %s; %[1]s %[3]s %s {", k, a, pick(g, "<", "<=", ">", ">=", "==", "!="), b)
		g.fold(pick(g, k+"/3", k+">>30", k+"%m", "int(int32("+k+"))", k+"*"+k), tInt)
		g.line("}")
	default:
		// Each of these ends soon, even if it wraps.
		header := pick(g, "K := A; K < A+r; K++", "K := A; K > A-m; K--", "K := A; K != A+3*r; K += 3",
			"K := A; K-A < m; K += r + 1",
			"K, n := A, r; n > 0; K, n = K+B, n-1", "K, n := A, 0; n < m; K, n = K*2+1, n+1")
		g.loop(strings.NewReplacer("K", k, "A", a, "B", b).Replace(header), func() {
			g.fold(pick(g, k, k+">>31", k+"/m"), tInt)
			g.see(variable{text: k, typ: tInt})
		})
	}
}
