package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/math32"
)

// awkwardCounts lie on both sides of the sizes of vectors, sub-groups and groups.
var awkwardCounts = []int{1, 2, 7, 8, 9, 15, 16, 17, 19, 31, 33, 64, 255, 256, 257, 1023, 1025, 4099, 70001}

func TestForRunsEachItemOnce(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range awkwardCounts {
			const margin = 40
			runs := make([]int32, n+margin)
			Must(t, q.For(n, func(i int) { runs[i] += int32(i) + 1 }))
			Equal(t, runs, append(Table(n, func(i int) int32 { return int32(i) + 1 }), make([]int32, margin)...))
		}
	})
}

func TestFor2AndFor3(t *testing.T) {
	shapes := [][3]int{{1, 1, 1}, {5, 3, 2}, {33, 9, 1}, {3, 130, 3}, {257, 2, 2}, {64, 64, 1}, {1, 65537, 1}, {1, 1, 70001}}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, shape := range shapes {
			for _, from := range []sickle.Dim{{}, {X: -3, Y: 1 << 33, Z: 7}} {
				nx, ny, nz := shape[0], shape[1], shape[2]
				want := Table(nx*ny*nz, func(i int) int { return from.X + i%nx + 3*(from.Y+i/nx%ny) + 5*(from.Z+i/nx/ny) })
				got := make([]int, len(want))
				Must(t, q.For3(nx, ny, nz, func(x, y, z int) {
					got[((z-from.Z)*ny+y-from.Y)*nx+x-from.X] += x + 3*y + 5*z
				}, sickle.Offset(from.X, from.Y, from.Z)))
				Equal(t, got, want)

				clear(got)
				Must(t, q.For2(nx, ny, func(x, y int) {
					got[(y-from.Y)*nx+x-from.X] += x + 3*y + 5*from.Z
				}, sickle.Offset(from.X, from.Y)))
				clear(want[nx*ny:])
				Equal(t, got, want)
			}
		}
	})
}

func TestOffsetPast32Bits(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 100
		for _, from := range []int{1<<31 - 50, 1 << 31, 1<<32 - 50, -50, -1<<31 - 50, math.MaxInt - n, math.MinInt} {
			got := make([]int, n)
			Must(t, q.For(n, func(i int) { got[i-from] = i / 3 }, sickle.Offset(from)))
			Equal(t, got, Table(n, func(i int) int { return (from + i) / 3 }))
		}
	})
}

func TestRangePast32Bits(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if !strings.HasPrefix(q.Device().ID(), "cuda") && !strings.HasPrefix(q.Device().ID(), "hip") {
			t.Skip("too slow for this device; TestOffsetPast32Bits reaches the same indexes")
		}
		for _, n := range []int{1<<31 + 1, 1<<32 + 5} {
			var last int
			var sampled atomic.Int32
			Must(t, q.For(n, func(i int) {
				if i == n-1 {
					last = i
				}
				if i%(1<<20) == 0 {
					sampled.Add(1)
				}
			}))
			Equal(t, []int{last, int(sampled.Load())}, []int{n - 1, n>>20 + 1})
		}
	})
}

func TestEmptyWork(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var none []int
		runs := make([]int, 4)
		Must(t, q.For(0, func(i int) { none[i]++ }))
		Must(t, q.For2(4, 0, func(x, y int) { runs[x]++ }))
		Must(t, q.For3(4, 1, 0, func(x, y, z int) { runs[x]++ }))
		Must(t, q.ForGroups(sickle.Size(0), sickle.Size(4), func(it sickle.Item) { runs[it.Local().X]++ }))
		Must(t, q.For(4, func(int) {}))
		pastEnd := runs[4:]
		Must(t, q.For(4, func(i int) {
			for _, v := range none {
				runs[i] += v
			}
			for _, v := range pastEnd {
				runs[i] += v
			}
			runs[i] += 10 + len(none) + len(pastEnd)
		}))
		Equal(t, runs, []int{10, 10, 10, 10})
	})
}

func TestBadRanges(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		info, runs := q.Device().Info(), make([]int, 1)
		one, tooMuch := sickle.Size(1), sickle.NewLocal[byte](info.LocalBytes+1)
		body := func(sickle.Item) { runs[0]++ }
		for i, c := range []struct {
			err  error
			want string
		}{
			{q.For(-1, func(int) { runs[0]++ }), "negative"},
			{q.For2(0, -1, func(int, int) { runs[0]++ }), "negative"},
			{q.ForGroups(sickle.Size(-1), one, body), "negative"},
			{q.ForGroups(one, sickle.Size(info.MaxGroupSize+1), body), fmt.Sprint(info.MaxGroupSize)},
			{q.ForGroups(one, sickle.Size(info.MaxGroupSize, 2), body), fmt.Sprint(info.MaxGroupSize)},
			{q.ForGroups(one, one, func(it sickle.Item) { runs[0] = int(tooMuch.Slice(it)[0]) + 1 }), fmt.Sprint(info.LocalBytes)},
		} {
			if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
				t.Errorf("case %d: the error is %v, and should mention %q", i, c.err, c.want)
			}
			if c.want != "negative" {
				testenv.ErrorIs(t, c.err, errors.ErrUnsupported)
			}
		}
		Must(t, q.For(1, func(int) { runs[0]++ }))
		Equal(t, runs[0], 1)
	})
}

