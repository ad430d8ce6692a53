package x86

import "github.com/sickle/sickle/internal/target/simd/mach"

const (
	oneSource  = "=Rv Mv"
	twoSources = "=Rv Vv Mv"
)

// Integer instructions.
var (
	Mov      = pair("mov", "=Rg Mg", "L W0|W1 #8B")
	movImm   = pair("mov|movabs", "=Og", "L W0|W1 #B8 id|io")
	LoadS8   = form("movsx", "=Rd Mb", "L 0F #BE")
	LoadU8   = form("movzx", "=Rd Mb", "L 0F #B6")
	LoadS16  = form("movsx", "=Rd Mw", "L 0F #BF")
	LoadU16  = form("movzx", "=Rd Mw", "L 0F #B7")
	Extend   = form("movsxd", "=Rq Md", "L W1 #63")
	Store    = pair("mov", "Ag Rg", "L W0|W1 #89")
	Store8   = form("mov", "Ab Rb", "L #88")
	Store16  = form("mov", "Aw Rw", "L 66 #89")
	Lea      = pair("lea", "=Rg Ag", "L W0|W1 #8D")
	Sub      = pair("sub", "+Rg Mg", "L W0|W1 #2B")
	And      = pair("and", "+Rg Mg", "L W0|W1 #23 commutes")
	Or       = pair("or", "+Rg Mg", "L W0|W1 #0B commutes")
	Xor      = pair("xor", "+Rg Mg", "L W0|W1 #33 commutes")
	Mul      = pair("imul", "+Rg Mg", "L W0|W1 0F #AF commutes")
	AddTo    = pair("add", "Ag Rg", "L W0|W1 #01")
	AndImm   = pair("and", "+Ug", "L W0|W1 #81 /4 id")
	OrImm    = pair("or", "+Ug", "L W0|W1 #81 /1 id")
	XorImm   = pair("xor", "+Ug", "L W0|W1 #81 /6 id")
	MulImm   = pair("imul", "=Rg Mg", "L W0|W1 #69 id")
	ShlImm   = pair("shl", "+Ug", "L W0|W1 #C1 /4 ib")
	ShrImm   = pair("shr", "+Ug", "L W0|W1 #C1 /5 ib")
	SarImm   = pair("sar", "+Ug", "L W0|W1 #C1 /7 ib")
	RolImm   = pair("rol", "+Ug", "L W0|W1 #C1 /0 ib")
	Shl      = pair("shlx", "=Rg Mg Vg", "V 66 0F38 W0|W1 #F7")
	Shr      = pair("shrx", "=Rg Mg Vg", "V F2 0F38 W0|W1 #F7")
	Sar      = pair("sarx", "=Rg Mg Vg", "V F3 0F38 W0|W1 #F7")
	Lzcnt    = pair("lzcnt", "=Rg Mg", "L F3 0F W0|W1 #BD")
	Tzcnt    = pair("tzcnt", "=Rg Mg", "L F3 0F W0|W1 #BC")
	Popcnt   = pair("popcnt", "=Rg Mg", "L F3 0F W0|W1 #B8")
	ClearLow = pair("blsr", "=Vg Mg", "V 0F38 W0|W1 #F3 /1")
	Cmp      = pair("cmp", "Rg Mg", "L W0|W1 #3B")
	CmpImm   = pair("cmp", "Mg", "L W0|W1 #81 /7 id")
	Test     = pair("test", "Ug Rg", "L W0|W1 #85")
	Exchange = pair("xchg", "Ag +Rg", "L W0|W1 #87 effect slow")
	LockAdd  = pair("xadd", "Ag +Rg", "L lock 0F W0|W1 #C1")

	cmpxchg    = pair("cmpxchg", "Ag Rg", "L lock 0F W0|W1 #B1")
	neg        = pair("neg", "+Ug", "L W0|W1 #F7 /3")
	mulWide    = pair("mul", "Ug", "L W0|W1 #F7 /4")
	imulWide   = pair("imul", "Ug", "L W0|W1 #F7 /5")
	div        = pair("div", "Ug", "L W0|W1 #F7 /6")
	idiv       = pair("idiv", "Ug", "L W0|W1 #F7 /7")
	signToRDX  = pair("cdq|cqo", "", "L W0|W1 #99")
	ret        = form("ret", "", "L #C3")
	vzeroupper = form("vzeroupper", "", "V 0F #77")
	setcc      = conditional("set", "=Ub", "L 0F #90")
	cmovcc     = conditional("cmov", "+Rq Mq", "L W1 0F #40")
)

