package opencl

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

// svmHeap is shared virtual memory.
type svmHeap struct {
	context     uintptr
	largest     int64 // allocation, unless it has largeFlags
	largeFlags  uintptr
	unannounced bool      // kernels reach allocations that they were not told of
	live        []uintptr // as the driver gave them, before alignment
	generation  uint64    // counts changes to live
}

func alignUp(n uint64) uint64 { return (n + alignment - 1) &^ (alignment - 1) }

func (h *svmHeap) alloc(bytes int64, shared bool) (uint64, error) {
	var flags uintptr = memReadWrite
	if shared {
		flags |= memSVMFineGrainBuffer
	}
	isLarge := bytes+alignment > h.largest
	if isLarge {
		flags |= h.largeFlags
	}
	base := cl.svmAlloc.Quick(h.context, flags, uintptr(bytes+alignment), 0)
	if base == 0 && isLarge && h.largeFlags == 0 {
		return 0, fmt.Errorf("opencl: %d bytes pass the device's largest allocation, %d: %w",
			bytes, h.largest, plugin.ErrOutOfMemory)
	}
	if base == 0 {
		return 0, fmt.Errorf("opencl: clSVMAlloc of %d bytes: %w", bytes, plugin.ErrOutOfMemory)
	}
	h.live = append(h.live, base)
	h.generation++
	return alignUp(uint64(base)), nil
}

func (h *svmHeap) free(addr uint64) error {
	i := slices.IndexFunc(h.live, func(base uintptr) bool { return alignUp(uint64(base)) == addr })
	if i < 0 {
		return fmt.Errorf("opencl: %#x is not an allocation", addr)
	}
	cl.svmFree.Quick(h.context, h.live[i])
	h.live = slices.Delete(h.live, i, i+1)
	h.generation++
	return nil
}

func (h *svmHeap) write(queue uintptr, dst uint64, src unsafe.Pointer, bytes int64) error {
	return h.copy(queue, dst, uint64(uintptr(src)), bytes)
}

func (h *svmHeap) read(queue uintptr, dst unsafe.Pointer, src uint64, bytes int64) error {
	return h.copy(queue, uint64(uintptr(dst)), src, bytes)
}

func (h *svmHeap) copy(queue uintptr, dst, src uint64, bytes int64) error {
	if dst == src {
		return nil
	}
	return quick(cl.enqueueSVMMemcpy, queue, 0, uintptr(dst), uintptr(src), uintptr(bytes), 0, 0, 0)
}

func (h *svmHeap) fill(queue uintptr, dst uint64, pattern []byte, bytes int64) error {
	return call(cl.enqueueSVMMemFill, queue, uintptr(dst), uintptr(unsafe.Pointer(&pattern[0])),
		uintptr(len(pattern)), uintptr(bytes), 0, 0, 0)
}

// expose announces every allocation, since a kernel may load any address from memory.
func (h *svmHeap) expose(k *kernel) error {
	if h.unannounced || k.exposed == h.generation || len(h.live) == 0 {
		return nil
	}
	err := quick(cl.setKernelExecInfo, k.handle, kernelExecInfoSVMPtrs,
		uintptr(8*len(h.live)), uintptr(unsafe.Pointer(&h.live[0])))
	if err == nil {
		k.exposed = h.generation
	}
	return err
}
