package gen

// This file writes the sums of products that a target's optional ops can take. Factors are made from bytes,
// so that a sum is exact in any order.

// A narrowSum is one way to write such a sum. X and Y are the factors, and S is the sum.
type narrowSum struct {
	loops       string // the batch.Loops that it is for
	left, right *typ
	sum         *typ
	factors     []string // each makes a factor from a loaded V
}

const (
	asBFloat16 = "half.ToBFloat16(float32(V) / 8).Float32()"
	asFloat16  = "half.ToFloat16(float32(V) / 4).Float32()"
)

// Seeds take these in turn, so that a small batch has them all.
var narrowSums = []narrowSum{
	{"Fragments", tInt8, tUint8, tFloat32, []string{asBFloat16, asBFloat16, "half.ToBFloat16(float32(V&15) - 8).Float32()"}},
	{"Panels", tUint8, tInt8, tFloat32, []string{asFloat16}},
	{"Fragments", tFloat64, tFloat64, tFloat64, []string{"V"}},
	{"ByteDots", tInt8, tInt8, tInt32, []string{"int32(V)"}},
	{"ByteDots", tUint8, tInt8, tInt, []string{"int(V)"}},
	{"ByteDots", tUint8, tUint8, tUint32, []string{"uint32(V)"}},
	{"Fragments", tUint8, tInt8, tInt, []string{"int(V)"}},
	{"Panels", tInt8, tInt8, tInt32, []string{"int32(V)"}},
	{"Panels", tInt8, tInt8, tFloat32, []string{asBFloat16}},
	{"Fragments", tInt8, tUint8, tFloat32, []string{asFloat16, asFloat16, "float32(V)"}},
}

// matrixProduct writes a contraction for the matrix units.
func (g *generator) matrixProduct(kind narrowSum) {
	row, column, rows, columns := g.sides()
	loadLeft, loadRight := g.element(kind.left, row, rows), g.element(kind.right, column, columns)
	sum := g.narrowAccumulator(kind.sum)
	end := g.beginTurns("r")
	g.addProduct(kind, sum, loadLeft(), loadRight())
	g.line("%s", end)
	g.fold(sum, kind.sum)
}

// byteDot writes a dot product of the item's row of bytes with one that all items share.
func (g *generator) byteDot(kind narrowSum) {
	own, shared := g.inputSlice(kind.left, "nx*ny*nz*r"), g.inputSlice(kind.right, "r")
	sum := g.narrowAccumulator(kind.sum)
	g.line("for k := range r {")
	g.addProduct(kind, sum, g.define(kind.left, own+"[i*r+k]"), g.define(kind.right, shared+"[k]"))
	g.line("}")
	g.fold(sum, kind.sum)
}

func (g *generator) narrowAccumulator(t *typ) string {
	name, start := g.name("s"), pick(g, "0", "3", g.inputSlice(tUint8, "nx*ny*nz")+"[i]")
	g.line("%s := %s(%s)", name, t, start)
	return name
}

func (g *generator) addProduct(kind narrowSum, sum string, left, right variable) {
	template := pick(g, "S += X * Y", "S += X * Y", "S = Y*X + S", "S -= X * Y")
	if kind.sum == tFloat64 {
		template = "S = math.FMA(X, Y, S)" // as the units round
	} else if kind.loops == "ByteDots" {
		template = "S += X * Y"
	}
	x, y := spell(pick(g, kind.factors...), "V", left.text), spell(pick(g, kind.factors...), "V", right.text)
	g.line("%s", spell(template, "S", sum, "X", x, "Y", y))
}
