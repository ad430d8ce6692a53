package opencl

import (
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/spirv"
)

const (
	nvidiaItemsPerUnit = 2048
	// largestGroup is where GPUs stop. CPU runtimes offer more, at the risk of their stacks.
	largestGroup = 1024
	// driverLocalBytes is kept back for drivers that align the local block inside the limit.
	driverLocalBytes = 16
)

// chooseTarget sets how kernels are written for the device, and how they are built.
func (d *device) chooseTarget(p *properties) {
	quirks := legalize.Quirks{RoundingLosesNaN: d.isPoCL(), OneBarrier: d.isPoCL()}
	quirks.BusAtomics = d.fineGrained() && d.info.Kind == plugin.GPU && p.has("cl_amd_device_attribute_query")
	quirks.Divide = legalize.ChooseDivide(p.number(deviceSingleFPConfig)&fpCorrectlyRoundedDivideSqrt != 0,
		p.has("cl_khr_fp64"))
	if quirks.Divide == legalize.DivideNative {
		d.options = "-cl-fp32-correctly-rounded-divide-sqrt"
	}
	var languages string
	if cl.hasIL && p.atLeast(2, 1) && !d.usesArena() {
		languages = p.text(deviceILVersion)
	}
	if strings.Contains(languages, "SPIR-V_1.") {
		d.useSPIRV(p, quirks, languages)
	} else {
		d.useC(p, quirks)
	}
	p.setLimits(d.info.Target)
}

func (d *device) useSPIRV(p *properties, quirks legalize.Quirks, languages string) {
	opts := spirv.Options{Quirks: quirks}
	switch {
	case d.isPoCL() || !p.has("cl_intel_spirv_subgroups"):
	case d.info.Kind != plugin.GPU:
		// Intel's CPU runtime. Its vectoriser has faults, and without that its sub-group ops do nothing.
		opts.Scalar, opts.BadNegation, opts.ReordersSums = true, true, true
	case p.has("cl_intel_required_subgroup_size") && languages != "SPIR-V_1.0" &&
		slices.Contains(p.sizes(deviceSubGroupSizesIntel), spirv.IntelSubGroupSize):
		opts.SubGroupSize = spirv.IntelSubGroupSize
	}
	d.info.Target = spirv.New(opts)
}

func (d *device) useC(p *properties, quirks legalize.Quirks) {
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
