package algo

import "github.com/sickle/sickle"

// SortFunc sorts s by cmp, which is as for [slices.SortStableFunc]. Equal
// elements keep their order. Elements may be of any type, strings included.
//
// It is a merge sort. Where a number can stand for the order, [SortByKey] is much faster.
func SortFunc[T any](q *sickle.Queue, s []T, cmp func(a, b T) int, opts ...sickle.LaunchOption) error {
	c := begin("SortFunc", q, opts)
	c.checkFuncs(cmp == nil)
	writes(c, s)
	if hasPointers[T]() {
		order := ascending(c, len(s))
		mergeSort(c, order, func(i, j int) int { return cmp(s[i], s[j]) })
		gather(c, s, s, order)
	} else {
		mergeSort(c, s, cmp)
	}
	return c.end()
}

func mergeSort[T any](c *call, s []T, cmp func(a, b T) int) {
	n := len(s)
	if c.err != nil || n < 2 {
		return
	}
	const firstRun = 8
	longestPiece := firstRun
	if c.cpu {
		longestPiece = 1024
	}
	from, to := stage(c, s), scratch[T](c, n)
	insertRuns(c, from, split{n, firstRun}, cmp)
	for run := firstRun; run < n; run *= 2 {
		mergeRuns(c, to, from, run, split{n, min(2*run, longestPiece)}, cmp)
		from, to = to, from
	}
	deliver(c, s, from)
}

// insertRuns sorts each run by insertion.
func insertRuns[T any](c *call, s []T, runs split, cmp func(a, b T) int) {
	c.each(runs.parts(), func(run int) {
		lo, hi := runs.bounds(run)
		for i := lo + 1; i < hi; i++ {
			for j := i; j > lo && cmp(s[j], s[j-1]) < 0; j-- {
				s[j], s[j-1] = s[j-1], s[j]
			}
		}
	})
}

// mergeRuns merges neighbouring runs, whose length is a power of two. Each item
// writes one piece of the output, and finds by bisection where its inputs start.
func mergeRuns[T any](c *call, to, from []T, run int, pieces split, cmp func(a, b T) int) {
	c.each(pieces.parts(), func(piece int) {
		lo, hi := pieces.bounds(piece)
		start := lo &^ (2*run - 1)
		middle, end := min(start+run, len(from)), min(start+2*run, len(from))

		// With the left run's next element at i, the right run's is at sum-i.
		sum := lo + middle
		i, limit := max(start, sum-end), min(lo, middle)
		for i < limit {
			if probe := (i + limit) >> 1; cmp(from[sum-probe-1], from[probe]) < 0 {
				limit = probe
			} else {
				i = probe + 1
			}
		}
		for out, j := lo, sum-i; out < hi; out++ {
			if i == middle || j < end && cmp(from[j], from[i]) < 0 {
				to[out] = from[j]
				j++
			} else {
				to[out] = from[i]
				i++
			}
		}
	})
}
