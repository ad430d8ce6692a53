// Package mathtest holds the arguments and the exact results with which tests
// check the accuracy of math functions, on the host and on devices.
package mathtest

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"
)

var samples = flag.Int("samples", 600, "random arguments for each math function; float32 takes ten times as many")

// maxULP is the error that Sickle promises not to exceed, unless Go itself does.
const maxULP = 4

// Float is the type of a function's arguments and result.
type Float interface{ float32 | float64 }

// A reference defines a function. One of a single argument ignores y.
type reference struct {
	binary bool
	std    func(x, y float64) float64
	exact  func(x, y number) number // nil if std is exact
	span   float64                  // most of what is interesting lies within ±span
}

func unary(std func(float64) float64, exact func(number) number, span float64) reference {
	r := reference{std: func(x, _ float64) float64 { return std(x) }, span: span}
	if exact != nil {
		r.exact = func(x, _ number) number { return exact(x) }
	}
	return r
}

var references = map[string]reference{
	"Acos":  unary(math.Acos, func(x number) number { return atan2(cosineOfSine(x), x) }, 1),
	"Asin":  unary(math.Asin, func(x number) number { return atan2(x, cosineOfSine(x)) }, 1),
	"Atan":  unary(math.Atan, func(x number) number { return atan2(x, num(1)) }, 4),
	"Cbrt":  unary(math.Cbrt, func(x number) number { return mul(x, pow(mul(x, x), quo(num(-1), num(3)))) }, 8),
	"Cos":   unary(math.Cos, func(x number) number { return sine(x, 1) }, 1e5),
	"Cosh":  unary(math.Cosh, cosh, 711),
	"Erf":   unary(math.Erf, erf, 6),
	"Erfc":  unary(math.Erfc, erfc, 28),
	"Exp":   unary(math.Exp, exp, 746),
	"Exp2":  unary(math.Exp2, func(x number) number { return exp(mul(x, ln2())) }, 1076),
	"Expm1": unary(math.Expm1, expm1, 711),
	"Log":   unary(math.Log, log, 4),
	"Log10": unary(math.Log10, func(x number) number { return quo(log(x), log(num(10))) }, 4),
	"Log1p": unary(math.Log1p, log1p, 2),
	"Log2":  unary(math.Log2, func(x number) number { return quo(log(x), ln2()) }, 4),
	"Rsqrt": unary(func(x float64) float64 { return 1 / math.Sqrt(x) }, func(x number) number { return quo(num(1), root(x)) }, 4),
	"Sin":   unary(math.Sin, func(x number) number { return sine(x, 0) }, 1e5),
	"Sinh":  unary(math.Sinh, sinh, 711),
	"Tan":   unary(math.Tan, func(x number) number { return quo(sine(x, 0), sine(x, 1)) }, 1e5),
	"Tanh":  unary(math.Tanh, func(x number) number { return quo(sinh(x), cosh(x)) }, 20),

	"Acosh": unary(math.Acosh, func(x number) number { return log(add(x, root(sub(mul(x, x), num(1))))) }, 8),
	"Asinh": unary(math.Asinh, asinh, 8),
	"Atanh": unary(math.Atanh, func(x number) number { return shift(sub(log1p(x), log1p(neg(x))), -1) }, 1),

	"Abs":         unary(math.Abs, nil, 4),
	"Ceil":        unary(math.Ceil, nil, 100),
	"Floor":       unary(math.Floor, nil, 100),
	"Logb":        unary(math.Logb, nil, 100),
	"Round":       unary(math.Round, nil, 100),
	"RoundToEven": unary(math.RoundToEven, nil, 100),
	"Sqrt":        unary(math.Sqrt, nil, 4),
	"Trunc":       unary(math.Trunc, nil, 100),

	"Atan2":     {true, math.Atan2, atan2, 4},
	"Hypot":     {true, math.Hypot, hypot, 4},
	"Pow":       {true, math.Pow, pow, 20},
	"Copysign":  {true, math.Copysign, nil, 4},
	"Dim":       {true, math.Dim, nil, 4},
	"Max":       {true, math.Max, nil, 4},
	"Min":       {true, math.Min, nil, 4},
	"Mod":       {true, math.Mod, nil, 100},
	"Remainder": {true, math.Remainder, nil, 100},
}

