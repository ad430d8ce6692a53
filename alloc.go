package sickle

import (
	"context"
	"fmt"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

// MemoryKind says where [Alloc] puts memory.
type MemoryKind int

// The kinds of memory. Every device has DeviceMemory, and the others are an [Aspect] each.
const (
	// DeviceMemory is the device's own. Touching it from the host may crash the program.
	DeviceMemory MemoryKind = iota
	// HostMemory is pinned in the host, and kernels reach it over the bus.
	HostMemory
	// SharedMemory is moved by the driver to whichever side touches it.
	SharedMemory
)

var memoryKinds = map[MemoryKind]plugin.MemoryKind{
	DeviceMemory: plugin.DeviceMemory, HostMemory: plugin.HostMemory, SharedMemory: plugin.SharedMemory,
}

// AllocOption is an option of [Alloc]. There are none yet.
type AllocOption struct{ _ struct{} }

// Alloc returns n zeroed elements of a pointer-free type, which any queue of q's
// device uses in place. The host may touch [HostMemory] and [SharedMemory] after
// [Queue.Wait]. The garbage collector does not release the memory: call [Free].
// More than the device, or the process's own limits, can give is [ErrOutOfMemory].
//
// What a failed kernel wrote there, and whatever is computed from that, never passes for a
// result: the next call that brings it to the host returns the kernel's error, unless a [Fill]
// or a [Copy] has covered it. The host's own reads have only Wait's error to go by.
func Alloc[T any](q *Queue, kind MemoryKind, n int, opts ...AllocOption) ([]T, error) {
	known, ok := memoryKinds[kind]
	if !ok {
		return nil, fmt.Errorf("sickle: Alloc: unknown MemoryKind %d", kind)
	}
	return runtime.Alloc[T](q.impl(), known, n)
}

// Free releases a whole slice that [Alloc] returned, once submitted work is done
// with it. q is any queue of the same device. Any other slice is an error, as is
// a second Free.
func Free[T any](q *Queue, s []T) error { return runtime.Free(q.impl(), s) }

// Copy copies src to dst, in q's order. They may be any kinds of memory and may
// overlap. Their lengths must be equal.
func Copy[T any](q *Queue, dst, src []T) error {
	return runtime.Copy(context.Background(), q.impl(), dst, src)
}

// Fill sets every element of dst, which may be any kind of memory, to v, in q's order.
func Fill[T any](q *Queue, dst []T, v T) error {
	return runtime.Fill(context.Background(), q.impl(), dst, v)
}
