package algo

import (
	"math/bits"

	"github.com/sickle/sickle"
)

// Histogram sets counts[b] to the number of indexes i in [0, n) for which f(i)
// is b. An index whose bin is outside counts, such as -1, is not counted.
func Histogram[C ~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64](
	q *sickle.Queue, counts []C, n int, f func(i int) int, opts ...sickle.LaunchOption) error {
	c := begin("Histogram", q, opts)
	c.checkFuncs(f == nil)
	c.checkCount(n)
	writes(c, counts)
	if c.offset != 0 {
		histogram(c, counts, n, shifted(c, f))
	} else {
		histogram(c, counts, n, f)
	}
	return c.end()
}

type counter interface {
	Number
	sickle.AtomicNumber
}

// localBins is how many counters a group may keep in local memory.
const localBins = 8000

func histogram[C counter](c *call, counts []C, n int, f func(i int) int) {
	fill(c, counts, 0)
	if c.err != nil || n == 0 {
		return
	}
	// Counting apart, and adding up afterwards, pays if a part has more elements than bins.
	const cpuChunks = 128
	bins := len(counts)
	spans := c.spans(n)
	fitsGroup := 0 < bins && bins <= min(localBins, spans.length)
	switch {
	case c.grouped && fitsGroup && uint64(spans.length) < 1<<32:
		countSpans(c, counts, spans, f)
	case c.cpu && 0 < bins && bins <= n/cpuChunks:
		countChunks(c, counts, split{n, ceilDiv(n, cpuChunks) | 16}, f)
	default:
		c.each(n, func(i int) {
			if bin := f(i); uint(bin) < uint(len(counts)) {
				sickle.AtomicAdd(&counts[bin], 1)
			}
		})
	}
}

// countSpans keeps several copies of each bin side by side where there is room,
// so that neighbouring items do not collide in a bank of local memory.
func countSpans[C counter](c *call, counts []C, spans split, f func(i int) int) {
	bins := len(counts)
	mostCopies := max(min(localBins/bins, spans.length/bins/8, 32), 1)
	copies := 1 << (bits.Len(uint(mostCopies)) - 1)
	local := sickle.NewLocal[uint32]((bins + 1) * copies) // the last bin takes what is not counted
	c.groups(spans.parts(), func(it sickle.Item) {
		own, item := local.Slice(it), it.Local().X
		for i := item; i < len(own); i += groupSize {
			own[i] = 0
		}
		it.Barrier()
		sweep(it, spans, batchPerItem, func(i int) {
			bin := int(min(uint(f(i)), uint(bins)))
			sickle.AtomicAdd(&own[bin*copies+item&(copies-1)], 1)
		})
		it.Barrier()
		for bin := item; bin < bins; bin += groupSize {
			var total uint32
			for k := range copies {
				total += own[bin*copies+(item+k)&(copies-1)]
			}
			if total != 0 {
				sickle.AtomicAdd(&counts[bin], C(total))
			}
		}
	})
}

func countChunks[C counter](c *call, counts []C, chunks split, f func(i int) int) {
	bins, parts := len(counts), chunks.parts()
	stride := bins + 16 + min(chunks.length/256, 1024) // up to a page between rows, or cores prefetch one another's
	rows := zeroed[C](c, parts*stride)
	c.each(parts, func(chunk int) {
		own := rows[chunk*stride:][:bins]
		count := func(i int) {
			if bin := f(i); uint(bin) < uint(len(own)) {
				own[bin]++
			}
		}
		const run = 8 // the loop's own instructions would cost as much as counting
		i, end := chunks.bounds(chunk)
		for ; i < end-run; i += run {
			for k := range run {
				count(i + k)
			}
		}
		for ; i < end; i++ {
			count(i)
		}
	})
	c.each(bins, func(bin int) {
		var total C
		for chunk := range parts {
			total += rows[chunk*stride+bin]
		}
		counts[bin] = total
	})
}
