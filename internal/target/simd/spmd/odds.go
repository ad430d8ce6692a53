package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Guesses at how often code runs, beside the code that leads to it.
const (
	EdgeOdds    = 0.1  // for a row's last items, and for lanes that break an assumption
	extremeOdds = 1e-3 // for a float beyond a huge bound, as in the slow path of Sin
	ColdOdds    = 1e-6
)

// Odds guesses how likely b is to run in a turn of the loops around it.
func (p *Program) Odds(b *ir.Block) float64 { return p.odds[b.ID] }

// guessOdds takes the blocks that start the code for edges.
func (p *Program) guessOdds(edges []*ir.Block) {
	p.odds = make([]float64, len(p.nodes))
	for _, b := range p.Order {
		odds := 1.0
		if parent := p.nodes[b.ID].parent; parent != nil {
			odds = p.odds[parent.ID]
		}
		switch {
		case p.Cold(b):
			odds = ColdOdds
		case slices.Contains(edges, b):
			odds *= EdgeOdds
		case len(b.Preds) == 1 && p.Flow.LoopOf(b) == p.Flow.LoopOf(b.Preds[0]) && takesExtremes(b.Preds[0], b):
			odds *= extremeOdds
		}
		p.odds[b.ID] = odds
	}
}

// takesExtremes reports whether from branches to b when a float's magnitude is above a huge constant.
func takesExtremes(from, b *ir.Block) bool {
	const huge = 1 << 15
	if from.Exit != ir.ExitBranch || from.Args[0].Op != ir.OpFLt && from.Args[0].Op != ir.OpFLe {
		return false
	}
	bound, x := from.Args[0].Args[0], from.Args[0].Args[1]
	if b == from.Succs[1] {
		bound, x = x, bound
	}
	return x.Op == ir.OpFAbs && bound.IsConst() && bound.Float() >= huge
}
