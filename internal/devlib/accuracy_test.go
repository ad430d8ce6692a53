// This test is outside the package: the command may make mathtest import offload, which imports devlib.

package devlib_test

import (
	"testing"

	"github.com/sickle/sickle/internal/devlib"
	"github.com/sickle/sickle/internal/test/mathtest"
)

func unary[T mathtest.Float](f func(T) T) func(x, y T) T { return func(x, _ T) T { return f(x) } }

func checkAccuracy[T mathtest.Float](t *testing.T, name string, f func(x, y T) T) {
	x, y := mathtest.Arguments[T](name)
	got := make([]T, len(x))
	for i := range got {
		got[i] = f(x[i], y[i])
	}
	mathtest.Check(t, name, x, y, got)
}

func TestMathAccuracy(t *testing.T) {
	for _, f := range []struct {
		name   string
		single func(x, y float32) float32
		double func(x, y float64) float64
	}{
		{"Acos", unary(devlib.Acos32), unary(devlib.Acos)},
		{"Asin", unary(devlib.Asin32), unary(devlib.Asin)},
		{"Atan", unary(devlib.Atan32), unary(devlib.Atan)},
		{"Atan2", devlib.Atan232, devlib.Atan2},
		{"Cbrt", unary(devlib.Cbrt32), unary(devlib.Cbrt)},
		{"Cos", unary(devlib.Cos32), unary(devlib.Cos)},
		{"Cosh", unary(devlib.Cosh32), unary(devlib.Cosh)},
		{"Erf", unary(devlib.Erf32), unary(devlib.Erf)},
		{"Erfc", unary(devlib.Erfc32), unary(devlib.Erfc)},
		{"Exp", unary(devlib.Exp32), unary(devlib.Exp)},
		{"Exp2", unary(devlib.Exp232), unary(devlib.Exp2)},
		{"Expm1", unary(devlib.Expm132), unary(devlib.Expm1)},
		{"Hypot", devlib.Hypot32, devlib.Hypot},
		{"Log", unary(devlib.Log32), unary(devlib.Log)},
		{"Log10", unary(devlib.Log1032), unary(devlib.Log10)},
		{"Log1p", unary(devlib.Log1p32), unary(devlib.Log1p)},
		{"Log2", unary(devlib.Log232), unary(devlib.Log2)},
		{"Mod", devlib.Mod32, devlib.Mod},
		{"Pow", devlib.Pow32, devlib.Pow},
		{"Sin", unary(devlib.Sin32), unary(devlib.Sin)},
		{"Sinh", unary(devlib.Sinh32), unary(devlib.Sinh)},
		{"Tan", unary(devlib.Tan32), unary(devlib.Tan)},
		{"Tanh", unary(devlib.Tanh32), unary(devlib.Tanh)},
		{"Max", nil, devlib.Max},
		{"Min", nil, devlib.Min},
		{"Round", nil, unary(devlib.Round)},
	} {
		t.Run(f.name, func(t *testing.T) { checkAccuracy(t, f.name, f.double) })
		if f.single != nil {
			t.Run(f.name+"32", func(t *testing.T) { checkAccuracy(t, f.name, f.single) })
		}
	}
}
