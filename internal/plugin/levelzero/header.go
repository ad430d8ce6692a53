package levelzero

// The constants and structs of level_zero/ze_api.h, less their prefix.

//lint:file-ignore U1000 Fields that only the driver uses keep their names, for the comparison with the header.

const (
	resultNotReady                       = 1
	resultErrorDeviceLost                = 0x70000001
	resultErrorOutOfHostMemory           = 0x70000002
	resultErrorOutOfDeviceMemory         = 0x70000003
	resultErrorModuleBuildFailure        = 0x70000004
	resultErrorDeviceRequiresReset       = 0x70000006
	resultErrorUninitialized             = 0x78000001
	resultErrorUnsupportedVersion        = 0x78000002
	resultErrorUnsupportedFeature        = 0x78000003
	resultErrorInvalidArgument           = 0x78000004
	resultErrorUnsupportedSize           = 0x78000009
	resultErrorInvalidNativeBinary       = 0x7800000f
	resultErrorInvalidKernelName         = 0x78000011
	resultErrorInvalidGroupSizeDimension = 0x78000013
	resultErrorInvalidKernelArgumentSize = 0x78000016
)

const (
	structureTypeDriverProperties               = 0x1
	structureTypeDeviceComputeProperties        = 0x4
	structureTypeDeviceModuleProperties         = 0x5
	structureTypeCommandQueueGroupProperties    = 0x6
	structureTypeDeviceMemoryProperties         = 0x7
	structureTypeDeviceMemoryAccessProperties   = 0x8
	structureTypeContextDesc                    = 0xd
	structureTypeCommandQueueDesc               = 0xe
	structureTypeEventPoolDesc                  = 0x10
	structureTypeEventDesc                      = 0x11
	structureTypeDeviceMemAllocDesc             = 0x15
	structureTypeHostMemAllocDesc               = 0x16
	structureTypeModuleDesc                     = 0x1b
	structureTypeKernelDesc                     = 0x1d
	structureTypeKernelProperties               = 0x1e
	structureTypeRelaxedAllocationLimitsExpDesc = 0x20001
	structureTypeDeviceProperties12             = 0x20006
)

const (
	apiVersion12                          = 0x10002
	initFlagGPUOnly                       = 1
	deviceTypeGPU                         = 1
	devicePropertyFlagIntegrated          = 1
	deviceModuleFlagFP16                  = 1
	deviceModuleFlagFP64                  = 2
	deviceModuleFlagInt64Atomics          = 4
	deviceFPFlagDenorm                    = 1
	deviceFPFlagInfNan                    = 2
	deviceFPFlagRoundToNearest            = 4
	deviceFPFlagRoundedDivideSqrt         = 0x40
	memoryAccessCapFlagRW                 = 1
	commandQueueGroupPropertyFlagCompute  = 1
	commandQueueModeAsynchronous          = 2
	eventPoolFlagHostVisible              = 1
	eventScopeFlagHost                    = 4
	moduleFormatILSPIRV                   = 0
	moduleFormatNative                    = 1
	kernelIndirectAccessFlagHost          = 1
	kernelIndirectAccessFlagDevice        = 2
	kernelIndirectAccessFlagShared        = 4
	relaxedAllocationLimitsExpFlagMaxSize = 1
)

type driverProperties struct {
	stype         uint32
	pNext         uintptr
	uuid          [16]byte
	driverVersion uint32
}

type driverExtensionProperties struct {
	name    [256]byte
	version uint32
}

type deviceProperties struct {
	stype                                                         uint32
	pNext                                                         uintptr
	type_, vendorId, deviceId, flags, subdeviceId, coreClockRate  uint32
	maxMemAllocSize                                               uint64
	maxHardwareContexts, maxCommandQueuePriority, numThreadsPerEU uint32
	physicalEUSimdWidth, numEUsPerSubslice, numSubslicesPerSlice  uint32
	numSlices                                                     uint32
	timerResolution                                               uint64
	timestampValidBits, kernelTimestampValidBits                  uint32
	uuid                                                          [16]byte
	name                                                          [256]byte
}

type deviceComputeProperties struct {
	stype                                                          uint32
	pNext                                                          uintptr
	maxTotalGroupSize, maxGroupSizeX, maxGroupSizeY, maxGroupSizeZ uint32
	maxGroupCountX, maxGroupCountY, maxGroupCountZ                 uint32
	maxSharedLocalMemory, numSubGroupSizes                         uint32
	subGroupSizes                                                  [8]uint32
}

type deviceModuleProperties struct {
	stype                                                         uint32
	pNext                                                         uintptr
	spirvVersionSupported, flags, fp16flags, fp32flags, fp64flags uint32
	maxArgumentsSize, printfBufferSize                            uint32
	nativeKernelSupported                                         [16]byte
}

type deviceMemoryProperties struct {
	stype                            uint32
	pNext                            uintptr
	flags, maxClockRate, maxBusWidth uint32
	totalSize                        uint64
	name                             [256]byte
}

type deviceMemoryAccessProperties struct {
	stype                                                                               uint32
	pNext                                                                               uintptr
	hostAllocCapabilities, deviceAllocCapabilities, sharedSingleDeviceAllocCapabilities uint32
	sharedCrossDeviceAllocCapabilities, sharedSystemAllocCapabilities                   uint32
}

type commandQueueGroupProperties struct {
	stype                    uint32
	pNext                    uintptr
	flags                    uint32
	maxMemoryFillPatternSize uintptr
	numQueues                uint32
}

type contextDesc struct {
	stype uint32
	pNext uintptr
	flags uint32
}

type commandQueueDesc struct {
	stype                                 uint32
	pNext                                 uintptr
	ordinal, index, flags, mode, priority uint32
}

type eventPoolDesc struct {
	stype        uint32
	pNext        uintptr
	flags, count uint32
}

type eventDesc struct {
	stype               uint32
	pNext               uintptr
	index, signal, wait uint32
}

type relaxedAllocationLimitsExpDesc struct {
	stype uint32
	pNext uintptr
	flags uint32
}

type deviceMemAllocDesc struct {
	stype          uint32
	pNext          *relaxedAllocationLimitsExpDesc
	flags, ordinal uint32
}

type hostMemAllocDesc struct {
	stype uint32
	pNext *relaxedAllocationLimitsExpDesc
	flags uint32
}

type moduleDesc struct {
	stype                     uint32
	pNext                     uintptr
	format                    uint32
	inputSize                 uintptr
	pInputModule, pBuildFlags *byte
	pConstants                uintptr
}

type kernelDesc struct {
	stype       uint32
	pNext       uintptr
	flags       uint32
	pKernelName *byte
}

type kernelProperties struct {
	stype                                                                        uint32
	pNext                                                                        uintptr
	numKernelArgs, requiredGroupSizeX, requiredGroupSizeY, requiredGroupSizeZ    uint32
	requiredNumSubGroups, requiredSubgroupSize, maxSubgroupSize, maxNumSubgroups uint32
	localMemSize, privateMemSize, spillMemSize                                   uint32
	uuid                                                                         [32]byte
}

type groupCount struct{ groupCountX, groupCountY, groupCountZ uint32 }
