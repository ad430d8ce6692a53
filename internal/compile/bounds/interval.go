package bounds

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
)

// interval holds the canonical, so signed, values from lo to hi. An empty one
// belongs to code that does not run. A pointer is 0 if nil, and otherwise 1.
type interval struct{ lo, hi int64 }

var empty = interval{1, 0}

func exactly(x int64) interval { return interval{x, x} }

func full(t ir.Type) interval {
	switch t {
	case ir.Bool, ir.Ptr:
		return interval{0, 1}
	case ir.I32:
		return interval{math.MinInt32, math.MaxInt32}
	}
	return interval{math.MinInt64, math.MaxInt64}
}

func (x interval) isEmpty() bool          { return x.lo > x.hi }
func (x interval) within(y interval) bool { return x.isEmpty() || y.lo <= x.lo && x.hi <= y.hi }

func (x interval) meet(y interval) interval { return interval{max(x.lo, y.lo), min(x.hi, y.hi)} }

func (x interval) hull(y interval) interval {
	if x.isEmpty() {
		return y
	}
	if y.isEmpty() {
		return x
	}
	return interval{min(x.lo, y.lo), max(x.hi, y.hi)}
}

// rangeOfValue holds a value with these canonical bits.
func rangeOfValue(t ir.Type, bits int64) interval {
	if t.IsFloat() {
		return floatRange(t, bits)
	}
	if t == ir.Ptr {
		return truth(bits != 0, bits == 0)
	}
	return exactly(bits)
}

// truth is the interval of a condition.
func truth(always, never bool) interval {
	if always {
		return exactly(1)
	}
	if never {
		return exactly(0)
	}
	return full(ir.Bool)
}

// corners applies an op that is monotonic in each operand. Where it may wrap, the result is the whole type.
func corners(t ir.Type, x, y interval, op func(a, b int64) (int64, bool)) (result interval, exact bool) {
	result = empty
	for _, pair := range [4][2]int64{{x.lo, y.lo}, {x.lo, y.hi}, {x.hi, y.lo}, {x.hi, y.hi}} {
		r, ok := op(pair[0], pair[1])
		if !ok || ir.Canonical(t, r) != r {
			return full(t), false
		}
		result = result.hull(exactly(r))
	}
	return result, true
}

func add(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }
func sub(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }
func div(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 }
func shr(a, b int64) (int64, bool) { return a >> b, true }
func shl(a, b int64) (int64, bool) { return a << b, a<<b>>b == a }

func mul(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return a * b, int64(hi)-a>>63&b-b>>63&a == int64(lo)>>63
}

// Steps that are not IR ops.
const (
	opHull      = ir.NumOps + iota
	opMeet      // (x, y)
	opBelow     // (x, y, gap): x, given that x + gap <= y
	opAbove     // (x, y, gap): x, given that x >= y + gap
	opBelowU    // as opBelow, unsigned
	opAboveU    // as opAbove, unsigned
	opExcept    // (x, y): x, given that x != y
	opGap       // (x, y, gap): y - x, given that x + gap <= y
	opUpward    // (initial): the guess that a loop's variable never falls below its start
	opDownward  // (initial): that it never rises above it
	opOnGrid    // (x, initial, stride): x, given that it is a whole number of strides from its start
	opStride    // (variable, step): the step, if the variable is known not to wrap
	opInductive // (initial, guess, next): the variable's values if the guess holds on the way back
)

// headroom keeps a guess away from the ends of the type, so that a step does not wrap.
func headroom(t ir.Type) interval {
	if t == ir.I32 {
		return interval{math.MinInt32 + 1<<16, math.MaxInt32 - 1<<16}
	}
	return interval{-1 << 61, 1 << 61}
}

// apply computes a step with a result of type t.
func apply(op ir.Op, t ir.Type, x, y, z interval) interval {
	switch op {
	case opHull:
		return x.hull(y)
	case opInductive:
		if x.within(y) && z.within(y) {
			return x.hull(z)
		}
		return full(t)
	case ir.OpSelect:
		if x.lo > 0 {
			return y
		}
		if x.hi < 1 {
			return z
		}
		return y.hull(z)
	}
	if x.isEmpty() || y.isEmpty() || z.isEmpty() {
		return empty
	}
	switch {
	case op == opOnGrid:
		return onGrid(t, x, y, z)
	case op == opStride:
		if _, exact := corners(t, x, y, add); exact && x.within(headroom(t)) {
			return y
		}
		return exactly(1)
	case op >= ir.NumOps:
		return refine(op, t, x, y, z.lo)
	case isMonotonic(op):
		return floatArithmetic(op, t, [3]interval{x, y, z})
	case op.IsComparison():
		return compare(op, x, y, z)
	}
	return arithmetic(op, t, x, y)
}

func onGrid(t ir.Type, x, initial, stride interval) interval {
	fixed := initial.lo == initial.hi && stride.lo == stride.hi && stride.lo != 0
	if !fixed || !x.hull(initial).hull(stride).within(headroom(t)) {
		return x
	}
	s := max(stride.lo, -stride.lo)
	past := func(n int64) int64 { return (n%s + s) % s }
	return interval{x.lo + past(initial.lo-x.lo), x.hi - past(x.hi-initial.lo)}
}

