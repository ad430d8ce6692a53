package opt

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// foldArithmetic also moves constant addends outward, so that neighbouring
// indexes share all but their last step.
func (s *folder) foldArithmetic(v, x, y *ir.Value) *ir.Value {
	xRest, xConst, xAdds := analysis.ConstOperand(x, ir.OpAdd)
	yRest, yConst, yAdds := analysis.ConstOperand(y, ir.OpAdd)
	switch v.Op {
	case ir.OpAdd:
		switch {
		case y.Is(0):
			return x
		case xAdds && y.IsConst():
			return s.withConst(ir.OpAdd, xRest, xConst+y.Imm)
		case xAdds:
			return s.withConst(ir.OpAdd, s.op(ir.OpAdd, xRest, y), xConst)
		case yAdds:
			return s.withConst(ir.OpAdd, s.op(ir.OpAdd, x, yRest), yConst)
		case x.Op == ir.OpSub && x.Args[1] == y:
			return x.Args[0]
		case y.Op == ir.OpSub && y.Args[1] == x:
			return y.Args[0]
		}
	case ir.OpSub:
		switch {
		case y.IsConst():
			return s.withConst(ir.OpAdd, x, -y.Imm)
		case xAdds:
			return s.withConst(ir.OpAdd, s.op(ir.OpSub, xRest, y), xConst)
		case yAdds:
			return s.withConst(ir.OpAdd, s.op(ir.OpSub, x, yRest), -yConst)
		}
		return s.foldDifference(x, y)
	case ir.OpMul:
		switch factor, c, scaled := analysis.ConstOperand(x, ir.OpMul); {
		case y.Is(0):
			return y
		case y.Is(1):
			return x
		case isOneBit(y) && s.shiftsBack(x, y.Imm) != nil:
			return s.shiftsBack(x, y.Imm)
		case y.IsConst() && scaled:
			return s.withConst(ir.OpMul, factor, c*y.Imm)
		case y.IsConst() && xAdds:
			return s.withConst(ir.OpAdd, s.op(ir.OpMul, xRest, y), xConst*y.Imm)
		}
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		d := ir.Unsigned(y.Type, y.Imm)
		switch {
		case y.Is(1) && !v.Op.IsRemainder():
			return x
		case y.Is(1):
			return s.f.Const(v.Type, 0)
		case y.IsConst() && bits.OnesCount64(d) == 1 && v.Op == ir.OpDivU:
			return s.withConst(ir.OpShrU, x, int64(bits.TrailingZeros64(d)))
		case y.IsConst() && bits.OnesCount64(d) == 1 && v.Op == ir.OpRemU:
			return s.withConst(ir.OpAnd, x, y.Imm-1)
		}
	}
	return nil
}

// shiftsBack folds a part of a word that is multiplied by a power of two, as when it is made a float's upper half.
//
//	mul (shru x 16) 65536    =>    and x -65536              mul (and x 65535) 65536    =>    mul x 65536
func (s *folder) shiftsBack(part *ir.Value, factor int64) *ir.Value {
	if part.Type != ir.I32 || factor < 1<<16 { // smaller factors are those of indexes, whose alignment must show
		return nil
	}
	if word, count, ok := analysis.ConstOperand(part, ir.OpShrU); ok && count >= 0 && factor == 1<<count {
		return s.withConst(ir.OpAnd, word, -factor)
	} else if word, mask, ok := analysis.ConstOperand(part, ir.OpAnd); ok && int32(^mask*factor) == 0 {
		return s.withConst(ir.OpMul, word, factor)
	}
	return nil
}

// foldDifference cancels terms, as in the length of a[i*n : (i+1)*n], and finds remainders.
func (s *folder) foldDifference(x, y *ir.Value) *ir.Value {
	p := s.polys.Of(x).Plus(s.polys.Of(y), -1)
	if len(p.Terms) == 0 {
		return s.f.Const(x.Type, p.Const)
	} else if single := p.Single(); single != nil {
		return s.withConst(ir.OpAdd, single, p.Const)
	}
	if y.Op == ir.OpMul {
		for i, quotient := range y.Args {
			if quotient.Op == ir.OpDivS && quotient.Args[0] == x && quotient.Args[1] == y.Args[1-i] {
				return s.op(ir.OpRemS, quotient.Args...)
			}
		}
	}
	return nil
}

func (s *folder) foldBits(v, x, y *ir.Value) *ir.Value {
	if v.Type == ir.Bool {
		if dx, dy := s.decided(x), s.decided(y); dx != x || dy != y {
			return s.op(v.Op, dx, dy)
		}
	}
	ones := ir.Canonical(v.Type, -1)
	inner, c, repeats := analysis.ConstOperand(x, v.Op)
	switch {
	case v.Op.IsShift() && (y.Is(0) || x.Is(0)):
		return x
	case v.Op == ir.OpShl && y.IsConst() && uint64(y.Imm) < uint64(v.Type.Bits()):
		return s.withConst(ir.OpMul, x, 1<<y.Imm)
	case v.Op.IsShift():
		return nil
	case x == y && v.Op == ir.OpXor:
		return s.f.Const(v.Type, 0)
	case x == y:
		return x
	case repeats && y.IsConst():
		return s.op(v.Op, inner, s.op(v.Op, s.f.Const(v.Type, c), y))
	case v.Op == ir.OpAnd && y.Is(0), v.Op == ir.OpOr && y.Is(ones):
		return y
	case v.Op == ir.OpAnd && y.IsConst() && s.possibleBits(x)&^y.Imm == 0,
		(v.Op == ir.OpOr || v.Op == ir.OpXor) && y.Is(0):
		return x
	case v.Op == ir.OpXor && v.Type == ir.Bool && y.Is(1):
		if op := x.Op.Opposite(); op != ir.OpInvalid {
			return s.op(op, x.Args[1], x.Args[0])
		}
	}
	return nil
}

// possibleBits has a zero wherever v, in canonical form, must have one.
func (s *folder) possibleBits(v *ir.Value) int64 {
	if v = v.Resolved(); v.IsConst() {
		return v.Imm
	}
	possible, ok := s.bits[v]
	if ok {
		return possible
	}
	possible = ir.Canonical(v.Type, -1)
	switch v.Op {
	case ir.OpAnd:
		possible = s.possibleBits(v.Args[0]) & s.possibleBits(v.Args[1])
	case ir.OpOr, ir.OpXor, ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		possible = s.possibleBits(v.Args[0]) | s.possibleBits(v.Args[1])
	case ir.OpSelect:
		possible = s.possibleBits(v.Args[1]) | s.possibleBits(v.Args[2])
	case ir.OpToHalf, ir.OpToBFloat:
		possible = math.MaxUint16
	case ir.OpZExt:
		possible = s.possibleBits(v.Args[0]) & math.MaxUint32
	case ir.OpShrU:
		if n := v.Args[1]; n.IsConst() && uint64(n.Imm) < uint64(v.Type.Bits()) {
			possible = ir.Canonical(v.Type, int64(ir.Unsigned(v.Type, s.possibleBits(v.Args[0]))>>n.Imm))
		}
	case ir.OpLoad:
		if cell := v.Access.Cell; cell == ir.CellU8 || cell == ir.CellU16 {
			possible = cell.Extend(-1)
		}
	}
	s.bits[v] = possible
	return possible
}
