package ptx

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// form is an opcode, and the way in which it names its type.
type form struct {
	opcode string
	types  *suffixes
}

func (f form) on(t ir.Type) string { return f.opcode + f.types[t] }

// forms holds the ops that are one instruction, typed by their first operand.
// An explicit rounding mode keeps the driver from fusing.
var forms = [ir.NumOps]form{
	ir.OpAdd: {"add", &signedOf}, ir.OpSub: {"sub", &signedOf}, ir.OpMul: {"mul.lo", &signedOf},
	ir.OpMulHiS: {"mul.hi", &signedOf}, ir.OpMulHiU: {"mul.hi", &unsignedOf},
	ir.OpDivS: {"div", &signedOf}, ir.OpDivU: {"div", &unsignedOf},
	ir.OpRemS: {"rem", &signedOf}, ir.OpRemU: {"rem", &unsignedOf},
	ir.OpAnd: {"and", &bitsOf}, ir.OpOr: {"or", &bitsOf}, ir.OpXor: {"xor", &bitsOf},
	ir.OpShl: {"shl", &bitsOf}, ir.OpShrS: {"shr", &signedOf}, ir.OpShrU: {"shr", &unsignedOf},
	ir.OpMinS: {"min", &signedOf}, ir.OpMinU: {"min", &unsignedOf},
	ir.OpMaxS: {"max", &signedOf}, ir.OpMaxU: {"max", &unsignedOf},
	ir.OpClz: {"clz", &bitsOf}, ir.OpPopcount: {"popc", &bitsOf}, ir.OpBitReverse: {"brev", &bitsOf},
	ir.OpDot4S: {opcode: "dp4a.s32.s32"}, ir.OpDot4U: {opcode: "dp4a.u32.u32"}, ir.OpDot4US: {opcode: "dp4a.u32.s32"},

	ir.OpEq: {"setp.eq", &bitsOf}, ir.OpNe: {"setp.ne", &bitsOf},
	ir.OpLtS: {"setp.lt", &signedOf}, ir.OpLeS: {"setp.le", &signedOf},
	ir.OpLtU: {"setp.lt", &unsignedOf}, ir.OpLeU: {"setp.le", &unsignedOf},

	ir.OpFAdd: {"add.rn", &bitsOf}, ir.OpFSub: {"sub.rn", &bitsOf}, ir.OpFMul: {"mul.rn", &bitsOf},
	ir.OpFDiv: {"div.rn", &bitsOf}, ir.OpFMA: {"fma.rn", &bitsOf}, ir.OpSqrt: {"sqrt.rn", &bitsOf},
	ir.OpFNeg: {"neg", &bitsOf}, ir.OpFAbs: {"abs", &bitsOf},
	ir.OpFMin: {"min", &bitsOf}, ir.OpFMax: {"max", &bitsOf},
	ir.OpFEq: {"setp.eq", &bitsOf}, ir.OpFNe: {"setp.neu", &bitsOf},
	ir.OpFLt: {"setp.lt", &bitsOf}, ir.OpFLe: {"setp.le", &bitsOf},

	ir.OpApproxDiv: {"div.approx", &bitsOf}, ir.OpApproxSqrt: {"sqrt.approx", &bitsOf},
	ir.OpApproxRsqrt: {"rsqrt.approx", &bitsOf}, ir.OpApproxExp2: {"ex2.approx", &bitsOf},
	ir.OpApproxLog2: {"lg2.approx", &bitsOf}, ir.OpApproxSin: {"sin.approx", &bitsOf},
	ir.OpApproxCos: {"cos.approx", &bitsOf},
}

// conversions holds the ops that are a cvt.
var conversions = [ir.NumOps]struct {
	rounding string
	to, from *suffixes
}{
	ir.OpFloor: {".rmi", &bitsOf, &bitsOf}, ir.OpCeil: {".rpi", &bitsOf, &bitsOf},
	ir.OpTrunc: {".rzi", &bitsOf, &bitsOf}, ir.OpRoundEven: {".rni", &bitsOf, &bitsOf},
	ir.OpSExt: {"", &signedOf, &signedOf}, ir.OpZExt: {"", &unsignedOf, &unsignedOf},
	ir.OpNarrow: {"", &unsignedOf, &unsignedOf},
	ir.OpSExt8:  {"", &signedOf, &suffixes{ir.I32: ".s8"}}, ir.OpSExt16: {"", &signedOf, &suffixes{ir.I32: ".s16"}},
	ir.OpSToF: {".rn", &bitsOf, &signedOf}, ir.OpUToF: {".rn", &bitsOf, &unsignedOf},
	ir.OpFToS: {".rzi", &signedOf, &bitsOf}, ir.OpFToU: {".rzi", &unsignedOf, &bitsOf},
	ir.OpFConv: {".rn", &bitsOf, &bitsOf},
}

