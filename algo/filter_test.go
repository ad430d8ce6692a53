package algo

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func checkFilter[T comparable](t *testing.T, q *sickle.Queue, src []T, keep func(T) bool) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(src), func(x T) bool { return !keep(x) })
	for _, dst := range [][]T{make([]T, len(src)), src} {
		n, err := Filter(q, dst, src, keep)
		conformance.Must(t, err)
		same(t, dst[:n], want)
	}
}

// Filter needs wide counts only past 1<<32 elements.
func TestCompactWithWideCounts(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		c := begin("test", q, nil)
		if !c.chained {
			t.Skip("the device has no chains")
		}
		dst := make([]int, 2*tileOf[int]()+5)
		n := compactTiles[int](c, dst, len(dst), itself, func(i, _ int) bool { return i%3 == 0 })
		conformance.Must(t, c.end())
		same(t, dst[:n], conformance.Table(ceilDiv(len(dst), 3), func(i int) int { return 3 * i }))
	})
}

func TestFilter(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		below := func(limit int32) func(int32) bool { return func(x int32) bool { return x < limit } }
		for _, n := range sizes(2 * tileOf[int32]()) {
			checkFilter(t, q, random(n, func(r *rand.Rand) int32 { return r.Int32N(1000) }), below(400))
		}
		for _, limit := range []int32{0, 1000} {
			checkFilter(t, q, random(tileOf[int32]()+1, func(r *rand.Rand) int32 { return r.Int32N(1000) }), below(limit))
		}
		checkFilter(t, q, random(700, randomWide), func(w wide) bool { return w[3].b%3 == 0 })
		checkFilter(t, q, random(300, func(r *rand.Rand) string { return strconv.Itoa(r.IntN(200)) }), func(s string) bool { return s[0] == '1' })
	})
}
