// Mpi spreads heat through a square plate, with the rows split over MPI ranks
// and one device for each. Any number of ranks gives the same plate, bit for bit.
//
//	sickle build -o heat ./examples/mpi && mpirun -np 2 ./heat -n 4096 -steps 1000
package main

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/sickle/sickle/mpi"
)

var (
	side  = flag.Int("n", 1024, "cells along a side of the plate")
	steps = flag.Int("steps", 500, "time steps")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	w, err := mpi.Init()
	if err != nil {
		log.Fatal(err)
	}
	if err := run(w, *side, *steps); err != nil {
		log.Fatal(err) // the launcher then ends the other ranks
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
}

// largestSide keeps the plate, which rank 0 gathers, within 4 GiB.
const largestSide = 1 << 15

func run(w *mpi.World, n, steps int) (err error) {
	if n < w.Size() || n > largestSide || steps < 0 {
		return fmt.Errorf("-n must be from %d to %d, and -steps not negative", w.Size(), largestSide)
	}
	q, err := w.NewQueue()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, q.Close()) }()
	first, end := w.Rank()*n/w.Size(), (w.Rank()+1)*n/w.Size()
	fmt.Printf("rank %d: rows %d to %d on %s\n", w.Rank(), first, end-1, q.Device().ID())
	part, err := simulate(q, w, n, first, end-first, steps)
	if err != nil {
		return err
	}
	if w.Rank() != 0 {
		return mpi.Gather(w, q, nil, part, 0)
	}
	plate := make([]float32, n*n)
	if err := mpi.Gather(w, q, plate, part, 0); err != nil {
		return err
	}
	fmt.Println(summary(plate))
	return nil
}

func summary(plate []float32) string {
	var heat float64
	for _, t := range plate {
		heat += float64(t)
	}
	digest := sha256.New()
	binary.Write(digest, binary.LittleEndian, plate) // a hash never fails
	return fmt.Sprintf("heat %.6g, SHA-256 %x", heat, digest.Sum(nil))
}
