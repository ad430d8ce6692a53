package plugintest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

var (
	intEdges = []int64{0, -1, 7, math.MinInt32, math.MinInt64, 1<<40 + 3, 1, 2, -2, 3, -7,
		10, 31, 32, 64, 127, 128, 255, 768, 32767, 32768, 65535,
		1<<24 + 1, math.MaxInt32, 1 << 31, 1<<32 - 1, 1 << 32, 1<<53 + 1, 1<<62 + 1<<38 + 1,
		math.MinInt64 + 1<<39 + 1, math.MaxInt64, -0x123456789abcdef}
	floatEdges = []float64{0, math.Copysign(0, -1), math.NaN(), -2.5, math.Inf(1), 3,
		math.Inf(-1), 1, -1, 0.5, -0.5, 1.5, 2.5, 0.1, -0.75,
		1 + 0x1p-23, 1 - 0x1p-24, 1 + 0x1p-30, 0x1p-149, 0x1p-127, -0x1p-126,
		5e-324, 0x1p23 - 0.5, 0x1p31, -0x1p31, 0x1p32 - 256,
		0x1p52 - 0.5, 0x1p63, -0x1p63, 0x1p64 - 0x1p40, math.MaxFloat32, math.MaxFloat64}
	shiftCounts = []int64{0, 1, 31, 32, 63, 13, 33, 64, -1, 5, 8, 24, 40, 100, 16, 30, 62}
)

// constantEdges is how many edge values, from the first, are also tried as constants.
const constantEdges = 6

// rows holds every pair of edge values, and random ones.
const rows = 32*32 + 4*groupSize

