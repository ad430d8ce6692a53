package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

func (c *selector) LoadRecords(p *simd.Value, size int) []*simd.Value {
	fields, address := make([]*simd.Value, simd.RecordBytes/size), c.laneAddresses(p)
	for i := range fields {
		fields[i] = &simd.Value{Type: [...]ir.Type{ir.I32, ir.I64}[size/8]}
	}
	for first := 0; first < c.Lanes; first += c.PerRegister(size) {
		rows := make([]mach.Reg, len(fields))
		for lane := range c.PerRegister(size) {
			row, block := lane%len(rows), lane/len(rows)
			in := mach.Inst{Form: x86.LoadVector[0], Mem: address(first + lane), Len: simd.RecordBytes}
			if block > 0 {
				in.Form, in.Args[0], in.Imm, in.Len = x86.InsertBlock, rows[row], int64(block), c.Width
			}
			rows[row] = c.Emit(in)
		}
		for i, part := range c.transposed(rows) {
			fields[i].Parts = append(fields[i].Parts, part)
		}
	}
	return fields
}

func (c *selector) StoreRecords(p *simd.Value, fields []*simd.Value) {
	address, perRegister := c.laneAddresses(p), c.PerRegister(fields[0].Size())
	for first := 0; first < c.Lanes; first += perRegister {
		var columns []mach.Reg
		for _, field := range fields {
			columns = append(columns, c.Parts(field)[first/perRegister])
		}
		rows := c.transposed(columns)
		for lane := range perRegister {
			row, block := lane%len(rows), lane/len(rows)
			in := mach.Inst{Form: x86.StoreVector[0], Args: [4]mach.Reg{rows[row]},
				Mem: address(first + lane), Len: simd.RecordBytes}
			if block > 0 {
				in.Form, in.Imm, in.Len = x86.StoreBlock, int64(block), c.Width
			}
			c.Emit(in)
		}
	}
}

// laneAddresses gives p lane by lane. The lanes that are not active get spare memory.
func (c *selector) laneAddresses(p *simd.Value) func(lane int) mach.Mem {
	read := c.Reader(c.OrSpare(p), 0)
	return func(lane int) mach.Mem { return c.Address(read(simd.Constant(ir.I64, int64(lane)))) }
}

// transposed takes 2 or 4 registers for the rows of a square matrix in each 16 bytes, and returns its columns.
func (c *selector) transposed(rows []mach.Reg) []mach.Reg {
	const lowHalves, highHalves, evenWords, oddWords = 0b01_00_01_00, 0b11_10_11_10, 0b10_00_10_00, 0b11_01_11_01
	shuffle := func(order int64, x, y mach.Reg) mach.Reg { return c.Vector(x86.ShuffleWords, order, x, y) }
	low, high := shuffle(lowHalves, rows[0], rows[1]), shuffle(highHalves, rows[0], rows[1])
	if len(rows) == 2 {
		return []mach.Reg{low, high}
	}
	nextLow, nextHigh := shuffle(lowHalves, rows[2], rows[3]), shuffle(highHalves, rows[2], rows[3])
	return []mach.Reg{
		shuffle(evenWords, low, nextLow), shuffle(oddWords, low, nextLow),
		shuffle(evenWords, high, nextHigh), shuffle(oddWords, high, nextHigh),
	}
}
