package opt

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// A border is a test of an item's place that goes one way for all but the items
// near the edge of the range, such as x > 0 or x+k < n. A thread whose items are
// all inside can run code with no such branches, in which they share their loads.
type border struct {
	borderKind
	index  poly.Poly // the side that moves with the item
	spread int64     // the test also holds for the index plus anything up to this
}

type borderKind struct {
	op         ir.Op // an ordering that holds inside
	limit      *ir.Value
	limitFirst bool
}

// maxSpread keeps the sum of an index and a spread from wrapping twice.
const maxSpread = 1 << 20

// interior returns a copy of the kernel for the items inside its borders. It
// returns no borders if they account for none of its branches.
func (l *lowering) interior() (*ir.Func, []border) {
	if l.Typical == nil || l.Dims == 0 {
		return nil, nil
	}
	polys, decided := poly.Table{}, map[int32]bool{}
	var borders []border
	for v := range l.f.Values {
		if e, holds, ok := l.borderOf(v, polys); ok {
			borders, decided[v.ID] = withBorder(borders, e), holds
		}
	}
	if borders == nil {
		return nil, nil
	}
	f := l.f.Clone()
	for v := range f.Values {
		if holds, ok := decided[v.ID]; ok {
			v.ReplaceWith(f.Bool(holds))
		}
	}
	if Simplify(f); len(f.Blocks) >= len(l.f.Blocks) {
		return nil, nil
	}
	return f, borders
}

// borderOf returns the border that a comparison tests, and which way it goes inside.
func (l *lowering) borderOf(cond *ir.Value, polys poly.Table) (e border, holds, ok bool) {
	if !cond.Op.IsComparison() || !cond.Args[0].Type.IsInt() {
		return e, false, false
	}
	limit, limitFirst := l.typical(cond.Args[0])
	side := cond.Args[1]
	if e.limit = cond.Args[0]; !limitFirst {
		e.limit, side = side, e.limit
		if limit, ok = l.typical(e.limit); !ok {
			return e, false, false
		}
	}
	e.index = polys.Of(side)
	low, high, ok := l.insideRange(e.index, side.Type)
	unsigned := cond.Op == ir.OpLtU || cond.Op == ir.OpLeU
	if !ok || low <= limit && limit <= high || unsigned && min(low, limit) < 0 {
		return e, false, false
	}
	e.limitFirst, holds = limit < low, limitFirst == (limit < low)
	switch e.op = cond.Op; {
	case cond.Op == ir.OpEq || cond.Op == ir.OpNe:
		e.op, holds = ir.OpLtS, cond.Op == ir.OpNe
	case !holds:
		e.op = cond.Op.Opposite()
	}
	return e, holds, true
}

// typical computes a value from the parameters of a typical launch, if it depends on nothing else.
func (l *lowering) typical(v *ir.Value) (int64, bool) {
	const depth = 6
	return evaluate(v, func(v *ir.Value) (int64, bool) {
		if v.Op != ir.OpParam || int(v.Imm) >= len(l.Typical) {
			return 0, false
		}
		return l.Typical[v.Imm], true
	}, depth)
}

// insideRange bounds an index over a typical launch, less a sixteenth of the range on each side.
// ok is false unless the index depends on the item, linearly, and otherwise only on parameters.
func (l *lowering) insideRange(index poly.Poly, t ir.Type) (low, high int64, ok bool) {
	isItem := func(v *ir.Value) bool { return v.Op == ir.OpGlobalID }
	for _, term := range index.Terms {
		if i := slices.IndexFunc(term.Factors(), isItem); i >= 0 && slices.ContainsFunc(term.Factors()[i+1:], isItem) {
			return 0, 0, false
		}
	}
	low, high, ok = math.MaxInt64, math.MinInt64, index.Count(isItem) > 0
	for corner := 0; ok && corner < 1<<l.Dims; corner++ {
		x := ir.Canonical(t, index.Value(func(v *ir.Value) int64 {
			if !isItem(v) {
				x, known := l.typical(v)
				ok = ok && known
				return x
			}
			count := l.Typical[InputCount+v.Imm]
			if corner>>v.Imm&1 == 0 {
				return count / 16
			}
			return count - 1 - count/16
		}))
		low, high = min(low, x), max(high, x)
	}
	return low, high, ok
}

// withBorder adds a border to a list, or widens one that differs by a constant.
func withBorder(borders []border, e border) []border {
	for i := range borders {
		old := &borders[i]
		if ahead := e.index.Const - old.index.Const; old.borderKind == e.borderKind && old.index.SameTerms(e.index) && -maxSpread < ahead && ahead < maxSpread {
			old.index.Const += min(ahead, 0)
			old.spread = max(old.spread, ahead+e.spread) - min(ahead, 0)
			return borders
		}
	}
	return append(borders, e)
}

// insideBorders appends the test that all of a thread's items are inside the borders.
func (l *lowering) insideBorders(b *ir.Builder, borders []border) *ir.Value {
	for d, count := range l.PerThread {
		first := borders
		borders = nil
		for _, e := range first {
			slope := slopeOf(e.index, d)
			for item := range int64(count) {
				borders = withBorder(borders, border{e.borderKind, e.index.Plus(slope, item*l.itemStep(d)), e.spread})
			}
		}
	}
	inside := l.f.Bool(true)
	for _, e := range borders {
		t, limit := e.limit.Type, copyInto(b, e.limit)
		low := e.index.BuildWith(b, t, func(v *ir.Value) *ir.Value { return copyInto(b, v) })
		high, noWrap := b.Op(ir.OpAdd, low, b.Const(t, e.spread)), ir.OpLeS
		if e.op == ir.OpLtU || e.op == ir.OpLeU {
			noWrap = ir.OpLeU
		}
		nearest := b.Op(e.op, high, limit)
		if e.limitFirst {
			nearest = b.Op(e.op, limit, low)
		}
		inside = b.Op(ir.OpAnd, inside, b.Op(ir.OpAnd, nearest, b.Op(noWrap, low, high)))
	}
	return inside
}

// slopeOf is how far a linear index moves from one item to the next in a dimension.
func slopeOf(index poly.Poly, dim int) (slope poly.Poly) {
	for _, term := range index.Terms {
		if i := slices.IndexFunc(term.Factors(), func(v *ir.Value) bool { return isIndex(v, dim) }); i >= 0 {
			part, _, _ := poly.Poly{Terms: []poly.Term{term}}.Split(term.Factors()[i])
			slope = slope.Plus(part, 1)
		}
	}
	return slope
}
