package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/sickle/sickle"
)

func TestAtomicLoadStoreAndSwap(t *testing.T) {
	t.Run("int", testLoadStoreAndSwap[int])
	t.Run("float32", testLoadStoreAndSwap[float32])
	t.Run("named", testLoadStoreAndSwap[namedCount])
}

func testLoadStoreAndSwap[T sickle.AtomicNumber](t *testing.T) {
	const n, bins = 300, 3
	Each(t, func(t *testing.T, q *sickle.Queue) {
		counts, tickets, seen := make([]T, bins), make([]T, n), make([]T, bins)
		Launched(t, q, q.For(n, func(i int) {
			for {
				old := sickle.AtomicLoad(&counts[i%bins])
				if sickle.AtomicCompareAndSwap(&counts[i%bins], old, old+1) {
					tickets[i] = old*bins + T(i%bins)
					break
				}
			}
			sickle.AtomicStore(&seen[i%bins], T(-i%bins))
		}))
		slices.Sort(tickets)
		Equal(t, tickets, Table(n, func(i int) T { return T(i) }))
		Equal(t, seen, Table(bins, func(i int) T { return T(-i) }))
	})
}

func TestAtomicSwapComparesFloatsByBits(t *testing.T) {
	nan, otherNaN := math.Float32frombits(0x7fc00001), math.Float32frombits(0x7fc00002)
	minusZero, subnormal := math.Float32frombits(1<<31), math.Float32frombits(1)
	old := []float32{nan, otherNaN, minusZero, 0, subnormal}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, swapped := []float32{nan, nan, 0, subnormal, subnormal}, make([]bool, len(old))
		Must(t, q.For(len(old), func(i int) { swapped[i] = sickle.AtomicCompareAndSwap(&cells[i], old[i], 7) }))
		Equal(t, swapped, []bool{true, false, false, false, true})
		Equal(t, cells, []float32{7, nan, 0, subnormal, 7})
	})
}
