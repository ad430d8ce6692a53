package mathtest

import (
	"math"
	"math/big"
	"sync"
)

// This file computes the functions from their series, in far more precision
// than a float64 has. Arguments and results are finite and not zero.

type number = *big.Float

const (
	precision = 256
	// An angle keeps its precision after losing 1024 bits to whole turns.
	anglePrecision = 1024 + precision
)

func num(x float64) number { return new(big.Float).SetPrec(precision).SetFloat64(x) }

func add(x, y number) number { return new(big.Float).Add(x, y) }
func sub(x, y number) number { return new(big.Float).Sub(x, y) }
func mul(x, y number) number { return new(big.Float).Mul(x, y) }
func quo(x, y number) number { return new(big.Float).Quo(x, y) }
func neg(x number) number    { return new(big.Float).Neg(x) }
func root(x number) number   { return new(big.Float).Sqrt(x) }

func shift(x number, n int) number { return new(big.Float).SetMantExp(x, n) }

func rounded(x number) float64 {
	f, _ := x.Float64()
	return f
}

// series sums terms that start at first. Term n is the one before it times x·p/q.
func series(first, x number, ratio func(n int) (p, q int)) number {
	sum, term, factor := new(big.Float).Copy(first), new(big.Float).Copy(first), num(0)
	for n := 1; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); n++ {
		p, q := ratio(n)
		term.Mul(term, x).Mul(term, factor.SetInt64(int64(p))).Quo(term, factor.SetInt64(int64(q)))
		sum.Add(sum, term)
	}
	return sum
}

func oddReciprocals(n int) (p, q int) { return 2*n - 1, 2*n + 1 }

func atanhSeries(x number) number { return series(x, mul(x, x), oddReciprocals) }
func atanSeries(x number) number  { return series(x, neg(mul(x, x)), oddReciprocals) }

var (
	ln2 = sync.OnceValue(func() number { return shift(atanhSeries(quo(num(1), num(3))), 1) })
	// Machin's formula.
	halfPi = sync.OnceValue(func() number {
		one := num(1).SetPrec(anglePrecision)
		return sub(shift(atanSeries(quo(one, num(5))), 3), shift(atanSeries(quo(one, num(239))), 1))
	})
)

func expm1(x number) number {
	if math.Abs(rounded(x)) > 1 {
		return sub(exp(x), num(1))
	}
	return series(x, x, func(n int) (p, q int) { return 1, n + 1 })
}

func exp(x number) number {
	n := math.Round(rounded(x) * math.Log2E)
	if math.Abs(n) > 1e4 { // as good as zero or infinity
		return shift(num(1), int(math.Copysign(1e4, n)))
	}
	return shift(add(expm1(sub(x, mul(num(n), ln2()))), num(1)), int(n))
}

func log1p(x number) number {
	if math.Abs(rounded(x)) > 0.5 {
		return log(add(x, num(1)))
	}
	return shift(atanhSeries(quo(x, add(x, num(2)))), 1)
}

func log(x number) number {
	n := mul(x, num(math.Sqrt2)).MantExp(nil) - 1
	return add(log1p(sub(shift(x, -n), num(1))), mul(num(float64(n)), ln2()))
}

// sine is the sine of x plus so many quarter turns.
func sine(x number, quarters int64) number {
	turns, _ := quo(x, halfPi()).Int(nil)
	r := sub(x, mul(new(big.Float).SetInt(turns), halfPi())).SetPrec(precision)
	quarters += turns.And(turns, big.NewInt(3)).Int64()
	first, odd := num(1), 0
	if quarters&1 == 0 {
		first, odd = r, 1
	}
	if quarters&2 != 0 {
		first = neg(first)
	}
	return series(first, neg(mul(r, r)), func(n int) (p, q int) { return 1, (2*n + odd) * (2*n + odd - 1) })
}

func hypot(x, y number) number { return root(add(mul(x, x), mul(y, y))) }

func atan2(y, x number) number {
	if x.Sign() < 0 {
		return sub(mul(halfPi(), num(math.Copysign(2, float64(y.Sign())))), atan2(y, neg(x)))
	}
	const halvings = 4
	for range halvings {
		x = add(x, hypot(x, y))
	}
	return shift(atanSeries(quo(y, x)), halvings)
}

func cosineOfSine(x number) number { return root(sub(num(1), mul(x, x))) }

func sinh(x number) number { return shift(sub(expm1(x), expm1(neg(x))), -1) }
func cosh(x number) number { return shift(add(exp(x), exp(neg(x))), -1) }

func pow(x, y number) number {
	result := exp(mul(y, log(new(big.Float).Abs(x))))
	if x.Sign() < 0 && !shift(y, -1).IsInt() {
		return neg(result)
	}
	return result
}

// gauss is exp(-x²)/√π.
func gauss(x number) number {
	return quo(exp(neg(mul(x, x))), root(shift(halfPi(), 1).SetPrec(precision)))
}

const erfSeriesLimit = 8

func erf(x number) number {
	if math.Abs(rounded(x)) > erfSeriesLimit {
		return sub(num(1), erfc(x))
	}
	return mul(gauss(x), series(shift(x, 1), mul(x, x), func(n int) (p, q int) { return 2, 2*n + 1 }))
}

func erfc(x number) number {
	switch f := rounded(x); {
	case f < -erfSeriesLimit:
		return num(2)
	case f <= erfSeriesLimit:
		return sub(num(1), erf(x))
	}
	fraction := x // Laplace's continued fraction
	for n := 40.0; n > 0; n-- {
		fraction = add(x, quo(num(n/2), fraction))
	}
	return quo(gauss(x), fraction)
}

func asinh(x number) number {
	if x.Sign() < 0 {
		return neg(asinh(neg(x)))
	}
	return log1p(add(x, quo(mul(x, x), add(num(1), hypot(x, num(1))))))
}
