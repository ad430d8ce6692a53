package algo

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/collective"
)

// InclusiveScan sets dst[i] to the combination of src[0] to src[i].
//
// On a GPU the grouping of the operands can change from run to run, and with it
// the rounding of floating-point results.
func InclusiveScan[T any](q *sickle.Queue, dst, src []T, op func(a, b T) T, opts ...sickle.LaunchOption) error {
	c := begin("InclusiveScan", q, opts)
	checkScan(c, dst, src, op)
	scan(c, dst, src, inclusive[T], op)
	return c.end()
}

// ExclusiveScan sets dst[i] to the combination of identity and src[0] to src[i-1].
// It rounds as [InclusiveScan] does.
func ExclusiveScan[T any](q *sickle.Queue, dst, src []T, identity T, op func(a, b T) T, opts ...sickle.LaunchOption) error {
	c := begin("ExclusiveScan", q, opts)
	checkScan(c, dst, src, op)
	scan(c, dst, src, exclusive(identity), op)
	return c.end()
}

func checkScan[T any](c *call, dst, src []T, op func(a, b T) T) {
	c.checkFuncs(op == nil)
	checkPair(c, dst, src)
	checkStorable[T](c)
	writes(c, dst)
}

// A scanKind gives a scan's first prefix: the identity if it is exclusive, and
// none if it is inclusive. As a func, it is known when the kernel is compiled.
type scanKind[T any] func() collective.Prefix[T]

func inclusive[T any]() collective.Prefix[T] { return collective.Prefix[T]{} }

func exclusive[T any](identity T) scanKind[T] {
	return func() collective.Prefix[T] { return collective.Some(identity) }
}

// step moves a scan past x, and returns x's result and the next prefix.
func (start scanKind[T]) step(before collective.Prefix[T], x T, op func(a, b T) T) (T, collective.Prefix[T]) {
	through := before.Then(x, op)
	if start().Valid {
		return before.Value, collective.Some(through)
	}
	return through, collective.Some(through)
}

// run scans the elements [lo, hi), of which there is at least one, given the total of those before them.
func (start scanKind[T]) run(dst, src []T, lo, hi int, before collective.Prefix[T], op func(a, b T) T) {
	if start().Valid {
		total := start().Join(before, op).Value
		for i := lo; i < hi; i++ {
			dst[i], total = total, op(total, src[i])
		}
		return
	}
	total := before.Then(src[lo], op)
	dst[lo] = total
	for i := lo + 1; i < hi; i++ {
		total = op(total, src[i])
		dst[i] = total
	}
}

func scan[T any](c *call, dst, src []T, start scanKind[T], op func(a, b T) T) {
	switch {
	case c.err != nil || len(src) == 0:
	case c.chained && sizeOf[T]() <= widestChained:
		scanTiles(c, dst, src, start, op)
	default:
		scanChunks(c, dst, resident(c, src), start, op)
	}
}

// scanChunks scans the totals of chunks, and then each chunk from there.
func scanChunks[T any](c *call, dst, src []T, start scanKind[T], op func(a, b T) T) {
	n := len(src)
	if n <= c.few() {
		c.each(1, func(int) { start.run(dst, src, 0, n, collective.Prefix[T]{}, op) })
		return
	}
	chunks := c.chunks(n)
	totals := foldElements(c, chunks, src, op)
	scanChunks(c, totals, totals, inclusive[T], op)
	c.each(len(totals), func(chunk int) {
		lo, hi := chunks.bounds(chunk)
		start.run(dst, src, lo, hi, collective.Prefix[T]{Value: totals[max(chunk-1, 0)], Valid: chunk > 0}, op)
	})
}

// scanTiles reads and writes each element once.
func scanTiles[T any](c *call, dst, src []T, start scanKind[T], op func(a, b T) T) {
	tiles := ceilDiv(len(src), groupSize*perItem[T]())
	totals := newChain[T](c, tiles)
	c.groups(tiles, func(it sickle.Item) {
		tile, length := totals.take(it), groupSize*perItem[T]()
		link := func(total T) collective.Prefix[T] { return totals.link(it, tile, total, op) }
		if first := tile * length; first+length <= len(src) {
			to := dst[first:][:length]
			scanWholeTile(it, func(i int, x T) { to[i] = x }, elementOf(src[first:][:length]), link, start, op)
		} else {
			to := dst[first:]
			scanShortTile(it, len(src)-first, func(i int, x T) { to[i] = x }, elementOf(src[first:]), link, start, op)
		}
	})
}

// scanWholeTile gives each sub-group a stretch of rows, and each lane four
// adjacent elements of a row. Accesses are then wide and in order, with no
// detour through local memory.
func scanWholeTile[T any](it sickle.Item, put func(i int, x T), get func(i int) T,
	link func(total T) collective.Prefix[T], start scanKind[T], op func(a, b T) T) {
	const adjacent = 4
	lane, width := collective.Lane(it), collective.Width()
	first := collective.Sub(it)*width*perItem[T]() + lane*adjacent
	at := func(k int) int { return first + k/adjacent*width*adjacent + k%adjacent }

	var x [mostPerItem]T
	for k := range perItem[T]() {
		x[k] = get(at(k))
	}
	var rows collective.Prefix[T]
	for row := range perItem[T]() / adjacent {
		k := row * adjacent
		inRow, total := collective.SubPrefix(it, op(op(x[k], x[k+1]), op(x[k+2], x[k+3])), width, op)
		before := rows.Join(inRow, op)
		for j := range adjacent {
			x[k+j], before = start.step(before, x[k+j], op)
		}
		rows = collective.Some(rows.Then(total, op))
	}

	inTile, total := collective.AcrossSubs(it, rows.Value, groupSize/width, op)
	before := start().Join(link(total), op).Join(inTile, op)
	for k := range perItem[T]() {
		if k == 0 && lane == 0 && start().Valid {
			x[k] = before.Value // nothing in this stretch comes before it
		} else {
			x[k] = before.Then(x[k], op)
		}
	}
	for k := range perItem[T]() {
		put(at(k), x[k])
	}
}

// scanShortTile scans a tile of any length, with a chunk for each item.
func scanShortTile[T any](it sickle.Item, n int, put func(i int, x T), get func(i int) T,
	link func(total T) collective.Prefix[T], start scanKind[T], op func(a, b T) T) {
	chunks := split{n, ceilDiv(n, groupSize)}
	lo, hi := chunks.bounds(it.Local().X)
	var own T
	if lo < hi {
		own = fold(lo, hi, get, op)
	}
	inTile, total := collective.GroupPrefix(it, own, chunks.parts(), op)
	before := start().Join(link(total), op)
	if lo < hi {
		before = before.Join(inTile, op)
	}
	for i := lo; i < hi; i++ {
		var x T
		x, before = start.step(before, get(i), op)
		put(i, x)
	}
}
