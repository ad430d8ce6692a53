package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// stepPointers gives an innermost loop a pointer that it steps, for each
// address that moves evenly and that every iteration computes.
func (l *lowering) stepPointers() {
	const maxPointers = 12
	if l.Target.Lanes { // its lanes need the index, to see that they are adjacent
		return
	}
	for _, loop := range loopsOf(l.f) {
		if len(loop.Inner) > 0 {
			continue
		}
		polys := poly.Table{}
		var walks []*walk
		for _, v := range loop.steadyAddresses() {
			first, step, ok := loop.progression(polys.Of(v.Args[1]), polys)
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
func (l loop) steadyAddresses() (addresses []*ir.Value) {
	for v := range l.values {
		if !v.Op.IsMemory() || v.Access.Space != ir.SpaceGlobal || !l.flow.Dominates(v.Block, l.latch) {
			continue
		}
		index, _ := constantAddress(v.Args[0])
		if index.Op == ir.OpIndex && !l.varies(index.Args[0]) && l.varies(index.Args[1]) && !slices.Contains(addresses, index) {
			addresses = append(addresses, index)
		}
	}
	return addresses
}

// progression writes p as first + iteration*step.
func (l loop) progression(p poly.Poly, polys poly.Table) (first, step poly.Poly, ok bool) {
	first = p
	for _, phi := range l.Header.Phis() {
		slope, rest, linear := first.Split(phi)
		if linear && slope.Const == 0 && len(slope.Terms) == 0 {
			continue
		}
		stride, even := l.stepOf(phi, polys)
		start, fits := slope.Times(polys.Of(l.initial(phi)))
		moved, alsoFits := slope.Times(stride)
		if !linear || !even || !fits || !alsoFits {
			return first, step, false
		}
		first, step = rest.Plus(start, 1), step.Plus(moved, 1)
	}
	return first, step, first.Count(l.varies) == 0 && step.Count(l.varies) == 0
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
	return lead.Args[0] == v.Args[0] && lead.Imm == v.Imm && lead.Args[1].Type == v.Args[1].Type && step.SameTerms(w.step) && step.Const == w.step.Const &&
		first.Plus(w.first, -1).Count(func(v *ir.Value) bool { return !isParam(v) }) == 0
}

func isParam(v *ir.Value) bool {
	return v.Op == ir.OpParam || v.Op == ir.OpNarrow && v.Args[0].Op == ir.OpParam
}

func (w *walk) rewrite(l loop) {
	lead := w.addresses[0]
	before, t, stride := &ir.Builder{Block: l.preheader, Pos: lead.Pos}, lead.Args[1].Type, lead.Imm
	pointer := l.addPhi(before.Index(lead.Args[0], w.first.Build(before, t), stride))
	l.setNext(pointer, (&ir.Builder{Block: l.latch, Pos: lead.Pos}).Index(pointer, w.step.Build(before, t), stride))
	for i, v := range w.addresses {
		v.Args = []*ir.Value{pointer, w.firsts[i].Plus(w.first, -1).Build(before, t)}
	}
}
