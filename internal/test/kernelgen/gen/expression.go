package gen

import (
	"fmt"
	"strings"
)

// place returns a part of one of the variables that has type t.
func (g *generator) place(among []variable, t *typ, writable bool) (string, bool) {
	var fit []variable
	for _, v := range among {
		if v.typ.holds(t) && (v.writable || !writable) {
			fit = append(fit, v)
		}
	}
	if len(fit) == 0 {
		return "", false
	}
	v := fit[max(g.IntN(len(fit)), g.IntN(len(fit)))] // rather a recent one
	text, at := v.text, v.typ
	if v.slice {
		text = fmt.Sprintf("%s[%s]", text,
			pick(g, "0", "len("+text+")-1", "uint("+g.simpleInteger()+")%uint(len("+text+"))"))
	}
	for at != t {
		k := g.IntN(len(at.parts))
		switch {
		case !at.parts[k].holds(t):
			continue
		case at.kind == structKind:
			text += fmt.Sprint(".F", k)
		case g.chance(50):
			text += fmt.Sprintf("[%d]", g.IntN(at.length))
		default:
			text += "[" + g.indexBelow(at.length) + "]"
		}
		at = at.parts[k]
	}
	return text, true
}

// simpleInteger returns an integer variable of any type.
func (g *generator) simpleInteger() string {
	for {
		if v := pick(g, g.variables...); v.typ.isInteger() && !v.slice {
			return v.text
		}
	}
}

// expr returns an operand of type t that has no effects. It is never a constant,
// so the Go compiler cannot reject it for overflow.
func (g *generator) expr(t *typ, depth int) string {
	if depth <= 0 || t.isAggregate() || g.chance(15) {
		return g.leaf(t, depth)
	}
	depth--
	switch {
	case t == tBool:
		return g.condition(depth)
	case g.chance(12):
		from := g.scalar()
		return g.convert(g.expr(from, depth), from, t)
	case g.chance(6):
		return fmt.Sprintf("batch.If(%s, %s, %s)", g.condition(depth), g.expr(t, depth), g.operand(t, depth))
	case g.chance(8):
		return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), g.expr(t, depth), g.operand(t, depth))
	case t.kind == floatKind:
		return g.floatExpr(t, depth)
	}
	return g.integerExpr(t, depth)
}

func (g *generator) leaf(t *typ, depth int) string {
	text, ok := g.place(g.variables, t, false)
	switch {
	case ok && !(t.isAggregate() && g.chance(30)):
		return text
	case t.isAggregate():
		parts := make([]string, len(t.parts))
		if t.kind == arrayKind {
			parts = make([]string, g.IntN(min(t.length, 4)+1))
		}
		for k := range parts {
			parts[k] = g.operand(t.parts[k%len(t.parts)], depth-1)
		}
		return fmt.Sprintf("(%s{%s})", t, strings.Join(parts, ", "))
	case t == tBool:
		return g.condition(0)
	}
	return fmt.Sprintf("%s(%s)", t, g.simpleInteger())
}

// operand is like expr, but may be an untyped constant.
func (g *generator) operand(t *typ, depth int) string {
	if !t.isAggregate() && g.chance(35) {
		return g.literal(t)
	}
	return g.expr(t, depth)
}

func (g *generator) binary(t *typ, op string, depth int) string {
	x, y := g.expr(t, depth), g.operand(t, depth)
	if g.chance(20) {
		x, y = y, x
	}
	return fmt.Sprintf("(%s %s %s)", x, op, y)
}

func (g *generator) convert(text string, from, to *typ) string {
	switch {
	case from == tBool:
		return fmt.Sprintf("batch.If[%s](%s, 1, 0)", to, text)
	case from.kind == floatKind && to.kind == signedKind:
		text = fmt.Sprintf("batch.Within(%s, -0x1p%d, 0x1.fcp%d)", text, to.bits-1, to.bits-2)
	case from.kind == floatKind && to.kind == unsignedKind:
		text = fmt.Sprintf("batch.Within(%s, 0, 0x1.fep%d)", text, to.bits-1)
	}
	return fmt.Sprintf("%s(%s)", to, text)
}

