// Cublas runs a Go kernel, cuBLAS's sgemm and another Go kernel on one buffer,
// with no cgo and no copy between them. It computes a layer of a neural
// network, relu(A·B), and needs an NVIDIA GPU and the cuBLAS library.
//
//	sickle run ./examples/cublas -n 4096
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
)

var size = demo.Int("n", 2048, 1, 1<<15, "the side of the matrices")

func main() { demo.Main(run) }

func run(q *sickle.Queue) (err error) {
	n := *size
	blas, err := openBLAS(q)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, blas.close()) }()

	start := time.Now()
	c, err := layer(q, blas, n)
	if err != nil {
		return err
	}
	stats := q.Stats()
	fmt.Printf("%d×%d in %v: %d bytes sent, %d fetched\n", n, n, demo.Since(start), stats.BytesToDevice, stats.BytesToHost)
	for _, row := range []int{0, n / 2, n - 1} {
		if err := check(c, n, row); err != nil {
			return err
		}
	}
	fmt.Println("three rows agree with plain Go")
	return nil
}

// The inputs are small integers, so that every sum is exact.
func input(row, col int) float32  { return float32((row+2*col)%7 - 3) }
func weight(row, col int) float32 { return float32((3*row+col)%5 - 2) }

func layer(q *sickle.Queue, blas *blas, n int) ([]float32, error) {
	a, b, c := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
	buffer, err := sickle.NewBuffer(a, b, c)
	if err != nil {
		return nil, err
	}
	defer buffer.Discard()

	if err := q.For2(n, n, func(col, row int) { a[row*n+col], b[row*n+col] = input(row, col), weight(row, col) }); err != nil {
		return nil, err
	}
	if err := blas.multiply(c, a, b, n); err != nil {
		return nil, err
	}
	if err := q.For(len(c), func(i int) { c[i] = max(c[i], 0) }); err != nil {
		return nil, err
	}
	result := make([]float32, len(c))
	return result, sickle.Copy(q, result, c)
}

func check(c []float32, n, row int) error {
	for col := range n {
		var sum float32
		for k := range n {
			sum += input(row, k) * weight(k, col)
		}
		if got := c[row*n+col]; got != max(sum, 0) {
			return fmt.Errorf("element (%d, %d) is %v, not %v", row, col, got, max(sum, 0))
		}
	}
	return nil
}
