// Package cliffs is spellings that are easy to compile badly.
package cliffs

import (
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

var Suite = &work.Suite{
	Name: "cliffs", Peer: "CUDA C++",
	Twin: work.TwinProgram{Source: "cliffs/cliffs.cu", Flag: "--extended-lambda"},
	Benchmarks: []work.Benchmark{
		{Name: "haversine", Prepare: haversine, Tolerance: 1e-12},
		{Name: "harmonics", Prepare: harmonics, Tolerance: 1e-12},
		{Name: "neighbours", Prepare: neighbours, Tolerance: 1e-5},
		{Name: "lookups", Prepare: lookups},
		{Name: "transpose-ragged", Prepare: transposeRagged},
		{Name: "lane-loop", Prepare: laneLoop, Tolerance: 1e-5},
		{Name: "records", Prepare: records},
		{Name: "quantised", Prepare: quantised, Tolerance: 1e-4},
		{Name: "broadcast", Prepare: broadcast},
		{Name: "total", Prepare: total},
		{Name: "total-regrouped", Prepare: totalRegrouped},
		{Name: "quotients", Prepare: quotients},
	},
}

// haversine finds the distance from each place to the nearest of a few others.
func haversine(w *work.Space) work.Job {
	const hubs = 8
	n := w.Size(1<<23, 1<<18, 50)
	lat, lon, out := work.RandomFloats[float64](w, n, 1), work.RandomFloats[float64](w, n, 2), work.Zeros[float64](w, n)
	return work.LineJob(w, n, out, 24*n, func(i int) {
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
func harmonics(w *work.Space) work.Job {
	n, terms := w.Size(1<<22, 1<<17, 50), 32
	x, amplitudes := work.RandomFloats[float64](w, n, 1), work.RandomFloats[float64](w, terms, 2)
	out := work.Zeros[float64](w, n)
	j := work.LineJob(w, n, out, 16*n, func(i int) {
		var sum float64
		for k, a := range amplitudes {
			sum += a * math.Cos(float64(k)*x[i])
		}
		out[i] = sum
	})
	j.Params = []int{n, terms}
	return j
}

// neighbours sums the flux into each cell of a mesh, through a table of the cells near it.
func neighbours(w *work.Space) work.Job {
	n, degree := w.Size(1<<24, 1<<20, 70), 6
	near := work.Generate(w, n*degree, func(i int) int32 { return int32((i/degree + int(work.Random(1, i)%64)) % n) })
	weights, u := work.RandomFloats[float32](w, n*degree, 2), work.RandomFloats[float32](w, n, 3)
	out := work.Zeros[float32](w, n)
	j := work.LineJob(w, n, out, 8*n*(degree+1), func(i int) {
		var flux float32
		for k := range degree {
			flux += weights[i*degree+k] * (u[near[i*degree+k]] - u[i])
		}
		out[i] = flux
	})
	j.Params = []int{n, degree}
	return j
}

// lookups adds a few entries of a small table, with the indices in columns.
func lookups(w *work.Space) work.Job {
	const columns, entries = 4, 4096
	n := w.Size(1<<25, 1<<21, 70)
	at, table := work.RandomBelow[int32](w, columns*n, 1, entries), work.RandomFloats[float32](w, entries, 2)
	out := work.Zeros[float32](w, n)
	return work.LineJob(w, n, out, 4*n*(columns+1), func(i int) {
		var sum float32
		for k := range columns {
			sum += table[at[k*n+i]]
		}
		out[i] = sum
	})
}

// transposeRagged goes through local memory, and its tiles do not divide the matrix.
func transposeRagged(w *work.Space) work.Job {
	const side, step = 32, 8
	rows, cols := w.Size(8000, 2000, 70), w.Size(8200, 2100, 45)
	in, out := work.RandomFloats[float32](w, rows*cols, 1), work.Zeros[float32](w, rows*cols)
	local, groups := sickle.NewLocal[[side + 1]float32](side), sickle.Size((cols+side-1)/side, (rows+side-1)/side)
	run := func() error {
		return w.Q.ForGroups(groups, sickle.Size(side, step), func(it sickle.Item) {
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
	return work.Job{Run: run, Result: work.Sampler(w, out), Params: []int{rows, cols}, Bytes: 8 * rows * cols}
}

// laneLoop leaves the parts of a matrix by a vector, with four elements to each lane at a time.
func laneLoop(w *work.Space) work.Job {
	const lanes = 32
	rows, cols := w.Size(16384, 2048, 3), w.Size(8192, 2048, 200)
	a, x := work.RandomFloats[float32](w, rows*cols, 1), work.RandomFloats[float32](w, cols, 2)
	parts := work.Zeros[float32](w, rows*lanes)
	j := work.LineJob(w, rows*lanes, parts, 4*rows*cols, func(i int) {
		row, lane := a[i/lanes*cols:][:cols], i%lanes
		var sum float32
		for k := 4 * lane; k < cols; k += 4 * lanes {
			sum += row[k]*x[k] + row[k+1]*x[k+1] + row[k+2]*x[k+2] + row[k+3]*x[k+3]
		}
		parts[i] = sum
	})
	j.Params = []int{rows, cols}
	return j
}

// records moves short runs of bytes.
func records(w *work.Space) work.Job {
	n, size := w.Size(1<<22, 1<<18, 30), 64
	in, from, out := work.RandomInts[uint8](w, n*size, 1), work.RandomBelow[int32](w, n, 2, n), work.Zeros[uint8](w, n*size)
	j := work.LineJob(w, n, out, 2*n*size, func(i int) { copy(out[i*size:][:size], in[int(from[i])*size:]) })
	j.Params = []int{n, size}
	return j
}

// quantised multiplies a vector by a matrix of bytes, which has a scale for each block of a row.
func quantised(w *work.Space) work.Job {
	const block = 32
	rows, cols := w.Size(32768, 8192, 5), w.Size(8192, 2048, 96)
	levels := work.View[int8](work.RandomInts[uint8](w, rows*cols, 1))
	scales := work.RandomFloats[float32](w, rows*cols/block, 2)
	x, y := work.RandomFloats[float32](w, cols, 3), work.Zeros[float32](w, rows)
	j := work.LineJob(w, rows, y, rows*cols*9/8, func(i int) {
		var sum float32
		for k, v := range x {
			sum += float32(levels[i*cols+k]) * scales[i*(cols/block)+k/block] * v
		}
		y[i] = sum / 128
	})
	j.Params = []int{rows, cols}
	return j
}

type tensor struct {
	data    []float32
	strides []int
}

// broadcast adds two tensors whose shape and strides are in slices. The second repeats along the middle dimension.
func broadcast(w *work.Space) work.Job {
	shape := []int{w.Size(250, 100, 2), w.Size(500, 200, 3), w.Size(1000, 400, 20)}
	n := shape[0] * shape[1] * shape[2]
	a := tensor{work.RandomFloats[float32](w, n, 1), []int{shape[1] * shape[2], shape[2], 1}}
	b, out := tensor{work.RandomFloats[float32](w, n/shape[1], 2), []int{shape[2], 0, 1}}, work.Zeros[float32](w, n)
	j := work.LineJob(w, n, out, 8*n, func(i int) {
		rest, inA, inB := i, 0, 0
		for d := len(shape) - 1; d >= 0; d-- {
			inA, inB = inA+rest%shape[d]*a.strides[d], inB+rest%shape[d]*b.strides[d]
			rest /= shape[d]
		}
		out[i] = a.data[inA] + b.data[inB]
	})
	j.Params = shape
	return j
}

// total adds to one float from every item. The terms are few and whole, so any order gives the same sum.
func total(w *work.Space) work.Job {
	n := w.Size(1<<22, 1<<20, 100)
	x, sum := work.Generate(w, n, func(i int) float32 { return float32(work.Random(1, i) % 4) }), work.Zeros[float32](w, 1)
	return work.LineJob(w, n, sum, 4*n, func(i int) { sickle.AtomicAdd(&sum[0], x[i]) })
}

func totalRegrouped(w *work.Space) work.Job {
	w.Opts = []sickle.LaunchOption{sickle.Reassociate()}
	return total(w)
}

// quotients divides by one number many times.
func quotients(w *work.Space) work.Job {
	n, terms := w.Size(1<<22, 1<<17, 50), 256
	widths, x := work.RandomFloats[float32](w, n, 1), work.RandomFloats[float32](w, terms, 2)
	out := work.Zeros[float32](w, n)
	j := work.LineJob(w, n, out, 8*n, func(i int) {
		var sum float32
		width := widths[i] + 1
		for _, v := range x {
			sum += v / width
		}
		out[i] = sum
	})
	j.Params = []int{n, terms}
	return j
}
