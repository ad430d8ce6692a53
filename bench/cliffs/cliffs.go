package main

// Each of these is a spelling that is easy to compile badly.

import (
	"math"

	"github.com/sickle/sickle"
)

// haversine finds the distance from each place to the nearest of a few others.
func haversine(w *workspace) job {
	const hubs = 8
	n := w.size(1<<23, 1<<18, 50)
	lat, lon, out := randomFloats[float64](w, n, 1), randomFloats[float64](w, n, 2), zeros[float64](w, n)
	return lineJob(w, n, out, 24*n, func(i int) {
		nearest := math.Pi
		for h := range hubs {
			north, east := math.Sin((lat[i]-lat[h])/2), math.Sin(3*(lon[i]-lon[h]))
			a := north*north + math.Cos(lat[i])*math.Cos(lat[h])*east*east
			nearest = min(nearest, 2*math.Asin(math.Sqrt(a)))
		}
		out[i] = nearest
	})
}

// harmonics sums a Fourier series.
func harmonics(w *workspace) job {
	n, terms := w.size(1<<22, 1<<17, 50), 32
	x, amplitudes, out := randomFloats[float64](w, n, 1), randomFloats[float64](w, terms, 2), zeros[float64](w, n)
	j := lineJob(w, n, out, 16*n, func(i int) {
		var sum float64
		for k, a := range amplitudes {
			sum += a * math.Cos(float64(k)*x[i])
		}
		out[i] = sum
	})
	j.params = []int{n, terms}
	return j
}

// neighbours sums the flux into each cell of a mesh, through a table of the cells near it.
func neighbours(w *workspace) job {
	n, degree := w.size(1<<24, 1<<20, 70), 6
	near := generate(w, n*degree, func(i int) int32 { return int32((i/degree + int(random(1, i)%64)) % n) })
	weights, u, out := randomFloats[float32](w, n*degree, 2), randomFloats[float32](w, n, 3), zeros[float32](w, n)
	j := lineJob(w, n, out, 8*n*(degree+1), func(i int) {
		var flux float32
		for k := range degree {
			flux += weights[i*degree+k] * (u[near[i*degree+k]] - u[i])
		}
		out[i] = flux
	})
	j.params = []int{n, degree}
	return j
}

// lookups adds a few entries of a small table, with the indices in columns.
func lookups(w *workspace) job {
	const columns, entries = 4, 4096
	n := w.size(1<<25, 1<<21, 70)
	at, table := randomBelow[int32](w, columns*n, 1, entries), randomFloats[float32](w, entries, 2)
	out := zeros[float32](w, n)
	return lineJob(w, n, out, 4*n*(columns+1), func(i int) {
		var sum float32
		for k := range columns {
			sum += table[at[k*n+i]]
		}
		out[i] = sum
	})
}

// transposeRagged goes through local memory, and its tiles do not divide the matrix.
func transposeRagged(w *workspace) job {
	const side, step = 32, 8
	rows, cols := w.size(8000, 2000, 70), w.size(8200, 2100, 45)
	in, out := randomFloats[float32](w, rows*cols, 1), zeros[float32](w, rows*cols)
	local, groups := sickle.NewLocal[[side + 1]float32](side), sickle.Size((cols+side-1)/side, (rows+side-1)/side)
	run := func() error {
		return w.q.ForGroups(groups, sickle.Size(side, step), func(it sickle.Item) {
			tile, at, g := local.Slice(it), it.Local(), it.Group()
			for j := at.Y; j < side; j += step {
				if x, y := g.X*side+at.X, g.Y*side+j; x < cols && y < rows {
					tile[j][at.X] = in[y*cols+x]
				}
			}
			it.Barrier()
			for j := at.Y; j < side; j += step {
				if x, y := g.Y*side+at.X, g.X*side+j; x < rows && y < cols {
					out[y*rows+x] = tile[at.X][j]
				}
			}
		})
	}
	return job{run: run, result: sampler(w, out), params: []int{rows, cols}, bytes: 8 * rows * cols}
}

