package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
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
		if !cond.Op.IsComparison() || !cond.Args[0].Type.IsInt() || !l.flow.Dominates(exit, l.latch) {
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
		l.hoistSums()
		polys := poly.Table{}
		c, ok := l.counter(polys)
		if !ok || c.step != 1 && c.step != -1 {
			continue
		}
		phis := slices.Clone(l.Header.Phis())
		var tested *ir.Value
		if c.ahead == 1 && c.step == 1 && l.initial(c.phi).Is(-1) { // a range loop counts from -1, which hides that its elements are aligned
			tested = l.addPhi((&ir.Builder{Block: l.preheader}).Op(ir.OpAdd, l.initial(c.phi), f.Const(c.phi.Type, c.step)))
			l.setNext(tested, (&ir.Builder{Block: l.latch}).Op(ir.OpAdd, tested, f.Const(c.phi.Type, c.step)))
		}
		insertAt(l.Header, len(l.Header.Phis()), c.phi.Pos, func(b *ir.Builder) {
			done := b.Op(ir.OpSub, c.phi, l.initial(c.phi))
			if tested != nil {
				done = b.Op(ir.OpSub, tested, l.initial(tested))
			}
			for _, phi := range phis {
				if step, ok := l.stepOf(phi, polys); ok && (phi != c.phi || tested != nil) && phi.Type == done.Type {
					moved := b.Op(ir.OpMul, done, poly.Poly{}.Plus(step, c.step).Build(b, phi.Type))
					phi.ReplaceWith(b.Op(ir.OpAdd, l.initial(phi), moved))
				}
			}
		})
		f.Sweep()
	}
}

// hoistSums moves out limits such as n-1, so that they are seen to be fixed. Other
// ops stay for now, since proofs about them use the branches around them.
func (l loop) hoistSums() {
	for _, b := range l.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			isSum := v.Op.IsRing() || v.Op == ir.OpSExt || v.Op == ir.OpZExt
			if !isSum || slices.ContainsFunc(v.Args, l.varies) {
				return false
			}
			l.preheader.Append(v)
			return true
		})
	}
}

// mergeInductions keeps one of each set of a loop's variables that stay a constant apart.
func mergeInductions(f *ir.Func) {
	merged, polys := map[*ir.Value]poly.Poly{}, poly.Table{}
	for _, l := range loopsOf(f) {
		phis := l.Header.Phis()
		for i, phi := range phis {
			for _, kept := range phis[:i] {
				if _, gone := merged[kept]; gone || kept.Type != phi.Type || !phi.Type.IsInt() {
					continue
				}
				apart := polys.Of(l.initial(phi)).Plus(polys.Of(l.initial(kept)), -1)
				same := poly.Atom(kept).Plus(apart, 1)
				// If they are that far apart in one iteration, so they must be in the next.
				slope, rest, linear := polys.Of(l.next(phi)).Plus(polys.Of(l.next(kept)), -1).Split(phi)
				if gap := rest.Plus(same, slope.Const).Plus(apart, -1); linear && len(apart.Terms)+len(slope.Terms)+len(gap.Terms) == 0 && gap.Const == 0 {
					merged[phi] = same
					break
				}
			}
		}
	}
	for _, b := range f.Blocks {
		phis := slices.Clone(b.Phis())
		insertAt(b, len(phis), nil, func(b *ir.Builder) {
			for _, phi := range phis {
				if same, ok := merged[phi]; ok {
					phi.ReplaceWith(same.Build(b, phi.Type))
				}
			}
		})
	}
}
