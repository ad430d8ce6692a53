package devlib

import (
	"math"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// These are the device's side of package math32. As with nvcc, FastMath changes
// only float32 functions.

func Acos32(x float32) float32              { return acos(x) }
func Asin32(x float32) float32              { return asin(x) }
func Atan32(x float32) float32              { return atan(x) }
func Atan232(y, x float32) float32          { return atan2(y, x) }
func Cbrt32(x float32) float32              { return cbrt(x) }
func Cosh32(x float32) float32              { return cosh(x) }
func Erf32(x float32) float32               { return erf(x) }
func Erfc32(x float32) float32              { return erfc(x) }
func Expm132(x float32) float32             { return expm1(x) }
func Hypot32(p, q float32) float32          { return hypot(p, q) }
func Log1p32(x float32) float32             { return log1p(x) }
func Mod32(x, y float32) float32            { return mod(x, y) }
func Sincos32(x float32) (sin, cos float32) { return sincos(x) }
func Sinh32(x float32) float32              { return sinh(x) }
func Tan32(x float32) float32               { return tan(x) }
func Tanh32(x float32) float32              { return tanh(x) }

func Cos32(x float32) float32 {
	_, cos := sincos(x)
	return cos
}

func Exp32(x float32) float32 {
	if intrinsic.FastMath() {
		return fastExp2(x * math.Log2E)
	}
	return exp(x)
}

func Exp232(x float32) float32 {
	if intrinsic.FastMath() {
		return fastExp2(x)
	}
	return exp2(x)
}

func Log32(x float32) float32 {
	if intrinsic.FastMath() {
		return fastLog2(x) * math.Ln2
	}
	return log(x)
}

func Log1032(x float32) float32 {
	if intrinsic.FastMath() {
		return fastLog2(x) * (math.Ln2 / math.Ln10)
	}
	return log10(x)
}

func Log232(x float32) float32 {
	if intrinsic.FastMath() {
		return fastLog2(x)
	}
	return log2(x)
}

func Pow32(x, y float32) float32 {
	if intrinsic.FastMath() && y != 2 {
		return fastExp2(y * fastLog2(x))
	}
	return pow(x, y)
}

func Sin32(x float32) float32 {
	sin, _ := sincos(x)
	return sin
}
