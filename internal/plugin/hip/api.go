package hip

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

func libraryNames() []string {
	if runtime.GOOS == "windows" {
		return []string{"amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"}
	}
	return []string{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so",
		filepath.Join(rocmLibraries(), "libamdhip64.so")}
}

// rocmLibraries is the folder in which AMD's packages for Linux leave them, often unknown to the loader.
func rocmLibraries() string {
	if root := os.Getenv("ROCM_PATH"); filepath.IsAbs(root) {
		return filepath.Join(root, "lib")
	}
	return "/opt/rocm/lib"
}

// api holds the HIP runtime's functions.
var api struct {
	library *dynlib.Library

	init, runtimeGetVersion, getErrorName, getDeviceCount, setDevice       dynlib.Proc
	deviceGetName, deviceTotalMem, deviceGetAttribute, getDeviceProperties dynlib.Proc

	malloc, mallocManaged, free, hostMalloc, hostFree, hostGetDevicePointer dynlib.Proc
	deviceCanAccessPeer, deviceEnablePeerAccess, memcpyPeerAsync            dynlib.Proc
	memcpyAsync, memsetD8Async, memsetD16Async, memsetD32Async              dynlib.Proc

	moduleLoadData, moduleUnload, moduleGetFunction, moduleLaunchKernel dynlib.Proc
	streamCreateWithFlags, streamDestroy, streamWaitEvent               dynlib.Proc

	eventCreateWithFlags, eventDestroy, eventRecord, eventQuery, eventSynchronize, eventElapsedTime dynlib.Proc
}

func loadLibrary() error {
	lib, err := dynlib.Open(libraryNames()...)
	if err != nil {
		return err
	}
	api.library = lib
	var renamed bool
	if api.getDeviceProperties, renamed = lib.Optional("hipGetDevicePropertiesR0600"); !renamed {
		api.getDeviceProperties = lib.Proc("hipGetDeviceProperties")
	}
	return lib.Bind(map[string]*dynlib.Proc{
		"hipInit":                   &api.init,
		"hipRuntimeGetVersion":      &api.runtimeGetVersion,
		"hipGetErrorName":           &api.getErrorName,
		"hipGetDeviceCount":         &api.getDeviceCount,
		"hipSetDevice":              &api.setDevice,
		"hipDeviceGetName":          &api.deviceGetName,
		"hipDeviceTotalMem":         &api.deviceTotalMem,
		"hipDeviceGetAttribute":     &api.deviceGetAttribute,
		"hipMalloc":                 &api.malloc,
		"hipMallocManaged":          &api.mallocManaged,
		"hipFree":                   &api.free,
		"hipHostMalloc":             &api.hostMalloc,
		"hipHostFree":               &api.hostFree,
		"hipHostGetDevicePointer":   &api.hostGetDevicePointer,
		"hipDeviceCanAccessPeer":    &api.deviceCanAccessPeer,
		"hipDeviceEnablePeerAccess": &api.deviceEnablePeerAccess,
		"hipMemcpyPeerAsync":        &api.memcpyPeerAsync,
		"hipMemcpyAsync":            &api.memcpyAsync,
		"hipMemsetD8Async":          &api.memsetD8Async,
		"hipMemsetD16Async":         &api.memsetD16Async,
		"hipMemsetD32Async":         &api.memsetD32Async,
		"hipModuleLoadData":         &api.moduleLoadData,
		"hipModuleUnload":           &api.moduleUnload,
		"hipModuleGetFunction":      &api.moduleGetFunction,
		"hipModuleLaunchKernel":     &api.moduleLaunchKernel,
		"hipStreamCreateWithFlags":  &api.streamCreateWithFlags,
		"hipStreamDestroy":          &api.streamDestroy,
		"hipStreamWaitEvent":        &api.streamWaitEvent,
		"hipEventCreateWithFlags":   &api.eventCreateWithFlags,
		"hipEventDestroy":           &api.eventDestroy,
		"hipEventRecord":            &api.eventRecord,
		"hipEventQuery":             &api.eventQuery,
		"hipEventSynchronize":       &api.eventSynchronize,
		"hipEventElapsedTime":       &api.eventElapsedTime,
	})
}

// status is a hipError_t.
type status int32

func (s status) Error() string {
	return fmt.Sprintf("%s (%d)", resultText(api.getErrorName, uintptr(s)), int32(s))
}

func resultText(p dynlib.Proc, code uintptr) string {
	return dynlib.GoString((*byte)(dynlib.Pointer(p.Quick(code))))
}

func (s status) Is(target error) bool {
	switch s {
	case errorOutOfMemory:
		return target == plugin.ErrOutOfMemory
	case errorDeinitialized, errorECCNotCorrectable, errorIllegalAddress, errorLaunchTimeOut, errorLaunchFailure:
		return target == plugin.ErrDeviceLost
	case errorNotSupported:
		return target == errors.ErrUnsupported
	}
	return false
}

func failure(p dynlib.Proc, result uintptr) error {
	if status(result) == 0 {
		return nil
	}
	return fmt.Errorf("hip: %s: %w", p.Name, status(result))
}

// call calls a function that needs no current device.
//
//go:uintptrescapes
func call(p dynlib.Proc, args ...uintptr) error { return failure(p, p.Quick(args...)) }

// quick makes the device current on the calling thread and calls a function
// there. Arguments point only into the heap.
func (d *device) quick(p dynlib.Proc, args ...uintptr) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := failure(api.setDevice, api.setDevice.Quick(d.ordinal)); err != nil {
		return err
	}
	return failure(p, p.Quick(args...))
}

// call is quick for arguments that point anywhere.
//
//go:uintptrescapes
func (d *device) call(p dynlib.Proc, args ...uintptr) error { return d.quick(p, args...) }
