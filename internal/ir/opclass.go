package ir

// These classes rely on the order of the ops.

// IsMemory reports whether the op's first operand is an address that it accesses.
func (op Op) IsMemory() bool { return OpLoad <= op && op <= OpAtomicMaxU }

// IsAtomic reports whether the op is an atomic access.
func (op Op) IsAtomic() bool { return OpAtomicLoad <= op && op <= OpAtomicMaxU }

// IsCollective reports whether items wait for one another at the op.
func (op Op) IsCollective() bool { return OpBarrier <= op && op <= OpPanelMul || op == OpLoadMatrix }

// Stores reports whether the op may change the memory at its address.
func (op Op) Stores() bool {
	return op.IsMemory() && op.Effect() != Reads && op != OpAtomicLoad && op != OpLoadMatrix
}

// IsDot4 reports whether the op sums products of bytes.
func (op Op) IsDot4() bool { return OpDot4S <= op && op <= OpDot4US }

// IsRing reports whether the op adds, subtracts or multiplies integers, so that
// the low bits of its result follow from those of its operands.
func (op Op) IsRing() bool { return OpAdd <= op && op <= OpMul }

// IsDivision reports whether the op gives an integer quotient or remainder.
func (op Op) IsDivision() bool { return OpDivS <= op && op <= OpRemU }

// IsRemainder reports whether the op gives a remainder.
func (op Op) IsRemainder() bool { return op == OpRemS || op == OpRemU }

// IsBitwise reports whether the op is And, Or or Xor.
func (op Op) IsBitwise() bool { return OpAnd <= op && op <= OpXor }

// IsShift reports whether the op shifts or rotates by an I32 count.
func (op Op) IsShift() bool { return OpShl <= op && op <= OpRotl }

// IsMinMax reports whether the op picks the lesser or greater of two integers.
func (op Op) IsMinMax() bool { return OpMinS <= op && op <= OpMaxU }

// IsComparison reports whether the op compares integers, bools or pointers.
func (op Op) IsComparison() bool { return OpEq <= op && op <= OpLeU }

// IsFloatArithmetic reports whether the op makes a float of floats, as IEEE 754 defines.
func (op Op) IsFloatArithmetic() bool { return OpFAdd <= op && op <= OpRounded }

// IsFloatComparison reports whether the op compares floats.
func (op Op) IsFloatComparison() bool { return OpFEq <= op && op <= OpFLe }

// IsConversion reports whether the op changes its operand's type or width.
func (op Op) IsConversion() bool { return OpSExt <= op && op <= OpBitcast }

// IsItemID reports whether the op gives the item's index in the range or its group, or that group's.
func (op Op) IsItemID() bool { return OpGlobalID <= op && op <= OpGroupID }

// IsAtomicUpdate reports whether the op is an atomic add, and, or, min or max.
func (op Op) IsAtomicUpdate() bool { return OpAtomicAdd <= op && op <= OpAtomicMaxU }

// IsApprox reports whether the op's result depends on the hardware.
func (op Op) IsApprox() bool { return OpApproxDiv <= op && op <= OpApproxCos }

// IsArithmetic reports whether [Eval] computes the op.
func (op Op) IsArithmetic() bool { return op == OpSelect || OpAdd <= op && op <= OpBitcast }
