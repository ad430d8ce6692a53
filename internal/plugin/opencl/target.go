package opencl

import (
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/spirv"
)

const (
	// largestGroup is where GPUs stop. CPU runtimes offer more, at the risk of their stacks.
	largestGroup = 1024
	// cpuStackBytes is what a group's frames may take of such a stack. PoCL ends the process if they overflow it.
	cpuStackBytes = 256 << 10
	// driverLocalBytes is kept back for drivers that align the local block inside the limit.
	driverLocalBytes = 16
)

// chooseTarget sets how kernels are written for the device, and how they are built.
func (d *device) chooseTarget(p *properties) {
	quirks := legalize.Quirks{RoundingLosesNaN: d.isPoCL(), OneBarrier: d.isPoCL()}
	quirks.BusAtomics = d.fineGrained() && d.vendor == amd
	quirks.Divide = legalize.ChooseDivide(p.number(deviceSingleFPConfig)&fpCorrectlyRoundedDivideSqrt != 0,
		p.has("cl_khr_fp64"))
	if quirks.Divide == legalize.DivideNative {
		d.addOption("-cl-fp32-correctly-rounded-divide-sqrt")
	}
	if d.vendor == intelGPU {
		d.addOption(largeAllocationsOption)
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
	d.setLimits(p)
}

func (d *device) addOption(option string) { d.options = strings.TrimSpace(d.options + " " + option) }

func (d *device) useSPIRV(p *properties, quirks legalize.Quirks, languages string) {
	const ieee = fpDenorm | fpInfNan | fpRoundToNearest
	opts := spirv.Options{Quirks: quirks, Half: p.has("cl_khr_fp16") && p.optional(deviceHalfFPConfig)&ieee == ieee}
	switch {
	case d.isIntelCPU:
		// Its vectoriser has faults, and without that its sub-group ops do nothing.
		opts.Scalar, opts.BadNegation, opts.ReordersSums = true, true, true
	case d.isPoCL() || !p.has("cl_intel_spirv_subgroups"):
	case p.has("cl_intel_required_subgroup_size") && languages != "SPIR-V_1.0" &&
		slices.Contains(p.sizes(deviceSubGroupSizesIntel), spirv.IntelSubGroupSize):
		opts.SubGroupSize = spirv.IntelSubGroupSize
	}
	d.info.Target = spirv.New(opts)
}

func (d *device) useC(p *properties, quirks legalize.Quirks) {
	opts := clike.OpenCLOptions{Arena: d.usesArena(), Quirks: quirks}
	if d.vendor == nvidia {
		opts.SM = int(10*p.number(deviceComputeCapabilityMajorNV) + p.number(deviceComputeCapabilityMinorNV))
	} else if d.info.Kind == plugin.GPU {
		option := p.fenceOption()
		d.addOption(option)
		d.info.WeakFence = option == "" && d.vendor != amd
	}
	d.info.Target = clike.OpenCL(opts)
	d.info.GroupsProgress = d.vendor == nvidia && d.info.Target.SubGroupSize > 1
}

func (d *device) setLimits(p *properties) {
	t, most := d.info.Target, p.number(deviceMaxWorkGroupSize)
	if d.vendor == amd { // that is only what it prefers, and a kernel that requires more gets it
		most = max(most, p.optional(deviceMaxWorkGroupSizeAMD))
	}
	t.MaxGroupSize = min(largestGroup, int(most))
	copy(t.MaxGroupDims[:], p.sizes(deviceMaxWorkItemSizes))
	for i, n := range t.MaxGroupDims {
		t.MaxGroupDims[i] = min(n, t.MaxGroupSize)
	}
	t.LocalBytes = int(p.number(deviceLocalMemSize)) - legalize.ReservedLocalBytes - driverLocalBytes
	if d.info.Kind != plugin.GPU || d.isPoCL() {
		t.StackBytes = cpuStackBytes
	}
	t.Float64 = p.has("cl_khr_fp64")
	t.Atomic64 = p.has("cl_khr_int64_base_atomics") && p.has("cl_khr_int64_extended_atomics")
}
