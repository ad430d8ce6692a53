package algo

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
	"github.com/sickle/sickle/internal/devlib/collective"
	"github.com/sickle/sickle/internal/runtime"
)

// Filter copies the elements of src that keep accepts to the start of dst, in
// their order, and returns how many there are. dst[n:] is left unspecified. keep
// runs once for each element.
func Filter[T any](q *sickle.Queue, dst, src []T, keep func(T) bool, opts ...sickle.LaunchOption) (n int, err error) {
	c := begin("Filter", q, opts)
	c.checkFuncs(keep == nil)
	checkPair(c, dst, src)
	return c.endWith(filter(c, dst, src, func(_ int, x T) bool { return keep(x) }))
}

// Compact copies the first of each run of equal elements to the start of dst, as
// [slices.Compact] does, and returns how many there are. dst[n:] is left unspecified.
func Compact[T comparable](q *sickle.Queue, dst, src []T, opts ...sickle.LaunchOption) (n int, err error) {
	c := begin("Compact", q, opts)
	checkPair(c, dst, src)
	return c.endWith(filter(c, dst, src, func(i int, x T) bool {
		return x != src[within(max(i-1, 0), len(src))] || i == 0
	}))
}

func filter[T any](c *call, dst, src []T, keep func(i int, x T) bool) (n int) {
	writes(c, dst)
	c.await()
	switch {
	case c.err != nil || len(src) == 0:
	case hasPointers[T]():
		indexes := scratch[int](c, len(src))
		n = compact(c, indexes, len(src), itself, func(i, _ int) bool { return keep(i, src[i]) })
		gather(c, dst[:n], src, indexes[:n])
	case c.chained && &dst[0] == &src[0]:
		// A chain's relaxed atomics do not order one tile's writes after another's reads.
		kept := scratch[T](c, len(src))
		n = compact(c, kept, len(src), elementOf(src), keep)
		copyTo(c, dst[:n], kept[:n])
	default:
		n = compact(c, dst, len(src), elementOf(src), keep)
	}
	return n
}

func itself(i int) int { return i }

// compact filters get(0) to get(n-1) into dst, which has room for those that are
// kept, and counts them. get may run more than once for an index.
func compact[T any](c *call, dst []T, n int, get func(i int) T, keep func(i int, x T) bool) int {
	switch {
	case c.err != nil || n == 0:
		return 0
	case !c.chained || sizeOf[T]() > widestChained:
		return compactChunks(c, dst, n, get, keep)
	case uint64(n) <= math.MaxUint32:
		return compactTiles[uint32](c, dst, n, get, keep)
	}
	return compactTiles[int](c, dst, n, get, keep)
}

// compactChunks packs each chunk by itself, and then closes the gaps.
func compactChunks[T any](c *call, dst []T, n int, get func(i int) T, keep func(i int, x T) bool) int {
	chunks := c.chunks(n)
	packed, ends := scratch[T](c, n), scratch[int](c, chunks.parts())
	c.each(len(ends), func(chunk int) {
		lo, hi := chunks.bounds(chunk)
		end := lo
		for i := lo; i < hi; i++ {
			// Storing regardless spares a CPU a branch that it cannot predict.
			x, kept := get(i), 0
			packed[end] = x
			if keep(i, x) {
				kept = 1
			}
			end += kept
		}
		ends[chunk] = end - lo
	})
	scan(c, ends, ends, inclusive[int], add[int])
	c.each(len(ends), func(chunk int) {
		start := 0
		if chunk > 0 {
			start = ends[chunk-1]
		}
		copy(dst[start:ends[chunk]], packed[chunk*chunks.length:])
	})
	return fetch(c, ends, len(ends)-1)
}

// compactTiles reads each element once. Each sub-group packs a stretch of rows
// into local memory, and writes it out once the chain has told it where.
// Count is wide enough for n, and a narrow one makes the chain quicker.
func compactTiles[Count uint32 | int, T any](c *call, dst []T, n int, get func(i int) T,
	keep func(i int, x T) bool) int {
	tiles := ceilDiv(n, groupSize*perItem[T]())
	counts, count := newChain[Count](c, tiles), scratch[int](c, 1)
	local := sickle.NewLocal[T](groupSize * perItem[T]())
	c.groups(tiles, func(it sickle.Item) {
		tile, lane, width := counts.take(it), group.Lane(it), group.MaxSubSize(it)
		rows := perItem[T]()
		stretch := group.SubIndex(it) * width * rows
		packed, first := local.Slice(it)[stretch:][:width*rows], tile*groupSize*rows+stretch+lane

		var kept uint32
		pack := func(x T, keeps bool) {
			keepers := group.Ballot(it, keeps)
			slot := min(kept+lanesBelow(keepers, lane), uint32(len(packed)-1))
			if keeps {
				packed[slot] = x
			}
			kept += uint32(bits.OnesCount64(keepers))
		}
		if tile < n/(groupSize*rows) {
			// All loads come before any branch of keep, so that they are in flight together.
			var x [mostPerItem]T
			for row := range rows {
				x[row] = get(first + row*width)
			}
			for row := range rows {
				pack(x[row], keep(first+row*width, x[row]))
			}
		} else {
			for i := first; i-lane < min(first-lane+rows*width, n); i += width {
				x := get(min(i, n-1))
				pack(x, i < n && keep(i, x))
			}
		}

		inTile, total := collective.AcrossSubs(it, kept, groupSize/width, add[uint32])
		start := int(counts.link(it, tile, Count(total), add[Count]).Then(0, add[Count]))
		if tile == tiles-1 && it.Local().X == 0 {
			count[0] = start + int(total)
		}
		start = within(start+int(inTile.Then(0, add[uint32])), n)
		for slot := lane; slot < min(int(kept), len(packed)); slot += width {
			if i := start + slot; i < len(dst) {
				dst[i] = packed[slot]
			}
		}
	})
	return fetch(c, count, 0)
}

// lanesBelow counts the lanes of a ballot that come before this one.
func lanesBelow(ballot uint64, lane int) uint32 {
	return uint32(bits.OnesCount64(ballot & (1<<uint(lane) - 1)))
}

// gather sets dst[i] to src[indexes[i]], where indexes is scratch memory. dst may be src.
func gather[T any](c *call, dst, src []T, indexes []int) {
	if !hasPointers[T]() {
		moved := scratch[T](c, len(dst))
		c.each(len(dst), func(i int) { moved[i] = src[indexes[i]] })
		copyTo(c, dst, moved)
		return
	}
	// Only the host may store elements with pointers.
	order := make([]int, len(indexes))
	copyTo(c, order, indexes)
	if c.err != nil {
		return
	}
	moved := make([]T, len(order))
	c.err = runtime.ReadOnHost(c.ctx, c.queue(), src, func() {
		for i, from := range order {
			moved[i] = src[from]
		}
	})
	if c.err == nil {
		copy(dst, moved)
	}
}
