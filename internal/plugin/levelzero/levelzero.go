// Package levelzero is the plugin for Intel's GPUs, through Level Zero 1.2 or later.
package levelzero

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// Backend is the plugin.
var Backend = plugin.Backend{Name: "level_zero", Open: open, Present: plugin.DeviceFiles("/dev/dri/renderD*")}

func open() ([]plugin.Device, error) {
	defer dynlib.GuardSignals()()
	if err := loadLibrary(); err != nil {
		return nil, err
	}
	if err := quick(ze.init, initFlagGPUOnly); err != nil {
		return nil, err
	}
	drivers, err := list(ze.driverGet, uintptr(0))
	var devices []plugin.Device
	for _, handle := range drivers {
		found, driverErr := openDriver(handle)
		devices, err = append(devices, found...), errors.Join(err, driverErr)
	}
	if devices != nil {
		return devices, nil
	}
	return nil, cmp.Or(err, errors.New("the Level Zero loader found no GPU"))
}

// The extensions that matter.
const (
	globalOffsetExtension  = "ZE_experimental_global_offset"
	relaxedLimitsExtension = "ZE_experimental_relaxed_allocation_limits"
)

type driver struct {
	handle     uintptr
	version    uint32
	extensions []string
}

func (d *driver) has(extension string) bool { return slices.Contains(d.extensions, extension) }

// openDriver returns a driver's usable devices, and what is wrong with the others.
func openDriver(handle uintptr) (devices []plugin.Device, err error) {
	var api uint32
	if err := call(ze.driverGetAPIVersion, handle, uintptr(unsafe.Pointer(&api))); err != nil {
		return nil, err
	}
	if api < apiVersion12 {
		return nil, fmt.Errorf("the driver has Level Zero %d.%d, and 1.2 is the oldest that works", api>>16, api&0xffff)
	}
	properties := driverProperties{stype: structureTypeDriverProperties}
	propertiesErr := call(ze.driverGetProperties, handle, uintptr(unsafe.Pointer(&properties)))
	extensions, extensionsErr := list(ze.driverGetExtensionProperties, driverExtensionProperties{}, handle)
	handles, err := list(ze.deviceGet, uintptr(0), handle)
	if err := errors.Join(propertiesErr, extensionsErr, err); err != nil {
		return nil, err
	}
	owner := &driver{handle: handle, version: properties.driverVersion}
	for _, e := range extensions {
		owner.extensions = append(owner.extensions, dynlib.GoString(&e.name[0]))
	}
	for _, handle := range handles {
		d := newDevice(owner, handle)
		if deviceErr := d.describe(); deviceErr != nil {
			err = errors.Join(err, deviceErr)
		} else {
			devices = append(devices, d)
		}
	}
	return devices, err
}

func (d *device) describe() error {
	d.properties = deviceProperties{stype: structureTypeDeviceProperties12}
	compute := deviceComputeProperties{stype: structureTypeDeviceComputeProperties}
	module := deviceModuleProperties{stype: structureTypeDeviceModuleProperties}
	access := deviceMemoryAccessProperties{stype: structureTypeDeviceMemoryAccessProperties}
	memories, memoriesErr := list(ze.deviceGetMemoryProperties,
		deviceMemoryProperties{stype: structureTypeDeviceMemoryProperties}, d.handle)
	groups, groupsErr := list(ze.deviceGetQueueGroupProperties,
		commandQueueGroupProperties{stype: structureTypeCommandQueueGroupProperties}, d.handle)
	if err := errors.Join(memoriesErr, groupsErr,
		call(ze.deviceGetProperties, d.handle, uintptr(unsafe.Pointer(&d.properties))),
		call(ze.deviceGetComputeProperties, d.handle, uintptr(unsafe.Pointer(&compute))),
		call(ze.deviceGetModuleProperties, d.handle, uintptr(unsafe.Pointer(&module))),
		call(ze.deviceGetMemoryAccessProperties, d.handle, uintptr(unsafe.Pointer(&access))),
	); err != nil {
		return err
	}
	d.info = plugin.Info{
		Name:      dynlib.GoString(&d.properties.name[0]),
		Driver:    fmt.Sprintf("Level Zero %#x, device %#x", d.driver.version, d.properties.deviceId),
		HostAlloc: true, SharedAlloc: access.sharedSingleDeviceAllocCapabilities&memoryAccessCapFlagRW != 0,

		ComputeUnits:      int(d.properties.numSlices * d.properties.numSubslicesPerSlice * d.properties.numEUsPerSubslice),
		Integrated:        d.properties.flags&devicePropertyFlagIntegrated != 0,
		FlushesSubnormals: module.fp32flags&deviceFPFlagDenorm == 0,
		Watchdog:          true, // Linux's i915 has one too
	}
	if len(memories) > 0 {
		d.info.MemoryBytes = int64(memories[0].totalSize) // allocations come from the first
	}
	d.queueGroup = slices.IndexFunc(groups, func(g commandQueueGroupProperties) bool {
		return g.flags&commandQueueGroupPropertyFlagCompute != 0
	})
	switch {
	case d.properties.type_ != deviceTypeGPU:
		return fmt.Errorf("%s is not a GPU", d.info.Name)
	case d.queueGroup < 0 || module.spirvVersionSupported == 0:
		return fmt.Errorf("%s cannot run SPIR-V kernels", d.info.Name)
	}
	d.chooseTarget(&compute, &module)
	return nil
}
