package devlib

import (
	"math"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// expm1Reduced is exp(r) - 1, for |r| ≤ log(2)/2.
func expm1Reduced[T float](r T) T { return fma(expPoly(r), r*r, r) }

// reduceExp returns r and n + shift, such that exp(x) = exp(r)·2ⁿ.
func reduceExp[T float](x, shift T) (r, sum T) {
	hi, lo := ln2[T]()
	sum = fma(x, math.Log2E, shift)
	n := sum - shift
	return fma(n, -lo, fma(n, -hi, x)), sum
}

// saturate returns y, which is about exp(x) or 2ˣ, unless x is so far out that [scale] failed.
func saturate[T float](x, y T) T {
	limit := byWidth[T](160, 1100)
	return choose(x < -limit, 0, choose(x > limit, inf[T](), y))
}

func exp[T float](x T) T {
	if single[T]() && intrinsic.ApproxMath() {
		return T(hardwareExp(float32(x)))
	}
	r, sum := reduceExp(x, scaleShifter[T]())
	return saturate(x, scale(fma(fma(expPoly(r), r, 1), r, 1), sum))
}

// hardwareExp takes the integer part out of x·log₂(e), whose rounding would
// cost too much. Past the normal exponents it leaves the rest to the hardware.
func hardwareExp(x float32) float32 {
	const log2eHi = 0x1.715476p0
	shift := pow2Shifter[float32]()
	sum := fma(max(min(x, 88), -87), log2eHi, shift)
	r := fma(x, math.Log2E-log2eHi, fma(x, log2eHi, shift-sum))
	return float32(intrinsic.ApproxExp2(r) * pow2(sum))
}

func exp2[T float](x T) T {
	if single[T]() && intrinsic.ApproxMath() {
		return T(intrinsic.ApproxExp2(float32(x)))
	}
	shift := scaleShifter[T]()
	sum := T(x) + shift
	r := T(x) - (sum - shift)
	return saturate(x, scale(fma(exp2Poly(r), r, 1), sum))
}

// fastExp2 flushes subnormal results.
func fastExp2(x float32) float32 {
	if intrinsic.ApproxMath() {
		return intrinsic.ApproxExp2(x)
	}
	x = max(min(x, 128), -127)
	n := intrinsic.Floor32(x)
	r := x - n
	return fma(fastExp2Poly(r), r, 1) * pow2(n+pow2Shifter[float32]())
}

func expm1[T float](x T) T {
	// Halves keep 2ⁿ finite for the largest x.
	shift := pow2Shifter[T]() - 1
	r, sum := reduceExp(x, shift)
	q, half := expm1Reduced(r), pow2(sum)
	y := choose(sum == shift, q, T(2*fma(half, q, half-0.5)))
	y = choose(x > byWidth[T](89, 710), inf[T](), y)
	return copysign(choose(x < -40, 1, y), x)
}

// halfExp is exp(a)/2 for a ≥ 0, which is finite a little longer than exp(a).
func halfExp[T float](a T) T {
	r, sum := reduceExp(atMost(a, byWidth[T](100, 720)), scaleShifter[T]()-1)
	return scale(1+expm1Reduced(r), sum)
}

func sinh[T float](x T) T {
	a, z := abs(x), x*x
	h := halfExp(a)
	return copysign(choose(a < 1, oddSeries(a, z, sinhPoly(z)), fma(reciprocal(h), -0.25, h)), x)
}

func cosh[T float](x T) T {
	h := halfExp(abs(x))
	return fma(reciprocal(h), 0.25, h)
}

func tanh[T float](x T) T {
	a, z := abs(x), x*x
	var e T // exp(2a), whose error matters less the larger it is
	if single[T]() && intrinsic.ApproxMath() {
		e = T(intrinsic.ApproxExp2(float32(a) * (2 * math.Log2E)))
	} else {
		r, sum := reduceExp(2*atMost(a, 20), pow2Shifter[T]())
		e = fma(expm1Reduced(r), pow2(sum), pow2(sum))
	}
	return copysign(choose(a < 0.6, oddSeries(a, z, tanhPoly(z)), fma(reciprocal(e+1), -2, 1)), x)
}

func erf[T float](x T) T {
	erfLimit := byWidth[T](4, 6) // from here on the result rounds to 1
	a := atMost(abs(x), erfLimit)
	r, sum := reduceExp(-fma(erfPoly(a), a, a), pow2Shifter[T]())
	s := pow2(sum)
	return copysign(fma(expm1Reduced(r), -s, 1-s), x)
}

func erfc[T float](x T) T {
	a := atMost(abs(x), byWidth[T](10.1, 27.3)) // from here on the result rounds to 0

	// u + du is k/(a+k), to more than working precision.
	k := byWidth[T](2, 4)
	inverse := reciprocal(a + k)
	u := k * inverse
	du := T(fma(-u, a, fma(-u, k, k)) * inverse)
	p := erfcPoly(u - 0.5 + du)
	g := fma(p, u, p*du)

	// exp(-a²), with the square never rounded.
	hi, lo := ln2[T]()
	shift := scaleShifter[T]()
	sum := fma(a*a, -math.Log2E, shift)
	n := sum - shift
	r := fma(n, -lo, fma(-a, a, n*-hi))

	y := scale(fma(g, expm1Reduced(r), g), sum)
	return choose(x < 0, 2-y, choose(x == 0, 1, y))
}
