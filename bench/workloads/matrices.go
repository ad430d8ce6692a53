package main

// These workloads work on dense matrices.

import (
	"math"
	"slices"

	"github.com/sickle/sickle"
)

func matvec(w *workspace) job {
	n := w.size(16384, 4096, 37)
	a, x, y := randomFloats[float32](w, n*n, 1), randomFloats[float32](w, n, 2), zeros[float32](w, n)
	return lineJob(w, n, y, 4*n*n, func(row int) {
		var sum float32
		for col, value := range a[row*n : (row+1)*n] {
			sum += value * x[col]
		}
		y[row] = sum
	})
}

// matmul64 has sides that are no multiple of anything.
func matmul64(w *workspace) job {
	n := w.size(2001, 501, 13)
	a, b, c := randomFloats[float64](w, n*n, 1), randomFloats[float64](w, n*n, 2), zeros[float64](w, n*n)
	j := lineJob(w, n*n, c, 24*n*n, func(i int) {
		row, col, sum := i/n, i%n, 0.0
		for k := range n {
			sum += a[row*n+k] * b[k*n+col]
		}
		c[i] = sum
	})
	j.params, j.flops64 = []int{n}, 2*n*n*n
	return j
}

// randomRows makes a matrix of rows, as Go programs often hold one.
func randomRows(w *workspace, n, stream int) (flat []float32, matrix [][]float32) {
	flat = randomFloats[float32](w, n*n, stream)
	return flat, slices.Collect(slices.Chunk(flat, n))
}

// matmulRows multiplies such matrices, with the row as the first index.
func matmulRows(w *workspace) job {
	n := w.size(2048, 512, 13)
	_, a := randomRows(w, n, 1)
	_, b := randomRows(w, n, 2)
	out, c := randomRows(w, n, 3)
	j := gridJob(w, n, out, 12*n*n, func(i, j int) {
		var sum float32
		for k := range n {
			sum += a[i][k] * b[k][j]
		}
		c[i][j] = sum
	})
	j.flops32 = 2 * n * n * n
	return j
}

func columnSums(w *workspace) job {
	n := w.size(12000, 4000, 21)
	m, sums := randomFloats[float64](w, n*n, 1), zeros[float64](w, n)
	return lineJob(w, n, sums, 8*n*n, func(col int) {
		sum := 0.0
		for row := range n {
			sum += m[row*n+col]
		}
		sums[col] = sum
	})
}

// distances compares every point with every other.
func distances(w *workspace) job {
	n, dims := w.size(5000, 1000, 13), w.size(50, 50, 3)
	points, out := randomFloats[float64](w, n*dims, 1), zeros[float64](w, n*n)
	j := gridJob(w, n, out, 8*n*n, func(i, j int) {
		sum := 0.0
		for d := range dims {
			gap := points[i*dims+d] - points[j*dims+d]
			sum += gap * gap
		}
		out[i*n+j] = math.Sqrt(sum)
	})
	j.params = []int{n, dims}
	return j
}

func transpose(w *workspace) job {
	n := w.size(8192, 4096, 21)
	in, out := randomFloats[float32](w, n*n, 1), zeros[float32](w, n*n)
	return gridJob(w, n, out, 8*n*n, func(x, y int) { out[x*n+y] = in[y*n+x] })
}

func transposeTiled(w *workspace) job {
	const side, rows = 32, 8
	n := w.size(8192, 4096, 64)
	in, out := randomFloats[float32](w, n*n, 1), zeros[float32](w, n*n)
	local := sickle.NewLocal[float32](side * (side + 1))
	run := func() error {
		return w.q.ForGroups(sickle.Size(n/side, n/side), sickle.Size(side, rows), func(it sickle.Item) {
			tile, at, g := local.Slice(it), it.Local(), it.Group()
			for j := 0; j < side; j += rows {
				tile[(at.Y+j)*(side+1)+at.X] = in[(g.Y*side+at.Y+j)*n+g.X*side+at.X]
			}
			it.Barrier()
			for j := 0; j < side; j += rows {
				out[(g.X*side+at.Y+j)*n+g.Y*side+at.X] = tile[at.X*(side+1)+at.Y+j]
			}
		})
	}
	return job{run: run, result: sampler(w, out), params: []int{n}, bytes: 8 * n * n}
}

// shortestPaths is a step of the Floyd-Warshall algorithm, in place.
func shortestPaths(w *workspace) job {
	n := w.size(8192, 4096, 21)
	via := n / 2
	d := randomBelow[int32](w, n*n, 1, 1000)
	return gridJob(w, n, d, 4*n*n, func(x, y int) {
		if through := d[y*n+via] + d[via*n+x]; through < d[y*n+x] {
			d[y*n+x] = through
		}
	})
}
