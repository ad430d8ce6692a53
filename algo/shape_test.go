package algo

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
)

var large = flag.Bool("large", false, "also test millions of elements, which only real devices do quickly")

// eachShape runs a test on every device. On host it also runs the form that GPUs
// without groups of our size would get.
func eachShape(t *testing.T, test func(t *testing.T, q *sickle.Queue)) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		test(t, q)
		if q.Device().ID() == "host" {
			t.Run("as a plain GPU", func(t *testing.T) {
				natural := shapeOf
				defer func() { shapeOf = natural }()
				shapeOf = func(*runtime.Device) shape { return shape{resident: 1} }
				test(t, q)
			})
		}
	})
}

// sizes returns small sizes, and those around each of the boundaries.
func sizes(boundaries ...int) []int {
	all := []int{0, 1, 2, 33, groupSize + 1}
	for _, b := range boundaries {
		all = append(all, b-1, b, b+1)
	}
	if *large {
		all = append(all, 1<<20, 5_000_011)
	}
	return all
}

func random[T any](n int, element func(r *rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(uint64(n), 0))
	return conformance.Table(n, func(int) T { return element(r) })
}

// same is quick on long slices, and ends the test if they differ.
func same[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	var wrong []int
	for i := range want {
		if got[i] != want[i] {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) > 0 {
		i, last := wrong[0], wrong[len(wrong)-1]
		t.Fatalf("element %d of %d is %v, want %v; %d differ, up to element %d", i, len(want), got[i], want[i], len(wrong), last)
	}
}

// An affine is the map a*x + b. Composing them does not commute.
type affine struct{ a, b uint32 }

func compose(f, g affine) affine { return affine{f.a * g.a, f.b*g.a + g.b} }

func randomAffine(r *rand.Rand) affine { return affine{r.Uint32() | 1, r.Uint32()} }

// A stretch stands for the elements [lo, hi). Joining two panics unless they are
// neighbours in order, which shows that an op sees only real values.
type stretch struct {
	lo, hi int32
	odd    bool
}

func stretches(n int) []stretch {
	return conformance.Table(n, func(i int) stretch { return stretch{int32(i), int32(i + 1), true} })
}

func join(a, b stretch) stretch {
	if a.hi != b.lo {
		panic("joined out of order")
	}
	return stretch{a.lo, b.hi, a.odd != b.odd}
}

// A wide is too large for the forms that use groups.
type wide [9]affine

func composeWide(f, g wide) wide {
	for i := range f {
		f[i] = compose(f[i], g[i])
	}
	return f
}

func randomWide(r *rand.Rand) (w wide) {
	for i := range w {
		w[i] = randomAffine(r)
	}
	return w
}

var wideIdentity = wide(slices.Repeat([]affine{{1, 0}}, len(wide{})))

func awkwardFloat(r *rand.Rand) float64 {
	special := []float64{math.NaN(), -math.NaN(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 1e-42, -1e-42, 5e-324, 1}
	if r.IntN(3) == 0 {
		return special[r.IntN(len(special))]
	}
	return r.NormFloat64()
}

func stableOrder[T any](s []T, compare func(a, b T) int) []int {
	order := conformance.Table(len(s), itself)
	slices.SortStableFunc(order, func(i, j int) int { return compare(s[i], s[j]) })
	return order
}

func awkwardFloat32(r *rand.Rand) float32 { return float32(awkwardFloat(r)) }

func bitsOf32(s []float32) []uint32 {
	return conformance.Table(len(s), func(i int) uint32 { return math.Float32bits(s[i]) })
}
