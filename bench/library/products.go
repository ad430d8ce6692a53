package library

// These tasks combine every row of one matrix with every column of another.

import (
	"math"
	"slices"

	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/math32"
)

// A tensor is a matrix as numerical libraries hold one.
type tensor struct {
	data    []float32
	strides []int
}

func (t tensor) At(i, j int) float32     { return t.data[i*t.strides[0]+j*t.strides[1]] }
func (t tensor) Set(i, j int, x float32) { t.data[i*t.strides[0]+j*t.strides[1]] = x }

func rowMajor(data []float32, cols int) tensor { return tensor{data, []int{cols, 1}} }

type matrix interface{ At(i, j int) float32 }

type dense struct {
	data []float32
	cols int
}

func (d *dense) At(i, j int) float32 { return d.data[i*d.cols+j] }

func inRows(data []float32, cols int) [][]float32 { return slices.Collect(slices.Chunk(data, cols)) }

// operands returns the sizes and the matrices of a product: c is m by n, and each sum has k terms.
func operands[T float32 | float64](w *work.Space, s shape) (m, n, k int, a, b, c []T) {
	m, n, k = s[0], s[1], s[2]
	return m, n, k, work.RandomFloats[T](w, m*k, 1), work.RandomFloats[T](w, k*n, 2), work.Zeros[T](w, m*n)
}

// cellJob runs body for each row i and column j of out.
func cellJob[T algo.Number](w *work.Space, m, n int, out []T, body func(i, j int)) work.Job {
	return work.Job{Run: func() error { return w.Q.For2(m, n, body, w.Opts...) }, Result: work.Sampler(w, out)}
}

func productRaw[T float32 | float64](w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[T](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum T
		for p := 0; p < k; p++ {
			sum += a[i*k+p] * b[p*n+j]
		}
		c[i*n+j] = sum
	})
}

func productRange(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return itemJob(w, m*n, c, func(cell int) {
		i, j := cell/n, cell%n
		var sum float32
		for p, x := range a[i*k : (i+1)*k] {
			sum += x * b[p*n+j]
		}
		c[cell] = sum
	})
}

func productRows(w *work.Space, s shape) work.Job {
	m, n, k, flatA, flatB, out := operands[float32](w, s)
	a, b, c := inRows(flatA, k), inRows(flatB, n), inRows(out, n)
	return cellJob(w, m, n, out, func(i, j int) {
		var sum float32
		for p := range a[i] {
			sum += a[i][p] * b[p][j]
		}
		c[i][j] = sum
	})
}

func multiplyTensors(w *work.Space, s shape, a, b, c tensor) work.Job {
	k := s[2]
	return cellJob(w, s[0], s[1], c.data, func(i, j int) {
		var sum float32
		for p := range k {
			sum += a.At(i, p) * b.At(p, j)
		}
		c.Set(i, j, sum)
	})
}

func productStrides(w *work.Space, s shape) work.Job {
	_, n, k, a, b, c := operands[float32](w, s)
	return multiplyTensors(w, s, rowMajor(a, k), rowMajor(b, n), rowMajor(c, n))
}

func productInterface(w *work.Space, s shape) work.Job {
	m, n, k, flatA, flatB, c := operands[float32](w, s)
	var a, b matrix = &dense{flatA, k}, &dense{flatB, n}
	return cellJob(w, m, n, c, func(i, j int) {
		var sum float32
		for p := range k {
			sum += a.At(i, p) * b.At(p, j)
		}
		c[i*n+j] = sum
	})
}

func productAccumulate(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		for p := range k {
			c[i*n+j] += a[i*k+p] * b[p*n+j]
		}
	})
}

func productNT(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum float32
		for p := range k {
			sum += a[i*k+p] * b[j*k+p]
		}
		c[i*n+j] = sum
	})
}

func dot(x, y []float32) (sum float32) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func productNTRange(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) { c[i*n+j] = dot(a[i*k:][:k], b[j*k:][:k]) })
}

func productNTStrides(w *work.Space, s shape) work.Job {
	_, n, k, a, b, c := operands[float32](w, s)
	return multiplyTensors(w, s, rowMajor(a, k), tensor{b, []int{1, k}}, rowMajor(c, n))
}

func productTN(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum float32
		for p := range k {
			sum += a[p*m+i] * b[p*n+j]
		}
		c[i*n+j] = sum
	})
}

func productTT(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum float32
		for p := range k {
			sum += a[p*m+i] * b[j*k+p]
		}
		c[i*n+j] = sum
	})
}

// batchOperands returns a func for one cell of one product of a batch.
func batchOperands(w *work.Space, s shape) (c []float32, cell func(z, i, j int) float32) {
	count, m, n, k := s[0], s[1], s[2], s[3]
	a, b := work.RandomFloats[float32](w, count*m*k, 1), work.RandomFloats[float32](w, count*k*n, 2)
	return work.Zeros[float32](w, count*m*n), func(z, i, j int) (sum float32) {
		for p := range k {
			sum += a[(z*m+i)*k+p] * b[(z*k+p)*n+j]
		}
		return sum
	}
}

