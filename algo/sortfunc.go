package algo

import "github.com/sickle/sickle"

// SortFunc sorts s by cmp, which is as for [slices.SortStableFunc]. Equal
// elements keep their order. Elements may be of any type, strings included.
// If cmp is no strict weak order, the result is some permutation of s.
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
	from, to := resident(c, s), scratch[T](c, n)
	cuts, crossedAt := scratch[int](c, ceilDiv(n, longestPiece)), zeroed[int32](c, 1)
	insertRuns(c, from, split{n, firstRun}, cmp)
	for run, level := firstRun, int32(1); run < n; run, level = 2*run, level+1 {
		m := merge{run, split{n, min(2*run, longestPiece)}, level, cuts, crossedAt}
		if m.isCut() {
			findCuts(c, m, from, cmp)
		}
		mergePieces(c, m, to, from, cmp)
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

// A merge joins each two neighbouring runs, whose length is a power of two. Each item
// writes one piece of the output, from what lies between its cut and the next.
//
// If cmp is no strict weak order, cuts may cross, and pieces would then lose or repeat
// elements. Any order will do for such a cmp, so that merge leaves the runs as they are.
type merge struct {
	run       int
	pieces    split
	level     int32
	cuts      []int   // where each piece starts in its left run
	crossedAt []int32 // one word: the last level whose cuts crossed
}

// isCut reports whether two runs make more than one piece.
func (m merge) isCut() bool { return m.pieces.length < 2*m.run }

// runs returns the bounds of the two runs that an element of the output comes from.
func (m merge) runs(out int) (start, middle, end int) {
	start = out &^ (2*m.run - 1)
	return start, min(start+m.run, m.pieces.n), min(start+2*m.run, m.pieces.n)
}

// leftPart returns what a piece takes from its left run, going by the cuts.
func (m merge) leftPart(piece int) (lo, hi int) {
	first, next := m.pieces.bounds(piece)
	if _, middle, end := m.runs(first); next == end {
		return m.cuts[piece], middle
	}
	return m.cuts[piece], m.cuts[piece+1]
}

// findCuts finds each piece's cut by bisection, and then checks them.
func findCuts[T any](c *call, m merge, from []T, cmp func(a, b T) int) {
	c.each(m.pieces.parts(), func(piece int) {
		lo, _ := m.pieces.bounds(piece)
		start, middle, end := m.runs(lo)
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
		m.cuts[piece] = i
	})
	c.each(m.pieces.parts(), func(piece int) {
		lo, hi := m.pieces.bounds(piece)
		if i, iEnd := m.leftPart(piece); iEnd < i || iEnd-i > hi-lo {
			sickle.AtomicMax(&m.crossedAt[0], m.level)
		}
	})
}

func mergePieces[T any](c *call, m merge, to, from []T, cmp func(a, b T) int) {
	c.each(m.pieces.parts(), func(piece int) {
		lo, hi := m.pieces.bounds(piece)
		_, middle, _ := m.runs(lo)
		i, iEnd := min(lo, middle), min(hi, middle)
		if m.isCut() && m.crossedAt[0] != m.level {
			i, iEnd = m.leftPart(piece)
		}
		for out, j, jEnd := lo, lo+middle-i, hi+middle-iEnd; out < hi; out++ {
			if i == iEnd || j < jEnd && cmp(from[j], from[i]) < 0 {
				to[out] = from[j]
				j++
			} else {
				to[out] = from[i]
				i++
			}
		}
	})
}
