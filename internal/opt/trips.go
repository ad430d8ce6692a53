package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/poly"
)

// LoopBounds lists the integer parameters of a linked kernel that, as constants, would fix how often a loop runs.
func LoopBounds(f *ir.Func) (params []int) {
	f = f.Clone()
	note := func(found []*ir.Value) {
		for _, p := range found {
			if p.Imm >= NumInputs && !slices.Contains(params, int(p.Imm)) {
				params = append(params, int(p.Imm))
			}
		}
	}
	for _, l := range loopsOf(f) {
		for _, exit := range l.exits() {
			var found []*ir.Value
			if l.flow.Dominates(exit, l.latch) && l.dependsOnlyOnParams(exit.Args[0], map[*ir.Value]bool{}, &found) {
				note(found)
			}
		}
		if _, width, ok := l.window(); ok {
			for i := range width.Terms {
				note(width.Terms[i].Factors())
			}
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
