package math32

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle/internal/test/mathtest"
)

// Package conformance checks the functions that round, on the host and on every device.

func TestClassification(t *testing.T) {
	for _, x := range mathtest.Special[float32]() {
		if got, want := IsNaN(x), math.IsNaN(float64(x)); got != want {
			t.Errorf("IsNaN(%v) = %v", x, got)
		}
		for sign := -1; sign <= 1; sign++ {
			if got, want := IsInf(x, sign), math.IsInf(float64(x), sign); got != want {
				t.Errorf("IsInf(%v, %d) = %v", x, sign, got)
			}
		}
	}
	for sign := -1; sign <= 1; sign++ {
		if got := Inf(sign); float64(got) != math.Inf(sign) {
			t.Errorf("Inf(%d) = %v", sign, got)
		}
	}
	if !math.IsNaN(float64(NaN())) {
		t.Errorf("NaN() = %v", NaN())
	}
}

func TestFMARoundsOnce(t *testing.T) {
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(500) }
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		// Products of 13-bit factors often lie halfway between two floats, where a tiny z decides.
		x, y := float32(r.IntN(1<<13)), float32(r.IntN(1<<13))
		z := float32(math.Ldexp(r.NormFloat64(), 30-r.IntN(120)))
		sum := exact(x)
		want, _ := sum.Mul(sum, exact(y)).Add(sum, exact(z)).Float32()
		if got := FMA(x, y, z); got != want {
			t.Fatalf("FMA(%v, %v, %v) = %v, want %v", x, y, z, got, want)
		}
	}
}
