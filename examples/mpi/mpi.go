//go:build unix

package main

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
)

// From Open MPI's mpi.h.
const (
	nobody         = -2 // MPI_PROC_NULL
	threadFunneled = 1
)

// world is MPI_COMM_WORLD. Only the thread that opened it may use it. MPI itself
// ends the job when a call fails.
type world struct {
	rank, size  int
	comm, float uintptr

	sendrecv, gatherv, abort, finalize uintptr
}

func openWorld() (*world, error) {
	// Open MPI's own plugins need its symbols to be global.
	library, err := purego.Dlopen("libmpi.so.40", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("this program needs Open MPI: %w", err)
	}
	symbol := func(name string) uintptr {
		addr, missing := purego.Dlsym(library, name)
		err = errors.Join(err, missing)
		return addr
	}
	w := &world{
		comm: symbol("ompi_mpi_comm_world"), float: symbol("ompi_mpi_float"),
		sendrecv: symbol("MPI_Sendrecv"), gatherv: symbol("MPI_Gatherv"), abort: symbol("MPI_Abort"), finalize: symbol("MPI_Finalize"),
	}
	start, getRank, getSize := symbol("MPI_Init_thread"), symbol("MPI_Comm_rank"), symbol("MPI_Comm_size")
	if err != nil {
		return nil, err
	}
	var provided, rank, size int32
	purego.SyscallN(start, 0, 0, threadFunneled, uintptr(unsafe.Pointer(&provided)))
	purego.SyscallN(getRank, w.comm, uintptr(unsafe.Pointer(&rank)))
	purego.SyscallN(getSize, w.comm, uintptr(unsafe.Pointer(&size)))
	w.rank, w.size = int(rank), int(size)
	return w, nil
}

// neighbour is the rank that many places on, or nobody.
func (w *world) neighbour(step int) int {
	if rank := w.rank + step; 0 <= rank && rank < w.size {
		return rank
	}
	return nobody
}

// shift sends out to the neighbour a step on, and fills in from the one a step back.
func (w *world) shift(step int, out, in []float32) {
	purego.SyscallN(w.sendrecv,
		uintptr(unsafe.Pointer(&out[0])), uintptr(len(out)), w.float, uintptr(w.neighbour(step)), 0,
		uintptr(unsafe.Pointer(&in[0])), uintptr(len(in)), w.float, uintptr(w.neighbour(-step)), 0, w.comm, 0)
}

// gather returns the ranks' parts one after another on rank 0, and nil on the others.
func (w *world) gather(part []float32, length func(rank int) int) (all []float32) {
	counts, starts, total := make([]int32, w.size), make([]int32, w.size), 0
	for rank := range w.size {
		counts[rank], starts[rank] = int32(length(rank)), int32(total)
		total += length(rank)
	}
	if w.rank == 0 {
		all = make([]float32, total)
	}
	purego.SyscallN(w.gatherv, uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), w.float, uintptr(unsafe.Pointer(unsafe.SliceData(all))),
		uintptr(unsafe.Pointer(&counts[0])), uintptr(unsafe.Pointer(&starts[0])), w.float, 0, w.comm)
	return all
}

// close leaves the job. After a failure it ends the other ranks, which may be waiting for this one.
func (w *world) close(failed bool) {
	if failed {
		purego.SyscallN(w.abort, w.comm, 1)
	}
	purego.SyscallN(w.finalize)
}
