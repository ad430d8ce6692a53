package a64

import "github.com/sickle/sickle/internal/target/simd/mach"

// Integer instructions.
var (
	Add     = integer("add Rd, Rn, Rm, lsl #by$", 0x0B000000)
	Sub     = integer("sub Rd, Rn, Rm", 0x4B000000)
	And     = integer("and Rd, Rn, Rm", 0x0A000000)
	Or      = integer("orr Rd, Rn, Rm", 0x2A000000)
	Xor     = integer("eor Rd, Rn, Rm", 0x4A000000)
	AddImm  = integer("add Rd, Rn, #imm12", 0x11000000)
	SubImm  = integer("sub Rd, Rn, #imm12", 0x51000000)
	AndImm  = integer("and Rd, Rn, #mask$", 0x12000000)
	OrImm   = integer("orr Rd, Rn, #mask$", 0x32000000)
	XorImm  = integer("eor Rd, Rn, #mask$", 0x52000000)
	Mul     = integer("mul Rd, Rn, Rm", 0x1B007C00)
	MulSub  = integer("msub Rd, Rn, Rm, Ra", 0x1B008000)
	MulHiS  = Pair{form("smull Xd, Wn, Wm", 0x9B207C00), form("smulh Xd, Xn, Xm", 0x9B407C00)}
	MulHiU  = Pair{form("umull Xd, Wn, Wm", 0x9BA07C00), form("umulh Xd, Xn, Xm", 0x9BC07C00)}
	DivU    = slow(integer("udiv Rd, Rn, Rm", 0x1AC00800), 6)
	DivS    = slow(integer("sdiv Rd, Rn, Rm", 0x1AC00C00), 6)
	Shl     = integer("lsl Rd, Rn, Rm", 0x1AC02000)
	Shr     = integer("lsr Rd, Rn, Rm", 0x1AC02400)
	Sar     = integer("asr Rd, Rn, Rm", 0x1AC02800)
	Ror     = integer("ror Rd, Rn, Rm", 0x1AC02C00)
	ShlImm  = pair("lsl Rd, Rn, #left$", 0x53000000, 0xD3400000)
	ShrImm  = pair("lsr Rd, Rn, #count$", 0x53007C00, 0xD340FC00)
	SarImm  = pair("asr Rd, Rn, #count$", 0x13007C00, 0x9340FC00)
	Extract = pair("extr Rd, Rn, Rm, #by$", 0x13800000, 0x93C00000)
	Reverse = integer("rbit Rd, Rn", 0x5AC00000)
	Clz     = integer("clz Rd, Rn", 0x5AC01000)
	SExt8   = form("sxtb Wd, Wn", 0x13001C00)
	SExt16  = form("sxth Wd, Wn", 0x13003C00)
	SExt32  = form("sxtw Xd, Wn", 0x93407C00)
	Mov     = integer("mov Rd, Rm", 0x2A0003E0)
	Cmp     = integer("cmp Rn, Rm", 0x6B00001F)
	CmpImm  = integer("cmp Rn, #imm12", 0x7100001F)
	CmnImm  = integer("cmn Rn, #imm12", 0x3100001F)

	movz  = form("movz Xd, #imm16", 0xD2800000)
	movn  = form("movn Xd, #imm16", 0x92800000)
	movk  = form("+movk Xd, #imm16", 0xF2800000)
	csel  = form("csel Xd, Xn, Xm, cond", 0x9A800000)
	csinc = form("csinc Wd, wzr, wzr, cond", 0x1A9F07E0)
	fcsel = form("fcsel Dd, Dn, Dm, cond", 0x1E600C00)
	here  = form("adr Xd, .", 0x10000000)
	ret   = form("ret", 0xD65F03C0)
	nop   = form("nop", 0xD503201F)
)

