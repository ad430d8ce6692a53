package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// LoopBound is an integer parameter that, as a constant, would fix how often a loop runs.
type LoopBound struct {
	Param int
	most  int64
}

// maxFixedBound is the largest bound that is worth a variant, unless an array would gain registers by it.
const maxFixedBound = 32

// IsSmall reports whether a launch's value for the bound should become a constant.
func (b LoopBound) IsSmall(params []int64) bool {
	return -b.most <= params[b.Param] && params[b.Param] <= b.most
}

// LoopBounds lists those of a linked kernel.
func LoopBounds(f *ir.Func) (all []LoopBound) {
	f = f.Clone()
	most := map[int]int64{}
	for _, l := range loopsOf(f) {
		limit := int64(maxFixedBound)
		if l.has(l.indexesArray) {
			limit = maxTrips
		}
		for _, p := range l.boundingParams() {
			most[int(p.Imm)] = max(most[int(p.Imm)], limit)
		}
	}
	for param := NumInputs; param < len(f.Params); param++ {
		if most[param] > 0 {
			all = append(all, LoopBound{param, most[param]})
		}
	}
	return all
}

func (l loop) boundingParams() (params []*ir.Value) {
	for _, exit := range l.exits() {
		var found []*ir.Value
		if l.flow.Dominates(exit, l.latch) && l.dependsOnlyOnParams(exit.Args[0], map[*ir.Value]bool{}, &found) {
			params = append(params, found...)
		}
	}
	if _, width, ok := l.window(); ok {
		for i := range width.Terms {
			params = append(params, width.Terms[i].Factors()...)
		}
	}
	return params
}

func (l loop) dependsOnlyOnParams(v *ir.Value, visited map[*ir.Value]bool, params *[]*ir.Value) bool {
	switch {
	case visited[v] || v.IsConst():
		return true
	case v.Op == ir.OpParam:
		*params = append(*params, v)
		return v.Type.IsInt()
	case !v.Op.IsArithmetic() && (v.Op != ir.OpPhi || v.Block != l.Header):
		return false
	}
	visited[v] = true
	for _, arg := range v.Args {
		if !l.dependsOnlyOnParams(arg, visited, params) {
			return false
		}
	}
	return true
}

// window matches a loop such as "for j := i - r; j <= i + r; j++", whose ends
// move from item to item, a fixed width apart.
func (l loop) window() (c counter, width poly.Poly, ok bool) {
	polys := poly.Table{}
	if c, ok = l.counter(polys); !ok || !c.risesToLimit() || c.phi.Type != ir.I64 {
		return c, width, false
	}
	computed := func(v *ir.Value) bool { return v.Op != ir.OpParam }
	width = polys.Of(c.limit).Plus(polys.Of(l.initial(c.phi)), -1)
	return c, width, width.Count(computed) == 0 && polys.Of(c.limit).Count(computed) > 0
}

// countWindows makes a window of constant width count from zero, so that it can
// be unrolled. That is exact where both ends are proved small, and so cannot wrap.
func (l *lowering) countWindows() {
	const widest = 1 << 16
	for _, loop := range loopsOf(l.f) {
		c, width, ok := loop.window()
		if !ok || !slices.Contains(l.Claims, bounds.Claim{Value: c.exit.Args[0].ID, Kind: bounds.Small}) {
			continue
		}
		n := width.Value(func(param *ir.Value) int64 {
			x, fixed := l.Fixed[int(param.Imm)]
			ok = ok && fixed
			return x
		})
		if !ok || n < 0 || n > widest {
			continue
		}
		b, done := &ir.Builder{Block: c.exit, Pos: c.exit.Args[0].Pos}, loop.addPhi(l.f.Const(ir.I32, 0))
		loop.setNext(done, (&ir.Builder{Block: loop.latch}).Op(ir.OpAdd, done, b.Const(ir.I32, c.step)))
		if c.exit.Args[0] = b.Op(c.op, done, b.Const(ir.I32, n-c.ahead)); loop.exitOf(c.exit) == 0 {
			c.exit.Args[0] = b.Not(c.exit.Args[0])
		}
	}
}
