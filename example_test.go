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

type polynomial struct{ coefficients, x []float32 }

func (p *polynomial) evaluate(i int) {
	var y float32
	for _, c := range p.coefficients {
		y = y*p.x[i] + c
	}
	p.x[i] = y
}

// The body may be a method value, which reaches its receiver's fields.
func ExampleQueue_For() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	p := &polynomial{coefficients: []float32{1, 0, 1}, x: []float32{0, 1, 2, 3}}
	check(q.For(len(p.x), p.evaluate))
	fmt.Println(p.x)
	// Output: [1 2 5 10]
}

// A launch that writes only a buffer may return before it fails.
func ExampleQueue_Wait() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := []int{4, 0, 2}
	buf, err := sickle.NewBuffer(x)
	check(err)
	defer buf.Discard()
	err = errors.Join(q.For(len(x), func(i int) { x[i] = 8 / x[i] }), q.Wait())
	if failure, ok := errors.AsType[*sickle.KernelError](err); ok {
		fmt.Println(failure.Msg)
	}
	// Output: integer divide by zero
}

func ExampleQueue_Stats() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := make([]int, 100)
	for range 3 {
		check(q.For(len(x), func(i int) { x[i]++ }))
	}
	fmt.Println(q.Stats().Launches)
	// Output: 3
}

func ExampleItem() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	var last [5]int
	check(q.ForGroups(sickle.Size(3), sickle.Size(4), func(it sickle.Item) {
		if it.Global().X == 111 {
			last = [5]int{it.Global().X, it.Group().X, it.Local().X, it.NumGroups().X, it.GroupSize().X}
		}
	}, sickle.Offset(100)))
	fmt.Println(last)
	// Output: [111 2 3 3 4]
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

// Two marks time the work between them, on the device's clock.
func ExampleProfiling() {
	q, err := sickle.NewQueue(sickle.Profiling())
	check(err)
	defer q.Close()

	x := make([]int, 1000)
	start := q.Mark()
	check(q.For(len(x), func(i int) { x[i] = i * i }))
	elapsed, err := q.Mark().Since(start)
	check(err)
	fmt.Println(elapsed < time.Minute)
	// Output: true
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

// One root holds all the slices of a struct.
func ExampleNewBuffer() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	bodies := struct{ position, velocity []float32 }{[]float32{0, 10}, []float32{1, -1}}
	buf, err := sickle.NewBuffer(&bodies)
	check(err)
	for range 3 {
		check(q.For(len(bodies.position), func(i int) { bodies.position[i] += bodies.velocity[i] }))
	}
	check(buf.Close())
	fmt.Println(bodies.position)
	// Output: [3 7]
}

// Only the result comes back to the host.
func ExampleBuffer_Discard() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	squares, steps := make([]int, 5), make([]int, 4)
	buf, err := sickle.NewBuffer(squares)
	check(err)
	defer buf.Discard()
	check(q.For(len(squares), func(i int) { squares[i] = i * i }))
	check(q.For(len(steps), func(i int) { steps[i] = squares[i+1] - squares[i] }))
	fmt.Println(steps)
	// Output: [1 3 5 7]
}

func ExampleCopy() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := []int{1, 2, 3, 4}
	buf, err := sickle.NewBuffer(x)
	check(err)
	check(sickle.Copy(q, x[1:], x[:3])) // on the device
	check(buf.Close())
	fmt.Println(x)
	// Output: [1 1 2 3]
}

func ExampleFill() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	type rgb struct{ r, g, b uint8 }
	pixels := make([]rgb, 3)
	check(sickle.Fill(q, pixels[1:], rgb{255, 128, 0}))
	fmt.Println(pixels)
	// Output: [{0 0 0} {255 128 0} {255 128 0}]
}

func ExampleFree() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x, err := sickle.Alloc[int32](q, sickle.DeviceMemory, 1000)
	check(err)
	check(q.For(len(x), func(i int) { x[i]++ }))
	fmt.Println(sickle.Free(q, x)) // the kernel may still be running
	fmt.Println(sickle.Free(q, x))
	// Output:
	// <nil>
	// sickle: Free: the slice is not a live allocation, as Alloc returned it
}

// The slices stay on the device for all the steps.
func ExampleBuffer() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	cur, next := []int{0, 1, 0, 0, 0, 0}, make([]int, 6)
	buf, err := sickle.NewBuffer(cur, next)
	check(err)
	defer buf.Close()
	for range 4 {
		check(q.For(len(cur)-1, func(i int) { next[i+1] = cur[i] + cur[i+1] }))
		cur, next = next, cur
	}
	check(buf.View(func() { fmt.Println(cur[1:]) }, cur))
	// Output: [1 4 6 4 1]
}

func ExampleBuffer_Update() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := []int{1, 2, 3}
	buf, err := sickle.NewBuffer(x)
	check(err)
	double := func(i int) { x[i] *= 2 }
	check(q.For(len(x), double))
	check(buf.Update(func() { x[0] = 50 }, x[:1])) // one element goes each way
	check(q.For(len(x), double))
	check(buf.Close())
	fmt.Println(x)
	// Output: [100 8 12]
}

func ExampleAlloc() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x, err := sickle.Alloc[int32](q, sickle.DeviceMemory, 4)
	check(err)
	defer sickle.Free(q, x)
	check(sickle.Fill(q, x, 10))
	check(q.For(len(x), func(i int) { x[i] += int32(i) }))
	result := make([]int32, len(x))
	check(sickle.Copy(q, result, x))
	fmt.Println(result)
	// Output: [10 11 12 13]
}

// A launch that reads the buffer may run during View, but none that writes it.
func ExampleBuffer_View() {
	q, err := sickle.NewQueue()
	check(err)
	defer q.Close()

	x := []int{1, 2, 3, 4}
	buf, err := sickle.NewBuffer(x)
	check(err)
	defer buf.Close()
	check(q.For(len(x), func(i int) { x[i] *= 10 }))
	last := x[2:] // only these come back
	check(buf.View(func() { fmt.Println(last, sickle.Fill(q, x, 0)) }, last))
	// Output: [30 40] sickle: the memory is busy in a View or Update
}
