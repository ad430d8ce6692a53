package conformance

import (
	"cmp"
	"slices"
	"sort"
	"testing"

	"github.com/sickle/sickle"
)

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func isEvenByParts(n uint) bool { return n == 0 || isOddByParts(n-1) }
func isOddByParts(n uint) bool  { return n != 0 && isEvenByParts(n-1) }

func ackermann(m, n int32) int32 {
	switch {
	case m == 0:
		return n + 1
	case n == 0:
		return ackermann(m-1, 1)
	}
	return ackermann(m-1, ackermann(m, n-1))
}

func TestRecursion(t *testing.T) {
	Agree(t, 40, func(i int) [4]int {
		even := 0
		if isEvenByParts(uint(i)) {
			even = 1
		}
		return [4]int{fibonacci(i % 12), fibonacci(i % 7), even, int(ackermann(2, int32(i%4)))}
	})
}

func leavesOf(n int32) int32 {
	if n < 2 {
		return n
	}
	return leavesOf(n-1) + leavesOf(n-2)
}

func leastOf(s []int) int {
	switch {
	case len(s) == 1:
		return s[0]
	case s[0] == 4:
		return leastOf(s[1:])
	case s[0] == 9:
		return 100 * leastOf(s[1:])
	}
	return min(leastOf(s[:len(s)/2]), leastOf(s[len(s)/2:]))
}

func TestRecursionThatAccumulates(t *testing.T) {
	squares := Table(12, func(i int) int { return (i - 5) * (i - 5) })
	Agree(t, len(squares), func(i int) [2]int { return [2]int{int(leavesOf(int32(i))), leastOf(squares[i:])} })
}

// weigh adds up its calls in a loop, and each of its other cases uses a result in a way that is no plain term.
func weigh(n, way int32) (sum int32) {
	if n <= 0 {
		return way + 1
	}
	switch way % 7 {
	case 0:
		for k := range n % 4 {
			sum += weigh(n-1-k, way+k) + k
		}
		return sum + 5
	case 1:
		x := weigh(n-1, way+1)
		return x + weigh(n-2, way+3) + x
	case 2:
		if x := weigh(n-1, way+2); n%2 == 0 {
			return x + 1
		}
		return 9
	case 3:
		x := weigh(n-1, way+1)
		return x + weigh(n-2, x&7)
	case 4:
		x := weigh(n-1, way+2)
		for range n % 3 {
			sum += x
		}
		return sum
	case 5:
		return weigh(n-1, way+1) ^ weigh(n-2, way+2)
	}
	return 3*n + weigh(n-1, way+1) + weigh(n-2, way+4) + way*way
}

func TestResultsThatAreAndAreNotTerms(t *testing.T) {
	Agree(t, 63, func(i int) [2]int32 {
		var count func(n int) int32
		after := int32(0)
		count = func(n int) int32 {
			if n == 0 {
				return 1
			}
			x := count(n - 1)
			after = 2*after + int32(n)
			return x + 2
		}
		return [2]int32{weigh(int32(i/7), int32(i%7)) + count(i%5), after}
	})
}

func TestRecursiveClosures(t *testing.T) {
	edges := Table(16, func(i int) []int { return []int{(3*i + 1) % 16, (5*i + 2) % 16, i / 2}[:i%4] })
	var depthOf func(n int) int
	depthOf = func(n int) int {
		if n == 0 {
			return 0
		}
		return 1 + depthOf(edges[n/2*2+1][0]%n)
	}
	Agree(t, 16, func(i int) [3]int {
		var seen [16]bool
		visits, order := 0, 0
		var visit func(n int)
		visit = func(n int) {
			if seen[n] {
				return
			}
			seen[n], visits = true, visits+1
			for _, next := range edges[n] {
				visit(next)
			}
			order = 3*order + n
		}
		visit(i)
		return [3]int{visits, order, depthOf(i)}
	})
}

// widest returns its results through variables in its own frames.
func widest(s []int32, best *[2]int32) []int32 {
	if len(s) <= 1 {
		return s
	}
	var left, right [2]int32
	a, b := widest(s[:len(s)/2], &left), widest(s[len(s)/2:], &right)
	best[s[0]&1] = left[0] + 2*left[1] + 3*right[0] + 5*right[1] + s[0]
	if a[0] > b[0] {
		return a
	}
	return b
}

func TestVariablesInFrames(t *testing.T) {
	data := append(make([]int32, 0, 100), Table(40, func(i int) int32 { return int32(i * 37 % 23) })...)
	Agree(t, 39, func(i int) [4]int32 {
		var best [2]int32
		s := widest(data[i:], &best)
		return [4]int32{best[0], best[1], s[0], int32(cap(s))}
	})
}

type (
	formula  interface{ at(x int) int }
	constant int
	argument struct{}
	total    struct{ terms []formula }
	product  struct{ a, b formula }
	opposite struct{ formula }
)

func (c constant) at(int) int   { return int(c) }
func (argument) at(x int) int   { return x }
func (p *product) at(x int) int { return p.a.at(x) * p.b.at(x+1) }
func (n opposite) at(x int) int { return -n.formula.at(x) }

func (s total) at(x int) (sum int) {
	for _, term := range s.terms {
		sum += term.at(x)
	}
	return sum
}

