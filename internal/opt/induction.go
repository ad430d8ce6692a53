package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/poly"
)

// stepOf is what each iteration adds to an integer phi of the header, if that is always the same.
func (l loop) stepOf(phi *ir.Value, polys poly.Table) (poly.Poly, bool) {
	if !phi.Type.IsInt() {
		return poly.Poly{}, false
	}
	step := polys.Of(l.next(phi)).Plus(poly.Atom(phi), -1)
	return step, step.Count(l.varies) == 0
}

// counter is a loop's variable that moves by a constant and that an exit compares with a fixed limit.
type counter struct {
	phi, limit *ir.Value
	step       int64
	exit       *ir.Block
	// The loop goes on while phi + ahead, op, limit; or the other way round if reversed.
	ahead    int64
	op       ir.Op
	reversed bool
}

func (l loop) counter(polys poly.Table) (counter, bool) {
	for _, exit := range l.exits() {
		cond := exit.Args[0]
		if cond.Op < ir.OpEq || cond.Op > ir.OpLeU || !cond.Args[0].Type.IsInt() || !l.flow.Dominates(exit, l.latch) {
			continue
		}
		op, sides := cond.Op, [2]*ir.Value(cond.Args)
		if l.exitOf(exit) == 0 {
			op, sides[0], sides[1] = op.Opposite(), sides[1], sides[0]
		}
		for i, side := range sides {
			p := polys.Of(side)
			if phi := p.Single(); phi != nil && phi.Op == ir.OpPhi && phi.Block == l.Header && !l.varies(sides[1-i]) {
				if step, ok := l.stepOf(phi, polys); ok && len(step.Terms) == 0 {
					return counter{phi, sides[1-i], ir.Canonical(phi.Type, step.Const), exit, ir.Canonical(phi.Type, p.Const), op, i == 1}, true
				}
			}
		}
	}
	return counter{}, false
}

// rewriteInductions computes a loop's other variables from its counter, which
// is the only one whose bounds a proof can see.
func rewriteInductions(f *ir.Func) {
	for _, l := range loopsOf(f) {
		polys := poly.Table{}
		c, ok := l.counter(polys)
		if !ok || c.step != 1 && c.step != -1 {
			continue
		}
		phis := slices.Clone(l.Header.Phis())
		rest := slices.Clone(l.Header.Values[len(phis):])
		l.Header.Values = l.Header.Values[:len(phis)]
		b := &ir.Builder{Block: l.Header, Pos: c.phi.Pos}
		for _, phi := range phis {
			if step, ok := l.stepOf(phi, polys); ok && phi != c.phi && phi.Type == c.phi.Type {
				done := b.Op(ir.OpSub, c.phi, l.initial(c.phi))
				moved := b.Op(ir.OpMul, done, poly.Poly{}.Plus(step, c.step).Build(b, phi.Type))
				phi.ReplaceWith(b.Op(ir.OpAdd, l.initial(phi), moved))
			}
		}
		l.Header.Values = append(l.Header.Values, rest...)
		f.Sweep()
	}
}
