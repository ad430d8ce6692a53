package ir

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestIntegerOpsAreGos(t *testing.T) {
	checkIntegerOps[int32, uint32](t, I32)
	checkIntegerOps[int64, uint64](t, I64)
}

func checkIntegerOps[S int32 | int64, U uint32 | uint64](t *testing.T, typ Type) {
	width := uint(typ.Bits())
	high := func(x, y *big.Int) S { return S(new(big.Int).Rsh(x.Mul(x, y), width).Uint64()) }
	ops := map[Op]func(x, y S) S{
		OpAdd: func(x, y S) S { return x + y }, OpSub: func(x, y S) S { return x - y }, OpMul: func(x, y S) S { return x * y },
		OpDivS: func(x, y S) S { return x / y }, OpDivU: func(x, y S) S { return S(U(x) / U(y)) },
		OpRemS: func(x, y S) S { return x % y }, OpRemU: func(x, y S) S { return S(U(x) % U(y)) },
		OpShl: func(x, y S) S { return x << y }, OpShrS: func(x, y S) S { return x >> y }, OpShrU: func(x, y S) S { return S(U(x) >> y) },
		OpMinU: func(x, y S) S { return S(min(U(x), U(y))) }, OpMaxS: func(x, y S) S { return max(x, y) },
		OpPopcount: func(x, _ S) S { return S(bits.OnesCount64(uint64(U(x)))) },
		OpClz:      func(x, _ S) S { return S(bits.LeadingZeros64(uint64(U(x)))) - S(64-width) },
		OpMulHiU: func(x, y S) S {
			return high(new(big.Int).SetUint64(uint64(U(x))), new(big.Int).SetUint64(uint64(U(y))))
		},
		OpMulHiS: func(x, y S) S {
			product := new(big.Int).Mul(big.NewInt(int64(x)), big.NewInt(int64(y)))
			return S(product.Rsh(product, width).Int64())
		},
	}
	least := S(-1) << (width - 1)
	values := []S{0, 1, -1, 2, 7, 31, 32, 63, -768, least, least + 1, ^least, ^least / 3}
	for op, want := range ops {
		for _, x := range values {
			for _, y := range values {
				defined := !(OpDivS <= op && op <= OpRemU && y == 0 || OpShl <= op && op <= OpShrU && U(y) >= U(width))
				if got, exact := Eval(op, typ, typ, int64(x), int64(y), 0); exact != defined || exact && got != int64(want(x, y)) {
					t.Errorf("%s.%s(%d, %d) = %d, exact: %t", op, typ, x, y, got, exact)
				}
			}
		}
	}
}

func TestFMA32RoundsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	exact := func(x float32) *big.Float { return new(big.Float).SetPrec(600).SetFloat64(float64(x)) }
	for range 20000 {
		// Short factors and a tiny addend put the sum next to a tie.
		x, y := 1+float32(r.IntN(4096))/4096, 1+float32(r.IntN(4096))/4096
		z := float32(math.Ldexp(r.Float64()-0.5, -r.IntN(90)))
		sum := exact(x)
		if want, _ := sum.Add(sum.Mul(sum, exact(y)), exact(z)).Float32(); FMA32(x, y, z) != want {
			t.Fatalf("FMA32(%x, %x, %x) = %x, want %x", x, y, z, FMA32(x, y, z), want)
		}
	}
}
