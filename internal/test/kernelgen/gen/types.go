package gen

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type kind uint8

const (
	boolKind kind = iota
	signedKind
	unsignedKind
	floatKind
	arrayKind
	structKind
)

// A typ is a pointer-free Go type. Equal types are the same pointer.
type typ struct {
	name   string
	kind   kind
	bits   int    // of a number
	length int    // of an array
	parts  []*typ // an array's element, or a struct's fields F0, F1...
}

func (t *typ) String() string { return t.name }

func (t *typ) isInteger() bool   { return t.kind == signedKind || t.kind == unsignedKind }
func (t *typ) isAggregate() bool { return t.kind >= arrayKind }

// holds reports whether t is leaf, or has a part that is.
func (t *typ) holds(leaf *typ) bool {
	for _, part := range t.parts {
		if part.holds(leaf) {
			return true
		}
	}
	return t == leaf
}

var (
	tBool = &typ{name: "bool", kind: boolKind}
	tInt  = &typ{name: "int", kind: signedKind, bits: 64}

	tInt8, tUint8   = sized(8)
	tInt16, tUint16 = sized(16)
	tInt32, tUint32 = sized(32)
	tInt64, tUint64 = sized(64)

	tFloat32 = &typ{name: "float32", kind: floatKind, bits: 32}
	tFloat64 = &typ{name: "float64", kind: floatKind, bits: 64}

	integers = []*typ{tInt8, tUint8, tInt16, tUint16, tInt32, tUint32, tInt64, tUint64}
)

func sized(bits int) (signed, unsigned *typ) {
	return &typ{name: fmt.Sprint("int", bits), kind: signedKind, bits: bits},
		&typ{name: fmt.Sprint("uint", bits), kind: unsignedKind, bits: bits}
}

// chooseTypes gives a kernel few types, so that its values often meet.
func (g *generator) chooseTypes() {
	g.scalars = []*typ{tInt, pick(g, integers...), pick(g, integers...)}
	if g.flavour != fastMath && g.chance(45) {
		g.scalars = append(g.scalars, pick(g, tFloat32, tFloat32, tFloat64))
	}
	if g.flavour == floating {
		t := pick(g, tFloat32, tFloat64)
		g.scalars = append(g.scalars, t, t, t)
	}
	if g.chance(20) {
		g.scalars = append(g.scalars, tBool)
	}
	count := g.IntN(4)
	if g.flavour == stream || g.flavour == indexing { // variables in memory would rule out several items a thread
		count /= 2
	}
	for range count {
		t := &typ{name: g.name("T")}
		if g.chance(50) {
			t.kind, t.length, t.parts = arrayKind, pick(g, 1, 2, 3, 3, 4, 4, 5, 8), []*typ{g.anyType()}
			if !t.parts[0].isAggregate() && g.chance(20) {
				t.length = 37 // too large for registers
			}
			g.setup("type %s [%d]%s", t, t.length, t.parts[0])
		} else {
			t.kind = structKind
			var fields []string
			for k := range 1 + g.IntN(3) {
				t.parts = append(t.parts, g.anyType())
				fields = append(fields, fmt.Sprintf("F%d %s", k, t.parts[k]))
			}
			g.setup("type %s struct { %s }", t, strings.Join(fields, "; "))
		}
		g.aggregates = append(g.aggregates, t)
	}
}

func (g *generator) scalar() *typ { return pick(g, g.scalars...) }

func (g *generator) number() *typ {
	if t := g.scalar(); t != tBool {
		return t
	}
	return tInt
}

func (g *generator) integer() *typ {
	if g.chance(15) {
		return pick(g, integers...)
	}
	return pick(g, g.scalars[:3]...)
}

func (g *generator) anyType() *typ {
	if len(g.aggregates) > 0 && g.chance(30) {
		return pick(g, g.aggregates...)
	}
	return g.scalar()
}

// literal returns an untyped constant that fits a scalar type.
func (g *generator) literal(t *typ) string {
	switch t.kind {
	case boolKind:
		return pick(g, "true", "false")
	case floatKind:
		return pick(g, "0", "1", "(-1)", "2", "0.5", "3", "0.1", "(-7.25)", "1e-30", "1e30")
	}
	power := uint64(1) << g.IntN(t.bits)
	raw := pick(g, 0, 1, 1, 2, 3, g.Uint64N(20), g.Uint64N(300), power, power-1, -power, math.MaxUint64,
		g.Uint64()) << (64 - t.bits)
	if t.kind == unsignedKind {
		return strconv.FormatUint(raw>>(64-t.bits), 10)
	}
	if n := int64(raw) >> (64 - t.bits); n < 0 {
		return fmt.Sprintf("(%d)", n)
	}
	return strconv.FormatUint(raw>>(64-t.bits), 10)
}
