package frontend

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// less is x < y or x <= y.
func (s *builder) less(op token.Token, t types.Type, x, y []*ir.Value) *ir.Value {
	if is(t, types.IsString) {
		order := s.callDevlib("CompareStrings", slices.Concat(x, y), ir.I64)[0]
		return s.op(operators[op].signed, order, s.i64(0))
	}
	return s.op(operators[op].of(t), x[0], y[0])
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

func (s *builder) equality(v *ssa.BinOp) *ir.Value {
	x, y := v.X, v.Y
	if _, boxed := x.(*ssa.MakeInterface); isNil(x) || boxed && !isNil(y) {
		x, y = y, x
	}
	t := x.Type()
	if isNil(y) || !isAggregate(t) && len(wordsOf(t)) == 1 {
		// The first word tells whether a slice or an interface is nil.
		return s.op(operators[v.Op].of(t), s.scalar(x), s.scalar(y))
	}
	var equal *ir.Value
	if boxed, ok := y.(*ssa.MakeInterface); ok && types.Comparable(boxed.X.Type()) {
		iface, t := s.parts(x), boxed.X.Type()
		holds := s.holds(iface, t)
		data := s.dataIf(holds, iface)
		equal = s.logicalAnd(holds, func() *ir.Value { return s.equal(t, s.unbox(t, data), s.value(boxed.X)) })
	} else {
		equal = s.equal(t, s.value(x), s.value(y))
	}
	if v.Op == token.NEQ {
		return s.not(equal)
	}
	return equal
}

func (s *builder) equal(t types.Type, x, y value) *ir.Value {
	if !s.c.layout(t).large {
		return s.equalParts(t, s.f.Bool(true), s.flatten(t, x), s.flatten(t, y))
	}
	equal := s.address(boolType, scalar(s.f.Bool(true)))
	s.walk(t, list(s.address(t, x), s.address(t, y)), false, func(t types.Type, addrs []*ir.Value, blank bool) {
		if !blank {
			soFar := s.equalParts(t, s.load(boolType, equal)[0], s.load(t, addrs[0]), s.load(t, addrs[1]))
			s.store(boolType, equal, scalar(soFar))
		}
	})
	return s.load(boolType, equal)[0]
}

// equalParts is so far && x == y. It stops at the first difference wherever that
// saves a loop or a panic.
func (s *builder) equalParts(t types.Type, soFar *ir.Value, x, y []*ir.Value) *ir.Value {
	next := func(t types.Type, blank bool) {
		n := len(s.c.layout(t).scalars)
		if !blank {
			soFar = s.equalParts(t, soFar, x[:n], y[:n])
		}
		x, y = x[n:], y[n:]
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			next(f.Type(), f.Name() == "_")
		}
		return soFar
	case *types.Array:
		for len(x) > 0 {
			next(u.Elem(), false)
		}
		return soFar
	case *types.Interface:
		return s.logicalAnd(s.and(soFar, s.op(ir.OpEq, x[0], y[0])), func() *ir.Value { return s.equalData(t, x, y) })
	}
	if is(t, types.IsString) {
		soFar = s.and(soFar, s.op(ir.OpEq, x[1], y[1]))
		if x[1].Is(0) || y[1].Is(0) {
			return soFar
		}
		if x[1].IsConst() {
			x, y = y, x
		}
		operands := list(x[0], y[1], y[0], y[1])
		return s.logicalAnd(soFar, func() *ir.Value { return s.callDevlib("SameBytes", operands, ir.Bool)[0] })
	}
	for i := range x {
		soFar = s.and(soFar, s.op(operators[token.EQL].of(t), x[i], y[i]))
	}
	return soFar
}
