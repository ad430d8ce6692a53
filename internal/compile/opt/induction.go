package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// rewriteInductions computes a loop's other induction variables from its
// counter, which is the only one whose bounds a proof can see.
//
//	for k, at := 0, x; k < n; k, at = k+1, at+w    =>    for k := 0; k < n; k++ { at := x + k*w }
func rewriteInductions(f *ir.Func) {
	for _, l := range edit.Loops(f) {
		hoistSums(l)
		polys := poly.Table{}
		c, ok := l.Counter(polys)
		if !ok || c.Step != 1 && c.Step != -1 {
			continue
		}
		phis, counter := slices.Clone(l.Header.Phis()), c.Phi
		// A range loop counts from -1, which hides that its elements are aligned.
		if c.Ahead == 1 && c.Step == 1 && l.Initial(c.Phi).Is(-1) {
			next := func(b *ir.Builder, x *ir.Value) *ir.Value { return b.Op(ir.OpAdd, x, b.Const(x.Type, 1)) }
			counter = edit.AddLoopVariable(l, next(&ir.Builder{Block: l.Preheader}, l.Initial(c.Phi)), next)
		}
		edit.InsertAfterPhis(l.Header, c.Phi.Pos, func(b *ir.Builder) {
			done := b.Op(ir.OpSub, c.Phi, l.Initial(c.Phi))
			if counter != c.Phi {
				done = b.Op(ir.OpSub, counter, l.Initial(counter))
			}
			for _, phi := range phis {
				if step, ok := l.Step(phi, polys); ok && phi != counter && phi.Type == done.Type {
					moved := b.Op(ir.OpMul, done, poly.Poly{}.Plus(step, c.Step).Build(b, phi.Type))
					phi.ReplaceWith(b.Op(ir.OpAdd, l.Initial(phi), moved))
				}
			}
		})
	}
	f.Sweep()
}

// hoistSums moves out limits such as n-1, so that they are seen to be fixed. Other
// ops stay for now, since proofs about them use the branches around them.
func hoistSums(l analysis.Loop) {
	for _, b := range l.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			edit.ResolveArgs(v)
			isSum := v.Op.IsRing() || v.Op == ir.OpSExt || v.Op == ir.OpZExt
			if !isSum || slices.ContainsFunc(v.Args, l.Defines) {
				return false
			}
			l.Preheader.Append(v)
			return true
		})
	}
}

// MergeInductions keeps one of each set of a loop's variables that stay a constant apart.
//
//	i = phi 0 i+1; j = phi 2 j+1    =>    i = phi 0 i+1; j = add i 2
func MergeInductions(f *ir.Func) {
	merged, polys := map[*ir.Value]poly.Poly{}, poly.Table{}
	for _, l := range edit.Loops(f) {
		phis := l.Header.Phis()
		for i, phi := range phis {
			for _, kept := range phis[:i] {
				if _, gone := merged[kept]; gone || kept.Type != phi.Type || !phi.Type.IsInt() {
					continue
				} else if same, ok := inTermsOf(l, phi, kept, polys); ok {
					merged[phi] = same
					break
				}
			}
		}
	}
	for _, b := range f.Blocks {
		phis := b.Phis()
		edit.InsertAfterPhis(b, nil, func(b *ir.Builder) {
			for _, phi := range phis {
				if same, ok := merged[phi]; ok {
					phi.ReplaceWith(same.Build(b, phi.Type))
				}
			}
		})
	}
}

// inTermsOf writes phi as kept plus a constant. If they are that far apart in one iteration, so they must be in the next.
func inTermsOf(l analysis.Loop, phi, kept *ir.Value, polys poly.Table) (poly.Poly, bool) {
	apart := polys.Of(l.Initial(phi)).Plus(polys.Of(l.Initial(kept)), -1)
	same := poly.Atom(kept).Plus(apart, 1)
	slope, rest, linear := polys.Of(l.Next(phi)).Plus(polys.Of(l.Next(kept)), -1).Split(phi)
	drift := rest.Plus(same, slope.Const).Plus(apart, -1)
	return same, linear && len(apart.Terms)+len(slope.Terms)+len(drift.Terms) == 0 && drift.Const == 0
}
