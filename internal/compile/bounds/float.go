package bounds

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// The interval of a float holds the ranks of its least and greatest value. Only
// finite values have one; for any other, nothing is known. Rounding never changes
// the order of two results, so the ends of an interval give the ends of the next.

// rank orders float64 values as integers, with both zeros at 0.
func rank(x float64) int64 {
	if x < 0 {
		return -int64(math.Float64bits(-x))
	}
	return int64(math.Float64bits(math.Abs(x)))
}

func floatAt(rank int64) float64 {
	return math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
}

var finite = interval{rank(-math.MaxFloat64), rank(math.MaxFloat64)}

// floatRange holds the float with these bits, and zero if FastMath may flush it.
func floatRange(t ir.Type, bits int64) interval {
	const smallestNormal32 = 0x1p-126
	x := ir.ToFloat(t, bits)
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return full(t)
	case math.Abs(x) < smallestNormal32:
		return exactly(rank(x)).hull(exactly(0))
	}
	return exactly(rank(x))
}

// isMonotonic reports whether op, on or to floats, has its extremes where its operands do.
func isMonotonic(op ir.Op) bool {
	switch op {
	case ir.OpSToF, ir.OpFToS, ir.OpFConv, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFMA, ir.OpFNeg,
		ir.OpFMin, ir.OpFMax, ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRoundEven, ir.OpRounded:
		return true
	}
	return false
}

// floatArithmetic applies such an op, with a result of type t.
func floatArithmetic(op ir.Op, t ir.Type, operands [3]interval) interval {
	from := t
	switch {
	case op == ir.OpSToF:
		from = ir.I64
	case op == ir.OpFToS || op == ir.OpFConv:
		from = ir.F64 // which holds every float32
	case op == ir.OpFDiv && exactly(0).within(operands[1]):
		return full(t)
	}
	result := empty
	for corner := range 1 << len(operands) {
		var x [3]int64
		for i, operand := range operands {
			x[i] = [2]int64{operand.lo, operand.hi}[corner>>i&1]
			if from.IsFloat() {
				if !operand.within(finite) {
					return full(t)
				}
				x[i] = ir.FromFloat(from, floatAt(x[i]))
			}
		}
		switch bits, exact := ir.Eval(op, t, from, x[0], x[1], x[2]); {
		case !exact:
			return full(t)
		case t.IsFloat():
			result = result.hull(floatRange(t, bits))
		default:
			result = result.hull(exactly(bits))
		}
	}
	return result
}
