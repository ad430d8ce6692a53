// Cg solves a sparse linear system by conjugate gradients. The vectors and even
// the scalars stay on the device, so the host never waits inside an iteration,
// and can submit twenty of them as a batch.
//
//	sickle run ./examples/cg -n 1000
package main

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/examples/internal/demo"
)

// matrix is in compressed sparse rows: row i has the entries from starts[i] to starts[i+1].
type matrix struct {
	starts, columns []int32
	values          []float64
}

func (m *matrix) rowTimes(i int, x []float64) (sum float64) {
	for j := m.starts[i]; j < m.starts[i+1]; j++ {
		sum += m.values[j] * x[m.columns[j]]
	}
	return sum
}

// poisson is the Laplacian of an n by n grid whose edges are held at 0.
func poisson(n int) *matrix {
	m := &matrix{starts: []int32{0}}
	for i := range n * n {
		entry := func(present bool, column int, value float64) {
			if present {
				m.columns, m.values = append(m.columns, int32(column)), append(m.values, value)
			}
		}
		entry(i >= n, i-n, -1)
		entry(i%n > 0, i-1, -1)
		entry(true, i, 4)
		entry(i%n < n-1, i+1, -1)
		entry(i < n*n-n, i+n, -1)
		m.starts = append(m.starts, int32(len(m.values)))
	}
	return m
}

type solver struct {
	a           *matrix
	x, r, p, ap []float64 // the solution, the residual, the direction, and a times it
	// Scalars are slices of one element, so that they can live on the device.
	rr, rrNext, pap []float64
}

// ratio is 0 once the solution is exact, which the host may not know yet.
func ratio(a, b []float64) float64 {
	if b[0] == 0 {
		return 0
	}
	return a[0] / b[0]
}

// iterate submits one iteration. Each sum also updates the vectors that it reads.
func (s *solver) iterate(q *sickle.Queue) error {
	n := len(s.x)
	err := cmp.Or(
		algo.SumInto(q, s.pap, n, func(i int) float64 {
			s.ap[i] = s.a.rowTimes(i, s.p)
			return s.p[i] * s.ap[i]
		}),
		algo.SumInto(q, s.rrNext, n, func(i int) float64 {
			step := ratio(s.rr, s.pap)
			s.x[i] += step * s.p[i]
			s.r[i] -= step * s.ap[i]
			return s.r[i] * s.r[i]
		}),
		q.For(n, func(i int) { s.p[i] = s.r[i] + ratio(s.rrNext, s.rr)*s.p[i] }),
	)
	s.rr, s.rrNext = s.rrNext, s.rr // safe: a launch reads its variables when it is submitted
	return err
}

// solve returns the x for which |b - a*x| is at most tolerance times |b|.
func solve(q *sickle.Queue, a *matrix, b []float64, tolerance float64) (x []float64, iterations int, err error) {
	vector := func(n int) []float64 { return make([]float64, n) }
	n := len(b)
	s := &solver{a, vector(n), vector(n), vector(n), vector(n), vector(1), vector(1), vector(1)}
	for i, v := range b {
		s.r[i], s.p[i] = v, v
		s.rr[0] += v * v
	}
	residual, goal := s.rr[0], s.rr[0]*tolerance*tolerance

	buffer, err := sickle.NewBuffer(s)
	if err != nil {
		return nil, 0, err
	}
	defer buffer.Close()

	const checkEvery = 20
	progress := demo.Progress(100)
	for residual > goal {
		if iterations > n {
			return nil, iterations, fmt.Errorf("no solution after %d iterations", iterations)
		}
		if err := q.Batch(func() (err error) {
			for k := 0; k < checkEvery && err == nil; k++ {
				err = s.iterate(q)
			}
			return err
		}); err != nil {
			return nil, iterations, err
		}
		iterations += checkEvery
		if err := buffer.View(func() { residual = s.rr[0] }, s.rr); err != nil {
			return nil, iterations, err
		}
		// The residual falls by about the same factor in each iteration.
		left := math.Log(residual/goal) / -math.Log(tolerance*tolerance)
		progress(int(100 - 100*min(max(left, 0), 1)))
	}
	return s.x, iterations, buffer.Close()
}

// problem returns a system and the solution that it was made from.
func problem(n int) (a *matrix, b, x []float64) {
	a, b, x = poisson(n), make([]float64, n*n), make([]float64, n*n)
	for i := range x {
		x[i] = math.Sin(float64(i%n)/7) + float64(i/n)/float64(n)
	}
	for i := range b {
		b[i] = a.rowTimes(i, x)
	}
	return a, b, x
}

func largestError(got, want []float64) (worst float64) {
	for i := range want {
		worst = max(worst, math.Abs(got[i]-want[i]))
	}
	return worst
}

func main() {
	n := demo.Int("n", 300, 1, 1<<13, "the side of the grid, which has n*n unknowns")
	demo.Main(func(q *sickle.Queue) error {
		a, b, want := problem(*n)
		start := time.Now()
		x, iterations, err := solve(q, a, b, 1e-10)
		if err != nil {
			return err
		}
		fmt.Printf("%d unknowns, %d iterations, %v; the largest error is %.1e\n", len(x), iterations, demo.Since(start), largestError(x, want))
		return nil
	})
}
