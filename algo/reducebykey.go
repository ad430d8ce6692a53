package algo

import (
	"math"

	"github.com/sickle/sickle"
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
	if hasPointers[K]() || sizeOf[K]() > sizeOf[int]() {
		starts := scratch[int](c, len(keys))
		n = reduceRuns(c, runs[K, V, int]{keys, values, totals, starts, op, itself})
		gather(c, dstKeys[:n], keys, starts[:n])
	} else {
		firsts := staged(c, dstKeys, keys)
		n = reduceRuns(c, runs[K, V, K]{keys, values, totals, firsts, op, elementOf(keys)})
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

// runs is the work of a call. Each run gets a total, and the label of its first index.
type runs[K comparable, V, Label any] struct {
	keys           []K
	values, totals []V
	labels         []Label
	op             func(a, b V) V
	label          func(i int) Label
}

// A segment sums up neighbouring elements, so that a plain scan does a segmented one.
type segment[Count uint32 | uint64, V any] struct {
	runs  Count // that start in it
	total V     // since the last such start
}

func (s segment[Count, V]) then(next segment[Count, V], op func(a, b V) V) segment[Count, V] {
	if next.runs == 0 {
		next.total = op(s.total, next.total)
	}
	next.runs += s.runs
	return next
}

func (r runs[K, V, Label]) startsAt(i int) bool { return i == 0 || r.keys[i] != r.keys[i-1] }

// sumUp returns the fields of a chunk's segment.
func (r runs[K, V, Label]) sumUp(lo, hi int) (count int, total V) {
	last := lo
	for i := lo; i < hi; i++ {
		if r.startsAt(i) {
			count, last = count+1, i
		}
	}
	return count, fold(last, hi, elementOf(r.values), r.op)
}

// write goes through a chunk as a plain loop would, given the segment of all before it.
func (r runs[K, V, Label]) write(lo, hi, count int, total V) {
	for i := lo; i < hi; i++ {
		if !r.startsAt(i) {
			total = r.op(total, r.values[i])
			continue
		}
		if count > 0 {
			r.totals[count-1] = total
		}
		r.labels[count] = r.label(i)
		count, total = count+1, r.values[i]
	}
	if hi == len(r.keys) {
		r.totals[count-1] = total
	}
}

// reduceRuns does the work, and counts the runs.
func reduceRuns[K comparable, V, Label any](c *call, r runs[K, V, Label]) int {
	switch {
	case c.err != nil:
		return 0
	case c.chained && uint64(len(r.keys)) <= math.MaxUint32 && sizeOf[segment[uint32, V]]() <= widestChained:
		return reduceRunTiles[uint32](c, r)
	case c.chained && sizeOf[segment[uint64, V]]() <= widestChained:
		return reduceRunTiles[uint64](c, r)
	}
	r.values = resident(c, r.values)
	return reduceRunChunks(c, r)
}

func reduceRunChunks[K comparable, V, Label any](c *call, r runs[K, V, Label]) int {
	type summary = segment[uint64, V]
	chunks := c.chunks(len(r.keys))
	through, count := scratch[summary](c, chunks.parts()), scratch[int](c, 1)
	c.each(len(through), func(chunk int) {
		runs, total := r.sumUp(chunks.bounds(chunk))
		through[chunk] = summary{uint64(runs), total}
	})
	scan(c, through, through, inclusive[summary], func(a, b summary) summary { return a.then(b, r.op) })
	c.each(len(through), func(chunk int) {
		var before summary
		if chunk > 0 {
			before = through[chunk-1]
		}
		lo, hi := chunks.bounds(chunk)
		r.write(lo, hi, int(before.runs), before.total)
		if chunk == len(through)-1 {
			count[0] = int(through[chunk].runs) // so that a panic in this launch comes to the host with it
		}
	})
	return fetch(c, count, 0)
}
