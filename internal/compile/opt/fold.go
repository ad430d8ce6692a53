package opt

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// fold returns a simpler value equal to v, or nil.
func (s *folder) fold(v *ir.Value) *ir.Value {
	if v.Op.IsArithmetic() {
		if w := s.evaluate(v); w != nil {
			return w
		}
	}
	switch op := v.Op; {
	case op == ir.OpPhi && len(v.Args) == 1:
		return v.Args[0]
	case op == ir.OpSelect:
		return s.foldSelect(s.decided(v.Args[0]), v.Args[1], v.Args[2])
	case op.IsRing() || op.IsDivision():
		return s.foldArithmetic(v, v.Args[0], v.Args[1])
	case op.IsBitwise() || op.IsShift() || op.IsMinMax():
		return s.foldBits(v, v.Args[0], v.Args[1])
	case op.IsComparison():
		return s.foldCompare(v, v.Args[0], v.Args[1])
	case op.IsFloatArithmetic() || op.IsFloatComparison():
		return s.foldFloat(v)
	case op.IsConversion():
		return s.foldConversion(v, v.Args[0])
	case op == ir.OpOffset || op == ir.OpIndex:
		return s.foldAddress(v, v.Args[0])
	case op == ir.OpLoad:
		return s.foldDataLoad(v)
	}
	return nil
}

// evaluate folds an op on constants, or on a choice between two constants.
func (s *folder) evaluate(v *ir.Value) *ir.Value {
	var cond *ir.Value
	var operands [2][3]int64
	for i, arg := range v.Args {
		switch {
		case arg.IsConst():
			operands[0][i], operands[1][i] = arg.Imm, arg.Imm
		case isConstChoice(arg) && v.Op != ir.OpSelect && (cond == nil || cond == arg.Args[0]):
			cond, operands[0][i], operands[1][i] = arg.Args[0], arg.Args[1].Imm, arg.Args[2].Imm
		default:
			return nil
		}
	}
	var results [2]*ir.Value
	for i, x := range operands {
		result, exact := ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2])
		results[i] = s.f.Const(v.Type, result)
		if !exact || makesNaN(v.Op, results[i]) {
			return nil
		}
		if cond == nil {
			return results[0]
		}
	}
	return s.op(ir.OpSelect, cond, results[0], results[1])
}

// makesNaN finds results whose bits the hardware chooses. Folding them would make variants differ.
func makesNaN(op ir.Op, result *ir.Value) bool {
	keepsBits := op == ir.OpBitcast || op == ir.OpSelect || op == ir.OpRounded
	return result.Type.IsFloat() && math.IsNaN(result.Float()) && !keepsBits
}

func isConstChoice(v *ir.Value) bool {
	return v.Op == ir.OpSelect && v.Args[1].IsConst() && v.Args[2].IsConst()
}

func (s *folder) not(c *ir.Value) *ir.Value { return s.withConst(ir.OpXor, c, 1) }

func (s *folder) foldSelect(c, x, y *ir.Value) *ir.Value {
	switch {
	case c.Is(1) || x == y:
		return x
	case c.Is(0):
		return y
	case negationOf(c) != nil:
		return s.op(ir.OpSelect, negationOf(c), y, x)
	case x.Op == ir.OpSelect && x.Args[0] == c:
		return s.op(ir.OpSelect, c, x.Args[1], y)
	case y.Op == ir.OpSelect && y.Args[0] == c:
		return s.op(ir.OpSelect, c, x, y.Args[2])
	case x.Type == ir.Bool && x.Is(1):
		return s.op(ir.OpOr, c, y)
	case x.Type == ir.Bool && x.Is(0):
		return s.op(ir.OpAnd, s.not(c), y)
	case x.Type == ir.Bool && y.Is(1):
		return s.op(ir.OpOr, s.not(c), x)
	case x.Type == ir.Bool && y.Is(0):
		return s.op(ir.OpAnd, c, x)
	}
	if pair, ok := extremes[c.Op]; ok {
		if c.Args[0] == x && c.Args[1] == y {
			return s.op(pair[0], x, y)
		} else if c.Args[0] == y && c.Args[1] == x {
			return s.op(pair[1], x, y)
		}
	}
	return nil
}

