package library

// These tasks give each item a whole row or column.

import (
	"encoding/binary"
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/math32"
)

// itemJob runs body for each of n items, and samples out.
func itemJob[T algo.Number](w *work.Space, n int, out []T, body func(i int)) work.Job {
	return work.Job{Run: func() error { return w.Q.For(n, body, w.Opts...) }, Result: work.Sampler(w, out)}
}

// rowJob is an itemJob that also runs as a loop.
func rowJob[T algo.Number](w *work.Space, n int, out []T, body func(i int)) work.Job {
	j := itemJob(w, n, out, body)
	j.Plain = work.PlainItems(n, body)
	return j
}

func matvecOperands(w *work.Space, s shape) (m, n int, a, x, y []float32) {
	m, n = s[0], s[1]
	return m, n, work.RandomFloats[float32](w, m*n, 1), work.RandomFloats[float32](w, n, 2), work.Zeros[float32](w, m)
}

func matvecRaw(w *work.Space, s shape) work.Job {
	m, n, a, x, y := matvecOperands(w, s)
	return rowJob(w, m, y, func(i int) {
		var sum float32
		for j := 0; j < n; j++ {
			sum += a[i*n+j] * x[j]
		}
		y[i] = sum
	}).InOrder(n)
}

func matvecRange(w *work.Space, s shape) work.Job {
	m, n, a, x, y := matvecOperands(w, s)
	return rowJob(w, m, y, func(i int) { y[i] = dot(a[i*n:(i+1)*n], x) })
}

func matvecRows(w *work.Space, s shape) work.Job {
	m, n, flat, x, y := matvecOperands(w, s)
	a := inRows(flat, n)
	return rowJob(w, m, y, func(i int) { y[i] = dot(a[i], x) })
}

func matvecStrides(w *work.Space, s shape) work.Job {
	m, n, flat, x, y := matvecOperands(w, s)
	a := rowMajor(flat, n)
	return rowJob(w, m, y, func(i int) {
		var sum float32
		for j, v := range x {
			sum += a.At(i, j) * v
		}
		y[i] = sum
	})
}

func matvecInterface(w *work.Space, s shape) work.Job {
	m, n, flat, x, y := matvecOperands(w, s)
	var a matrix = &dense{flat, n}
	return rowJob(w, m, y, func(i int) {
		var sum float32
		for j, v := range x {
			sum += a.At(i, j) * v
		}
		y[i] = sum
	})
}

func matvecAccumulate(w *work.Space, s shape) work.Job {
	m, n, a, x, y := matvecOperands(w, s)
	return rowJob(w, m, y, func(i int) {
		for j := range n {
			y[i] += a[i*n+j] * x[j]
		}
	})
}

// A csr is a square sparse matrix whose rows' lengths follow a power law.
type csr struct {
	starts, columns []int32
	values, x, y    []float32
}

func sparseJob(w *work.Space, s shape, body func(a csr, row int)) work.Job {
	const shortest, exponent = 4, 1.3
	n, longest := s[0], s[1]
	starts := make([]int32, n+1)
	for i := range n {
		length := shortest * math.Pow(1-float64(work.Unit(3, i)), -1/exponent)
		starts[i+1] = starts[i] + int32(min(length, float64(longest)))
	}
	entries := int(starts[n])
	a := csr{work.Zeros[int32](w, n+1), work.RandomBelow[int32](w, entries, 4, n),
		work.RandomFloats[float32](w, entries, 1), work.RandomFloats[float32](w, n, 2), work.Zeros[float32](w, n)}
	w.Note(sickle.Copy(w.Q, a.starts, starts))
	j := rowJob(w, n, a.y, func(row int) { body(a, row) }).InOrder(longest)
	j.Input, _ = binary.Append(nil, binary.LittleEndian, starts)
	return j
}

func sparseRaw(w *work.Space, s shape) work.Job {
	return sparseJob(w, s, func(a csr, row int) {
		var sum float32
		for p := a.starts[row]; p < a.starts[row+1]; p++ {
			sum += a.values[p] * a.x[a.columns[p]]
		}
		a.y[row] = sum
	})
}

func sparseAccumulate(w *work.Space, s shape) work.Job {
	return sparseJob(w, s, func(a csr, row int) {
		a.y[row] = 0
		for p := a.starts[row]; p < a.starts[row+1]; p++ {
			a.y[row] += a.values[p] * a.x[a.columns[p]]
		}
	})
}

func sparseRange(w *work.Space, s shape) work.Job {
	return sparseJob(w, s, func(a csr, row int) {
		lo, hi := a.starts[row], a.starts[row+1]
		values := a.values[lo:hi]
		var sum float32
		for p, column := range a.columns[lo:hi] {
			sum += values[p] * a.x[column]
		}
		a.y[row] = sum
	})
}

func rowOperands(w *work.Space, s shape) (m, n int, in, out []float32) {
	m, n = s[0], s[1]
	return m, n, work.Generate(w, m*n, func(i int) float32 { return 8 * work.Unit(1, i) }), work.Zeros[float32](w, m*n)
}

// softmaxJob scales its samples up to about 1, where the tolerance means something.
func softmaxJob(w *work.Space, m, n int, out []float32, body func(i int)) work.Job {
	j := rowJob(w, m, out, body).InOrder(n)
	j.Result = func() ([]float64, error) {
		taken, err := work.Sample(w.Q, out)
		for i := range taken {
			taken[i] *= float64(n)
		}
		return taken, err
	}
	return j
}

