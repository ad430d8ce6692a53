//go:build unix

package main

import (
	"errors"

	"github.com/sickle/sickle"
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

// simulate returns this rank's rows. They stay on the device, between two halo
// rows that hold the neighbours' edges, and only those cross at each step.
func simulate(q *sickle.Queue, w *world, n, first, rows, steps int) ([]float32, error) {
	cur, next := make([]float32, (rows+2)*n), make([]float32, (rows+2)*n)
	for i := range rows * n {
		cur[n+i] = initial(i%n, first+i/n, n)
	}
	buffer, err := sickle.NewBuffer(cur, next)
	if err != nil {
		return nil, err
	}
	row := func(y int) []float32 { return cur[y*n:][:n] }
	out, in := make([]float32, n), make([]float32, n)
	pass := func(step, edge, halo int) error {
		if w.neighbour(step) != nobody {
			if err := sickle.Copy(q, out, row(edge)); err != nil {
				return err
			}
		}
		w.shift(step, out, in)
		if w.neighbour(-step) == nobody {
			return nil
		}
		return sickle.Copy(q, row(halo), in)
	}
	for range steps {
		if err = errors.Join(pass(1, rows, 0), pass(-1, 1, rows+1)); err == nil {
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
