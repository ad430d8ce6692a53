package analysis

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Work estimates how many instructions a function runs if it takes every branch, and every loop to its bound.
type Work struct {
	cost  int // of the blocks in no inner loop
	loops []loopWork
}

type loopWork struct {
	Work
	from, to *ir.Value // of its counter, or nil
	step     float64
}

// WorkOf analyses a function, given all its loops.
func WorkOf(f *ir.Func, loops []Loop) *Work {
	// A loop goes by its header, and the function by nil.
	costs, inner := map[*ir.Block]int{nil: BlockCost(f.Blocks...)}, map[*ir.Block][]Loop{}
	for _, l := range loops {
		var outer *ir.Block
		if l.Parent != nil {
			outer = l.Parent.Header
		}
		cost := BlockCost(l.Blocks...)
		costs[l.Header] += cost
		costs[outer] -= cost
		inner[outer] = append(inner[outer], l)
	}
	polys := poly.Table{}
	var describe func(*ir.Block) Work
	describe = func(outer *ir.Block) Work {
		w := Work{cost: costs[outer] + 1}
		for _, l := range inner[outer] {
			loop := loopWork{Work: describe(l.Header)}
			if c, ok := l.bound(polys); ok {
				loop.from, loop.to, loop.step = l.Initial(c.Phi), c.Limit, math.Abs(float64(c.Step))
			}
			w.loops = append(w.loops, loop)
		}
		return w
	}
	return new(describe(nil))
}

// bound is [Loop.Counter], but also finds a counter that is only one of an exit's reasons to leave.
func (l Loop) bound(polys poly.Table) (Counter, bool) {
	const mostReasons = 16
	for _, exit := range l.Exits() {
		joins, reasons := [...]ir.Op{ir.OpOr, ir.OpAnd}[l.ExitOf(exit)], []*ir.Value{exit.Args[0]}
		for i := 0; i < min(len(reasons), mostReasons); i++ {
			if reasons[i].Op == joins {
				reasons = append(reasons, reasons[i].Args...)
			} else if c, ok := l.counterIn(reasons[i], exit, polys); ok && c.Step != 0 {
				return c, true
			}
		}
	}
	return Counter{}, false
}

// Instructions is the estimate for values of the parameters. A loop whose
// bound they do not tell takes guess turns, and each such loop inside it 2.
func (w *Work) Instructions(params []int64, guess float64) float64 {
	total := float64(w.cost)
	for i := range w.loops {
		l, turns, innerGuess := &w.loops[i], guess, 2.0
		if l.to != nil {
			from, fromKnown := FromParams(l.from, params)
			to, toKnown := FromParams(l.to, params)
			// A start that varies, as in a triangle, mostly lies between 0 and the limit.
			if fromKnown && toKnown || toKnown && to > 0 {
				turns, innerGuess = math.Abs(float64(to)-float64(from))/l.step, guess
			}
		}
		total += turns * l.Instructions(params, innerGuess)
	}
	return total
}
