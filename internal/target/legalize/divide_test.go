package legalize

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle/internal/ir"
)

// sloppily evaluates straight-line code as a device might whose ordinary
// float32 quotients and roots are 3 units in the last place off.
func sloppily(f *ir.Func, result *ir.Value, x, y uint32) uint32 {
	values := make([]int64, f.NumValues())
	values[f.Params[0].ID], values[f.Params[1].ID] = int64(x), int64(y)
	for v := range f.Values {
		var args [3]int64
		for i, arg := range v.Args {
			if args[i] = values[arg.ID]; arg.IsConst() {
				args[i] = arg.Imm
			}
		}
		r, _ := ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[1], args[2])
		if magnitude := r &^ signBit; (v.Op == ir.OpFDiv || v.Op == ir.OpSqrt) && v.Type == ir.F32 && 3 < magnitude && magnitude < infinityBits-3 {
			r += 3 - 6*int64(y&1)
		}
		values[v.ID] = r
	}
	return uint32(values[result.ID])
}

func TestCorrectRounding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	edges := []uint32{0, signBit, 1, 2, 3, 5, 0x7fffff, 0x800000, 0x3f800000, 0x3fffffff, 0x40000000, 0x40400000,
		0x7f7fffff, infinityBits, 0x7fc00000}
	operand := func() uint32 {
		switch x := random.Uint32(); random.IntN(4) {
		case 0:
			return edges[random.IntN(len(edges))]
		case 1:
			return x >> random.IntN(32) // often subnormal
		default:
			return x
		}
	}
	for _, way := range []Divide{DivideFloat64, DivideIntegers} {
		f := ir.NewFunc("divide")
		x, y, b := f.NewParam(ir.F32, "x"), f.NewParam(ir.F32, "y"), at(f.Entry())
		quotient := b.roundedCorrectly(f.NewValue(ir.OpFDiv, ir.F32, x, y), way)
		root := b.roundedCorrectly(f.NewValue(ir.OpSqrt, ir.F32, x), way)
		for range 50_000 {
			p, q := operand(), operand()
			x, y := math.Float32frombits(p), math.Float32frombits(q)
			for result, want := range map[*ir.Value]float32{quotient: x / y, root: float32(math.Sqrt(float64(x)))} {
				got := sloppily(f, result, p, q)
				if got != math.Float32bits(want) && !(math.IsNaN(float64(want)) && got&^signBit > infinityBits) {
					t.Fatalf("way %d, root=%t, operands %#x and %#x: got %#x, want %#x", way, result == root, p, q, got,
						math.Float32bits(want))
				}
			}
		}
	}
}
