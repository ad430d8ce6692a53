//go:build unix

// Mpi spreads heat through a square plate, with the rows split over MPI ranks
// and one device for each. It calls Open MPI with no cgo. Any number of ranks
// gives the same plate, bit for bit.
//
//	sickle build -o heat . && mpirun -np 2 ./heat -n 4096 -steps 1000
package main

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/sickle/sickle"
)

var (
	side  = flag.Int("n", 1024, "cells along a side of the plate")
	steps = flag.Int("steps", 500, "time steps")
)

func init() { runtime.LockOSThread() } // MPI is called from the main thread alone

func main() {
	log.SetFlags(0)
	flag.Parse()
	w, err := openWorld()
	if err != nil {
		log.Fatal(err)
	}
	if err = run(w, *side, *steps); err != nil {
		log.Printf("rank %d: %v", w.rank, err)
	}
	w.close(err != nil)
}

// largestSide keeps the plate's cells within MPI's 32-bit counts.
const largestSide = 46340

func run(w *world, n, steps int) error {
	if n < w.size || n > largestSide || steps < 0 {
		return fmt.Errorf("-n must be from %d to %d, and -steps not negative", w.size, largestSide)
	}
	q, err := openQueue()
	if err != nil {
		return err
	}
	firstRow := func(rank int) int { return rank * n / w.size }
	first, end := firstRow(w.rank), firstRow(w.rank+1)
	fmt.Printf("rank %d: rows %d to %d on %s\n", w.rank, first, end-1, q.Device().ID())
	part, err := simulate(q, w, n, first, end-first, steps)
	if err := errors.Join(err, q.Close()); err != nil {
		return err
	}
	if plate := w.gather(part, func(rank int) int { return n * (firstRow(rank+1) - firstRow(rank)) }); plate != nil {
		fmt.Println(summary(plate))
	}
	return nil
}

// openQueue deals the devices of the best back end out to the ranks on this machine.
func openQueue() (*sickle.Queue, error) {
	q, err := sickle.NewQueue()
	if err != nil {
		return nil, err
	}
	backend, _, _ := strings.Cut(q.Device().ID(), ":")
	local, _ := strconv.Atoi(os.Getenv("OMPI_COMM_WORLD_LOCAL_RANK")) // 0 without mpirun
	if local == 0 || strings.Contains(os.Getenv("SICKLE_DEVICE"), ":") {
		return q, nil
	}
	alike := slices.DeleteFunc(sickle.Devices(), func(d *sickle.Device) bool {
		return d.ID() != backend && !strings.HasPrefix(d.ID(), backend+":")
	})
	if err := q.Close(); err != nil {
		return nil, err
	}
	return sickle.NewQueue(sickle.On(alike[local%len(alike)].ID()))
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
