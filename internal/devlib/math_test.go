package devlib

import (
	"math"
	"testing"
)

// Programs convert such results to integers, or compare them with ==.
func TestMathKeepsExactResults(t *testing.T) {
	t.Run("float32", func(t *testing.T) { checkExactResults[float32](t, 1<<24, -149, 127) })
	t.Run("float64", func(t *testing.T) { checkExactResults[float64](t, 1<<53, -1074, 1023) })
}

func checkExactResults[T float](t *testing.T, largestInteger T, lowest, highest int) {
	check := func(name string, x, y, got, want T) {
		t.Helper()
		if got != want {
			t.Errorf("%s(%v, %v) = %v, want %v", name, x, y, got, want)
		}
	}
	for n := lowest; n <= highest; n++ {
		x := T(math.Ldexp(1, n))
		check("exp2", T(n), 0, exp2(T(n)), x)
		check("pow", 2, T(n), pow(2, T(n)), x)
		check("log2", x, 0, log2(x), T(n))
	}
	for base := T(2); base < 4096; base++ {
		for n, power := T(1), base; power < largestInteger; n, power = n+1, power*base {
			check("pow", base, n, pow(base, n), power)
			switch n {
			case 2:
				check("pow", power, 0.5, pow(power, 0.5), base)
			case 3:
				check("cbrt", power, 0, cbrt(power), base)
			}
		}
	}
	check("hypot", 3, 4, hypot[T](3, 4), 5)
}

func TestFastExp2(t *testing.T) {
	for x := float32(-126); x < 128; x += 0.01 {
		if got, want := fastExp2(x), math.Exp2(float64(x)); math.Abs(float64(got)/want-1) > 0x1p-22 {
			t.Fatalf("fastExp2(%v) = %v, want %v", x, got, want)
		}
	}
	if low, high := fastExp2(-1e9), fastExp2(1e9); low != 0 || high != inf[float32]() {
		t.Errorf("fastExp2 ranges from %v to %v", low, high)
	}
}
