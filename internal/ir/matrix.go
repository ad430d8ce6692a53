package ir

import "slices"

// Element is a kind of number that matrix units multiply.
type Element uint8

const (
	ElementF16 Element = iota
	ElementBF16
	ElementF64
	ElementS8
	ElementU8
	NumElements
)

func (e Element) String() string { return [...]string{"f16", "bf16", "f64", "s8", "u8"}[e] }

// Cell is how memory holds an element.
func (e Element) Cell() Cell { return [...]Cell{CellU16, CellU16, CellF64, CellS8, CellU8}[e] }

// Unit is the type of an operand of [OpMatrixMul], which holds as many elements as fit.
func (e Element) Unit() Type { return e.Cell().Type() }

// Sum is the type in which products are added.
func (e Element) Sum() Type { return [...]Type{F32, F32, F64, I32, I32}[e] }

// MatrixForm describes c += a*b, where a has a row for each row of c, and b one for each column.
//
// For [OpMatrixMul] c is 16 by 8, and a row of a or b is 8 units. With g = lane/4 and t = lane%4, a lane holds
//
//	a[g][t], a[g+8][t], a[g][t+4], a[g+8][t+4]    b[g][t], b[g][t+4]    c[g][2t], c[g][2t+1], c[g+8][2t], c[g+8][2t+1]
//
// For [OpPanelMul] a and b are alike and not float64s. c has 64 rows, of which sub-group s of the four holds 16 from 16*s on. It holds them in that
// way, for each 8 columns in turn. A row of a or b is a line, at the place that [PanelByte] gives.
//
// Integer sums wrap. Float64s are added by fused multiply-adds, in order. Other floats are added in any order and
// with any rounding, in no less precision than float32 has.
type MatrixForm struct {
	A, B Element
	// These say, for OpPanelMul of 16-bit elements, that a line of the panel is a part of a column.
	TransposeA, TransposeB bool
}

// Imm is the form as an op holds it.
func (m MatrixForm) Imm() int64 {
	return int64(m.A) | int64(m.B)<<4 | fromBool(m.TransposeA)<<8 | fromBool(m.TransposeB)<<9
}

// MatrixFormOf is the reverse of [MatrixForm.Imm].
func MatrixFormOf(imm int64) MatrixForm {
	return MatrixForm{Element(imm & 15), Element(imm >> 4 & 15), imm>>8&1 != 0, imm>>9&1 != 0}
}

// A panel in local memory is lines of LineBytes, and starts at a multiple of PanelAlign.
const (
	LineBytes  = 128
	PanelAlign = 8 * LineBytes
)

// PanelByte is where a panel holds an element. A line's pieces of 16 bytes are swizzled
// by its number, so that the same piece of eight lines lies in eight different banks.
func PanelByte(row, column int, size int64, transposed bool) int {
	perLine := LineBytes / int(size)
	line, place := row, column
	if transposed {
		line, place = row/perLine*perLine+column, row%perLine
	}
	return line*LineBytes + (place*int(size) ^ line%8*16)
}

// NumResults is how many results an op has for [OpResult] to take, unless it is a call.
func (v *Value) NumResults() int {
	switch v.Op {
	case OpLoadVec:
		return int(v.Imm)
	case OpLoadMatrix, OpMatrixMul:
		return 4
	case OpPanelMul:
		return len(v.Args) - 2
	}
	return 0
}

// TypeOfResults is the type of each of those.
func (v *Value) TypeOfResults() Type {
	if v.Op.IsMemory() {
		return v.Access.Cell.Type()
	}
	return v.Args[len(v.Args)-1].Type
}

func fitsMatrixForm(v *Value) bool {
	form := MatrixFormOf(v.Imm)
	if form.A >= NumElements || form.B >= NumElements || form.A != form.B && min(form.A, form.B) < ElementS8 {
		return false
	}
	units, sums := slices.Repeat([]Type{form.A.Unit()}, 6), 4
	if v.Op == OpPanelMul {
		units, sums = []Type{I32, I32}, len(v.Args)-2
	}
	return sums > 0 && sums%4 == 0 && hasTypes(v.Args, append(units, slices.Repeat([]Type{form.A.Sum()}, sums)...))
}
