package devlib

import (
	"math"
	"runtime"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// These take (a+bi) and (c+di), and give gc's results. gc computes with complex64 in float64, and
// rounds at the end. A device without float64 does the same with integers.

// MultiplyComplex multiplies two complex128 values.
func MultiplyComplex(a, b, c, d float64) (re, im float64) {
	if intrinsic.FastMath() {
		return a*c - b*d, a*d + b*c
	}
	return gcMultiplyAdd(-b, d, float64(a*c)), gcMultiplyAdd(b, c, float64(a*d))
}

// DivideComplex divides two complex128 values.
func DivideComplex(a, b, c, d float64) (re, im float64) { return divideComplex(a, b, c, d) }

// MultiplyComplex64 multiplies two complex64 values.
func MultiplyComplex64(a, b, c, d float32) (re, im float32) {
	switch {
	case intrinsic.FastMath():
		return a*c - b*d, a*d + b*c
	case intrinsic.HasFloat64(): // the products are exact, so fusing changes nothing
		a, b, c, d := float64(a), float64(b), float64(c), float64(d)
		return float32(a*c - b*d), float32(a*d + b*c)
	}
	return multiplySoftly(a, b, c, d)
}

// DivideComplex64 divides two complex64 values.
func DivideComplex64(a, b, c, d float32) (re, im float32) {
	switch {
	case intrinsic.FastMath():
		return divideComplex(a, b, c, d)
	case intrinsic.HasFloat64():
		re, im := divideComplex(float64(a), float64(b), float64(c), float64(d))
		return float32(re), float32(im)
	}
	return divideSoftly(a, b, c, d)
}

// gcMultiplyAdd is x*y + z as gc compiles it: fused on arm64, and not on amd64.
func gcMultiplyAdd[T float](x, y, z T) T {
	if runtime.GOARCH == "arm64" {
		return fma(x, y, z)
	}
	return T(x*y) + z
}

// divideComplex uses Smith's method, and C99's rules for infinities and zeros.
func divideComplex[T float](a, b, c, d T) (re, im T) {
	if abs(c) >= abs(d) {
		slope := d / c
		scale := gcMultiplyAdd(slope, d, c)
		re, im = gcMultiplyAdd(b, slope, a)/scale, gcMultiplyAdd(-a, slope, b)/scale
	} else {
		slope := c / d
		scale := gcMultiplyAdd(slope, c, d)
		re, im = gcMultiplyAdd(a, slope, b)/scale, gcMultiplyAdd(b, slope, -a)/scale
	}
	if re == re || im == im {
		return re, im
	}
	// The larger part of a number tells its class, and is NaN if either part is.
	top, bottom := max(abs(a), abs(b)), max(abs(c), abs(d))
	infinity := T(math.Float32frombits(infinityBits))
	direction := func(x T) T {
		if abs(x) == infinity {
			return copysign(1, x)
		}
		return copysign(0, x)
	}
	var scale T
	switch {
	case bottom == 0 && (a == a || b == b):
		scale = copysign(infinity, c)
		return scale * a, scale * b
	case bottom < infinity && (direction(a) != 0 || direction(b) != 0):
		a, b, scale = direction(a), direction(b), infinity
	case top < infinity && (direction(c) != 0 || direction(d) != 0):
		c, d = direction(c), direction(d)
	default:
		return re, im
	}
	return scale * (T(a*c) + T(b*d)), scale * (T(b*c) - T(a*d))
}

func multiplySoftly(a, b, c, d float32) (re, im float32) {
	if !allFinite(a, b, c, d) {
		a, b = standIns(a, b)
		c, d = standIns(c, d)
		return a*c - b*d, a*d + b*c
	}
	wa, wb, wc, wd := widen(a), widen(b), widen(c), widen(d)
	return wa.times(wc).plus(wb.times(wd).negated()).narrow(), wa.times(wd).plus(wb.times(wc)).narrow()
}

// divideSoftly never fuses. Go allows that on arm64 too.
func divideSoftly(a, b, c, d float32) (re, im float32) {
	if !allFinite(a, b, c, d) || magnitude(c)|magnitude(d) == 0 {
		a, b = standIns(a, b)
		c, d = standIns(c, d)
		return divideComplex(a, b, c, d)
	}
	// Smith's second case is his first with these exchanged.
	reFirst, reSecond, imFirst, imSecond := a, b, b, -a
	if magnitude(c) < magnitude(d) {
		reFirst, reSecond, imFirst, imSecond, c, d = b, a, -a, b, d, c
	}
	slope := widen(d).over(widen(c))
	scale := widen(c).plus(slope.times(widen(d)))
	part := func(first, second float32) float32 {
		return widen(first).plus(widen(second).times(slope)).over(scale).narrow()
	}
	return part(reFirst, reSecond), part(imFirst, imSecond)
}

const infinityBits = 0xff << 23

// magnitude orders floats by size, even on a device that takes subnormals for zero.
func magnitude(x float32) uint32 { return math.Float32bits(x) &^ (1 << 31) }

func allFinite(a, b, c, d float32) bool {
	return max(magnitude(a), magnitude(b), magnitude(c), magnitude(d)) < infinityBits
}

// standIns replaces the finite parts of a number, other than zeros, by 1 or 2. Where a result is
// an infinity, a zero or NaN, only the signs and the order of the parts matter, and these cannot overflow.
func standIns(x, y float32) (float32, float32) {
	standIn := func(x, other float32) float32 {
		switch size := magnitude(x); {
		case size == 0 || size >= infinityBits:
			return x
		case size > magnitude(other):
			return copysign(2, x)
		}
		return copysign(1, x)
	}
	return standIn(x, y), standIn(y, x)
}