// Streaming kernels are the ones that get wide accesses, so try every alignment and tail.
func TestStreamsOfEachWidth(t *testing.T) {
	t.Run("uint8", testStream[uint8])
	t.Run("int16", testStream[int16])
	t.Run("float32", testStream[float32])
	t.Run("int64", testStream[int64])
}

func testStream[T uint8 | int16 | float32 | int64](t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, c := range []struct{ n, dstAt, srcAt int }{
			{1 << 16, 0, 0}, {1<<16 + 13, 16, 32}, {1<<16 + 1, 1, 1}, {1 << 16, 0, 3}, {1<<16 - 1, 2, 0}, {5, 0, 0},
		} {
			src := Table(c.n+c.srcAt, func(i int) T { return T(i * 7 % 100) })[c.srcAt:]
			got := Table(c.n+64, func(i int) T { return T(i % 23) })
			want, dst := slices.Clone(got), got[c.dstAt:][:c.n]
			for i, v := range src {
				want[c.dstAt+i] += 2 * v
			}
			Launched(t, q, q.For(c.n, func(i int) { dst[i] += 2 * src[i] }))
			if !slices.Equal(got, want) {
				t.Errorf("%+v: %s", c, Diff(got, want))
			}
		}
	})
}

func TestFastMath(t *testing.T) {
	x := Table(200, func(i int) float32 { return 0.01 + float32(i)/150 })
	formulas := func(v float32) [12]float32 {
		sin, cos := math32.Sincos(v)
		return [...]float32{
			1 / v, math32.Sqrt(v), 1 / math32.Sqrt(v), math32.Exp(-9 * v), math32.Exp2(9 * v), math32.Log(v),
			math32.Log2(v), math32.Log10(v), math32.Pow(v, 2.5), math32.Tan(v), sin, cos,
		}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([][12]float32, len(x)+1)
		body := func(i int) { got[i] = formulas(x[i]) }
		Must(t, q.For(len(x), body, sickle.FastMath()))
		for i, v := range x {
			for k, want := range formulas(v) {
				if !(math32.Abs(got[i][k]-want) <= 1e-5*math32.Abs(want)+1e-6) {
					t.Fatalf("formula %d of %v is %v, want %v", k, v, got[i][k], want)
				}
			}
		}
		failure := Panicked(t, q, q.For(len(x)+1, body, sickle.FastMath()))
		Equal(t, failure.Msg, "index out of range [200] with length 200")

		// The option belongs to one launch, and not to the kernel.
		Need(t, q, sickle.Subnormals)
		quotients := make([]float32, len(x))
		divide := func(i int) { quotients[i] = 1e-39 / x[i] }
		Must(t, q.For(len(x), divide, sickle.FastMath()))
		Must(t, q.For(len(x), divide))
		Equal(t, quotients, Table(len(x), func(i int) float32 { return 1e-39 / x[i] }))
	})
}

func TestKernelErrorNamesTheItem(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		s := make([]int, 7)
		touch := func(x, y, z int) {
			if x == 13 && y == 22 && z == 31 {
				s[x] = 1
			}
		}
		want := *GoPanic(func() { touch(13, 22, 31) })
		check := func(item sickle.Dim, err error) {
			t.Helper()
			want.Item = item
			Equal(t, *Panicked(t, q, err), want)
		}
		check(sickle.Dim{X: 13}, q.For(5000, func(i int) { touch(i, 22, 31) }))
		check(sickle.Dim{X: 13, Y: 22}, q.For2(40, 40, func(x, y int) { touch(x, y, 31) }, sickle.Offset(10, 20)))
		check(sickle.Dim{X: 13, Y: 22, Z: 31}, q.For3(9, 5, 3, touch, sickle.Offset(10, 20, 30)))
		check(sickle.Dim{X: 13, Y: 22, Z: 31}, q.ForGroups(sickle.Size(2, 2, 2), sickle.Size(2, 2, 1), func(it sickle.Item) {
			touch(it.Global().X, it.Global().Y, it.Global().Z)
		}, sickle.Offset(10, 20, 30)))
	})
}

func TestOutOfRangeHarmsNothing(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		all := make([]int32, 3000)
		middle := all[1000:2000]
		for _, stray := range []int{1000, 1001, -1, 1 << 31, 1 << 32, 1<<32 + 5, math.MinInt, math.MaxInt} {
			index := Table(1000, func(i int) int { return i })
			index[777] = stray
			scatter := func(i int) { middle[index[i]] = 1 }
			want := *GoPanic(func() { scatter(777) })
			want.Item.X = 777
			Equal(t, *Panicked(t, q, q.For(1000, scatter)), want)
		}
		if failure := Panicked(t, q, q.For(3000, func(i int) { middle[i-1000] = 1 })); failure.Item.X/1000 == 1 {
			t.Errorf("an item in range is blamed: %v", failure)
		}
		Must(t, q.For(1000, func(i int) { middle[i] = 2 }))
		Equal(t, all, Table(3000, func(i int) int32 { return int32(i/1000%2) * 2 }))
	})
}
