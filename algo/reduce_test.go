package algo

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestSumVisitsEachIndexOnce(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range append(sizes(batch), 17*batch+5) {
			visits := make([]int8, n)
			total, err := Sum(q, n, func(i int) int { visits[i]++; return i })
			conformance.Must(t, err)
			conformance.Equal(t, total, n*(n-1)/2)
			same(t, visits, conformance.Table(n, func(int) int8 { return 1 }))
		}
	})
}

func TestSumOfFloatsRepeats(t *testing.T) {
	type metres float32
	x := random(20_001, func(r *rand.Rand) metres { return metres(r.ExpFloat64()) })
	var exact float64
	for _, v := range x {
		exact += float64(v)
	}
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		first, err := Sum(q, len(x), elementOf(x))
		conformance.Must(t, err)
		if math.Abs(float64(first)/exact-1) > 1e-6 {
			t.Errorf("got %v, want %v", first, exact)
		}
		again := []metres{-1}
		conformance.Must(t, SumInto(q, again, len(x), elementOf(x)))
		conformance.Equal(t, again[0], first)
	})
}

func checkReduce[T comparable](t *testing.T, q *sickle.Queue, x []T, identity T, op func(a, b T) T) {
	t.Helper()
	want := identity
	for _, v := range x {
		want = op(want, v)
	}
	got, err := Reduce(q, len(x), identity, elementOf(x), op)
	conformance.Must(t, err)
	if got != want {
		t.Errorf("%d elements: got %v, want %v", len(x), got, want)
	}
}

func TestReduceKeepsOrder(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range append(sizes(batch), 17*batch+5) {
			checkReduce(t, q, random(n, randomAffine), affine{1, 0}, compose)
		}
		checkReduce(t, q, random(700, randomWide), wideIdentity, composeWide)
	})
}

func TestResultStaysOnDevice(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		x, results := conformance.Table(1000, func(i int) int32 { return int32(i) }), make([]int32, 2)
		buffer, err := sickle.NewBuffer(x, results)
		conformance.Must(t, err)
		conformance.Must(t, ReduceInto(q, results[:1], len(x), 0, elementOf(x), func(a, b int32) int32 { return max(a, b) }))
		conformance.Must(t, SumInto(q, results[1:], len(x), func(i int) int32 { return results[0] - x[i] }))
		conformance.Equal(t, q.Stats().BytesToHost, 0)
		conformance.Must(t, buffer.Close())
		same(t, results, []int32{999, 999 * 500})
	})
}

func TestOffsetMovesIndexes(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		total, err := Sum(q, 1000, itself, sickle.Offset(-1000))
		conformance.Must(t, err)
		conformance.Equal(t, total, -1001*500)
	})
}
