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
		j, initial, whole := slices.Index(next.Args, phi), phi.Args[1-i], n
		if j < 0 || a.varies(next.Args[1-j]) || a.varies(initial) || next.Args[1-j].Is(1) || next.Args[1-j].Is(-1) || g != nil {
			continue
		}
		if at != nil {
			whole = a.rangeOf(phi, nil, nil)
		}
		return a.step(opOnGrid, phi.Type, n, a.rangeOf(initial, nil, nil), a.step(opStride, phi.Type, whole, a.rangeOf(next.Args[1-j], nil, nil)))
	}
	return n
}
