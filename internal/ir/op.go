package ir

// Op is an operation. Its comment gives the operands in order; Imm, Size, Text,
// Access, Site and Msg are fields of [Value].
type Op uint8

const (
	OpInvalid Op = iota

	OpConst  // Imm, in the form of [Canonical]; in no block
	OpParam  // parameter number Imm, named Text; in no block. Access is that of the host's load of it, if any
	OpPhi    // one operand for each of the block's predecessors
	OpResult // (call or loadvec): its result number Imm
	OpSelect // (c, x, y): x if c, else y
	OpCopy   // (x): what [Value.ReplaceWith] leaves until [Func.Sweep]
	// OpUndefined is a number that nothing may depend on. A load that is skipped gives
	// this, since writing a zero in its register would have to wait for the load.
	OpUndefined

	// Integer arithmetic wraps.
	OpAdd
	OpSub
	OpMul
	OpMulHiS // the upper half of the signed product
	OpMulHiU
	OpDivS // as Go, so min / -1 is min; unspecified for a zero divisor
	OpDivU
	OpRemS
	OpRemU
	OpAnd // And, Or and Xor also take bools
	OpOr
	OpXor
	OpShl // (x, I32 count); unspecified unless the count is below x's width
	OpShrS
	OpShrU
	OpRotl // (x, I32 count): the count is taken modulo x's width
	OpMinS
	OpMinU
	OpMaxS
	OpMaxU
	OpClz // Clz, Ctz and Popcount give an I32; zero has as many zeros as bits
	OpCtz
	OpPopcount
	OpBitReverse
	OpDot4S  // (x, y, z): z plus the four products of a byte of x and that byte of y, all signed
	OpDot4U  // all unsigned
	OpDot4US // x's unsigned, and y's signed

	OpEq // Eq and Ne take integers, bools or pointers
	OpNe
	OpLtS
	OpLeS
	OpLtU
	OpLeU

	// Float arithmetic is IEEE 754, rounded to nearest, with subnormals. A
	// target never fuses: the optimiser has already made each OpFMA.
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFMA // (x, y, z): x*y + z, rounded once
	OpFNeg
	OpFAbs
	OpFMin // as Go's min: NaN wins, and -0 is less than 0
	OpFMax
	OpCopySign // (magnitude, sign)
	OpSqrt
	OpFloor
	OpCeil
	OpTrunc
	OpRoundEven
	OpRounded // (x): x, which may not be fused with its users

	OpFEq
	OpFNe // true for NaN; the other three are false
	OpFLt
	OpFLe

	// The hardware's float32 approximations, with the accuracy of PTX's .approx
	// forms or better. They may flush subnormals only in a FastMath kernel, or
	// if Imm is 1, which says that there are none.
	OpApproxDiv
	OpApproxSqrt
	OpApproxRsqrt
	OpApproxExp2 // this and the next three only where TraitApproxMath holds
	OpApproxLog2
	OpApproxSin
	OpApproxCos

	OpSExt   // I32 to I64
	OpZExt   // I32 to I64
	OpNarrow // I64 to I32
	OpSExt8  // the low 8 bits of an I32, sign-extended
	OpSExt16 // the low 16 bits of an I32, sign-extended
	OpSToF   // signed integer to float
	OpUToF   // unsigned integer to float
	OpFToS   // toward zero; unspecified when out of range
	OpFToU   // toward zero; unspecified when out of range
	OpFConv  // F32 to F64 or back
	// A 16-bit float is the low half of an I32. These round to nearest, keep subnormals, and may change a NaN's payload.
	OpFromHalf // IEEE binary16 to F32; the upper half is ignored
	OpToHalf   // the upper half is 0
	OpToBFloat
	OpBitcast // between two types of one size

	// OpAlloca is a new variable of Size bytes, aligned to 8, with unspecified contents. Text names it. Once
	// linked, it lives until the kernel ends or the op runs again: the linker moves any other to the heap.
	OpAlloca
	// OpAllocate (bytes) is an OpAlloca for any number of elements of Size bytes. The operand is
	// unsigned, and at most Imm unless that is 0.
	OpAllocate
	OpPanicState // the address of the item's one [PanicState]
	OpGlobal     // the address of the package variable whose linker symbol is Text
	OpData       // the address of the constant bytes Text, aligned to 8
	// OpLocal (identity, count) is the address of the group's count elements of
	// Size bytes. The host must be able to compute both operands. Arrays with a
	// nil identity share one block.
	OpLocal
	OpOffset // (p): p + Imm. In portable IR, only for a field
	// OpIndex (p, i) is p + i*Imm, for every element of an array or a slice.
	// In portable IR, i is an I64, and Size is the array's bytes when p points
	// to an array that is being indexed or sliced, else 0. In a lowered kernel
	// i may be a signed I32, which is at least 2²⁴ away from wrapping in every
	// item that uses the address.
	OpIndex
	// These three equal their operand, and tell the linker what it points to.
	OpBox    // (p): as the data word of an interface whose type word is Imm
	OpUnbox  // (data word): where the type word is Imm, so that it points to Size bytes
	OpCallee // (closure): where its function's ID is Imm
	// OpCast (p) is p, which package unsafe has made a pointer to Size bytes, or to elements that are Imm
	// apart, or [AsBytes]. Access has Nested if those hold pointers. The linker refuses what a launch could not follow.
	OpCast
	// OpMapTable (map) is the hash table, of Size bytes, that a kernel reads for a map. That is the map
	// itself if it is nil or the item's own. The host makes one of its own maps, whose type Text describes.
	// If Imm is 1 the kernel will change it, so it must not be the host's.
	OpMapTable

	// The third word of a slice holds two counts: the elements that a kernel may use, and
	// the spare ones beyond them, which only the host has. Go's capacity is their sum.
	// Any other I64 that is not negative is such a word too, with none spare.
	OpCapacity // (usable, spare): the word
	OpUsable   // (word)
	OpSpare    // (word)

	// OpLoad (address) has a Size for some roles, as OpStore does: see [Role]. Imm, unless
	// it is 0, is the number of a parameter that bounds the result. A length lies between
	// that and the next, and a pointer has no low bit that it lacks.
	OpLoad
	OpStore    // (address, x); a narrow cell takes x's low bits
	OpLoadVec  // (address): Imm (2 or 4) cells of 4 or 8 bytes, aligned to their total size
	OpStoreVec // (address, x...): as OpLoadVec
	// OpLoadMatrix (address) is a sub-group's load of four matrices of 8 by 8 cells of 16 bits from local memory. Lane
	// 8*i+r has the address of row r of matrix i. Result i of lane 4*r+c is that row's word c. Imm 1 transposes each.
	OpLoadMatrix

	// Atomic ops act on cells of 4 or 8 bytes, at the scope of the device. All
	// but the store give the old value. They are never private once lowered.
	OpAtomicLoad  // (address)
	OpAtomicStore // (address, x)
	OpAtomicSwap  // (address, x)
	OpAtomicCAS   // (address, old, new)
	OpAtomicAdd   // (address, x); the only one that also takes floats
	OpAtomicAnd
	OpAtomicOr
	OpAtomicMinS
	OpAtomicMinU
	OpAtomicMaxS
	OpAtomicMaxU

	// The item's place, in dimension Imm. Portable IR has all five, as I64. A
	// lowered kernel has only LocalID and GroupID, as I32.
	OpGlobalID
	OpLocalID
	OpGroupID
	OpGroupSize
	OpNumGroups
	OpTrait // the [Trait] Imm, as an I64

	// OpBarrier waits for the group and orders its local and global memory.
	OpBarrier
	// A sub-group is a run of TraitSubGroupSize items in the order X, Y, Z; a
	// group's last one may be short. All its items reach these ops together.
	OpSubBarrier // orders the sub-group's memory
	OpShuffle    // (I32 x, I32 lane): that lane's x; unspecified if there is no such lane
	OpBallot     // (c): an I64 with bit n set if c holds in lane n
	// OpMatrixMul (4 of a, 2 of b, 4 of c) is a sub-group's a*b + c, for the [MatrixForm] Imm.
	OpMatrixMul
	// OpPanelMul (a, b, c...) is that for four sub-groups, with a and b as I32 offsets of panels in local memory.
	// It runs until one of its results is taken.
	OpPanelMul
	// OpAwaitStores closes a batch of the item's [Async] stores, and waits until at most Imm batches are pending.
	OpAwaitStores

	OpCall // (closure, args...) calls the function with ID Imm, named Text
	// OpCallDynamic (code, closure, args...) calls the function with ID
	// code ^ Imm. For a func value Imm is 0. For an interface's method, named
	// Text, code is the type word and closure the data word.
	OpCallDynamic
	// OpExcept (code, constants...) is code, where it equals none of the constants. It
	// feeds the dynamic call that is left once the calls for those codes are inlined.
	OpExcept
	// OpGuard (code, constants...) stands for such a call, or an arm of a type switch, which no launch may reach:
	// the host checks that memory holds no code for it but the constants.
	OpGuard

	// Until the linker has seen all the code, a jump that it cannot draw yet is a branch on one of
	// OpGosub and OpTry. Their operands keep what the jump may change out of registers.

	// OpGosub (addresses...) calls subroutine number Imm, which is recursive, where its branch is
	// taken. The call returns to the branch's other successor. Arguments are phis there.
	OpGosub
	OpSubroutine // (phis...) starts subroutine number Imm, and keeps its parameters while calls may be added
	OpRetsub     // (mailbox) returns from subroutine number Imm; its block ends as unreachable
	OpUnknown    // stands for argument number Imm of such a call
	// OpTry (addresses...) starts a region in which a panic goes to where its branch is taken,
	// the landing pad. That is inside the region too.
	OpTry
	OpEndTry // leaves the innermost region
	OpResume // leaves it with the panic that last landed; its block ends as unreachable

	OpCheck  // (ok, args...) panics with Msg unless ok. Imm is its [Failure]
	OpPrint  // (args...) prints Msg
	OpRefuse // code that cannot run on a device, for the reason Text

	NumOps
)

