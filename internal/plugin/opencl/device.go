package opencl

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
)

const alignment = 256

type device struct {
	id         uintptr
	platform   string
	vendor     vendor
	isIntelCPU bool  // the driver is Intel's runtime for CPUs
	largest    int64 // allocation, as the driver states it
	info       plugin.Info
	svm        int64  // its capabilities
	options    string // for building our kernels

	start   func() error // sets the next three, once
	context uintptr
	queue   uintptr // for the device's own work
	heap    heap

	// mu is held for reading while a command is submitted, and for writing while the heap changes.
	mu     sync.RWMutex
	pinned map[unsafe.Pointer]uintptr // the buffer behind each mirror
	used   int64
}

// heap is the memory that kernels can address.
type heap interface {
	// alloc returns an aligned address. The host can use it too, if shared is set.
	alloc(bytes int64, shared bool) (uint64, error)
	free(addr uint64) error
	write(queue uintptr, dst uint64, src unsafe.Pointer, bytes int64) error
	read(queue uintptr, dst unsafe.Pointer, src uint64, bytes int64) error
	copy(queue uintptr, dst, src uint64, bytes int64) error
	fill(queue uintptr, dst uint64, pattern []byte, bytes int64) error
	// expose lets a kernel's next launch reach the whole heap.
	expose(*kernel) error
}

func newDevice(id uintptr) *device {
	d := &device{id: id, pinned: map[unsafe.Pointer]uintptr{}}
	d.start = sync.OnceValue(func() (err error) {
		defer dynlib.GuardSignals()()
		if d.context, err = create(cl.createContext, 0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0); err != nil {
			return err
		}
		if d.queue, err = d.newQueue(); err != nil {
			return err
		}
		if d.usesArena() {
			d.heap = &arena{context: d.context, queue: d.queue, limit: uint64(d.info.MemoryBytes)}
		} else {
			// NVIDIA keeps SVM on the device anyway, and spends microseconds a launch on each allocation announced.
			unannounced := d.svm&deviceSVMFineGrainSystem != 0 || d.platform == "NVIDIA CUDA"
			heap := &svmHeap{context: d.context, unannounced: unannounced, largest: d.largest}
			if d.vendor == intelGPU {
				heap.largeFlags = memAllowUnrestrictedSizeIntel
			}
			d.heap = heap
		}
		return nil
	})
	return d
}

func (d *device) Info() *plugin.Info { return &d.info }
func (d *device) usesArena() bool    { return d.svm&deviceSVMCoarseGrainBuffer == 0 }
func (d *device) fineGrained() bool  { return !d.usesArena() && d.svm&deviceSVMFineGrainBuffer != 0 }
func (d *device) isPoCL() bool       { return d.platform == "Portable Computing Language" }
func (d *device) takesSPIRV() bool   { return d.info.Target.Ext == ".spv" }

// buildsAtLoad is for drivers that keep a cache of their own, and compile a binary once more when they load it.
func (d *device) buildsAtLoad() bool { return d.isPoCL() || d.platform == "Apple" }

func (d *device) newQueue() (uintptr, error) {
	return create(cl.createCommandQueue, d.context, d.id, queueProfilingEnable)
}

func (d *device) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	if kind == plugin.SharedMemory && !d.info.SharedAlloc {
		return plugin.Memory{}, fmt.Errorf("opencl: shared memory needs fine-grained SVM: %w", errors.ErrUnsupported)
	}
	if err := d.start(); err != nil {
		return plugin.Memory{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// Drivers allocate lazily, and would fail only at a later launch.
	if bytes > d.info.MemoryBytes-d.used {
		return plugin.Memory{}, fmt.Errorf("opencl: %d bytes asked for, %d left: %w",
			bytes, d.info.MemoryBytes-d.used, plugin.ErrOutOfMemory)
	}
	m := plugin.Memory{Kind: kind, Bytes: max(bytes, 1)}
	shared := kind != plugin.DeviceMemory && d.fineGrained()
	var err error
	if m.Addr, err = d.heap.alloc(m.Bytes, shared); err != nil {
		return plugin.Memory{}, err
	}
	switch {
	case shared:
		m.Host = dynlib.Pointer(uintptr(m.Addr))
	case kind == plugin.DeviceMemory:
		m.Host, err = pages.Reserve(m.Bytes)
	default:
		m.Host, err = d.mirror(m)
	}
	if err != nil {
		return plugin.Memory{}, errors.Join(err, d.heap.free(m.Addr))
	}
	d.used += m.Bytes
	return m, nil
}

// mirror returns pinned memory to stand for m on the host. It zeroes the
// device's side, so that what a kernel leaves alone does not read as a report.
func (d *device) mirror(m plugin.Memory) (unsafe.Pointer, error) {
	if err := d.heap.fill(d.queue, m.Addr, []byte{0}, m.Bytes); err != nil {
		return nil, err
	}
	buffer, err := create(cl.createBuffer, d.context, memReadWrite|memAllocHostPtr, uintptr(m.Bytes), 0)
	if err != nil {
		return nil, err
	}
	const blocking = 1
	host, err := create(cl.enqueueMapBuffer, d.queue, buffer, blocking, mapRead|mapWrite, 0, uintptr(m.Bytes), 0, 0, 0)
	if err != nil {
		return nil, errors.Join(err, quick(cl.releaseMemObject, buffer))
	}
	d.pinned[dynlib.Pointer(host)] = buffer
	return dynlib.Pointer(host), nil
}

func (d *device) Free(m plugin.Memory) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.freeMirror(m.Host); err != nil {
		return err
	}
	if err := d.heap.free(m.Addr); err != nil {
		return err
	}
	d.used -= m.Bytes
	if m.Kind == plugin.DeviceMemory {
		return pages.Free(m.Host, m.Bytes)
	}
	return nil
}

// freeMirror releases what [device.mirror] returned. Any other address has nothing to release.
func (d *device) freeMirror(host unsafe.Pointer) error {
	buffer, isMirror := d.pinned[host]
	if !isMirror {
		return nil
	}
	if err := quick(cl.enqueueUnmap, d.queue, buffer, uintptr(host), 0, 0, 0); err != nil {
		return err
	}
	// The host can no longer use the memory, even if these fail.
	delete(d.pinned, host)
	cl.flush.Quick(d.queue)
	cl.releaseMemObject.Quick(buffer)
	return nil
}
