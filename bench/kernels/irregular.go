package main

// These kernels take their indexes from memory, where no launch can prove them.

import "github.com/sickle/sickle/algo"

// spmv multiplies a CSR matrix by a vector. A row has 1 to 31 entries, at random in a band.
func spmv(w *workspace) job {
	const perRow, band = 16, 4096
	rows := w.size(1<<22, 1<<20, 101)
	entries := perRow * (rows + 1)
	starts := generate(w, rows+1, func(r int) int32 { return int32(r*perRow + int(random(1, r)%perRow)) })
	columns := generate(w, entries, func(j int) int32 { return int32((j/perRow + int(random(2, j)%band)) % rows) })
	values, x, y := randomFloats[float32](w, entries, 3), randomFloats[float32](w, rows, 4), zeros[float32](w, rows)
	run := func() error {
		return w.q.For(rows, func(row int) {
			var sum float32
			for j := starts[row]; j < starts[row+1]; j++ {
				sum += values[j] * x[columns[j]]
			}
			y[row] = sum
		})
	}
	return job{run: run, plain: plainSpmv(y, starts, columns, values, x), result: sampler(w, y), params: []int{rows, perRow, band}, bytes: 8*entries + 12*rows, flops32: 2 * entries}
}

func histogram(w *workspace) job {
	n := w.size(1<<29, 1<<26, 5003)
	data, counts := randomInts[uint8](w, n, 1), zeros[uint32](w, 256)
	run := func() error {
		return algo.Histogram(w.q, counts, n, func(i int) int { return int(data[i]) })
	}
	return job{run: run, plain: plainHistogram(counts, data), result: sampler(w, counts), params: []int{n}, bytes: n}
}
