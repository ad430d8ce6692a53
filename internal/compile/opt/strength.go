package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// ReduceStrength gives an innermost loop a pointer that it steps, for each
// address that moves evenly and that every iteration computes.
//
//	loop { load (index a (k*n + i)) }    =>    p = index a i; loop { load p; p = index p n }
func ReduceStrength(f *ir.Func) {
	const maxPointers = 12
	for _, loop := range edit.Loops(f) {
		if len(loop.Inner) > 0 {
			continue
		}
		polys := poly.Table{}
		var walks []*walk
		for _, v := range steadyAddresses(loop) {
			first, step, ok := loop.Recurrence(polys.Of(v.Args[1]), polys)
			if !ok {
				continue
			}
			i := slices.IndexFunc(walks, func(w *walk) bool { return w.leads(v, first, step) })
			if i < 0 {
				i, walks = len(walks), append(walks, &walk{first: first, step: step})
			}
			walks[i].addresses, walks[i].firsts = append(walks[i].addresses, v), append(walks[i].firsts, first)
		}
		if len(walks) <= maxPointers {
			for _, w := range walks {
				w.rewrite(loop)
			}
		}
	}
}

// steadyAddresses lists the indexes into fixed global arrays that every iteration uses.
// That they are used is what keeps an I32 index from wrapping.
func steadyAddresses(l analysis.Loop) (addresses []*ir.Value) {
	for v := range l.Values {
		if !v.Op.IsMemory() || v.Access.Space != ir.SpaceGlobal || !l.OnEveryTrip(v.Block) {
			continue
		}
		index, _ := analysis.ConstantAddress(v.Args[0])
		moves := index.Op == ir.OpIndex && !l.Defines(index.Args[0]) && l.Defines(index.Args[1])
		if moves && !slices.Contains(addresses, index) {
			addresses = append(addresses, index)
		}
	}
	return addresses
}

// walk is the addresses that follow one pointer.
type walk struct {
	first, step poly.Poly
	addresses   []*ir.Value
	firsts      []poly.Poly
}

// leads reports whether v stays a distance from the walk that is the same for all
// items. One multiply-add then finds it, and it needs no registers of its own.
func (w *walk) leads(v *ir.Value, first, step poly.Poly) bool {
	lead := w.addresses[0]
	sameArray := lead.Args[0] == v.Args[0] && lead.Imm == v.Imm && lead.Args[1].Type == v.Args[1].Type
	sameStep := step.SameTerms(w.step) && step.Const == w.step.Const
	computed := func(v *ir.Value) bool { return analysis.Wide(v).Op != ir.OpParam }
	return sameArray && sameStep && first.Plus(w.first, -1).Count(computed) == 0
}

func (w *walk) rewrite(l analysis.Loop) {
	lead := w.addresses[0]
	before, t, stride := &ir.Builder{Block: l.Preheader, Pos: lead.Pos}, lead.Args[1].Type, lead.Imm
	start := before.Index(lead.Args[0], w.first.Build(before, t), stride)
	pointer := edit.AddLoopVariable(l, start, func(b *ir.Builder, pointer *ir.Value) *ir.Value {
		b.Pos = lead.Pos
		return b.Index(pointer, w.step.Build(before, t), stride)
	})
	for i, v := range w.addresses {
		v.Args = []*ir.Value{pointer, w.firsts[i].Plus(w.first, -1).Build(before, t)}
	}
}
