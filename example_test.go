package sickle_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/sickle/sickle"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	a, x, y := float32(2), []float32{1, 2, 3}, []float32{10, 20, 30}
	check(q.For(len(y), func(i int) { y[i] += a * x[i] }))
	fmt.Println(y)
	// Output: [12 24 36]
}

func ExampleNewQueue() {
	q, err := sickle.NewQueue() // SICKLE_DEVICE's device, or else the best
	check(err)
	fmt.Println(slices.Contains(sickle.Devices(), q.Device()), q.Close())
	// Output: true <nil>
}

func ExampleDevices() {
	for _, d := range sickle.Devices() {
		if d.ID() == "host" {
			fmt.Println(d.Info().MaxGroupSize, d.Has(sickle.Float64))
		}
	}
	// Output: 1024 true
}

func ExampleOn() {
	q, err := sickle.NewQueue(sickle.On("cuda:99,host")) // the first that is present
	check(err)
	defer q.Close()
	fmt.Println(q.Device().ID())
	// Output: host
}

func ExampleQueue_For2() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	const width, height = 3, 2
	grid := make([]int, width*height)
	check(q.For2(width, height, func(x, y int) { grid[y*width+x] = 10*y + x }))
	fmt.Println(grid)
	// Output: [0 1 2 10 11 12]
}

func ExampleQueue_For3() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	var cube [2][2][2]int
	check(q.For3(2, 2, 2, func(x, y, z int) { cube[z][y][x] = x + y + z }))
	fmt.Println(cube)
	// Output: [[[0 1] [1 2]] [[1 2] [2 3]]]
}

// Each group reverses its part of a slice through local memory.
func ExampleQueue_ForGroups() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	const size = 4
	data := []int32{0, 1, 2, 3, 4, 5, 6, 7}
	tile := sickle.NewLocal[int32](size)
	check(q.ForGroups(sickle.Size(len(data)/size), sickle.Size(size), func(it sickle.Item) {
		shared, i := tile.Slice(it), it.Local().X
		shared[i] = data[it.Global().X]
		it.Barrier()
		data[it.Global().X] = shared[size-1-i]
	}))
	fmt.Println(data)
	// Output: [3 2 1 0 7 6 5 4]
}

func ExampleOffset() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x, sums := []int{1, 2, 3, 4, 5}, make([]int, 5)
	check(q.For(len(x)-2, func(i int) { sums[i] = x[i-1] + x[i+1] }, sickle.Offset(1)))
	fmt.Println(sums)
	// Output: [0 4 6 8 0]
}

func ExampleFastMath() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := []float32{3, 7}
	check(q.For(len(x), func(i int) { x[i] = 1 / x[i] }, sickle.FastMath()))
	fmt.Printf("%.3f\n", x)
	// Output: [0.333 0.143]
}

func ExampleContext() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	x := make([]int, 3)
	fmt.Println(q.For(len(x), func(i int) { x[i] = 1 }, sickle.Context(ctx)), x)
	// Output: context canceled [0 0 0]
}

func ExampleAtomicAdd() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	rolls := []int32{3, 1, 3, 5, 3, 1}
	counts := make([]int32, 6)
	check(q.For(len(rolls), func(i int) { sickle.AtomicAdd(&counts[rolls[i]], 1) }))
	fmt.Println(counts)
	// Output: [0 2 0 3 0 1]
}

// The first index of a match.
func ExampleAtomicMin() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	text := "go on a GPU"
	first := int32(len(text))
	check(q.For(len(text), func(i int) {
		if text[i] == ' ' {
			sickle.AtomicMin(&first, int32(i))
		}
	}))
	fmt.Println(first)
	// Output: 2
}

func ExampleAtomicMax() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	residuals := []float32{0.5, -2.5, 1}
	var worst float32
	check(q.For(len(residuals), func(i int) { sickle.AtomicMax(&worst, max(residuals[i], -residuals[i])) }))
	fmt.Println(worst)
	// Output: 2.5
}

// Each group counts in fast local memory, and adds to the total once.
func ExampleNewLocal() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	var total int32
	count := sickle.NewLocal[int32](1)
	check(q.ForGroups(sickle.Size(10), sickle.Size(30), func(it sickle.Item) {
		own, leader := &count.Slice(it)[0], it.Local().X == 0
		if leader {
			*own = 0
		}
		it.Barrier()
		if it.Global().X%3 == 0 {
			sickle.AtomicAdd(own, 1)
		}
		it.Barrier()
		if leader {
			sickle.AtomicAdd(&total, *own)
		}
	}))
	fmt.Println(total)
	// Output: 100
}

func ExampleSize() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	var tiles [2][4]int
	check(q.ForGroups(sickle.Size(2), sickle.Size(2, 2), func(it sickle.Item) {
		tiles[it.Global().Y][it.Global().X] = it.Group().X
	}))
	fmt.Println(tiles)
	// Output: [[0 0 1 1] [0 0 1 1]]
}

func ExampleEvent_Done() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := make([]int, 1000)
	buf, err := sickle.NewBuffer(x)
	check(err)
	defer buf.Discard()
	check(q.For(len(x), func(i int) { x[i] = i }))
	event := q.Mark()
	select {
	case <-event.Done():
		fmt.Println("done:", event.Wait())
	case <-time.After(time.Minute):
		fmt.Println("still running")
	}
	// Output: done: <nil>
}

func ExampleQueue_After() {
	producer, err := sickle.NewQueue()
	check(err)
	defer producer.Close()
	consumer, err := sickle.NewQueue()
	check(err)
	defer consumer.Close()

	x, err := sickle.Alloc[int32](producer, sickle.DeviceMemory, 3)
	check(err)
	defer sickle.Free(producer, x)
	check(sickle.Fill(producer, x, 7))
	consumer.After(producer.Mark())
	result := make([]int32, len(x))
	check(sickle.Copy(consumer, result, x))
	fmt.Println(result)
	// Output: [7 7 7]
}

func ExampleProfiling() {
	q, err := sickle.NewQueue(sickle.Profiling())
	check(err)
	defer q.Close()

	x := make([]int, 1000)
	start := q.Mark()
	check(q.For(len(x), func(i int) { x[i] = i * i }))
	elapsed, err := q.Mark().Since(start)
	check(err)
	fmt.Println(elapsed > 0, q.Stats().Launches)
	// Output: true 1
}

func ExampleKernelError() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := make([]int, 7)
	err = q.For(8, func(i int) { x[i] = i })
	if failure, ok := errors.AsType[*sickle.KernelError](err); ok {
		fmt.Println(failure.Item.X, failure.Msg)
	}
	// Output: 7 index out of range [7] with length 7
}
