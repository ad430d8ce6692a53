package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// These have the values of cuda.h, whose names a test takes from the comments.
const (
	errInvalidValue = 1   // CUDA_ERROR_INVALID_VALUE
	errOutOfMemory  = 2   // CUDA_ERROR_OUT_OF_MEMORY
	errNotReady     = 600 // CUDA_ERROR_NOT_READY
	errPeerEnabled  = 704 // CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
	errNotSupported = 801 // CUDA_ERROR_NOT_SUPPORTED

	errDeinitialized      = 4   // CUDA_ERROR_DEINITIALIZED
	errECC                = 214 // CUDA_ERROR_ECC_UNCORRECTABLE
	errNVLink             = 220 // CUDA_ERROR_NVLINK_UNCORRECTABLE
	errContained          = 226 // CUDA_ERROR_CONTAINED
	errIllegalAddress     = 700 // CUDA_ERROR_ILLEGAL_ADDRESS
	errLaunchTimeout      = 702 // CUDA_ERROR_LAUNCH_TIMEOUT
	errContextDestroyed   = 709 // CUDA_ERROR_CONTEXT_IS_DESTROYED
	errAssert             = 710 // CUDA_ERROR_ASSERT
	errHardwareStack      = 714 // CUDA_ERROR_HARDWARE_STACK_ERROR
	errIllegalInstruction = 715 // CUDA_ERROR_ILLEGAL_INSTRUCTION
	errMisalignedAddress  = 716 // CUDA_ERROR_MISALIGNED_ADDRESS
	errAddressSpace       = 717 // CUDA_ERROR_INVALID_ADDRESS_SPACE
	errInvalidPC          = 718 // CUDA_ERROR_INVALID_PC
	errLaunchFailed       = 719 // CUDA_ERROR_LAUNCH_FAILED
	errTensorMemoryLeak   = 721 // CUDA_ERROR_TENSOR_MEMORY_LEAK
	errExternalDevice     = 911 // CUDA_ERROR_EXTERNAL_DEVICE

	deviceMultiprocessors   = 16 // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	deviceKernelTimeout     = 17 // CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT
	deviceIntegrated        = 18 // CU_DEVICE_ATTRIBUTE_INTEGRATED
	deviceThreadsPerMP      = 39 // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
	deviceMajor             = 75 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	deviceMinor             = 76 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	deviceConcurrentManaged = 89 // CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS
	deviceSharedOptIn       = 97 // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN

	limitStackBytes = 0 // CU_LIMIT_STACK_SIZE

	funcStaticShared     = 1 // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
	funcStackBytes       = 3 // CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
	funcRegisters        = 4 // CU_FUNC_ATTRIBUTE_NUM_REGS
	funcMaxDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES

	jitErrorLog      = 5  // CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogBytes = 6  // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
	jitLineInfo      = 13 // CU_JIT_GENERATE_LINE_INFO
	jitMaxRegisters  = 0  // CU_JIT_MAX_REGISTERS
	jitOptimisation  = 7  // CU_JIT_OPTIMIZATION_LEVEL

	pointerRangeStart = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	pointerRangeSize  = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE

	attributeOverlap       = 6 // CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
	portProgrammatic       = 1 // CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC
	dependencyProgrammatic = 1 // CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC

	hostAllocPortable  = 1 // CU_MEMHOSTALLOC_PORTABLE
	hostAllocDeviceMap = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	attachGlobal       = 1 // CU_MEM_ATTACH_GLOBAL
	streamNonBlocking  = 1 // CU_STREAM_NON_BLOCKING
	eventBlockingSync  = 1 // CU_EVENT_BLOCKING_SYNC
	eventDisableTiming = 2 // CU_EVENT_DISABLE_TIMING
)

// fatalErrors are those after which a context does no more work.
var fatalErrors = []uint32{
	errDeinitialized, errECC, errNVLink, errContained, errIllegalAddress, errLaunchTimeout, errContextDestroyed, errAssert,
	errHardwareStack, errIllegalInstruction, errMisalignedAddress, errAddressSpace, errInvalidPC, errLaunchFailed,
	errTensorMemoryLeak, errExternalDevice,
}

