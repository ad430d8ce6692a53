package frontend

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// operator holds the ops of one Go operator, by the kind of its operands.
type operator struct{ signed, unsigned, float ir.Op }

var operators = map[token.Token]operator{
	token.ADD: {ir.OpAdd, ir.OpAdd, ir.OpFAdd},
	token.SUB: {ir.OpSub, ir.OpSub, ir.OpFSub},
	token.MUL: {ir.OpMul, ir.OpMul, ir.OpFMul},
	token.QUO: {ir.OpDivS, ir.OpDivU, ir.OpFDiv},
	token.REM: {signed: ir.OpRemS, unsigned: ir.OpRemU},
	token.AND: {signed: ir.OpAnd, unsigned: ir.OpAnd},
	token.OR:  {signed: ir.OpOr, unsigned: ir.OpOr},
	token.XOR: {signed: ir.OpXor, unsigned: ir.OpXor},
	token.EQL: {ir.OpEq, ir.OpEq, ir.OpFEq},
	token.NEQ: {ir.OpNe, ir.OpNe, ir.OpFNe},
	token.LSS: {ir.OpLtS, ir.OpLtU, ir.OpFLt},
	token.LEQ: {ir.OpLeS, ir.OpLeU, ir.OpFLe},
}

func (o operator) of(t types.Type) ir.Op {
	switch {
	case is(t, types.IsFloat|types.IsComplex):
		return o.float
	case is(t, types.IsUnsigned):
		return o.unsigned
	}
	return o.signed
}

// wrap brings an I32 into the range of the integer type t.
func (s *builder) wrap(t types.Type, x *ir.Value) *ir.Value { return s.extend(basicOf(t).cell, x) }

func (s *builder) extend(cell ir.Cell, x *ir.Value) *ir.Value {
	switch cell {
	case ir.CellS8:
		return s.op(ir.OpSExt8, x)
	case ir.CellS16:
		return s.op(ir.OpSExt16, x)
	case ir.CellU8:
		return s.op(ir.OpAnd, x, s.i32(0xff))
	case ir.CellU16:
		return s.op(ir.OpAnd, x, s.i32(0xffff))
	}
	return x
}

func (s *builder) unary(op token.Token, operand ssa.Value) value {
	t := operand.Type()
	return value{parts: mapped(s.parts(operand), func(x *ir.Value) *ir.Value {
		switch {
		case op == token.NOT:
			return s.not(x)
		case op == token.XOR:
			return s.wrap(t, s.op(ir.OpXor, x, s.Const(x.Type, -1)))
		case x.Type.IsFloat():
			return s.op(ir.OpFNeg, x)
		}
		return s.wrap(t, s.op(ir.OpSub, s.Const(x.Type, 0), x))
	})}
}

func (s *builder) binary(v *ssa.BinOp) value {
	t := v.X.Type()
	switch v.Op {
	case token.EQL, token.NEQ:
		return scalar(s.equality(v))
	case token.LSS, token.LEQ:
		return scalar(s.less(v.Op, t, s.parts(v.X), s.parts(v.Y)))
	case token.GTR:
		return scalar(s.less(token.LSS, t, s.parts(v.Y), s.parts(v.X)))
	case token.GEQ:
		return scalar(s.less(token.LEQ, t, s.parts(v.Y), s.parts(v.X)))
	case token.SHL, token.SHR:
		return scalar(s.shift(v))
	}
	switch {
	case is(t, types.IsString):
		return s.concatenate(v)
	case is(t, types.IsComplex):
		return value{parts: s.complexArithmetic(v.Op, s.parts(v.X), s.parts(v.Y))}
	case is(t, types.IsFloat):
		return scalar(s.op(operators[v.Op].float, s.scalar(v.X), s.scalar(v.Y)))
	}
	x, y := s.scalar(v.X), s.scalar(v.Y)
	switch v.Op {
	case token.AND_NOT:
		return scalar(s.op(ir.OpAnd, x, s.op(ir.OpXor, y, s.Const(y.Type, -1))))
	case token.AND, token.OR, token.XOR:
		return scalar(s.op(operators[v.Op].of(t), x, y))
	case token.QUO, token.REM:
		s.check(s.op(ir.OpNe, y, s.Const(y.Type, 0)), ir.Text(divideByZero))
	}
	return scalar(s.wrap(t, s.op(operators[v.Op].of(t), x, y)))
}

