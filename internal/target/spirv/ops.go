package spirv

import "github.com/sickle/sickle/internal/ir"

// direct lists the ops that are one instruction on the same operands.
var direct = [ir.NumOps]opcode{
	ir.OpSelect: opSelect,
	ir.OpAdd:    opIAdd, ir.OpSub: opISub, ir.OpMul: opIMul,
	ir.OpDivS: opSDiv, ir.OpDivU: opUDiv, ir.OpRemS: opSRem, ir.OpRemU: opUMod,
	ir.OpAnd: opBitwiseAnd, ir.OpOr: opBitwiseOr, ir.OpXor: opBitwiseXor,
	ir.OpShl: opShiftLeftLogical, ir.OpShrS: opShiftRightArithmetic, ir.OpShrU: opShiftRightLogical,
	ir.OpEq: opIEqual, ir.OpNe: opINotEqual,
	ir.OpLtS: opSLessThan, ir.OpLeS: opSLessThanEqual, ir.OpLtU: opULessThan, ir.OpLeU: opULessThanEqual,
	ir.OpFAdd: opFAdd, ir.OpFSub: opFSub, ir.OpFMul: opFMul, ir.OpFDiv: opFDiv,
	ir.OpFNeg: opFNegate, ir.OpApproxDiv: opFDiv,
	ir.OpFEq: opFOrdEqual, ir.OpFNe: opFUnordNotEqual, ir.OpFLt: opFOrdLessThan, ir.OpFLe: opFOrdLessThanEqual,
	ir.OpSExt: opSConvert, ir.OpZExt: opUConvert, ir.OpNarrow: opUConvert,
	ir.OpSToF: opConvertSToF, ir.OpUToF: opConvertUToF, ir.OpFToS: opConvertFToS, ir.OpFToU: opConvertFToU,
	ir.OpFConv: opFConvert,
}

// logical replaces direct for operands that are bools.
var logical = [ir.NumOps]opcode{
	ir.OpAnd: opLogicalAnd, ir.OpOr: opLogicalOr, ir.OpXor: opLogicalNotEqual,
	ir.OpEq: opLogicalEqual, ir.OpNe: opLogicalNotEqual,
}

// extended lists the ops that are one instruction of OpenCL.std.
var extended = [ir.NumOps]uint32{
	ir.OpMulHiS: stdSMulHi, ir.OpMulHiU: stdUMulHi, ir.OpClz: stdClz, ir.OpPopcount: stdPopcount,
	ir.OpFMA: stdFma, ir.OpFAbs: stdFabs, ir.OpCopySign: stdCopysign, ir.OpSqrt: stdSqrt,
	ir.OpFloor: stdFloor, ir.OpCeil: stdCeil, ir.OpTrunc: stdTrunc, ir.OpRoundEven: stdRint,
	ir.OpApproxSqrt: stdSqrt, ir.OpApproxRsqrt: stdRsqrt,
}

// instruction writes v. It returns 0 if v has no result, or cannot be written.
func (w *writer) instruction(v *ir.Value) id {
	switch {
	case v.Op.IsAtomic():
		return w.atomic(v)
	case v.Op.IsMemory():
		return w.access(v)
	case v.Op.IsCollective():
		return w.collective(v)
	}
	switch t := w.typeOf(v.Type); v.Op {
	case ir.OpLocalID:
		return w.localID(v.Imm)
	case ir.OpGroupID:
		return w.coordinate(builtInWorkgroupId, v.Imm)
	case ir.OpResult:
		return w.fromPlain(v.Type, w.op(opCompositeExtract, w.typeOf(plain(v.Type)), w.value(v.Args[0]), uint32(v.Imm)))
	case ir.OpOffset:
		return w.op(opPtrAccessChain, t, w.value(v.Args[0]), w.integer(8, v.Imm))
	case ir.OpIndex:
		bytes := w.op(opIMul, w.intType(8), w.widened(v.Args[1], ir.I64), w.integer(8, v.Imm))
		return w.op(opPtrAccessChain, t, w.value(v.Args[0]), bytes)
	case ir.OpBitcast:
		x := w.plainValue(v.Args[0])
		if plain(v.Type) != plain(v.Args[0].Type) {
			x = w.op(opBitcast, w.typeOf(plain(v.Type)), x)
		}
		return w.fromPlain(v.Type, x)
	case ir.OpFromHalf:
		bits := w.op(opUConvert, w.intType(2), w.value(v.Args[0]))
		return w.op(opFConvert, t, w.op(opBitcast, w.floatType(2), bits))
	case ir.OpToHalf: // a conversion to a float rounds to nearest unless it is decorated
		half := w.op(opFConvert, w.floatType(2), w.value(v.Args[0]))
		return w.op(opUConvert, t, w.op(opBitcast, w.intType(2), half))
	case ir.OpShl, ir.OpShrS, ir.OpShrU:
		return w.op(direct[v.Op], t, w.value(v.Args[0]), w.widened(v.Args[1], v.Type))
	}
	return w.arithmetic(v)
}

func (w *writer) widened(v *ir.Value, to ir.Type) id {
	switch {
	case v.IsConst():
		return w.integer(to.Size(), v.Imm)
	case v.Type == to:
		return w.value(v)
	}
	return w.op(opSConvert, w.typeOf(to), w.value(v))
}

func (w *writer) arithmetic(v *ir.Value) id {
	t, from := w.typeOf(v.Type), v.Args[0].Type
	var operands []id
	for _, arg := range v.Args {
		if v.Op == ir.OpSelect {
			operands = append(operands, w.value(arg))
		} else {
			operands = append(operands, w.plainValue(arg))
		}
	}
	switch {
	case from == ir.Bool && logical[v.Op] != 0:
		return w.op(logical[v.Op], t, operands...)
	case direct[v.Op] != 0:
		return w.op(direct[v.Op], t, operands...)
	case extended[v.Op] == 0:
		return 0
	}
	result := w.op(opExtInst, w.typeOf(from), append([]uint32{w.std, extended[v.Op]}, operands...)...)
	if from != v.Type {
		return w.op(opUConvert, t, result)
	}
	return result
}