func conditional(name, operands, description string) (byCond [16]*mach.Form) {
	suffixes := []string{"o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"}
	for c, suffix := range suffixes {
		byCond[c] = form(name+suffix, operands, description)
		encodingOf(byCond[c]).opcode += byte(c)
	}
	return byCond
}

// Float instructions.
var (
	FAdd  = float("vadd", twoSources, "#58 commutes")
	FMul  = float("vmul", twoSources, "#59 commutes")
	FSub  = float("vsub", twoSources, "#5C")
	FMin  = float("vmin", twoSources, "#5D")
	FDiv  = float("vdiv", twoSources, "#5E slow")
	FMax  = float("vmax", twoSources, "#5F")
	Sqrt  = float("vsqrt", oneSource, "#51 slow")
	Round = Float{
		pair("vroundss/vrndscaless|vroundsd/vrndscalesd", "=Rx Vx Mx", "VE 66 0F3A W0|EW1 #0A|#0B ib"),
		pair("vroundps/vrndscaleps|vroundpd/vrndscalepd", oneSource, "VE 66 0F3A W0|EW1 #08|#09 ib"),
	}
	Rcp14 = Float{Pair{form("vrcp14ss", "=Rx Vx Mx", "E 66 0F38 #4D")},
		Pair{form("vrcp14ps", oneSource, "E 66 0F38 #4C")}}
	Rsqrt14 = Float{Pair{form("vrsqrt14ss", "=Rx Vx Mx", "E 66 0F38 #4F")},
		Pair{form("vrsqrt14ps", oneSource, "E 66 0F38 #4E")}}
	FixUp   = form("vfixupimmps", "+Rv Vv Mv", "E 66 0F3A #54 ib")
	Rsqrt12 = Float{Pair{form("vrsqrtss", "=Rx Vx Mx", "V F3 0F #52")}, Pair{form("vrsqrtps", oneSource, "V 0F #52")}}

	// FMA is indexed by whether the product is negated, and then the addend.
	FMA = [2][2]Float{
		{fused("vfmadd", 0x98), fused("vfmsub", 0x9A)},
		{fused("vfnmadd", 0x9C), fused("vfnmsub", 0x9E)},
	}

	LoadFloat    = pair("vmovss|vmovsd", "=Rx Ax", "VE F3|F2 0F W0|EW1 #10")
	StoreFloat   = pair("vmovss|vmovsd", "Ax Rx", "VE F3|F2 0F W0|EW1 #11")
	CompareFloat = pair("vucomiss|vucomisd", "Rx Mx", "VE NP|66 0F W0|EW1 #2E")
	ToVec        = pair("vmovd|vmovq", "=Rx Mg", "VE 66 0F W0|W1 #6E")
	FromVec      = pair("vmovd|vmovq", "=Ug Rx", "VE 66 0F W0|W1 #7E")
	// FloatToFloat is by the source's size. IntToFloat and FloatToInt are by the float's, then the integer's.
	FloatToFloat = pair("vcvtss2sd|vcvtsd2ss", "=Rx Vx Mx", "VE F3|F2 0F W0|EW1 #5A")
	IntToFloat   = [2]Pair{pair("vcvtsi2ss", "=Rx Vx Mg", "VE F3 0F W0|W1 #2A"),
		pair("vcvtsi2sd", "=Rx Vx Mg", "VE F2 0F W0|W1 #2A")}
	FloatToInt = [2]Pair{pair("vcvttss2si", "=Rg Mx", "VE F3 0F W0|W1 #2C"),
		pair("vcvttsd2si", "=Rg Mx", "VE F2 0F W0|W1 #2C")}
	LoadControl  = form("vldmxcsr", "Ad", "V 0F #AE /2")
	StoreControl = form("vstmxcsr", "Ad", "V 0F #AE /3")
)

