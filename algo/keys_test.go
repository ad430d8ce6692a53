package algo

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// runsOf returns n elements in runs of about that length.
func runsOf[T any](n, length int, element func(r *rand.Rand) T) []T {
	var last T
	return random(n, func(r *rand.Rand) T {
		if r.IntN(length) == 0 {
			last = element(r)
		}
		return last
	})
}

func randomWord(r *rand.Rand) string {
	return strings.Repeat("ab", r.IntN(10)) + strconv.Itoa(r.IntN(9))[:r.IntN(2)]
}

func TestCompact(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range sizes(2 * tileOf[float32]()) {
			src, dst := runsOf(n, 1+n%3, awkwardFloat32), make([]float32, n)
			want := bitsOf32(slices.Compact(slices.Clone(src)))
			for _, dst := range [][]float32{dst, src} {
				kept, err := Compact(q, dst, src)
				conformance.Must(t, err)
				same(t, bitsOf32(dst[:kept]), want)
			}
		}
		words := runsOf(700, 3, randomWord)
		want := slices.Compact(slices.Clone(words))
		kept, err := Compact(q, words, words)
		conformance.Must(t, err)
		same(t, words[:kept], want)
	})
}

// checkReduceByKey returns the keys that it got and those that it wants, since NaNs do not compare.
func checkReduceByKey[K, V comparable](t *testing.T, q *sickle.Queue, keys []K, values []V, op func(a, b V) V,
	inPlace bool) (got, want []K) {
	t.Helper()
	var totals []V
	for i, key := range keys {
		if i == 0 || key != keys[i-1] {
			want, totals = append(want, key), append(totals, values[i])
		} else {
			totals[len(totals)-1] = op(totals[len(totals)-1], values[i])
		}
	}
	dstKeys, dstValues := keys, values
	if !inPlace {
		dstKeys, dstValues = make([]K, len(keys)), make([]V, len(keys))
	}
	n, err := ReduceByKey(q, dstKeys, dstValues, keys, values, op)
	conformance.Must(t, err)
	same(t, dstValues[:n], totals)
	return dstKeys[:n], want
}

func TestReduceByKey(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for i, n := range sizes(3 * tileOf[segment[uint32, stretch]]()) {
			keys := runsOf(n, []int{1, 4, 3000}[i%3], awkwardFloat32)
			got, want := checkReduceByKey(t, q, keys, stretches(n), join, i%2 == 0)
			same(t, bitsOf32(got), bitsOf32(want))
		}
		got, want := checkReduceByKey(t, q, runsOf(700, 40, randomWord), random(700, randomWide), composeWide, true)
		same(t, got, want)
	})
}

func checkDistinct[K comparable](t *testing.T, q *sickle.Queue, keys []K) {
	t.Helper()
	numbers, wantIDs, wantFirst := map[K]int{}, make([]int, len(keys)), []int{}
	for i, key := range keys {
		id, ok := numbers[key]
		if !ok {
			id, numbers[key], wantFirst = len(wantFirst), len(wantFirst), append(wantFirst, i)
		}
		wantIDs[i] = id
	}
	ids := make([]int, len(keys))
	first, err := Distinct(q, ids, keys)
	conformance.Must(t, err)
	same(t, first, wantFirst)
	same(t, ids, wantIDs)
}

// lower lets a few keys pass one of the limits of Distinct.
func lower(t *testing.T, limit *int, to int) {
	natural := *limit
	*limit = to
	t.Cleanup(func() { *limit = natural })
}

func TestDistinct(t *testing.T) {
	lower(t, &firstRound, 100)
	type record struct {
		small int8 // and padding
		name  string
		_     int32
		ok    bool
		at    [2]complex64
	}
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range sizes(4096) {
			checkDistinct(t, q, random(n, awkwardFloat32))
		}
		checkDistinct(t, q, slices.Repeat([]float32{float32(math.NaN())}, 2000))
		checkDistinct(t, q, make([]float32, 2000))
		checkDistinct(t, q, random(2000, func(r *rand.Rand) record {
			zero := float32(math.Copysign(0, r.NormFloat64()))
			at := [2]complex64{complex(zero, float32(r.IntN(2)))}
			return record{small: int8(r.IntN(3) - 1), name: randomWord(r), ok: r.IntN(2) == 0, at: at}
		}))
		if _, err := Distinct(q, []int{0}, []struct{ p any }{{}}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("keys with an interface gave the error %v", err)
		}
	})
}

func TestDistinctStrings(t *testing.T) {
	lower(t, &firstRound, 100)
	type name string
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		// These start at every alignment, and many differ only in one byte, or in zeros at their end.
		text := name(strings.Repeat("\x00", 45) + "a" + strings.Repeat("\x00", 45) + "\xff")
		checkDistinct(t, q, random(5000, func(r *rand.Rand) name {
			start := r.IntN(len(text))
			return text[start:min(start+r.IntN(40), len(text))]
		}))
	})
}

func TestDistinctOutgrowsItsTable(t *testing.T) {
	lower(t, &firstTable, 64)
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{60, 900, 3 * sketchFloor} {
			checkDistinct(t, q, random(n, (*rand.Rand).Float32))
		}
	})
}

// Keys that differ only in a few bits, or by a constant step, would crowd a weak hash's table and fool its sketch.
func TestRegularKeysHashWell(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 4 * sketchFloor
		hashes := make([]uint64, n)
		for _, step := range []uint64{1, 1 << 48, 0x9e3779b97f4a7c15} {
			h, counted, used := newHasher(), make(sketch, sketchRegisters), map[uint64]bool{}
			conformance.Must(t, q.For(n, func(i int) { hashes[i] = hashOf(h, i, uint64(i)*step) }))
			for _, hash := range hashes {
				used[hash%n] = true
				counted.add(hash)
			}
			if share := float64(len(used)) / n; math.Abs(share-(1-1/math.E)) > 0.02 {
				t.Errorf("step %#x: the keys use %.3f of as many slots", step, share)
			}
			if estimate := counted.estimate(); estimate < n/2 || estimate > n*3/2 {
				t.Errorf("step %#x: %d keys were estimated as %d", step, n, estimate)
			}
		}
	})
}

// Only the launch that writes the totals combines the first run's values.
func TestReduceByKeyReportsAPanicInAnyRun(t *testing.T) {
	conformance.Costly(t)
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 1000
		keys, values := conformance.Table(n, func(i int) float32 { return float32(i / 2) }), stretches(n)
		values[0].hi = -1
		dstKeys, dstValues := make([]float32, n), make([]stretch, n)
		conformance.Hold(t, keys, values, dstKeys, dstValues)
		err := q.Batch(func() error { return errorOf(ReduceByKey(q, dstKeys, dstValues, keys, values, join)) })
		conformance.Equal(t, conformance.Panicked(t, q, err).Msg, "joined out of order")
	})
}
