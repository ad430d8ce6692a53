package workloads

// These workloads work on dense matrices.

import (
	"math"
	"slices"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

func matvec(w *work.Space) work.Job {
	n := w.Size(16384, 4096, 37)
	a, x, y := work.RandomFloats[float32](w, n*n, 1), work.RandomFloats[float32](w, n, 2), work.Zeros[float32](w, n)
	return work.LineJob(w, n, y, 4*n*n, func(row int) {
		var sum float32
		for col, value := range a[row*n : (row+1)*n] {
			sum += value * x[col]
		}
		y[row] = sum
	})
}

// matmul64 has sides that are no multiple of anything.
func matmul64(w *work.Space) work.Job {
	n := w.Size(2001, 501, 13)
	a, b, c := work.RandomFloats[float64](w, n*n, 1), work.RandomFloats[float64](w, n*n, 2), work.Zeros[float64](w, n*n)
	j := work.LineJob(w, n*n, c, 24*n*n, func(i int) {
		row, col, sum := i/n, i%n, 0.0
		for k := range n {
			sum += a[row*n+k] * b[k*n+col]
		}
		c[i] = sum
	})
	j.Params, j.Flops64 = []int{n}, 2*n*n*n
	return j
}

// randomRows makes a matrix of rows, as Go programs often hold one.
func randomRows(w *work.Space, n, stream int) (flat []float32, matrix [][]float32) {
	flat = work.RandomFloats[float32](w, n*n, stream)
	return flat, slices.Collect(slices.Chunk(flat, n))
}

// matmulRows multiplies such matrices, with the row as the first index.
func matmulRows(w *work.Space) work.Job {
	n := w.Size(2048, 512, 13)
	_, a := randomRows(w, n, 1)
	_, b := randomRows(w, n, 2)
	out, c := randomRows(w, n, 3)
	j := work.GridJob(w, n, out, 12*n*n, func(i, j int) {
		var sum float32
		for k := range n {
			sum += a[i][k] * b[k][j]
		}
		c[i][j] = sum
	})
	j.Flops32 = 2 * n * n * n
	return j
}

func columnSums(w *work.Space) work.Job {
	n := w.Size(12000, 4000, 21)
	m, sums := work.RandomFloats[float64](w, n*n, 1), work.Zeros[float64](w, n)
	return work.LineJob(w, n, sums, 8*n*n, func(col int) {
		sum := 0.0
		for row := range n {
			sum += m[row*n+col]
		}
		sums[col] = sum
	})
}

// distances compares every point with every other.
func distances(w *work.Space) work.Job {
	n, dims := w.Size(5000, 1000, 13), w.Size(50, 50, 3)
	points, out := work.RandomFloats[float64](w, n*dims, 1), work.Zeros[float64](w, n*n)
	j := work.GridJob(w, n, out, 8*n*n, func(i, j int) {
		sum := 0.0
		for d := range dims {
			gap := points[i*dims+d] - points[j*dims+d]
			sum += gap * gap
		}
		out[i*n+j] = math.Sqrt(sum)
	})
	j.Params = []int{n, dims}
	return j
}

func transpose(w *work.Space) work.Job {
	n := w.Size(8192, 4096, 21)
	in, out := work.RandomFloats[float32](w, n*n, 1), work.Zeros[float32](w, n*n)
	return work.GridJob(w, n, out, 8*n*n, func(x, y int) { out[x*n+y] = in[y*n+x] })
}

func transposeTiled(w *work.Space) work.Job {
	const side, rows = 32, 8
	n := w.Size(8192, 4096, 64)
	in, out := work.RandomFloats[float32](w, n*n, 1), work.Zeros[float32](w, n*n)
	local := sickle.NewLocal[float32](side * (side + 1))
	run := func() error {
		return w.Q.ForGroups(sickle.Size(n/side, n/side), sickle.Size(side, rows), func(it sickle.Item) {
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
	return work.Job{Run: run, Result: work.Sampler(w, out), Params: []int{n}, Bytes: 8 * n * n}
}

// shortestPaths is a step of the Floyd-Warshall algorithm, in place.
func shortestPaths(w *work.Space) work.Job {
	n := w.Size(8192, 4096, 21)
	via := n / 2
	d := work.RandomBelow[int32](w, n*n, 1, 1000)
	return work.GridJob(w, n, d, 4*n*n, func(x, y int) {
		if through := d[y*n+via] + d[via*n+x]; through < d[y*n+x] {
			d[y*n+x] = through
		}
	})
}
