package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// speculator finds values that are linear in most vectors, such as a clamped
// index, or i/n and i%n. It tests that with a few scalar instructions before a
// vector starts, so that the main code can rely on it.
type speculator struct {
	*region
	edge      *ir.Block // where a vector goes that fails a test
	lines     map[*ir.Value]line
	unwrapped map[orderedLine]*ir.Value
}

// line is a linear value. first is nil for any other.
type line struct {
	first  *ir.Value // in lane 0
	stride int64
}

type orderedLine struct {
	line
	signed bool
}

// speculate writes the tests, and returns what stands for the kernel's values once they have passed.
func (g *grid) speculate(at vector, edge *ir.Block) map[*ir.Value]*ir.Value {
	s := &speculator{region: &region{grid: g, vector: at, assumed: map[*ir.Value]*ir.Value{}}, edge: edge,
		lines: map[*ir.Value]line{}, unwrapped: map[orderedLine]*ir.Value{}}
	visited := make([]bool, g.kernel.NumValues())
	var visit func(v *ir.Value)
	visit = func(v *ir.Value) {
		unpredictable := v.Op.IsMemory() || v.Type.IsFloat()
		if visited[v.ID] || unpredictable || g.plan.Shape(v).Kind == Linear {
			return
		}
		visited[v.ID] = true
		if s.line(v).first == nil {
			for _, arg := range v.Args {
				visit(arg)
			}
		}
	}
	for _, b := range g.plan.Order {
		if g.plan.Cold(b) {
			break
		}
		for _, v := range b.Values {
			if v.Op.IsMemory() {
				visit(v.Args[0])
			}
		}
		// Only checks are tested: a mask costs less than leaving the main code.
		divergent := b.Exit == ir.ExitBranch && g.plan.Shape(b.Args[0]) != Uniform
		if i := slices.IndexFunc(b.Succs, g.plan.Cold); i >= 0 && divergent {
			s.expect(b.Args[0], i == 1)
		}
	}
	return s.assumed
}

func (s *speculator) line(v *ir.Value) line {
	l, ok := s.lines[v]
	if !ok {
		l = s.derive(v)
		s.lines[v] = l
	}
	return l
}

func (s *speculator) derive(v *ir.Value) line {
	switch known := s.known(v); {
	case known == s.x:
		return line{s.id[0], 1}
	case known != nil:
		return line{first: known}
	case !v.Op.IsArithmetic():
		return line{}
	}
	var args [3]line
	uniform := true
	for i, arg := range v.Args {
		if args[i] = s.line(arg); args[i].first == nil {
			return line{}
		}
		uniform = uniform && args[i].stride == 0
	}
	if stride, ok := linearStride(v, args[0].stride, args[1].stride); ok || uniform {
		return line{s.inFirstLane(v), ir.Canonical(v.Type, stride)}
	}
	if slices.ContainsFunc(args[:], func(l line) bool { return l.stride < -maxStride || l.stride > maxStride }) {
		return line{}
	}
	l := s.guess(v, args[0], args[1], args[2])
	if l.first != nil && s.plan.Shape(v).Kind != Linear {
		s.assumed[v] = s.ramp(l.first, l.stride)
	}
	return l
}

// maxStride keeps a vector's span far from wrapping twice.
const maxStride = 1 << 16

// inFirstLane computes v in lane 0.
func (s *speculator) inFirstLane(v *ir.Value) *ir.Value {
	first := s.Typed(v.Op, v.Type)
	for _, arg := range v.Args {
		first.Args = append(first.Args, s.lines[arg].first)
	}
	return first
}

// guess makes an op linear by requiring something of its operands.
func (s *speculator) guess(v *ir.Value, x, y, z line) line {
	switch v.Op {
	case ir.OpSExt, ir.OpZExt:
		if v.Args[0].Op != ir.OpLocalID {
			s.last(x, v.Op == ir.OpSExt)
		}
		return line{s.inFirstLane(v), x.stride}
	case ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU:
		first, last := s.compare(v.Op, x, y)
		s.require(s.Op(ir.OpEq, first, last), s.edge)
		return line{first: first}
	case ir.OpEq, ir.OpNe:
		if step := x.stride - y.stride; v.Args[0].Type.IsInt() && (step == 1 || step == -1) {
			lane := s.Op(ir.OpMul, s.Op(ir.OpSub, y.first, x.first), s.Const(x.first.Type, step)) // where they are equal
			s.require(s.Op(ir.OpLeU, s.Const(lane.Type, int64(s.lanes)), lane), s.edge)
			return line{first: s.kernelBool(v.Op == ir.OpNe)}
		}
	case ir.OpSelect:
		switch {
		case y.stride == z.stride:
			return line{s.inFirstLane(v), y.stride}
		case z.stride == 0, y.stride > 0 && z.stride == -y.stride:
			s.require(x.first, s.edge)
			return y
		case y.stride == 0, y.stride == -z.stride:
			s.require(s.Not(x.first), s.edge)
			return z
		}
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		return s.unclamped(v.Op, x, y)
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU, ir.OpAnd, ir.OpShrS, ir.OpShrU:
		if x.stride > 0 && y.stride == 0 {
			return s.withinPeriod(v, x, y.first)
		}
	}
	return line{}
}

