package kernels

// These kernels index matrices, pictures and volumes.

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

func matmulJob(w *work.Space, multiply func(c, a, b []float32, n int) error) work.Job {
	n := w.Size(4096, 1024, 32)
	a, b, c := work.RandomFloats[float32](w, n*n, 1), work.RandomFloats[float32](w, n*n, 2), work.Zeros[float32](w, n*n)
	run := func() error { return multiply(c, a, b, n) }
	return work.Job{
		Run: run, Plain: plainMatmul(c, a, b, n), Result: work.Sampler(w, c),
		Params: []int{n}, Bytes: 12 * n * n, Flops32: 2 * n * n * n,
	}
}

func matmul(w *work.Space) work.Job {
	return matmulJob(w, func(c, a, b []float32, n int) error {
		return w.Q.For2(n, n, func(col, row int) {
			var sum float32
			for k := range n {
				sum += a[row*n+k] * b[k*n+col]
			}
			c[row*n+col] = sum
		})
	})
}

func matmulTiled(w *work.Space) work.Job {
	const tile = 32
	tileA, tileB := sickle.NewLocal[float32](tile*tile), sickle.NewLocal[float32](tile*tile)
	return matmulJob(w, func(c, a, b []float32, n int) error {
		return w.Q.ForGroups(sickle.Size(n/tile, n/tile), sickle.Size(tile, tile), func(it sickle.Item) {
			ta, tb := tileA.Slice(it), tileB.Slice(it)
			x, y := it.Local().X, it.Local().Y
			col, row := it.Global().X, it.Global().Y
			var sum float32
			for start := 0; start < n; start += tile {
				ta[y*tile+x] = a[row*n+start+x]
				tb[y*tile+x] = b[(start+y)*n+col]
				it.Barrier()
				for k := range tile {
					sum += ta[y*tile+k] * tb[k*tile+x]
				}
				it.Barrier()
			}
			c[row*n+col] = sum
		})
	})
}

// convolution reads a picture that has a margin as wide as the radius.
func convolution(w *work.Space) work.Job {
	n, radius := w.Size(8192, 4096, 21), w.Size(2, 2, 2)
	stride, side := n+2*radius, 2*radius+1
	in, weights := work.RandomFloats[float32](w, stride*stride, 1), work.RandomFloats[float32](w, side*side, 2)
	out := work.Zeros[float32](w, n*n)
	run := func() error {
		return w.Q.For2(n, n, func(x, y int) {
			var sum float32
			for dy := -radius; dy <= radius; dy++ {
				for dx := -radius; dx <= radius; dx++ {
					sum += in[(y+radius+dy)*stride+x+radius+dx] * weights[(dy+radius)*(2*radius+1)+dx+radius]
				}
			}
			out[y*n+x] = sum
		})
	}
	return work.Job{
		Run: run, Plain: plainConvolution(out, in, weights, n, radius), Result: work.Sampler(w, out),
		Params: []int{n, radius}, Bytes: 8 * n * n, Flops32: 2 * side * side * n * n,
	}
}

func stencil(w *work.Space) work.Job {
	n := w.Size(512, 256, 9)
	cells := n * n * n
	in, out := work.RandomFloats[float32](w, cells, 1), work.Zeros[float32](w, cells)
	run := func() error {
		return w.Q.For3(n, n, n, func(x, y, z int) {
			at := func(x, y, z int) float32 { return in[(z*n+y)*n+x] }
			around := at(max(x-1, 0), y, z) + at(min(x+1, n-1), y, z) +
				at(x, max(y-1, 0), z) + at(x, min(y+1, n-1), z) +
				at(x, y, max(z-1, 0)) + at(x, y, min(z+1, n-1))
			out[(z*n+y)*n+x] = 0.4*at(x, y, z) + 0.1*around
		})
	}
	return work.Job{
		Run: run, Plain: plainStencil(out, in, n), Result: work.Sampler(w, out),
		Params: []int{n}, Bytes: 8 * cells, Flops32: 8 * cells,
	}
}
