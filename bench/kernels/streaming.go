package kernels

// These kernels pass over their data once. The first five are BabelStream's.

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/bench/work"
)

// streamLength is how many float64 make an array far larger than any cache.
func streamLength(w *work.Space) int { return w.Size(1<<27, 1<<24, 1003) }

func deviceCopy(w *work.Space) work.Job {
	n := streamLength(w)
	a, c := work.RandomFloats[float64](w, n, 1), work.Zeros[float64](w, n)
	run := func() error { return sickle.Copy(w.Q, c, a) }
	return work.Job{Run: run, Result: work.Sampler(w, c), Params: []int{n}, Bytes: 16 * n}
}

func streamCopy(w *work.Space) work.Job {
	n := streamLength(w)
	a, c := work.RandomFloats[float64](w, n, 1), work.Zeros[float64](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) { c[i] = a[i] })
	}
	return work.Job{Run: run, Plain: plainCopy(c, a), Result: work.Sampler(w, c), Params: []int{n}, Bytes: 16 * n}
}

func streamMul(w *work.Space) work.Job {
	n, scalar := streamLength(w), 0.4
	c, b := work.RandomFloats[float64](w, n, 1), work.Zeros[float64](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) { b[i] = scalar * c[i] })
	}
	return work.Job{
		Run: run, Plain: plainMul(b, c, scalar), Result: work.Sampler(w, b),
		Params: []int{n}, Bytes: 16 * n, Flops64: n,
	}
}

func streamAdd(w *work.Space) work.Job {
	n := streamLength(w)
	a, b, c := work.RandomFloats[float64](w, n, 1), work.RandomFloats[float64](w, n, 2), work.Zeros[float64](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) { c[i] = a[i] + b[i] })
	}
	return work.Job{
		Run: run, Plain: plainAdd(c, a, b), Result: work.Sampler(w, c),
		Params: []int{n}, Bytes: 24 * n, Flops64: n,
	}
}

func streamTriad(w *work.Space) work.Job {
	n, scalar := streamLength(w), 0.4
	b, c, a := work.RandomFloats[float64](w, n, 1), work.RandomFloats[float64](w, n, 2), work.Zeros[float64](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) { a[i] = b[i] + scalar*c[i] })
	}
	return work.Job{
		Run: run, Plain: plainTriad(a, b, c, scalar), Result: work.Sampler(w, a),
		Params: []int{n}, Bytes: 24 * n, Flops64: 2 * n,
	}
}

func streamDot(w *work.Space) work.Job {
	n := streamLength(w)
	a, b, total := work.RandomFloats[float64](w, n, 1), work.RandomFloats[float64](w, n, 2), work.Zeros[float64](w, 1)
	run := func() error {
		return algo.SumInto(w.Q, total, n, func(i int) float64 { return a[i] * b[i] })
	}
	return work.Job{
		Run: run, Plain: plainDot(total, a, b), Result: work.Sampler(w, total),
		Params: []int{n}, Bytes: 16 * n, Flops64: 2 * n,
	}
}

func saxpy(w *work.Space) work.Job {
	n, a := 2*streamLength(w), float32(0.4)
	x, y := work.RandomFloats[float32](w, n, 1), work.RandomFloats[float32](w, n, 2)
	run := func() error {
		return w.Q.For(n, func(i int) { y[i] += a * x[i] })
	}
	return work.Job{
		Run: run, Plain: plainSaxpy(y, x, a), Result: work.Sampler(w, y),
		Params: []int{n}, Bytes: 12 * n, Flops32: 2 * n,
	}
}

// daxpyOnBuffers shows that a buffer's slices are as fast as Alloc's memory.
func daxpyOnBuffers(w *work.Space) work.Job {
	n, a := streamLength(w), 0.4
	x, y := make([]float64, n), make([]float64, n)
	w.Hold(x, y)
	w.Note(w.Q.For(n, func(i int) { x[i], y[i] = float64(work.Unit(1, i)), float64(work.Unit(2, i)) }))
	run := func() error {
		return w.Q.For(n, func(i int) { y[i] += a * x[i] })
	}
	return work.Job{Run: run, Result: work.Sampler(w, y), Params: []int{n}, Bytes: 24 * n, Flops64: 2 * n}
}

func invert(w *work.Space) work.Job {
	n := w.Size(1<<30, 1<<27, 1003)
	in, out := work.RandomInts[uint8](w, n, 1), work.Zeros[uint8](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) { out[i] = 255 - in[i] })
	}
	return work.Job{Run: run, Plain: plainInvert(out, in), Result: work.Sampler(w, out), Params: []int{n}, Bytes: 2 * n}
}