// QuietTry is the Imm of an [OpTry] whose pad neither recovers, prints nor panics.
const QuietTry = 1

// AsBytes is the Imm of an [OpCast] to an array of bytes.
const AsBytes = -1

// Effect classifies an op for the passes that move or delete code.
type Effect uint8

const (
	Pure    Effect = iota // depends only on its operands and the item
	Pinned                // stays in its block, but may be deleted when unused
	Reads                 // reads memory; may be deleted when unused
	Writes                // writes memory at its address
	Syncs                 // an atomic or a group operation
	Signals               // has some other effect: a call, a check, output
)

type opInfo struct {
	name string
	// shape is the result's type and then the operands', a letter each:
	//   v void   b Bool   w I32   l I64   s F32   d F64   p Ptr   ? any
	//   I integer   F float   L integer or Bool   E integer, Bool or Ptr   T any
	//   i, f another integer or float   a address   c the cell's type
	// A capital stands for one type throughout. A final * repeats the letter
	// before it, zero or more times.
	shape       string
	effect      Effect
	commutative bool
	uses        fields
	// It exists in the stages from first on, and before gone unless that is 0.
	first, gone Stage
	optional    bool
}

// fields is a set of the fields of [Value] that only some ops use.
type fields uint8

const (
	hasImm fields = 1 << iota
	hasSize
	hasText
	hasAccess
	hasSite
	hasMsg
)