// Vector conversions, by the source's size and then the result's.
var (
	VSToF = [2]Pair{
		{form("vcvtdq2ps", oneSource, "VE 0F #5B"), form("vcvtdq2pd", "=Rv Mh", "VE F3 0F #E6")},
		{form("vcvtqq2ps", "=Rh Mv", "E 0F W1 #5B"), form("vcvtqq2pd", oneSource, "E F3 0F W1 #E6")},
	}
	VUToF = [2]Pair{
		{form("vcvtudq2ps", oneSource, "E F2 0F #7A"), form("vcvtudq2pd", "=Rv Mh", "E F3 0F #7A")},
		{form("vcvtuqq2ps", "=Rh Mv", "E F2 0F W1 #7A"), form("vcvtuqq2pd", oneSource, "E F3 0F W1 #7A")},
	}
	VFToS = [2]Pair{
		{form("vcvttps2dq", oneSource, "VE F3 0F #5B"), form("vcvttps2qq", "=Rv Mh", "E 66 0F #7A")},
		{form("vcvttpd2dq", "=Rh Mv", "VE 66 0F EW1 #E6"), form("vcvttpd2qq", oneSource, "E 66 0F W1 #7A")},
	}
	VFToU  = [2]Pair{1: {1: form("vcvttpd2uqq", oneSource, "E 66 0F W1 #78")}}
	VFConv = [2]Pair{{1: form("vcvtps2pd", "=Rv Mh", "VE 0F #5A")}, {form("vcvtpd2ps", "=Rh Mv", "VE 66 0F EW1 #5A")}}
	VSExt  = [2]Pair{{1: form("vpmovsxdq", "=Rv Mh", "VE 66 0F38 #25")}}
	VZExt  = [2]Pair{{1: form("vpmovzxdq", "=Rv Mh", "VE 66 0F38 #35")}}
)

// Vector integer instructions.
var (
	VAdd    = pair("vpaddd|vpaddq", twoSources, "VE 66 0F W0|EW1 #FE|#D4 commutes elementwise")
	VSub    = pair("vpsubd|vpsubq", twoSources, "VE 66 0F W0|EW1 #FA|#FB elementwise")
	VMul    = pair("vpmulld|vpmullq", twoSources, "VE|E 66 0F38 W0|W1 #40 commutes elementwise")
	VMulU32 = form("vpmuludq", twoSources, "VE 66 0F EW1 #F4 commutes elementwise")
	VMulS32 = form("vpmuldq", twoSources, "VE 66 0F38 EW1 #28 commutes elementwise")
	VAnd    = form("vpand/vpandd", twoSources, "VE 66 0F #DB commutes elementwise")
	VAndNot = form("vpandn/vpandnd", twoSources, "VE 66 0F #DF elementwise")
	VOr     = form("vpor/vpord", twoSources, "VE 66 0F #EB commutes elementwise")
	VXor    = form("vpxor/vpxord", twoSources, "VE 66 0F #EF commutes elementwise")
	VMinS   = pair("vpminsd|vpminsq", twoSources, "VE|E 66 0F38 W0|W1 #39 commutes elementwise")
	VMinU   = pair("vpminud|vpminuq", twoSources, "VE|E 66 0F38 W0|W1 #3B commutes elementwise")
	VMaxS   = pair("vpmaxsd|vpmaxsq", twoSources, "VE|E 66 0F38 W0|W1 #3D commutes elementwise")
	VMaxU   = pair("vpmaxud|vpmaxuq", twoSources, "VE|E 66 0F38 W0|W1 #3F commutes elementwise")
	VShl    = pair("vpsllvd|vpsllvq", twoSources, "VE 66 0F38 W0|W1 #47 elementwise")
	VShr    = pair("vpsrlvd|vpsrlvq", twoSources, "VE 66 0F38 W0|W1 #45 elementwise")
	VSar    = pair("vpsravd|vpsravq", twoSources, "VE|E 66 0F38 W0|W1 #46 elementwise")
	VRol    = pair("vprolvd|vprolvq", twoSources, "E 66 0F38 W0|W1 #15 elementwise")
	VShlImm = pair("vpslld|vpsllq", "=Vv Uv", "VE 66 0F W0|EW1 #72|#73 /6 ib elementwise")
	VShrImm = pair("vpsrld|vpsrlq", "=Vv Uv", "VE 66 0F W0|EW1 #72|#73 /2 ib elementwise")
	VSarImm = pair("vpsrad|vpsraq", "=Vv Uv", "VE|E 66 0F W0|W1 #72 /4 ib elementwise")
	VRolImm = pair("vprold|vprolq", "=Vv Mv", "E 66 0F W0|W1 #72 /1 ib elementwise")
	VLzcnt  = pair("vplzcntd|vplzcntq", oneSource, "E 66 0F38 W0|W1 #44 elementwise")
)

