package opt

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
)

// fold returns a simpler value equal to v, or nil.
func (s *folder) fold(v *ir.Value) *ir.Value {
	if v.Op.IsArithmetic() {
		if w := s.evaluate(v); w != nil {
			return w
		}
	}
	switch op := v.Op; {
	case op == ir.OpSelect:
		return s.foldSelect(s.decided(v.Args[0]), v.Args[1], v.Args[2])
	case ir.OpAdd <= op && op <= ir.OpRemU:
		return s.foldArithmetic(v, v.Args[0], v.Args[1])
	case ir.OpAnd <= op && op <= ir.OpMaxU:
		return s.foldBits(v, v.Args[0], v.Args[1])
	case ir.OpEq <= op && op <= ir.OpLeU:
		return s.foldCompare(v, v.Args[0], v.Args[1])
	case ir.OpFAdd <= op && op <= ir.OpFLe:
		return s.foldFloat(v)
	case ir.OpSExt <= op && op <= ir.OpBitcast:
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
		if results[i] = s.f.Const(v.Type, result); !exact || makesNaN(v.Op, results[i]) {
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
	return result.Type.IsFloat() && math.IsNaN(result.Float()) && op != ir.OpBitcast && op != ir.OpSelect && op != ir.OpRounded
}

func isConstChoice(v *ir.Value) bool {
	return v.Op == ir.OpSelect && v.Args[1].IsConst() && v.Args[2].IsConst()
}

// constOperand returns x and c if v is x op c.
func constOperand(v *ir.Value, op ir.Op) (x *ir.Value, c int64, ok bool) {
	if v.Op == op && v.Args[1].IsConst() {
		return v.Args[0], v.Args[1].Imm, true
	}
	return nil, 0, false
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

// foldArithmetic also moves constant addends outward, so that neighbouring
// indexes share all but their last step.
func (s *folder) foldArithmetic(v, x, y *ir.Value) *ir.Value {
	xRest, xConst, xAdds := constOperand(x, ir.OpAdd)
	yRest, yConst, yAdds := constOperand(y, ir.OpAdd)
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
		switch factor, c, scaled := constOperand(x, ir.OpMul); {
		case y.Is(0):
			return y
		case y.Is(1):
			return x
		case y.IsConst() && scaled:
			return s.withConst(ir.OpMul, factor, c*y.Imm)
		case y.IsConst() && xAdds:
			return s.withConst(ir.OpAdd, s.op(ir.OpMul, xRest, y), xConst*y.Imm)
		}
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		d := ir.Unsigned(y.Type, y.Imm)
		switch {
		case y.Is(1) && v.Op <= ir.OpDivU:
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
	inner, c, repeats := constOperand(x, v.Op)
	switch {
	case isShift(v.Op) && (y.Is(0) || x.Is(0)):
		return x
	case v.Op == ir.OpShl && y.IsConst() && uint64(y.Imm) < uint64(v.Type.Bits()):
		return s.withConst(ir.OpMul, x, 1<<y.Imm)
	case isShift(v.Op):
		return nil
	case x == y && v.Op == ir.OpXor:
		return s.f.Const(v.Type, 0)
	case x == y:
		return x
	case repeats && y.IsConst():
		return s.op(v.Op, inner, s.op(v.Op, s.f.Const(v.Type, c), y))
	case v.Op == ir.OpAnd && y.Is(0), v.Op == ir.OpOr && y.Is(ones):
		return y
	case v.Op == ir.OpAnd && y.IsConst() && possibleBits(x, 4)&^y.Imm == 0, (v.Op == ir.OpOr || v.Op == ir.OpXor) && y.Is(0):
		return x
	case v.Op == ir.OpXor && v.Type == ir.Bool && y.Is(1):
		if op := x.Op.Opposite(); op != ir.OpInvalid {
			return s.op(op, x.Args[1], x.Args[0])
		}
	}
	return nil
}

// possibleBits has a zero wherever v, in canonical form, must have one.
func possibleBits(v *ir.Value, depth int) int64 {
	if v.IsConst() {
		return v.Imm
	}
	if depth--; depth >= 0 {
		switch v.Op {
		case ir.OpAnd:
			return possibleBits(v.Args[0], depth) & possibleBits(v.Args[1], depth)
		case ir.OpOr, ir.OpXor:
			return possibleBits(v.Args[0], depth) | possibleBits(v.Args[1], depth)
		case ir.OpSelect:
			return possibleBits(v.Args[1], depth) | possibleBits(v.Args[2], depth)
		case ir.OpZExt:
			return possibleBits(v.Args[0], depth) & math.MaxUint32
		case ir.OpShrU:
			if n := v.Args[1]; n.IsConst() && uint64(n.Imm) < uint64(v.Type.Bits()) {
				return ir.Canonical(v.Type, int64(ir.Unsigned(v.Type, possibleBits(v.Args[0], depth))>>n.Imm))
			}
		case ir.OpLoad:
			if cell := v.Access.Cell; cell == ir.CellU8 || cell == ir.CellU16 {
				return 1<<(8*cell.Size()) - 1
			}
		}
	}
	return ir.Canonical(v.Type, -1)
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
	case equality && x.Type == ir.Bool && y.IsConst():
		if y.Is(1) == (v.Op == ir.OpEq) {
			return x
		}
		return s.not(x)
	case v.Op == ir.OpLtU && x.Op == ir.OpBitcast && y.Op == ir.OpBitcast && x.Args[0].Type == ir.Ptr:
		return s.foldDirection(x.Args[0], y.Args[0])
	case equality && x.Type == ir.Ptr && y.Is(0):
		return s.foldNilTest(v, x)
	case equality && x.Op == ir.OpAlloca && y.Op == ir.OpAlloca && x.Size > 0 && y.Size > 0:
		return s.f.Bool(v.Op == ir.OpNe)
	}
	return nil
}

// foldDirection answers the question by which copy picks its direction, so that
// it does not keep a variable in memory. Between two objects any answer is right.
func (s *folder) foldDirection(p, q *ir.Value) *ir.Value {
	pBase, pOffset := constantAddress(p)
	qBase, qOffset := constantAddress(q)
	if pBase == qBase {
		return s.f.Bool(pOffset < qOffset)
	}
	isObject := func(v *ir.Value) bool { return v.Op == ir.OpParam || ir.OpAlloca <= v.Op && v.Op <= ir.OpLocal }
	if p, q = baseOf(p), baseOf(q); p != q && isObject(p) && isObject(q) && (p.Op == ir.OpAlloca || q.Op == ir.OpAlloca) {
		return s.f.Bool(false)
	}
	return nil
}

func (s *folder) foldNilTest(v, p *ir.Value) *ir.Value {
	switch p.Op {
	case ir.OpAlloca, ir.OpGlobal, ir.OpData, ir.OpLocal:
		return s.f.Bool(v.Op == ir.OpNe)
	case ir.OpOffset, ir.OpIndex: // Go takes no part of nil, but for an empty one at its start
		return s.op(v.Op, p.Args[0], v.Args[1])
	}
	return nil
}

func (s *folder) foldConversion(v, x *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpNarrow:
		if x.Op == ir.OpSExt || x.Op == ir.OpZExt {
			return x.Args[0]
		}
	case ir.OpSExt8, ir.OpSExt16:
		if x.Op == ir.OpSExt8 || x.Op == v.Op || x.Op == ir.OpLoad && (x.Access.Cell == ir.CellS8 || x.Access.Cell == ir.CellS16 && v.Op == ir.OpSExt16) {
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
	case ir.OpFConv:
		if v.Type == ir.F32 {
			return s.inFloat32(x)
		}
	}
	return nil
}

// foldAddress merges constant steps. Indexes keep their form until the kernel
// is lowered, since the linker reads the bounds of arrays from them.
func (s *folder) foldAddress(v, p *ir.Value) *ir.Value {
	if v.Op == ir.OpOffset {
		if v.Imm == 0 {
			return p
		} else if p.Op == ir.OpOffset {
			return s.like(v, p.Imm+v.Imm, p.Args[0])
		}
		return nil
	}
	if s.f.Kernel == nil {
		return nil
	}
	offset := func(p *ir.Value, bytes int64) *ir.Value {
		w := s.f.NewValue(ir.OpOffset, ir.Ptr, p)
		w.Imm, w.Pos = bytes, s.pos
		return s.place(w)
	}
	i := v.Args[1]
	v.Size = 0
	switch rest, c, adds := constOperand(i, ir.OpAdd); {
	case i.IsConst() || v.Imm == 0:
		return offset(p, i.Imm*v.Imm)
	case p.Op == ir.OpOffset:
		return offset(s.like(v, v.Imm, p.Args[0], i), p.Imm)
	case adds && -maxSplitIndex < c && c < maxSplitIndex:
		return offset(s.like(v, v.Imm, p, rest), c*v.Imm)
	}
	return nil
}

// maxSplitIndex bounds the constant that is taken out of an index. An I32 index
// starts far enough from wrapping for this to happen many times over.
const maxSplitIndex = 1 << 20

// constantAddress splits an address into a base and a constant number of bytes.
func constantAddress(p *ir.Value) (base *ir.Value, offset int64) {
	for {
		switch {
		case p.Op == ir.OpOffset:
			offset += p.Imm
		case p.Op == ir.OpIndex && p.Args[1].IsConst():
			offset += p.Args[1].Imm * p.Imm
		default:
			return p, offset
		}
		p = p.Args[0]
	}
}

// ConstantBytes returns the n bytes at p, if they are constant data.
func ConstantBytes(p *ir.Value, n int64) (string, bool) {
	data, offset := constantAddress(p)
	if data.Op != ir.OpData || offset < 0 || n < 0 || offset > int64(len(data.Text))-n {
		return "", n == 0
	}
	return data.Text[offset : offset+n], true
}

func (s *folder) foldDataLoad(v *ir.Value) *ir.Value {
	text, ok := ConstantBytes(v.Args[0], v.Access.Cell.Size())
	if !ok {
		return nil
	}
	var word [8]byte
	copy(word[:], text)
	return s.f.Const(v.Type, v.Access.Cell.Extend(int64(binary.LittleEndian.Uint64(word[:]))))
}