// Moves from and to memory, by their bytes.
var (
	Load = [...]*mach.Form{1: form("ldrb Wd, [mem1]", 0x39400000), 2: form("ldrh Wd, [mem2]", 0x79400000),
		4: form("ldr Wd, [mem4]", 0xB9400000), 8: form("ldr Xd, [mem8]", 0xF9400000)}
	LoadSigned = [...]*mach.Form{1: form("ldrsb Wd, [mem1]", 0x39C00000), 2: form("ldrsh Wd, [mem2]", 0x79C00000),
		4: form("ldrsw Xd, [mem4]", 0xB9800000)}
	Store = [...]*mach.Form{1: form("strb Wt, [mem1]", 0x39000000), 2: form("strh Wt, [mem2]", 0x79000000),
		4: form("str Wt, [mem4]", 0xB9000000), 8: form("str Xt, [mem8]", 0xF9000000)}

	// LoadVector clears the rest of its register.
	LoadVector = [...]*mach.Form{1: form("ldr Bd, [mem1]", 0x3D400000), 2: form("ldr Hd, [mem2]", 0x7D400000),
		4: form("ldr Sd, [mem4]", 0xBD400000), 8: form("ldr Dd, [mem8]", 0xFD400000),
		16: form("ldr Qd, [mem16]", 0x3DC00000)}
	StoreVector = [...]*mach.Form{1: form("str Bt, [mem1]", 0x3D000000), 2: form("str Ht, [mem2]", 0x7D000000),
		4: form("str St, [mem4]", 0xBD000000), 8: form("str Dt, [mem8]", 0xFD000000),
		16: form("str Qt, [mem16]", 0x3D800000)}
	LoadLane = [...]*mach.Form{
		1: form("+ld1 {Vd.b}[at8], [base]", 0x0D400000), 2: form("+ld1 {Vd.h}[at16], [base]", 0x0D404000),
		4: form("+ld1 {Vd.s}[at32], [base]", 0x0D408000), 8: form("+ld1 {Vd.d}[at64], [base]", 0x0D408400)}
	StoreLane = [...]*mach.Form{
		1: form("st1 {Vt.b}[at8], [base]", 0x0D000000), 2: form("st1 {Vt.h}[at16], [base]", 0x0D004000),
		4: form("st1 {Vt.s}[at32], [base]", 0x0D008000), 8: form("st1 {Vt.d}[at64], [base]", 0x0D008400)}
	LoadSplat = pair("ld1r {Vd.T}, [base]", 0x4D40C800, 0x4D40CC00)
)

// Atomic instructions. An array is by whether the instruction acquires and releases.
var (
	LoadAcquire  = atomic("ldar Rd, [base]", 0x88DFFC00)
	StoreRelease = atomic("stlr Rt, [base]", 0x889FFC00)

	// These need the Large System Extensions.
	Swap           = [2]Pair{atomic("swp Rm, Rd, [base]", 0xB8208000), atomic("swpal Rm, Rd, [base]", 0xB8E08000)}
	FetchAdd       = [2]Pair{atomic("ldadd Rm, Rd, [base]", 0xB8200000), atomic("ldaddal Rm, Rd, [base]", 0xB8E00000)}
	CompareAndSwap = [2]Pair{atomic("+cas Rr, Rt, [base]", 0x88A07C00), atomic("+casal Rr, Rt, [base]", 0x88E0FC00)}

	loadExclusive  = [2]Pair{atomic("ldxr Rd, [base]", 0x885F7C00), atomic("ldaxr Rd, [base]", 0x885FFC00)}
	storeExclusive = [2]Pair{atomic("stxr Wr, Rt, [base]", 0x88007C00), atomic("stlxr Wr, Rt, [base]", 0x8800FC00)}
)

// Float instructions.
var (
	FAdd      = binaryFloat("fadd", 0x1E202800, 0x4E20D400)
	FSub      = binaryFloat("fsub", 0x1E203800, 0x4EA0D400)
	FMul      = binaryFloat("fmul", 0x1E200800, 0x6E20DC00)
	FDiv      = slowFloat(binaryFloat("fdiv", 0x1E201800, 0x6E20FC00))
	FMax      = binaryFloat("fmax", 0x1E204800, 0x4E20F400)
	FMin      = binaryFloat("fmin", 0x1E205800, 0x4EA0F400)
	FAbs      = unaryFloat("fabs", 0x1E20C000, 0x4EA0F800)
	FNeg      = unaryFloat("fneg", 0x1E214000, 0x6EA0F800)
	Sqrt      = slowFloat(unaryFloat("fsqrt", 0x1E21C000, 0x6EA1F800))
	RoundEven = unaryFloat("frintn", 0x1E244000, 0x4E218800)
	Ceil      = unaryFloat("frintp", 0x1E24C000, 0x4EA18800)
	Floor     = unaryFloat("frintm", 0x1E254000, 0x4E219800)
	Trunc     = unaryFloat("frintz", 0x1E25C000, 0x4EA19800)

	// Multiply-adds are by whether the product is negated. Those of vectors take the addend first.
	FMA  = [2]Pair{typed("fmadd Fd, Fn, Fm, Fa", 0x1F000000), typed("fmsub Fd, Fn, Fm, Fa", 0x1F008000)}
	VFMA = [2]Pair{lanewise("+fmla", 0x4E20CC00), lanewise("+fmls", 0x4EA0CC00)}
	// These multiply by a scalar.
	VFMABy  = [2]Pair{typed("+fmla Vd.T, Vn.T, Vm.E[0]", 0x4F801000), typed("+fmls Vd.T, Vn.T, Vm.E[0]", 0x4F805000)}
	VFMulBy = typed("fmul Vd.T, Vn.T, Vm.E[0]", 0x4F809000)

	FCmp    = typed("fcmp Fn, Fm", 0x1E202000)
	ToVec   = pair("fmov Fd, Rn", 0x1E270000, 0x9E670000)
	FromVec = pair("fmov Rd, Fn", 0x1E260000, 0x9E660000)
)