// Instructions on the bytes and the 16-bit halves of words.
var (
	FromHalves    = form("vcvtph2ps", "=Rv Uh", "VE 66 0F38 #13")
	ToHalves      = form("vcvtps2ph", "=Uh Rv", "VE 66 0F3A #1D ib")
	WidenHalves   = form("vpmovzxwd", "=Rv Uh", "VE 66 0F38 #33")
	PackHalves    = form("vpmovdw", "=Uh Rv", "E F3 0F38 #33")
	ShlHalves     = form("vpsllw", "=Vv Uv", "VE 66 0F #71 /6 ib")
	ShrHalves     = form("vpsrlw", "=Vv Uv", "VE 66 0F #71 /2 ib")
	SarHalves     = form("vpsraw", "=Vv Uv", "VE 66 0F #71 /4 ib")
	MultiplyPairs = form("vpmaddwd", twoSources, "VE 66 0F #F5 commutes")
	// DotBytes is AVX-VNNI's form, and then AVX-512's.
	DotBytes = [2]*mach.Form{form("vpdpbusd", "+Rv Vv Mv", "V 66 0F38 #50"), form("vpdpbusd", "+Rv Vv Mv", "E 66 0F38 #50")}
)

// Vector moves.
var (
	moveVector  = form("vmovaps", "=Rv Uv", "VE 0F #28")
	LoadVector  = pair("vmovups|vmovupd", "=Rv Av", "VE NP|66 0F W0|EW1 #10")
	StoreVector = pair("vmovups|vmovupd", "Av Rv", "VE NP|66 0F W0|EW1 #11")
	VLoadS8     = form("vpmovsxbd", "=Rv Ax", "VE 66 0F38 #21")
	VLoadU8     = form("vpmovzxbd", "=Rv Ax", "VE 66 0F38 #31")
	VLoadS16    = form("vpmovsxwd", "=Rv Ah", "VE 66 0F38 #23")
	VLoadU16    = form("vpmovzxwd", "=Rv Ah", "VE 66 0F38 #33")
	VStore8     = form("vpmovdb", "Ax Rv", "E F3 0F38 #31")
	VStore16    = form("vpmovdw", "Ah Rv", "E F3 0F38 #33")
	MaskedLoad  = pair("vmaskmovps|vmaskmovpd", "=Rv Vv Av", "V 66 0F38 #2C|#2D")
	MaskedStore = pair("vmaskmovps|vmaskmovpd", "Av Vv Rv", "V 66 0F38 #2E|#2F")

	Broadcast     = pair("vpbroadcastd|vpbroadcastq", "=Rv Mx", "VE 66 0F38 W0|EW1 #58|#59")
	BroadcastGPR  = pair("vpbroadcastd|vpbroadcastq", "=Rv Ug", "E 66 0F38 W0|W1 #7C")
	HighHalf      = form("vextracti128", "=Ux Rv", "V 66 0F3A #39 ib")
	HighHalf512   = form("vextracti64x4", "=Uh Rv", "E 66 0F3A W1 #3B ib")
	InsertBlock   = form("vinserti128/vinserti32x4", "=Rv Vv Mx", "VE 66 0F3A #38 ib")
	StoreBlock    = form("vextracti128/vextracti32x4", "Ax Rv", "VE 66 0F3A #39 ib")
	JoinHalf512   = form("vinserti64x4", "=Rv Vv Mh", "E 66 0F3A W1 #3A ib")
	ShuffleBytes  = form("vpshufb", twoSources, "VE 66 0F38 #00")
	ShuffleWords  = form("vshufps", twoSources, "VE 0F #C6 ib")
	PermuteQuads  = form("vpermq", oneSource, "VE 66 0F3A W1 #00 ib")
	Permute       = form("vpermd", twoSources, "VE 66 0F38 #36 elementwise")
	PermuteTwo    = form("vpermt2d", "+Rv Vv Mv", "E 66 0F38 #7E")
	PermuteHalves = form("vpermw", twoSources, "E 66 0F38 W1 #8D")
	PackBytes     = form("vpmovdb", "=Ux Rv", "E F3 0F38 #31")
	ShuffleBlocks = form("vshufi32x4", twoSources, "E 66 0F3A #43 ib")
	StoreBytes    = form("vmovdqu8", "Av Rv", "E F2 0F #7F")
	BlendWords    = form("vpblendd", twoSources, "V 66 0F3A #02 ib")

	// Gathers and scatters are by the index's size, then the element's.
	Gather = [2]Pair{
		pair("vpgatherdd|vpgatherdq", "=Rv Gv|Gh Vv", "V 66 0F38 W0|W1 #90 lanes4|lanes8"),
		pair("vpgatherqd|vpgatherqq", "=Rh|=Rv Gv Vh|Vv", "V 66 0F38 W0|W1 #91 lanes8"),
	}
	Gather512 = [2]Pair{
		pair("vpgatherdd|vpgatherdq", "=Rv Gv|Gh", "E 66 0F38 W0|W1 #90 lanes4|lanes8"),
		pair("vpgatherqd|vpgatherqq", "=Rh|=Rv Gv", "E 66 0F38 W0|W1 #91 lanes8"),
	}
	Scatter = [2]Pair{
		pair("vpscatterdd|vpscatterdq", "Gv|Gh Rv", "E 66 0F38 W0|W1 #A0 lanes4|lanes8"),
		pair("vpscatterqd|vpscatterqq", "Gv Rh|Rv", "E 66 0F38 W0|W1 #A1 lanes8"),
	}
)

