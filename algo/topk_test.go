package algo

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestTopK(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for name, element := range map[string]func(r *rand.Rand) float32{
			"awkward": func(r *rand.Rand) float32 { return float32(awkwardFloat(r)) },
			"close":   func(r *rand.Rand) float32 { return 1 + r.Float32()/1e4 },
			"equal":   func(r *rand.Rand) float32 { return -3 },
		} {
			t.Run(name, func(t *testing.T) {
				for _, c := range []struct{ k, n int }{{0, 0}, {50, 50}, {1, 2500}, {10, 9001}, {400, 5000}, {largestHeap + 1, 5000}} {
					src, got := random(c.n, element), make([]int, c.k)
					conformance.Must(t, TopK(q, got, src))
					same(t, got, stableOrder(src, func(a, b float32) int { return cmp.Compare(b, a) })[:c.k])
				}
			})
		}
	})
}
