package devlib

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
)

// unfusedQuotient is Go's for finite operands, where it fuses nothing.
func unfusedQuotient(a, b, c, d float64) complex64 {
	if math.Abs(c) >= math.Abs(d) {
		r := d / c
		return complex64(complex((a+float64(b*r))/(c+float64(r*d)), (b-float64(a*r))/(c+float64(r*d))))
	}
	r := c / d
	return complex64(complex((float64(a*r)+b)/(d+float64(r*c)), (float64(b*r)-a)/(d+float64(r*c))))
}

func TestComplex64WithoutFloat64AgainstGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	special := []float32{0, 1, 3, 1e-45, 1e-39, 1e-20, 1e20, math.MaxFloat32, float32(math.Inf(1)), float32(math.NaN())}
	part := func(near float32) (x float32) {
		switch r.IntN(5) {
		case 0:
			x = special[r.IntN(len(special))]
		case 1:
			x = math.Float32frombits(r.Uint32())
		case 2: // so that products cancel
			x = math.Float32frombits(math.Float32bits(near) ^ r.Uint32N(4))
		default:
			x = r.Float32()
		}
		return x * float32(1-2*r.IntN(2))
	}
	same := func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) || x != x && y != y }
	for range 300_000 {
		a := part(1)
		b, c := part(a), part(a)
		d := part(b)
		x, y := complex(a, b), complex(c, d)
		if re, im := multiplySoftly(a, b, c, d); !same(re, real(x*y)) || !same(im, imag(x*y)) {
			t.Fatalf("%v * %v = %v, and Go gives %v", x, y, complex(re, im), x*y)
		}
		want := x / y
		if allFinite(a, b, c, d) && y != 0 && runtime.GOARCH != "amd64" {
			want = unfusedQuotient(float64(a), float64(b), float64(c), float64(d))
		}
		if re, im := divideSoftly(a, b, c, d); !same(re, real(want)) || !same(im, imag(want)) {
			t.Fatalf("%v / %v = %v, and Go gives %v", x, y, complex(re, im), want)
		}
	}
}
