package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// A record is 16 bytes that one lane reads or writes: fields of a struct, or a
// few steps along a row. One move for each lane and a transposition take the
// place of a gather or a scatter for each field.
const recordBytes = 16

// loadRecords returns the fields of that size at p, as integers.
func (c *compiler) loadRecords(p *value, size int) []*value {
	fields, address := make([]*value, recordBytes/size), c.laneAddresses(p)
	for i := range fields {
		fields[i] = &value{typ: [...]ir.Type{ir.I32, ir.I64}[size/8]}
	}
	for first := 0; first < c.lanes; first += c.perRegister(size) {
		rows := make([]x86.Reg, len(fields))
		for lane := range c.perRegister(size) {
			row, block := lane%len(rows), lane/len(rows)
			in := x86.Inst{Form: x86.LoadVector[0], Mem: address(first + lane), Len: recordBytes}
			if block > 0 {
				in.Form, in.Args[0], in.Imm, in.Len = x86.InsertBlock, rows[row], int64(block), c.width
			}
			rows[row] = c.Emit(in)
		}
		for i, part := range c.transposed(rows) {
			fields[i].parts = append(fields[i].parts, part)
		}
	}
	return fields
}

func (c *compiler) storeRecords(p *value, fields []*value) {
	address, perRegister := c.laneAddresses(p), c.perRegister(fields[0].size())
	for first := 0; first < c.lanes; first += perRegister {
		var columns []x86.Reg
		for _, field := range fields {
			columns = append(columns, c.parts(field)[first/perRegister])
		}
		rows := c.transposed(columns)
		for lane := range perRegister {
			row, block := lane%len(rows), lane/len(rows)
			in := x86.Inst{Form: x86.StoreVector[0], Args: [4]x86.Reg{rows[row]},
				Mem: address(first + lane), Len: recordBytes}
			if block > 0 {
				in.Form, in.Imm, in.Len = x86.StoreBlock, int64(block), c.width
			}
			c.Emit(in)
		}
	}
}

// laneAddresses gives p lane by lane. The lanes that are not active get spare memory.
func (c *compiler) laneAddresses(p *value) func(lane int) x86.Mem {
	read := c.reader(c.op(ir.OpSelect, c.active.mask, p, c.staging(1)), 0)
	return func(lane int) x86.Mem { return c.address(read(constant(ir.I64, int64(lane)))) }
}

// transposed takes 2 or 4 registers for the rows of a square matrix in each 16 bytes, and returns its columns.
func (c *compiler) transposed(rows []x86.Reg) []x86.Reg {
	const lowHalves, highHalves, evenWords, oddWords = 0b01_00_01_00, 0b11_10_11_10, 0b10_00_10_00, 0b11_01_11_01
	shuffle := func(order int64, x, y x86.Reg) x86.Reg { return c.vector(x86.ShuffleWords, order, x, y) }
	low, high := shuffle(lowHalves, rows[0], rows[1]), shuffle(highHalves, rows[0], rows[1])
	if len(rows) == 2 {
		return []x86.Reg{low, high}
	}
	nextLow, nextHigh := shuffle(lowHalves, rows[2], rows[3]), shuffle(highHalves, rows[2], rows[3])
	return []x86.Reg{
		shuffle(evenWords, low, nextLow), shuffle(oddWords, low, nextLow),
		shuffle(evenWords, high, nextHigh), shuffle(oddWords, high, nextHigh),
	}
}
