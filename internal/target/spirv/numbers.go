package spirv

// The numbers in this file are those of the SPIR-V headers, under the same names.

type opcode uint16

const (
	opExtension             opcode = 10
	opExtInstImport         opcode = 11
	opExtInst               opcode = 12
	opMemoryModel           opcode = 14
	opEntryPoint            opcode = 15
	opExecutionMode         opcode = 16
	opCapability            opcode = 17
	opTypeVoid              opcode = 19
	opTypeBool              opcode = 20
	opTypeInt               opcode = 21
	opTypeFloat             opcode = 22
	opTypeVector            opcode = 23
	opTypeArray             opcode = 28
	opTypeStruct            opcode = 30
	opTypePointer           opcode = 32
	opTypeFunction          opcode = 33
	opConstantTrue          opcode = 41
	opConstantFalse         opcode = 42
	opConstant              opcode = 43
	opFunction              opcode = 54
	opFunctionParameter     opcode = 55
	opFunctionEnd           opcode = 56
	opVariable              opcode = 59
	opLoad                  opcode = 61
	opStore                 opcode = 62
	opPtrAccessChain        opcode = 67
	opDecorate              opcode = 71
	opCompositeConstruct    opcode = 80
	opCompositeExtract      opcode = 81
	opConvertFToU           opcode = 109
	opConvertFToS           opcode = 110
	opConvertSToF           opcode = 111
	opConvertUToF           opcode = 112
	opUConvert              opcode = 113
	opSConvert              opcode = 114
	opFConvert              opcode = 115
	opConvertPtrToU         opcode = 117
	opConvertUToPtr         opcode = 120
	opBitcast               opcode = 124
	opFNegate               opcode = 127
	opIAdd                  opcode = 128
	opFAdd                  opcode = 129
	opISub                  opcode = 130
	opFSub                  opcode = 131
	opIMul                  opcode = 132
	opFMul                  opcode = 133
	opUDiv                  opcode = 134
	opSDiv                  opcode = 135
	opFDiv                  opcode = 136
	opUMod                  opcode = 137
	opSRem                  opcode = 138
	opLogicalEqual          opcode = 164
	opLogicalNotEqual       opcode = 165
	opLogicalOr             opcode = 166
	opLogicalAnd            opcode = 167
	opSelect                opcode = 169
	opIEqual                opcode = 170
	opINotEqual             opcode = 171
	opULessThan             opcode = 176
	opSLessThan             opcode = 177
	opULessThanEqual        opcode = 178
	opSLessThanEqual        opcode = 179
	opFOrdEqual             opcode = 180
	opFUnordNotEqual        opcode = 183
	opFOrdLessThan          opcode = 184
	opFOrdLessThanEqual     opcode = 188
	opShiftRightLogical     opcode = 194
	opShiftRightArithmetic  opcode = 195
	opShiftLeftLogical      opcode = 196
	opBitwiseOr             opcode = 197
	opBitwiseXor            opcode = 198
	opBitwiseAnd            opcode = 199
	opControlBarrier        opcode = 224
	opMemoryBarrier         opcode = 225
	opAtomicLoad            opcode = 227
	opAtomicStore           opcode = 228
	opAtomicExchange        opcode = 229
	opAtomicCompareExchange opcode = 230
	opAtomicIAdd            opcode = 234
	opAtomicSMin            opcode = 236
	opAtomicUMin            opcode = 237
	opAtomicSMax            opcode = 238
	opAtomicUMax            opcode = 239
	opAtomicAnd             opcode = 240
	opAtomicOr              opcode = 241
	opPhi                   opcode = 245
	opLabel                 opcode = 248
	opBranch                opcode = 249
	opBranchConditional     opcode = 250
	opReturn                opcode = 253
	opGroupIAdd             opcode = 264
	opSubgroupShuffleINTEL  opcode = 5571
)

const (
	capabilityAddresses            = 4
	capabilityKernel               = 6
	capabilityFloat16              = 9
	capabilityFloat64              = 10
	capabilityInt64                = 11
	capabilityInt64Atomics         = 12
	capabilityGroups               = 18
	capabilityInt16                = 22
	capabilityInt8                 = 39
	capabilitySubgroupDispatch     = 58
	capabilitySubgroupShuffleINTEL = 5568

	addressingModelPhysical64 = 2

	memoryModelOpenCL = 2

	executionModelKernel = 6

	executionModeLocalSize      = 17
	executionModeVecTypeHint    = 30
	executionModeContractionOff = 31
	executionModeSubgroupSize   = 35

	storageClassInput          = 1
	storageClassWorkgroup      = 4
	storageClassCrossWorkgroup = 5
	storageClassFunction       = 7

	decorationCPacked   = 10
	decorationBuiltIn   = 11
	decorationConstant  = 22
	decorationAlignment = 44

	builtInWorkgroupId               = 26
	builtInLocalInvocationId         = 27
	builtInSubgroupId                = 40
	builtInSubgroupLocalInvocationId = 41

	scopeDevice    = 1
	scopeWorkgroup = 2
	scopeSubgroup  = 3

	groupOperationReduce = 0

	memorySemanticsSequentiallyConsistentMask = 0x10
	memorySemanticsWorkgroupMemoryMask        = 0x100
	memorySemanticsCrossWorkgroupMemoryMask   = 0x200
	memoryAccessAlignedMask                   = 0x2
)

// Instructions of the OpenCL.std set.
const (
	stdCeil     = 12
	stdCopysign = 13
	stdFabs     = 23
	stdFloor    = 25
	stdFma      = 26
	stdRint     = 53
	stdRsqrt    = 56
	stdSqrt     = 61
	stdTrunc    = 66
	stdClz      = 151
	stdSMulHi   = 160
	stdPopcount = 166
	stdUMulHi   = 203
)
