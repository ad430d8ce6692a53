package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestMakeAndAppend(t *testing.T) {
	Agree(t, 40, func(i int) [3]int {
		squares := make([]int, i-2, 2*i-6) // both panics too
		for j := range squares {
			squares[j] += j * j
		}
		grown := append(squares[:len(squares):len(squares)], squares...)
		for j := range 20 * i {
			grown = append(grown, j)
		}
		h := 0
		for _, x := range grown[:cap(grown)] {
			h = 31*h + x
		}
		return [3]int{h, len(grown), cap(grown)}
	})
}

type searchTree struct {
	key         int
	left, right *searchTree
}

func (n *searchTree) with(key int) *searchTree {
	switch {
	case n == nil:
		return &searchTree{key: key}
	case key < n.key:
		n.left = n.left.with(key)
	default:
		n.right = n.right.with(key)
	}
	return n
}

func (n *searchTree) keys() []int {
	if n == nil {
		return nil
	}
	return append(append(n.left.keys(), n.key), n.right.keys()...)
}

func TestNarrowElementsOfEveryLength(t *testing.T) {
	lengths := Table(23, func(i int) int { return i })
	Agree(t, len(lengths), func(i int) (sum int) {
		n := lengths[i]
		bytes, halves, flags := make([]int8, n, n+3), make([]uint16, n), make([]bool, n)
		for k := range bytes {
			bytes[k], halves[k], flags[k] = int8(k*k-99), uint16(-k*n), k%3 == 0
		}
		shifted := bytes[min(1, n):]
		for k := range shifted {
			shifted[k] += int8(k)
		}
		for k, x := range bytes[:n+3] {
			if sum = 3*sum + int(x); k < n && flags[k] {
				sum += int(halves[k])
			}
		}
		return sum
	})
}

func TestLinkedStructures(t *testing.T) {
	Agree(t, 20, func(i int) (out [2]int) {
		type link struct {
			next *link
			get  func() int
		}
		var root *searchTree
		var list *link
		for j := range i {
			root, list = root.with(j*j%17), &link{list, func() int { return j * i }}
		}
		for _, key := range root.keys() {
			out[0] = 19*out[0] + key
		}
		for ; list != nil; list = list.next {
			out[1] = 3*out[1] + list.get()
		}
		return out
	})
}

func scratchSum(n, seed int) (sum int) {
	scratch := make([]int32, n)
	for j := range scratch {
		scratch[j] = int32(j ^ seed)
	}
	for j := range scratch {
		sum += int(scratch[(j*7+seed)%n])
	}
	return sum
}

func scratchInFrames(depth, n int) int {
	if depth == 0 {
		return 0
	}
	own := make([]int32, n)
	own[depth] = int32(depth)
	return scratchInFrames(depth-1, n) + scratchInFrames(depth-1, n) + int(own[depth]+own[depth-1])
}

// Each kernel allocates many times its bound.
func TestMemoryIsReused(t *testing.T) {
	kernel := func(i int) (sum int) {
		sum = scratchSum(300+i, 1) + scratchSum(301+i, 2) + scratchInFrames(6, 40+i)
		var kept []int
		for turn := range 30 {
			var grown []byte
			for j := range 100 + turn {
				grown = append(grown, byte(j))
			}
			kept = append(kept, scratchSum(100+i+turn, turn)+int(grown[turn]))
		}
		return sum + kept[i] + kept[29]
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int, 5)
		Must(t, q.For(len(got), func(i int) { got[i] = kernel(i) }, sickle.HeapBytes(4096)))
		Equal(t, got, Table(len(got), kernel))
	})
}

func TestSizeFixedAtLaunchNeedsNoHeap(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{1, 50, 3000, 20} {
			got := make([]int, 3)
			Must(t, q.For(len(got), func(i int) { got[i] = scratchSum(n, i) }, sickle.HeapBytes(0)))
			Equal(t, got, Table(len(got), func(i int) int { return scratchSum(n, i) }))
		}
	})
}

func TestHeapBytes(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int, 3)
		launch := func(n int, opts ...sickle.LaunchOption) error {
			return q.For(len(got), func(i int) { got[i] = scratchSum(n-i, i) }, opts...)
		}
		testenv.ErrorSays(t, launch(10, sickle.HeapBytes(-1)), "HeapBytes")
		Must(t, launch(16<<10))
		Must(t, launch(100<<10, sickle.HeapBytes(400<<10)))
		Equal(t, got, Table(len(got), func(i int) int { return scratchSum(100<<10-i, i) }))
		if q.Device().ID() != "host" {
			pastHeap(t, q, launch(16<<10+1))
			pastHeap(t, q, q.For(1, func(int) {
				var all []int
				for got[0] != 1 {
					all = append(all, 1)
				}
				got[0] = all[got[1]]
			}, sickle.HeapBytes(2000)))
		}
	})
}

// All these items together have far more heap than a device has memory for.
func TestLargeHeaps(t *testing.T) {
	const width, height, most = 700, 3, 300 << 10
	length := func(x, y int) int { return 1 + y + oneIf(x%350 == 349)*most }
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int, width*height)
		Must(t, q.For2(width, height, func(x, y int) { got[y*width+x] = scratchSum(length(x, y), x) }, sickle.HeapBytes(2<<20)))
		Equal(t, got, Table(len(got), func(i int) int { return scratchSum(length(i%width, i/width), i%width) }))
		Must(t, q.For(2, func(i int) { got[i] = scratchSum(5+i, i) }, sickle.HeapBytes(64<<20)))
		Equal(t, got[1], scratchSum(6, 1))
	})
}

func TestPointersStayInTheItem(t *testing.T) {
	names := []string{"c", "a", "b"}
	Agree(t, 3, func(i int) byte {
		own := slices.Clone(names)
		own[i] = "z"
		return own[1][0]
	})
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host has no such limit")
		}
		out := make([]int, 2)
		launch := func(n int) error {
			return q.For(n, func(i int) {
				s := []string{"x", "y"}
				if i == 1 {
					s = names
				}
				s[i] = "changed"
				out[i] = len(s[0])
			})
		}
		Must(t, launch(1))
		if failure := Panicked(t, q, launch(2)); !strings.Contains(failure.Msg, "only in its own variables") {
			t.Errorf("got %v", failure)
		}
		Equal(t, names, []string{"c", "a", "b"})
	})
}
