package sickle_test

import (
	"fmt"

	"github.com/sickle/sickle"
)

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
