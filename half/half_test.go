package half_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/sickle/sickle/half"
)

// A format is one of the two types, and the fields that define it.
type format struct {
	fraction, bias int
	value          func(bits uint16) float32
	round          func(x float32) uint16
}

var formats = map[string]format{
	"Float16": {10, 15,
		func(b uint16) float32 { return half.Float16FromBits(b).Float32() },
		func(x float32) uint16 { return half.ToFloat16(x).Bits() }},
	"BFloat16": {7, 127,
		func(b uint16) float32 { return half.BFloat16FromBits(b).Float32() },
		func(x float32) uint16 { return half.ToBFloat16(x).Bits() }},
}

// defined is the value of a positive encoding by IEEE 754. For infinity it is the number that would come next.
func (f format) defined(bits int) float64 {
	exponent, significand := bits>>f.fraction, bits%(1<<f.fraction)
	if exponent > 0 {
		significand += 1 << f.fraction
	}
	return math.Ldexp(float64(significand), max(exponent, 1)-f.bias-f.fraction)
}

func TestEveryValueAndTie(t *testing.T) {
	for name, f := range formats {
		infinity := (2*f.bias + 1) << f.fraction
		for bits := range infinity {
			value, tie := float32(f.defined(bits)), float32((f.defined(bits)+f.defined(bits+1))/2)
			if got := f.value(uint16(bits)); got != value || f.value(uint16(bits|0x8000)) != -value {
				t.Fatalf("%s %#x is %g, not %g", name, bits, got, value)
			}
			nearest := map[float32]int{
				value: bits, math.Nextafter32(tie, 0): bits, tie: bits + bits%2, math.Nextafter32(tie, math.MaxFloat32): bits + 1,
			}
			for x, want := range nearest {
				if got := f.round(x); got != uint16(want) || f.round(-x) != uint16(want|0x8000) {
					t.Fatalf("%s: %g rounds to %#x, not %#x", name, x, got, want)
				}
			}
		}
		if x := f.value(uint16(infinity)); !math.IsInf(float64(x), 1) || f.round(x) != uint16(infinity) {
			t.Errorf("%s: infinity is %g, and rounds to %#x", name, x, f.round(x))
		}
		for _, payload := range []uint32{1, 1 << 13, 1 << 22, 1<<23 - 1} {
			if x := f.value(f.round(math.Float32frombits(0xff<<23 | payload))); x == x {
				t.Errorf("%s: the NaN with payload %#x became %g", name, payload, x)
			}
		}
	}
}

func Example() {
	fmt.Println(half.ToFloat16(math.Pi), half.ToBFloat16(math.Pi), half.ToFloat16(1e5))
	// Output: 3.140625 3.140625 +Inf
}
