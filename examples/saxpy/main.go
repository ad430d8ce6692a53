// Saxpy is the smallest Sickle program: it computes y += a*x.
//
//	sickle run ./examples/saxpy
package main

import (
	"fmt"
	"log"

	"github.com/sickle/sickle"
)

func saxpy(q *sickle.Queue, a float32, x, y []float32) error {
	return q.For(len(y), func(i int) { y[i] += a * x[i] })
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	q, err := sickle.NewQueue()
	if err != nil {
		return err
	}
	defer q.Close()

	x, y := make([]float32, 1<<20), make([]float32, 1<<20)
	for i := range x {
		x[i], y[i] = float32(i), 1
	}
	if err := saxpy(q, 2, x, y); err != nil {
		return err
	}
	fmt.Printf("%s: y starts with %v\n", q.Device().ID(), y[:5])
	return nil
}
