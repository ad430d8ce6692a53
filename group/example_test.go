package group_test

import (
	"fmt"
	"log"
	"math/bits"
	"slices"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
)

// launch runs groups of a size on the best device.
func launch(groups, size int, body func(it sickle.Item)) {
	q, err := sickle.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	defer q.Close()
	if err := q.ForGroups(sickle.Size(groups), sickle.Size(size), body); err != nil {
		log.Fatal(err)
	}
}

func add(a, b int32) int32 { return a + b }

// Each group counts down to 0.
func ExampleIndex() {
	x := make([]int, 6)
	launch(2, 3, func(it sickle.Item) {
		x[it.Global().X] = group.Size(it) - 1 - group.Index(it)
	})
	fmt.Println(x)
	// Output: [2 1 0 2 1 0]
}

// Each row loses its first element's value.
func ExampleBroadcast() {
	rows := []int32{5, 6, 8, 1, 1, 4}
	launch(2, 3, func(it sickle.Item) {
		i := it.Global().X
		rows[i] -= group.Broadcast(it, rows[i], 0)
	})
	fmt.Println(rows)
	// Output: [0 1 3 0 0 3]
}

// Each group flags its row if an element is negative.
func ExampleAny() {
	rows, flags := []int32{5, -6, 8, 1, 1, 4}, make([]bool, 2)
	launch(2, 3, func(it sickle.Item) {
		if found := group.Any(it, rows[it.Global().X] < 0); group.Index(it) == 0 {
			flags[it.Group().X] = found
		}
	})
	fmt.Println(flags)
	// Output: [true false]
}

// The group halves its numbers for as long as all are even.
func ExampleAll() {
	x := []int32{8, 20, 48}
	launch(1, len(x), func(it sickle.Item) {
		i := it.Global().X
		for group.All(it, x[i]%2 == 0) {
			x[i] /= 2
		}
	})
	fmt.Println(x)
	// Output: [2 5 12]
}

// Each group scales one row so that it adds up to 1.
func ExampleReduce() {
	rows := []float32{1, 1, 2, 4, 5, 5, 5, 5}
	launch(2, 4, func(it sickle.Item) {
		i := it.Global().X
		rows[i] /= group.Reduce(it, rows[i], func(a, b float32) float32 { return a + b })
	})
	fmt.Println(rows)
	// Output: [0.125 0.125 0.25 0.5 0.25 0.25 0.25 0.25]
}

func ExampleInclusiveScan() {
	x := []int32{3, 1, 4, 1, 5}
	launch(1, len(x), func(it sickle.Item) {
		i := group.Index(it)
		x[i] = group.InclusiveScan(it, x[i], add)
	})
	fmt.Println(x)
	// Output: [3 4 8 9 14]
}

// Each item finds where its record starts.
func ExampleExclusiveScan() {
	lengths, starts := []int32{3, 1, 4, 1, 5}, make([]int32, 5)
	launch(1, len(lengths), func(it sickle.Item) {
		i := group.Index(it)
		starts[i] = group.ExclusiveScan(it, lengths[i], 0, add)
	})
	fmt.Println(starts)
	// Output: [0 3 4 8 9]
}

// Devices differ in the size of a sub-group, so code asks for it.
func ExampleLane() {
	x := make([]int, 5)
	launch(1, len(x), func(it sickle.Item) {
		x[group.Index(it)] = group.SubIndex(it)*group.MaxSubSize(it) + group.Lane(it)
	})
	fmt.Println(x)
	// Output: [0 1 2 3 4]
}

// One atomic addition serves a whole sub-group.
func ExampleSubReduce() {
	var total int32
	launch(1, 128, func(it sickle.Item) {
		sum := group.SubReduce(it, int32(group.Index(it)), add)
		if group.Lane(it) == 0 {
			sickle.AtomicAdd(&total, sum)
		}
	})
	fmt.Println(total)
	// Output: 8128
}

// Each sub-group counts its multiples of 3 at once.
func ExampleBallot() {
	var total int32
	launch(1, 128, func(it sickle.Item) {
		votes := group.Ballot(it, group.Index(it)%3 == 0)
		if group.Lane(it) == 0 {
			sickle.AtomicAdd(&total, int32(bits.OnesCount64(votes)))
		}
	})
	fmt.Println(total)
	// Output: 43
}

// A sub-group with no match spares the counter an atomic addition.
func ExampleSubAny() {
	var total int32
	launch(1, 128, func(it sickle.Item) {
		match := group.Index(it) == 77
		if group.SubAny(it, match) {
			if group.Lane(it) == 0 {
				sickle.AtomicAdd(&total, 1)
			}
		}
	})
	fmt.Println(total)
	// Output: 1
}

// The lanes add up in a tree, whose root is lane 0.
func ExampleShuffleDown() {
	var total int32
	launch(1, 128, func(it sickle.Item) {
		sum := int32(group.Index(it))
		for distance := group.MaxSubSize(it) / 2; distance > 0; distance /= 2 {
			sum += group.ShuffleDown(it, sum, distance)
		}
		if group.Lane(it) == 0 {
			sickle.AtomicAdd(&total, sum)
		}
	})
	fmt.Println(total)
	// Output: 8128
}

// In a butterfly every lane ends with the sum.
func ExampleShuffleXor() {
	var total int32
	launch(1, 128, func(it sickle.Item) {
		sum := int32(group.Index(it))
		for mask := 1; mask < group.MaxSubSize(it); mask *= 2 {
			sum += group.ShuffleXor(it, sum, mask)
		}
		if group.Lane(it) == 0 {
			sickle.AtomicAdd(&total, sum)
		}
	})
	fmt.Println(total)
	// Output: 8128
}

// Only the first lane reads its neighbour from memory.
func ExampleShuffleUp() {
	x, steps := []int32{1, 4, 9, 16}, make([]int32, 4)
	launch(1, len(x), func(it sickle.Item) {
		i := group.Index(it)
		left := group.ShuffleUp(it, x[i], 1)
		if group.Lane(it) == 0 {
			left = x[max(i-1, 0)]
		}
		steps[i] = x[i] - left
	})
	fmt.Println(steps)
	// Output: [0 3 5 7]
}

// Each sub-group reserves room for its matches with one atomic addition.
func ExampleSubExclusiveScan() {
	var count int32
	matches := make([]int, 128)
	launch(1, len(matches), func(it sickle.Item) {
		var wanted, start int32
		if group.Index(it)%50 == 0 {
			wanted = 1
		}
		before, last := group.SubExclusiveScan(it, wanted, 0, add), group.SubSize(it)-1
		if all := before + wanted; group.Lane(it) == last {
			start = sickle.AtomicAdd(&count, all) - all
		}
		if start = group.SubBroadcast(it, start, last); wanted == 1 {
			matches[start+before] = group.Index(it)
		}
	})
	fmt.Println(slices.Sorted(slices.Values(matches[:count])))
	// Output: [0 50 100]
}
