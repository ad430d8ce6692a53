package hip

// The constants of hip/hip_runtime_api.h, less their prefix. They are the same from ROCm 5 on.
const (
	errorOutOfMemory              = 2
	errorDeinitialized            = 4
	errorNoDevice                 = 100
	errorECCNotCorrectable        = 214
	errorNotReady                 = 600
	errorIllegalAddress           = 700
	errorLaunchTimeOut            = 702
	errorPeerAccessAlreadyEnabled = 704
	errorLaunchFailure            = 719
	errorNotSupported             = 801

	deviceAttributeIntegrated                  = 16
	deviceAttributeManagedMemory               = 24
	deviceAttributeMaxThreadsPerBlock          = 56
	deviceAttributeMaxThreadsPerMultiProcessor = 57
	deviceAttributeMultiprocessorCount         = 63
	deviceAttributeMaxSharedMemoryPerBlock     = 74
	deviceAttributeWarpSize                    = 87

	hostMallocMapped   = 0x2
	hostMallocCoherent = 0x40000000
	memAttachGlobal    = 0x1
	streamNonBlocking  = 0x1
	eventBlockingSync  = 0x1
	eventDisableTiming = 0x2

	memcpyDefault = 4
)
