package main

// #include <stdbool.h>
// #include <stdint.h>
// #include <stdlib.h>
// #include <signal.h>
//
// // Go's handler would add a dump of every goroutine.
// static void abort_plainly(void) { signal(SIGABRT, SIG_DFL); abort(); }
import "C"

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/interop/mgpu"
)

func check(call string, err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "sickle-mgpu: %s: %v\n", call, err)
		C.abort_plainly()
	}
}

var device = sync.OnceValue(func() *mgpu.Runtime {
	r, err := mgpu.Open()
	check("opening the device", err)
	return r
})

// table gives C a number for each live object. An object always gets the same one.
type table[T any] struct {
	mu      sync.Mutex
	last    C.uintptr_t
	objects map[C.uintptr_t]*T
	handles map[*T]C.uintptr_t
}

var (
	streams table[mgpu.Stream]
	modules table[mgpu.Module]
	kernels table[mgpu.Kernel]
)

func (t *table[T]) add(object *T) C.uintptr_t {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects == nil {
		t.objects, t.handles = map[C.uintptr_t]*T{}, map[*T]C.uintptr_t{}
	}
	if t.handles[object] == 0 {
		t.last++
		t.objects[t.last], t.handles[object] = object, t.last
	}
	return t.handles[object]
}

func (t *table[T]) get(call string, handle C.uintptr_t) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects[handle] == nil {
		check(call, errors.New("a handle is null, or no longer live"))
	}
	return t.objects[handle]
}

func (t *table[T]) remove(object *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.objects, t.handles[object])
	delete(t.handles, object)
}

func stream(call string, handle C.uintptr_t) *mgpu.Stream {
	if handle == 0 {
		return device().Null()
	}
	return streams.get(call, handle)
}

//export mgpuStreamCreate
func mgpuStreamCreate() C.uintptr_t {
	s, err := device().NewStream()
	check("mgpuStreamCreate", err)
	return streams.add(s)
}

//export mgpuStreamDestroy
func mgpuStreamDestroy(handle C.uintptr_t) {
	if handle != 0 {
		s := streams.get("mgpuStreamDestroy", handle)
		streams.remove(s)
		check("mgpuStreamDestroy", s.Destroy())
	}
}

//export mgpuStreamSynchronize
func mgpuStreamSynchronize(handle C.uintptr_t) {
	check("mgpuStreamSynchronize", stream("mgpuStreamSynchronize", handle).Synchronize())
}

//export mgpuMemAlloc
func mgpuMemAlloc(bytes C.uint64_t, stream C.uintptr_t, isShared C.bool) C.uintptr_t {
	addr, err := device().Alloc(uint64(bytes), bool(isShared))
	check("mgpuMemAlloc", err)
	return C.uintptr_t(addr)
}

//export mgpuMemFree
func mgpuMemFree(addr, stream C.uintptr_t) { check("mgpuMemFree", device().Free(uint64(addr))) }

//export mgpuMemcpy
func mgpuMemcpy(dst, src C.uintptr_t, bytes C.size_t, handle C.uintptr_t) {
	check("mgpuMemcpy", stream("mgpuMemcpy", handle).Copy(uint64(dst), uint64(src), uint64(bytes)))
}

//export mgpuModuleLoad
func mgpuModuleLoad(data unsafe.Pointer, bytes C.size_t) C.uintptr_t {
	m, err := device().Load(unsafe.Slice((*byte)(data), bytes))
	check("mgpuModuleLoad", err)
	return modules.add(m)
}

//export mgpuModuleUnload
func mgpuModuleUnload(handle C.uintptr_t) {
	m := modules.get("mgpuModuleUnload", handle)
	modules.remove(m)
	unload("mgpuModuleUnload", m)
}

func unload(call string, m *mgpu.Module) {
	for _, k := range m.Kernels() {
		kernels.remove(k)
	}
	check(call, m.Unload())
}

//export mgpuModuleGetFunction
func mgpuModuleGetFunction(handle C.uintptr_t, name *C.char) C.uintptr_t {
	k, err := modules.get("mgpuModuleGetFunction", handle).Kernel(C.GoString(name))
	check("mgpuModuleGetFunction", err)
	return kernels.add(k)
}

//export mgpuLaunchKernel
func mgpuLaunchKernel(kernel C.uintptr_t, gridX, gridY, gridZ, blockX, blockY, blockZ C.size_t, sharedBytes C.int32_t,
	handle C.uintptr_t, params, extra *unsafe.Pointer, count C.size_t) {
	const call = "mgpuLaunchKernel"
	groups, size := [3]int{int(gridX), int(gridY), int(gridZ)}, [3]int{int(blockX), int(blockY), int(blockZ)}
	s, k := stream(call, handle), kernels.get(call, kernel)
	check(call, s.Launch(k, groups, size, int(sharedBytes), unsafe.Slice(params, count)))
}
