package sickle

import (
	"fmt"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

// MemoryKind says where [Alloc] puts memory.
type MemoryKind int

const (
	// DeviceMemory is the device's own. Touching it from the host may crash the program.
	DeviceMemory = MemoryKind(plugin.DeviceMemory)
	// HostMemory is pinned in the host, and kernels reach it over the bus.
	HostMemory = MemoryKind(plugin.HostMemory)
	// SharedMemory is moved by the driver to whichever side touches it.
	SharedMemory = MemoryKind(plugin.SharedMemory)
)

// AllocOption is an option of [Alloc]. There are none yet.
type AllocOption struct{ _ struct{} }

// Alloc returns n zeroed elements of a pointer-free type, which any queue of q's
// device uses in place. The host may touch [HostMemory] and [SharedMemory] after
// [Queue.Wait]. The garbage collector does not release the memory: call [Free].
func Alloc[T any](q *Queue, kind MemoryKind, n int, opts ...AllocOption) ([]T, error) {
	if kind < DeviceMemory || kind > SharedMemory {
		return nil, fmt.Errorf("sickle: Alloc: unknown MemoryKind %d", kind)
	}
	return runtime.Alloc[T](q.impl(), plugin.MemoryKind(kind), n)
}

// Free releases a slice that [Alloc] returned, once submitted work is done with it.
func Free[T any](q *Queue, s []T) error { return runtime.Free(q.impl(), s) }

// Copy copies src to dst, in q's order. They may be any kinds of memory and may
// overlap. Their lengths must be equal.
func Copy[T any](q *Queue, dst, src []T) error { return runtime.Copy(q.impl(), dst, src) }

// Fill sets every element of dst, which may be any kind of memory, to v, in q's order.
func Fill[T any](q *Queue, dst []T, v T) error { return runtime.Fill(q.impl(), dst, v) }