// cu holds the driver's entry points, once it is loaded.
var cu struct {
	init, driverVersion, errorName, errorString                                 dynlib.Proc
	deviceCount, deviceGet, deviceName, deviceAttribute, deviceMemory           dynlib.Proc
	primaryRetain, setCurrent, getLimit, setLimit                               dynlib.Proc
	memInfo, memAlloc, memAllocManaged, memFree                                 dynlib.Proc
	canAccessPeer, enablePeer, memcpyPeer                                       dynlib.Proc
	hostAlloc, hostAddress, hostFree, pointerAttribute                          dynlib.Proc
	moduleLoad, moduleUnload, moduleFunction, funcGet, funcSet                  dynlib.Proc
	streamCreate, streamDestroy, streamWait                                     dynlib.Proc
	launch, memcpy, memset8, memset16, memset32                                 dynlib.Proc
	eventCreate, eventDestroy, eventRecord, eventQuery, eventSync, eventElapsed dynlib.Proc

	hasGraphs                                                       bool // whether it has these, as CUDA 12.0 does
	launchWith, graphCreate, graphDestroy, graphAddKernel           dynlib.Proc
	graphInstantiate, graphSetKernel, graphLaunch, graphExecDestroy dynlib.Proc

	hasEdgeData   bool // and this, from 12.3
	graphAddEdges dynlib.Proc

	describes                                     bool // whether it has the rest, which came with CUDA 12.4
	functionCount, functions, funcName, funcParam dynlib.Proc
}

func loadDriver() error {
	name := "libcuda.so.1"
	switch runtime.GOOS {
	case "darwin":
		return errors.New("macOS has no CUDA driver")
	case "windows":
		name = "nvcuda.dll"
	}
	lib, err := dynlib.Open(name)
	if err != nil {
		return fmt.Errorf("no NVIDIA driver: %w", err)
	}
	// Where a name has a suffix, the bare one is a 32-bit relic.
	cu.init = lib.Proc("cuInit")
	cu.driverVersion = lib.Proc("cuDriverGetVersion")
	cu.errorName = lib.Proc("cuGetErrorName")
	cu.errorString = lib.Proc("cuGetErrorString")
	cu.deviceCount = lib.Proc("cuDeviceGetCount")
	cu.deviceGet = lib.Proc("cuDeviceGet")
	cu.deviceName = lib.Proc("cuDeviceGetName")
	cu.deviceAttribute = lib.Proc("cuDeviceGetAttribute")
	cu.deviceMemory = lib.Proc("cuDeviceTotalMem_v2")
	cu.primaryRetain = lib.Proc("cuDevicePrimaryCtxRetain")
	cu.setCurrent = lib.Proc("cuCtxSetCurrent")
	cu.getLimit = lib.Proc("cuCtxGetLimit")
	cu.setLimit = lib.Proc("cuCtxSetLimit")
	cu.memInfo = lib.Proc("cuMemGetInfo_v2")
	cu.memAlloc = lib.Proc("cuMemAlloc_v2")
	cu.memAllocManaged = lib.Proc("cuMemAllocManaged")
	cu.memFree = lib.Proc("cuMemFree_v2")
	cu.hostAlloc = lib.Proc("cuMemHostAlloc")
	cu.hostAddress = lib.Proc("cuMemHostGetDevicePointer_v2")
	cu.hostFree = lib.Proc("cuMemFreeHost")
	cu.pointerAttribute = lib.Proc("cuPointerGetAttribute")
	cu.moduleLoad = lib.Proc("cuModuleLoadDataEx")
	cu.moduleUnload = lib.Proc("cuModuleUnload")
	cu.moduleFunction = lib.Proc("cuModuleGetFunction")
	cu.funcGet = lib.Proc("cuFuncGetAttribute")
	cu.funcSet = lib.Proc("cuFuncSetAttribute")
	cu.streamCreate = lib.Proc("cuStreamCreate")
	cu.streamDestroy = lib.Proc("cuStreamDestroy_v2")
	cu.streamWait = lib.Proc("cuStreamWaitEvent")
	cu.launch = lib.Proc("cuLaunchKernel")
	cu.memcpy = lib.Proc("cuMemcpyAsync")
	cu.canAccessPeer = lib.Proc("cuDeviceCanAccessPeer")
	cu.enablePeer = lib.Proc("cuCtxEnablePeerAccess")
	cu.memcpyPeer = lib.Proc("cuMemcpyPeerAsync")
	cu.memset8 = lib.Proc("cuMemsetD8Async")
	cu.memset16 = lib.Proc("cuMemsetD16Async")
	cu.memset32 = lib.Proc("cuMemsetD32Async")
	cu.eventCreate = lib.Proc("cuEventCreate")
	cu.eventDestroy = lib.Proc("cuEventDestroy_v2")
	cu.eventRecord = lib.Proc("cuEventRecord")
	cu.eventQuery = lib.Proc("cuEventQuery")
	cu.eventSync = lib.Proc("cuEventSynchronize")
	cu.eventElapsed = lib.Proc("cuEventElapsedTime")
	if err := lib.Err(); err != nil {
		return err
	}
	cu.launchWith = lib.Proc("cuLaunchKernelEx")
	cu.graphCreate = lib.Proc("cuGraphCreate")
	cu.graphDestroy = lib.Proc("cuGraphDestroy")
	cu.graphAddKernel = lib.Proc("cuGraphAddKernelNode_v2")
	cu.graphInstantiate = lib.Proc("cuGraphInstantiateWithFlags")
	cu.graphSetKernel = lib.Proc("cuGraphExecKernelNodeSetParams_v2")
	cu.graphLaunch = lib.Proc("cuGraphLaunch")
	cu.graphExecDestroy = lib.Proc("cuGraphExecDestroy")
	cu.hasGraphs = lib.Err() == nil
	cu.graphAddEdges = lib.Proc("cuGraphAddDependencies_v2")
	cu.hasEdgeData = lib.Err() == nil
	cu.functionCount = lib.Proc("cuModuleGetFunctionCount")
	cu.functions = lib.Proc("cuModuleEnumerateFunctions")
	cu.funcName = lib.Proc("cuFuncGetName")
	cu.funcParam = lib.Proc("cuFuncGetParamInfo")
	cu.describes = lib.Err() == nil
	return nil
}

