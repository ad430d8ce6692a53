// Package mpi moves slices between the processes of an MPI job. It loads the
// system's Open MPI or MPICH, with no cgo.
//
//	w, err := mpi.Init()
//	...
//	q, err := w.NewQueue() // this rank's own GPU
//	...
//	err = mpi.AllReduce(w, q, total, partial, mpi.Sum)
//	...
//	err = w.Close()
//
// Slices may be any kind of memory, and their elements hold no pointers. A call comes after
// what q has been given, and before what it is given next, and waits for the other ranks.
//
// If the ranks' lengths or element types disagree, or a rank has no data because a kernel failed,
// each rank that was to receive gets an error that says so, and its slice stays as it was.
//
// Calls are safe from any goroutine. Messages from one rank to another arrive in order.
// All ranks must call [Broadcast], [Gather] and [AllReduce] in the same order.
package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// World is all the ranks of the job. Make it with [Init].
type World struct {
	lib             *library
	comm            uintptr // a copy of MPI_COMM_WORLD, so that other libraries' messages stay apart
	rank, size      int
	rankOnMachine   int
	takesPointersOf map[string]bool // by back end

	// A message is a header and then its pieces, which these keep together.
	sending, receiving []sync.Mutex // by rank
	collective         sync.Mutex

	open     sync.RWMutex // every call holds it for reading, and Close takes it for good
	closing  atomic.Bool
	finalize func() error
}

var (
	started   atomic.Bool
	errClosed = errors.New("mpi: the world is closed, or was not made by Init")
)

// Init joins the job that mpirun or srun has started. A program that is run by itself is a
// job of one rank. Init may succeed once in a process.
//
// It loads the library that goes with the launcher, or the file that SICKLE_MPI names.
func Init() (*World, error) {
	if started.Swap(true) {
		return nil, errors.New("mpi: Init has been called before")
	}
	w := new(World)
	joined, finish, finished := make(chan error), make(chan struct{}), make(chan error)
	go func() {
		// MPI must end on the thread that started it.
		goruntime.LockOSThread()
		err := w.join()
		joined <- err
		if err == nil {
			<-finish
			finished <- w.lib.call(w.lib.procs.finalize)
		}
	}()
	if err := <-joined; err != nil {
		started.Store(w.lib != nil) // MPI itself can be started only once
		return nil, fmt.Errorf("mpi: %w", err)
	}
	w.finalize = func() error {
		close(finish)
		return <-finished
	}
	return w, nil
}

func (w *World) join() (err error) {
	defer dynlib.GuardSignals()() // Open MPI and UCX install handlers for faults
	launcher := launcherOf(os.Getenv)
	if w.lib, err = load(launcher); err != nil {
		return err
	}
	var provided int32
	if err := w.lib.call(w.lib.procs.initThread, 0, 0, threadSerialized, uintptr(unsafe.Pointer(&provided))); err != nil {
		return err
	}
	if provided < threadSerialized {
		return fmt.Errorf("%s was built without MPI_THREAD_SERIALIZED, which goroutines need", w.lib.name)
	}
	if err := w.openCommunicator(); err != nil {
		return err
	}
	// Under another library's launcher, each process would take itself for the whole job.
	if size, err := strconv.Atoi(os.Getenv(launcher.sizeVariable)); err == nil && size != w.size {
		return fmt.Errorf("the launcher started %d ranks, but %s sees %d: set SICKLE_MPI to the launcher's own library",
			size, w.lib.name, w.size)
	}
	w.sending, w.receiving = make([]sync.Mutex, w.size), make([]sync.Mutex, w.size)
	w.takesPointersOf = w.lib.awareOf()
	return nil
}

func (w *World) openCommunicator() error {
	p, h := &w.lib.procs, &w.lib.handles
	var machine uintptr // MPICH fills only the low half of a handle
	var rank, size, rankOnMachine int32
	err := cmp.Or(
		w.lib.call(p.setErrhandler, h[commWorld], h[errorsReturn]),
		w.lib.call(p.commDup, h[commWorld], uintptr(unsafe.Pointer(&w.comm))),
		w.lib.call(p.commRank, h[commWorld], uintptr(unsafe.Pointer(&rank))),
		w.lib.call(p.commSize, h[commWorld], uintptr(unsafe.Pointer(&size))),
		w.lib.call(p.commSplitType, h[commWorld], h[commTypeShared], 0, h[infoNull], uintptr(unsafe.Pointer(&machine))),
	)
	if err == nil {
		err = w.lib.call(p.commRank, machine, uintptr(unsafe.Pointer(&rankOnMachine)))
	}
	w.rank, w.size, w.rankOnMachine = int(rank), int(size), int(rankOnMachine)
	return err
}

// Rank is this process's number, from 0.
func (w *World) Rank() int { return w.rank }

// Size is the number of ranks.
func (w *World) Size() int { return w.size }

// NewQueue is [sickle.NewQueue], but deals the devices of the best back end out to the ranks on this
// machine. If there are more ranks, they share. [sickle.On] overrides that, and so does a
// SICKLE_DEVICE that names one device by its number.
func (w *World) NewQueue(opts ...sickle.QueueOption) (*sickle.Queue, error) {
	if w.rankOnMachine == 0 || strings.Contains(os.Getenv("SICKLE_DEVICE"), ":") {
		return sickle.NewQueue(opts...)
	}
	q, err := sickle.NewQueue()
	if err != nil {
		return nil, err
	}
	best := q.Device()
	if err := q.Close(); err != nil {
		return nil, err
	}
	alike := slices.DeleteFunc(sickle.Devices(), func(d *sickle.Device) bool {
		info, want := opaque.Device(d).Info(), opaque.Device(best).Info()
		return backendOf(d) != backendOf(best) || info.Kind != want.Kind || info.Inexact() != want.Inexact()
	})
	own := sickle.On(alike[w.rankOnMachine%len(alike)].ID())
	return sickle.NewQueue(append([]sickle.QueueOption{own}, opts...)...)
}

func backendOf(d *sickle.Device) string {
	backend, _, _ := strings.Cut(d.ID(), ":")
	return backend
}

// Close waits for this rank's calls, and then for all ranks to call it.
//
// After an error that the other ranks do not share, exit without it. They may
// be waiting for this one, and the launcher then ends them.
func (w *World) Close() error {
	if w == nil || w.finalize == nil || w.closing.Swap(true) {
		return errClosed
	}
	w.open.Lock()
	if err := w.finalize(); err != nil {
		return fmt.Errorf("mpi: %w", err)
	}
	return nil
}
