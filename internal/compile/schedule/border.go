package schedule

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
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

// interior returns a copy of the kernel for the items inside its borders. If those
// account for none of its branches, it returns a plain copy and no borders.
//
//	if x > 0 { s += a[x-1] }    =>    s += a[x-1]
func interior(u *pass.Unit) (*ir.Func, []border) {
	if u.Typical == nil || u.ForGroups() {
		return u.Func.Clone(), nil
	}
	polys, decided := poly.Table{}, map[int32]bool{}
	var borders []border
	for v := range u.Func.Values {
		if e, holds, ok := borderOf(u, v, polys); ok {
			borders, decided[v.ID] = withBorder(borders, e), holds
		}
	}
	f := u.Func.Clone()
	if borders == nil {
		return f, nil
	}
	for v := range f.Values {
		if holds, ok := decided[v.ID]; ok {
			v.ReplaceWith(f.Bool(holds))
		}
	}
	opt.Simplify(f)
	if len(f.Blocks) >= len(u.Func.Blocks) {
		return u.Func.Clone(), nil
	}
	return f, borders
}

// borderOf returns the border that a comparison tests, and which way it goes inside.
func borderOf(u *pass.Unit, cond *ir.Value, polys poly.Table) (e border, holds, ok bool) {
	if !cond.Op.IsComparison() || !cond.Args[0].Type.IsInt() {
		return e, false, false
	}
	limit, limitFirst := analysis.FromParams(cond.Args[0], u.Typical)
	side := cond.Args[1]
	e.limit = cond.Args[0]
	if !limitFirst {
		e.limit, side = side, e.limit
		if limit, ok = analysis.FromParams(e.limit, u.Typical); !ok {
			return e, false, false
		}
	}
	e.index = polys.Of(side)
	low, high, ok := insideRange(u, e.index, side.Type)
	unsigned := cond.Op == ir.OpLtU || cond.Op == ir.OpLeU
	crosses := low <= limit && limit <= high || unsigned && min(low, limit) < 0
	if !ok || crosses {
		return e, false, false
	}
	e.limitFirst, holds = limit < low, limitFirst == (limit < low)
	e.op = cond.Op
	switch {
	case cond.Op == ir.OpEq || cond.Op == ir.OpNe:
		e.op, holds = ir.OpLtS, cond.Op == ir.OpNe
	case !holds:
		e.op = cond.Op.Opposite()
	}
	return e, holds, true
}

// insideRange bounds an index over a typical launch, less a sixteenth of the range on each side.
// ok is false unless the index depends on the item, linearly, and otherwise only on parameters.
func insideRange(u *pass.Unit, index poly.Poly, t ir.Type) (low, high int64, ok bool) {
	isItem := func(v *ir.Value) bool { return v.Op == ir.OpGlobalID }
	for _, term := range index.Terms {
		if i := slices.IndexFunc(term.Factors(), isItem); i >= 0 && slices.ContainsFunc(term.Factors()[i+1:], isItem) {
			return 0, 0, false
		}
	}
	low, high, ok = math.MaxInt64, math.MinInt64, index.Count(isItem) > 0
	for corner := 0; ok && corner < 1<<u.Dims(); corner++ {
		x := ir.Canonical(t, index.Value(func(v *ir.Value) int64 {
			if !isItem(v) {
				x, known := analysis.FromParams(v, u.Typical)
				ok = ok && known
				return x
			}
			count := u.Typical[launch.InputCount+v.Imm]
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
		ahead := e.index.Const - old.index.Const
		near := old.index.SameTerms(e.index) && -maxSpread < ahead && ahead < maxSpread
		if near && old.borderKind == e.borderKind {
			old.index.Const += min(ahead, 0)
			old.spread = max(old.spread, ahead+e.spread) - min(ahead, 0)
			return borders
		}
	}
	return append(borders, e)
}

// insideBorders appends the test that all of a thread's items are inside the borders.
func insideBorders(u *pass.Unit, b *ir.Builder, borders []border) *ir.Value {
	for d, count := range u.PerThread {
		first := borders
		borders = nil
		for _, e := range first {
			slope := analysis.Stride(e.index, d)
			for item := range int64(count) {
				moved := e.index.Plus(slope, item*itemStep(u, d))
				borders = withBorder(borders, border{e.borderKind, moved, e.spread})
			}
		}
	}
	inside := u.Func.Bool(true)
	for _, e := range borders {
		t, limit := e.limit.Type, edit.CopyExpression(b, e.limit, nil)
		low := e.index.BuildWith(b, t, func(v *ir.Value) *ir.Value { return edit.CopyExpression(b, v, nil) })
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
