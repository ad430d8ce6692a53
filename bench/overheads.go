package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/sickle/sickle"
)

// reportOverheads times a small launch on the cpu device, and a collection beside a long one.
func reportOverheads(out io.Writer) error {
	q, err := sickle.NewQueue(sickle.On("cpu"))
	if err != nil {
		return err
	}
	defer q.Close()

	x, y, a := make([]float32, 100), make([]float32, 100), float32(0.4)
	launch := timeOfOne(func() { err = cmp.Or(err, q.For(len(y), func(i int) { y[i] += a * x[i] })) })
	fmt.Fprintf(out, "saxpy of %d items: %v a launch, %v as a plain loop\n", len(y), launch, timeOfOne(func() { saxpyLoop(y, x, a) }))
	if err != nil {
		return err
	}

	const collections = 20
	idle := longestCollection(collections)
	kernel := make(chan error)
	start := time.Now()
	go func() { kernel <- occupy(q, 1<<29) }()
	time.Sleep(100 * time.Millisecond)
	busy := longestCollection(collections)
	collected := time.Since(start)
	if err := <-kernel; err != nil {
		return err
	}
	fmt.Fprintf(out, "longest of %d collections: %v when idle, %v in the first %v of a kernel of %v\n",
		collections, idle, busy, collected.Round(time.Millisecond), time.Since(start).Round(time.Millisecond))
	return nil
}

// timeOfOne is the median time of a call, over several batches.
func timeOfOne(call func()) time.Duration {
	const batch = 10000
	times := make([]time.Duration, 11)
	for i := range times {
		start := time.Now()
		for range batch {
			call()
		}
		times[i] = time.Since(start) / batch
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func longestCollection(count int) (longest time.Duration) {
	for range count {
		start := time.Now()
		runtime.GC()
		longest = max(longest, time.Since(start))
	}
	return longest
}

// occupy keeps every thread in one item of a kernel, which nothing can interrupt.
func occupy(q *sickle.Queue, steps int) error {
	states := make([]uint64, runtime.GOMAXPROCS(0))
	return q.For(len(states), func(i int) {
		state := uint64(i)
		for range steps {
			state = (state^state>>7)*0x9e3779b97f4a7c15 + 1
		}
		states[i] = state
	})
}
