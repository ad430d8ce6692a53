package algo_test

import (
	"cmp"
	"fmt"
	"log"
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

func newQueue() *sickle.Queue {
	q, err := sickle.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	return q
}

func ExampleSum() {
	q := newQueue()
	defer q.Close()

	x, y := []float32{1, 2, 3}, []float32{4, 5, 6}
	fmt.Println(algo.Sum(q, len(x), func(i int) float32 { return x[i] * y[i] }))
	// Output: 32 <nil>
}

// The total never leaves the device, so the host waits only in Close.
func ExampleSumInto() {
	q := newQueue()
	defer q.Close()

	x, total := []float32{1, 3, 4}, make([]float32, 1)
	buffer, err := sickle.NewBuffer(x, total)
	if err != nil {
		log.Fatal(err)
	}
	err = cmp.Or(
		algo.SumInto(q, total, len(x), func(i int) float32 { return x[i] }),
		q.For(len(x), func(i int) { x[i] /= total[0] }),
		buffer.Close(),
	)
	fmt.Println(x, err)
	// Output: [0.125 0.375 0.5] <nil>
}

func ExampleReduce() {
	q := newQueue()
	defer q.Close()

	type extent struct{ low, high int }
	x := []int{3, -1, 4, 1, 5}
	fmt.Println(algo.Reduce(q, len(x), extent{math.MaxInt, math.MinInt},
		func(i int) extent { return extent{x[i], x[i]} },
		func(a, b extent) extent { return extent{min(a.low, b.low), max(a.high, b.high)} }))
	// Output: {-1 5} <nil>
}

// The largest magnitude scales the rest, with no wait in between.
func ExampleReduceInto() {
	q := newQueue()
	defer q.Close()

	x, peak := []float32{1, -4, 2}, make([]float32, 1)
	buffer, err := sickle.NewBuffer(x, peak)
	if err != nil {
		log.Fatal(err)
	}
	err = cmp.Or(
		algo.ReduceInto(q, peak, len(x), 0,
			func(i int) float32 { return max(x[i], -x[i]) },
			func(a, b float32) float32 { return max(a, b) }),
		q.For(len(x), func(i int) { x[i] /= peak[0] }),
		buffer.Close(),
	)
	fmt.Println(x, err)
	// Output: [0.25 -1 0.5] <nil>
}

func ExampleInclusiveScan() {
	q := newQueue()
	defer q.Close()

	records := []int{3, 1, 4, 1, 5}
	err := algo.InclusiveScan(q, records, records, func(a, b int) int { return max(a, b) })
	fmt.Println(records, err)
	// Output: [3 3 4 4 5] <nil>
}

func ExampleExclusiveScan() {
	q := newQueue()
	defer q.Close()

	lengths, starts := []int{3, 1, 4, 1, 5}, make([]int, 5)
	err := algo.ExclusiveScan(q, starts, lengths, 0, func(a, b int) int { return a + b })
	fmt.Println(starts, err)
	// Output: [0 3 4 8 9] <nil>
}

func ExampleFilter() {
	q := newQueue()
	defer q.Close()

	x := []int32{3, -1, 4, -1, 5}
	n, err := algo.Filter(q, x, x, func(v int32) bool { return v > 0 })
	fmt.Println(x[:n], err)
	// Output: [3 4 5] <nil>
}

func ExampleSort() {
	q := newQueue()
	defer q.Close()

	x := []int8{3, -1, 4, 1}
	err := algo.Sort(q, x)
	fmt.Println(x, err)
	// Output: [-1 1 3 4] <nil>
}

func ExampleSortByKey() {
	q := newQueue()
	defer q.Close()

	moons, planets := []int{2, 0, 1, 0}, []string{"Mars", "Mercury", "Earth", "Venus"}
	err := algo.SortByKey(q, moons, planets)
	fmt.Println(moons, planets, err)
	// Output: [0 0 1 2] [Mercury Venus Earth Mars] <nil>
}

func ExampleSortFunc() {
	q := newQueue()
	defer q.Close()

	words := []string{"pear", "fig", "cherry", "plum"}
	err := algo.SortFunc(q, words, func(a, b string) int { return len(a) - len(b) })
	fmt.Println(words, err)
	// Output: [fig pear plum cherry] <nil>
}

func ExampleHistogram() {
	q := newQueue()
	defer q.Close()

	ages, decades := []int{4, 17, 12, 35, 19}, make([]int32, 4)
	err := algo.Histogram(q, decades, len(ages), func(i int) int { return ages[i] / 10 })
	fmt.Println(decades, err)
	// Output: [1 3 0 1] <nil>
}

func ExampleTopK() {
	q := newQueue()
	defer q.Close()

	scores, best := []float32{0.2, 0.9, 0.5, 0.7}, make([]int, 2)
	err := algo.TopK(q, best, scores)
	fmt.Println(best, err)
	// Output: [1 3] <nil>
}
