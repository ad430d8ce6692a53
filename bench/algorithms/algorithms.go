// Package algorithms is package algo's functions on 32-bit elements, beside CUB's.
package algorithms

import (
	"slices"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/bench/work"
)

// CUB is split up because it is slow to compile.
var (
	cubScanTwins = work.TwinProgram{Source: "algorithms/cub_scan.cu"}
	cubKeyTwins  = work.TwinProgram{Source: "algorithms/cub_keys.cu"}
	cubSortTwins = work.TwinProgram{Source: "algorithms/cub_sort.cu"}
)

var Suite = &work.Suite{
	Name: "algo", Peer: "CUB",
	Benchmarks: []work.Benchmark{
		{Name: "sum", Prepare: sum, Twin: cubScanTwins, Tolerance: 1e-4},
		{Name: "inclusive-scan", Prepare: inclusiveScan, Twin: cubScanTwins},
		{Name: "exclusive-scan", Prepare: exclusiveScan, Twin: cubScanTwins},
		{Name: "filter", Prepare: filter, Twin: cubScanTwins},
		{Name: "compact", Prepare: compact, Twin: cubKeyTwins},
		{Name: "reduce-by-key/short", Prepare: reduceByKey(4), Twin: cubKeyTwins},
		{Name: "reduce-by-key/long", Prepare: reduceByKey(500), Twin: cubKeyTwins},
		{Name: "sort", Prepare: sort, Twin: cubSortTwins},
		{Name: "sort-by-key", Prepare: sortByKey, Twin: cubSortTwins},
	},
}

func algoLength(w *work.Space) int { return w.Size(1<<27, 1<<24, 1003) }

func sum(w *work.Space) work.Job {
	n := algoLength(w)
	x, total := work.RandomFloats[float32](w, n, 1), work.Zeros[float32](w, 1)
	run := func() error { return algo.SumInto(w.Q, total, n, func(i int) float32 { return x[i] }) }
	return work.Job{Run: run, Plain: plainSum(total, x), Result: work.Sampler(w, total), Params: []int{n}, Bytes: 4 * n}
}

func plainSum(total, x []float32) func() {
	return work.PlainTotal(total, len(x), func(lo, hi int) (sum float32) {
		for _, v := range x[lo:hi] {
			sum += v
		}
		return sum
	})
}

func add(a, b uint32) uint32 { return a + b }

func inclusiveScan(w *work.Space) work.Job {
	n := algoLength(w)
	src, dst := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n)
	run := func() error { return algo.InclusiveScan(w.Q, dst, src, add) }
	return work.Job{Run: run, Result: work.Sampler(w, dst), Params: []int{n}, Bytes: 8 * n}
}

func exclusiveScan(w *work.Space) work.Job {
	n := algoLength(w)
	src, dst := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n)
	run := func() error { return algo.ExclusiveScan(w.Q, dst, src, 0, add) }
	return work.Job{Run: run, Result: work.Sampler(w, dst), Params: []int{n}, Bytes: 8 * n}
}

// filter keeps half. On both sides the time includes bringing the count to the host.
func filter(w *work.Space) work.Job {
	n, kept := algoLength(w), 0
	src, dst := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n)
	run := func() (err error) {
		kept, err = algo.Filter(w.Q, dst, src, func(x uint32) bool { return x%2 == 0 })
		return err
	}
	return work.Job{
		Run: run, Result: func() ([]float64, error) { return work.Sample(w.Q, dst[:kept]) },
		Params: []int{n}, Bytes: 6 * n,
	}
}

// inRuns is keys in runs whose lengths vary, and average length.
func inRuns(w *work.Space, n, length int) []uint32 {
	return work.Generate(w, n, func(i int) uint32 {
		return (uint32(i) + work.Random(1, i/length)%uint32(length)) / uint32(length)
	})
}

// compact keeps about a third.
func compact(w *work.Space) work.Job {
	n, kept := algoLength(w), 0
	src, dst := inRuns(w, n, 4), work.Zeros[uint32](w, n)
	run := func() (err error) {
		kept, err = algo.Compact(w.Q, dst, src)
		return err
	}
	return work.Job{
		Run: run, Result: func() ([]float64, error) { return work.Sample(w.Q, dst[:kept]) },
		Params: []int{n}, Bytes: 5 * n,
	}
}

func reduceByKey(length int) func(w *work.Space) work.Job {
	return func(w *work.Space) work.Job {
		n, runs := algoLength(w), 0
		keys, values := inRuns(w, n, length), work.RandomInts[uint32](w, n, 2)
		dstKeys, totals := work.Zeros[uint32](w, n), work.Zeros[uint32](w, n)
		run := func() (err error) {
			runs, err = algo.ReduceByKey(w.Q, dstKeys, totals, keys, values, add)
			return err
		}
		result := func() ([]float64, error) { return work.Sampler(w, dstKeys[:runs], totals[:runs])() }
		return work.Job{Run: run, Result: result, Params: []int{n, length}, Bytes: 8*n + 8*n/length}
	}
}

func sort(w *work.Space) work.Job {
	n := algoLength(w)
	shuffled, keys := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n)
	reset := func() error { return sickle.Copy(w.Q, keys, shuffled) }
	run := func() error { return algo.Sort(w.Q, keys) }
	return work.Job{
		Reset: reset, Run: run, Plain: func() { slices.Sort(keys) }, Result: work.Sampler(w, keys),
		Params: []int{n}, Bytes: 8 * n,
	}
}

func sortByKey(w *work.Space) work.Job {
	n := algoLength(w)
	shuffled, keys, values := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n), work.RandomInts[uint32](w, n, 2)
	reset := func() error { return sickle.Copy(w.Q, keys, shuffled) }
	run := func() error { return algo.SortByKey(w.Q, keys, values) }
	return work.Job{Reset: reset, Run: run, Result: work.Sampler(w, keys, values), Params: []int{n}, Bytes: 16 * n}
}
