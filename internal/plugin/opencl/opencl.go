// Package opencl is the plugin for any device of OpenCL 1.2 or later.
//
// Kernels need addresses, which an OpenCL buffer does not have. So memory is
// shared virtual memory where the device has it, and otherwise parts of one
// buffer, the arena. Kernels are SPIR-V where the device takes it and has shared
// virtual memory, and otherwise OpenCL C.
package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// Backend is the plugin.
var Backend = plugin.Backend{
	Name: "opencl", Open: open,
	Present: plugin.DeviceFiles("/dev/dri/renderD*", "/dev/nvidiactl", "/dev/mali*", "/dev/kgsl-*"),
}

func open() ([]plugin.Device, error) {
	if dynlib.Loaded("libamd_comgr") && dynlib.Loaded("libLLVM") {
		return nil, errors.New("ROCm has loaded a shared LLVM, which an OpenCL driver may clash with; select opencl alone")
	}
	defer dynlib.GuardSignals()()
	if err := loadLibrary(); err != nil {
		return nil, err
	}
	platforms, err := handles(cl.getPlatformIDs)
	if err != nil {
		return nil, err
	}
	if len(platforms) == 0 {
		return nil, errors.New("the OpenCL loader found no driver")
	}
	var devices []plugin.Device
	var reasons []string
	for _, platform := range platforms {
		name, _ := text(cl.getPlatformInfo, platform, platformName) // a broken platform fails below
		ids, err := handles(cl.getDeviceIDs, platform, deviceTypeAll)
		if err != nil {
			reasons = append(reasons, fmt.Sprintf("%s: %v", name, err))
			continue
		}
		if len(ids) == 0 {
			reasons = append(reasons, name+" has no device")
		}
		for _, id := range ids {
			if d, err := describe(name, id); err != nil {
				reasons = append(reasons, fmt.Sprintf("%s: %v", name, err))
			} else {
				devices = append(devices, d)
			}
		}
	}
	if devices == nil {
		return nil, errors.New(strings.Join(reasons, "; "))
	}
	gpusFirst := func(a, b plugin.Device) int { return cmp.Compare(a.Info().Kind, b.Info().Kind) }
	slices.SortStableFunc(devices, gpusFirst)
	return devices, nil
}

// describe returns a device of the platform, or says why it cannot be used.
func describe(platform string, id uintptr) (*device, error) {
	p := &properties{id: id}
	name, version := p.text(deviceName), p.text(deviceVersion)
	fmt.Sscanf(version, "OpenCL %d.%d", &p.major, &p.minor) // anything else counts as too old
	p.extensions = strings.Fields(p.text(deviceExtensions))
	if reason := p.unusable(); reason != "" && p.err == nil {
		return nil, fmt.Errorf("%s %s", name, reason)
	}
	d := newDevice(id)
	d.platform = platform
	if d.isPoCL() {
		if err := preparePoCL(p.text(driverVersion)); err != nil {
			return nil, err
		}
	}
	if cl.hasSVM && p.atLeast(2, 0) && p.number(deviceAddressBits) == 64 {
		d.svm = p.number(deviceSVMCapabilities)
	}
	d.info = plugin.Info{
		Name: name, Kind: plugin.Other, MemoryBytes: p.number(deviceGlobalMemSize),
		Driver:    strings.Join([]string{name, version, p.text(driverVersion)}, ", "),
		HostAlloc: d.fineGrained(), SharedAlloc: d.fineGrained(),

		ComputeUnits:      int(p.number(deviceMaxComputeUnits)),
		FlushesSubnormals: p.number(deviceSingleFPConfig)&fpDenorm == 0,
	}
	if p.number(deviceType)&deviceTypeGpu != 0 {
		d.info.Kind = plugin.GPU
	}
	d.isIntelCPU = d.info.Kind != plugin.GPU && !d.isPoCL() && p.has("cl_intel_spirv_subgroups")
	d.vendor, d.largest = d.vendorOf(p), p.number(deviceMaxMemAllocSize)
	if d.usesArena() {
		d.info.MemoryBytes = min(d.info.MemoryBytes, d.largest)
	}
	d.chooseTarget(p)
	if d.info.Kind == plugin.GPU {
		d.describeGPU(p)
	}
	return d, p.err
}
