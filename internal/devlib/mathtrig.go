package devlib

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// π/2 in pieces that each fit a float. Package math's Pi has enough digits for all three.
const (
	halfPi32Hi, halfPi32Mid = 0x1.921fb6p0, -0x1.777a5cp-25
	halfPi64Hi, halfPi64Mid = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
)

// reduceAngle returns r and n such that x = n·π/2 + r modulo 2π, and |r| ≤ 0.795.
func reduceAngle[T float](x T) (r T, n uint32) {
	sum := fma(x, 2/math.Pi, shifter[T]())
	turns := shifter[T]() - sum
	r = fma(turns, byWidth[T](halfPi32Hi, halfPi64Hi), x)
	r = fma(turns, byWidth[T](halfPi32Mid, halfPi64Mid), r)
	if single[T]() && intrinsic.FastMath() {
		return r, lowBits(sum)
	}
	if abs(x) > byWidth[T](0x1p17, 0x1p40) {
		return reduceHugeAngle(x)
	}
	const lo32, lo64 = math.Pi/2 - halfPi32Hi - halfPi32Mid, math.Pi/2 - halfPi64Hi - halfPi64Mid
	return fma(turns, byWidth[T](lo32, lo64), r), lowBits(sum)
}

// reduceHugeAngle is Payne and Hanek's method: of the digits of 2/π, the earlier
// ones only add whole turns to x·2/π, and the later ones too little to matter.
func reduceHugeAngle[T float](x T) (r T, n uint32) {
	var mantissa uint64
	var position uint32 // in twoOverPi, of the bit whose product with the mantissa's last is 2
	if single[T]() {
		b := math.Float32bits(float32(x))
		mantissa, position = uint64(b&(1<<23-1)|1<<23), b>>23&0xff-150+62
	} else {
		b := math.Float64bits(float64(x))
		mantissa, position = b&(1<<52-1)|1<<52, uint32(b>>52)&0x7ff-1075+62
	}
	first, shift := min(position/64, uint32(len(twoOverPi)-4)), position%64
	digit := func(i uint32) uint64 { return twoOverPi[first+i]<<shift | twoOverPi[first+i+1]>>1>>(63-shift) }

	// hi and lo become the top of a 192-bit product: 2 bits of n, and then the fraction.
	// A loop here would keep the caller's own from being unrolled or shared.
	least, _ := bits.Mul64(mantissa, digit(2))
	hi, lo := bits.Mul64(mantissa, digit(1))
	lo, carry := bits.Add64(lo, least, 0)
	hi += mantissa*digit(0) + carry
	n = uint32((hi + 1<<61) >> 62)
	hi, lo = hi<<2|lo>>62, lo<<2
	negative := int64(hi) < 0
	if negative {
		hi, lo = ^hi, ^lo
	}

	// No float comes within 2⁻⁶³ turns of a multiple of π/2, so hi is not zero.
	const quarterPi = 0xc90fdaa22168c235 // times 2⁶⁴
	zeros := uint32(bits.LeadingZeros64(hi)) & 63
	angle, _ := bits.Mul64(hi<<zeros|lo>>1>>(63-zeros), quarterPi)
	r = T(int64(angle>>1)) * 0x1p-62 * pow2(pow2Shifter[T]()-T(int32(zeros)))
	if x < 0 {
		n = -n
	}
	return choose(negative != (x < 0), -r, r) + (x - x), n // NaN for an infinity
}

// sincos leaves the half that a caller drops to the optimiser.
func sincos[T float](x T) (sin, cos T) {
	if single[T]() && intrinsic.FastMath() && intrinsic.ApproxMath() {
		return T(intrinsic.ApproxSin(float32(x))), T(intrinsic.ApproxCos(float32(x)))
	}
	r, n := reduceAngle(x)
	z := r * r
	s, c := oddSeries(r, z, sinPoly(z)), fma(cosPoly(z), z, 1)
	sin, cos = choose(n&1 == 0, s, c), choose(n&1 == 0, c, s)
	return choose(x == 0, x, choose(n&2 == 0, sin, -sin)), choose((n+1)&2 == 0, cos, -cos)
}

func tan[T float](x T) T {
	if single[T]() && intrinsic.FastMath() && intrinsic.ApproxMath() {
		sin, cos := sincos(x)
		return sin * reciprocal(cos)
	}
	r, n := reduceAngle(x)
	z := r * r
	tail := T(tanPoly(z) * z)
	t := fma(tail, r, r)
	// One Newton step, against the unrounded t, mends both roundings of -1/t.
	cot := -reciprocal(t)
	cot = fma(fma(cot*r, tail, fma(cot, r, 1)), cot, cot)
	return choose(x == 0, x, choose(n&1 == 0, t, cot))
}

// plusHalfPis returns n·π/2 + x. The constant is a product of two floats, which is closer than one.
func plusHalfPis[T float](n, x T) T {
	return fma(n*byWidth[T](0x1.017p0, 0x1.6b7p0), byWidth[T](0x1.8fe0e2p0, 0x1.1b400686fc4e6p+0), x)
}

// asinReduced returns asin(a) for a ≤ ½, and acos(a)/2 beyond.
func asinReduced[T float](a T) T {
	z := choose(a > 0.5, fma(a, -0.5, 0.5), a*a)
	return oddSeries(choose(a > 0.5, sqrt(z), a), z, asinPoly(z))
}

func asin[T float](x T) T {
	a := abs(x)
	y := asinReduced(a)
	return copysign(choose(a > 0.5, plusHalfPis(1, -2*y), y), x)
}

func acos[T float](x T) T {
	a := abs(x)
	y := copysign(asinReduced(a), x)
	return choose(a > 0.5, choose(x < 0, plusHalfPis(2, 2*y), 2*y), plusHalfPis(1, -y))
}

func atan[T float](x T) T {
	a := abs(x)
	t := choose(a > 1, reciprocal(a), a)
	y := oddSeries(t, t*t, atanPoly(t*t))
	return copysign(choose(a > 1, plusHalfPis(1, -y), y), x)
}

func atan2[T float](y, x T) T {
	rise, run := abs(y), abs(x)
	steep := rise > run
	t := choose(steep, run, rise) / choose(steep, rise, run)
	t = choose(rise == run, choose[T](run == 0, 0, 1), t) // zeros and infinities
	angle := oddSeries(t, t*t, atanPoly(t*t))
	left := signbit(x)
	quarters := choose(steep, 1, choose[T](left, 2, 0))
	return copysign(plusHalfPis(quarters, choose(steep != left, -angle, angle)), y)
}
