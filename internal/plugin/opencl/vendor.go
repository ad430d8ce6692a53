package opencl

import (
	"errors"
	"os"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
)

// vendor is a driver that needs ways of its own.
type vendor uint8

const (
	anyVendor vendor = iota
	nvidia
	amd
	intelGPU
)

func (d *device) vendorOf(p *properties) vendor {
	switch {
	case p.has("cl_nv_device_attribute_query") && p.has("cl_nv_compiler_options"):
		return nvidia
	case d.info.Kind != plugin.GPU:
		return anyVendor
	case p.has("cl_amd_device_attribute_query"):
		return amd
	case p.has("cl_intel_required_subgroup_size") && p.number(deviceVendorID) == intelVendorID:
		return intelGPU
	}
	return anyVendor
}

// preparePoCL keeps PoCL's compiler from ending the process. Its usual way to lower barriers recurses for ever on a
// cycle with two entries, which LLVM can make of any loop. Only the environment selects the other way.
func preparePoCL(version string) error {
	const method = "POCL_WORK_GROUP_METHOD"
	switch major, _, _ := strings.Cut(version, "."); {
	case major == "5":
		return errors.New("version 5 ends the process when it compiles some barriers; version 7 works")
	case (major == "6" || major == "7") && os.Getenv(method) == "":
		return os.Setenv(method, "cbs")
	}
	return nil
}

const intelVendorID = 0x8086

// itemsPerUnit is how many items a GPU's compute unit runs at once. OpenCL has no query for it.
// Intel's unit is an execution unit, with 7 threads of 16 lanes. Apple's, Arm's and Qualcomm's hold about 1024.
var itemsPerUnit = [...]int{anyVendor: 1024, nvidia: 2048, amd: 2048, intelGPU: 7 * 16}

// Intel's GPUs take an allocation past their stated largest, near 4 GiB, with this flag, from kernels built with this
// option. Both are in ALLOCATIONS_GREATER_THAN_4GB.md of Intel's compute runtime, and not in Khronos's headers.
const (
	memAllowUnrestrictedSizeIntel = 1 << 23
	largeAllocationsOption        = "-cl-intel-greater-than-4GB-buffer-required"
)

// describeGPU fills in what only a GPU has.
func (d *device) describeGPU(p *properties) {
	d.info.Integrated = p.optional(deviceHostUnifiedMemory) != 0 // deprecated, though drivers still answer
	d.info.Target.ResidentItems = d.info.ComputeUnits * itemsPerUnit[d.vendor]
	// The other three fit a kernel's registers to the group that it requires.
	d.info.LimitsKernels = d.vendor == anyVendor
	switch d.vendor {
	case nvidia:
		d.info.Watchdog = p.number(deviceKernelExecTimeoutNV) != 0
	case amd:
		d.info.Watchdog = plugin.UnderWindows()
	default:
		d.info.Watchdog = true
	}
}

// fenceOption is the build option under which OpenCL C has a fence that spans the device, or "".
func (p *properties) fenceOption() string {
	const needed = deviceAtomicOrderSeqCst | deviceAtomicScopeDevice
	switch {
	case strings.HasPrefix(p.text(deviceOpenCLCVersion), "OpenCL C 2."):
		return "-cl-std=CL2.0"
	case p.atLeast(3, 0) && p.number(deviceAtomicMemoryCapabilities)&needed == needed:
		return "-cl-std=CL3.0"
	}
	return ""
}
