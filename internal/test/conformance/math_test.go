package conformance

import (
	"math"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/mathtest"
	"github.com/sickle/sickle/math32"
)

func checkAccuracy[T mathtest.Float](t *testing.T, funcs map[string]func(x, y T) T) {
	for name, f := range funcs {
		t.Run(name, func(t *testing.T) {
			x, y := mathtest.Arguments[T](name)
			Each(t, func(t *testing.T, q *sickle.Queue) {
				x, y := x, y
				if !q.Device().Has(sickle.Subnormals) {
					x, y = withoutSubnormals(x, y, f)
				}
				got := make([]T, len(x))
				Launched(t, q, q.For(len(x), func(i int) { got[i] = f(x[i], y[i]) }))
				mathtest.Check(t, name, x, y, got)
			})
		})
	}
}

// withoutSubnormals drops the cases in which an argument or the result is so small that its last bit is subnormal.
func withoutSubnormals[T mathtest.Float](x, y []T, f func(x, y T) T) (keptX, keptY []T) {
	isTiny := func(x T) bool { return x != 0 && max(x, -x) < 0x1p-103 }
	for i := range x {
		if !isTiny(x[i]) && !isTiny(y[i]) && !isTiny(f(x[i], y[i])) {
			keptX, keptY = append(keptX, x[i]), append(keptY, y[i])
		}
	}
	return keptX, keptY
}

func TestMathAccuracy(t *testing.T) {
	checkAccuracy(t, map[string]func(x, y float64) float64{
		"Abs":         func(x, _ float64) float64 { return math.Abs(x) },
		"Acos":        func(x, _ float64) float64 { return math.Acos(x) },
		"Acosh":       func(x, _ float64) float64 { return math.Acosh(x) },
		"Asin":        func(x, _ float64) float64 { return math.Asin(x) },
		"Asinh":       func(x, _ float64) float64 { return math.Asinh(x) },
		"Atan":        func(x, _ float64) float64 { return math.Atan(x) },
		"Atan2":       math.Atan2,
		"Atanh":       func(x, _ float64) float64 { return math.Atanh(x) },
		"Cbrt":        func(x, _ float64) float64 { return math.Cbrt(x) },
		"Ceil":        func(x, _ float64) float64 { return math.Ceil(x) },
		"Copysign":    math.Copysign,
		"Cos":         func(x, _ float64) float64 { return math.Cos(x) },
		"Cosh":        func(x, _ float64) float64 { return math.Cosh(x) },
		"Dim":         math.Dim,
		"Erf":         func(x, _ float64) float64 { return math.Erf(x) },
		"Erfc":        func(x, _ float64) float64 { return math.Erfc(x) },
		"Exp":         func(x, _ float64) float64 { return math.Exp(x) },
		"Exp2":        func(x, _ float64) float64 { return math.Exp2(x) },
		"Expm1":       func(x, _ float64) float64 { return math.Expm1(x) },
		"Floor":       func(x, _ float64) float64 { return math.Floor(x) },
		"Hypot":       math.Hypot,
		"Log":         func(x, _ float64) float64 { return math.Log(x) },
		"Log10":       func(x, _ float64) float64 { return math.Log10(x) },
		"Log1p":       func(x, _ float64) float64 { return math.Log1p(x) },
		"Log2":        func(x, _ float64) float64 { return math.Log2(x) },
		"Logb":        func(x, _ float64) float64 { return math.Logb(x) },
		"Max":         math.Max,
		"Min":         math.Min,
		"Mod":         math.Mod,
		"Pow":         math.Pow,
		"Remainder":   math.Remainder,
		"Round":       func(x, _ float64) float64 { return math.Round(x) },
		"RoundToEven": func(x, _ float64) float64 { return math.RoundToEven(x) },
		"Sin":         func(x, _ float64) float64 { return math.Sin(x) },
		"Sinh":        func(x, _ float64) float64 { return math.Sinh(x) },
		"Sqrt":        func(x, _ float64) float64 { return math.Sqrt(x) },
		"Tan":         func(x, _ float64) float64 { return math.Tan(x) },
		"Tanh":        func(x, _ float64) float64 { return math.Tanh(x) },
		"Trunc":       func(x, _ float64) float64 { return math.Trunc(x) },
	})
}

