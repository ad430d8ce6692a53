package emu

import (
	"encoding/binary"
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// dealRows takes registers in which each lane has loaded a row, to what [ir.OpLoadMatrix] gives.
func dealRows(words *[4]register, transposed bool) {
	loaded := *words
	for matrix := range words {
		cell := func(row, column int) int64 {
			if transposed {
				row, column = column, row
			}
			return loaded[column/2][8*matrix+row] >> (column % 2 * 16) & math.MaxUint16
		}
		for lane := range width {
			words[matrix][lane] = wrap(cell(lane/4, lane%4*2) | cell(lane/4, lane%4*2+1)<<16)
		}
	}
}

func (s *subGroup) multiplyFragments(in *instr) {
	form := ir.MatrixFormOf(in.imm)
	size := form.A.Cell().Size()
	perUnit := int(form.A.Unit().Size() / size)
	element := func(register int32, row, turn int) int64 {
		return s.registers[register][row%8*4+turn/perUnit%4] >> (int64(turn%perUnit) * size * 8)
	}
	a := func(row, turn int) int64 { return element(in.matrix[row/8+turn/perUnit/4*2], row, turn) }
	b := func(column, turn int) int64 { return element(in.matrix[4+turn/perUnit/4], column, turn) }
	s.multiply(in, in.matrix[6:], 8*perUnit, a, b)
}

func (s *subGroup) multiplyPanels(in *instr, local []byte) {
	form := ir.MatrixFormOf(in.imm)
	size := form.A.Cell().Size()
	element := func(panel int32, row, turn int, transposed bool) int64 {
		var bytes [8]byte
		copy(bytes[:size], local[int(s.registers[panel][0])+ir.PanelByte(row, turn, size, transposed):])
		return int64(binary.LittleEndian.Uint64(bytes[:]))
	}
	firstRow := s.first / width % 4 * 16
	a := func(row, turn int) int64 { return element(in.matrix[0], firstRow+row, turn, form.TransposeA) }
	b := func(column, turn int) int64 { return element(in.matrix[1], column, turn, form.TransposeB) }
	s.multiply(in, in.matrix[2:], ir.LineBytes/int(size), a, b)
}

// multiply adds to 16 rows of sums. a and b give a word whose low bits are an element.
func (s *subGroup) multiply(in *instr, sums []int32, turns int, a, b func(row, turn int) int64) {
	form := ir.MatrixFormOf(in.imm)
	rows, columns := decode(form.A, 16, turns, a), decode(form.B, 2*len(sums), turns, b)
	for i, sum := range sums {
		for lane := range width {
			row, column := rows[lane/4+i/2%2*8], columns[i/4*8+lane%4*2+i%2]
			c, total := s.registers[sum][lane], 0.0
			if t := form.A.Sum(); t != ir.I32 {
				total = ir.ToFloat(t, c)
			}
			for turn := range turns {
				total = math.FMA(row[turn], column[turn], total)
			}
			if t := form.A.Sum(); t != ir.I32 {
				s.registers[int(in.dst)+i][lane] = ir.FromFloat(t, total)
			} else {
				s.registers[int(in.dst)+i][lane] = wrap(c + int64(total))
			}
		}
	}
}

func decode(element ir.Element, rows, turns int, at func(row, turn int) int64) [][]float64 {
	matrix := make([][]float64, rows)
	for row := range matrix {
		matrix[row] = make([]float64, turns)
		for turn := range turns {
			switch bits, x := at(row, turn), &matrix[row][turn]; element {
			case ir.ElementF16:
				*x = float64(ir.FromHalf(uint16(bits)))
			case ir.ElementBF16:
				*x = float64(f32(bits << 16))
			case ir.ElementF64:
				*x = f64(bits)
			default:
				*x = float64(element.Cell().Extend(bits))
			}
		}
	}
	return matrix
}
