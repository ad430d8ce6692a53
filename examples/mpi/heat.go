package main

import (
	"errors"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/mpi"
)

// initial is a warm, uneven disc on a cold plate.
func initial(x, y, n int) float32 {
	if dx, dy := 2*x-n, 2*y-n; 4*(dx*dx+dy*dy) < n*n {
		return float32(100 + (7*x+13*y)%32)
	}
	return 0
}

// relax is a cell's next temperature. The plate's surroundings stay at 0.
func relax(plate []float32, x, i, n int) float32 {
	sum := plate[i] + plate[i-n] + plate[i+n]
	if x > 0 {
		sum += plate[i-1]
	}
	if x < n-1 {
		sum += plate[i+1]
	}
	return sum / 5
}

// neighbour is the rank that many places on.
func neighbour(w *mpi.World, step int) int {
	if rank := w.Rank() + step; 0 <= rank && rank < w.Size() {
		return rank
	}
	return mpi.Nobody
}

// simulate returns this rank's rows. They stay on the device, between two halo
// rows that hold the neighbours' edges, and only those cross at each step.
func simulate(q *sickle.Queue, w *mpi.World, n, first, rows, steps int) ([]float32, error) {
	cur, next := make([]float32, (rows+2)*n), make([]float32, (rows+2)*n)
	for i := range rows * n {
		cur[n+i] = initial(i%n, first+i/n, n)
	}
	buffer, err := sickle.NewBuffer(cur, next)
	if err != nil {
		return nil, err
	}
	row := func(y int) []float32 { return cur[y*n:][:n] }
	above, below := neighbour(w, -1), neighbour(w, 1)
	for range steps {
		err = errors.Join(
			mpi.Exchange(w, q, row(0), above, row(rows), below),
			mpi.Exchange(w, q, row(rows+1), below, row(1), above))
		if err == nil {
			err = q.For2(n, rows, func(x, y int) {
				i := (y+1)*n + x
				next[i] = relax(cur, x, i, n)
			})
		}
		if err != nil {
			break
		}
		cur, next = next, cur
	}
	return cur[n : (rows+1)*n], errors.Join(err, buffer.Close())
}