func TestMath32Accuracy(t *testing.T) {
	checkAccuracy(t, map[string]func(x, y float32) float32{
		"Abs":      func(x, _ float32) float32 { return math32.Abs(x) },
		"Acos":     func(x, _ float32) float32 { return math32.Acos(x) },
		"Asin":     func(x, _ float32) float32 { return math32.Asin(x) },
		"Atan":     func(x, _ float32) float32 { return math32.Atan(x) },
		"Atan2":    math32.Atan2,
		"Cbrt":     func(x, _ float32) float32 { return math32.Cbrt(x) },
		"Ceil":     func(x, _ float32) float32 { return math32.Ceil(x) },
		"Copysign": math32.Copysign,
		"Cos":      func(x, _ float32) float32 { return math32.Cos(x) },
		"Cosh":     func(x, _ float32) float32 { return math32.Cosh(x) },
		"Erf":      func(x, _ float32) float32 { return math32.Erf(x) },
		"Erfc":     func(x, _ float32) float32 { return math32.Erfc(x) },
		"Exp":      func(x, _ float32) float32 { return math32.Exp(x) },
		"Exp2":     func(x, _ float32) float32 { return math32.Exp2(x) },
		"Expm1":    func(x, _ float32) float32 { return math32.Expm1(x) },
		"Floor":    func(x, _ float32) float32 { return math32.Floor(x) },
		"Hypot":    math32.Hypot,
		"Log":      func(x, _ float32) float32 { return math32.Log(x) },
		"Log10":    func(x, _ float32) float32 { return math32.Log10(x) },
		"Log1p":    func(x, _ float32) float32 { return math32.Log1p(x) },
		"Log2":     func(x, _ float32) float32 { return math32.Log2(x) },
		"Mod":      math32.Mod,
		"Pow":      math32.Pow,
		"Round":    func(x, _ float32) float32 { return math32.Round(x) },
		"Rsqrt":    func(x, _ float32) float32 { return math32.Rsqrt(x) },
		"Sin":      func(x, _ float32) float32 { return math32.Sin(x) },
		"Sinh":     func(x, _ float32) float32 { return math32.Sinh(x) },
		"Sqrt":     func(x, _ float32) float32 { return math32.Sqrt(x) },
		"Tan":      func(x, _ float32) float32 { return math32.Tan(x) },
		"Tanh":     func(x, _ float32) float32 { return math32.Tanh(x) },
		"Trunc":    func(x, _ float32) float32 { return math32.Trunc(x) },
	})
}

func TestSincosAccuracy(t *testing.T) {
	checkAccuracy(t, map[string]func(x, y float32) float32{
		"Sin": func(x, _ float32) float32 { sin, _ := math32.Sincos(x); return sin },
		"Cos": func(x, _ float32) float32 { _, cos := math32.Sincos(x); return cos },
	})
	checkAccuracy(t, map[string]func(x, y float64) float64{
		"Sin": func(x, _ float64) float64 { sin, _ := math.Sincos(x); return sin },
		"Cos": func(x, _ float64) float64 { _, cos := math.Sincos(x); return cos },
	})
}

func TestFusedMultiplyAdd(t *testing.T) {
	x32, y32 := mathtest.Arguments[float32]("Hypot")
	if anyFlushes(t) {
		lowHalf := func(x, y float32) float32 { return max(math32.Abs(x*y)*0x1p-24, math.SmallestNonzeroFloat32) }
		x32, y32 = withoutSubnormals(x32, y32, lowHalf)
	}
	Agree(t, len(x32), func(i int) [2]float32 {
		x, y := x32[i], y32[i]
		return [...]float32{math32.FMA(x, y, -(x * y)), math32.FMA(x, y, y32[len(y32)-1-i])}
	})
	x64, y64 := mathtest.Arguments[float64]("Hypot")
	Agree(t, len(x64), func(i int) [2]float64 {
		x, y := x64[i], y64[i]
		return [...]float64{math.FMA(x, y, 0-float64(x*y)), math.FMA(x, y, y64[len(y64)-1-i])}
	})
}

func TestMathKeepsExactResults(t *testing.T) {
	v := Table(100, func(i int) float64 { return float64(i) })
	Agree(t, len(v), func(i int) [7]float32 {
		x := float32(v[i])
		return [...]float32{
			math32.Pow(2, x), math32.Pow(-x, 3), math32.Exp2(-x), math32.Log2(math32.Exp2(x)),
			math32.Cbrt(x * x * x), math32.Hypot(3*x, 4*x), math32.Pow(x*x, 0.5),
		}
	})
	Agree(t, len(v), func(i int) [6]float64 {
		x := v[i]
		return [...]float64{math.Pow(2, x), math.Pow(-x, 7), math.Pow(10, math.Mod(x, 23)), math.Exp2(-x), math.Log2(math.Exp2(x)), math.Cbrt(x * x * x)}
	})
}
