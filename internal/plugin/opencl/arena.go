package opencl

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

// arena is the heap of a device with no shared virtual memory: one buffer, in
// which an address is an offset. It grows by moving to a larger one. OpenCL does
// not let two queues change a buffer at once, so all streams share the device's.
type arena struct {
	context, queue uintptr
	limit          uint64
	buffer         uintptr
	bytes          uint64
	taken          []span // in order
}

type span struct{ start, end uint64 }

const firstArenaBytes = 16 << 20

func (a *arena) alloc(bytes int64, _ bool) (uint64, error) {
	start, i := uint64(alignment), 0 // 0 is nil
	for ; i < len(a.taken) && start+uint64(bytes) > a.taken[i].start; i++ {
		start = alignUp(a.taken[i].end)
	}
	end := start + uint64(bytes)
	if err := a.grow(end); err != nil {
		return 0, err
	}
	a.taken = slices.Insert(a.taken, i, span{start, end})
	return start, nil
}

func (a *arena) grow(need uint64) error {
	if need <= a.bytes {
		return nil
	}
	if need > a.limit {
		return fmt.Errorf("opencl: the device's largest buffer has %d bytes: %w", a.limit, plugin.ErrOutOfMemory)
	}
	bytes := min(a.limit, max(need, 2*a.bytes, firstArenaBytes))
	buffer, err := create(cl.createBuffer, a.context, memReadWrite, uintptr(bytes), 0)
	if err != nil {
		return err
	}
	if len(a.taken) > 0 {
		if err := quick(cl.enqueueCopyBuffer, a.queue, a.buffer, buffer, 0, 0,
			uintptr(a.taken[len(a.taken)-1].end), 0, 0, 0); err != nil {
			return errors.Join(err, quick(cl.releaseMemObject, buffer))
		}
	}
	old := a.buffer
	a.buffer, a.bytes = buffer, bytes
	if old == 0 {
		return nil
	}
	return quick(cl.releaseMemObject, old) // the driver keeps it for the commands that use it
}

func (a *arena) free(addr uint64) error {
	i := slices.IndexFunc(a.taken, func(s span) bool { return s.start == addr })
	if i < 0 {
		return fmt.Errorf("opencl: %#x is not an allocation", addr)
	}
	a.taken = slices.Delete(a.taken, i, i+1)
	return nil
}

func (a *arena) write(queue uintptr, dst uint64, src unsafe.Pointer, bytes int64) error {
	return quick(cl.enqueueWriteBuffer, queue, a.buffer, 0, uintptr(dst), uintptr(bytes), uintptr(src), 0, 0, 0)
}

func (a *arena) read(queue uintptr, dst unsafe.Pointer, src uint64, bytes int64) error {
	return quick(cl.enqueueReadBuffer, queue, a.buffer, 0, uintptr(src), uintptr(bytes), uintptr(dst), 0, 0, 0)
}

func (a *arena) copy(queue uintptr, dst, src uint64, bytes int64) error {
	return quick(cl.enqueueCopyBuffer, queue, a.buffer, a.buffer, uintptr(src), uintptr(dst), uintptr(bytes), 0, 0, 0)
}

func (a *arena) fill(queue uintptr, dst uint64, pattern []byte, bytes int64) error {
	return call(cl.enqueueFillBuffer, queue, a.buffer, uintptr(unsafe.Pointer(&pattern[0])),
		uintptr(len(pattern)), uintptr(dst), uintptr(bytes), 0, 0, 0)
}

// expose passes the buffer after the kernel's own parameters.
func (a *arena) expose(k *kernel) error { return k.setArg(len(k.sig.Params), 8, uint64(a.buffer)) }
