package runtime

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// Alloc returns zeroed memory that the queue's device uses in place.
func Alloc[T any](q *Queue, kind plugin.MemoryKind, n int) ([]T, error) {
	s, err := allocate[T](endless, q, allocation{kind: kind}, n)
	span := spanOf(s)
	if span.Bytes == 0 || q.device.info.InPlace {
		return s, err
	}
	if kind != plugin.DeviceMemory {
		clear(s)
	} else if err := Fill(context.Background(), q, bytesAt(span.Ptr, span.Bytes), 0); err != nil {
		return nil, errors.Join(err, freeAllocation(q.device, span))
	}
	return s, nil
}

// Scratch returns device memory with unspecified contents, for [FreeScratch] to release.
// ctx ends its wait for room.
func Scratch[T any](ctx context.Context, q *Queue, n int) ([]T, error) {
	return allocate[T](endable(ctx), q, allocation{kind: plugin.DeviceMemory, scratch: true}, n)
}

// Allocates reports whether Alloc takes that kind.
func (d *Device) Allocates(kind plugin.MemoryKind) bool {
	switch {
	case d.info.InPlace:
		return true
	case kind == plugin.HostMemory:
		return d.info.HostAlloc
	case kind == plugin.SharedMemory:
		return d.info.SharedAlloc
	}
	return true
}

func (d *Device) lacksMemory(kind plugin.MemoryKind) error {
	name := [...]string{plugin.HostMemory: "HostMemory", plugin.SharedMemory: "SharedMemory"}[kind]
	err := fmt.Errorf("sickle: Alloc: %s has no %s: %w", d.id, name, errors.ErrUnsupported)
	return d.recommend(err, func(d *Device) bool { return d.Allocates(kind) })
}

func allocate[T any](ctx context.Context, q *Queue, a allocation, n int) ([]T, error) {
	if err := q.enter(); err != nil {
		return nil, err
	}
	defer q.leave()
	t, d := reflect.TypeFor[T](), q.device
	over, bytes := bits.Mul64(uint64(n), uint64(t.Size()))
	switch {
	case !pointerFree(t):
		return nil, fmt.Errorf("sickle: Alloc: the element type %v holds pointers", t)
	case n < 0:
		return nil, fmt.Errorf("sickle: Alloc: the length %d is negative", n)
	case !d.Allocates(a.kind):
		return nil, d.lacksMemory(a.kind)
	case over != 0 || bytes > math.MaxInt64:
		return nil, fmt.Errorf("%w: no room for %d elements of %d bytes on %s, which has %d bytes in all",
			plugin.ErrOutOfMemory, n, t.Size(), d.id, d.info.MemoryBytes)
	case bytes == 0:
		return make([]T, n), nil
	}
	a.device = d
	p, err := a.make(ctx, int64(bytes))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(p), n), nil
}

func (a *allocation) make(ctx context.Context, bytes int64) (p unsafe.Pointer, err error) {
	if a.device.info.InPlace {
		if p, err = a.makeInPlace(bytes); err != nil {
			// Deferred launches may be all that holds some memory.
			if err = deferredInPlace().awaitUnless(ctx); err == nil {
				p, err = a.makeInPlace(bytes)
			}
		}
	} else {
		a.chunk, err = a.device.allocUnless(ctx, a.kind, bytes)
		p = a.chunk.host
	}
	if err == nil {
		a.register(p, bytes)
	}
	return p, err
}

func (a *allocation) register(p unsafe.Pointer, bytes int64) {
	e := extentOf(capture.Span{Ptr: p, Bytes: bytes})
	mu.Lock()
	defer mu.Unlock()
	if !a.device.info.InPlace {
		allocsOffHost++
	}
	if !a.scratch {
		a.device.bytesInUse.Add(bytes)
	}
	register([]*entry{{extent: e, block: &block{extent: e, ptr: p, alloc: a, refs: 1}}}, nil)
}

// Free releases an allocation once submitted work is done with it. It also
// works on a lost device.
func Free[T any](q *Queue, s []T) error {
	if err := q.enter(); err == nil {
		defer q.leave()
	} else if !errors.Is(err, plugin.ErrDeviceLost) {
		return err
	}
	if span := spanOf(s); span.Bytes > 0 {
		return freeAllocation(q.device, span)
	}
	if cap(s) > len(s) && unsafe.Sizeof(*new(T)) > 0 {
		return errNotAllocated
	}
	return nil // as Alloc returns for no elements
}

// FreeScratch is [Free] for what [Scratch] returned. It works even if the queue has been closed meanwhile.
func FreeScratch[T any](q *Queue, s []T) error {
	if span := spanOf(s); span.Bytes > 0 {
		return freeAllocation(q.device, span)
	}
	return nil
}

var errNotAllocated = errors.New("sickle: Free: the slice is not a live allocation, as Alloc returned it")

func freeAllocation(d *Device, span capture.Span) error {
	e := extentOf(span)
	t := &turn{writes: set{e}, passesLent: true}
	t.take() // cannot fail, since it passes those that are lent
	defer t.end()

	mu.Lock()
	found := registry.Load().first(e)
	if found == nil || found.extent != e || found.block.alloc == nil {
		mu.Unlock()
		return errNotAllocated
	}
	b := found.block
	if b.alloc.device != d {
		mu.Unlock()
		return fmt.Errorf("sickle: Free: the memory was allocated on %s, not %s", b.alloc.device.id, d.id)
	}
	var users points
	(&access{extent: e, block: b, write: true}).conflicts(&users, nil)
	register(nil, []*entry{found})
	if !b.alloc.scratch {
		d.bytesInUse.Add(-e.bytes())
	}
	var unused garbage
	b.unref(&unused)
	mu.Unlock()

	unused.free()
	for _, p := range users {
		d.willRelease(p, e.bytes())
	}
	return nil
}
