package bounds

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// guess is an induction hypothesis about a loop's variable.
type guess struct {
	outer *guess
	loop  *ir.Loop
	phi   *ir.Value
	step  int32
}

// forbids reports whether the fact is a check in a loop whose back edge is being followed.
// A schedule may start later iterations before the earlier ones have passed their checks.
func (g *guess) forbids(f *fact) bool {
	return f.isCheck && g != nil && (g.loop.Contains(f.block) || g.outer.forbids(f))
}

func (a *analysis) phiRange(phi *ir.Value, g *guess) int32 {
	depth := 0
	for h := g; h != nil; h, depth = h.outer, depth+1 {
		if h.phi == phi {
			return h.step
		}
	}
	b := phi.Block
	incoming := func(back bool, g *guess) int32 {
		n := a.constant(empty)
		for i, pred := range b.Preds {
			if a.flow.Dominates(b, pred) == back {
				n = a.step(opHull, phi.Type, n, a.rangeOf(phi.Args[i], a.onEdge(pred, b), g))
			}
		}
		return n
	}
	loop := a.flow.LoopOf(b)
	if loop == nil || loop.Header != b {
		return incoming(false, g)
	}
	n := a.constant(full(phi.Type))
	if !phi.Type.IsInt() || depth >= maxGuesses {
		return n
	}
	initial := incoming(false, g)
	for _, hypothesis := range a.hypotheses(phi, initial) {
		next := incoming(true, &guess{g, loop, phi, hypothesis})
		n = a.step(opMeet, phi.Type, n, a.step(opInductive, phi.Type, initial, hypothesis, next))
	}
	return n
}

// hypotheses lists the ranges that a loop's variable might stay in.
func (a *analysis) hypotheses(phi *ir.Value, initial int32) []int32 {
	up, down := a.step(opUpward, phi.Type, initial), a.step(opDownward, phi.Type, initial)
	for _, arg := range phi.Args {
		if p := a.polys.Of(arg); p.Single() == phi && p.Const > 0 {
			return []int32{up}
		} else if p.Single() == phi && p.Const < 0 {
			return []int32{down}
		}
	}
	return []int32{up, down, a.constant(natural64.meet(headroom(phi.Type)))}
}

// strided narrows n, the range of a loop's variable, to the values that its steps can reach.
func (a *analysis) strided(n int32, phi *ir.Value, at *fact, g *guess) int32 {
	for i, next := range phi.Args {
		if len(phi.Args) != 2 || next.Op != ir.OpAdd || !a.flow.Dominates(phi.Block, phi.Block.Preds[i]) {
			continue
		}
		j := slices.Index(next.Args, phi)
		if j < 0 || g != nil {
			continue
		}
		initial, step, whole := phi.Args[1-i], next.Args[1-j], n
		if a.varies(step) || a.varies(initial) || step.Is(1) || step.Is(-1) {
			continue
		}
		if at != nil {
			whole = a.rangeOf(phi, nil, nil)
		}
		start := a.rangeOf(initial, nil, nil)
		return a.step(opOnGrid, phi.Type, n, start, a.step(opStride, phi.Type, whole, a.rangeOf(step, nil, nil)))
	}
	return n
}

// grainOf is a power of two that divides a product or a loop's variable, even if that wraps. With it,
// k < n gives k+3 < n in "for k := 4*lane; k < n; k += 4*lanes", for an n that is a multiple of 4.
func (a *analysis) grainOf(v *ir.Value) int64 {
	const coarsest = 1 << 16
	if !v.Type.IsInt() || v.Op != ir.OpPhi && v.Op != ir.OpMul {
		return 1
	}
	sources, bits := []*ir.Value{v}, int64(coarsest)
	if v.Op == ir.OpPhi {
		sources = v.Args
	}
	for _, source := range sources {
		p := a.polys.Of(source)
		bits |= p.Const
		for _, term := range p.Terms {
			if v.Op != ir.OpPhi || !slices.Contains(term.Factors(), v) { // by induction
				bits |= term.Coef
			}
		}
	}
	return bits & -bits
}