// Scalar conversions. FConv is by the source's size, and the rest by the float's and then the integer's.
var (
	FConv = Pair{form("fcvt Dd, Sn", 0x1E22C000), form("fcvt Sd, Dn", 0x1E624000)}
	SToF  = [2]Pair{integer("scvtf Sd, Rn", 0x1E220000), integer("scvtf Dd, Rn", 0x1E620000)}
	UToF  = [2]Pair{integer("ucvtf Sd, Rn", 0x1E230000), integer("ucvtf Dd, Rn", 0x1E630000)}
	FToS  = [2]Pair{integer("fcvtzs Rd, Sn", 0x1E380000), integer("fcvtzs Rd, Dn", 0x1E780000)}
	FToU  = [2]Pair{integer("fcvtzu Rd, Sn", 0x1E390000), integer("fcvtzu Rd, Dn", 0x1E790000)}
)

// Vector conversions.
var (
	VSToF = typed("scvtf Vd.T, Vn.T", 0x4E21D800)
	VUToF = typed("ucvtf Vd.T, Vn.T", 0x6E21D800)
	VFToS = typed("fcvtzs Vd.T, Vn.T", 0x4EA1B800)
	VFToU = typed("fcvtzu Vd.T, Vn.T", 0x6EA1B800)

	VSExt      = widening("sxtl", "Vd.2d, Vn.H", 0x0F20A400)
	VZExt      = widening("uxtl", "Vd.2d, Vn.H", 0x2F20A400)
	VFWiden    = widening("fcvtl", "Vd.2d, Vn.H", 0x0E617800)
	VFNarrow   = narrowing("fcvtn", 0x0E616800)
	VSaturateS = narrowing("sqxtn", 0x0EA14800)
	VSaturateU = narrowing("uqxtn", 0x2EA14800)
)

// Conversions of 16-bit floats, of which a vector holds four in its low half.
var (
	FromHalf     = form("fcvt Sd, Hn", 0x1EE24000)
	ToHalf       = form("fcvt Hd, Sn", 0x1E23C000)
	VFromHalves  = form("fcvtl Vd.4s, Vn.4h", 0x0E217800)
	VToHalves    = form("fcvtn Vd.4h, Vn.4s", 0x0E216800)
	VLowHalves   = form("xtn Vd.4h, Vn.4s", 0x0E612800)
	VWidenHalves = form("uxtl Vd.4s, Vn.4h", 0x2F10A400)
)

// Products of bytes.
var (
	SignedBytes = ByteProducts{form("+sdot Vd.4s, Vn.16b, Vm.16b", 0x4E809400), form("saddlp Vd.4s, Vn.8h", 0x4E602800),
		Halves{form("smull Vd.8h, Vn.8b, Vm.8b", 0x0E20C000), form("smull2 Vd.8h, Vn.16b, Vm.16b", 0x4E20C000)}}
	UnsignedBytes = ByteProducts{form("+udot Vd.4s, Vn.16b, Vm.16b", 0x6E809400), VAddPairs[4],
		Halves{form("umull Vd.8h, Vn.8b, Vm.8b", 0x2E20C000), form("umull2 Vd.8h, Vn.16b, Vm.16b", 0x6E20C000)}}
	VSumPairs = form("addp Vd.4s, Vn.4s, Vm.4s", 0x4EA0BC00)
)

// ByteProducts holds the dot product of Armv8.2, and the instructions that stand in for it before that.
type ByteProducts struct {
	Dot, AddPairs *mach.Form
	Multiply      Halves
}

