package algo

import (
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/collective"
)

// ReduceByKey combines, in order, the values of each run of equal keys, and returns
// how many runs there are. dstKeys gets each run's first key, and dstValues its total.
// They are unspecified from n on. All four slices have one length, and each
// output may be its input. It rounds as [InclusiveScan] does.
func ReduceByKey[K comparable, V any](q *sickle.Queue, dstKeys []K, dstValues []V, keys []K, values []V,
	op func(a, b V) V, opts ...sickle.LaunchOption) (n int, err error) {
	c := begin("ReduceByKey", q, opts)
	c.checkFuncs(op == nil)
	checkStorable[V](c)
	checkLengths(c, "keys", keys, "values", values)
	checkOutput(c, "dstKeys", dstKeys, "keys", keys)
	checkOutput(c, "dstValues", dstValues, "values", values)
	if overlap(dstKeys, dstValues) || overlap(dstKeys, values) || overlap(dstValues, keys) {
		c.refuse("keys and values overlap")
	}
	writes(c, dstKeys)
	writes(c, dstValues)
	c.await()
	if c.err != nil || len(keys) == 0 {
		return 0, c.end()
	}

	totals := staged(c, dstValues, values)
	if hasPointers[K]() {
		starts := scratch[int](c, len(keys))
		n = reduceRuns(c, totals, keys, values, op, func(run, start int) { starts[run] = start })
		gather(c, dstKeys[:n], keys, starts[:n])
	} else {
		firsts := staged(c, dstKeys, keys)
		n = reduceRuns(c, totals, keys, values, op, func(run, start int) { firsts[run] = keys[start] })
		deliver(c, dstKeys[:n], firsts[:n])
	}
	deliver(c, dstValues[:n], totals[:n])
	return c.endWith(n)
}

// staged is where kernels write an output of which only a part may be used: dst itself,
// unless other items still read it as src, or all of it would cross the bus.
func staged[T any](c *call, dst, src []T) []T {
	if overlap(dst, src) || !isResident(c, dst) {
		return scratch[T](c, len(dst))
	}
	return dst
}

// A segment sums up neighbouring elements, so that a plain scan does a segmented one.
type segment[Count uint32 | uint64, V any] struct {
	// marks counts the runs that start in it, above two flags that describe its last element.
	marks Count
	total V // since the last such start
}

const (
	startsRun = 1 << iota
	endsRun
	oneRun
)

func segmentOf[Count uint32 | uint64, V any](value V, starts, ends bool) segment[Count, V] {
	s := segment[Count, V]{total: value}
	if starts {
		s.marks = oneRun | startsRun
	}
	if ends {
		s.marks |= endsRun
	}
	return s
}

func (s segment[Count, V]) runs() int { return int(s.marks / oneRun) }

func (s segment[Count, V]) then(next segment[Count, V], op func(a, b V) V) segment[Count, V] {
	if next.marks < oneRun {
		next.total = op(s.total, next.total)
	}
	next.marks += s.marks &^ (oneRun - 1)
	return next
}

// reduceRuns writes the total of each run, calls found with its number and its first index, and counts the runs.
func reduceRuns[K comparable, V any](c *call, totals []V, keys []K, values []V, op func(a, b V) V,
	found func(run, start int)) int {
	switch isShort := uint64(len(keys)) <= math.MaxUint32/oneRun; {
	case c.err != nil:
		return 0
	case c.chained && isShort && sizeOf[segment[uint32, V]]() <= widestChained:
		return reduceRunTiles[uint32](c, totals, keys, values, op, found)
	case c.chained && sizeOf[segment[uint64, V]]() <= widestChained:
		return reduceRunTiles[uint64](c, totals, keys, values, op, found)
	}
	return reduceRunChunks(c, totals, keys, resident(c, values), op, found)
}

// reduceRunChunks finds what comes before each chunk, and then goes through each as a plain loop would.
func reduceRunChunks[K comparable, V any](c *call, totals []V, keys []K, values []V, op func(a, b V) V,
	found func(run, start int)) int {
	type summary = segment[uint64, V]
	chunks := c.chunks(len(keys))
	starts := func(i int) bool { return i == 0 || keys[i] != keys[i-1] }
	through := scratch[summary](c, chunks.parts())
	c.each(len(through), func(chunk int) {
		lo, hi := chunks.bounds(chunk)
		runs, last := 0, lo
		for i := lo; i < hi; i++ {
			if starts(i) {
				runs, last = runs+1, i
			}
		}
		through[chunk] = summary{uint64(runs) * oneRun, fold(last, hi, func(i int) V { return values[i] }, op)}
	})
	scan(c, through, through, inclusive[summary], func(a, b summary) summary { return a.then(b, op) })
	c.each(len(through), func(chunk int) {
		lo, hi := chunks.bounds(chunk)
		var before summary
		if chunk > 0 {
			before = through[chunk-1]
		}
		runs, total := before.runs(), before.total
		for i := lo; i < hi; i++ {
			if !starts(i) {
				total = op(total, values[i])
				continue
			}
			if runs > 0 {
				totals[runs-1] = total
			}
			found(runs, i)
			runs, total = runs+1, values[i]
		}
		if hi == len(keys) {
			totals[runs-1] = total
		}
	})
	return fetch(c, through, len(through)-1).runs()
}

// reduceRunTiles reads each element once. Count is wide enough for the number of runs.
func reduceRunTiles[Count uint32 | uint64, K comparable, V any](c *call, totals []V, keys []K, values []V,
	op func(a, b V) V, found func(run, start int)) int {
	type summary = segment[Count, V]
	n, tiles := len(keys), ceilDiv(len(keys), groupSize*perItem[summary]())
	chain, count := newChain[summary](c, tiles), scratch[int](c, 1)
	then := func(a, b summary) summary { return a.then(b, op) }
	c.groups(tiles, func(it sickle.Item) {
		tile, length := chain.take(it), groupSize*perItem[summary]()
		first := tile * length
		link := func(total summary) collective.Prefix[summary] {
			before := chain.link(it, tile, total, then)
			if tile == tiles-1 && it.Local().X == 0 {
				count[0] = before.Then(total, then).runs()
			}
			return before
		}
		put := func(i int, through summary) {
			run := within(through.runs()-1, n)
			if through.marks&startsRun != 0 {
				found(run, first+i)
			}
			if through.marks&endsRun != 0 {
				totals[run] = through.total
			}
		}
		if 0 < first && first+length < n {
			around, own := keys[first-1:][:length+2], values[first:][:length]
			get := func(i int) summary {
				return segmentOf[Count](own[i], around[i] != around[i+1], around[i+1] != around[i+2])
			}
			scanWholeTile(it, put, get, link, inclusive[summary], then)
			return
		}
		get := func(i int) summary {
			i += first
			return segmentOf[Count](values[i], i == 0 || keys[i-1] != keys[i], i == n-1 || keys[i] != keys[i+1])
		}
		scanShortTile(it, min(length, n-first), put, get, link, inclusive[summary], then)
	})
	return fetch(c, count, 0)
}