// flush is the modifier that lets an instruction on that type flush subnormals, if it may.
func (e *emitter) flush(t ir.Type) string {
	if t == ir.F32 && e.f.Kernel.FastMath {
		return ".ftz"
	}
	return ""
}

func (e *emitter) arithmetic(v *ir.Value) {
	dst, from := e.name(v), v.Args[0].Type
	if c := conversions[v.Op]; c.to != nil {
		if v.Op == ir.OpFConv && v.Type == ir.F64 {
			c.rounding = "" // it is exact
		}
		e.op("cvt"+c.rounding+e.flush(from)+c.to[v.Type]+c.from[from], dst, e.register(v.Args[0]))
		return
	}
	var args []string
	for _, arg := range v.Args {
		args = append(args, e.name(arg))
	}
	if !e.special(v, dst, args) {
		f := forms[v.Op]
		e.op(f.opcode+e.flush(from)+f.types[from], append([]string{dst}, args...)...)
	}
}

// special writes an op for which forms has no instruction, or not the best.
func (e *emitter) special(v *ir.Value, dst string, args []string) bool {
	t, x := v.Args[0].Type, args[0]
	switch op := v.Op; {
	case op == ir.OpSelect && v.Type == ir.Bool:
		otherwise := e.compute(ir.Bool, "and.pred", e.compute(ir.Bool, "not.pred", x), args[2])
		e.op("or.pred", dst, e.compute(ir.Bool, "and.pred", x, args[1]), otherwise)
	case op == ir.OpSelect && v.Type == ir.F32 && (v.Args[1].Is(minusZero) || v.Args[2].Is(minusZero)):
		// Between floats, ptxas takes a choice of ±1 or -0 for a conversion of the condition, which gives +0.
		e.op("selp.b32", dst, e.bits(v.Args[1]), e.bits(v.Args[2]), x)
	case op == ir.OpShrS && t == ir.I64:
		e.shiftSigned64(dst, e.register(v.Args[0]), v.Args[1])
	case op == ir.OpXor && t == ir.I64 && (v.Args[0].Is(-1) || v.Args[1].Is(-1)):
		// Given two of these as xor, ptxas makes an illegal instruction of ^x<<n + ^y.
		e.op("not.b64", dst, args[1-slices.Index(v.Args, e.f.Const(t, -1))])
	case op == ir.OpSelect:
		e.op("selp"+bitsOf[v.Type], dst, args[1], args[2], x)
	case op == ir.OpNe && t == ir.Bool:
		e.op("xor.pred", dst, x, args[1])
	case op == ir.OpEq && t == ir.Bool:
		e.op("not.pred", dst, e.compute(ir.Bool, "xor.pred", x, args[1]))
	case op == ir.OpBitcast && t.Size() == 4:
		e.op("mov.b32", dst, e.register(v.Args[0]))
	case op == ir.OpBitcast:
		e.op("mov.b64", dst, e.register(v.Args[0]))
	case op.IsDot4():
		e.op(forms[op].opcode, append([]string{dst}, e.registers(v.Args)...)...)
	case op == ir.OpFromHalf:
		e.fromHalf(dst, v.Args[0])
	case op == ir.OpToHalf || op == ir.OpToBFloat:
		e.toHalves(op, dst, e.f.Float(ir.F32, 0), v.Args[0])
	case op == ir.OpOr && upperHalf(v.Args[0], v.Args[1]) != nil:
		e.toHalves(v.Args[0].Op, dst, upperHalf(v.Args[0], v.Args[1]), v.Args[0].Args[0])
	case op == ir.OpOr && upperHalf(v.Args[1], v.Args[0]) != nil:
		e.toHalves(v.Args[1].Op, dst, upperHalf(v.Args[1], v.Args[0]), v.Args[1].Args[0])
	case op == ir.OpCtz:
		e.op("clz"+bitsOf[t], dst, e.compute(t, "brev"+bitsOf[t], x))
	case op == ir.OpRotl && t == ir.I32:
		e.op("shf.l.wrap.b32", dst, x, x, args[1])
	case op == ir.OpRotl:
		e.rotate64(dst, e.register(v.Args[0]), args[1])
	case op.IsDivision() && t == ir.I64 && !v.Args[1].IsConst():
		e.divide64(forms[op], dst, e.register(v.Args[0]), args[1])
	case op == ir.OpCopySign:
		e.op("copysign"+bitsOf[t], dst, args[1], x)
	case (op == ir.OpFMin || op == ir.OpFMax) && t == ir.F32 && e.sm >= 80:
		e.op(forms[op].opcode+e.flush(t)+".NaN.f32", dst, x, args[1])
	case op == ir.OpFMin || op == ir.OpFMax:
		number := e.compute(t, forms[op].opcode+e.flush(t)+bitsOf[t], x, args[1])
		e.op("selp"+bitsOf[t], dst, quietNaN[t], number, e.compute(ir.Bool, "setp.nan"+bitsOf[t], x, args[1]))
	case op == ir.OpFDiv && v.Args[0] == e.f.Float(t, 1):
		e.op("rcp.rn"+e.flush(t)+bitsOf[t], dst, args[1])
	case op.IsApprox() && v.Imm == 1:
		e.op(forms[op].opcode+".ftz.f32", dst, x)
	case op == ir.OpApproxDiv && v.Args[0] == e.f.Float(t, 1):
		e.op("rcp.approx"+e.flush(t)+".f32", dst, args[1])
	default:
		return false
	}
	return true
}

