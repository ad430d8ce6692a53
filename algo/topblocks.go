package algo

import "math"

// largestHeap is the largest k for which one core's heap beats a CPU's passes of histograms.
const largestHeap = 1024

// topOfBlocks is TopK in one pass over src, which finds the best ordinal of each block. The k best
// elements lie in the k best blocks, since any other has k elements ahead of it. One item searches those.
func topOfBlocks[T Number](c *call, indexes []int, src []T) {
	n, k := len(src), len(indexes)
	// An item takes one column of a block's rows, so that lanes together read memory in order.
	const lanes = 16
	columns := 1
	if c.lanes {
		columns = lanes
	}
	// This length makes the two searches equally long.
	rows := max(int(math.Sqrt(float64(n)/float64(k*columns))), 1)
	blocks := n / (rows * columns) // and a rest, which is always searched
	bests, room := scratch[uint64](c, blocks*columns), scratch[candidate](c, 2*k)
	if c.lanes {
		findBests(c, bests, src, rows, func() int { return lanes })
	} else {
		findBests(c, bests, src, rows, func() int { return 1 })
	}
	c.each(1, func(int) {
		bestBlocks, best := heap{room[:k], 0}, heap{room[k:], 0}
		for block := range blocks {
			var top uint64
			for _, x := range bests[block*columns:][:columns] {
				top = max(top, x)
			}
			bestBlocks.offer(candidate{top, block})
		}
		var floor uint64
		if bestBlocks.n == k {
			floor = bestBlocks.items[0].ordinal
		}
		search := func(i int) {
			if x := ordinal(src[i]); x >= floor {
				best.offer(candidate{x, i})
			}
		}
		for _, block := range bestBlocks.items[:bestBlocks.n] {
			for column := range columns {
				if bests[block.index*columns+column] < floor {
					continue
				}
				for row := range rows {
					search((block.index*rows+row)*columns + column)
				}
			}
		}
		for i := blocks * rows * columns; i < n; i++ {
			search(i)
		}
		for place := k - 1; place >= 0; place-- {
			indexes[place] = best.pop().index
		}
	})
}

// findBests takes the number of columns as a func, so that it is a constant in the kernel.
func findBests[T Number](c *call, bests []uint64, src []T, rows int, columns func() int) {
	c.each2(columns(), len(bests)/columns(), func(column, block int) {
		var narrow uint32 // twice as many fit a vector
		var wide uint64
		for row := block * rows; row < (block+1)*rows; row++ {
			if x := src[row*columns()+column]; sizeOf[T]() <= 4 {
				narrow = max(narrow, uint32(ordinal(x)))
			} else {
				wide = max(wide, ordinal(x))
			}
		}
		bests[block*columns()+column] = wide | uint64(narrow)
	})
}

// A candidate is an element or a block.
type candidate struct {
	ordinal uint64
	index   int
}

func (a candidate) beats(b candidate) bool {
	return a.ordinal > b.ordinal || a.ordinal == b.ordinal && a.index < b.index
}

// A heap keeps the best candidates that fit items, with the worst of them first.
type heap struct {
	items []candidate
	n     int
}

func (h *heap) offer(x candidate) {
	if h.n == len(h.items) {
		if x.beats(h.items[0]) {
			h.replaceWorst(x)
		}
		return
	}
	at := h.n
	for ; at > 0 && h.items[(at-1)/2].beats(x); at = (at - 1) / 2 {
		h.items[at] = h.items[(at-1)/2]
	}
	h.items[at] = x
	h.n++
}

func (h *heap) pop() candidate {
	worst := h.items[0]
	h.n--
	h.replaceWorst(h.items[h.n])
	return worst
}

func (h *heap) replaceWorst(x candidate) {
	at := 0
	for child := 1; child < h.n; child = 2*at + 1 {
		if child+1 < h.n && h.items[child].beats(h.items[child+1]) {
			child++
		}
		if !x.beats(h.items[child]) {
			break
		}
		h.items[at], at = h.items[child], child
	}
	h.items[at] = x
}