func floatBits(t ir.Type, x float64) int64 {
	if t == ir.F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

func floatValue(t ir.Type, bits int64) float64 {
	if t == ir.F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}

func edge(t ir.Type, i int) int64 {
	if t.IsFloat() {
		return floatBits(t, floatEdges[i%len(floatEdges)])
	}
	return ir.Canonical(t, intEdges[i%len(intEdges)])
}

func random(t ir.Type, rng *rand.Rand) int64 {
	if t.IsFloat() {
		return floatBits(t, math.Ldexp(rng.NormFloat64(), rng.IntN(12)-6))
	}
	return ir.Canonical(t, int64(rng.Uint64())>>rng.IntN(48))
}

// The columns of an arithmetic kernel's input.
const (
	inputX = iota
	inputY
	inputZ
	inputCount
	inputCondition
	inputs
)

func inputType(input int, t ir.Type) ir.Type {
	return [inputs]ir.Type{t, t, t, ir.I32, ir.Bool}[input]
}

func inputTable(t ir.Type) []int64 {
	table, rng := make([]int64, inputs*rows), rand.New(rand.NewPCG(1, uint64(t)))
	for i := range rows {
		row := [inputs]int64{edge(t, i), edge(t, i/32), edge(t, rng.IntN(32)), shiftCounts[i%len(shiftCounts)], rng.Int64N(2)}
		if i >= 32*32 {
			row[inputX], row[inputY], row[inputZ] = random(t, rng), random(t, rng), random(t, rng)
			if t.IsFloat() && i%2 == 0 { // only a fused multiply-add leaves anything of this
				row[inputZ] = floatBits(t, -floatValue(t, row[inputX])*floatValue(t, row[inputY]))
			}
		}
		for column, x := range row {
			table[column*rows+i] = x
		}
	}
	return table
}

// operandsOf lists the inputs that an op takes, when its values have type from
// and its result type to. It is nil if the verifier allows no such form.
func operandsOf(op ir.Op, to, from ir.Type) []int {
	for _, operands := range [][]int{{inputX}, {inputX, inputY, inputZ}, {inputX, inputY},
		{inputX, inputCount}, {inputCondition, inputX, inputY}} {
		f := ir.NewFunc("")
		v := f.Entry().Append(f.NewValue(op, to))
		for _, input := range operands {
			v.Args = append(v.Args, f.Const(inputType(input, from), 0))
		}
		if op == ir.OpSelect && operands[0] != inputCondition || f.Verify() != nil {
			continue
		}
		if ir.OpShl <= op && op <= ir.OpRotl {
			return []int{inputX, inputCount}
		}
		return operands
	}
	return nil
}

func arithmeticCases(t *target.Target) (cases []kernelCase) {
	for _, from := range valueTypes(t) {
		cases = append(cases, arithmeticCase(t, from, false), arithmeticCase(t, from, true))
	}
	fast := arithmeticCase(t, ir.F32, false)
	fast.kernel.Name, fast.kernel.Kernel.FastMath = "fastmath", true
	return append(cases, fast)
}

// arithmeticCase applies every op to values of one type. Targets treat
// constants apart, so these can take the place of each operand in turn.
func arithmeticCase(t *target.Target, from ir.Type, constants bool) kernelCase {
	b := newBuilder("arithmetic_"+from.String(), 2)
	if constants {
		b.f.Name = "constants_" + from.String()
	}
	var loads, results []*ir.Value
	for input := range inputs {
		loads = append(loads, b.get(b.f.Params[0], input, rows, inputType(input, from)))
	}
	for op := range ir.NumOps {
		if !op.IsArithmetic() || !op.Lowered() || !t.Has(op) || ir.OpApproxExp2 <= op && op <= ir.OpApproxCos && !t.ApproxMath {
			continue
		}
		for _, to := range valueTypes(t) {
			for _, args := range b.argLists(operandsOf(op, to, from), loads, constants) {
				v := b.Typed(op, to, args...)
				b.put(b.f.Params[1], len(results), rows, v)
				results = append(results, v)
			}
		}
	}
	in, out := inputTable(from), make([]int64, len(results)*rows)
	check := func(t *testing.T) {
		for column, v := range results {
			for row := range rows {
				var args [3]int64
				for i, arg := range v.Args {
					args[i] = arg.Imm
					if !arg.IsConst() {
						args[i] = in[slices.Index(loads, arg)*rows+row]
					}
				}
				if problem := judge(v, args, ir.Canonical(v.Type, out[column*rows+row]), b.f.Kernel.FastMath); problem != "" {
					t.Errorf("column %d: %s %s of %s %#x: %s", column, v.Type, v.Op, from, args[:len(v.Args)], problem)
					break
				}
			}
		}
	}
	return kernelCase{kernel: b.f, groups: [3]int{rows / groupSize},
		buffers: [][]byte{bytesOf(in), bytesOf(out)}, check: check}
}

func (b *builder) argLists(operands []int, loads []*ir.Value, constants bool) (lists [][]*ir.Value) {
	var args []*ir.Value
	for _, input := range operands {
		args = append(args, loads[input])
	}
	if args != nil && !constants {
		return [][]*ir.Value{args}
	}
	for i, arg := range args {
		for n := range constantEdges {
			list := slices.Clone(args)
			list[i] = b.Const(arg.Type, edge(arg.Type, n))
			if operands[i] == inputCount {
				list[i] = b.i32(shiftCounts[n])
			}
			if arg.Type != ir.Bool || n < 2 {
				lists = append(lists, list)
			}
		}
	}
	return lists
}

// judge says what is wrong with an op's result, if anything is.
func judge(v *ir.Value, args [3]int64, got int64, fastMath bool) string {
	from := v.Args[0].Type
	want, exact := ir.Eval(v.Op, v.Type, from, args[0], args[1], args[2])
	ok := got == want || !exact && !v.Op.IsApprox()
	if v.Type.IsFloat() && !ok {
		g, w := floatValue(v.Type, got), floatValue(v.Type, want)
		keepsBits := v.Op == ir.OpSelect || v.Op == ir.OpBitcast
		ok = math.IsNaN(g) && math.IsNaN(w) && !keepsBits ||
			v.Op.IsApprox() && nearEnough(v.Op, floatValue(from, args[0]), floatValue(from, args[1]), g, w)
	}
	if fastMath && (slices.ContainsFunc(args[:len(v.Args)], isSubnormal32) || v.Type == ir.F32 && isSubnormal32(want)) {
		ok = true
	}
	if ok {
		return ""
	}
	return fmt.Sprintf("got %#x, want %#x", got, want)
}

// isSubnormal32 counts the least normal number too, which may be a subnormal one rounded up.
func isSubnormal32(bits int64) bool { return bits&math.MaxInt32 != 0 && bits&math.MaxInt32 <= 1<<23 }

// nearEnough holds an approximation to the bounds in the PTX manual.
func nearEnough(op ir.Op, x, y, got, want float64) bool {
	err := math.Abs(got - want)
	switch op {
	case ir.OpApproxSin, ir.OpApproxCos:
		return math.Abs(x) > math.Pi || err <= 0x1p-20
	case ir.OpApproxLog2:
		return err <= 0x1p-21*max(1, math.Abs(want))
	case ir.OpApproxDiv:
		if math.Abs(y) > 0x1p126 || math.Abs(y) < 0x1p-126 || math.Abs(want) >= math.MaxFloat32/2 {
			return true
		}
	}
	return err <= 0x1p-21*math.Abs(want)+0x1p-148 && !math.IsInf(want, 0)
}
