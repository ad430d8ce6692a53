package algo

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
)

// Sum returns f(0) + ... + f(n-1). The order of the additions depends only on n
// and the device, so a floating-point sum repeats exactly.
func Sum[T Number](q *sickle.Queue, n int, f func(i int) T, opts ...sickle.LaunchOption) (T, error) {
	c := begin("Sum", q, opts)
	c.await()
	result := scratch[T](c, 1)
	sum(c, result, n, f)
	return fetch(c, result, 0), c.end()
}

// SumInto is [Sum] with the result in dst, whose length is 1. If dst is in a
// buffer or in Alloc's memory, the host does not wait and later kernels can read it.
func SumInto[T Number](q *sickle.Queue, dst []T, n int, f func(i int) T, opts ...sickle.LaunchOption) error {
	c := begin("SumInto", q, opts)
	checkResult(c, dst)
	sum(c, dst, n, f)
	return c.end()
}

// Reduce combines f(0) to f(n-1) with op, in that order, and returns identity if
// n is 0. Like [Sum], it repeats exactly on one device.
func Reduce[T any](q *sickle.Queue, n int, identity T, f func(i int) T, op func(a, b T) T,
	opts ...sickle.LaunchOption) (T, error) {
	c := begin("Reduce", q, opts)
	c.await()
	result := scratch[T](c, 1)
	reduce(c, result, n, identity, f, op)
	return fetch(c, result, 0), c.end()
}

// ReduceInto is [Reduce] with the result in dst, as for [SumInto].
func ReduceInto[T any](q *sickle.Queue, dst []T, n int, identity T, f func(i int) T, op func(a, b T) T,
	opts ...sickle.LaunchOption) error {
	c := begin("ReduceInto", q, opts)
	checkResult(c, dst)
	reduce(c, dst, n, identity, f, op)
	return c.end()
}

func checkResult[T any](c *call, dst []T) {
	if len(dst) != 1 {
		c.refuse("dst has length %d, but must have length 1", len(dst))
	}
	writes(c, dst)
}

func add[T Number](a, b T) T { return a + b }

func elementOf[T any](s []T) func(i int) T { return func(i int) T { return s[i] } }

// sum is reduce, but free to reorder, so that neighbouring items read neighbouring elements.
func sum[T Number](c *call, dst []T, n int, f func(i int) T) {
	c.checkFuncs(f == nil)
	c.checkCount(n)
	switch {
	case c.err != nil:
	case n == 0:
		fill(c, dst, 0)
	case c.offset != 0:
		sum(c, dst, n, shifted(c, f))
	case c.grouped:
		inTwoRounds(c, dst, n, f, func(totals []T, spans split, f func(int) T) { sumSpans(c, totals, spans, f) })
	case c.lanes:
		finishChunks(c, dst, sumColumns(c, n, f), 0, add[T])
	default:
		finishChunks(c, dst, sumChunks(c, c.firstChunks(n), f), 0, add[T])
	}
}

// widestGrouped is the largest element, in bytes, of which a group's worth surely fits local memory.
const widestGrouped = 64

func reduce[T any](c *call, dst []T, n int, identity T, f func(i int) T, op func(a, b T) T) {
	c.checkFuncs(f == nil || op == nil)
	checkStorable[T](c)
	c.checkCount(n)
	switch {
	case c.err != nil:
	case n == 0:
		fill(c, dst, identity)
	case c.offset != 0:
		reduce(c, dst, n, identity, shifted(c, f), op)
	case c.grouped && sizeOf[T]() <= widestGrouped:
		inTwoRounds(c, dst, n, f, func(totals []T, spans split, f func(int) T) {
			reduceSpans(c, totals, spans, identity, f, op)
		})
	default:
		finishChunks(c, dst, foldChunks(c, c.firstChunks(n), f, op), identity, op)
	}
}

// inTwoRounds has each group reduce a span, and then one group reduce their totals.
func inTwoRounds[T any](c *call, dst []T, n int, f func(i int) T, round func(totals []T, spans split, f func(int) T)) {
	spans := c.spans(n)
	if spans.parts() == 1 {
		round(dst, spans, f)
		return
	}
	totals := scratch[T](c, spans.parts())
	round(totals, spans, f)
	round(dst, split{spans.parts(), spans.parts()}, elementOf(totals))
}

