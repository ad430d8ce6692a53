package arm64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// laneAddresses gives p lane by lane. The lanes that are not active get spare memory.
func (c *selector) laneAddresses(p *simd.Value) func(lane int) *simd.Value {
	p = c.OrSpare(p)
	return func(lane int) *simd.Value {
		switch s := p.Spread; {
		case p.Parts == nil:
			return c.Offset(p.First(), int64(lane)*p.Stride)
		case s != nil && !s.Base.Is(0):
			return c.Index(s.Base, c.lane(s.Index, lane), s.Scale)
		}
		return c.As(ir.Ptr, c.lane(p, lane))
	}
}

func (c *selector) Gather(s simd.Spread, size int) []mach.Reg {
	return c.gather([...]ir.Cell{ir.CellI32, ir.CellI64}[size/8], c.Index(s.Base, s.Index, s.Scale)).Parts
}

// gather loads from any addresses in the active lanes.
func (c *selector) gather(cell ir.Cell, p *simd.Value) *simd.Value {
	v, size := &simd.Value{Type: cell.Type()}, int(cell.Size())
	if !c.WorthUnrolling() {
		return c.EachLane(v.Type, []*simd.Value{p}, func(args []*simd.Value) *simd.Value { return c.Load(cell, args[0]) })
	}
	address, perRegister := c.laneAddresses(p), c.PerRegister(v.Size())
	v.Parts = c.Registers(v.Size(), func(part int) mach.Reg {
		r := c.Emit(mach.Inst{Form: a64.LoadVector[size], Mem: c.operand(address(part*perRegister), size)})
		for lane := 1; lane < perRegister; lane++ {
			r = c.Emit(mach.Inst{Form: a64.LoadLane[size], Args: [4]mach.Reg{r},
				Imm: int64(lane * v.Size() / size), Mem: c.base(address(part*perRegister + lane))})
		}
		return r
	})
	if isSigned(cell) {
		return c.ExtendCell(cell, v)
	}
	return v
}

// scatter stores to any addresses in the active lanes.
func (c *selector) scatter(cell ir.Cell, p, x *simd.Value, unrolled bool) *simd.Value {
	if !unrolled {
		one := func(args []*simd.Value) *simd.Value { return c.Store(cell, args[0], args[1]) }
		return c.EachLane(ir.Void, []*simd.Value{p, x}, one)
	}
	address, perRegister, size := c.laneAddresses(p), c.PerRegister(x.Size()), int(cell.Size())
	for part, r := range c.Parts(x) {
		source := [4]mach.Reg{r}
		c.Emit(mach.Inst{Form: a64.StoreVector[size], Args: source, Mem: c.operand(address(part*perRegister), size)})
		for lane := 1; lane < perRegister; lane++ {
			c.Emit(mach.Inst{Form: a64.StoreLane[size], Args: source,
				Imm: int64(lane * x.Size() / size), Mem: c.base(address(part*perRegister + lane))})
		}
	}
	return nil
}

func (c *selector) LoadRecords(p *simd.Value, size int) []*simd.Value {
	fields, address := make([]*simd.Value, simd.RecordBytes/size), c.laneAddresses(p)
	for i := range fields {
		fields[i] = &simd.Value{Type: [...]ir.Type{ir.I32, ir.I64}[size/8]}
	}
	for first := 0; first < c.Lanes; first += len(fields) {
		rows := make([]mach.Reg, len(fields))
		for i := range rows {
			rows[i] = c.LoadVector(c.operand(address(first+i), vectorBytes), vectorBytes)
		}
		for i, column := range c.transposed(rows) {
			fields[i].Parts = append(fields[i].Parts, column)
		}
	}
	return fields
}

func (c *selector) StoreRecords(p *simd.Value, fields []*simd.Value) {
	address := c.laneAddresses(p)
	for first := 0; first < c.Lanes; first += len(fields) {
		var columns []mach.Reg
		for _, field := range fields {
			columns = append(columns, c.Parts(field)[first/len(fields)])
		}
		for i, row := range c.transposed(columns) {
			c.StoreVector(c.operand(address(first+i), vectorBytes), vectorBytes, row)
		}
	}
}
