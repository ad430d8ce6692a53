package opencl

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

var libraryNames = map[string][]string{
	"linux":   {"libOpenCL.so.1", "libOpenCL.so"},
	"darwin":  {"/System/Library/Frameworks/OpenCL.framework/OpenCL"},
	"windows": {"OpenCL.dll"},
}

// cl holds the loader's functions.
var cl struct {
	getPlatformIDs, getPlatformInfo, getDeviceIDs, getDeviceInfo, createContext dynlib.Proc

	createCommandQueue, releaseCommandQueue, flush, finish, enqueueMarker, enqueueBarrier dynlib.Proc
	waitForEvents, getEventInfo, getEventProfilingInfo, releaseEvent                      dynlib.Proc

	createBuffer, releaseMemObject, enqueueMapBuffer, enqueueUnmap                                         dynlib.Proc
	enqueueReadBuffer, enqueueWriteBuffer, enqueueCopyBuffer, enqueueFillBuffer                            dynlib.Proc
	createProgramWithSource, createProgramWithBinary, buildProgram, releaseProgram                         dynlib.Proc
	getProgramInfo, getProgramBuildInfo, getKernelArgInfo                                                  dynlib.Proc
	createKernel, releaseKernel, getKernelInfo, getKernelWorkGroupInfo, setKernelArg, enqueueNDRangeKernel dynlib.Proc

	// hasSVM and hasIL say whether the loader has the functions after them.
	hasSVM                                                                                            bool
	svmAlloc, svmFree, enqueueSVMMemcpy, enqueueSVMMemFill, setKernelExecInfo, setKernelArgSVMPointer dynlib.Proc
	hasIL                                                                                             bool
	createProgramWithIL                                                                               dynlib.Proc
}

func loadLibrary() error {
	names := libraryNames[runtime.GOOS]
	if names == nil {
		names = libraryNames["linux"]
	}
	lib, err := dynlib.Open(names...)
	if err != nil {
		return err
	}
	err = lib.Bind(map[string]*dynlib.Proc{
		"clGetPlatformIDs":             &cl.getPlatformIDs,
		"clGetPlatformInfo":            &cl.getPlatformInfo,
		"clGetDeviceIDs":               &cl.getDeviceIDs,
		"clGetDeviceInfo":              &cl.getDeviceInfo,
		"clCreateContext":              &cl.createContext,
		"clCreateCommandQueue":         &cl.createCommandQueue,
		"clReleaseCommandQueue":        &cl.releaseCommandQueue,
		"clFlush":                      &cl.flush,
		"clFinish":                     &cl.finish,
		"clEnqueueMarkerWithWaitList":  &cl.enqueueMarker,
		"clEnqueueBarrierWithWaitList": &cl.enqueueBarrier,
		"clWaitForEvents":              &cl.waitForEvents,
		"clGetEventInfo":               &cl.getEventInfo,
		"clGetEventProfilingInfo":      &cl.getEventProfilingInfo,
		"clReleaseEvent":               &cl.releaseEvent,
		"clCreateBuffer":               &cl.createBuffer,
		"clReleaseMemObject":           &cl.releaseMemObject,
		"clEnqueueMapBuffer":           &cl.enqueueMapBuffer,
		"clEnqueueUnmapMemObject":      &cl.enqueueUnmap,
		"clEnqueueReadBuffer":          &cl.enqueueReadBuffer,
		"clEnqueueWriteBuffer":         &cl.enqueueWriteBuffer,
		"clEnqueueCopyBuffer":          &cl.enqueueCopyBuffer,
		"clEnqueueFillBuffer":          &cl.enqueueFillBuffer,
		"clCreateProgramWithSource":    &cl.createProgramWithSource,
		"clCreateProgramWithBinary":    &cl.createProgramWithBinary,
		"clBuildProgram":               &cl.buildProgram,
		"clReleaseProgram":             &cl.releaseProgram,
		"clGetProgramInfo":             &cl.getProgramInfo,
		"clGetProgramBuildInfo":        &cl.getProgramBuildInfo,
		"clCreateKernel":               &cl.createKernel,
		"clReleaseKernel":              &cl.releaseKernel,
		"clGetKernelInfo":              &cl.getKernelInfo,
		"clGetKernelWorkGroupInfo":     &cl.getKernelWorkGroupInfo,
		"clGetKernelArgInfo":           &cl.getKernelArgInfo,
		"clSetKernelArg":               &cl.setKernelArg,
		"clEnqueueNDRangeKernel":       &cl.enqueueNDRangeKernel,
	})
	if err != nil {
		return err
	}
	cl.svmAlloc, cl.svmFree = lib.Proc("clSVMAlloc"), lib.Proc("clSVMFree")
	cl.enqueueSVMMemcpy, cl.enqueueSVMMemFill = lib.Proc("clEnqueueSVMMemcpy"), lib.Proc("clEnqueueSVMMemFill")
	cl.setKernelExecInfo, cl.setKernelArgSVMPointer = lib.Proc("clSetKernelExecInfo"), lib.Proc("clSetKernelArgSVMPointer")
	cl.hasSVM = lib.Err() == nil
	cl.createProgramWithIL, cl.hasIL = lib.Optional("clCreateProgramWithIL")
	return nil
}

