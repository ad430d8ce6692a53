package workloads

// These workloads are from signal processing and machine learning.

import (
	"math"

	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/math32"
)

func gelu(w *work.Space) work.Job {
	n := w.Size(1<<27, 1<<24, 301)
	in, out := work.RandomFloats[float32](w, n, 1), work.Zeros[float32](w, n)
	return work.LineJob(w, n, out, 8*n, func(i int) {
		x := 8*in[i] - 4
		out[i] = 0.5 * x * (1 + math32.Tanh(0.7978846*(x+0.044715*x*x*x)))
	})
}

// layer is a 3 × 3 convolution of many channels into as many, with a ReLU.
func layer(w *work.Space) work.Job {
	n, channels := w.Size(224, 56, 5), w.Size(64, 64, 3)
	padded := n + 2
	in := work.RandomFloats[float32](w, channels*padded*padded, 1)
	weights := work.RandomFloats[float32](w, channels*channels*9, 2)
	out := work.Zeros[float32](w, channels*n*n)
	run := func() error {
		return w.Q.For3(n, n, channels, func(x, y, to int) {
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
	return work.Job{
		Run: run, Result: work.Sampler(w, out),
		Params: []int{n, channels}, Flops32: 18 * channels * channels * n * n,
	}
}

// kmeans assigns each point to its nearest centre.
func kmeans(w *work.Space) work.Job {
	n, k, dims := w.Size(1<<22, 1<<18, 67), w.Size(64, 64, 5), w.Size(16, 16, 3)
	points, centres := work.RandomFloats[float32](w, n*dims, 1), work.RandomFloats[float32](w, k*dims, 2)
	nearest := work.Zeros[int32](w, n)
	j := work.LineJob(w, n, nearest, 4*n*dims, func(i int) {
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
	j.Params, j.Flops32 = []int{n, k, dims}, 3*n*k*dims
	return j
}

// embedding copies the rows of a table that a list names.
func embedding(w *work.Space) work.Job {
	n, width := w.Size(1<<18, 1<<15, 19), w.Size(256, 256, 8)
	table, out := work.RandomFloats[float32](w, n*width, 1), work.Zeros[float32](w, n*width)
	tokens := work.RandomBelow[int32](w, n, 2, n)
	run := func() error {
		return w.Q.For2(width, n, func(x, i int) { out[i*width+x] = table[int(tokens[i])*width+x] })
	}
	return work.Job{Run: run, Result: work.Sampler(w, out), Params: []int{n, width}, Bytes: 8 * n * width}
}

// butterflies is a stage of a Stockham FFT.
func butterflies(w *work.Space) work.Job {
	half, span := w.Size(1<<25, 1<<22, 64), w.Size(1024, 1024, 8)
	parts := work.Zeros[float32](w, 4*half)
	in, out := work.View[complex64](work.RandomFloats[float32](w, 4*half, 1)), work.View[complex64](parts)
	j := work.LineJob(w, half, parts, 32*half, func(i int) {
		k := i % span
		sin, cos := math32.Sincos(-math.Pi * float32(k) / float32(span))
		a, b := in[i], in[i+half]*complex(cos, sin)
		out[2*i-k], out[2*i-k+span] = a+b, a-b
	})
	j.Params = []int{half, span}
	return j
}

// fir is a long filter over a signal.
func fir(w *work.Space) work.Job {
	n := w.Size(1<<24+3, 1<<20, 101)
	in, taps := work.RandomFloats[float32](w, n+127, 1), work.RandomFloats[float32](w, 127, 2)
	out := work.Zeros[float32](w, n)
	return work.LineJob(w, n, out, 8*n, func(i int) {
		for k, tap := range taps {
			out[i] += tap * in[i+k]
		}
	})
}

// normalise gives each row to an item.
func normalise(w *work.Space) work.Job {
	n, cols := w.Size(1<<19, 1<<16, 19), w.Size(128, 128, 40)
	in, out := work.RandomFloats[float32](w, n*cols, 1), work.Zeros[float32](w, n*cols)
	j := work.LineJob(w, n, out, 8*n*cols, func(i int) {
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
	j.Params = []int{n, cols}
	return j
}

// pool keeps the largest of each 2 × 2 cells.
func pool(w *work.Space) work.Job {
	n := w.Size(5000, 2000, 21)
	in, out := work.RandomFloats[float32](w, 4*n*n, 1), work.Zeros[float32](w, n*n)
	return work.GridJob(w, n, out, 20*n*n, func(x, y int) {
		at := 2*y*2*n + 2*x
		out[y*n+x] = max(in[at], in[at+1], in[at+2*n], in[at+2*n+1])
	})
}