func formulaOf(depth, seed int) formula {
	switch {
	case depth == 0 && seed%2 == 0:
		return constant(seed%7 + 1)
	case depth == 0:
		return argument{}
	case seed%5 == 1:
		return opposite{formulaOf(depth-1, seed/2+3)}
	case seed%5 == 2:
		return total{[]formula{formulaOf(depth-1, seed+1), formulaOf(depth-1, 3*seed), constant(1)}}
	}
	return &product{formulaOf(depth-1, seed+2), formulaOf(depth-1, 7*seed+1)}
}

func TestTreesOfAnySizeShareAKernel(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var compiles []int
		for _, depth := range []int{8, 11, 5, 9} {
			tree, got := formulaOf(depth, 5), make([]int, 4)
			Must(t, q.For(len(got), func(i int) { got[i] = tree.at(i) }))
			Equal(t, got, Table(len(got), tree.at))
			compiles = append(compiles, int(q.Stats().Compiles))
		}
		if compiles[3] > compiles[1] {
			t.Errorf("the launches had compiled %v kernels", compiles)
		}
	})
}

func TestSortingInAnItem(t *testing.T) {
	Agree(t, 6, func(i int) (out [3][40]int16) {
		for j := range out[0] {
			x := int16((j + i) * (j + 3) * 7919 % 101)
			out[0][j], out[1][j], out[2][j] = x, x, x
		}
		slices.Sort(out[0][:])
		slices.SortStableFunc(out[1][:], func(a, b int16) int { return cmp.Compare(a%10, b%10) })
		last := out[2][:]
		sort.Slice(last, func(a, b int) bool { return last[a]/3 > last[b]/3 })
		return out
	})
}

func descend(n int, rows []int) int {
	if n == 0 {
		return rows[len(rows)/2*3]
	}
	return descend(n-1, rows) + 1
}

func TestPanicInRecursion(t *testing.T) {
	rows := make([]int, 8)
	Agree(t, 4, func(i int) int { return descend(i, rows[:1+i]) })
}

//lint:ignore SA5007 it must run out of heap
func endless(n int) int { return endless(n + 1) }

func TestRunawayRecursion(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host has no limit")
		}
		out := make([]int, 70)
		pastHeap(t, q, q.For(len(out), func(i int) { out[i] = endless(i) }))
		pastHeap(t, q, q.For(len(out), func(i int) {
			defer func() { recover() }()
			out[i] = fibonacci(i + 1e6)
		}, sickle.HeapBytes(1000)))
	})
}

// sweep never ends if step is 0, though each of its first calls returns.
func sweep(n, step int32) int32 {
	if n <= 0 {
		return 1
	}
	return sweep(n/4, 1) + sweep(n-step, step)
}

func TestOnlyTailCallsThatHaveNotReturnedCount(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		out, step := make([]int32, 3), int32(1)
		body := func(i int) {
			for range 20 {
				out[i] += sweep(int32(30+i), step)
			}
		}
		Must(t, q.For(len(out), body, sickle.HeapBytes(300)))
		Equal(t, out, []int32{20 * sweep(30, 1), 20 * sweep(31, 1), 20 * sweep(32, 1)})
		if step = 0; q.Device().ID() != "host" {
			pastHeap(t, q, q.For(len(out), body, sickle.HeapBytes(300)))
		}
	})
}

func TestBarriersAroundRecursion(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const size = 32
		shared, got := sickle.NewLocal[int](size), make([]int, 2*size)
		Must(t, q.ForGroups(sickle.Size(2), sickle.Size(size), func(it sickle.Item) {
			s, i := shared.Slice(it), it.Local().X
			s[i] = fibonacci(i % 9)
			it.Barrier()
			got[it.Global().X] = fibonacci(s[size-1-i] % 11)
		}))
		Equal(t, got, Table(2*size, func(i int) int { return fibonacci(fibonacci((size-1-i%size)%9) % 11) }))
	})
}

// Each of these has sixteen calls of the one before, so the last would be too large with all inlined.
func stir0(x uint32) uint32 { return x*2654435761 ^ x>>13 + x&(x>>7) }

func stir1(x uint32) uint32 {
	return stir0(stir0(stir0(stir0(x)))) + stir0(stir0(stir0(stir0(x+1)))) ^
		stir0(stir0(stir0(stir0(x+2))))*stir0(stir0(stir0(stir0(x+3))))
}

func stir2(x uint32) uint32 {
	return stir1(stir1(stir1(stir1(x)))) + stir1(stir1(stir1(stir1(x+1)))) ^
		stir1(stir1(stir1(stir1(x+2))))*stir1(stir1(stir1(stir1(x+3))))
}

func stir3(x uint32) uint32 {
	return stir2(stir2(stir2(stir2(x)))) + stir2(stir2(stir2(stir2(x+1)))) ^
		stir2(stir2(stir2(stir2(x+2))))*stir2(stir2(stir2(stir2(x+3))))
}

func stir4(x uint32) uint32 {
	return stir3(stir3(stir3(stir3(x)))) + stir3(stir3(stir3(stir3(x+1)))) ^
		stir3(stir3(stir3(stir3(x+2))))*stir3(stir3(stir3(stir3(x+3))))
}

func TestLargeFunctionsAreShared(t *testing.T) {
	Agree(t, 3, func(i int) uint32 {
		own := make([]uint32, i+1)
		for j := range own {
			own[j] = stir4(uint32(i+j)) + 1
		}
		return stir3(own[0]) / own[i/2*2] / uint32(2-i)
	})
}
