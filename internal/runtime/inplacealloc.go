package runtime

import (
	"fmt"
	"math/bits"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/limits"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// A device that works in place allocates Go's own memory, which the race detector sees. But Go
// ends the program if the system refuses it any, and a cgroup kills one that passes its limit.

// inPlaceMemory is what those devices have allocated. Its lock comes before mu.
var inPlaceMemory struct {
	sync.Mutex
	bytes int64
}

// spareScratch keeps their scratch memory, by the bits of its length. Clearing new memory would cost as much as a filter.
var spareScratch [64]sync.Pool

func spareFor(bytes int64) *sync.Pool { return &spareScratch[bits.Len64(uint64(bytes))] }

const (
	// smallBytes is too little to be worth a look at all that the process uses.
	smallBytes = 1 << 20
	// headroom is the address space that Go needs to grow its heap once more.
	headroom = 128 << 20
)

func (a *allocation) makeInPlace(bytes int64) (unsafe.Pointer, error) {
	inPlaceMemory.Lock()
	defer inPlaceMemory.Unlock()
	total := a.device.info.MemoryBytes
	room := total - total/32 // Go asks for more than it needs
	if bytes > room-inPlaceMemory.bytes {
		return nil, a.device.outOfMemory(bytes)
	}
	if a.scratch {
		if spare, _ := spareFor(bytes).Get().(*capture.Span); spare != nil && spare.Bytes >= bytes {
			a.spare = spare
			inPlaceMemory.bytes += bytes
			return spare.Ptr, nil
		}
	}
	isSmall := bytes < smallBytes
	if !isSmall && !fitsBesideGo(bytes, room) {
		return nil, a.device.outOfMemory(bytes)
	}
	var p unsafe.Pointer
	if a.scratch && isSmall || !limits.MayRefuse(bytes+headroom) {
		p = spanOf(alignedBytes(bytes)).Ptr
		if a.scratch {
			a.spare = &capture.Span{Ptr: p, Bytes: bytes}
		}
	} else if err := a.mapPages(bytes); err != nil {
		return nil, fmt.Errorf("%w: no room for %d bytes on %s within the process's limits: %v",
			plugin.ErrOutOfMemory, bytes, a.device.id, err)
	} else {
		p = a.mapped
	}
	inPlaceMemory.bytes += bytes
	return p, nil
}

// mapPages takes memory from the system itself. Go's heap never gives addresses back.
func (a *allocation) mapPages(bytes int64) error {
	reserve, err := pages.Alloc(headroom)
	if err != nil {
		return err
	}
	defer pages.Free(reserve, headroom)
	a.mapped, err = pages.Alloc(bytes)
	return err
}

// fitsBesideGo reports whether there is room beside all that Go holds, if need be without its garbage.
func fitsBesideGo(bytes, room int64) bool {
	fits := func() bool {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		metrics.Read(samples)
		return bytes <= room-int64(samples[0].Value.Uint64()-samples[1].Value.Uint64())
	}
	if fits() {
		return true
	}
	debug.FreeOSMemory()
	return fits()
}

// freeInPlace releases memory that nothing uses any more.
func (a *allocation) freeInPlace(bytes int64) {
	switch {
	case a.spare != nil:
		spareFor(a.spare.Bytes).Put(a.spare)
	case a.mapped != nil:
		_ = pages.Free(a.mapped, bytes) // unmapping the whole of a mapping cannot fail
	}
	inPlaceMemory.Lock()
	defer inPlaceMemory.Unlock()
	inPlaceMemory.bytes -= bytes
}

// alignedBytes returns Go memory that starts on a cache line.
func alignedBytes(n int64) []byte {
	const line = 64
	b := make([]byte, n+line)
	return b[-addressOf(&b[0])%line:][:n]
}
