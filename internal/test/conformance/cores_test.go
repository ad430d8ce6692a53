package conformance

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
)

// The scheduler times a sample of the range, and with too coarse a clock it would keep all of it on one thread.
func TestCostlyItemsUseAllCores(t *testing.T) {
	const threads, items, launches = 3, 100_000, 20
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() != "cpu" {
			t.Skip("only cpu has such a scheduler")
		}
		var never, busy atomic.Int32
		out, most, turns := make([]uint32, items), []int32{0}, 300
		// A busy machine may not start every thread in time, so it gets several tries.
		for n := 0; n < launches && most[0] < threads; n++ {
			start := q.Mark()
			Must(t, q.For(items, func(i int) {
				for never.Load() != 0 { // an item that may wait has its thread to itself
				}
				sickle.AtomicMax(&most[0], busy.Add(1))
				x := uint32(i)
				for range turns {
					x = x*x + 1
				}
				out[i] = x
				busy.Add(-1)
			}))
			if took, err := q.Mark().Since(start); err != nil || took <= 0 {
				t.Fatalf("the launch took %v, with the error %v", took, err)
			}
		}
		Equal(t, most[0], threads)
	}, sickle.Profiling())
}
