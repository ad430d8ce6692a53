package kernels

// These kernels take their indexes from memory, where no launch can prove them.

import (
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/bench/work"
)

// spmv multiplies a CSR matrix by a vector. A row has 1 to 31 entries, at random in a band.
func spmv(w *work.Space) work.Job {
	const perRow, band = 16, 4096
	rows := w.Size(1<<22, 1<<20, 101)
	entries := perRow * (rows + 1)
	starts := work.Generate(w, rows+1, func(r int) int32 { return int32(r*perRow + int(work.Random(1, r)%perRow)) })
	columns := work.Generate(w, entries, func(j int) int32 { return int32((j/perRow + int(work.Random(2, j)%band)) % rows) })
	values, x := work.RandomFloats[float32](w, entries, 3), work.RandomFloats[float32](w, rows, 4)
	y := work.Zeros[float32](w, rows)
	run := func() error {
		return w.Q.For(rows, func(row int) {
			var sum float32
			for j := starts[row]; j < starts[row+1]; j++ {
				sum += values[j] * x[columns[j]]
			}
			y[row] = sum
		})
	}
	return work.Job{
		Run: run, Plain: plainSpmv(y, starts, columns, values, x), Result: work.Sampler(w, y),
		Params: []int{rows, perRow, band}, Bytes: 8*entries + 12*rows, Flops32: 2 * entries,
	}
}

func histogram(w *work.Space) work.Job {
	n := w.Size(1<<29, 1<<26, 5003)
	data, counts := work.RandomInts[uint8](w, n, 1), work.Zeros[uint32](w, 256)
	run := func() error {
		return algo.Histogram(w.Q, counts, n, func(i int) int { return int(data[i]) })
	}
	return work.Job{
		Run: run, Plain: plainHistogram(counts, data), Result: work.Sampler(w, counts),
		Params: []int{n}, Bytes: n,
	}
}