func refine(op ir.Op, t ir.Type, x, y interval, gap int64) interval {
	isAbove := op == opAbove || op == opAboveU && x.lo >= 0 && y.lo >= 0 // as signed numbers
	switch {
	case op == opMeet:
		return x.meet(y)
	case op == opBelow && y.hi > math.MinInt64:
		x.hi = min(x.hi, y.hi-gap)
	case op == opBelowU && y.lo >= 0:
		return x.meet(interval{0, y.hi - gap})
	case isAbove && y.lo < math.MaxInt64:
		x.lo = max(x.lo, y.lo+gap)
	case op == opExcept && y.lo == y.hi && x == y:
		return empty
	case op == opExcept && y == exactly(x.lo):
		x.lo++
	case op == opExcept && y == exactly(x.hi):
		x.hi--
	case op == opGap:
		if difference, exact := corners(t, y, x, sub); exact {
			return difference.meet(interval{gap, math.MaxInt64})
		}
		return full(t)
	case op == opUpward:
		return interval{x.lo, max(x.hi, headroom(t).hi)}
	case op == opDownward:
		return interval{min(x.lo, headroom(t).lo), x.hi}
	}
	return x
}

// compare is also given the wrapped y - x, which may be known better than either.
func compare(op ir.Op, x, y, difference interval) interval {
	natural := x.lo >= 0 && y.lo >= 0
	if !natural {
		difference = full(ir.I64)
	}
	switch op {
	case ir.OpEq, ir.OpNe:
		same, differ := x == y && x.lo == x.hi, x.meet(y).isEmpty() || difference.lo > 0 || difference.hi < 0
		if op == ir.OpNe {
			return truth(differ, same)
		}
		return truth(same, differ)
	case ir.OpLtU, ir.OpLeU:
		if !natural {
			return full(ir.Bool)
		}
	}
	if op == ir.OpLtS || op == ir.OpLtU {
		return truth(x.hi < y.lo || difference.lo > 0, x.lo >= y.hi || difference.hi <= 0)
	}
	return truth(x.hi <= y.lo || difference.lo >= 0, x.lo > y.hi || difference.hi < 0)
}

func arithmetic(op ir.Op, t ir.Type, x, y interval) interval {
	each := func(f func(a, b int64) (int64, bool)) interval {
		result, _ := corners(t, x, y, f)
		return result
	}
	natural, isCount := x.lo >= 0 && y.lo >= 0, y.within(interval{0, t.Bits() - 1})
	switch {
	case t == ir.Bool && op == ir.OpAnd:
		return interval{x.lo & y.lo, x.hi & y.hi}
	case t == ir.Bool && op == ir.OpOr:
		return interval{x.lo | y.lo, x.hi | y.hi}
	case x.lo == x.hi && y.lo == y.hi && !op.IsConversion():
		if result, exact := ir.Eval(op, t, t, x.lo, y.lo, 0); exact {
			return exactly(result)
		}
	case op == ir.OpAdd:
		return each(add)
	case op == ir.OpSub:
		return each(sub)
	case op == ir.OpMul:
		return each(mul)
	case (op == ir.OpDivS || op == ir.OpDivU && natural) && y.lo > 0:
		return each(div)
	case (op == ir.OpRemS || op == ir.OpRemU && natural) && y.lo > 0:
		return interval{max(min(x.lo, 0), 1-y.hi), min(max(x.hi, 0), y.hi-1)}
	case op == ir.OpRemU && y.lo > 0:
		return interval{0, y.hi - 1}
	case op == ir.OpAnd && natural:
		return interval{0, min(x.hi, y.hi)}
	case op == ir.OpAnd && x.lo >= 0:
		return interval{0, x.hi}
	case op == ir.OpAnd && y.lo >= 0:
		return interval{0, y.hi}
	case (op == ir.OpOr || op == ir.OpXor) && natural:
		return interval{0, int64(uint64(1)<<bits.Len64(uint64(x.hi|y.hi)) - 1)}
	case op == ir.OpShl && isCount:
		return each(shl)
	case (op == ir.OpShrS || op == ir.OpShrU && natural) && isCount:
		return each(shr)
	case op == ir.OpShrU && isCount && y.lo > 0:
		return interval{0, int64(ir.Unsigned(t, -1) >> y.lo)}
	case op == ir.OpMinS, op == ir.OpMinU && natural:
		return interval{min(x.lo, y.lo), min(x.hi, y.hi)}
	case op == ir.OpMinU && y.lo >= 0:
		return interval{0, y.hi}
	case op == ir.OpMaxS, op == ir.OpMaxU && natural:
		return interval{max(x.lo, y.lo), max(x.hi, y.hi)}
	case op == ir.OpZExt && x.lo < 0:
		return interval{0, math.MaxUint32}
	case op == ir.OpSExt8 && !x.within(cellRange(ir.CellS8)):
		return cellRange(ir.CellS8)
	case op == ir.OpSExt16 && !x.within(cellRange(ir.CellS16)):
		return cellRange(ir.CellS16)
	case op.IsConversion() && x.within(full(t)):
		return x
	}
	return full(t)
}

func cellRange(cell ir.Cell) interval {
	switch cell {
	case ir.CellS8, ir.CellS16:
		half := int64(1) << (8*cell.Size() - 1)
		return interval{-half, half - 1}
	case ir.CellU8, ir.CellU16:
		return interval{0, cell.Extend(-1)}
	}
	return full(cell.Type())
}
