package algo

import (
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestHistogram(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range append(sizes(), 17*batch+5) {
			for _, bins := range []int{0, 1, 100, localBins + 1} {
				data := random(n, func(r *rand.Rand) int { return r.IntN(bins+2) - 1 })
				got, want := conformance.Table(bins, func(int) int32 { return 7 }), make([]int32, bins)
				for _, bin := range data {
					if 0 <= bin && bin < bins {
						want[bin]++
					}
				}
				conformance.Must(t, Histogram(q, got, n, elementOf(data)))
				same(t, got, want)
			}
		}
	})
}
