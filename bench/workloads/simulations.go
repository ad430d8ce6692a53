package workloads

// These workloads step simulations on a grid.

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

// life is Conway's game on a torus.
func life(w *work.Space) work.Job {
	n := w.Size(8192, 4096, 21)
	cells, next := work.RandomBelow[uint8](w, n*n, 1, 2), work.Zeros[uint8](w, n*n)
	return work.GridJob(w, n, next, 2*n*n, func(x, y int) {
		alive := 0
		for dy := -1; dy <= 1; dy++ {
			for dx := -1; dx <= 1; dx++ {
				if dx != 0 || dy != 0 {
					alive += int(cells[(y+dy+n)%n*n+(x+dx+n)%n])
				}
			}
		}
		if alive == 3 || alive == 2 && cells[y*n+x] == 1 {
			next[y*n+x] = 1
		} else {
			next[y*n+x] = 0
		}
	})
}

// heat finds its row and column from one index.
func heat(w *work.Space) work.Job {
	n := w.Size(8000, 4000, 21)
	u, next := work.RandomFloats[float32](w, n*n, 1), work.Zeros[float32](w, n*n)
	j := work.LineJob(w, n*n, next, 8*n*n, func(i int) {
		if x, y := i%n, i/n; x > 0 && x < n-1 && y > 0 && y < n-1 {
			next[i] = u[i] + 0.2*(u[i-1]+u[i+1]+u[i-n]+u[i+n]-4*u[i])
		}
	})
	j.Params = []int{n}
	return j
}

var (
	latticeX      = [9]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	latticeY      = [9]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	latticeWeight = [9]float32{4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36}
)

// lattice is a step of the lattice Boltzmann method, with nine directions.
func lattice(w *work.Space) work.Job {
	n := w.Size(4096, 1024, 11)
	in, out := work.RandomFloats[float32](w, 9*n*n, 1), work.Zeros[float32](w, 9*n*n)
	return work.GridJob(w, n, out, 72*n*n, func(x, y int) {
		var f [9]float32
		var density, ux, uy float32
		for k := range f {
			f[k] = in[(k*n+(y-latticeY[k]+n)%n)*n+(x-latticeX[k]+n)%n]
			density += f[k]
			ux += f[k] * float32(latticeX[k])
			uy += f[k] * float32(latticeY[k])
		}
		ux, uy = ux/density, uy/density
		for k := range f {
			along := ux*float32(latticeX[k]) + uy*float32(latticeY[k])
			settled := latticeWeight[k] * density * (1 + 3*along + 4.5*along*along - 1.5*(ux*ux+uy*uy))
			out[(k*n+y)*n+x] = f[k] + 1.2*(settled-f[k])
		}
	})
}

// field is a grid behind methods, as larger programs have it.
type field struct {
	width int
	cells []float64
}

func (f *field) at(x, y int) float64     { return f.cells[y*f.width+x] }
func (f *field) set(x, y int, v float64) { f.cells[y*f.width+x] = v }

// wave steps all but the edge of a field, with the Offset option.
func wave(w *work.Space) work.Job {
	n := w.Size(6002, 2002, 21)
	past, now := &field{n, work.RandomFloats[float64](w, n*n, 1)}, &field{n, work.RandomFloats[float64](w, n*n, 2)}
	next := &field{n, work.Zeros[float64](w, n*n)}
	run := func() error {
		return w.Q.For2(n-2, n-2, func(x, y int) {
			curve := now.at(x-1, y) + now.at(x+1, y) + now.at(x, y-1) + now.at(x, y+1) - 4*now.at(x, y)
			next.set(x, y, 2*now.at(x, y)-past.at(x, y)+0.25*curve)
		}, sickle.Offset(1, 1))
	}
	return work.Job{Run: run, Result: work.Sampler(w, next.cells), Params: []int{n}, Bytes: 24 * n * n}
}

// relax is a Jacobi step in three dimensions.
func relax(w *work.Space) work.Job {
	n := w.Size(322, 130, 9)
	u, next := work.RandomFloats[float64](w, n*n*n, 1), work.Zeros[float64](w, n*n*n)
	run := func() error {
		return w.Q.For3(n, n, n, func(x, y, z int) {
			i := (z*n+y)*n + x
			if x == 0 || y == 0 || z == 0 || x == n-1 || y == n-1 || z == n-1 {
				next[i] = u[i]
			} else {
				next[i] = (u[i-1] + u[i+1] + u[i-n] + u[i+n] + u[i-n*n] + u[i+n*n]) / 6
			}
		})
	}
	return work.Job{Run: run, Result: work.Sampler(w, next), Params: []int{n}, Bytes: 16 * n * n * n}
}
