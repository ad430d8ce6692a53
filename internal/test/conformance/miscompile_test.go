package conformance

import (
	"math"
	"os"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
)

// These tests hold what some driver's compiler gets wrong. See internal/plugin/README.md.

// Each way to negate a float gives every item its own result, also after a barrier.
func TestNegationAcrossABarrier(t *testing.T) {
	skipUnderLevelZeroTestDriver(t)
	const n = 20
	in := Table(n, func(i int) uint32 { return uint32(i) })
	negations := func(i int) [6]uint64 {
		x, y := float32(in[i]), float64(in[i])
		return [6]uint64{
			uint64(math.Float32bits(-x)), math.Float64bits(-y),
			uint64(math.Float32bits(x * -1)), math.Float64bits(y / -1),
			math.Float64bits(math.Copysign(y, -1)),
			uint64(math.Float32bits(math.Float32frombits(math.Float32bits(x)^1<<31) - 1)),
		}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([][6]uint64, n)
		Launched(t, q, q.ForGroups(sickle.Size(1), sickle.Size(n), func(it sickle.Item) {
			i := it.Local().X
			results := negations(i)
			it.Barrier()
			got[i] = results
		}))
		Equal(t, got, Table(n, negations))
	})
}

func TestSignOfTheLeastIntegerNegated(t *testing.T) {
	skipUnderLevelZeroTestDriver(t)
	x := []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64, -7, 7, 0}
	Agree(t, len(x), func(i int) [8]int64 {
		wide, narrow := -x[i], -int32(x[i]>>32)
		return [8]int64{
			wide >> 63, int64(uint64(wide) >> 63), wide / 3, wide % 7, wide / -1000,
			int64(narrow >> 31), int64(narrow / 4), (^x[i] + 1) / 5,
		}
	})
}

// A compiler may not add these in another order, nor multiply in place of adding again and again.
func TestFloatsAccumulateInOrder(t *testing.T) {
	const n, rounds = 4, 99
	x := Table(n+rounds, func(i int) float64 { return 0.0123456 * float64(i+7) })
	Agree(t, n, func(i int) float64 {
		sum := 0.1
		for _, term := range x[i:] {
			sum += term
		}
		return sum
	})
	Agree(t, n, func(i int) float32 {
		position, step := float32(0.1), float32(x[i])
		for range len(x) {
			position += step
		}
		return position
	})
	AgreeOnMemory(t, n, func() ([]float64, func(int)) {
		sums := make([]float64, n)
		return sums, func(i int) {
			for _, term := range x {
				sums[i] += term
			}
		}
	})
}

func skipUnderLevelZeroTestDriver(t *testing.T) {
	if os.Getenv("SICKLE_TEST_DRIVER") == "level_zero" {
		t.Skip("the test driver hands code meant for GPUs to Intel's CPU runtime, which miscompiles this")
	}
}

func TestSignedShiftsAreNoRotation(t *testing.T) {
	x := []int{-1, -5, math.MinInt, -1 << 40, 7, math.MaxInt}
	Agree(t, len(x), func(i int) [5]int {
		n := uint(i + 1)
		return [...]int{x[i]<<1 + x[i]>>63, x[i]<<13 + x[i]>>51, x[i]<<40 + x[i]>>24, x[i]<<n + x[i]>>(64-n), x[i] + x[i]%-1}
	})
}

func TestShiftedComplementPlusAComplement(t *testing.T) {
	x := []uint64{0, 1, 1 << 32, math.MaxUint64, 0x8000_0001_ffff_fffe}
	Agree(t, len(x), func(i int) [3]uint64 {
		a, b := ^x[i], ^x[len(x)-1-i]
		return [...]uint64{a + 2*a, a<<5 + b, 9 * b}
	})
}

func TestChoiceOfMinusZeroKeepsItsSign(t *testing.T) {
	x := []float32{1, 3}
	Agree(t, len(x), func(i int) [2]float32 {
		var first, second float32 = 0, 0
		if i > 0 {
			first = 1
		}
		if x[i] < 2 {
			second = -1
		}
		return [...]float32{-first, -second}
	})
}

func TestChoiceIsNoMinimum(t *testing.T) {
	x := []float64{math.Copysign(0, -1), 0, -1, 1}
	Agree(t, len(x), func(i int) [2]float64 {
		negative := 0.0
		if x[i] < 0 {
			negative = x[i]
		}
		return [...]float64{negative, min(x[i], 0)}
	})
}

func TestConstantNaNIsUnequalToItself(t *testing.T) {
	Agree(t, 1, func(int) [2]bool {
		var zero32 float32
		var zero64 float64
		x, y := zero32/zero32, zero64/zero64+1
		return [...]bool{x != x, y != y}
	})
}

func TestMinOfNarrowedCaptures(t *testing.T) {
	a, b, out := []int64{19}[0], []int64{-483023054}[0], make([]int64, 3)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		Need(t, q, sickle.Atomic64)
		clear(out)
		Launched(t, q, q.For(len(out), func(i int) { atomic.CompareAndSwapInt64(&out[i], out[i]^min(a, b)&1, min(a, b)) }))
		Equal(t, out, []int64{b, b, b})
	})
}
