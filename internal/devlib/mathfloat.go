package devlib

import (
	"math"
	"unsafe"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

//go:generate sh -c "python3 mathfit.py | gofmt > mathpoly.go"

// Each math function is written once for both widths, on top of this file. An
// instance computes in its own width alone, since some devices have no float64.
// The functions choose among results rather than branch, so that they vectorise.
// A product that must not be fused is wrapped in a conversion.

type float interface{ float32 | float64 }

// single reports whether T is float32. It is a constant once compiled.
func single[T float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// byWidth returns the constant that suits T.
func byWidth[T float](for32 float32, for64 float64) T {
	if single[T]() {
		return T(for32)
	}
	return T(for64)
}

func fma[T float](x, y, z T) T {
	if single[T]() {
		return T(intrinsic.FMA32(float32(x), float32(y), float32(z)))
	}
	return T(math.FMA(float64(x), float64(y), float64(z)))
}

func abs[T float](x T) T {
	if single[T]() {
		return T(intrinsic.Abs32(float32(x)))
	}
	return T(math.Abs(float64(x)))
}

func copysign[T float](x, sign T) T {
	if single[T]() {
		return T(intrinsic.CopySign32(float32(x), float32(sign)))
	}
	return T(math.Copysign(float64(x), float64(sign)))
}

func sqrt[T float](x T) T {
	if single[T]() {
		return T(intrinsic.Sqrt32(float32(x)))
	}
	return T(math.Sqrt(float64(x)))
}

func trunc[T float](x T) T {
	if single[T]() {
		return T(intrinsic.Trunc32(float32(x)))
	}
	return T(math.Trunc(float64(x)))
}

// reciprocal is 1/x within 2 ULP. It may be 0 where that would be subnormal.
func reciprocal[T float](x T) T {
	if single[T]() {
		return T(intrinsic.ApproxDiv(1, float32(x)))
	}
	return 1 / x
}

func signbit[T float](x T) bool {
	if single[T]() {
		return int32(math.Float32bits(float32(x))) < 0
	}
	return int64(math.Float64bits(float64(x))) < 0
}

func inf[T float]() T {
	if single[T]() {
		return T(math.Float32frombits(0x7f800000))
	}
	return T(math.Float64frombits(0x7ff << 52))
}

func nan[T float]() T {
	if single[T]() {
		return T(math.Float32frombits(0x7fc00000))
	}
	return T(math.Float64frombits(0x7ff8 << 48))
}

// choose evaluates both values, which leaves the optimiser nothing to branch around.
func choose[T float](c bool, yes, no T) T {
	if c {
		return yes
	}
	return no
}

// atMost is min(x, limit), less the care for zeros that makes min slow. NaN stays.
func atMost[T float](x, limit T) T { return choose(x > limit, limit, x) }

// Adding a shifter to a small number rounds that to an integer, and leaves the
// integer in the sum's low bits.
func shifter[T float]() T { return byWidth[T](0x1.8p23, 0x1.8p52) }

// lowBits returns the integer in a sum with a shifter, modulo 2²².
func lowBits[T float](sum T) uint32 {
	if single[T]() {
		return math.Float32bits(float32(sum))
	}
	return uint32(math.Float64bits(float64(sum)))
}

// pow2Shifter is a shifter that also adds the exponent's bias.
func pow2Shifter[T float]() T { return byWidth[T](0x1.8p23+127, 0x1.8p52+1023) }

// pow2 returns 2ⁿ, given n + pow2Shifter. Just outside the normal range it is 0 or +Inf.
func pow2[T float](sum T) T {
	if single[T]() {
		return T(math.Float32frombits(math.Float32bits(float32(sum)) << 23))
	}
	return T(math.Float64frombits(math.Float64bits(float64(sum)) << 52))
}

// scaleShifter is a shifter that also adds the bias of two exponents.
func scaleShifter[T float]() T { return byWidth[T](0x1.8p23+2*127, 0x1.8p52+2*1023) }

// scale returns x·2ⁿ, given n + scaleShifter. It takes two steps, so that n may
// be twice as large as an exponent, and the result overflows or underflows properly.
func scale[T float](x, sum T) T {
	if single[T]() {
		n := math.Float32bits(float32(sum))
		half := n >> 1 << 23
		return T(x * T(math.Float32frombits(half)) * T(math.Float32frombits(n<<23-half)))
	}
	n := math.Float64bits(float64(sum))
	half := n >> 1 << 52
	return T(x * T(math.Float64frombits(half)) * T(math.Float64frombits(n<<52-half)))
}

// splitNormal returns m and e such that x = m·2ᵉ and √½ ≤ m < √2, for a positive, normal x.
func splitNormal[T float](x T) (m, e T) {
	if single[T]() {
		const rootHalf = 0x3f3504f3
		bits := math.Float32bits(float32(x))
		n := int32(bits-rootHalf) >> 23
		return T(math.Float32frombits(bits - uint32(n)<<23)), T(n)
	}
	const rootHalf = 0x3fe6a09e << 32
	bits := math.Float64bits(float64(x))
	n := (bits + (1023<<52 - rootHalf)) >> 52 // biased, so that a shifter converts it
	return T(math.Float64frombits(bits - (n-1023)<<52)), T(math.Float64frombits(0x433<<52|n) - (0x1p52 + 1023))
}

// split is splitNormal for a subnormal x too.
func split[T float](x T) (m, e T) {
	tiny := x < byWidth[T](0x1p-126, 0x1p-1022)
	m, e = splitNormal(choose(tiny, x*0x1p54, x))
	return m, choose(tiny, e-54, e)
}

// ln2 is log(2) in two parts. The first is so short that its product with any exponent is exact.
func ln2[T float]() (hi, lo T) {
	const hi32, hi64 = 0x1.62e4p-1, 0x1.62e42fefa38p-1
	return byWidth[T](hi32, hi64), byWidth[T](math.Ln2-hi32, math.Ln2-hi64)
}

// oddSeries returns r + r³·p, given z = r².
func oddSeries[T float](r, z, p T) T { return fma(p*z, r, r) }
