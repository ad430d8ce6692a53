package conformance

import (
	"math"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/mathtest"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/math32"
)

// A fused determinant of two equal rows is the rounding error of one product, and not zero.
func TestStrictMathFusesNothing(t *testing.T) {
	x := Table(100, func(i int) float32 { return 1 / float32(i+3) })
	same := append([]float32(nil), x...)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("gc may fuse")
		}
		got := make([]float32, len(x)-1)
		Must(t, q.For(len(got), func(i int) { got[i] = x[i]*same[i+1] - x[i+1]*same[i] }, sickle.StrictMath()))
		Equal(t, got, make([]float32, len(got)))
	})
}

func TestStrictMathGivesTheSameBits(t *testing.T) {
	x, y := mathtest.Arguments[float32]("Pow")
	run := func(t *testing.T, q *sickle.Queue) (narrow [][9]float32, wide [][4]float64) {
		narrow, wide = make([][9]float32, len(x)), make([][4]float64, len(x))
		Launched(t, q, q.For(len(x), func(i int) {
			a, b := x[i], y[i]
			narrow[i] = [9]float32{math32.Exp(a), math32.Exp2(a), math32.Log(a), math32.Sin(a), math32.Tan(a),
				math32.Tanh(a), math32.Pow(a, b), math32.Rsqrt(a), math32.Atan2(a, b)}
			c, d := float64(a), float64(b)
			wide[i] = [4]float64{math.Exp(c), math.Cos(c), math.Hypot(c, d), math.Asinh(c)}
		}, sickle.StrictMath()))
		return narrow, wide
	}
	wantNarrow, wantWide := run(t, Open(t, "emu:1"))
	mathtest.Check(t, "Pow", x, y, Table(len(x), func(i int) float32 { return wantNarrow[i][6] }))
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host runs Go's own functions")
		}
		narrow, wide := run(t, q)
		Equal(t, narrow, wantNarrow)
		Equal(t, wide, wantWide)
	})
}

func TestStrictMathExcludesLooserOptions(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, opts := range [][]sickle.LaunchOption{
			{sickle.StrictMath(), sickle.FastMath()}, {sickle.Reassociate(), sickle.StrictMath()},
		} {
			testenv.ErrorSays(t, q.For(1, func(int) {}, opts...), "StrictMath")
		}
	})
}
