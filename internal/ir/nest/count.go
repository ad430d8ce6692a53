package nest

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/poly"
)

// count lists a loop's variables, and finds its trip count if it is rotated and counted.
func (c *converter) count(at *level, loop *Loop) {
	l, polys := at.loop, poly.Table{}
	for _, phi := range l.Header.Phis() {
		x := Var{Phi: phi, Initial: l.Initial(phi), Next: l.Next(phi)}
		if step, ok := l.Step(phi, polys); ok {
			x.Stride = c.before(at, factorsOf(step), func(b *ir.Builder) *ir.Value { return step.Build(b, phi.Type) })
		}
		loop.Vars = append(loop.Vars, x)
	}
	counter, ok := l.Counter(polys)
	if !ok || len(l.Exits()) != 1 || counter.Exit != l.Latch || !approachesLimit(counter) {
		return
	}
	// A turn runs while low, op, high, and one of these two is the counter.
	t, low, high := counter.Phi.Type, l.Initial(counter.Phi), counter.Limit
	stride, end := counter.Step, int64(1<<(t.Bits()-1)-1)
	if counter.Reversed {
		low, high, stride, end = high, low, -stride, -end-1
	}
	strict := counter.Op != ir.OpLeS
	span := polys.Of(high).Plus(polys.Of(low), -1)
	span.Const += stride
	if strict {
		span.Const--
	}
	loop.Trips = c.before(at, factorsOf(span), func(b *ir.Builder) *ir.Value {
		if stride == 1 {
			return span.Build(b, t)
		}
		return b.Op(ir.OpDivU, span.Build(b, t), b.Const(t, stride))
	})
	entered := at.implies(counter.Op, low, high)
	if entered && strict && stride == 1 {
		return
	}
	loop.Exact = c.before(at, []*ir.Value{low, high}, func(b *ir.Builder) *ir.Value {
		exact := b.Op(counter.Op, low, high)
		switch {
		case strict && stride == 1:
			return exact
		case counter.Reversed:
			return b.Op(ir.OpAnd, exact, b.Op(ir.OpLeS, b.Const(t, end+stride), low))
		}
		return b.Op(ir.OpAnd, exact, b.Op(ir.OpLeS, high, b.Const(t, end-stride)))
	})
}

func factorsOf(p poly.Poly) (factors []*ir.Value) {
	for i := range p.Terms {
		factors = append(factors, p.Terms[i].Factors()...)
	}
	return factors
}

// approachesLimit reports whether each turn ends by stepping the counter towards its limit, and testing it.
func approachesLimit(c analysis.Counter) bool {
	const longestStride = 1 << 16
	stride := c.Step
	if c.Reversed {
		stride = -stride
	}
	ordered := c.Op == ir.OpLtS || c.Op == ir.OpLeS || c.Op == ir.OpLtU && stride == 1
	return ordered && c.Ahead == c.Step && 0 < stride && stride <= longestStride
}

// before appends code ahead of the outermost loop that computes none of its operands.
func (c *converter) before(at *level, operands []*ir.Value, build func(*ir.Builder) *ir.Value) *ir.Value {
	for at.outer.outer != nil && !slices.ContainsFunc(operands, at.outer.loop.Defines) {
		at = at.outer
	}
	return at.outer.steps.Append(c.f, at.guard, at.loop.Pos(), build)
}

// implies reports whether x, op, y holds whenever the level's loop is entered.
func (at *level) implies(op ir.Op, x, y *ir.Value) bool {
	if x.IsConst() && y.IsConst() {
		holds, _ := ir.Eval(op, ir.Bool, x.Type, x.Imm, y.Imm, 0)
		return holds != 0
	}
	for ; at != nil; at = at.outer {
		for _, cond := range at.guard.Conds() {
			if knownOp, knownX, knownY := Comparison(cond); knownOp == op && knownX == x && knownY == y {
				return true
			}
		}
	}
	return false
}

// Comparison sees a condition as x, op, y, through a negation. op is OpInvalid if it is no comparison.
func Comparison(cond *ir.Value) (op ir.Op, x, y *ir.Value) {
	if negated, _, ok := analysis.ConstOperand(cond, ir.OpXor); ok && cond.Args[1].Is(1) {
		op, x, y = Comparison(negated)
		return op.Opposite(), y, x
	} else if cond.Op.IsComparison() || cond.Op.IsFloatComparison() {
		return cond.Op, cond.Args[0], cond.Args[1]
	}
	return ir.OpInvalid, nil, nil
}
