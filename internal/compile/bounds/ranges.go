package bounds

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Past these limits the analysis knows nothing of a value, and its checks stay.
const (
	maxQueries = 60000
	maxAsked   = 600000 // with repeats, of which a long chain of facts makes many
	maxGuesses = 3
)

// analysis turns questions about values into steps of the program.
type analysis struct {
	Options
	p       *Program
	flow    *ir.Flow
	polys   poly.Table
	traits  []traits // by value ID
	atEnd   []*fact  // by block ID
	edges   map[edge]*fact
	numbers map[stepKey]int32
	memo    map[query]int32
	asked   int
}

type stepKey struct {
	step
	constant interval
}

type query struct {
	v     *ir.Value
	at    *fact
	guess *guess
}

func (a *analysis) add(key stepKey) int32 {
	n, ok := a.numbers[key]
	if !ok {
		n = int32(len(a.p.steps))
		a.numbers[key] = n
		a.p.steps, a.p.ranges = append(a.p.steps, key.step), append(a.p.ranges, key.constant)
	}
	return n
}

func (a *analysis) constant(x interval) int32 { return a.add(stepKey{step{op: ir.OpConst}, x}) }

func (a *analysis) step(op ir.Op, t ir.Type, args ...int32) int32 {
	s := step{op: op, t: t}
	copy(s.args[:], args)
	if !slices.ContainsFunc(args, func(n int32) bool { return a.p.steps[n].op != ir.OpConst }) {
		return a.constant(apply(op, t, a.p.ranges[s.args[0]], a.p.ranges[s.args[1]], a.p.ranges[s.args[2]]))
	}
	return a.add(stepKey{step: s})
}

// rangeOf is the step that bounds v where the facts at hold.
func (a *analysis) rangeOf(v *ir.Value, at *fact, g *guess) int32 {
	mask := a.traitsOf(v).mask
	at = latestAbout(mask, at)
	mayDependOn := func(g *guess) bool {
		return mask != 0 && (g.loop.Contains(v.Block) || at != nil && g.loop.Contains(at.block))
	}
	for g != nil && !mayDependOn(g) {
		g = g.outer
	}
	a.asked++
	key := query{v, at, g}
	n, ok := a.memo[key]
	if ok {
		return n
	}
	n = a.constant(full(v.Type))
	if len(a.memo) > maxQueries || a.asked > maxAsked {
		return n
	}
	a.memo[key] = n // the answer to a question that leads back to itself
	n = a.definedRange(v, at, g)
	if v.Type.IsInt() && at != nil {
		for f := range at.chain {
			if f.mask&mask != 0 && !g.forbids(f) {
				n = a.refined(n, v, f, g)
			}
		}
		a.memo[key] = n
		n = a.related(n, v.Type, a.polys.Of(v), v, at, g)
	}
	if v.Op == ir.OpPhi {
		n = a.strided(n, v, at, g)
	}
	if grain := a.grainOf(v); grain > 1 && at != nil {
		n = a.step(opOnGrid, v.Type, n, a.constant(exactly(0)), a.constant(exactly(grain)))
	}
	a.memo[key] = n
	return n
}

// latestAbout skips the facts that say nothing of the values in a mask, so that more questions have one answer.
func latestAbout(mask uint64, at *fact) *fact {
	for f := range at.chain {
		if mask == 0 {
			break
		}
		if f.mask&mask != 0 {
			return f
		}
	}
	return nil
}

// checkedRange is rangeOf, and also uses the latest check of v itself.
func (a *analysis) checkedRange(v *ir.Value, at *fact) int32 {
	n := a.rangeOf(v, at, nil)
	for f := range at.chain {
		if f.isCheck && f.x == v && a.varies(v) {
			return a.refined(n, v, f, nil)
		}
	}
	return n
}

