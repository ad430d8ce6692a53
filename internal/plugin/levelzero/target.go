package levelzero

import (
	"slices"

	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/spirv"
)

const (
	intelVendorID = 0x8086
	spirv11       = 1<<16 | 1
	largestGroup  = 1024
)

// chooseTarget sets how kernels are written for the device, and how they are built.
func (d *device) chooseTarget(compute *deviceComputeProperties, module *deviceModuleProperties) {
	const ieee = deviceFPFlagDenorm | deviceFPFlagInfNan | deviceFPFlagRoundToNearest
	opts := spirv.Options{Half: module.flags&deviceModuleFlagFP16 != 0 && module.fp16flags&ieee == ieee}
	hasFloat64 := module.flags&deviceModuleFlagFP64 != 0
	opts.Divide = legalize.ChooseDivide(module.fp32flags&deviceFPFlagRoundedDivideSqrt != 0, hasFloat64)
	if opts.Divide == legalize.DivideNative {
		d.options = "-ze-fp32-correctly-rounded-divide-sqrt"
	}
	if d.driver.has(relaxedLimitsExtension) {
		d.options += " -ze-opt-greater-than-4GB-buffer-required"
	}
	sizes := compute.subGroupSizes[:min(len(compute.subGroupSizes), int(compute.numSubGroupSizes))]
	if d.properties.vendorId == intelVendorID && module.spirvVersionSupported >= spirv11 &&
		slices.Contains(sizes, spirv.IntelSubGroupSize) {
		opts.SubGroupSize = spirv.IntelSubGroupSize
	}
	t := spirv.New(opts)
	t.MaxGroupSize = min(largestGroup, int(compute.maxTotalGroupSize))
	for i, n := range []uint32{compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ} {
		t.MaxGroupDims[i] = min(t.MaxGroupSize, int(n))
	}
	for i, n := range []uint32{compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ} {
		t.MaxGroups[i] = min(t.MaxGroups[i], int(n))
	}
	t.LocalBytes = int(compute.maxSharedLocalMemory) - legalize.ReservedLocalBytes
	t.Float64, t.Atomic64 = hasFloat64, module.flags&deviceModuleFlagInt64Atomics != 0
	t.ResidentItems = d.info.ComputeUnits * int(d.properties.numThreadsPerEU) * spirv.IntelSubGroupSize
	d.info.Target = t
}