func (s *speculator) kernelBool(b bool) *ir.Value { return s.Block.Func.Bool(b) }

// last requires that the lanes do not wrap, and returns the last one.
func (s *speculator) last(l line, signed bool) *ir.Value {
	key := orderedLine{l, signed}
	if l.stride == 0 {
		return l.first
	}
	if s.unwrapped[key] == nil {
		last := s.Op(ir.OpAdd, l.first, s.Const(l.first.Type, l.stride*int64(s.lanes-1)))
		op, low, high := ir.OpLtU, l.first, last
		if signed {
			op = ir.OpLtS
		}
		if l.stride < 0 {
			low, high = high, low
		}
		s.require(s.Op(op, low, high), s.edge)
		s.unwrapped[key] = last
	}
	return s.unwrapped[key]
}

// compare orders two lines in the first and the last lane, between which the outcome changes at most once.
func (s *speculator) compare(op ir.Op, x, y line) (first, last *ir.Value) {
	signed := op == ir.OpLtS || op == ir.OpLeS
	lastX, lastY := s.last(x, signed), s.last(y, signed)
	return s.Op(op, x.first, y.first), s.Op(op, lastX, lastY)
}

// requireOrder requires a comparison to have that outcome in every lane.
func (s *speculator) requireOrder(op ir.Op, x, y line, outcome bool) {
	hardest, last := s.compare(op, x, y)
	if (x.stride > y.stride) == outcome {
		hardest = last
	}
	if !outcome {
		hardest = s.Not(hardest)
	}
	s.require(hardest, s.edge)
}

// expect requires a check to pass, if it compares lines.
func (s *speculator) expect(ok *ir.Value, outcome bool) {
	orders := ok.Op.IsComparison() && ok.Op != ir.OpEq && ok.Op != ir.OpNe
	if !orders || s.assumed[ok] != nil {
		return
	}
	x, y := s.line(ok.Args[0]), s.line(ok.Args[1])
	gentle := min(x.stride, y.stride) >= -maxStride && max(x.stride, y.stride) <= maxStride
	if x.first != nil && y.first != nil && gentle {
		s.requireOrder(ok.Op, x, y, outcome)
		s.assumed[ok] = s.kernelBool(outcome)
		s.lines[ok] = line{first: s.assumed[ok]}
	}
}

// unclamped requires that a minimum or a maximum with a uniform bound is the other operand.
func (s *speculator) unclamped(op ir.Op, x, bound line) line {
	if x.stride == 0 {
		x, bound = bound, x
	}
	if bound.stride != 0 {
		return line{}
	}
	order := ir.OpLeU
	if op == ir.OpMinS || op == ir.OpMaxS {
		order = ir.OpLeS
	}
	if op == ir.OpMinS || op == ir.OpMinU {
		s.requireOrder(order, x, bound, true)
	} else {
		s.requireOrder(order, bound, x, true)
	}
	return x
}

// withinPeriod requires that all lanes of x have the same quotient by what v divides by.
func (s *speculator) withinPeriod(v *ir.Value, x line, y *ir.Value) line {
	t, span := v.Type, x.stride*int64(s.lanes)
	shift := v.Op == ir.OpShrS || v.Op == ir.OpShrU
	if period := y.Imm; y.IsConst() {
		if shift {
			period = 1 << (period & 63)
		} else if v.Op == ir.OpAnd {
			period++
		}
		// Vectors mostly start at a multiple of their span.
		if period < longPeriod*span && period%span != 0 || v.Op == ir.OpAnd && period&(period-1) != 0 {
			return line{}
		}
	}
	first := s.inFirstLane(v)
	if shift {
		last := s.Op(v.Op, s.last(x, v.Op == ir.OpShrS), y)
		s.require(s.Op(ir.OpEq, first, last), s.edge)
		return line{first: first}
	}
	period, remainder := y, first
	if v.Op == ir.OpAnd {
		period = s.Op(ir.OpAdd, y, s.Const(t, 1))
		s.require(s.Op(ir.OpEq, s.Op(ir.OpAnd, period, y), s.Const(t, 0)), s.edge)
	} else {
		s.requireOrder(ir.OpLeS, line{first: s.Const(t, 0)}, x, true)
	}
	divides := v.Op == ir.OpDivS || v.Op == ir.OpDivU
	if divides {
		remainder = s.Op(ir.OpSub, x.first, s.Op(ir.OpMul, first, y))
	}
	s.requireOrder(ir.OpLtS, line{remainder, x.stride}, line{first: period}, true)
	if divides {
		return line{first: first}
	}
	return line{first, x.stride}
}
