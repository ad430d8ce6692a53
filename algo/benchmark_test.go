package algo

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// These compare real devices with plain Go. Package bench compares GPUs with CUB.

const benchmarkLength = 1 << 24

// beside times plain Go, and then each such device. reset is not timed.
func beside(b *testing.B, reset, plain func(), ours func(q *sickle.Queue) error) {
	measure := func(name string, run func() error) {
		b.Run(name, func(b *testing.B) {
			conformance.Must(b, run()) // compiles the kernels
			for b.Loop() {
				b.StopTimer()
				reset()
				b.StartTimer()
				conformance.Must(b, run())
			}
		})
	}
	measure("plain", func() error { plain(); return nil })
	for _, d := range sickle.Devices() {
		if !strings.HasPrefix(d.ID(), "emu") {
			q, err := sickle.NewQueue(sickle.On(d.ID()))
			conformance.Must(b, err)
			measure(d.ID(), func() error { return ours(q) })
			conformance.Must(b, q.Close())
		}
	}
}

// BenchmarkSum's plain loop is split over the same cores.
func BenchmarkSum(b *testing.B) {
	x := random(benchmarkLength, (*rand.Rand).Float32)
	totals := make([]float32, runtime.GOMAXPROCS(0))
	beside(b, func() {}, func() {
		var workers sync.WaitGroup
		for w := range totals {
			workers.Go(func() {
				var total float32
				for _, v := range x[w*len(x)/len(totals) : (w+1)*len(x)/len(totals)] {
					total += v
				}
				totals[w] = total
			})
		}
		workers.Wait()
	}, func(q *sickle.Queue) error {
		return errorOf(Sum(q, len(x), func(i int) float32 { return x[i] }))
	})
}

func BenchmarkScan(b *testing.B) {
	src, dst := random(benchmarkLength, (*rand.Rand).Uint32), make([]uint32, benchmarkLength)
	beside(b, func() {}, func() {
		var total uint32
		for i, v := range src {
			total += v
			dst[i] = total
		}
	}, func(q *sickle.Queue) error { return InclusiveScan(q, dst, src, add[uint32]) })
}

func benchmarkInPlace(b *testing.B, n int, plain func(s []uint32), ours func(q *sickle.Queue, s []uint32) error) {
	shuffled, s := random(n, (*rand.Rand).Uint32), make([]uint32, n)
	beside(b, func() { copy(s, shuffled) }, func() { plain(s) }, func(q *sickle.Queue) error { return ours(q, s) })
}

func BenchmarkFilter(b *testing.B) {
	benchmarkInPlace(b, benchmarkLength,
		func(s []uint32) { _ = slices.DeleteFunc(s, func(x uint32) bool { return x%2 != 0 }) },
		func(q *sickle.Queue, s []uint32) error {
			return errorOf(Filter(q, s, s, func(x uint32) bool { return x%2 == 0 }))
		})
}

func BenchmarkSort(b *testing.B) {
	benchmarkInPlace(b, benchmarkLength, slices.Sort, func(q *sickle.Queue, s []uint32) error { return Sort(q, s) })
}

func BenchmarkSortFunc(b *testing.B) {
	benchmarkInPlace(b, benchmarkLength/16,
		func(s []uint32) { slices.SortStableFunc(s, cmp.Compare) },
		func(q *sickle.Queue, s []uint32) error { return SortFunc(q, s, cmp.Compare) })
}

// words picks n times among that many words, of 8 to 14 bytes. Each pick has bytes of its own, as one read from a file has.
func words(n, distinct int) []string {
	return random(n, func(r *rand.Rand) string {
		word := r.IntN(distinct)
		return fmt.Sprint("customer"[:3+word%6], 10_000+word)
	})
}

func BenchmarkSortFuncOfStrings(b *testing.B) {
	const n = 1_000_000
	shuffled, s := words(n, n), make([]string, n)
	beside(b, func() { copy(s, shuffled) }, func() { slices.SortStableFunc(s, strings.Compare) },
		func(q *sickle.Queue) error { return SortFunc(q, s, strings.Compare) })
}

func BenchmarkTopK(b *testing.B) {
	for _, n := range []int{100_000, 10_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			x, best := random(n, (*rand.Rand).Float32), make([]int, 10)
			beside(b, func() {}, func() {
				var top [10]float32
				for i, v := range x {
					if v <= top[len(top)-1] {
						continue
					}
					at := len(top) - 1
					for ; at > 0 && top[at-1] < v; at-- {
						top[at], best[at] = top[at-1], best[at-1]
					}
					top[at], best[at] = v, i
				}
			}, func(q *sickle.Queue) error { return TopK(q, best, x) })
		})
	}
}

// BenchmarkGroupBy sums a column by a column of strings, once those are on the device. The plain loop uses a map, on one core.
func BenchmarkGroupBy(b *testing.B) {
	const n = 10_000_000
	keys, amounts, ids := words(n, 100_000), random(n, (*rand.Rand).Int64), make([]int, n)
	held, err := sickle.NewDeepBuffer(keys, amounts, ids)
	conformance.Must(b, err)
	defer held.Discard()
	beside(b, func() {}, func() {
		totals := map[string]int64{}
		for i, key := range keys {
			totals[key] += amounts[i]
		}
	}, func(q *sickle.Queue) error {
		first, err := Distinct(q, ids, keys)
		if err != nil {
			return err
		}
		totals := make([]int64, len(first))
		return q.For(n, func(i int) { sickle.AtomicAdd(&totals[ids[i]], amounts[i]) })
	})
}
