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
	"github.com/sickle/sickle/internal/plugin/dynlib"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/spirv"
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
	slices.SortStableFunc(devices, func(a, b plugin.Device) int { return cmp.Compare(a.Info().Kind, b.Info().Kind) }) // GPUs first
	return devices, nil
}

// properties reads what a device says of itself, and keeps the first error.
type properties struct {
	id           uintptr
	major, minor int
	extensions   []string
	err          error
}

func (p *properties) note(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *properties) number(name uintptr) int64 {
	x, err := number(cl.getDeviceInfo, p.id, name)
	p.note(err)
	return int64(x)
}

func (p *properties) text(name uintptr) string {
	s, err := text(cl.getDeviceInfo, p.id, name)
	p.note(err)
	return s
}

func (p *properties) sizes(name uintptr) []int {
	sizes, err := list[int](cl.getDeviceInfo, p.id, name)
	p.note(err)
	return sizes
}

func (p *properties) has(extension string) bool { return slices.Contains(p.extensions, extension) }

func (p *properties) atLeast(major, minor int) bool {
	return p.major > major || p.major == major && p.minor >= minor
}

// unusable says why Go's kernels cannot run on the device, if they cannot.
func (p *properties) unusable() string {
	const ieee = fpDenorm | fpInfNan | fpRoundToNearest
	switch {
	case !p.atLeast(1, 2):
		return "is older than OpenCL 1.2"
	case p.number(deviceAvailable) == 0:
		return "is not available"
	case p.number(deviceCompilerAvailable) == 0:
		return "has no compiler"
	case p.number(deviceEndianLittle) == 0:
		return "is big-endian"
	case p.text(deviceProfile) != "FULL_PROFILE" && !p.has("cles_khr_int64"):
		return "has no 64-bit integers"
	case p.number(deviceSingleFPConfig)&ieee != ieee:
		return "lacks float32 subnormals, infinities or rounding to nearest"
	}
	return ""
}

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
	if d.isPoCL() && strings.HasPrefix(p.text(driverVersion), "5.") {
		return nil, errors.New("version 5 ends the process when it compiles some barriers; version 7 works")
	}
	if cl.hasSVM && p.atLeast(2, 0) && p.number(deviceAddressBits) == 64 {
		d.svm = p.number(deviceSVMCapabilities)
	}
	d.info = plugin.Info{
		Name: name, Kind: plugin.Other, MemoryBytes: p.number(deviceGlobalMemSize),
		Driver:    strings.Join([]string{name, version, p.text(driverVersion)}, ", "),
		HostAlloc: d.fineGrained(), SharedAlloc: d.fineGrained(),
	}
	if p.number(deviceType)&deviceTypeGpu != 0 {
		d.info.Kind = plugin.GPU
	}
	if d.usesArena() {
		d.info.MemoryBytes = min(d.info.MemoryBytes, p.number(deviceMaxMemAllocSize))
	}
	d.chooseTarget(p)
	p.setLimits(d.info.Target)
	return d, p.err
}

func (d *device) isPoCL() bool { return d.platform == "Portable Computing Language" }

func (d *device) chooseTarget(p *properties) {
	pocl := d.isPoCL()
	quirks := legalize.Quirks{
		Divide: legalize.DivideIntegers, RoundingLosesNaN: pocl, OneBarrier: pocl,
		HideStrides: !pocl && d.info.Kind != plugin.GPU && p.has("cl_intel_spirv_subgroups"), // Intel's CPU runtime
	}
	if p.number(deviceSingleFPConfig)&fpCorrectlyRoundedDivideSqrt != 0 {
		quirks.Divide, d.options = legalize.DivideNative, "-cl-fp32-correctly-rounded-divide-sqrt"
	} else if p.has("cl_khr_fp64") {
		quirks.Divide = legalize.DivideFloat64
	}
	var languages string
	if cl.hasIL && p.atLeast(2, 1) && !d.usesArena() {
		languages = p.text(deviceILVersion)
	}
	if strings.Contains(languages, "SPIR-V_1.") {
		opts := spirv.Options{Quirks: quirks}
		// Intel's CPU runtime has these extensions too, but gave a wrong scan with them.
		if d.info.Kind == plugin.GPU && p.has("cl_intel_spirv_subgroups") && p.has("cl_intel_required_subgroup_size") &&
			strings.TrimSpace(languages) != "SPIR-V_1.0" && slices.Contains(p.sizes(deviceSubGroupSizesIntel), spirv.IntelSubGroupSize) {
			opts.SubGroupSize = spirv.IntelSubGroupSize
		}
		d.info.Target = spirv.New(opts)
		return
	}
	opts := clike.OpenCLOptions{Arena: d.usesArena(), Quirks: quirks}
	if p.has("cl_nv_device_attribute_query") && p.has("cl_nv_compiler_options") {
		opts.SM = int(10*p.number(deviceComputeCapabilityMajorNV) + p.number(deviceComputeCapabilityMinorNV))
	}
	d.info.Target = clike.OpenCL(opts)
	if opts.SM != 0 {
		d.info.GroupsProgress = d.info.Target.SubGroupSize > 1
		d.info.Target.ResidentItems = int(p.number(deviceMaxComputeUnits)) * nvidiaItemsPerUnit
	}
}

const (
	nvidiaItemsPerUnit = 2048
	// largestGroup is where GPUs stop. CPU runtimes offer more, at the risk of their stacks.
	largestGroup = 1024
	// driverLocalBytes is kept back for drivers that align the local block inside the limit.
	driverLocalBytes = 16
)

func (p *properties) setLimits(t *target.Target) {
	t.MaxGroupSize = min(largestGroup, int(p.number(deviceMaxWorkGroupSize)))
	copy(t.MaxGroupDims[:], p.sizes(deviceMaxWorkItemSizes))
	for i, n := range t.MaxGroupDims {
		t.MaxGroupDims[i] = min(n, t.MaxGroupSize)
	}
	t.LocalBytes = int(p.number(deviceLocalMemSize)) - legalize.ReservedLocalBytes - driverLocalBytes
	t.Float64 = p.has("cl_khr_fp64")
	t.Atomic64 = p.has("cl_khr_int64_base_atomics") && p.has("cl_khr_int64_extended_atomics")
}