const divideByZero = "integer divide by zero"

func (s *builder) shift(v *ssa.BinOp) *ir.Value {
	t, x, count := v.Type(), s.scalar(v.X), s.scalar(v.Y)
	if !is(v.Y.Type(), types.IsUnsigned) {
		s.check(s.op(ir.OpLeS, s.Const(count.Type, 0), count), ir.Text("negative shift amount"))
	}
	bits := x.Type.Bits()
	inRange := s.op(ir.OpLtU, count, s.Const(count.Type, bits))
	count = s.resize(count, ir.I32, false)
	switch {
	case v.Op == token.SHL:
		return s.wrap(t, s.selectOf(inRange, s.op(ir.OpShl, x, count), s.Const(x.Type, 0)))
	case is(t, types.IsUnsigned):
		return s.selectOf(inRange, s.op(ir.OpShrU, x, count), s.Const(x.Type, 0))
	}
	return s.op(ir.OpShrS, x, s.selectOf(inRange, count, s.i32(bits-1)))
}

func (s *builder) complexArithmetic(op token.Token, x, y []*ir.Value) []*ir.Value {
	if op == token.ADD || op == token.SUB {
		return list(s.op(operators[op].float, x[0], y[0]), s.op(operators[op].float, x[1], y[1]))
	}
	t, name := x[0].Type, map[token.Token]string{token.MUL: "MultiplyComplex", token.QUO: "DivideComplex"}[op]
	if t == ir.F32 {
		name += "64"
	}
	return s.callDevlib(name, list(x[0], x[1], y[0], y[1]), t, t)
}

// resize converts between I32 and I64.
func (s *builder) resize(x *ir.Value, t ir.Type, signed bool) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case t == ir.I32:
		return s.op(ir.OpNarrow, x)
	case signed:
		return s.op(ir.OpSExt, x)
	}
	return s.op(ir.OpZExt, x)
}

// refloat converts between F32 and F64.
func (s *builder) refloat(x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return s.typed(ir.OpFConv, t, x)
}

// integer is the value of an integer of any type, as an I64.
func (s *builder) integer(v ssa.Value) *ir.Value {
	return s.resize(s.scalar(v), ir.I64, !is(v.Type(), types.IsUnsigned))
}

func (s *builder) convert(v *ssa.Convert) value {
	from, to := v.X.Type(), v.Type()
	switch {
	case is(from, types.IsString) || is(to, types.IsString):
		return s.convertString(v)
	case !is(from, types.IsNumeric) || !is(to, types.IsNumeric):
		return scalar(s.convertPointer(v))
	}
	cell, signed := basicOf(to).cell, !is(from, types.IsUnsigned)
	t := cell.Type()
	return value{parts: mapped(s.parts(v.X), func(x *ir.Value) *ir.Value {
		switch {
		case x.Type.IsInt() && t.IsInt():
			return s.wrap(to, s.resize(x, t, signed))
		case x.Type.IsInt() && signed:
			return s.typed(ir.OpSToF, t, x)
		case x.Type.IsInt():
			return s.typed(ir.OpUToF, t, x)
		case t.IsFloat():
			return s.refloat(x, t)
		case is(to, types.IsUnsigned) && cell.Size() >= 4:
			return s.typed(ir.OpFToU, t, x)
		}
		return s.wrap(to, s.typed(ir.OpFToS, t, x))
	})}
}