// laneLoop leaves the parts of a matrix by a vector, with four elements to each lane at a time.
func laneLoop(w *workspace) job {
	const lanes = 32
	rows, cols := w.size(16384, 2048, 3), w.size(8192, 2048, 200)
	a, x := randomFloats[float32](w, rows*cols, 1), randomFloats[float32](w, cols, 2)
	parts := zeros[float32](w, rows*lanes)
	j := lineJob(w, rows*lanes, parts, 4*rows*cols, func(i int) {
		row, lane := a[i/lanes*cols:][:cols], i%lanes
		var sum float32
		for k := 4 * lane; k < cols; k += 4 * lanes {
			sum += row[k]*x[k] + row[k+1]*x[k+1] + row[k+2]*x[k+2] + row[k+3]*x[k+3]
		}
		parts[i] = sum
	})
	j.params = []int{rows, cols}
	return j
}

// records moves short runs of bytes.
func records(w *workspace) job {
	n, size := w.size(1<<22, 1<<18, 30), 64
	in, from, out := randomInts[uint8](w, n*size, 1), randomBelow[int32](w, n, 2, n), zeros[uint8](w, n*size)
	j := lineJob(w, n, out, 2*n*size, func(i int) { copy(out[i*size:][:size], in[int(from[i])*size:]) })
	j.params = []int{n, size}
	return j
}

// quantised multiplies a vector by a matrix of bytes, which has a scale for each block of a row.
func quantised(w *workspace) job {
	const block = 32
	rows, cols := w.size(32768, 8192, 5), w.size(8192, 2048, 96)
	levels, scales := view[int8](randomInts[uint8](w, rows*cols, 1)), randomFloats[float32](w, rows*cols/block, 2)
	x, y := randomFloats[float32](w, cols, 3), zeros[float32](w, rows)
	j := lineJob(w, rows, y, rows*cols*9/8, func(i int) {
		var sum float32
		for k, v := range x {
			sum += float32(levels[i*cols+k]) * scales[i*(cols/block)+k/block] * v
		}
		y[i] = sum / 128
	})
	j.params = []int{rows, cols}
	return j
}

// broadcast adds two tensors whose shape and strides are in slices. The second repeats along the middle dimension.
func broadcast(w *workspace) job {
	shape := []int{w.size(250, 100, 2), w.size(500, 200, 3), w.size(1000, 400, 20)}
	n := shape[0] * shape[1] * shape[2]
	a := tensor{randomFloats[float32](w, n, 1), []int{shape[1] * shape[2], shape[2], 1}}
	b, out := tensor{randomFloats[float32](w, n/shape[1], 2), []int{shape[2], 0, 1}}, zeros[float32](w, n)
	j := lineJob(w, n, out, 8*n, func(i int) {
		rest, inA, inB := i, 0, 0
		for d := len(shape) - 1; d >= 0; d-- {
			inA, inB = inA+rest%shape[d]*a.strides[d], inB+rest%shape[d]*b.strides[d]
			rest /= shape[d]
		}
		out[i] = a.data[inA] + b.data[inB]
	})
	j.params = shape
	return j
}

// total adds to one float from every item. The terms are few and whole, so any order gives the same sum.
func total(w *workspace) job {
	n := w.size(1<<22, 1<<20, 100)
	x, sum := generate(w, n, func(i int) float32 { return float32(random(1, i) % 4) }), zeros[float32](w, 1)
	return lineJob(w, n, sum, 4*n, func(i int) { sickle.AtomicAdd(&sum[0], x[i]) })
}

// quotients divides by one number many times.
func quotients(w *workspace) job {
	n, terms := w.size(1<<22, 1<<17, 50), 256
	widths, x, out := randomFloats[float32](w, n, 1), randomFloats[float32](w, terms, 2), zeros[float32](w, n)
	j := lineJob(w, n, out, 8*n, func(i int) {
		var sum float32
		width := widths[i] + 1
		for _, v := range x {
			sum += v / width
		}
		out[i] = sum
	})
	j.params = []int{n, terms}
	return j
}