// Masks in vector registers, as AVX2 has them.
var (
	VCmpFloat = pair("vcmpps|vcmppd", twoSources, "V NP|66 0F #C2 ib")
	CmpFloat  = pair("vcmpss|vcmpsd", "=Rx Vx Mx", "V F3|F2 0F #C2 ib")
	VCmpEq    = pair("vpcmpeqd|vpcmpeqq", twoSources, "V 66 0F|0F38 #76|#29 commutes")
	VCmpGt    = pair("vpcmpgtd|vpcmpgtq", twoSources, "V 66 0F|0F38 #66|#37")
	VBlend    = pair("vblendvps|vblendvpd", "=Rv Vv Mv Lv", "V 66 0F3A #4A|#4B")
	VSigns    = pair("vmovmskps|vmovmskpd", "=Rd Uv", "V NP|66 0F #50")
)

// Masks in AVX-512's own registers. A pair is by the size of a lane, so its
// first form has 16 bits and its second 8.
var (
	KCmpFloat = pair("vcmpps|vcmppd", "=Rk Vv Mv", "E NP|66 0F W0|W1 #C2 ib")
	KCmpS     = pair("vpcmpd|vpcmpq", "=Rk Vv Mv", "E 66 0F3A W0|W1 #1F ib")
	KCmpU     = pair("vpcmpud|vpcmpuq", "=Rk Vv Mv", "E 66 0F3A W0|W1 #1E ib")
	KBlend    = pair("vblendmps|vblendmpd", twoSources, "E 66 0F38 W0|W1 #65 blend")
	KAnd      = pair("kandw|kandb", "=Rk Vk Uk", "V L1 NP|66 0F #41")
	KAndNot   = pair("kandnw|kandnb", "=Rk Vk Uk", "V L1 NP|66 0F #42")
	KOr       = pair("korw|korb", "=Rk Vk Uk", "V L1 NP|66 0F #45")
	KXor      = pair("kxorw|kxorb", "=Rk Vk Uk", "V L1 NP|66 0F #47")
	KNot      = pair("knotw|knotb", "=Rk Uk", "V NP|66 0F #44")
	KTest     = pair("kortestw|kortestb", "Rk Uk", "V NP|66 0F #98")
	KToGPR    = pair("kmovw|kmovb", "=Rd Uk", "V NP|66 0F #93")
	KFromGPR  = form("kmovw", "=Rk Ud", "V 0F #92")
	KShift    = form("kshiftrw", "=Rk Uk", "V 66 0F3A W1 #30 ib")
	KJoin     = form("kunpckbw", "=Rk Vk Uk", "V L1 66 0F #4B")
	kxnor     = form("kxnorw", "=Rk Vk Uk", "V L1 0F #46")
	loadMask  = form("kmovq", "=Rk Mk", "V 0F W1 #90")
	storeMask = form("kmovq", "Ak Rk", "V 0F W1 #91")
)