func sumSpans[T Number](c *call, totals []T, spans split, f func(i int) T) {
	c.groups(spans.parts(), func(it sickle.Item) {
		var total T
		sweep(it, spans, min(16/sizeOf[T](), 4), func(i int) { total += f(i) })
		total = group.Reduce(it, total, add[T])
		if it.Local().X == 0 {
			totals[it.Group().X] = total
		}
	})
}

func reduceSpans[T any](c *call, totals []T, spans split, identity T, f func(i int) T, op func(a, b T) T) {
	c.groups(spans.parts(), func(it sickle.Item) {
		lo, hi := spans.bounds(it.Group().X)
		item, total := it.Local().X, identity
		for b, end := spans.batches(it.Group().X); b < end; b++ {
			first := b*batch + item*batchPerItem
			own := f(first)
			for k := range batchPerItem - 1 {
				own = op(own, f(first+1+k))
			}
			total = op(total, group.Reduce(it, own, op))
		}
		if rest := (hi - lo) % batch; rest > 0 {
			each, own := ceilDiv(rest, groupSize), identity
			first := max(hi-rest, 0) + item*each
			for i := first; i < min(first+each, hi); i++ {
				own = op(own, f(i))
			}
			total = op(total, group.Reduce(it, own, op))
		}
		if item == 0 {
			totals[it.Group().X] = total
		}
	})
}

// sumColumns sees the elements as rows of one vector each. An item adds up a
// column of some rows, so that the lanes together read memory in order.
func sumColumns[T Number](c *call, n int, f func(i int) T) []T {
	const columns = 16
	rows := c.firstChunks(n / columns)
	parts := max(rows.parts(), 1)
	totals := scratch[T](c, parts*columns)
	c.each2(columns, parts, func(column, part int) {
		var total T
		for row, end := rows.bounds(part); row < end; row++ {
			total += f(row*columns + column)
		}
		if i := rows.n*columns + column; part == 0 && i < n {
			total += f(i)
		}
		totals[part*columns+column] = total
	})
	return totals
}

// fold combines the elements [lo, hi), of which there is at least one.
func fold[T any](lo, hi int, f func(i int) T, op func(a, b T) T) T {
	total := f(lo)
	for i := lo + 1; i < hi; i++ {
		total = op(total, f(i))
	}
	return total
}

func foldChunks[T any](c *call, chunks split, f func(i int) T, op func(a, b T) T) []T {
	totals := scratch[T](c, chunks.parts())
	c.each(len(totals), func(chunk int) {
		lo, hi := chunks.bounds(chunk)
		totals[chunk] = fold(lo, hi, f, op)
	})
	return totals
}

// foldElements is foldChunks for a slice. It saves the call of f for each element, which is costly on host.
func foldElements[T any](c *call, chunks split, s []T, op func(a, b T) T) []T {
	totals := scratch[T](c, chunks.parts())
	c.each(len(totals), func(chunk int) {
		lo, hi := chunks.bounds(chunk)
		total := s[lo]
		for i := lo + 1; i < hi; i++ {
			total = op(total, s[i])
		}
		totals[chunk] = total
	})
	return totals
}

// sumChunks is foldChunks for a sum. It saves the call of op for each element.
func sumChunks[T Number](c *call, chunks split, f func(i int) T) []T {
	totals := scratch[T](c, chunks.parts())
	c.each(len(totals), func(chunk int) {
		var total T
		for i, end := chunks.bounds(chunk); i < end; i++ {
			total += f(i)
		}
		totals[chunk] = total
	})
	return totals
}

// finishChunks reduces the totals of a first round.
func finishChunks[T any](c *call, dst, totals []T, identity T, op func(a, b T) T) {
	if len(totals) > c.few() {
		finishChunks(c, dst, foldElements(c, c.chunks(len(totals)), totals, op), identity, op)
		return
	}
	c.each(1, func(int) {
		total := identity
		for _, x := range totals {
			total = op(total, x)
		}
		dst[0] = total
	})
}
