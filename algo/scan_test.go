package algo

import (
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// checkScans runs an inclusive scan into another slice, and an exclusive one in place.
func checkScans[T comparable](t *testing.T, q *sickle.Queue, src []T, identity T, op func(a, b T) T) {
	t.Helper()
	want := []T{identity}
	for i, x := range src {
		want = append(want, op(want[i], x))
	}
	dst := make([]T, len(src))
	conformance.Must(t, InclusiveScan(q, dst, src, op))
	same(t, dst, want[1:])
	conformance.Must(t, ExclusiveScan(q, src, src, identity, op))
	same(t, src, want[:len(src)])
}

func tileOf[T any]() int { return groupSize * perItem[T]() }

func TestScans(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range sizes(1024, 2*tileOf[affine]()) {
			checkScans(t, q, random(n, randomAffine), affine{1, 0}, compose)
		}
		// More tiles than one step of the look-back covers.
		for _, n := range append(sizes(tileOf[stretch]()), 34*tileOf[stretch]()+77) {
			checkScans(t, q, stretches(n), stretch{}, join)
		}
		checkScans(t, q, random(tileOf[uint8]()+3, func(r *rand.Rand) uint8 { return uint8(r.Uint32()) }), 0, add[uint8])
		checkScans(t, q, random(700, randomWide), wideIdentity, composeWide)
	})
}

func TestElementsOfNoSize(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		s := make([]struct{}, 70)
		checkScans(t, q, s, struct{}{}, func(a, _ struct{}) struct{} { return a })
		checkFilter(t, q, s, func(struct{}) bool { return true })
	})
}
