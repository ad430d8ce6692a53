package main

// These are package algo's functions, on 32-bit elements.

import (
	"slices"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

func algoLength(w *workspace) int { return w.size(1<<27, 1<<24, 1003) }

func sum(w *workspace) job {
	n := algoLength(w)
	x, total := randomFloats[float32](w, n, 1), zeros[float32](w, 1)
	run := func() error { return algo.SumInto(w.q, total, n, func(i int) float32 { return x[i] }) }
	return job{run: run, plain: plainSum(total, x), result: sampler(w, total), params: []int{n}, bytes: 4 * n}
}

func add(a, b uint32) uint32 { return a + b }

func inclusiveScan(w *workspace) job {
	n := algoLength(w)
	src, dst := randomInts[uint32](w, n, 1), zeros[uint32](w, n)
	run := func() error { return algo.InclusiveScan(w.q, dst, src, add) }
	return job{run: run, result: sampler(w, dst), params: []int{n}, bytes: 8 * n}
}

func exclusiveScan(w *workspace) job {
	n := algoLength(w)
	src, dst := randomInts[uint32](w, n, 1), zeros[uint32](w, n)
	run := func() error { return algo.ExclusiveScan(w.q, dst, src, 0, add) }
	return job{run: run, result: sampler(w, dst), params: []int{n}, bytes: 8 * n}
}

// filter keeps half. On both sides the time includes bringing the count to the host.
func filter(w *workspace) job {
	n, kept := algoLength(w), 0
	src, dst := randomInts[uint32](w, n, 1), zeros[uint32](w, n)
	run := func() (err error) {
		kept, err = algo.Filter(w.q, dst, src, func(x uint32) bool { return x%2 == 0 })
		return err
	}
	return job{run: run, result: func() ([]float64, error) { return sample(w.q, dst[:kept]) }, params: []int{n}, bytes: 6 * n}
}

// inRuns is keys in runs whose lengths vary, and average length.
func inRuns(w *workspace, n, length int) []uint32 {
	return generate(w, n, func(i int) uint32 { return (uint32(i) + random(1, i/length)%uint32(length)) / uint32(length) })
}

// compact keeps about a third.
func compact(w *workspace) job {
	n, kept := algoLength(w), 0
	src, dst := inRuns(w, n, 4), zeros[uint32](w, n)
	run := func() (err error) {
		kept, err = algo.Compact(w.q, dst, src)
		return err
	}
	return job{run: run, result: func() ([]float64, error) { return sample(w.q, dst[:kept]) }, params: []int{n}, bytes: 5 * n}
}

func reduceByKey(length int) func(w *workspace) job {
	return func(w *workspace) job {
		n, runs := algoLength(w), 0
		keys, values := inRuns(w, n, length), randomInts[uint32](w, n, 2)
		dstKeys, totals := zeros[uint32](w, n), zeros[uint32](w, n)
		run := func() (err error) {
			runs, err = algo.ReduceByKey(w.q, dstKeys, totals, keys, values, add)
			return err
		}
		result := func() ([]float64, error) { return sampler(w, dstKeys[:runs], totals[:runs])() }
		return job{run: run, result: result, params: []int{n, length}, bytes: 8*n + 8*n/length}
	}
}

func sort(w *workspace) job {
	n := algoLength(w)
	shuffled, keys := randomInts[uint32](w, n, 1), zeros[uint32](w, n)
	reset := func() error { return sickle.Copy(w.q, keys, shuffled) }
	run := func() error { return algo.Sort(w.q, keys) }
	return job{reset: reset, run: run, plain: func() { slices.Sort(keys) }, result: sampler(w, keys), params: []int{n}, bytes: 8 * n}
}

func sortByKey(w *workspace) job {
	n := algoLength(w)
	shuffled, keys, values := randomInts[uint32](w, n, 1), zeros[uint32](w, n), randomInts[uint32](w, n, 2)
	reset := func() error { return sickle.Copy(w.q, keys, shuffled) }
	run := func() error { return algo.SortByKey(w.q, keys, values) }
	return job{reset: reset, run: run, result: sampler(w, keys, values), params: []int{n}, bytes: 16 * n}
}
