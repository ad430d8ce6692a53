package legalize

import "github.com/sickle/sickle/internal/ir"

// Divide is a way to round float32 division and square roots correctly.
type Divide uint8

const (
	DivideNative   Divide = iota // the driver's compiler does, given the right option
	DivideFloat64                // compute in float64, where rounding twice is harmless
	DivideIntegers               // compute on the significands
)

// ChooseDivide returns the quickest way for a device that does or does not round correctly itself, and have float64.
func ChooseDivide(roundsCorrectly, hasFloat64 bool) Divide {
	switch {
	case roundsCorrectly:
		return DivideNative
	case hasFloat64:
		return DivideFloat64
	}
	return DivideIntegers
}

// The layout of a float32.
const (
	fractionBits = 23
	exponentBias = 127
	signBit      = 1 << 31
	infinityBits = 0xff << fractionBits
)

// roundedCorrectly replaces a float32 quotient or square root.
func (b *builder) roundedCorrectly(v *ir.Value, way Divide) *ir.Value {
	switch {
	case way == DivideFloat64:
		var wide []*ir.Value
		for _, arg := range v.Args {
			wide = append(wide, b.Typed(ir.OpFConv, ir.F64, arg))
		}
		// LLVM would narrow this to the float32 op again. A nudge in the last place
		// prevents that, and is too small to change how a normal float32 rounds.
		// A subnormal quotient can be an exact tie, so those are not nudged.
		result := b.Op(v.Op, wide...)
		normal := b.Op(ir.OpFLe, b.float(ir.F64, 0x1p-126), b.Op(ir.OpFAbs, result))
		nudge := b.pick(normal, b.float(ir.F64, 1+0x1p-52), b.float(ir.F64, 1))
		return b.Typed(ir.OpFConv, ir.F32, b.Op(ir.OpFMul, result, nudge))
	case v.Op == ir.OpFDiv:
		return b.quotient(v.Args[0], v.Args[1])
	}
	return b.squareRoot(v.Args[0])
}

// unpacked is the magnitude significand * 2^(exponent-exponentBias-fractionBits).
type unpacked struct {
	significand *ir.Value // an I64 with its top bit at fractionBits
	exponent    *ir.Value
	ordinary    *ir.Value // not zero, infinite or NaN
}

func (b *builder) unpack(x *ir.Value) unpacked {
	magnitude := b.imm(ir.OpAnd, b.bits(x), signBit-1)
	// A subnormal's top bit moves up to where it reads as an exponent of 1.
	shift := b.imm(ir.OpSub, b.Op(ir.OpClz, b.imm(ir.OpOr, magnitude, 1)), 31-fractionBits)
	shift = b.pick(b.imm(ir.OpLtS, shift, 0), b.i32(0), shift)
	normal := b.Op(ir.OpShl, magnitude, shift)
	return unpacked{
		significand: b.Op(ir.OpZExt, b.imm(ir.OpOr, b.imm(ir.OpAnd, normal, 1<<fractionBits-1), 1<<fractionBits)),
		exponent:    b.Op(ir.OpSub, b.imm(ir.OpShrU, normal, fractionBits), shift),
		ordinary:    b.imm(ir.OpLtU, b.imm(ir.OpSub, magnitude, 1), infinityBits-1),
	}
}

// guardBits is how many bits below its last place a significand has before rounding.
const guardBits = 2

// round returns the bits of the float32 nearest to a significand that has
// guardBits extra bits, and more below them if inexact holds.
func (b *builder) round(significand, exponent, inexact *ir.Value) *ir.Value {
	subnormal := b.imm(ir.OpLtS, exponent, 1)
	drop := b.pick(subnormal, b.Op(ir.OpSub, b.i32(guardBits+1), exponent), b.i32(guardBits))
	drop = b.pick(b.imm(ir.OpLtS, drop, 30), drop, b.i32(30))
	significand = b.Op(ir.OpOr, b.Op(ir.OpNarrow, significand), b.pick(inexact, b.i32(1), b.i32(0)))
	odd := b.imm(ir.OpAnd, b.Op(ir.OpShrU, significand, drop), 1)
	belowHalf := b.imm(ir.OpSub, b.Op(ir.OpShl, b.i32(1), b.imm(ir.OpSub, drop, 1)), 1)
	rounded := b.Op(ir.OpShrU, b.Op(ir.OpAdd, significand, b.Op(ir.OpAdd, belowHalf, odd)), drop)
	// The significand's top bit adds the last 1 to the exponent.
	field := b.pick(subnormal, b.i32(0), b.imm(ir.OpShl, b.imm(ir.OpSub, exponent, 1), fractionBits))
	return b.pick(b.imm(ir.OpLtS, exponent, 0xff), b.Op(ir.OpAdd, field, rounded), b.i32(infinityBits))
}

func (b *builder) quotient(x, y *ir.Value) *ir.Value {
	n, d := b.unpack(x), b.unpack(y)
	below := b.pick(b.Op(ir.OpLtU, n.significand, d.significand), b.i32(1), b.i32(0))
	dividend := b.Op(ir.OpShl, n.significand, b.imm(ir.OpAdd, below, fractionBits+guardBits))
	q := b.Op(ir.OpDivU, dividend, d.significand)
	exponent := b.Op(ir.OpSub, b.imm(ir.OpAdd, b.Op(ir.OpSub, n.exponent, d.exponent), exponentBias), below)
	magnitude := b.round(q, exponent, b.Op(ir.OpNe, b.Op(ir.OpMul, q, d.significand), dividend))
	sign := b.imm(ir.OpAnd, b.Op(ir.OpXor, b.bits(x), b.bits(y)), signBit)
	exact := b.Typed(ir.OpBitcast, ir.F32, b.Op(ir.OpOr, sign, magnitude))
	return b.pick(b.Op(ir.OpAnd, n.ordinary, d.ordinary), exact, b.Op(ir.OpFDiv, x, y))
}

func (b *builder) squareRoot(x *ir.Value) *ir.Value {
	n := b.unpack(x)
	twice := b.imm(ir.OpAdd, n.exponent, exponentBias)
	square := b.Op(ir.OpShl, n.significand, b.imm(ir.OpAdd, b.imm(ir.OpAnd, twice, 1), fractionBits+2*guardBits))
	// One step of Newton's method from the device's own root is right, or 1 too large.
	root := b.Typed(ir.OpFToU, ir.I64, b.Op(ir.OpSqrt, b.Typed(ir.OpUToF, ir.F32, square)))
	root = b.Op(ir.OpShrU, b.Op(ir.OpAdd, root, b.Op(ir.OpDivU, square, root)), b.i32(1))
	root = b.pick(b.Op(ir.OpLtU, square, b.Op(ir.OpMul, root, root)), b.imm(ir.OpSub, root, 1), root)
	exact := b.round(root, b.imm(ir.OpShrU, twice, 1), b.Op(ir.OpNe, b.Op(ir.OpMul, root, root), square))
	positive := b.Op(ir.OpAnd, n.ordinary, b.Op(ir.OpLtS, b.i32(0), b.bits(x)))
	return b.pick(positive, b.Typed(ir.OpBitcast, ir.F32, exact), b.Op(ir.OpSqrt, x))
}