func (a *analysis) definedRange(v *ir.Value, at *fact, g *guess) int32 {
	switch {
	case v.IsConst():
		return a.constant(rangeOfValue(v.Type, v.Imm))
	case v.Op == ir.OpParam && a.Unknown != nil && a.Unknown(v):
		return a.constant(full(v.Type))
	case v.Op == ir.OpParam:
		return a.add(stepKey{step: step{ir.OpParam, v.Type, [3]int32{int32(v.Imm)}}})
	case v.Op.IsItemID():
		count := a.rangeOf(a.Count(v), nil, nil)
		return a.step(opBelow, v.Type, a.constant(natural64.meet(full(v.Type))), count, a.constant(exactly(1)))
	case v.Op == ir.OpPhi && at != nil:
		return a.rangeOf(v, nil, g)
	case v.Op == ir.OpPhi:
		return a.phiRange(v, g)
	case v.Op == ir.OpClz || v.Op == ir.OpCtz || v.Op == ir.OpPopcount:
		return a.constant(interval{0, v.Args[0].Type.Bits()})
	case v.Op == ir.OpLoad && v.Imm != 0 && v.Type == ir.I64:
		ends := v.Block.Func.Params[v.Imm:]
		return a.step(opHull, v.Type, a.rangeOf(ends[0], nil, nil), a.rangeOf(ends[1], nil, nil))
	case v.Op == ir.OpLoad:
		return a.constant(declaredRange(v))
	case !isComputed(v):
		return a.constant(full(v.Type))
	case v.Op == ir.OpSelect:
		c := v.Args[0]
		arm := func(i int) int32 { return a.rangeOf(v.Args[i], a.given(at, c, i == 1, v.Block), g) }
		return a.step(v.Op, v.Type, a.rangeOf(c, at, g), arm(1), arm(2))
	case v.Op.IsComparison():
		return a.comparison(v.Op, v.Args[0], v.Args[1], at, g)
	}
	var args []int32
	for _, arg := range v.Args {
		args = append(args, a.rangeOf(arg, at, g))
	}
	n := a.step(v.Op, v.Type, args...)
	// Terms may cancel, as in 2*i - x.
	if v.Op == ir.OpSub && a.traitsOf(v.Args[0]).mask&a.traitsOf(v.Args[1]).mask != 0 {
		if p := a.polys.Of(v); p.Single() != v {
			n = a.step(opMeet, v.Type, n, a.polyRange(p, v.Type, at, g))
		}
	}
	return n
}

func (a *analysis) comparison(op ir.Op, x, y *ir.Value, at *fact, g *guess) int32 {
	difference := a.constant(full(ir.I64))
	if x.Type.IsInt() && a.varies(x) && a.varies(y) {
		px, py := a.polys.Of(x), a.polys.Of(y)
		p := py.Plus(px, -1)
		if len(p.Terms) < len(px.Terms)+len(py.Terms) {
			difference = a.polyRange(p, x.Type, at, g)
		}
		difference = a.related(difference, x.Type, p, nil, at, g)
	}
	return a.step(op, ir.Bool, a.rangeOf(x, at, g), a.rangeOf(y, at, g), difference)
}

// gapOf is the least y - x that an ordering allows.
func gapOf(op ir.Op) interval { return truth(op == ir.OpLtS || op == ir.OpLtU, true) }

// refined narrows n, the range of v, if the fact names v.
func (a *analysis) refined(n int32, v *ir.Value, f *fact, g *guess) int32 {
	other, op, unsigned := f.y, opBelow, opBelowU
	if f.y == v {
		other, op, unsigned = f.x, opAbove, opAboveU
	} else if f.x != v {
		return n
	}
	switch f.op {
	case ir.OpEq:
		op = opMeet
	case ir.OpNe:
		op = opExcept
	case ir.OpLtU, ir.OpLeU:
		op = unsigned
	}
	return a.step(op, v.Type, n, a.rangeOf(other, f.before, g), a.constant(gapOf(f.op)))
}

// related narrows n, the range of p, by each ordering x < y for which p is
// ±(y - x) plus something simpler than p. self is p's value, if it has one.
func (a *analysis) related(n int32, t ir.Type, p poly.Poly, self *ir.Value, at *fact, g *guess) int32 {
	for f := range at.chain {
		if f.x.Type != t || f.x == self || f.y == self {
			continue
		}
		sign := p.Cancels(f.gap, a.varies)
		if sign == 0 {
			continue
		}
		if rest := p.Plus(f.gap, sign); rest.Count(a.varies) < p.Count(a.varies) {
			op := ir.OpAdd
			if sign > 0 {
				op = ir.OpSub
			}
			width := a.step(opGap, t, a.rangeOf(f.x, f.before, g), a.rangeOf(f.y, f.before, g), a.constant(gapOf(f.op)))
			n = a.step(opMeet, t, n, a.step(op, t, a.polyRange(rest, t, at, g), width))
		}
	}
	return n
}

func (a *analysis) polyRange(p poly.Poly, t ir.Type, at *fact, g *guess) int32 {
	sum := a.constant(exactly(ir.Canonical(t, p.Const)))
	for _, term := range p.Terms {
		product := a.constant(exactly(ir.Canonical(t, term.Coef)))
		for _, factor := range term.Factors() {
			product = a.step(ir.OpMul, t, product, a.rangeOf(factor, at, g))
		}
		sum = a.step(ir.OpAdd, t, sum, product)
	}
	return sum
}
