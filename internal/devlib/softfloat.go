package devlib

import (
	"math"
	"math/bits"
)

// soft is a finite float64 in integers, for a device that has none: mantissa * 2^exponent. Its exponent has
// no limits, which serves for a few steps from float32 values, where float64 would not reach its own.
type soft struct {
	mantissa uint64 // 0, or of 53 bits
	exponent int32
	negative bool
}

const softBits = 53

// shiftSticky shifts x right, and sets the lowest bit if any that fall out are set.
func shiftSticky(x uint64, n int32) uint64 {
	n = min(n, 63)
	return x>>n | min(x&(1<<n-1), 1)
}

// shiftRounding shifts x right by at least 2 bits, to nearest with ties to even.
func shiftRounding(x uint64, n int32) uint64 {
	x = shiftSticky(x, n-2)
	return (x + 1 + x>>2&1) >> 2
}

// rounded is the soft that is nearest to mantissa * 2^exponent.
func rounded(negative bool, mantissa uint64, exponent int32) soft {
	zeros := int32(bits.LeadingZeros64(mantissa))
	mantissa = shiftRounding(mantissa<<zeros, 64-softBits)
	carry := int32(mantissa >> softBits)
	return soft{mantissa >> carry, exponent - zeros + 64 - softBits + carry, negative}
}

// widen takes a finite x.
func widen(x float32) soft {
	biased := int32(magnitude(x) >> 23)
	mantissa := uint64(magnitude(x)&(1<<23-1) | uint32(min(biased, 1))<<23)
	shift := int32(bits.LeadingZeros64(mantissa)) - (64 - softBits)
	return soft{mantissa << shift, max(biased, 1) - 150 - shift, math.Float32bits(x)>>31 != 0}
}

func (x soft) narrow() float32 {
	var result uint32
	if x.mantissa != 0 {
		biased := min(x.exponent+softBits-1+127, 255)
		subnormal := max(1-biased, 0)
		// The mantissa's leading bit, and a carry out of it, add to the exponent.
		result = uint32(biased+subnormal-1)<<23 + uint32(shiftRounding(x.mantissa, softBits-24+subnormal))
		result = min(result, infinityBits)
	}
	if x.negative {
		result |= 1 << 31
	}
	return math.Float32frombits(result)
}

func (x soft) negated() soft { return soft{x.mantissa, x.exponent, !x.negative} }

func (x soft) times(y soft) soft {
	const room = 64 - softBits
	high, low := bits.Mul64(x.mantissa<<room, y.mantissa<<room)
	return rounded(x.negative != y.negative, high|min(low, 1), x.exponent+y.exponent-2*room+64)
}

func (x soft) plus(y soft) soft {
	if x.mantissa == 0 && y.mantissa == 0 {
		return soft{negative: x.negative && y.negative}
	}
	smaller := x.exponent < y.exponent || x.exponent == y.exponent && x.mantissa < y.mantissa
	if x.mantissa == 0 || y.mantissa != 0 && smaller {
		x, y = y, x
	}
	const guard = 10
	addend := shiftSticky(y.mantissa<<guard, max(x.exponent-y.exponent, 0))
	if x.negative != y.negative {
		addend = -addend
	}
	sum := x.mantissa<<guard + addend
	return rounded(x.negative && sum != 0, sum, x.exponent-guard)
}

// over divides by a y that is not zero, a bit at a time.
func (x soft) over(y soft) soft {
	const steps = softBits + 3
	quotient, rest := uint64(0), x.mantissa
	for range steps {
		quotient *= 2
		if rest >= y.mantissa {
			quotient, rest = quotient+1, rest-y.mantissa
		}
		rest *= 2
	}
	return rounded(x.negative != y.negative, quotient|min(rest, 1), x.exponent-y.exponent-(steps-1))
}
