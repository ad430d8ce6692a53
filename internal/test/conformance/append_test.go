package conformance

import (
	"container/heap"
	"encoding/binary"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"
)

type pile[T any] struct{ items []T }

func (p *pile[T]) push(items ...T) { p.items = append(p.items, items...) }

func (p *pile[T]) pop() T {
	top := p.items[len(p.items)-1]
	p.items = p.items[:len(p.items)-1]
	return top
}

type leastFirst []int32

func (h leastFirst) Len() int           { return len(h) }
func (h leastFirst) Less(i, j int) bool { return h[i] < h[j] }
func (h leastFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *leastFirst) Push(x any)        { *h = append(*h, x.(int32)) }

func (h *leastFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func TestAppendWithinCapacity(t *testing.T) {
	digits := []int{3, 1, 4, 1, 5, 9, 2, 6}
	Agree(t, 8, func(i int) (r struct {
		kept, shifted [10]int
		calls, order  int
	}) {
		kept := r.kept[:0]
		for _, d := range digits {
			if d > i {
				kept = append(kept, d)
			}
		}
		_ = append(kept, len(kept), cap(kept))
		shifted := append(r.shifted[:0], digits...)
		shifted = append(shifted[:i/2], shifted[i:]...)
		_ = append(shifted[:2], shifted[1:]...)

		work := pile[int]{make([]int, 0, 8)}
		for work.push(i); len(work.items) > 0; r.calls++ {
			if n := work.pop(); n > 1 {
				work.push(n-1, n-2)
			}
		}
		queue := make(leastFirst, 0, 8)
		for _, d := range digits[i:] {
			heap.Push(&queue, int32(d))
		}
		for len(queue) > 0 {
			r.order = 10*r.order + int(heap.Pop(&queue).(int32))
		}
		return r
	})
}

func TestAppendToPartOfACapturedSlice(t *testing.T) {
	const width = 48
	AgreeOnMemory(t, 9, func() ([]byte, func(int)) {
		lines := make([]byte, 9*width)
		return lines, func(i int) {
			line := strconv.AppendInt(lines[i*width:i*width:(i+1)*width], int64(1000-i*i*i*i), 10)
			line = utf8.AppendRune(append(line, ", "...), rune(i*i*i*200))
			_ = binary.AppendUvarint(binary.BigEndian.AppendUint32(line, uint32(i)), 1<<(7*i))
		}
	})
}

func TestSlicesAppendSeq(t *testing.T) {
	Agree(t, 3, func(i int) (r [4]int) {
		r[3] = len(slices.AppendSeq(r[:0], slices.Values([]int{i, 7})))
		return r
	})
}
