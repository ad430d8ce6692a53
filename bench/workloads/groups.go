package workloads

// These workloads reduce and scan in local memory, as a CUDA programmer would.

import (
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/math32"
)

const groupItems = 256

// treeSum leaves one sum for each group.
func treeSum(w *work.Space) work.Job {
	n := w.Size(1<<27, 1<<24, 1024)
	x, sums := work.RandomFloats[float32](w, n, 1), work.Zeros[float32](w, n/groupItems)
	local := sickle.NewLocal[float32](groupItems)
	run := func() error {
		return w.Q.ForGroups(sickle.Size(len(sums)), sickle.Size(groupItems), func(it sickle.Item) {
			part, i := local.Slice(it), it.Local().X
			part[i] = x[it.Global().X]
			it.Barrier()
			for half := it.GroupSize().X / 2; half > 0; half /= 2 {
				if i < half {
					part[i] += part[i+half]
				}
				it.Barrier()
			}
			if i == 0 {
				sums[it.Group().X] = part[0]
			}
		})
	}
	return work.Job{Run: run, Result: work.Sampler(w, sums), Params: []int{n}, Bytes: 4 * n}
}

// softmax gives each row to a group.
func softmax(w *work.Space) work.Job {
	rows, cols := w.Size(1<<15, 1<<12, 3), w.Size(2000, 2000, 300)
	in, out := work.RandomFloats[float32](w, rows*cols, 1), work.Zeros[float32](w, rows*cols)
	local := sickle.NewLocal[float32](groupItems)
	reduce := func(it sickle.Item, x float32, op func(a, b float32) float32) float32 {
		part, i := local.Slice(it), it.Local().X
		it.Barrier()
		part[i] = x
		it.Barrier()
		for half := groupItems / 2; half > 0; half /= 2 {
			if i < half {
				part[i] = op(part[i], part[i+half])
			}
			it.Barrier()
		}
		return part[0]
	}
	run := func() error {
		return w.Q.ForGroups(sickle.Size(rows), sickle.Size(groupItems), func(it sickle.Item) {
			start, first := it.Group().X*cols, it.Local().X
			largest, sum := float32(-math.MaxFloat32), float32(0)
			for j := first; j < cols; j += groupItems {
				largest = max(largest, in[start+j])
			}
			largest = reduce(it, largest, func(a, b float32) float32 { return max(a, b) })
			for j := first; j < cols; j += groupItems {
				sum += math32.Exp(in[start+j] - largest)
			}
			sum = reduce(it, sum, func(a, b float32) float32 { return a + b })
			for j := first; j < cols; j += groupItems {
				out[start+j] = math32.Exp(in[start+j]-largest) / sum
			}
		})
	}
	return work.Job{Run: run, Result: work.Sampler(w, out), Params: []int{rows, cols}, Bytes: 8 * rows * cols}
}

// groupScan leaves running sums within each group, whose last may be short of items.
func groupScan(w *work.Space) work.Job {
	n := w.Size(1<<26-7, 1<<22, 700)
	in, out, local := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n), sickle.NewLocal[uint32](groupItems)
	run := func() error {
		return w.Q.ForGroups(sickle.Size((n+groupItems-1)/groupItems), sickle.Size(groupItems), func(it sickle.Item) {
			sums, lane, i := local.Slice(it), it.Local().X, it.Global().X
			var sum uint32
			if i < n {
				sum = in[i]
			}
			for step := 1; step < groupItems; step *= 2 {
				sums[lane] = sum
				it.Barrier()
				if lane >= step {
					sum += sums[lane-step]
				}
				it.Barrier()
			}
			if i < n {
				out[i] = sum
			}
		})
	}
	return work.Job{Run: run, Result: work.Sampler(w, out), Params: []int{n}, Bytes: 8 * n}
}
