// Matmul multiplies two matrices a tile at a time. It shows groups, local
// memory and barriers, and a Buffer that keeps the matrices on the device.
// For a product itself, the plain loop is faster.
//
//	sickle run ./examples/matmul -n 2048
package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
)

type matrix struct {
	rows, cols int
	data       []float32
}

func newMatrix(rows, cols int) matrix { return matrix{rows, cols, make([]float32, rows*cols)} }

func randomMatrix(rows, cols int) matrix {
	m := newMatrix(rows, cols)
	for i := range m.data {
		m.data[i] = rand.Float32()
	}
	return m
}

// at is 0 beyond the matrix, so that tiles may hang over its edges.
func (m matrix) at(row, col int) float32 {
	if row < m.rows && col < m.cols {
		return m.data[row*m.cols+col]
	}
	return 0
}

const tile = 16

// multiply sets c to a times b. A group computes one tile of c. Its items load
// a tile of a and of b together, and so read each element once in place of 16 times.
func multiply(q *sickle.Queue, c, a, b matrix) error {
	tileA := sickle.NewLocal[[tile]float32](tile)
	tileB := sickle.NewLocal[[tile]float32](tile)
	groups := sickle.Size((c.cols+tile-1)/tile, (c.rows+tile-1)/tile)
	return q.ForGroups(groups, sickle.Size(tile, tile), func(it sickle.Item) {
		ta, tb := tileA.Slice(it), tileB.Slice(it)
		x, y := it.Local().X, it.Local().Y
		col, row := it.Global().X, it.Global().Y
		var sum float32
		for start := 0; start < a.cols; start += tile {
			ta[y][x] = a.at(row, start+x)
			tb[y][x] = b.at(start+y, col)
			it.Barrier()
			for k := range tile {
				sum += ta[y][k] * tb[k][x]
			}
			it.Barrier()
		}
		if row < c.rows && col < c.cols {
			c.data[row*c.cols+col] = sum
		}
	})
}

func run(q *sickle.Queue, n int) error {
	a, b, c := randomMatrix(n, n), randomMatrix(n, n), newMatrix(n, n)
	buffer, err := sickle.NewBuffer(&a, &b, &c)
	if err != nil {
		return err
	}
	defer buffer.Close()

	for _, round := range []string{"with compiling and copying", "again"} {
		start := time.Now()
		if err := multiply(q, c, a, b); err != nil {
			return err
		}
		if err := q.Wait(); err != nil {
			return err
		}
		flops := 2 * float64(n) * float64(n) * float64(n) / time.Since(start).Seconds()
		fmt.Printf("%s: %v, %.1f GFLOP/s\n", round, demo.Since(start), flops/1e9)
	}
	return buffer.View(func() { fmt.Printf("c[0][0] = %g\n", c.at(0, 0)) }, c.data[:1])
}

func main() {
	n := demo.Int("n", 512, 1, 1<<14, "the rows and columns of each matrix")
	demo.Main(func(q *sickle.Queue) error { return run(q, *n) })
}