func single[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// Special returns the values at which functions have special cases, with both signs.
func Special[T Float]() []T {
	values := []float64{0, 0.5, 1, 1.5, 2, 3, 10, math.Inf(1), math.NaN(), 0x1p24 - 1, 0x1p53 - 1}
	if single[T]() {
		values = append(values, math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32, 0.5-0x1p-25, 1-0x1p-24, 1+0x1p-23)
	} else {
		values = append(values, math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64, 0.5-0x1p-54, 1-0x1p-53, 1+0x1p-52)
	}
	var both []T
	for _, v := range values {
		both = append(both, T(v), T(-v))
	}
	return both
}

// hard lists where results overflow or underflow, and the angles that lie closest to a multiple of π/2.
var hard = []float64{
	88.72283, 88.72284, 89.41598, 89.416, -87.33655, -103.972, -103.973, 127.99999, 128, -149, -149.5, -150, 10.05,
	709.782712893384, 709.7827128933841, 710.4758600739439, -708.3964185322641, -745.1332191019411, -745.1332191019412,
	1023.9999999999999, 1024, -1074, -1074.5, -1075, 27.2,
	16367173 * 0x1p72, 252.89820861816406, 6381956970095103 * 0x1p797, 45.553093477052, 0x1p17, 0x1p40, 1e22,
}

// Arguments returns what to try the named function on: special values, hard ones and a seeded sample.
func Arguments[T Float](name string) (x, y []T) {
	ref, r := references[name], rand.New(rand.NewPCG(1, 2))
	try := func(a, b T) { x, y = append(x, a), append(y, b) }
	for _, a := range Special[T]() {
		for _, b := range Special[T]() {
			if try(a, b); !ref.binary {
				break
			}
		}
	}
	for _, a := range hard {
		try(T(a), 1)
	}
	n, logMax := *samples, 745.0
	if single[T]() {
		n, logMax = 10*n, 104
	}
	for range n {
		a, b := random[T](r, ref.span), random[T](r, ref.span)
		if name == "Pow" && r.IntN(2) == 0 { // errors grow with the result's exponent
			b = T((2*r.Float64() - 1) * logMax / math.Log(math.Abs(float64(a))))
		}
		try(a, b)
	}
	return x, y
}

func random[T Float](r *rand.Rand, span float64) T {
	signed := 2*r.Float64() - 1
	switch r.IntN(8) {
	case 0, 1:
		if single[T]() {
			return T(math.Float32frombits(r.Uint32()))
		}
		return T(math.Float64frombits(r.Uint64()))
	case 2:
		return T(1 + math.Ldexp(signed, -r.IntN(30)))
	case 3:
		return T(math.Round(math.Ldexp(signed, r.IntN(40))) * (math.Pi / 2))
	case 4:
		return T(math.Round(signed*2*span) / 2)
	case 5:
		return T(math.Ldexp(signed*span, -r.IntN(20)))
	case 6:
		return T(signed * 2)
	}
	return T(signed * span)
}

// Check fails the test unless each got[i] is a good enough result for x[i] and y[i].
func Check[T Float](t *testing.T, name string, x, y, got []T) {
	t.Helper()
	ref, failures, worst := references[name], 0, 0.0
	for i := range got {
		a, b := float64(x[i]), float64(y[i])
		if !ref.binary {
			b = 1
		}
		std := ref.std(a, b)
		if Same(got[i], T(std)) {
			continue
		}
		var ours, theirs float64
		switch {
		case ref.exact == nil, std != std, got[i] != got[i], isSpecial(a), isSpecial(b):
			ours = math.Inf(1)
			if ref.exact != nil && !isSpecial(std) && std != 1 && got[i] == got[i] { // such as Atan(+Inf)
				ours = ulps(got[i], num(std))
			}
		case single[T]():
			ours = ulps(got[i], num(std))
		default:
			exact := ref.exact(num(a), num(b))
			ours, theirs = ulps(got[i], exact), ulps(std, exact)
		}
		worst = max(worst, ours)
		if ours > max(maxULP, theirs) {
			if failures++; failures <= 5 {
				t.Errorf("%s(%v, %v) = %v, which is off by %.3g ULP; Go gives %v", name, x[i], y[i], got[i], ours, T(std))
			}
		}
	}
	t.Logf("%s: %d arguments, at most %.2f ULP where the result is not Go's", name, len(got), worst)
}

func isSpecial(x float64) bool { return x == 0 || x != x || math.IsInf(x, 0) }

// Same reports whether two floats have the same bits, or are both NaN.
func Same[T Float](x, y T) bool {
	return x != x && y != y || x == y && math.Signbit(float64(x)) == math.Signbit(float64(y))
}

// ulps is the error of got. Infinity counts as the value after the largest, and a wrong sign as infinite.
func ulps[T Float](got T, exact number) float64 {
	digits, lowest, highest := 53, -1074, 1024
	if single[T]() {
		digits, lowest, highest = 24, -149, 128
	}
	if math.Signbit(float64(got)) != exact.Signbit() {
		return math.Inf(1)
	}
	clamp := func(x number) number {
		if x.IsInf() || x.MantExp(nil) > highest {
			return shift(num(float64(x.Sign())), highest)
		}
		return x
	}
	exact = clamp(exact)
	unit := lowest
	if exact.Sign() != 0 {
		unit = max(exact.MantExp(nil)-digits, lowest)
	}
	return math.Abs(rounded(shift(sub(clamp(num(float64(got))), exact), -unit)))
}
