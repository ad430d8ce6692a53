package devlib

import (
	"math"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// log1pReduced is log(1+f), for √½ ≤ 1+f ≤ √2.
func log1pReduced[T float](f T) T {
	if single[T]() {
		return fma(logPoly(f)*f, f, f)
	}
	// The logarithm is 2·atanh(s), and 2s = f - s·f.
	s := f * reciprocal(2+f)
	z := s * s
	return fma(s, fma(atanhPoly(z), z, -f), f)
}

// logSpecial returns y, a logarithm of x, unless x is not positive and finite.
func logSpecial[T float](x, y T) T {
	y = choose(x < inf[T](), y, x)
	return choose(x <= 0, choose(x == 0, -inf[T](), nan[T]()), y)
}

func log[T float](x T) T {
	m, e := split(x)
	return logSpecial(x, fma(e, math.Ln2, log1pReduced(m-1)))
}

func log2[T float](x T) T {
	m, e := split(x)
	return logSpecial(x, fma(log1pReduced(m-1), math.Log2E, e))
}

func log10[T float](x T) T {
	const hi, lo = 0x1.344p-2, math.Ln2/math.Ln10 - 0x1.344p-2 // log₁₀(2)
	m, e := split(x)
	return logSpecial(x, fma(e, hi, fma(log1pReduced(m-1), math.Log10E, e*lo)))
}

func log1p[T float](x T) T {
	u := 1 + T(x)
	m, e := splitNormal(u)
	// Where u is not near 1, what its rounding lost is a first-order term.
	lost := (T(x) - (u - 1)) * reciprocal(u)
	near := e == 0
	y := fma(e, math.Ln2, log1pReduced(choose(near, x, m-1))+choose(near, 0, lost))
	return logSpecial(u, copysign(y, x))
}

func fastLog2(x float32) float32 {
	if intrinsic.ApproxMath() {
		return intrinsic.ApproxLog2(x)
	}
	return log2(x)
}
