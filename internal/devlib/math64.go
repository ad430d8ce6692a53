package devlib

import "math"

// These stand in for the functions of package math with the same names.

func Acos(x float64) float64              { return acos(x) }
func Asin(x float64) float64              { return asin(x) }
func Atan(x float64) float64              { return atan(x) }
func Atan2(y, x float64) float64          { return atan2(y, x) }
func Cbrt(x float64) float64              { return cbrt(x) }
func Cosh(x float64) float64              { return cosh(x) }
func Erf(x float64) float64               { return erf(x) }
func Erfc(x float64) float64              { return erfc(x) }
func Exp(x float64) float64               { return exp(x) }
func Exp2(x float64) float64              { return exp2(x) }
func Expm1(x float64) float64             { return expm1(x) }
func Hypot(p, q float64) float64          { return hypot(p, q) }
func Log(x float64) float64               { return log(x) }
func Log10(x float64) float64             { return log10(x) }
func Log1p(x float64) float64             { return log1p(x) }
func Log2(x float64) float64              { return log2(x) }
func Mod(x, y float64) float64            { return mod(x, y) }
func Pow(x, y float64) float64            { return pow(x, y) }
func Sincos(x float64) (sin, cos float64) { return sincos(x) }
func Sinh(x float64) float64              { return sinh(x) }
func Tan(x float64) float64               { return tan(x) }
func Tanh(x float64) float64              { return tanh(x) }

func Cos(x float64) float64 {
	_, cos := sincos(x)
	return cos
}

func Sin(x float64) float64 {
	sin, _ := sincos(x)
	return sin
}

func Max(x, y float64) float64 {
	return choose(x > math.MaxFloat64 || y > math.MaxFloat64, inf[float64](), max(x, y))
}

func Min(x, y float64) float64 {
	return choose(x < -math.MaxFloat64 || y < -math.MaxFloat64, -inf[float64](), min(x, y))
}

func Round(x float64) float64 {
	const belowHalf = 0.5 - 0x1p-54 // adding 0.5 would round the float below it up to 1
	return math.Trunc(float64(x) + math.Copysign(belowHalf, x))
}