func batchedProduct(w *work.Space, s shape) work.Job {
	count, m, n := s[0], s[1], s[2]
	c, cell := batchOperands(w, s)
	body := func(z, i, j int) { c[(z*m+i)*n+j] = cell(z, i, j) }
	return work.Job{Run: func() error { return w.Q.For3(count, m, n, body) }, Result: work.Sampler(w, c)}
}

func batchedProductFlat(w *work.Space, s shape) work.Job {
	m, n := s[1], s[2]
	c, cell := batchOperands(w, s)
	return itemJob(w, len(c), c, func(i int) { c[i] = cell(i/(m*n), i/n%m, i%n) })
}

// convolutionOperands returns a func for one output of a layer with zero padding.
func convolutionOperands(w *work.Space, s shape) (out []float32, output func(image, filter, y, x int) float32) {
	images, channels, filters, side, window := s[0], s[1], s[2], s[3], s[4]
	in := work.RandomFloats[float32](w, images*channels*side*side, 1)
	weights := work.RandomFloats[float32](w, filters*channels*window*window, 2)
	return work.Zeros[float32](w, images*filters*side*side), func(image, filter, y, x int) (sum float32) {
		for c := range channels {
			for ky := range window {
				for kx := range window {
					iy, ix := y+ky-window/2, x+kx-window/2
					if iy < 0 || iy >= side || ix < 0 || ix >= side {
						continue
					}
					sum += in[((image*channels+c)*side+iy)*side+ix] * weights[((filter*channels+c)*window+ky)*window+kx]
				}
			}
		}
		return sum
	}
}

func convolutionLayer(w *work.Space, s shape) work.Job {
	images, filters, side := s[0], s[2], s[3]
	out, output := convolutionOperands(w, s)
	body := func(x, y, z int) { out[(z*side+y)*side+x] = output(z/filters, z%filters, y, x) }
	return work.Job{Run: func() error { return w.Q.For3(side, side, images*filters, body) }, Result: work.Sampler(w, out)}
}

func convolutionLayerFlat(w *work.Space, s shape) work.Job {
	filters, side := s[2], s[3]
	out, output := convolutionOperands(w, s)
	return itemJob(w, len(out), out, func(i int) {
		out[i] = output(i/(side*side*filters), i/(side*side)%filters, i/side%side, i%side)
	})
}

func pairwiseDistances(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum float32
		for d := range k {
			gap := a[i*k+d] - b[j*k+d]
			sum += gap * gap
		}
		c[i*n+j] = math32.Sqrt(sum)
	})
}

func pairwiseDistancesRows(w *work.Space, s shape) work.Job {
	m, n, k, flatA, flatB, c := operands[float32](w, s)
	a, b := inRows(flatA, k), inRows(flatB, k)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum float32
		for d, x := range a[i] {
			sum += (x - b[j][d]) * (x - b[j][d])
		}
		c[i*n+j] = math32.Sqrt(sum)
	})
}

func minPlus(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		best := float32(math.Inf(1))
		for p := range k {
			best = min(best, a[i*k+p]+b[p*n+j])
		}
		c[i*n+j] = best
	})
}

func minPlusIf(w *work.Space, s shape) work.Job {
	m, n, k, a, b, c := operands[float32](w, s)
	return cellJob(w, m, n, c, func(i, j int) {
		best := float32(math.MaxFloat32)
		for p := range k {
			if through := a[i*k+p] + b[p*n+j]; through < best {
				best = through
			}
		}
		c[i*n+j] = best
	})
}

// attention is three launches: the scores, their softmax, and the weighted values.
func attention(w *work.Space, s shape) work.Job {
	heads, n, d := s[0], s[1], s[2]
	q, k := work.RandomFloats[float32](w, heads*n*d, 1), work.RandomFloats[float32](w, heads*n*d, 2)
	v := work.RandomFloats[float32](w, heads*n*d, 3)
	scores, out, scale := work.Zeros[float32](w, heads*n*n), work.Zeros[float32](w, heads*n*d), 1/math32.Sqrt(float32(d))
	run := func() error {
		w.Note(w.Q.For3(n, n, heads, func(j, i, h int) {
			scores[(h*n+i)*n+j] = scale * dot(q[(h*n+i)*d:][:d], k[(h*n+j)*d:][:d])
		}, w.Opts...))
		w.Note(w.Q.For(heads*n, func(row int) { softmaxOf(scores[row*n:][:n], scores[row*n:][:n]) }, w.Opts...))
		return w.Q.For3(d, n, heads, func(c, i, h int) {
			var sum float32
			for j, weight := range scores[(h*n+i)*n:][:n] {
				sum += weight * v[(h*n+j)*d+c]
			}
			out[(h*n+i)*d+c] = sum
		}, w.Opts...)
	}
	return work.Job{Run: run, Result: work.Sampler(w, out)}
}
