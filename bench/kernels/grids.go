package main

// These kernels index matrices, pictures and volumes.

import "github.com/sickle/sickle"

func matmulJob(w *workspace, multiply func(c, a, b []float32, n int) error) job {
	n := w.size(4096, 1024, 32)
	a, b, c := randomFloats[float32](w, n*n, 1), randomFloats[float32](w, n*n, 2), zeros[float32](w, n*n)
	run := func() error { return multiply(c, a, b, n) }
	return job{run: run, plain: plainMatmul(c, a, b, n), result: sampler(w, c), params: []int{n}, bytes: 12 * n * n, flops32: 2 * n * n * n}
}

func matmul(w *workspace) job {
	return matmulJob(w, func(c, a, b []float32, n int) error {
		return w.q.For2(n, n, func(col, row int) {
			var sum float32
			for k := range n {
				sum += a[row*n+k] * b[k*n+col]
			}
			c[row*n+col] = sum
		})
	})
}

func matmulTiled(w *workspace) job {
	const tile = 32
	tileA, tileB := sickle.NewLocal[float32](tile*tile), sickle.NewLocal[float32](tile*tile)
	return matmulJob(w, func(c, a, b []float32, n int) error {
		return w.q.ForGroups(sickle.Size(n/tile, n/tile), sickle.Size(tile, tile), func(it sickle.Item) {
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
func convolution(w *workspace) job {
	n, radius := w.size(8192, 4096, 21), w.size(2, 2, 2)
	stride, side := n+2*radius, 2*radius+1
	in, weights := randomFloats[float32](w, stride*stride, 1), randomFloats[float32](w, side*side, 2)
	out := zeros[float32](w, n*n)
	run := func() error {
		return w.q.For2(n, n, func(x, y int) {
			var sum float32
			for dy := -radius; dy <= radius; dy++ {
				for dx := -radius; dx <= radius; dx++ {
					sum += in[(y+radius+dy)*stride+x+radius+dx] * weights[(dy+radius)*(2*radius+1)+dx+radius]
				}
			}
			out[y*n+x] = sum
		})
	}
	return job{run: run, plain: plainConvolution(out, in, weights, n, radius), result: sampler(w, out), params: []int{n, radius}, bytes: 8 * n * n, flops32: 2 * side * side * n * n}
}

func stencil(w *workspace) job {
	n := w.size(512, 256, 9)
	cells := n * n * n
	in, out := randomFloats[float32](w, cells, 1), zeros[float32](w, cells)
	run := func() error {
		return w.q.For3(n, n, n, func(x, y, z int) {
			at := func(x, y, z int) float32 { return in[(z*n+y)*n+x] }
			around := at(max(x-1, 0), y, z) + at(min(x+1, n-1), y, z) +
				at(x, max(y-1, 0), z) + at(x, min(y+1, n-1), z) +
				at(x, y, max(z-1, 0)) + at(x, y, min(z+1, n-1))
			out[(z*n+y)*n+x] = 0.4*at(x, y, z) + 0.1*around
		})
	}
	return job{run: run, plain: plainStencil(out, in, n), result: sampler(w, out), params: []int{n}, bytes: 8 * cells, flops32: 8 * cells}
}