func (g *generator) condition(depth int) string {
	switch t := g.anyType(); {
	case depth > 0 && g.chance(30):
		return fmt.Sprintf("(%s %s %s)", g.condition(depth-1), pick(g, "&&", "||"), g.condition(depth-1))
	case g.chance(8):
		return "(!" + g.condition(depth) + ")"
	case g.chance(20):
		return fmt.Sprintf("(%s&%d == 0)", g.expr(g.integer(), depth), pick(g, 1, 2, 3, 8))
	case t.isAggregate() || t == tBool:
		return g.binary(t, pick(g, "==", "!="), depth)
	default:
		return g.binary(t, pick(g, "<", "<=", ">", ">=", "<", ">", "==", "!="), depth)
	}
}

func (g *generator) integerExpr(t *typ, depth int) string {
	switch g.IntN(14) {
	case 0:
		return fmt.Sprintf("(%s%s)", pick(g, "-", "^"), g.expr(t, depth))
	case 1, 2:
		divisor := g.literal(t)
		if divisor == "0" || g.chance(50) {
			divisor = "(" + g.expr(t, depth) + pick(g, " | 1)", " | 4)", "&15 + 1)")
		}
		return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), pick(g, "/", "%"), divisor)
	case 3, 4:
		count := pick(g, fmt.Sprint(g.IntN(t.bits+1)), "uint8("+g.expr(g.integer(), depth)+")",
			"uint("+g.simpleInteger()+")",
			fmt.Sprintf("(%s & %d)", g.expr(g.integer(), depth), pick(g, 7, 31, 63)))
		return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), pick(g, "<<", ">>"), count)
	case 5:
		from := g.integer()
		return g.convert(g.expr(from, depth), from, t)
	case 6:
		return fmt.Sprintf("%s(%s)", t, g.libraryCall(t, depth))
	}
	return g.binary(t, pick(g, "+", "+", "-", "-", "*", "*", "&", "|", "^", "&^"), depth)
}

// libraryCall returns an integer of any type.
func (g *generator) libraryCall(t *typ, depth int) string {
	x := fmt.Sprintf("uint%d(%s)", t.bits, g.expr(t, depth))
	switch g.IntN(9) {
	case 0:
		return fmt.Sprintf("bits.RotateLeft%d(%s, %s)", t.bits, x, g.operand(tInt, depth))
	case 1:
		return fmt.Sprintf("batch.Wide(uint64(%s), %s)", x, g.operand(tUint64, depth))
	case 2:
		return fmt.Sprintf(pick(g, "batch.Table[uint8(%s)]", "batch.Text[%s&15]"), x)
	case 3:
		return fmt.Sprintf(pick(g, g.capture("f", "e.Func()")+"(uint32(%s))",
			g.capture("f", "e.Mixer()")+".Mix(uint32(%s))"), x)
	}
	return fmt.Sprintf("bits.%s%d(%s)", pick(g, bitFuncs...), t.bits, x)
}

var (
	bitFuncs   = []string{"LeadingZeros", "TrailingZeros", "Reverse", "OnesCount", "Len"}
	exactFuncs = []string{"Abs", "Sqrt", "Floor", "Ceil", "Trunc", "Round", "RoundToEven"}
)

func (g *generator) mathCall(t *typ, name string, args ...string) string {
	if t == tFloat32 && name != "RoundToEven" && g.chance(60) || t == tFloat32 && name == "FMA" {
		return fmt.Sprintf("math32.%s(%s)", name, strings.Join(args, ", "))
	}
	return fmt.Sprintf("%s(math.%s(float64(%s)))", t, name, strings.Join(args, "), float64("))
}

func (g *generator) floatExpr(t *typ, depth int) string {
	switch g.IntN(12) {
	case 0:
		return "(-" + g.expr(t, depth) + ")"
	case 1, 2:
		return g.mathCall(t, pick(g, exactFuncs...), g.expr(t, depth))
	case 3:
		return g.mathCall(t, "Copysign", g.expr(t, depth), "batch.Number("+g.expr(t, depth)+")")
	case 4:
		return g.mathCall(t, "FMA", g.expr(t, depth), g.expr(t, depth), g.expr(t, depth))
	case 5:
		other := pick(g, tFloat32, tFloat64, g.integer())
		return g.convert(g.expr(other, depth), other, t)
	case 6, 7, 8:
		return t.name + g.binary(t, pick(g, "*", "*", "/"), depth)
	}
	return g.binary(t, pick(g, "+", "-"), depth)
}