var quietNaN = suffixes{ir.F32: "0f7FC00000", ir.F64: "0d7FF8000000000000"}

const minusZero = 1 << 31

// bits is a float32 as an operand of an untyped instruction.
func (e *emitter) bits(v *ir.Value) string {
	if v.IsConst() {
		return fmt.Sprintf("%#x", v.Imm)
	}
	return e.name(v)
}

// shiftSigned64 does without shr.s64, since ptxas takes x<<n + x>>(64-n) for a rotation whatever the sign.
func (e *emitter) shiftSigned64(dst, x string, count *ir.Value) {
	low, high := e.temp(ir.I32), e.temp(ir.I32)
	e.op("mov.b64", braced([]string{low, high}), x)
	highBy := func(n int64) string { return e.compute(ir.I32, "shr.s32", high, fmt.Sprint(n&31)) }
	switch {
	case !count.IsConst():
		sign := highBy(31)
		signs := e.compute(ir.I64, "mov.b64", braced([]string{sign, sign}))
		e.op("xor.b64", dst, e.compute(ir.I64, "shr.u64", e.compute(ir.I64, "xor.b64", x, signs), e.name(count)), signs)
	case count.Imm&32 == 0:
		lowHalf := e.compute(ir.I32, "shf.r.wrap.b32", low, high, e.name(count))
		e.op("mov.b64", dst, braced([]string{lowHalf, highBy(count.Imm)}))
	default:
		e.op("mov.b64", dst, braced([]string{highBy(count.Imm), highBy(31)}))
	}
}

// rotate64 swaps the halves for bit 5 of the count, and funnel-shifts by the rest.
func (e *emitter) rotate64(dst, x, count string) {
	low, high := e.temp(ir.I32), e.temp(ir.I32)
	e.op("mov.b64", braced([]string{low, high}), x)
	swap := e.compute(ir.Bool, "setp.ne.b32", e.compute(ir.I32, "and.b32", count, "32"), "0")
	low, high = e.compute(ir.I32, "selp.b32", high, low, swap), e.compute(ir.I32, "selp.b32", low, high, swap)
	e.op("mov.b64", dst, braced([]string{
		e.compute(ir.I32, "shf.l.wrap.b32", high, low, count),
		e.compute(ir.I32, "shf.l.wrap.b32", low, high, count),
	}))
}

// divide64 divides in 32 bits when both operands fit, since the 64-bit
// instruction is a long subroutine and Go's ints are mostly small.
func (e *emitter) divide64(f form, dst, x, y string) {
	wide, done := e.newLabel(), e.newLabel()
	high := e.compute(ir.I64, "and.b64", e.compute(ir.I64, "or.b64", x, y), "0xffffffff00000000")
	e.op("@"+e.compute(ir.Bool, "setp.ne.b64", high, "0")+" bra", wide)
	x32, y32 := e.compute(ir.I32, "cvt.u32.u64", x), e.compute(ir.I32, "cvt.u32.u64", y)
	e.op("cvt.u64.u32", dst, e.compute(ir.I32, f.opcode+".u32", x32, y32))
	e.op("bra", done)
	e.place(wide)
	e.op(f.on(ir.I64), dst, x, y)
	e.place(done)
}
