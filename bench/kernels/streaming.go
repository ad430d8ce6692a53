package main

// These kernels pass over their data once. The first five are BabelStream's.

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

// streamLength is how many float64 make an array far larger than any cache.
func streamLength(w *workspace) int { return w.size(1<<27, 1<<24, 1003) }

func deviceCopy(w *workspace) job {
	n := streamLength(w)
	a, c := randomFloats[float64](w, n, 1), zeros[float64](w, n)
	run := func() error { return sickle.Copy(w.q, c, a) }
	return job{run: run, result: sampler(w, c), params: []int{n}, bytes: 16 * n}
}

func streamCopy(w *workspace) job {
	n := streamLength(w)
	a, c := randomFloats[float64](w, n, 1), zeros[float64](w, n)
	run := func() error {
		return w.q.For(n, func(i int) { c[i] = a[i] })
	}
	return job{run: run, plain: plainCopy(c, a), result: sampler(w, c), params: []int{n}, bytes: 16 * n}
}

func streamMul(w *workspace) job {
	n, scalar := streamLength(w), 0.4
	c, b := randomFloats[float64](w, n, 1), zeros[float64](w, n)
	run := func() error {
		return w.q.For(n, func(i int) { b[i] = scalar * c[i] })
	}
	return job{run: run, plain: plainMul(b, c, scalar), result: sampler(w, b), params: []int{n}, bytes: 16 * n, flops64: n}
}

func streamAdd(w *workspace) job {
	n := streamLength(w)
	a, b, c := randomFloats[float64](w, n, 1), randomFloats[float64](w, n, 2), zeros[float64](w, n)
	run := func() error {
		return w.q.For(n, func(i int) { c[i] = a[i] + b[i] })
	}
	return job{run: run, plain: plainAdd(c, a, b), result: sampler(w, c), params: []int{n}, bytes: 24 * n, flops64: n}
}

func streamTriad(w *workspace) job {
	n, scalar := streamLength(w), 0.4
	b, c, a := randomFloats[float64](w, n, 1), randomFloats[float64](w, n, 2), zeros[float64](w, n)
	run := func() error {
		return w.q.For(n, func(i int) { a[i] = b[i] + scalar*c[i] })
	}
	return job{run: run, plain: plainTriad(a, b, c, scalar), result: sampler(w, a), params: []int{n}, bytes: 24 * n, flops64: 2 * n}
}

func streamDot(w *workspace) job {
	n := streamLength(w)
	a, b, total := randomFloats[float64](w, n, 1), randomFloats[float64](w, n, 2), zeros[float64](w, 1)
	run := func() error {
		return algo.SumInto(w.q, total, n, func(i int) float64 { return a[i] * b[i] })
	}
	return job{run: run, plain: plainDot(total, a, b), result: sampler(w, total), params: []int{n}, bytes: 16 * n, flops64: 2 * n}
}

func saxpy(w *workspace) job {
	n, a := 2*streamLength(w), float32(0.4)
	x, y := randomFloats[float32](w, n, 1), randomFloats[float32](w, n, 2)
	run := func() error {
		return w.q.For(n, func(i int) { y[i] += a * x[i] })
	}
	return job{run: run, plain: plainSaxpy(y, x, a), result: sampler(w, y), params: []int{n}, bytes: 12 * n, flops32: 2 * n}
}

// daxpyOnBuffers shows that a buffer's slices are as fast as Alloc's memory.
func daxpyOnBuffers(w *workspace) job {
	n, a := streamLength(w), 0.4
	x, y := make([]float64, n), make([]float64, n)
	w.hold(x, y)
	w.note(w.q.For(n, func(i int) { x[i], y[i] = float64(unit(1, i)), float64(unit(2, i)) }))
	run := func() error {
		return w.q.For(n, func(i int) { y[i] += a * x[i] })
	}
	return job{run: run, result: sampler(w, y), params: []int{n}, bytes: 24 * n, flops64: 2 * n}
}

func invert(w *workspace) job {
	n := w.size(1<<30, 1<<27, 1003)
	in, out := randomInts[uint8](w, n, 1), zeros[uint8](w, n)
	run := func() error {
		return w.q.For(n, func(i int) { out[i] = 255 - in[i] })
	}
	return job{run: run, plain: plainInvert(out, in), result: sampler(w, out), params: []int{n}, bytes: 2 * n}
}