var ops = [NumOps]opInfo{
	OpInvalid: {name: "invalid", shape: "v"},
	OpConst:   {name: "const", shape: "T", uses: hasImm},
	OpParam:   {name: "param", shape: "T", uses: hasImm | hasText | hasAccess},
	OpPhi:     {name: "phi", shape: "TT*", effect: Pinned},
	OpResult:  {name: "result", shape: "Tv", effect: Pinned, uses: hasImm},
	OpSelect:  {name: "select", shape: "TbTT"},
	OpCopy:    {name: "copy", shape: "TT"},

	OpUndefined: {name: "undefined", shape: "T", first: Specialised, optional: true},

	OpAdd:        {name: "add", shape: "III", commutative: true},
	OpSub:        {name: "sub", shape: "III"},
	OpMul:        {name: "mul", shape: "III", commutative: true},
	OpMulHiS:     {name: "mulhis", shape: "III", commutative: true},
	OpMulHiU:     {name: "mulhiu", shape: "III", commutative: true},
	OpDivS:       {name: "divs", shape: "III"},
	OpDivU:       {name: "divu", shape: "III"},
	OpRemS:       {name: "rems", shape: "III"},
	OpRemU:       {name: "remu", shape: "III"},
	OpAnd:        {name: "and", shape: "LLL", commutative: true},
	OpOr:         {name: "or", shape: "LLL", commutative: true},
	OpXor:        {name: "xor", shape: "LLL", commutative: true},
	OpShl:        {name: "shl", shape: "IIw"},
	OpShrS:       {name: "shrs", shape: "IIw"},
	OpShrU:       {name: "shru", shape: "IIw"},
	OpRotl:       {name: "rotl", shape: "IIw"},
	OpMinS:       {name: "mins", shape: "III", commutative: true},
	OpMinU:       {name: "minu", shape: "III", commutative: true},
	OpMaxS:       {name: "maxs", shape: "III", commutative: true},
	OpMaxU:       {name: "maxu", shape: "III", commutative: true},
	OpClz:        {name: "clz", shape: "wI"},
	OpCtz:        {name: "ctz", shape: "wI"},
	OpPopcount:   {name: "popcount", shape: "wI"},
	OpBitReverse: {name: "bitreverse", shape: "II"},
	OpDot4S:      {name: "dot4s", shape: "wwww", optional: true},
	OpDot4U:      {name: "dot4u", shape: "wwww", optional: true},
	OpDot4US:     {name: "dot4us", shape: "wwww", optional: true},

	OpEq:  {name: "eq", shape: "bEE", commutative: true},
	OpNe:  {name: "ne", shape: "bEE", commutative: true},
	OpLtS: {name: "lts", shape: "bII"},
	OpLeS: {name: "les", shape: "bII"},
	OpLtU: {name: "ltu", shape: "bII"},
	OpLeU: {name: "leu", shape: "bII"},

	OpFAdd:      {name: "fadd", shape: "FFF", commutative: true},
	OpFSub:      {name: "fsub", shape: "FFF"},
	OpFMul:      {name: "fmul", shape: "FFF", commutative: true},
	OpFDiv:      {name: "fdiv", shape: "FFF"},
	OpFMA:       {name: "fma", shape: "FFFF"},
	OpFNeg:      {name: "fneg", shape: "FF"},
	OpFAbs:      {name: "fabs", shape: "FF"},
	OpFMin:      {name: "fmin", shape: "FFF", commutative: true},
	OpFMax:      {name: "fmax", shape: "FFF", commutative: true},
	OpCopySign:  {name: "copysign", shape: "FFF"},
	OpSqrt:      {name: "sqrt", shape: "FF"},
	OpFloor:     {name: "floor", shape: "FF"},
	OpCeil:      {name: "ceil", shape: "FF"},
	OpTrunc:     {name: "trunc", shape: "FF"},
	OpRoundEven: {name: "roundeven", shape: "FF"},
	OpRounded:   {name: "rounded", shape: "FF", gone: Addressed},

	OpFEq: {name: "feq", shape: "bFF", commutative: true},
	OpFNe: {name: "fne", shape: "bFF", commutative: true},
	OpFLt: {name: "flt", shape: "bFF"},
	OpFLe: {name: "fle", shape: "bFF"},

	OpApproxDiv:   {name: "approxdiv", shape: "sss", uses: hasImm},
	OpApproxSqrt:  {name: "approxsqrt", shape: "ss", uses: hasImm},
	OpApproxRsqrt: {name: "approxrsqrt", shape: "ss", uses: hasImm},
	OpApproxExp2:  {name: "approxexp2", shape: "ss", uses: hasImm},
	OpApproxLog2:  {name: "approxlog2", shape: "ss", uses: hasImm},
	OpApproxSin:   {name: "approxsin", shape: "ss", uses: hasImm},
	OpApproxCos:   {name: "approxcos", shape: "ss", uses: hasImm},

	OpSExt:    {name: "sext", shape: "lw"},
	OpZExt:    {name: "zext", shape: "lw"},
	OpNarrow:  {name: "narrow", shape: "wl"},
	OpSExt8:   {name: "sext8", shape: "ww"},
	OpSExt16:  {name: "sext16", shape: "ww"},
	OpSToF:    {name: "stof", shape: "fi"},
	OpUToF:    {name: "utof", shape: "fi"},
	OpFToS:    {name: "ftos", shape: "if"},
	OpFToU:    {name: "ftou", shape: "if"},
	OpFConv:   {name: "fconv", shape: "ff"},
	OpBitcast: {name: "bitcast", shape: "??"},

	OpFromHalf: {name: "fromhalf", shape: "sw", optional: true},
	OpToHalf:   {name: "tohalf", shape: "ws", optional: true},
	OpToBFloat: {name: "tobfloat", shape: "ws", optional: true},

	OpAlloca:     {name: "alloca", shape: "p", effect: Pinned, uses: hasSize | hasText, gone: Addressed},
	OpAllocate:   {name: "allocate", shape: "pl", effect: Pinned, uses: hasImm | hasSize, gone: Linked},
	OpPanicState: {name: "panicstate", shape: "p", gone: Linked},
	OpGlobal:     {name: "global", shape: "p", uses: hasText, gone: Linked},
	OpData:       {name: "data", shape: "p", uses: hasText, gone: Addressed},
	OpLocal:      {name: "local", shape: "ppl", uses: hasSize, gone: Linked},
	OpOffset:     {name: "offset", shape: "pp", uses: hasImm},
	OpIndex:      {name: "index", shape: "ppi", uses: hasImm | hasSize},
	OpBox:        {name: "box", shape: "pp", uses: hasImm, gone: Linked},
	OpUnbox:      {name: "unbox", shape: "pp", uses: hasImm | hasSize, gone: Linked},
	OpCallee:     {name: "callee", shape: "pp", uses: hasImm, gone: Linked},
	OpCast:       {name: "cast", shape: "pp", uses: hasImm | hasSize | hasAccess, gone: Linked},
	OpMapTable:   {name: "maptable", shape: "pp", uses: hasImm | hasSize | hasText, gone: Linked},

	OpCapacity: {name: "capacity", shape: "lll", gone: Linked},
	OpUsable:   {name: "usable", shape: "ll", gone: Linked},
	OpSpare:    {name: "spare", shape: "ll", gone: Linked},

	OpLoad:     {name: "load", shape: "ca", effect: Reads, uses: hasImm | hasSize | hasAccess},
	OpStore:    {name: "store", shape: "vac", effect: Writes, uses: hasSize | hasAccess},
	OpLoadVec:  {name: "loadvec", shape: "va", effect: Reads, uses: hasImm | hasAccess, first: Specialised},
	OpStoreVec: {name: "storevec", shape: "vac*", effect: Writes, uses: hasImm | hasAccess, first: Specialised},

	OpAtomicLoad:  {name: "atomicload", shape: "ca", effect: Syncs, uses: hasAccess},
	OpAtomicStore: {name: "atomicstore", shape: "vac", effect: Syncs, uses: hasAccess},
	OpAtomicSwap:  {name: "atomicswap", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicCAS:   {name: "atomiccas", shape: "cacc", effect: Syncs, uses: hasAccess},
	OpAtomicAdd:   {name: "atomicadd", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicAnd:   {name: "atomicand", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicOr:    {name: "atomicor", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicMinS:  {name: "atomicmins", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicMinU:  {name: "atomicminu", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicMaxS:  {name: "atomicmaxs", shape: "cac", effect: Syncs, uses: hasAccess},
	OpAtomicMaxU:  {name: "atomicmaxu", shape: "cac", effect: Syncs, uses: hasAccess},

	OpGlobalID:  {name: "globalid", shape: "i", uses: hasImm, gone: Addressed},
	OpLocalID:   {name: "localid", shape: "i", uses: hasImm},
	OpGroupID:   {name: "groupid", shape: "i", uses: hasImm},
	OpGroupSize: {name: "groupsize", shape: "l", uses: hasImm, gone: Linked},
	OpNumGroups: {name: "numgroups", shape: "l", uses: hasImm, gone: Linked},
	OpTrait:     {name: "trait", shape: "l", uses: hasImm, gone: Linking},

	OpBarrier:    {name: "barrier", shape: "v", effect: Syncs},
	OpSubBarrier: {name: "subbarrier", shape: "v", effect: Syncs},
	OpShuffle:    {name: "shuffle", shape: "www", effect: Syncs},
	OpBallot:     {name: "ballot", shape: "lb", effect: Syncs},

	OpLoadMatrix: {name: "loadmatrix", shape: "va", effect: Syncs, uses: hasImm | hasAccess,
		first: Specialised, optional: true},
	OpMatrixMul:   {name: "matrixmul", shape: "v?*", effect: Syncs, uses: hasImm, first: Specialised, optional: true},
	OpPanelMul:    {name: "panelmul", shape: "vww?*", effect: Syncs, uses: hasImm, first: Specialised, optional: true},
	OpAwaitStores: {name: "awaitstores", shape: "v", effect: Syncs, uses: hasImm, first: Specialised, optional: true},

	OpCall:        {name: "call", shape: "vp?*", effect: Signals, uses: hasImm | hasText | hasSite, gone: Linked},
	OpCallDynamic: {name: "calldynamic", shape: "vlp?*", effect: Signals, uses: hasImm | hasText | hasSite, gone: Linked},
	OpExcept:      {name: "except", shape: "lll*", effect: Pinned, first: Linking, gone: Linked},
	OpGuard:       {name: "guard", shape: "vll*", effect: Signals, uses: hasSite, first: Linking, gone: Linked},
	OpGosub:       {name: "gosub", shape: "bp*", effect: Signals, uses: hasImm, first: Linking, gone: Linked},
	OpSubroutine:  {name: "subroutine", shape: "v?*", effect: Signals, uses: hasImm, first: Linking, gone: Linked},
	OpRetsub:      {name: "retsub", shape: "vp", effect: Signals, uses: hasImm, first: Linking, gone: Linked},
	OpUnknown:     {name: "unknown", shape: "T", effect: Pinned, uses: hasImm, first: Linking, gone: Linked},
	OpTry:         {name: "try", shape: "bp*", effect: Signals, uses: hasImm, gone: Linked},
	OpEndTry:      {name: "endtry", shape: "v", effect: Signals, gone: Linked},
	OpResume:      {name: "resume", shape: "v", effect: Signals, gone: Linked},
	OpCheck:       {name: "check", shape: "vb?*", effect: Signals, uses: hasImm | hasMsg | hasSite, gone: Addressed},
	OpPrint:       {name: "print", shape: "v?*", effect: Signals, uses: hasMsg, gone: Addressed},
	OpRefuse:      {name: "refuse", shape: "v", effect: Signals, uses: hasText, gone: Linked},
}

func (op Op) String() string    { return ops[op].name }
func (op Op) Effect() Effect    { return ops[op].effect }
func (op Op) Commutative() bool { return ops[op].commutative }

// In reports whether a function in that stage may hold the op.
func (op Op) In(stage Stage) bool {
	info := &ops[op]
	return op != OpInvalid && op != OpCopy && info.first <= stage && (info.gone == 0 || stage < info.gone)
}

// Lowered reports whether a target can meet the op.
func (op Op) Lowered() bool { return op.In(Lowered) }

// Optional reports whether only the targets that list the op meet it.
func (op Op) Optional() bool { return ops[op].optional }

// Opposite is the comparison that, with the operands swapped, negates this one, or OpInvalid.
func (op Op) Opposite() Op { return opposites[op] }

var opposites = [NumOps]Op{
	OpEq: OpNe, OpNe: OpEq, OpFEq: OpFNe, OpFNe: OpFEq,
	OpLtS: OpLeS, OpLeS: OpLtS, OpLtU: OpLeU, OpLeU: OpLtU,
}

// Update is the integer op by which an atomic update changes its cell, or OpInvalid.
func (op Op) Update() Op { return updates[op] }

var updates = [NumOps]Op{
	OpAtomicAdd: OpAdd, OpAtomicAnd: OpAnd, OpAtomicOr: OpOr,
	OpAtomicMinS: OpMinS, OpAtomicMinU: OpMinU, OpAtomicMaxS: OpMaxS, OpAtomicMaxU: OpMaxU,
}
