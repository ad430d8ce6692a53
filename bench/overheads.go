package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/kernels"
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
	fmt.Fprintf(out, "saxpy of %d items: %v a launch, %v as a plain loop\n", len(y), launch, timeOfOne(func() { kernels.SaxpyLoop(y, x, a) }))
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "collections when idle: %s\n", timeCollections())
	threads := runtime.GOMAXPROCS(0)
	for _, k := range []struct{ items, steps int }{{threads << 16, 1 << 16}, {threads, 1 << 29}} {
		kernel, start := make(chan error), time.Now()
		go func() { kernel <- occupy(q, k.items, k.steps) }()
		time.Sleep(100 * time.Millisecond)
		times, collected := timeCollections(), time.Since(start)
		if err := <-kernel; err != nil {
			return err
		}
		fmt.Fprintf(out, "collections in the first %v of a kernel of %d items and %v: %s\n",
			collected.Round(time.Millisecond), k.items, time.Since(start).Round(time.Millisecond), times)
	}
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

func timeCollections() string {
	times := make([]time.Duration, 21)
	for i := range times {
		start := time.Now()
		runtime.GC()
		times[i] = time.Since(start).Round(10 * time.Microsecond)
	}
	slices.Sort(times)
	return fmt.Sprintf("median %v, longest %v", times[len(times)/2], times[len(times)-1])
}

// occupy keeps every thread busy. Nothing can interrupt an item.
func occupy(q *sickle.Queue, items, steps int) error {
	states := make([]uint64, items)
	return q.For(len(states), func(i int) {
		state := uint64(i)
		for range steps {
			state = (state^state>>7)*0x9e3779b97f4a7c15 + 1
		}
		states[i] = state
	})
}
