package ir

import (
	"math"
	"math/bits"
)

// Eval computes an arithmetic op with a result of type t, whose first operand
// has type from. Operands and result are [Canonical]. It is the reference for
// what each op means. exact is false where the op leaves the result unspecified
// or to the hardware; the result is then one that a device might give.
func Eval(op Op, t, from Type, x, y, z int64) (result int64, exact bool) {
	switch {
	case op == OpSelect:
		if x != 0 {
			return y, true
		}
		return z, true
	case op.IsDot4():
		result, exact = dot4(op, x, y)+z, true
	case op.IsConversion():
		result, exact = evalConversion(op, t, from, x)
	case op.IsFloatArithmetic() || op.IsFloatComparison() || op.IsApprox():
		result, exact = evalFloat(op, from, x, y, z), !op.IsApprox()
	default:
		result, exact = evalInt(op, from, x, y)
	}
	return Canonical(t, result), exact
}

// Unsigned is the value of a canonical integer taken as unsigned.
func Unsigned(t Type, x int64) uint64 {
	if t == I32 {
		return uint64(uint32(x))
	}
	return uint64(x)
}

func evalInt(op Op, t Type, x, y int64) (int64, bool) {
	ux, uy, width := Unsigned(t, x), Unsigned(t, y), t.Bits()
	switch op {
	case OpDivS, OpDivU, OpRemS, OpRemU:
		if y == 0 {
			return -1, false
		}
	case OpShl, OpShrS, OpShrU:
		if uint64(y) >= uint64(width) {
			return -1, false
		}
	}
	var r int64
	switch op {
	case OpAdd:
		r = x + y
	case OpSub:
		r = x - y
	case OpMul:
		r = x * y
	case OpMulHiS:
		r = x * y >> 32
		if t == I64 {
			hi, _ := bits.Mul64(ux, uy)
			r = int64(hi) - x>>63&y - y>>63&x
		}
	case OpMulHiU:
		hi, _ := bits.Mul64(ux<<(64-width), uy)
		r = int64(hi)
	case OpDivS:
		r = x / y
	case OpDivU:
		r = int64(ux / uy)
	case OpRemS:
		r = x % y
	case OpRemU:
		r = int64(ux % uy)
	case OpAnd:
		r = x & y
	case OpOr:
		r = x | y
	case OpXor:
		r = x ^ y
	case OpShl:
		r = x << y
	case OpShrS:
		r = x >> y
	case OpShrU:
		r = int64(ux >> y)
	case OpRotl:
		n := y & (width - 1)
		r = int64(ux<<n | ux>>(width-n))
	case OpMinS:
		r = min(x, y)
	case OpMinU:
		r = int64(min(ux, uy))
	case OpMaxS:
		r = max(x, y)
	case OpMaxU:
		r = int64(max(ux, uy))
	case OpClz:
		r = width - int64(bits.Len64(ux))
	case OpCtz:
		r = min(width, int64(bits.TrailingZeros64(ux)))
	case OpPopcount:
		r = int64(bits.OnesCount64(ux))
	case OpBitReverse:
		r = int64(bits.Reverse64(ux) >> (64 - width))
	case OpEq:
		r = fromBool(x == y)
	case OpNe:
		r = fromBool(x != y)
	case OpLtS:
		r = fromBool(x < y)
	case OpLeS:
		r = fromBool(x <= y)
	case OpLtU:
		r = fromBool(ux < uy)
	case OpLeU:
		r = fromBool(ux <= uy)
	}
	return r, true
}

// ByteCells is how a dot product takes the bytes of its two operands.
func (op Op) ByteCells() [2]Cell {
	return [...][2]Cell{{CellS8, CellS8}, {CellU8, CellU8}, {CellU8, CellS8}}[op-OpDot4S]
}

func dot4(op Op, x, y int64) (sum int64) {
	cells := op.ByteCells()
	for shift := 0; shift < 32; shift += 8 {
		sum += cells[0].Extend(x>>shift) * cells[1].Extend(y>>shift)
	}
	return sum
}

