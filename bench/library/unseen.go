package library

// The compiler has not been tuned on these tasks, so they show what to expect of a new kernel.

import (
	"math"

	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/math32"
)

var unseenTasks = []task{
	unseen("dense-gelu", denseGELU, shape{3500, 3072, 768}, shape{40, 50, 37}),
	unseen("manhattan", manhattanDistances, shape{5000, 4000, 200}, shape{40, 50, 37}),
	unseen("gaussian-kernel", gaussianKernel, shape{6000, 6000, 96}, shape{40, 50, 37}),
	unseen("gathered-product", gatheredProduct, shape{5000, 1500, 1024}, shape{40, 50, 37}),
	unseen("dilated-convolution", dilatedConvolution, shape{16, 192, 256, 2000, 5}, shape{2, 8, 9, 30, 5}),
	unseen("depthwise-convolution", depthwiseConvolution, shape{32 * 192, 56, 7}, shape{3, 9, 7}),
	unseen("batched-matvec", batchedMatvec, shape{500, 300, 700}, shape{3, 9, 70}),
	unseen("log-softmax", logSoftmax, shape{4000, 32000}, shape{9, 300}),
	unseen("unit-rows", unitRows, shape{200000, 384}, shape{9, 300}),
	unseen("row-ranges", rowRanges, shape{10000, 7001}, shape{9, 300}),
}

func unseen(name string, prepare func(*work.Space, shape) work.Job, large, tiny shape) task {
	return task{name, 1e-3, []shape{large}, large, tiny, []spelling{{"plain", prepare}}, true}
}

func denseGELU(w *work.Space, s shape) work.Job {
	m, n, k, x, weights, out := operands[float32](w, s)
	bias := work.RandomFloats[float32](w, n, 3)
	return cellJob(w, m, n, out, func(i, j int) {
		sum := bias[j]
		for p, v := range x[i*k : (i+1)*k] {
			sum += v * weights[j*k+p]
		}
		out[i*n+j] = 0.5 * sum * (1 + math32.Tanh(0.7978846*(sum+0.044715*sum*sum*sum)))
	})
}

func manhattanDistances(w *work.Space, s shape) work.Job {
	m, n, k, a, b, out := operands[float32](w, s)
	return cellJob(w, m, n, out, func(i, j int) {
		var sum float32
		for d := range k {
			sum += math32.Abs(a[i*k+d] - b[j*k+d])
		}
		out[i*n+j] = sum
	})
}

func gaussianKernel(w *work.Space, s shape) work.Job {
	m, n, k, a, b, out := operands[float32](w, s)
	return itemJob(w, m*n, out, func(cell int) {
		x, y := a[cell/n*k:][:k], b[cell%n*k:][:k]
		var squares float32
		for d := range x {
			squares += (x[d] - y[d]) * (x[d] - y[d])
		}
		out[cell] = math32.Exp(-squares / 16)
	})
}

func gatheredProduct(w *work.Space, s shape) work.Job {
	m, n, k, table, weights, out := operands[float32](w, s)
	picks := work.RandomBelow[int32](w, m, 3, m)
	return cellJob(w, m, n, out, func(i, j int) {
		var sum float32
		for p, v := range table[int(picks[i])*k:][:k] {
			sum += v * weights[p*n+j]
		}
		out[i*n+j] = sum
	})
}

// dilatedConvolution is causal: a tap looks 4 steps further back than the next.
func dilatedConvolution(w *work.Space, s shape) work.Job {
	signals, channels, filters, steps, taps := s[0], s[1], s[2], s[3], s[4]
	in := work.RandomFloats[float32](w, signals*channels*steps, 1)
	weights := work.RandomFloats[float32](w, filters*channels*taps, 2)
	out := work.Zeros[float32](w, signals*filters*steps)
	body := func(t, f, b int) {
		var sum float32
		for c := range channels {
			for tap := range taps {
				if at := t - 4*(taps-1-tap); at >= 0 {
					sum += in[(b*channels+c)*steps+at] * weights[(f*channels+c)*taps+tap]
				}
			}
		}
		out[(b*filters+f)*steps+t] = sum
	}
	return work.Job{
		Run:    func() error { return w.Q.For3(steps, filters, signals, body, w.Opts...) },
		Result: work.Sampler(w, out),
	}
}

func depthwiseConvolution(w *work.Space, s shape) work.Job {
	planes, side, window := s[0], s[1], s[2]
	in := work.RandomFloats[float32](w, planes*side*side, 1)
	weights := work.RandomFloats[float32](w, planes*window*window, 2)
	out := work.Zeros[float32](w, len(in))
	body := func(x, y, plane int) {
		var sum float32
		for ky := range window {
			for kx := range window {
				if iy, ix := y+ky-window/2, x+kx-window/2; iy >= 0 && iy < side && ix >= 0 && ix < side {
					sum += in[(plane*side+iy)*side+ix] * weights[(plane*window+ky)*window+kx]
				}
			}
		}
		out[(plane*side+y)*side+x] = sum
	}
	return work.Job{
		Run:    func() error { return w.Q.For3(side, side, planes, body, w.Opts...) },
		Result: work.Sampler(w, out),
	}
}

func batchedMatvec(w *work.Space, s shape) work.Job {
	count, m, n := s[0], s[1], s[2]
	a, x := work.RandomFloats[float32](w, count*m*n, 1), work.RandomFloats[float32](w, count*n, 2)
	y := work.Zeros[float32](w, count*m)
	return cellJob(w, count, m, y, func(b, i int) { y[b*m+i] = dot(a[(b*m+i)*n:][:n], x[b*n:][:n]) })
}

func logSoftmax(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	return itemJob(w, m, out, func(i int) {
		row, top := in[i*n:(i+1)*n], float32(-math.MaxFloat32)
		for _, x := range row {
			top = max(top, x)
		}
		var sum float32
		for _, x := range row {
			sum += math32.Exp(x - top)
		}
		shift := top + math32.Log(sum)
		for j, x := range row {
			out[i*n+j] = x - shift
		}
	})
}

func unitRows(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	return itemJob(w, m, out, func(i int) {
		row := in[i*n:][:n]
		length := max(math32.Sqrt(dot(row, row)), 1e-12)
		for j := range row {
			out[i*n+j] = row[j] / length
		}
	})
}

func rowRanges(w *work.Space, s shape) work.Job {
	m, n := s[0], s[1]
	in, out := work.RandomFloats[float32](w, m*n, 1), work.Zeros[float32](w, m)
	return itemJob(w, m, out, func(i int) {
		low, high := in[i*n], in[i*n]
		for _, x := range in[i*n+1 : (i+1)*n] {
			if x < low {
				low = x
			} else if x > high {
				high = x
			}
		}
		out[i] = high - low
	})
}
