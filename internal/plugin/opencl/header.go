package opencl

// The constants of CL/opencl.h, less their prefix.

// Status codes.
const (
	deviceNotFound                     = -1
	memObjectAllocationFailure         = -4
	outOfResources                     = -5
	outOfHostMemory                    = -6
	invalidBufferSize                  = -61
	invalidCommandQueue                = -36
	execStatusErrorForEventsInWaitList = -14
	platformNotFoundKHR                = -1001
	complete                           = 0
)

// What can be asked of an object.
const (
	platformName                   = 0x902
	deviceType                     = 0x1000
	deviceVendorID                 = 0x1001
	deviceOpenCLCVersion           = 0x103d
	deviceHostUnifiedMemory        = 0x1035
	deviceAtomicMemoryCapabilities = 0x1063
	deviceKernelExecTimeoutNV      = 0x4005
	deviceMaxWorkGroupSizeAMD      = 0x4031
	deviceName                     = 0x102b
	deviceVersion                  = 0x102f
	driverVersion                  = 0x102d
	deviceProfile                  = 0x102e
	deviceExtensions               = 0x1030
	deviceAvailable                = 0x1027
	deviceCompilerAvailable        = 0x1028
	deviceEndianLittle             = 0x1026
	deviceAddressBits              = 0x100d
	deviceMaxComputeUnits          = 0x1002
	deviceMaxWorkGroupSize         = 0x1004
	deviceMaxWorkItemSizes         = 0x1005
	deviceMaxMemAllocSize          = 0x1010
	deviceGlobalMemSize            = 0x101f
	deviceLocalMemSize             = 0x1023
	deviceHalfFPConfig             = 0x1033
	deviceSingleFPConfig           = 0x101b
	deviceSVMCapabilities          = 0x1053
	deviceILVersion                = 0x105b
	deviceSubGroupSizesIntel       = 0x4108
	deviceComputeCapabilityMajorNV = 0x4000
	deviceComputeCapabilityMinorNV = 0x4001
	programBinarySizes             = 0x1165
	programBinaries                = 0x1166
	programBuildLog                = 0x1183
	kernelWorkGroupSize            = 0x11b0
	kernelCompileWorkGroupSize     = 0x11b1
	programKernelNames             = 0x1168
	kernelFunctionName             = 0x1190
	kernelLocalMemSize             = 0x11b2
	kernelArgAddressQualifier      = 0x1196
	kernelArgAddressGlobal         = 0x119b
	kernelArgAddressLocal          = 0x119c
	kernelArgAddressConstant       = 0x119d
	kernelArgAddressPrivate        = 0x119e
	kernelNumArgs                  = 0x1191
	kernelExecInfoSVMPtrs          = 0x11b6
	eventCommandExecutionStatus    = 0x11d3
	profilingCommandEnd            = 0x1283
)

// Flags.
const (
	deviceTypeGpu                = 0x4
	deviceTypeAll                = 0xffffffff
	fpDenorm                     = 0x1
	fpInfNan                     = 0x2
	fpRoundToNearest             = 0x4
	fpCorrectlyRoundedDivideSqrt = 0x80
	deviceSVMCoarseGrainBuffer   = 0x1
	deviceSVMFineGrainBuffer     = 0x2
	deviceSVMFineGrainSystem     = 0x4
	deviceAtomicOrderSeqCst      = 0x4
	deviceAtomicScopeDevice      = 0x20
	memReadWrite                 = 0x1
	memAllocHostPtr              = 0x10
	memSVMFineGrainBuffer        = 0x400
	mapRead                      = 0x1
	mapWrite                     = 0x2
	queueProfilingEnable         = 0x2
)