// evalFloat computes float32 ops in float64. Rounding twice is harmless for
// all of them but the fused multiply-add.
func evalFloat(op Op, t Type, xBits, yBits, zBits int64) int64 {
	x, y, sign := ToFloat(t, xBits), ToFloat(t, yBits), int64(1)<<(t.Bits()-1)
	var r float64
	switch op {
	case OpFAdd:
		r = x + y
	case OpFSub:
		r = x - y
	case OpFMul:
		r = x * y
	case OpFDiv, OpApproxDiv:
		r = x / y
	case OpFMA:
		if t == F32 {
			return int64(math.Float32bits(FMA32(float32(x), float32(y), float32(ToFloat(t, zBits)))))
		}
		r = math.FMA(x, y, ToFloat(t, zBits))
	case OpFNeg:
		return xBits ^ sign
	case OpFAbs:
		return xBits &^ sign
	case OpCopySign:
		return xBits&^sign | yBits&sign
	case OpRounded:
		return xBits
	case OpFMin:
		r = min(x, y)
	case OpFMax:
		r = max(x, y)
	case OpSqrt, OpApproxSqrt:
		r = math.Sqrt(x)
	case OpFloor:
		r = math.Floor(x)
	case OpCeil:
		r = math.Ceil(x)
	case OpTrunc:
		r = math.Trunc(x)
	case OpRoundEven:
		r = math.RoundToEven(x)
	case OpFEq:
		return fromBool(x == y)
	case OpFNe:
		return fromBool(x != y)
	case OpFLt:
		return fromBool(x < y)
	case OpFLe:
		return fromBool(x <= y)
	case OpApproxRsqrt:
		r = 1 / math.Sqrt(x)
	case OpApproxExp2:
		r = math.Exp2(x)
	case OpApproxLog2:
		r = math.Log2(x)
	case OpApproxSin:
		r = math.Sin(x)
	case OpApproxCos:
		r = math.Cos(x)
	}
	return FromFloat(t, r)
}

// FMA32 is x*y + z, rounded once. The product is exact in float64, and a sum
// that is rounded to odd there survives the second rounding.
func FMA32(x, y, z float32) float32 {
	product, addend := float64(float64(x)*float64(y)), float64(z)
	sum := product + addend
	if sumBits := math.Float64bits(sum); sumBits&1 == 0 && sum-sum == 0 {
		part := sum - product
		if lost := (product - (sum - part)) + (addend - part); lost != 0 {
			sum = math.Nextafter(sum, math.Copysign(math.MaxFloat64, lost))
		}
	}
	return float32(sum)
}

func evalConversion(op Op, t, from Type, x int64) (int64, bool) {
	switch op {
	case OpZExt:
		return int64(uint32(x)), true
	case OpSExt8:
		return int64(int8(x)), true
	case OpSExt16:
		return int64(int16(x)), true
	case OpSToF:
		return intToFloat(t, x), true
	case OpUToF:
		return intToFloat(t, Unsigned(from, x)), true
	case OpFToS:
		f, limit := math.Trunc(ToFloat(from, x)), math.Ldexp(1, int(t.Bits()-1))
		return int64(f), -limit <= f && f < limit
	case OpFToU:
		f := math.Trunc(ToFloat(from, x))
		return int64(uint64(f)), 0 <= f && f < math.Ldexp(1, int(t.Bits()))
	case OpFromHalf:
		return int64(math.Float32bits(FromHalf(uint16(x)))), true
	case OpToHalf:
		return int64(ToHalf(math.Float32frombits(uint32(x)))), !math.IsNaN(ToFloat(from, x))
	case OpToBFloat:
		return int64(ToBFloat(math.Float32frombits(uint32(x)))), !math.IsNaN(ToFloat(from, x))
	case OpFConv:
		return FromFloat(t, ToFloat(from, x)), true
	}
	return x, true
}

func intToFloat[T int64 | uint64](t Type, x T) int64 {
	if t == F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(float64(x)))
}

// ToFloat is the value of a float's canonical bits.
func ToFloat(t Type, x int64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(uint64(x))
}

// FromFloat is the canonical bits of x, rounded to t.
func FromFloat(t Type, x float64) int64 {
	if t == F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

func fromBool(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