// extremes gives, for an ordering, the ops that pick its lesser and greater operand.
var extremes = map[ir.Op][2]ir.Op{
	ir.OpLtS: {ir.OpMinS, ir.OpMaxS}, ir.OpLeS: {ir.OpMinS, ir.OpMaxS},
	ir.OpLtU: {ir.OpMinU, ir.OpMaxU}, ir.OpLeU: {ir.OpMinU, ir.OpMaxU},
}

func (s *folder) foldCompare(v, x, y *ir.Value) *ir.Value {
	if known := s.decided(v); known != v {
		return known
	}
	equality := v.Op == ir.OpEq || v.Op == ir.OpNe
	switch {
	case x == y:
		return s.f.Bool(v.Op == ir.OpEq || v.Op == ir.OpLeS || v.Op == ir.OpLeU)
	case v.Op == ir.OpLeU && x.Is(0), v.Op == ir.OpLtU && y.Is(0):
		return s.f.Bool(v.Op == ir.OpLeU)
	case v.Op == ir.OpLtU && isRemainderOf(x, y): // as in the index of a hash table
		return s.withConst(ir.OpNe, y, 0)
	case equality && x.Type == ir.Bool && y.IsConst():
		if y.Is(1) == (v.Op == ir.OpEq) {
			return x
		}
		return s.not(x)
	case v.Op == ir.OpLtU && x.Op == ir.OpBitcast && y.Op == ir.OpBitcast && x.Args[0].Type == ir.Ptr:
		return s.foldDirection(x.Args[0], y.Args[0])
	case equality && y.Is(0) && x.Op == ir.OpRemS && isOneBit(x.Args[1]): // the sign does not matter
		return s.op(v.Op, s.withConst(ir.OpAnd, x.Args[0], x.Args[1].Imm-1), y)
	case equality && x.Type == ir.Ptr && y.Is(0):
		return s.foldNilTest(v, x)
	case equality && x.Op == ir.OpAlloca && y.Op == ir.OpAlloca && x.Size > 0 && y.Size > 0:
		return s.f.Bool(v.Op == ir.OpNe)
	}
	return nil
}

func isRemainderOf(x, divisor *ir.Value) bool {
	if x.Op == ir.OpZExt && divisor.Op == ir.OpZExt {
		x, divisor = x.Args[0], divisor.Args[0]
	}
	return x.Op == ir.OpRemU && x.Args[1] == divisor
}

func isOneBit(v *ir.Value) bool { return v.IsConst() && v.Imm > 0 && v.Imm&(v.Imm-1) == 0 }

func (s *folder) foldConversion(v, x *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpNarrow:
		if x.Op == ir.OpSExt || x.Op == ir.OpZExt {
			return x.Args[0]
		}
	case ir.OpSExt8, ir.OpSExt16:
		narrowCell := x.Access.Cell == ir.CellS8 || x.Access.Cell == ir.CellS16 && v.Op == ir.OpSExt16
		if x.Op == ir.OpSExt8 || x.Op == v.Op || x.Op == ir.OpLoad && narrowCell {
			return x
		}
	case ir.OpSToF, ir.OpUToF:
		if x.Op == ir.OpZExt {
			return s.typed(ir.OpUToF, v.Type, x.Args[0])
		} else if x.Op == ir.OpSExt && v.Op == ir.OpSToF {
			return s.typed(ir.OpSToF, v.Type, x.Args[0])
		}
	case ir.OpBitcast:
		if x.Op == ir.OpBitcast && x.Args[0].Type == v.Type {
			return x.Args[0]
		}
	case ir.OpFromHalf:
		if word, mask, ok := analysis.ConstOperand(x, ir.OpAnd); ok && mask&math.MaxUint16 == math.MaxUint16 {
			return s.op(ir.OpFromHalf, word)
		}
	case ir.OpFConv:
		if v.Type == ir.F32 {
			return s.inFloat32(x)
		}
	}
	return nil
}
