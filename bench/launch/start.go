package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/math32"
)

// starts times the first call of several kernels and algorithms, in new processes that share a new cache.
func (b *bench) starts() {
	dir, err := os.MkdirTemp("", "sickle-launch")
	check(err)
	defer os.RemoveAll(dir)
	for _, cache := range []string{"cold", "warm"} {
		fmt.Printf("first calls with a %s cache:\n", cache)
		cmd := exec.Command(os.Args[0], "-first")
		cmd.Env = append(os.Environ(), "SICKLE_CACHE="+dir, "CUDA_CACHE_PATH="+dir)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		check(cmd.Run())
	}
}

func firstCalls(q *sickle.Queue) {
	const side, n = 128, 128 * 128
	x, y, z, keys, other := make([]float32, n), make([]float32, n), make([]float32, n), make([]int32, n), make([]int32, n)
	defer hold(x, y, z, keys, other).Discard()
	check(q.For(n, func(i int) { x[i], y[i], z[i], keys[i], other[i] = 1, 2, 3, int32(i*7919%n), 0 })) // starts the device
	check(q.Wait())

	var times []time.Duration
	timed := func(name string, call func() error) {
		start := time.Now()
		check(call())
		check(q.Wait())
		times = append(times, time.Since(start).Round(10*time.Microsecond))
		fmt.Printf(" %s %v,", name, times[len(times)-1])
	}
	timed("saxpy", func() error { return q.For(n, func(i int) { y[i] += 2 * x[i] }) })
	timed("gather", func() error { return q.For(n, func(i int) { z[i] = x[keys[i]] }) })
	timed("math", func() error { return q.For(n, func(i int) { z[i] = math32.Exp(x[i]) * math32.Sin(y[i]) }) })
	timed("stencil", func() error {
		return q.For2(side-2, side-2, func(c, r int) {
			i := r*side + c
			z[i] = (x[i-1] + x[i+1] + x[i-side] + x[i+side]) / 4
		}, sickle.Offset(1, 1))
	})
	timed("product", func() error {
		return q.For2(side, side, func(c, r int) {
			var sum float32
			for k := range side {
				sum += x[r*side+k] * y[k*side+c]
			}
			z[r*side+c] = sum
		})
	})
	fmt.Printf(" median %v\n", slices.Sorted(slices.Values(times))[len(times)/2])

	times = nil
	timed("Sum", func() error { return algo.SumInto(q, z[:1], n, func(i int) float32 { return x[i] }) })
	timed("InclusiveScan", func() error { return algo.InclusiveScan(q, other, keys, func(a, b int32) int32 { return a + b }) })
	timed("Sort", func() error { return algo.Sort(q, keys) })
	timed("SortFunc", func() error { return algo.SortFunc(q, other, func(a, b int32) int { return int(b - a) }) })
	fmt.Printf(" longest %v\n", slices.Max(times))
}
