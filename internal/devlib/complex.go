package devlib

import "math"

// DivideComplex is (a+bi) / (c+di) with gc's results: Smith's method, and C99's
// rules for infinities and zeros.
func DivideComplex(a, b, c, d float64) (re, im float64) {
	if math.Abs(c) >= math.Abs(d) {
		slope := d / c
		scale := c + float64(slope*d)
		re, im = (a+float64(b*slope))/scale, (b-float64(a*slope))/scale
	} else {
		slope := c / d
		scale := d + float64(slope*c)
		re, im = (float64(a*slope)+b)/scale, (float64(b*slope)-a)/scale
	}
	if re == re || im == im {
		return re, im
	}
	// The larger part of a number tells its class, and is NaN if either part is.
	top, bottom := max(math.Abs(a), math.Abs(b)), max(math.Abs(c), math.Abs(d))
	infinity := math.Float64frombits(0x7ff << 52)
	direction := func(x float64) float64 {
		if math.Abs(x) == infinity {
			return math.Copysign(1, x)
		}
		return math.Copysign(0, x)
	}
	var scale float64
	switch {
	case bottom == 0 && (a == a || b == b):
		scale = math.Copysign(infinity, c)
		return scale * a, scale * b
	case bottom < infinity && (direction(a) != 0 || direction(b) != 0):
		a, b, scale = direction(a), direction(b), infinity
	case top < infinity && (direction(c) != 0 || direction(d) != 0):
		c, d = direction(c), direction(d)
	default:
		return re, im
	}
	return scale * (float64(a*c) + float64(b*d)), scale * (float64(b*c) - float64(a*d))
}