func softmaxRaw(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	return softmaxJob(w, m, n, out, func(i int) {
		top := in[i*n]
		for j := 1; j < n; j++ {
			if in[i*n+j] > top {
				top = in[i*n+j]
			}
		}
		var sum float32
		for j := 0; j < n; j++ {
			out[i*n+j] = math32.Exp(in[i*n+j] - top)
			sum += out[i*n+j]
		}
		for j := 0; j < n; j++ {
			out[i*n+j] /= sum
		}
	})
}

func softmaxOf(out, in []float32) {
	top := float32(math.Inf(-1))
	for _, x := range in {
		top = max(top, x)
	}
	var sum float32
	for j, x := range in {
		e := math32.Exp(x - top)
		out[j] = e
		sum += e
	}
	for j := range out {
		out[j] /= sum
	}
}

func softmaxRange(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	return softmaxJob(w, m, n, out, func(i int) { softmaxOf(out[i*n:(i+1)*n], in[i*n:(i+1)*n]) })
}

func softmaxRows(w *work.Space, s shape) work.Job {
	m, n, flatIn, flatOut := rowOperands(w, s)
	in, out := inRows(flatIn, n), inRows(flatOut, n)
	return softmaxJob(w, m, n, flatOut, func(i int) { softmaxOf(out[i], in[i]) })
}

const epsilon = 1e-5

func layerNormRaw(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	gain, bias := work.RandomFloats[float32](w, n, 2), work.RandomFloats[float32](w, n, 3)
	return rowJob(w, m, out, func(i int) {
		var mean, variance float32
		for j := range n {
			mean += in[i*n+j]
		}
		mean /= float32(n)
		for j := range n {
			variance += (in[i*n+j] - mean) * (in[i*n+j] - mean)
		}
		scale := 1 / math32.Sqrt(variance/float32(n)+epsilon)
		for j := range n {
			out[i*n+j] = (in[i*n+j]-mean)*scale*gain[j] + bias[j]
		}
	}).InOrder(2 * n)
}

func layerNormRange(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	gain, bias := work.RandomFloats[float32](w, n, 2), work.RandomFloats[float32](w, n, 3)
	return rowJob(w, m, out, func(i int) {
		row, result := in[i*n:][:n], out[i*n:][:n]
		var sum, squares float32
		for _, x := range row {
			sum += x
		}
		mean := sum / float32(len(row))
		for _, x := range row {
			gap := x - mean
			squares += gap * gap
		}
		scale := 1 / math32.Sqrt(squares/float32(len(row))+epsilon)
		for j, x := range row {
			result[j] = (x-mean)*scale*gain[j] + bias[j]
		}
	})
}

func argmaxRaw(w *work.Space, s shape) work.Job {
	m, n := s[0], s[1]
	in, out := work.RandomFloats[float32](w, m*n, 1), work.Zeros[int](w, m)
	return rowJob(w, m, out, func(i int) {
		best, at := in[i*n], 0
		for j := 1; j < n; j++ {
			if x := in[i*n+j]; x > best {
				best, at = x, j
			}
		}
		out[i] = at
	})
}

func argmaxRange(w *work.Space, s shape) work.Job {
	m, n := s[0], s[1]
	in, out := work.RandomFloats[float32](w, m*n, 1), work.Zeros[int](w, m)
	return rowJob(w, m, out, func(i int) {
		best, at := float32(math.Inf(-1)), -1
		for j, x := range in[i*n : (i+1)*n] {
			if x > best {
				best, at = x, j
			}
		}
		out[i] = at
	})
}

func prefixSumsRaw(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	return rowJob(w, m, out, func(i int) {
		var sum float32
		for j := range n {
			sum += in[i*n+j]
			out[i*n+j] = sum
		}
	}).InOrder(n)
}

func prefixSumsRange(w *work.Space, s shape) work.Job {
	m, n, in, out := rowOperands(w, s)
	return rowJob(w, m, out, func(i int) {
		sums := out[i*n : (i+1)*n]
		var sum float32
		for j, x := range in[i*n : (i+1)*n] {
			sum += x
			sums[j] = sum
		}
	})
}

// columnJob finds the mean, the variance and the greatest value of each column.
func columnJob(w *work.Space, m, n int, at func(i, j int) float32) work.Job {
	means, variances, tops := work.Zeros[float32](w, n), work.Zeros[float32](w, n), work.Zeros[float32](w, n)
	j := rowJob(w, n, means, func(j int) {
		var sum, squares, top float32
		for i := range m {
			x := at(i, j)
			sum += x
			squares += x * x
			top = max(top, x)
		}
		mean := sum / float32(m)
		means[j], variances[j], tops[j] = mean, squares/float32(m)-mean*mean, top
	}).InOrder(m)
	j.Result = work.Sampler(w, means, variances, tops)
	return j
}

func columnStatistics(w *work.Space, s shape) work.Job {
	m, n := s[0], s[1]
	in := work.RandomFloats[float32](w, m*n, 1)
	return columnJob(w, m, n, func(i, j int) float32 { return in[i*n+j] })
}

func columnStatisticsRows(w *work.Space, s shape) work.Job {
	m, n := s[0], s[1]
	in := inRows(work.RandomFloats[float32](w, m*n, 1), n)
	return columnJob(w, m, n, func(i, j int) float32 { return in[i][j] })
}
