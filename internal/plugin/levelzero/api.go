package levelzero

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// ze holds the loader's functions.
var ze struct {
	init, driverGet, driverGetAPIVersion, driverGetProperties, driverGetExtensionProperties dynlib.Proc

	deviceGet, deviceGetProperties, deviceGetComputeProperties, deviceGetModuleProperties     dynlib.Proc
	deviceGetMemoryProperties, deviceGetMemoryAccessProperties, deviceGetQueueGroupProperties dynlib.Proc

	contextCreate, makeMemoryResident, memAllocDevice, memAllocHost, memAllocShared, memFree dynlib.Proc

	listCreateImmediate, listDestroy, appendBarrier, appendCopy, appendFill, appendTimestamp, appendLaunch dynlib.Proc
	eventPoolCreate, eventCreate, eventHostReset, eventHostSynchronize, eventQueryStatus                   dynlib.Proc

	moduleCreate, moduleDestroy, moduleGetNativeBinary, buildLogGetString, buildLogDestroy                 dynlib.Proc
	kernelCreate, kernelDestroy, kernelGetProperties, kernelSetIndirectAccess                              dynlib.Proc
	kernelSetGroupSize, kernelSetArgumentValue, kernelSetGlobalOffset, moduleGetKernelNames, kernelGetName dynlib.Proc
}

func loadLibrary() error {
	name := "libze_loader.so.1"
	if runtime.GOOS == "windows" {
		name = "ze_loader.dll"
	}
	lib, err := dynlib.Open(name)
	if err != nil {
		return err
	}
	return lib.Bind(map[string]*dynlib.Proc{
		"zeInit":                                  &ze.init,
		"zeDriverGet":                             &ze.driverGet,
		"zeDriverGetApiVersion":                   &ze.driverGetAPIVersion,
		"zeDriverGetProperties":                   &ze.driverGetProperties,
		"zeDriverGetExtensionProperties":          &ze.driverGetExtensionProperties,
		"zeDeviceGet":                             &ze.deviceGet,
		"zeDeviceGetProperties":                   &ze.deviceGetProperties,
		"zeDeviceGetComputeProperties":            &ze.deviceGetComputeProperties,
		"zeDeviceGetModuleProperties":             &ze.deviceGetModuleProperties,
		"zeDeviceGetMemoryProperties":             &ze.deviceGetMemoryProperties,
		"zeDeviceGetMemoryAccessProperties":       &ze.deviceGetMemoryAccessProperties,
		"zeDeviceGetCommandQueueGroupProperties":  &ze.deviceGetQueueGroupProperties,
		"zeContextCreate":                         &ze.contextCreate,
		"zeContextMakeMemoryResident":             &ze.makeMemoryResident,
		"zeMemAllocDevice":                        &ze.memAllocDevice,
		"zeMemAllocHost":                          &ze.memAllocHost,
		"zeMemAllocShared":                        &ze.memAllocShared,
		"zeMemFree":                               &ze.memFree,
		"zeCommandListCreateImmediate":            &ze.listCreateImmediate,
		"zeCommandListDestroy":                    &ze.listDestroy,
		"zeCommandListAppendBarrier":              &ze.appendBarrier,
		"zeCommandListAppendLaunchKernel":         &ze.appendLaunch,
		"zeCommandListAppendMemoryCopy":           &ze.appendCopy,
		"zeCommandListAppendMemoryFill":           &ze.appendFill,
		"zeCommandListAppendWriteGlobalTimestamp": &ze.appendTimestamp,
		"zeEventPoolCreate":                       &ze.eventPoolCreate,
		"zeEventCreate":                           &ze.eventCreate,
		"zeEventHostReset":                        &ze.eventHostReset,
		"zeEventHostSynchronize":                  &ze.eventHostSynchronize,
		"zeEventQueryStatus":                      &ze.eventQueryStatus,
		"zeModuleCreate":                          &ze.moduleCreate,
		"zeModuleDestroy":                         &ze.moduleDestroy,
		"zeModuleGetNativeBinary":                 &ze.moduleGetNativeBinary,
		"zeModuleBuildLogGetString":               &ze.buildLogGetString,
		"zeModuleBuildLogDestroy":                 &ze.buildLogDestroy,
		"zeModuleGetKernelNames":                  &ze.moduleGetKernelNames,
		"zeKernelGetName":                         &ze.kernelGetName,
		"zeKernelCreate":                          &ze.kernelCreate,
		"zeKernelDestroy":                         &ze.kernelDestroy,
		"zeKernelGetProperties":                   &ze.kernelGetProperties,
		"zeKernelSetIndirectAccess":               &ze.kernelSetIndirectAccess,
		"zeKernelSetGroupSize":                    &ze.kernelSetGroupSize,
		"zeKernelSetArgumentValue":                &ze.kernelSetArgumentValue,
		"zeKernelSetGlobalOffsetExp":              &ze.kernelSetGlobalOffset,
	})
}

// status is a ze_result_t.
type status uint32

var statuses = map[status]struct {
	text string
	is   error
}{
	resultErrorDeviceLost:                {"device lost", plugin.ErrDeviceLost},
	resultErrorDeviceRequiresReset:       {"the device requires a reset", plugin.ErrDeviceLost},
	resultErrorOutOfHostMemory:           {"out of host memory", plugin.ErrOutOfMemory},
	resultErrorOutOfDeviceMemory:         {"out of device memory", plugin.ErrOutOfMemory},
	resultErrorUnsupportedSize:           {"unsupported size", plugin.ErrOutOfMemory},
	resultErrorUnsupportedVersion:        {"unsupported version", errors.ErrUnsupported},
	resultErrorUnsupportedFeature:        {"unsupported feature", errors.ErrUnsupported},
	resultErrorUninitialized:             {"no driver is installed, or it found no GPU", nil},
	resultErrorModuleBuildFailure:        {"the build failed", nil},
	resultErrorInvalidArgument:           {"invalid argument", nil},
	resultErrorInvalidNativeBinary:       {"invalid native binary", nil},
	resultErrorInvalidKernelName:         {"no such kernel", nil},
	resultErrorInvalidGroupSizeDimension: {"invalid group size", nil},
	resultErrorInvalidKernelArgumentSize: {"invalid size of an argument", nil},
}

func (s status) Error() string {
	return fmt.Sprintf("%s (%#x)", cmp.Or(statuses[s].text, "error"), uint32(s))
}

func (s status) Unwrap() error { return statuses[s].is }

// quick calls a function with arguments that point only into the heap. It allocates nothing.
func quick(p dynlib.Proc, args ...uintptr) error {
	if s := status(p.Quick(args...)); s != 0 {
		return fmt.Errorf("level_zero: %s: %w", p.Name, s)
	}
	return nil
}

// call is quick for arguments that point anywhere.
//
//go:uintptrescapes
func call(p dynlib.Proc, args ...uintptr) error { return quick(p, args...) }

// list calls one of the functions whose last two parameters are a count and a
// place for that many items. Each item starts as blank. of is the handle before them, if any.
func list[T any](p dynlib.Proc, blank T, of ...uintptr) ([]T, error) {
	var count uint32
	get := func(items *T) error {
		if len(of) == 0 {
			return call(p, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(items)))
		}
		return call(p, of[0], uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(items)))
	}
	if err := get(nil); err != nil || count == 0 {
		return nil, err
	}
	items := slices.Repeat([]T{blank}, int(count))
	return items, get(&items[0])
}
