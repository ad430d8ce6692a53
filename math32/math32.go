// Package math32 has float32 forms of the functions of package math, for
// kernels and for host code alike.
//
// Special cases are those of package math. Abs, Ceil, Copysign, FMA, Floor,
// Mod, Round, Sqrt and Trunc are exact or correctly rounded. The rest are within
// 4 units in the last place, and may differ by that much between devices. On a
// device they use float32 arithmetic only. The launch option sickle.FastMath
// trades that accuracy for speed.
package math32

import (
	"math"

	"github.com/sickle/sickle/internal/devlib"
	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return intrinsic.Abs32(x) }

// Ceil returns the least integer that is not less than x.
func Ceil(x float32) float32 { return intrinsic.Ceil32(x) }

// Copysign returns the magnitude of f with the sign of sign.
func Copysign(f, sign float32) float32 { return intrinsic.CopySign32(f, sign) }

// FMA returns x*y + z, rounded once.
func FMA(x, y, z float32) float32 { return intrinsic.FMA32(x, y, z) }

// Floor returns the greatest integer that is not greater than x.
func Floor(x float32) float32 { return intrinsic.Floor32(x) }

// Sqrt returns the square root of x.
func Sqrt(x float32) float32 { return intrinsic.Sqrt32(x) }

// Trunc returns x without its fraction.
func Trunc(x float32) float32 { return intrinsic.Trunc32(x) }

// Inf returns positive infinity if sign >= 0, and negative infinity otherwise.
func Inf(sign int) float32 {
	if sign >= 0 {
		return math.Float32frombits(0x7f800000)
	}
	return math.Float32frombits(0xff800000)
}

// IsInf reports whether f is an infinity with the sign of sign, or with either
// sign if sign is 0.
func IsInf(f float32, sign int) bool {
	return sign >= 0 && f > math.MaxFloat32 || sign <= 0 && f < -math.MaxFloat32
}

// NaN returns a value that is not a number.
func NaN() float32 { return math.Float32frombits(0x7fc00000) }

// IsNaN reports whether f is not a number.
func IsNaN(f float32) bool { return f != f }

// Round returns the integer nearest to x, and rounds halves away from zero.
func Round(x float32) float32 {
	const belowHalf = 0.5 - 0x1p-25 // adding 0.5 would round the float below it up to 1
	return Trunc(float32(x) + Copysign(belowHalf, x))
}

// Rsqrt returns 1 / Sqrt(x). A GPU computes it far more quickly than that quotient.
func Rsqrt(x float32) float32 { return intrinsic.ApproxRsqrt(x) }

// Sincos returns Sin(x) and Cos(x).
func Sincos(x float32) (sin, cos float32) {
	if intrinsic.OnDevice() {
		return devlib.Sincos32(x)
	}
	s, c := math.Sincos(float64(x))
	return float32(s), float32(c)
}

// Acos returns the arccosine of x, in radians.
func Acos(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Acos32(x)
	}
	return float32(math.Acos(float64(x)))
}

// Asin returns the arcsine of x, in radians.
func Asin(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Asin32(x)
	}
	return float32(math.Asin(float64(x)))
}

// Atan returns the arctangent of x, in radians.
func Atan(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Atan32(x)
	}
	return float32(math.Atan(float64(x)))
}

// Atan2 returns the arctangent of y/x, in the quadrant that the two signs give.
func Atan2(y, x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Atan232(y, x)
	}
	return float32(math.Atan2(float64(y), float64(x)))
}

// Cbrt returns the cube root of x.
func Cbrt(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Cbrt32(x)
	}
	return float32(math.Cbrt(float64(x)))
}

// Cos returns the cosine of x radians.
func Cos(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Cos32(x)
	}
	return float32(math.Cos(float64(x)))
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Cosh32(x)
	}
	return float32(math.Cosh(float64(x)))
}

// Erf returns the error function of x.
func Erf(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Erf32(x)
	}
	return float32(math.Erf(float64(x)))
}

// Erfc returns 1 - Erf(x), accurately for large x too.
func Erfc(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Erfc32(x)
	}
	return float32(math.Erfc(float64(x)))
}

// Exp returns e to the power x.
func Exp(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Exp32(x)
	}
	return float32(math.Exp(float64(x)))
}

// Exp2 returns 2 to the power x.
func Exp2(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Exp232(x)
	}
	return float32(math.Exp2(float64(x)))
}

// Expm1 returns Exp(x) - 1, accurately near zero too.
func Expm1(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Expm132(x)
	}
	return float32(math.Expm1(float64(x)))
}

// Hypot returns Sqrt(p*p + q*q), with no needless overflow or underflow.
func Hypot(p, q float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Hypot32(p, q)
	}
	return float32(math.Hypot(float64(p), float64(q)))
}

// Log returns the natural logarithm of x.
func Log(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Log32(x)
	}
	return float32(math.Log(float64(x)))
}

// Log10 returns the decimal logarithm of x.
func Log10(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Log1032(x)
	}
	return float32(math.Log10(float64(x)))
}

// Log1p returns Log(1 + x), accurately near zero too.
func Log1p(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Log1p32(x)
	}
	return float32(math.Log1p(float64(x)))
}

// Log2 returns the binary logarithm of x.
func Log2(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Log232(x)
	}
	return float32(math.Log2(float64(x)))
}

// Mod returns the exact remainder of x/y, with the sign of x.
func Mod(x, y float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Mod32(x, y)
	}
	return float32(math.Mod(float64(x), float64(y)))
}

// Pow returns x to the power y.
func Pow(x, y float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Pow32(x, y)
	}
	return float32(math.Pow(float64(x), float64(y)))
}

// Sin returns the sine of x radians.
func Sin(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Sin32(x)
	}
	return float32(math.Sin(float64(x)))
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Sinh32(x)
	}
	return float32(math.Sinh(float64(x)))
}

// Tan returns the tangent of x radians.
func Tan(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Tan32(x)
	}
	return float32(math.Tan(float64(x)))
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float32) float32 {
	if intrinsic.OnDevice() {
		return devlib.Tanh32(x)
	}
	return float32(math.Tanh(float64(x)))
}
