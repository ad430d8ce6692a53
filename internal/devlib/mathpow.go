package devlib

import "math"

// orderedSum returns x+y and its rounding error, where x is 0 or no smaller than y.
func orderedSum[T float](x, y T) (sum, lost T) {
	sum = T(x) + T(y)
	return sum, T(x) - sum + T(y)
}

// product returns x*y and its rounding error.
func product[T float](x, y T) (p, lost T) {
	p = T(x * y)
	return p, fma(x, y, -p)
}

// longLog returns log(x) as hi + lo, with as many extra bits as an exponent has.
func longLog[T float](x T) (hi, lo T) {
	m, e := split(x)
	f := m - 1

	// log(m) is 2·atanh(s), for s = f/(f+2).
	inverse := reciprocal(m + 1)
	s := T(f * inverse)
	sLo := T(inverse * fma(-s, f, fma(s, -2, f)))
	z, zLo := product(s, s)
	cube, cubeLo := product(z, s)
	cubeLo = fma(zLo, s, fma(3*z, sLo, cubeLo))

	const twoThirds = 0x1.555556p-1
	series := fma(longAtanhPoly(z), fma(2*s, sLo, z), 2.0/3-twoThirds)
	factor, factorLo := orderedSum(twoThirds, series)
	tail, tailLo := product(cube, factor)
	tailLo = fma(cube, factorLo, fma(cubeLo, factor, tailLo))
	logM, logMLo := orderedSum(2*s, tail)

	ln2Hi, ln2Lo := ln2[T]()
	hi, lo = orderedSum(e*ln2Hi, logM)
	return orderedSum(hi, fma(e, ln2Lo, lo+(logMLo+fma(2, sLo, tailLo))))
}

// longExp returns exp(hi + lo). It is so close that a result which fits a float is exact.
func longExp[T float](hi, lo T) T {
	ln2Hi, ln2Lo := ln2[T]()
	shift := scaleShifter[T]()
	sum := fma(hi, math.Log2E, shift)
	n := sum - shift
	r, rLo := orderedSum(fma(n, -ln2Hi, hi), fma(n, -ln2Lo, lo))
	y, yLo := orderedSum(1, r)
	return saturate(hi, scale(y+fma(expPoly(r), r*r, fma(rLo, y, yLo)), sum))
}

func pow[T float](x, y T) T {
	if y == 2 { // usually a constant, and then nothing else is compiled
		return T(x * x)
	}
	a := abs(x)
	hi, lo := longLog(a)
	p, pLo := product(y, logSpecial(a, hi))
	result := longExp(p, fma(y, lo, pLo))

	integer := trunc(y) == y
	odd := integer && 2*trunc(0.5*y) != y
	result = choose(a == 1 && abs(y) == inf[T](), 1, result)
	result = choose(odd, copysign(result, x), result)
	result = choose(x < 0 && a < inf[T]() && !integer, nan[T](), result)
	return choose(y == 0 || x == 1, 1, result)
}

// roughInverseCbrt is within 4% of 1/∛a: it divides the exponent, and so nearly the logarithm, by -3.
func roughInverseCbrt[T float](a T) T {
	if single[T]() {
		return T(math.Float32frombits(0x54a21d00 - math.Float32bits(float32(a))/3))
	}
	return T(math.Float64frombits(uint64(0x553ee900-uint32(math.Float64bits(float64(a))>>32)/3) << 32))
}

// refineInverseCbrt multiplies y by the first terms of the series of (a·y³)^(-⅓).
func refineInverseCbrt[T float](a, y T) T {
	e := fma(-a*y, y*y, 1)
	return fma(fma(fma(14.0/81, e, 2.0/9), e, 1.0/3), e*y, y)
}

func cbrt[T float](x T) T {
	tiny := abs(x) < byWidth[T](0x1p-90, 0x1p-900)
	a := abs(x) * choose[T](tiny, 0x1p120, 1)
	y := refineInverseCbrt(a, roughInverseCbrt(a))
	if !single[T]() {
		y = refineInverseCbrt(a, y)
	}
	root := T(a * y * y)
	square, squareLo := product(root, root)
	excess := fma(squareLo, root, fma(square, root, -a))
	root = fma(excess, y*y*(-1.0/3), root) * choose[T](tiny, 0x1p-40, 1)
	return choose(x != 0 && a < inf[T](), copysign(root, x), x)
}

func hypot[T float](p, q T) T {
	p, q = abs(p), abs(q)
	larger := choose(p > q, p, q)
	huge, tiny := larger > byWidth[T](0x1p50, 0x1p450), larger < byWidth[T](0x1p-40, 0x1p-450)
	up, down := byWidth[T](0x1p90, 0x1p600), byWidth[T](0x1p-90, 0x1p-600)
	factor := choose(huge, down, choose(tiny, up, 1))
	x, y := p*factor, q*factor
	result := T(sqrt(fma(x, x, y*y)) * choose(huge, up, choose(tiny, down, 1)))
	return choose(p == inf[T]() || q == inf[T](), inf[T](), result)
}

// mod is long division, with digits so short that each remainder is exact.
func mod[T float](x, y T) T {
	rest, divisor := abs(x), abs(y)
	if !(rest < inf[T]() && divisor > 0) {
		return nan[T]()
	}
	if rest < divisor {
		return x
	}
	const mostDigits = 42 // only a flushed subnormal could need more
	base := byWidth[T](0x1p21, 0x1p50)
	digits := int32(1)
	for ; divisor*base <= rest && digits < mostDigits; digits++ {
		divisor *= base
	}
	for ; digits > 0; digits-- {
		rest = fma(-trunc(rest/divisor), divisor, rest)
		rest = choose(rest < 0, rest+T(divisor), choose(rest >= divisor, rest-T(divisor), rest))
		divisor *= byWidth[T](0x1p-21, 0x1p-50)
	}
	return copysign(rest, x)
}