// statusNames holds the name of each error, from -1 down. A dash stands for one that is left unnamed.
var statusNames = strings.Fields(`
	DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE OUT_OF_RESOURCES
	OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH IMAGE_FORMAT_NOT_SUPPORTED
	BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST - - - - -
	- - - - - - - - - - INVALID_VALUE INVALID_DEVICE_TYPE INVALID_PLATFORM INVALID_DEVICE INVALID_CONTEXT
	INVALID_QUEUE_PROPERTIES INVALID_COMMAND_QUEUE INVALID_HOST_PTR INVALID_MEM_OBJECT - - - INVALID_BINARY
	INVALID_BUILD_OPTIONS INVALID_PROGRAM INVALID_PROGRAM_EXECUTABLE INVALID_KERNEL_NAME INVALID_KERNEL_DEFINITION
	INVALID_KERNEL INVALID_ARG_INDEX INVALID_ARG_VALUE INVALID_ARG_SIZE INVALID_KERNEL_ARGS INVALID_WORK_DIMENSION
	INVALID_WORK_GROUP_SIZE INVALID_WORK_ITEM_SIZE INVALID_GLOBAL_OFFSET INVALID_EVENT_WAIT_LIST INVALID_EVENT
	INVALID_OPERATION - INVALID_BUFFER_SIZE - INVALID_GLOBAL_WORK_SIZE
`)

// status is an error code of OpenCL.
type status int32

func (s status) Error() string {
	if i := -int(s) - 1; 0 <= i && i < len(statusNames) && statusNames[i] != "-" {
		return "CL_" + statusNames[i]
	}
	return fmt.Sprintf("error %d", int32(s))
}

func (s status) Is(target error) bool {
	switch s {
	case memObjectAllocationFailure, outOfHostMemory, invalidBufferSize:
		return target == plugin.ErrOutOfMemory
	case invalidCommandQueue: // ours are valid until the driver gives up on them
		return target == plugin.ErrDeviceLost
	}
	return false
}

func failure(p dynlib.Proc, result uintptr) error {
	if status(result) == 0 {
		return nil
	}
	return fmt.Errorf("opencl: %s: %w", p.Name, status(result))
}

// call calls a function that returns a status.
//
//go:uintptrescapes
func call(p dynlib.Proc, args ...uintptr) error { return quick(p, args...) }

// quick is call for arguments that point only into the heap. It allocates nothing.
func quick(p dynlib.Proc, args ...uintptr) error { return failure(p, p.Quick(args...)) }

// create calls a function that returns a handle, and whose last parameter, not among args, receives a status.
//
//go:uintptrescapes
func create(p dynlib.Proc, args ...uintptr) (uintptr, error) {
	code := &onHeap[status](1)[0]
	handle := p.Quick(append(args, uintptr(unsafe.Pointer(code)))...)
	return handle, failure(p, uintptr(*code))
}

// onHeap returns variables whose addresses do not change, as those on a stack can.
//
//go:noinline
func onHeap[T any](n int) []T { return make([]T, n) }

// list calls one of the functions whose last three parameters are a size, a
// place for that much and a place for the whole size. what are those before them.
func list[T any](p dynlib.Proc, what ...uintptr) ([]T, error) {
	size := &onHeap[uintptr](1)[0]
	if err := quick(p, append(what, 0, 0, uintptr(unsafe.Pointer(size)))...); err != nil || *size == 0 {
		return nil, err
	}
	items := onHeap[T](int(*size))
	unit := unsafe.Sizeof(items[0])
	return items[:*size/unit], quick(p, append(what, *size, uintptr(unsafe.Pointer(&items[0])), 0)...)
}

func text(p dynlib.Proc, what ...uintptr) (string, error) {
	bytes, err := list[byte](p, what...)
	return strings.Trim(string(bytes), "\x00 \n"), err
}

// number asks for an unsigned property of up to 64 bits.
func number(p dynlib.Proc, object, name uintptr) (uint64, error) {
	var x uint64
	err := call(p, object, name, 8, uintptr(unsafe.Pointer(&x)), 0)
	return x, err
}

// handles calls clGetPlatformIDs or clGetDeviceIDs. Finding none is no error.
func handles(p dynlib.Proc, what ...uintptr) ([]uintptr, error) {
	count := &onHeap[uint32](1)[0]
	err := quick(p, append(what, 0, 0, uintptr(unsafe.Pointer(count)))...)
	if errors.Is(err, status(deviceNotFound)) || errors.Is(err, status(platformNotFoundKHR)) {
		return nil, nil
	}
	if err != nil || *count == 0 {
		return nil, err
	}
	found := onHeap[uintptr](int(*count))
	return found, quick(p, append(what, uintptr(*count), uintptr(unsafe.Pointer(&found[0])), 0)...)
}
