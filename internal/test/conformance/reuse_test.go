package conformance

import (
	"slices"
	"testing"

	"github.com/sickle/sickle"
)

// agreeInSmallHeap is for a kernel that allocates many times its bound.
func agreeInSmallHeap(t *testing.T, kernel func(i int) int) {
	t.Helper()
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int, 2)
		Must(t, q.For(len(got), func(i int) { got[i] = kernel(i) }, sickle.HeapBytes(3000)))
		Equal(t, got, Table(len(got), kernel))
	})
}

func caught(f func()) (n int) {
	defer func() { n, _ = recover().(int) }()
	f()
	return -1
}

func throwFrom(depth, n int) int {
	if depth == 0 {
		panic(n)
	}
	return 3*throwFrom(depth-1, n) + 1
}

// recoverInEachCall returns by a panic.
func recoverInEachCall(depth int) (n int) {
	defer func() { n = recover().(int) }()
	if depth > 0 {
		n = recoverInEachCall(depth-1) ^ 3*recoverInEachCall(depth-1)
	}
	panic(n + depth)
}

func TestRecoveredPanicsAreReused(t *testing.T) {
	x := []int{1, 2, 3}
	inLoop := func(i int) (sum int) {
		for k := range 1000 + i {
			sum += caught(func() {
				if k%2 == 0 {
					panic(k)
				}
				sum += x[k]
			})
		}
		return sum
	}
	agreeInSmallHeap(t, inLoop)
	agreeInSmallHeap(t, func(i int) (sum int) {
		defer func() { recover() }()
		for k := range 1000 {
			sum += caught(func() { throwFrom(k%3, k) })
		}
		return sum + inLoop(i) + recoverInEachCall(9+i)
	})
}

func binaryDigits(n int) string {
	if n < 2 {
		return "01"[n : n+1]
	}
	return binaryDigits(n/2) + binaryDigits(n%2)
}

// Each call keeps a string and a tree, which other recursive functions made, across its own calls.
func withTemporaries(depth int, path []string) (sum int) {
	text := binaryDigits(depth + len(path[depth%len(path)]))
	tree := (*searchTree)(nil).with(depth).with(len(text))
	for k := range min(depth, 2) {
		sum = 3*sum + withTemporaries(depth-1, append(slices.Clone(path[len(path)/2:]), text+binaryDigits(k)))
	}
	return sum + int(text[1%len(text)]) + tree.keys()[0]
}

// Each call adds to its callers' list, which must survive the temporaries around it.
func collectDigits(depth int, list *[]string) int {
	temporary := binaryDigits(depth + 4)
	if depth > 0 {
		collectDigits(depth-1, list)
		*list = append(*list, binaryDigits(depth+len(temporary)))
		collectDigits(depth-1, list)
	}
	return len(temporary)
}

func TestTemporariesOfRecursiveCallsAreReused(t *testing.T) {
	agreeInSmallHeap(t, func(i int) int { return withTemporaries(8+i, []string{"a"}) })
	agreeInSmallHeap(t, func(i int) (h int) {
		var list []string
		h = collectDigits(3+i, &list)
		for _, text := range list {
			for _, digit := range text {
				h = 3*h + int(digit)
			}
		}
		return h
	})
}

// Which turns keep their string depends on the data.
func TestTurnsThatKeepNothingAreReused(t *testing.T) {
	agreeInSmallHeap(t, func(i int) int {
		counts, greatest := map[string]int{}, ""
		for k := range 1000 + i {
			counts["key "+binaryDigits(k%5)]++
			if text := binaryDigits(k * 37 % 1009); len(text) > len(greatest) {
				greatest = text
			}
		}
		return counts["key 11"] + 1000*len(counts) + int(greatest[1]) + int(greatest[len(greatest)-1])<<20
	})
}
