package work

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Spread calls loop for pieces of [0, n), as the C twins' harness does.
func Spread(n int, loop func(lo, hi int)) {
	threads := runtime.GOMAXPROCS(0)
	piece := max(n/(16*threads), 1)
	var next atomic.Int64
	var wg sync.WaitGroup
	for range threads {
		wg.Go(func() {
			for {
				lo := int(next.Add(int64(piece))) - piece
				if lo >= n {
					return
				}
				loop(lo, min(lo+piece, n))
			}
		})
	}
	wg.Wait()
}

// Plainly is a job's plain form.
func Plainly(n int, loop func(lo, hi int)) func() { return func() { Spread(n, loop) } }

// PlainItems is for a kernel that has no loop of its own here. It pays for a call for each item.
func PlainItems(n int, body func(i int)) func() {
	return Plainly(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	})
}

// PlainTotal adds up the results of a loop's pieces.
func PlainTotal[T float32 | float64](total []T, n int, loop func(lo, hi int) T) func() {
	return func() {
		var mu sync.Mutex
		total[0] = 0
		Spread(n, func(lo, hi int) {
			part := loop(lo, hi)
			mu.Lock()
			defer mu.Unlock()
			total[0] += part
		})
	}
}
