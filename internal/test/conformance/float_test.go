package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/mathtest"
)

func TestFloats(t *testing.T) {
	t.Run("float32", testFloats[float32])
	t.Run("float64", testFloats[float64])
}

// anyFlushes reports whether some device under test lacks float32 subnormals.
func anyFlushes(t *testing.T) bool {
	return slices.ContainsFunc(Selectors(), func(selector string) bool {
		q, err := sickle.NewQueue(sickle.On(selector))
		Must(t, err)
		defer q.Close()
		return !q.Device().Has(sickle.Subnormals)
	})
}

func testFloats[T mathtest.Float](t *testing.T) {
	v := append(mathtest.Special[T](), 0.1, 1e-20, 7e20)
	if _, single := any(v).([]float32); single && anyFlushes(t) {
		// From the others, no two steps reach a subnormal.
		v = slices.DeleteFunc(v, func(x T) bool { return x != 0 && 1/x != 0 && math.Abs(math.Log2(math.Abs(float64(x)))) > 60 })
	}
	n := len(v)
	t.Run("arithmetic", func(t *testing.T) {
		Agree(t, n*n, func(i int) [9]T {
			x, y := v[i/n], v[i%n]
			return [...]T{x + y, x - y, x * y, x / y, -x, 1 / x, min(x, y), max(x, y), T(math.Sqrt(float64(x)))}
		})
	})
	t.Run("false identities", func(t *testing.T) {
		Agree(t, n*n, func(i int) [16]T {
			x, y := v[i/n], v[i%n]
			same := x
			return [...]T{
				x + 0, 0 - x, x * 0, x - same, x / same, x + y - y, -(x - y), x / 3, x / 4, x * 3 * 7, x + 1 + 1,
				min(x, 0), max(x, 0), min(1, x), max(x, -1), max(min(x, 2), y),
			}
		})
	})
	t.Run("comparisons", func(t *testing.T) {
		Agree(t, n*n, func(i int) (r struct {
			relations [10]bool
			picks     [4]T
		}) {
			x, y := v[i/n], v[i%n]
			r.relations = [...]bool{x == y, x != y, x < y, x <= y, x > y, x >= y, !(x < y), !(x >= y), x != x, [1]T{x} == [1]T{y}}
			r.picks = [4]T{4, y, y, x}
			if x == 0 {
				r.picks[0] = 2
			}
			if x < y {
				r.picks[1] = x
			}
			if !(x <= y) {
				r.picks[2] = x
			}
			if x < 0 {
				r.picks[3] = -x
			}
			return r
		})
	})
	t.Run("choices of another width, the same in all items", func(t *testing.T) {
		for _, x := range []T{-2, 2} {
			Agree(t, 20, func(int) (r struct {
				narrow float32
				wide   float64
			}) {
				narrow, wide := float32(x), float64(x)
				if x < 1 {
					narrow, wide = 5, 7
				}
				r.narrow, r.wide = narrow, wide
				return r
			})
		}
	})
	t.Run("forbidden fusion", func(t *testing.T) {
		x := Table(50, func(i int) T { return 1 + T(math.Ldexp(1, -i)) })
		y, z := Table(50, func(i int) T { return 1 - T(math.Ldexp(1, -i)) }), []T{-1}
		rounded := func(a, b T) T { return T(a * b) }
		Agree(t, 50, func(i int) [6]T {
			product := T(x[i] * y[i])
			return [...]T{T(x[i]*y[i]) + z[0], z[0] + T(x[i]*y[i]), -z[0] - T(x[i]*y[i]), -product - z[0], rounded(x[i], y[i]) - 1, T(-(x[i] * y[i])) + 1}
		})
	})
	t.Run("from integers", func(t *testing.T) {
		// The last ones round wrongly if they pass through another width.
		ints := append(edges[int64](), 1<<24+1, 1<<53+1, 1<<60+1<<36+1, -1<<63+1<<39+1, -1<<63+1<<10+1)
		Agree(t, len(ints), func(i int) [8]T {
			k := ints[i]
			return [...]T{T(k), T(uint64(k)), T(int32(k)), T(uint32(k)), T(int16(k)), T(uint16(k)), T(int8(k)), T(uint8(k))}
		})
	})
	t.Run("to integers", func(t *testing.T) {
		// Go leaves conversions out of range to the machine.
		fractions := []T{0, 0.001, 0.25, 0.4999, 0.5, 0.75, 0.999}
		Agree(t, len(fractions), func(i int) [10]int64 {
			f := fractions[i]
			return [...]int64{
				int64(int8(f * -0x1p7)), int64(uint8(f * 0x1p8)), int64(int16(f * 0x1p15)), int64(uint16(f * 0x1p16)), int64(int32(f * -0x1p31)),
				int64(uint32(f * 0x1p32)), int64(f * -0x1p63), int64(uint64(f * 0x1p64)), int64(-f), int64(uint32(-f)),
			}
		})
	})
	t.Run("to the other width", func(t *testing.T) {
		Agree(t, n*n, func(i int) [3]float64 {
			x, y := float64(v[i/n]), float64(v[i%n])
			return [...]float64{float64(float32(x)), float64(float32(x * y)), float64(float32(x*0x1p-130) + float32(y))}
		})
	})
}