// Vector integer instructions.
var (
	VAdd    = lanewise("add", 0x4EA08400)
	VSub    = lanewise("sub", 0x6EA08400)
	VMul    = words("mul", 0x4EA09C00)
	VMaxS   = words("smax", 0x4EA06400)
	VMinS   = words("smin", 0x4EA06C00)
	VMaxU   = words("umax", 0x6EA06400)
	VMinU   = words("umin", 0x6EA06C00)
	VAnd    = bitwise("and", 0x4E201C00)
	VAndNot = bitwise("bic", 0x4E601C00)
	VOr     = bitwise("orr", 0x4EA01C00)
	VXor    = bitwise("eor", 0x6E201C00)
	VNot    = form("mvn Vd.16b, Vn.16b", 0x6E205800)
	VMulS32 = widening("smull", "Vd.2d, Vn.H, Vm.H", 0x0EA0C000)
	VMulU32 = widening("umull", "Vd.2d, Vn.H, Vm.H", 0x2EA0C000)

	// These two shift left by the low byte of each lane, and right if that is negative.
	VShiftS = lanewise("sshl", 0x4EA04400)
	VShiftU = lanewise("ushl", 0x6EA04400)
	VShlImm = pair("shl Vd.T, Vn.T, #count$", 0x4F205400, 0x4F405400)
	VSarImm = pair("sshr Vd.T, Vn.T, #right$", 0x4F200400, 0x4F400400)
	VShrImm = pair("ushr Vd.T, Vn.T, #right$", 0x6F200400, 0x6F400400)
	// VShrInsert keeps the high bits of Args[0], where a shift would bring zeros.
	VShrInsert = pair("+sri Vd.T, Vn.T, #right$", 0x6F204400, 0x6F404400)

	VClz          = form("clz Vd.4s, Vn.4s", 0x6EA04800)
	VCountInBytes = form("cnt Vd.16b, Vn.16b", 0x4E205800)
	VReverseBits  = form("rbit Vd.16b, Vn.16b", 0x6E605800)
	VReverseBytes = pair("rev$ Vd.16b, Vn.16b", 0x6E200800, 0x4E200800)
	// VAddPairs adds neighbours into lanes of twice their size, and is by that size.
	VAddPairs = [...]*mach.Form{2: form("uaddlp Vd.8h, Vn.16b", 0x6E202800),
		4: form("uaddlp Vd.4s, Vn.8h", 0x6E602800), 8: form("uaddlp Vd.2d, Vn.4s", 0x6EA02800)}
	VMaxPairs = form("umaxp Vd.4s, Vn.4s, Vm.4s", 0x6EA0A400)
	VSumWords = form("addv Sd, Vn.4s", 0x4EB1B800)
	VSumBytes = form("addv Bd, Vn.8b", 0x0E31B800)
)

// Comparisons of vectors, and the instructions behind [Select].
var (
	VCmpEq  = lanewise("cmeq", 0x6EA08C00)
	VCmpGtS = lanewise("cmgt", 0x4EA03400)
	VCmpGeS = lanewise("cmge", 0x4EA03C00)
	VCmpGtU = lanewise("cmhi", 0x6EA03400)
	VCmpGeU = lanewise("cmhs", 0x6EA03C00)
	VFCmpEq = lanewise("fcmeq", 0x4E20E400)
	VFCmpGe = lanewise("fcmge", 0x6E20E400)
	VFCmpGt = lanewise("fcmgt", 0x6EA0E400)

	bsl = bitwise("+bsl", 0x6E601C00)[0]
	bit = bitwise("+bit", 0x6EA01C00)[0]
	bif = bitwise("+bif", 0x6EE01C00)[0]
)

// Moves between lanes.
var (
	Splat      = pair("dup Vd.T, Rn", 0x4E040C00, 0x4E080C00)
	SplatFloat = pair("dup Vd.T, Vn.E[0]", 0x4E040400, 0x4E080400)
	// Lane gives a signed lane as 8 bytes.
	Lane = Pair{form("smov Xd, Vn.s[lane32]", 0x4E042C00), form("umov Xd, Vn.d[lane64]", 0x4E083C00)}

	// Evens takes every other lane of two registers, and is by their size.
	Evens = [...]*mach.Form{1: form("uzp1 Vd.16b, Vn.16b, Vm.16b", 0x4E001800),
		2: form("uzp1 Vd.8h, Vn.8h, Vm.8h", 0x4E401800), 4: form("uzp1 Vd.4s, Vn.4s, Vm.4s", 0x4E801800)}
	OddWords = form("uzp2 Vd.4s, Vn.4s, Vm.4s", 0x4E805800)
	// Transpose gives the first row and the second of each 2 by 2 matrix, transposed.
	Transpose = [2]Pair{lanewise("trn1", 0x4E802800), lanewise("trn2", 0x4E806800)}
	SwapWords = form("rev64 Vd.4s, Vn.4s", 0x4EA00800)
	Window    = form("ext Vd.16b, Vn.16b, Vm.16b, #bytes", 0x6E000000)
	// For an index past 15, Lookup gives zero and LookupOr the byte of Args[0].
	Lookup   = form("tbl Vd.16b, {Vn.16b}, Vm.16b", 0x4E000000)
	LookupOr = form("+tbx Vd.16b, {Vn.16b}, Vm.16b", 0x4E001000)
)
