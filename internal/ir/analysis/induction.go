package analysis

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Step is what each iteration adds to an integer phi of the header, if that is invariant.
func (l Loop) Step(phi *ir.Value, polys poly.Table) (poly.Poly, bool) {
	if !phi.Type.IsInt() {
		return poly.Poly{}, false
	}
	step := polys.Of(l.Next(phi)).Plus(poly.Atom(phi), -1)
	return step, step.Count(l.Defines) == 0
}

// Recurrence writes p as first + iteration*step, where both are invariant.
func (l Loop) Recurrence(p poly.Poly, polys poly.Table) (first, step poly.Poly, ok bool) {
	first = p
	for _, phi := range l.Header.Phis() {
		slope, rest, linear := first.Split(phi)
		if linear && slope.Const == 0 && len(slope.Terms) == 0 {
			continue
		}
		stride, even := l.Step(phi, polys)
		start, fits := slope.Times(polys.Of(l.Initial(phi)))
		moved, alsoFits := slope.Times(stride)
		if !linear || !even || !fits || !alsoFits {
			return first, step, false
		}
		first, step = rest.Plus(start, 1), step.Plus(moved, 1)
	}
	return first, step, first.Count(l.Defines) == 0 && step.Count(l.Defines) == 0
}

// Counter is an induction variable with a constant step, which an exit compares with an invariant limit.
type Counter struct {
	Phi, Limit *ir.Value
	Step       int64
	Exit       *ir.Block
	// The loop goes on while Phi + Ahead, Op, Limit; or the other way round if Reversed.
	Ahead    int64
	Op       ir.Op
	Reversed bool
}

// Counter finds the loop's counter.
func (l Loop) Counter(polys poly.Table) (Counter, bool) {
	for _, exit := range l.Exits() {
		if c, ok := l.counterIn(exit.Args[0], exit, polys); ok {
			return c, true
		}
	}
	return Counter{}, false
}

// counterIn matches an exit's condition, or a part of it.
func (l Loop) counterIn(cond *ir.Value, exit *ir.Block, polys poly.Table) (Counter, bool) {
	if !cond.Op.IsComparison() || !cond.Args[0].Type.IsInt() || !l.OnEveryTrip(exit) {
		return Counter{}, false
	}
	op, sides := cond.Op, [2]*ir.Value(cond.Args)
	if l.ExitOf(exit) == 0 {
		op, sides[0], sides[1] = op.Opposite(), sides[1], sides[0]
	}
	for i, side := range sides {
		p, limit := polys.Of(side), sides[1-i]
		phi := p.Single()
		if phi == nil || phi.Op != ir.OpPhi || phi.Block != l.Header || l.Defines(limit) {
			continue
		}
		if step, ok := l.Step(phi, polys); ok && len(step.Terms) == 0 {
			by, ahead := ir.Canonical(phi.Type, step.Const), ir.Canonical(phi.Type, p.Const)
			return Counter{phi, limit, by, exit, ahead, op, i == 1}, true
		}
	}
	return Counter{}, false
}

// RisesToLimit reports whether the counter goes up in small steps while it is below its limit.
func (c Counter) RisesToLimit() bool {
	const maxStep = 1 << 16
	below := (c.Op == ir.OpLtS || c.Op == ir.OpLeS) && !c.Reversed
	return below && 0 < c.Step && c.Step <= maxStep && 0 <= c.Ahead && c.Ahead <= maxStep
}

// Iteration holds the values of the phis that are constant in one iteration of some loops.
type Iteration map[*ir.Value]int64

func (it Iteration) evaluate(v *ir.Value) (int64, bool) {
	const depth = 8
	return Evaluate(v, func(v *ir.Value) (int64, bool) {
		x, ok := it[v]
		return x, ok
	}, depth)
}

// with adds the loop's phis whose source follows from another iteration.
func (it Iteration) with(l Loop, from Iteration, source func(phi *ir.Value) *ir.Value) Iteration {
	all := Iteration{}
	maps.Copy(all, it)
	for _, phi := range l.Header.Phis() {
		if x, ok := from.evaluate(source(phi)); ok {
			all[phi] = x
		}
	}
	return all
}

// FirstIteration is the loop's first, within an iteration of the loops around it, which may be nil.
func (l Loop) FirstIteration(outer Iteration) Iteration { return outer.with(l, outer, l.Initial) }

// MaxTrips is the largest count that [Loop.TripCount] finds.
const MaxTrips = 64

// TripCount runs the loop's constant variables, and returns how often the back
// edge is taken before exit must leave. exit is nil if none is found.
func (l Loop) TripCount(outer Iteration) (trips int, exit *ir.Block) {
	exits := slices.DeleteFunc(l.Exits(), func(b *ir.Block) bool { return !l.OnEveryTrip(b) })
	for it := l.FirstIteration(outer); trips <= MaxTrips && len(it) > len(outer); trips++ {
		for _, b := range exits {
			if taken, ok := it.evaluate(b.Args[0]); ok && int(1-taken) == l.ExitOf(b) {
				return trips, b
			}
		}
		it = outer.with(l, it, l.Next)
	}
	return 0, nil
}

// TripsInGroup bounds the TripCount of a loop that starts at the item's place in a group of that size,
// as in for j := it.Local().Y; j < 32; j += 8. exit is nil for any other loop.
func (l Loop) TripsInGroup(size [3]int) (least, most int, exit *ir.Block) {
	const small = 1 << 20 // nothing wraps
	polys := poly.Table{}
	c, ok := l.Counter(polys)
	if !ok || !c.RisesToLimit() || !c.Limit.IsConst() || uint64(c.Limit.Imm) > small {
		return 0, 0, nil
	}
	start := polys.Of(l.Initial(c.Phi))
	lowest, highest := start.Const, start.Const
	for _, term := range start.Terms {
		id := Wide(term.Factors()[0])
		if id.Op == ir.OpSExt {
			id = id.Args[0]
		}
		if len(term.Factors()) > 1 || id.Op != ir.OpLocalID || uint64(term.Coef) > small {
			return 0, 0, nil
		}
		highest += term.Coef * int64(size[id.Imm]-1)
	}
	end := c.Limit.Imm - c.Ahead
	if c.Op == ir.OpLeS {
		end++
	}
	trips := func(from int64) int { return int(max(0, end-from+c.Step-1) / c.Step) }
	if uint64(lowest) > small || highest > small || trips(lowest) > MaxTrips {
		return 0, 0, nil
	}
	return trips(highest), trips(lowest), c.Exit
}
