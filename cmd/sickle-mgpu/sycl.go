package main

// #include <stdint.h>
// #include <stdlib.h>
//
// void note_exit(void);
// int is_exiting(void);
import "C"

import (
	"fmt"
	"os"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/interop/mgpu"
)

var registry mgpu.Registry

// The wrapper's earlier form passes no size, which is then not read.
//
//export __sycl_register_lib
func __sycl_register_lib(binary unsafe.Pointer, size C.size_t) {
	registry.Register(binary, uintptr(size))
}

//export __sycl_unregister_lib
func __sycl_unregister_lib(binary unsafe.Pointer) {
	// At exit the driver's own destructors have run by now, and the system takes back all that it had.
	if m := registry.Unregister(binary); m != nil && C.is_exiting() == 0 {
		unload("__sycl_unregister_lib", m)
	}
}

var (
	names    sync.Map // a C string for each name that has been listed, which stays valid
	noteExit sync.Once
)

//export sickleSYCLKernelName
func sickleSYCLKernelName(index C.size_t) *C.char {
	all := registry.Names()
	if index >= C.size_t(len(all)) {
		return nil
	}
	name, _ := names.LoadOrStore(all[index], sync.OnceValue(func() *C.char { return C.CString(all[index]) }))
	return name.(func() *C.char)()
}

//export sickleSYCLGetKernel
func sickleSYCLGetKernel(name *C.char) C.uintptr_t {
	k, err := registry.Kernel(device(), C.GoString(name))
	noteExit.Do(func() { C.note_exit() })
	if err != nil {
		fmt.Fprintf(os.Stderr, "sickle-mgpu: sickleSYCLGetKernel: %v\n", err)
		return 0
	}
	return kernels.add(k)
}
