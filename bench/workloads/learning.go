package main

// These workloads are from signal processing and machine learning.

import (
	"math"

	"github.com/sickle/sickle/math32"
)

func gelu(w *workspace) job {
	n := w.size(1<<27, 1<<24, 301)
	in, out := randomFloats[float32](w, n, 1), zeros[float32](w, n)
	return lineJob(w, n, out, 8*n, func(i int) {
		x := 8*in[i] - 4
		out[i] = 0.5 * x * (1 + math32.Tanh(0.7978846*(x+0.044715*x*x*x)))
	})
}

// layer is a 3 × 3 convolution of many channels into as many, with a ReLU.
func layer(w *workspace) job {
	n, channels := w.size(224, 56, 5), w.size(64, 64, 3)
	padded := n + 2
	in, weights := randomFloats[float32](w, channels*padded*padded, 1), randomFloats[float32](w, channels*channels*9, 2)
	out := zeros[float32](w, channels*n*n)
	run := func() error {
		return w.q.For3(n, n, channels, func(x, y, to int) {
			var sum float32
			for from := range channels {
				for dy := range 3 {
					for dx := range 3 {
						sum += in[(from*padded+y+dy)*padded+x+dx] * weights[((to*channels+from)*3+dy)*3+dx]
					}
				}
			}
			out[(to*n+y)*n+x] = max(sum, 0)
		})
	}
	return job{run: run, result: sampler(w, out), params: []int{n, channels}, flops32: 18 * channels * channels * n * n}
}

// kmeans assigns each point to its nearest centre.
func kmeans(w *workspace) job {
	n, k, dims := w.size(1<<22, 1<<18, 67), w.size(64, 64, 5), w.size(16, 16, 3)
	points, centres, nearest := randomFloats[float32](w, n*dims, 1), randomFloats[float32](w, k*dims, 2), zeros[int32](w, n)
	j := lineJob(w, n, nearest, 4*n*dims, func(i int) {
		best, least := 0, float32(math.MaxFloat32)
		for c := range k {
			var distance float32
			for d := range dims {
				gap := points[i*dims+d] - centres[c*dims+d]
				distance += gap * gap
			}
			if distance < least {
				best, least = c, distance
			}
		}
		nearest[i] = int32(best)
	})
	j.params, j.flops32 = []int{n, k, dims}, 3*n*k*dims
	return j
}

// embedding copies the rows of a table that a list names.
func embedding(w *workspace) job {
	n, width := w.size(1<<18, 1<<15, 19), w.size(256, 256, 8)
	table, out := randomFloats[float32](w, n*width, 1), zeros[float32](w, n*width)
	tokens := randomBelow[int32](w, n, 2, n)
	run := func() error {
		return w.q.For2(width, n, func(x, i int) { out[i*width+x] = table[int(tokens[i])*width+x] })
	}
	return job{run: run, result: sampler(w, out), params: []int{n, width}, bytes: 8 * n * width}
}

// butterflies is a stage of a Stockham FFT.
func butterflies(w *workspace) job {
	half, span := w.size(1<<25, 1<<22, 64), w.size(1024, 1024, 8)
	parts := zeros[float32](w, 4*half)
	in, out := view[complex64](randomFloats[float32](w, 4*half, 1)), view[complex64](parts)
	j := lineJob(w, half, parts, 32*half, func(i int) {
		k := i % span
		sin, cos := math32.Sincos(-math.Pi * float32(k) / float32(span))
		a, b := in[i], in[i+half]*complex(cos, sin)
		out[2*i-k], out[2*i-k+span] = a+b, a-b
	})
	j.params = []int{half, span}
	return j
}

// fir is a long filter over a signal.
func fir(w *workspace) job {
	n := w.size(1<<24+3, 1<<20, 101)
	in, taps, out := randomFloats[float32](w, n+127, 1), randomFloats[float32](w, 127, 2), zeros[float32](w, n)
	return lineJob(w, n, out, 8*n, func(i int) {
		for k, tap := range taps {
			out[i] += tap * in[i+k]
		}
	})
}

// normalise gives each row to an item.
func normalise(w *workspace) job {
	n, cols := w.size(1<<19, 1<<16, 19), w.size(128, 128, 40)
	in, out := randomFloats[float32](w, n*cols, 1), zeros[float32](w, n*cols)
	j := lineJob(w, n, out, 8*n*cols, func(i int) {
		row := in[i*cols : (i+1)*cols]
		var sum, squares float32
		for _, x := range row {
			sum, squares = sum+x, squares+x*x
		}
		mean := sum / float32(cols)
		scale := 1 / math32.Sqrt(squares/float32(cols)-mean*mean+0.001)
		for k, x := range row {
			out[i*cols+k] = (x - mean) * scale
		}
	})
	j.params = []int{n, cols}
	return j
}

// pool keeps the largest of each 2 × 2 cells.
func pool(w *workspace) job {
	n := w.size(5000, 2000, 21)
	in, out := randomFloats[float32](w, 4*n*n, 1), zeros[float32](w, n*n)
	return gridJob(w, n, out, 20*n*n, func(x, y int) {
		at := 2*y*2*n + 2*x
		out[y*n+x] = max(in[at], in[at+1], in[at+2*n], in[at+2*n+1])
	})
}