// driverError is a call that failed.
type driverError struct {
	call string
	code uint32
}

func (e *driverError) Error() string {
	var name, text *byte
	cu.errorName.Call(uintptr(e.code), uintptr(unsafe.Pointer(&name)))
	cu.errorString.Call(uintptr(e.code), uintptr(unsafe.Pointer(&text)))
	if name == nil {
		return fmt.Sprintf("%s: error %d", e.call, e.code)
	}
	return fmt.Sprintf("%s: %s (%s)", e.call, dynlib.GoString(text), dynlib.GoString(name))
}

func (e *driverError) Is(target error) bool {
	switch target {
	case plugin.ErrOutOfMemory:
		return e.code == errOutOfMemory
	case plugin.ErrDeviceLost:
		return slices.Contains(fatalErrors, e.code)
	case errors.ErrUnsupported:
		return e.code == errNotSupported
	}
	return false
}

// errPending is a query's answer that work is not done.
var errPending error = &driverError{"cuEventQuery", errNotReady}

func check(p dynlib.Proc, result uintptr) error {
	switch uint32(result) {
	case 0:
		return nil
	case errNotReady:
		return errPending
	}
	return &driverError{p.Name, uint32(result)}
}

// call makes a call that needs no context.
//
//go:uintptrescapes
func call(p dynlib.Proc, args ...uintptr) error { return check(p, p.Quick(args...)) }

// call makes a call in the device's context.
//
//go:uintptrescapes
func (d *device) call(p dynlib.Proc, args ...uintptr) error { return d.quick(p, args...) }

// quick is call on the terms of [dynlib.Proc.Quick].
func (d *device) quick(p dynlib.Proc, args ...uintptr) error {
	if err := d.enter(); err != nil {
		return err
	}
	result := p.Quick(args...)
	runtime.UnlockOSThread()
	return check(p, result)
}

// enter locks the goroutine to its thread, unless it fails, and gives the
// thread the device's context. Goroutines move, and other code in the process
// may set a thread's context too, so every call does this.
func (d *device) enter() error {
	context, err := d.context()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err = check(cu.setCurrent, cu.setCurrent.Quick(context)); err != nil {
		runtime.UnlockOSThread()
	}
	return err
}
