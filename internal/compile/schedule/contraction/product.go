package contraction

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
)

// A product is what a turn adds to a sum, if matrix units can do that.
type product struct {
	factors  [2]*ir.Value
	elements [2]elements // that hold each of those exactly
}

// elements has a bit for each [ir.Element].
type elements uint8

const (
	floats16 elements = 1<<ir.ElementF16 | 1<<ir.ElementBF16
	bytes    elements = 1<<ir.ElementS8 | 1<<ir.ElementU8
)

func (e elements) first() ir.Element { return ir.Element(bits.TrailingZeros8(uint8(e))) }

// matchProduct matches next = sum + x*y. Only the sums of 16-bit floats change by matrix units, and so need leave.
func matchProduct(next *ir.Value, isSum func(*ir.Value) bool, t *target.Target, reassociate bool) (p product, ok bool) {
	var multiplied *ir.Value
	switch next.Op {
	case ir.OpFMA:
		multiplied, ok = next, isSum(next.Args[2])
	case ir.OpFAdd, ir.OpAdd:
		i := slices.IndexFunc(next.Args, isSum)
		multiplied, ok = next.Args[1-max(i, 0)], i >= 0
		if multiplied.Op == ir.OpSExt || multiplied.Op == ir.OpRounded {
			multiplied = multiplied.Args[0]
		}
		ok = ok && (multiplied.Op == ir.OpMul || multiplied.Op == ir.OpFMul && next.Type == ir.F32)
	}
	if !ok || !t.Has(ir.OpMatrixMul) {
		return p, false
	}
	p.factors = [2]*ir.Value(multiplied.Args)
	p.elements = [2]elements{elementsOf(p.factors[0]), elementsOf(p.factors[1])}
	switch next.Type {
	case ir.F64:
		return p, t.MatrixFloat64
	case ir.F32:
		return p, reassociate && p.elements[0]&p.elements[1] != 0
	}
	return p, p.elements[0] != 0 && p.elements[1] != 0
}

// MatrixElement guesses whether matrix units can compute next, the next value of a sum, and with what element.
func MatrixElement(next *ir.Value, t *target.Target, reassociate bool) (ir.Element, bool) {
	isSum := func(v *ir.Value) bool { return v.Op == ir.OpPhi || v.Op == ir.OpLoad }
	p, ok := matchProduct(next, isSum, t, reassociate)
	return p.elements[0].first(), ok
}

func elementsOf(v *ir.Value) (set elements) {
	const mostExact = 256 // of the integers that both kinds of 16-bit float hold
	if v.Type == ir.F64 {
		return 1 << ir.ElementF64
	} else if v.Type.IsInt() {
		least, most := rangeOf(v)
		if math.MinInt8 <= least && most <= math.MaxInt8 {
			set |= 1 << ir.ElementS8
		}
		if 0 <= least && most <= math.MaxUint8 {
			set |= 1 << ir.ElementU8
		}
		return set
	}
	switch v.Op {
	case ir.OpConst:
		if v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) <= mostExact {
			return floats16
		}
	case ir.OpFromHalf:
		return 1 << ir.ElementF16
	case ir.OpBitcast:
		if lowHalfIsZero(v.Args[0]) {
			return 1 << ir.ElementBF16
		}
	case ir.OpSToF, ir.OpUToF:
		if least, most := rangeOf(v.Args[0]); most <= mostExact && (0 <= least || v.Op == ir.OpSToF && -mostExact <= least) {
			return floats16
		}
	case ir.OpFNeg, ir.OpFAbs, ir.OpRounded:
		return elementsOf(v.Args[0])
	case ir.OpSelect:
		return elementsOf(v.Args[1]) & elementsOf(v.Args[2])
	}
	return 0
}

func lowHalfIsZero(v *ir.Value) bool {
	return (v.Op == ir.OpMul || v.Op == ir.OpAnd) && v.Args[1].IsConst() && v.Args[1].Imm&math.MaxUint16 == 0
}

// rangeOf bounds a small integer, as unpacking or dequantising makes one.
func rangeOf(v *ir.Value) (least, most int64) {
	const small = 1 << 16
	least, most = math.MinInt32, math.MaxInt32
	if len(v.Args) == 2 && !v.Args[1].IsConst() && v.Op != ir.OpSub {
		return least, most
	}
	switch v.Op {
	case ir.OpConst:
		least, most = v.Imm, v.Imm
	case ir.OpLoad:
		if v.Access.Cell == ir.CellS8 {
			return math.MinInt8, math.MaxInt8
		} else if v.Access.Cell == ir.CellU8 {
			return 0, math.MaxUint8
		}
	case ir.OpSExt8:
		if least, most = rangeOf(v.Args[0]); least < math.MinInt8 || most > math.MaxInt8 {
			return math.MinInt8, math.MaxInt8
		}
	case ir.OpSExt, ir.OpNarrow:
		least, most = rangeOf(v.Args[0])
	case ir.OpZExt, ir.OpShrU, ir.OpShrS:
		low, high := rangeOf(v.Args[0])
		if v.Op == ir.OpZExt && low >= 0 {
			return low, high
		} else if v.Op != ir.OpZExt && high < small && (low >= 0 || low > -small && v.Op == ir.OpShrS) {
			return low >> uint64(v.Args[1].Imm), high >> uint64(v.Args[1].Imm)
		}
	case ir.OpAnd:
		if mask := v.Args[1].Imm; mask >= 0 {
			least, most = 0, mask
		}
	case ir.OpAdd:
		least, most = rangeOf(v.Args[0])
		least, most = least+v.Args[1].Imm, most+v.Args[1].Imm
	case ir.OpSelect:
		low, high := rangeOf(v.Args[1])
		least, most = rangeOf(v.Args[2])
		least, most = min(least, low), max(most, high)
	}
	if least <= -small || most >= small || least > most {
		return math.MinInt32, math.MaxInt32
	}
	return least, most
}

// storedForm returns the value whose low bits are a factor as an element, if the factor is made from that.
func storedForm(factor *ir.Value, element ir.Element) *ir.Value {
	switch {
	case element == ir.ElementF16 && factor.Op == ir.OpFromHalf, factor.Op == ir.OpSExt, factor.Op == ir.OpZExt:
		return factor.Args[0]
	case element == ir.ElementBF16 && factor.Op == ir.OpBitcast:
		if half, scale, ok := analysis.ConstOperand(factor.Args[0], ir.OpMul); ok && scale == 1<<16 {
			return half
		}
	case factor.Type == element.Unit():
		return factor
	}
	return nil
}
