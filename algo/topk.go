package algo

import "github.com/sickle/sickle"

// TopK sets indexes to the places of the len(indexes) largest elements of src,
// largest first. Of equal elements the earlier comes first. As in [Sort], a NaN
// is below every number. It waits for the device.
func TopK[T Number](q *sickle.Queue, indexes []int, src []T, opts ...sickle.LaunchOption) error {
	c := begin("TopK", q, opts)
	k := len(indexes)
	if k > len(src) {
		c.refuse("indexes has length %d, but src has only %d elements", k, len(src))
	} else if overlap(indexes, src) {
		c.refuse("indexes and src overlap")
	}
	writes(c, indexes)
	c.await()
	if c.err != nil || k == 0 {
		return c.end()
	}
	if c.cpu && k <= largestHeap {
		topOfBlocks(c, indexes, src)
		return c.end()
	}

	onDevice := resident(c, src)
	rank := func(i int) uint64 { return ^ordinal(onDevice[i]) & (1<<(8*sizeOf[T]()) - 1) }
	worst, count := narrow(c, len(src), k, 8*sizeOf[T](), rank)
	best := pairs[uint64, int]{scratch[uint64](c, count), scratch[int](c, count)}
	compact(c, best.values, len(src), itself, func(i, _ int) bool { return rank(i) <= worst })
	c.each(count, func(i int) { best.keys[i] = rank(best.values[i]) })
	radixSort(c, best, sizeOf[T]())
	if c.err == nil {
		copyTo(c, indexes, best.values[:k])
	}
	return c.end()
}

// narrow finds a rank that the k lowest of n do not pass, and counts those that
// do not. Each round fixes more of its leading bits, until few enough are left to sort.
func narrow(c *call, n, k, width int, rank func(i int) uint64) (worst uint64, count int) {
	const bitsPerRound = 11
	var prefix uint64
	below := 0 // ranks under the prefix
	for count = n; width > 0 && count > 2*k+1<<bitsPerRound && c.err == nil; {
		step := min(width, bitsPerRound)
		width -= step
		counts := make([]int, 1<<step)
		first, shift := prefix<<step, width
		histogram(c, counts, n, func(i int) int { return int(min(rank(i)>>shift-first, 1<<bitsPerRound)) })
		bin := 0
		for ; bin < len(counts)-1 && below+counts[bin] < k; bin++ {
			below += counts[bin]
		}
		prefix, count = first+uint64(bin), below+counts[bin]
	}
	return prefix<<width | (1<<width - 1), count
}
