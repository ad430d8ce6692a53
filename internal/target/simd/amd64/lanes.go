package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// staging is the address of memory for one value of every lane. Each number names another.
func (c *compiler) staging(number int) *value {
	for len(c.staged) <= number {
		c.staged = append(c.staged, c.Reserve(8*c.lanes))
	}
	return pointer(c.staged[number])
}

// reader prepares, in that staging memory, to take single lanes from v. A lane's number is a uniform I64.
func (c *compiler) reader(v *value, staging int) func(lane *value) *value {
	switch {
	case v.uniform():
		return func(*value) *value { return v }
	case v.parts == nil && v.typ == ir.Ptr:
		return func(lane *value) *value { return c.index(v.first(), lane, v.stride) }
	case v.parts == nil:
		return func(lane *value) *value {
			return c.op(ir.OpAdd, v.first(), c.with(ir.OpMul, c.as(v.typ, lane), v.stride))
		}
	case v.typ == ir.Bool:
		bits := c.laneBits(v)
		return func(lane *value) *value {
			return c.as(ir.Bool, c.with(ir.OpAnd, c.op(ir.OpShrU, bits, c.as(ir.I32, lane)), 1))
		}
	case v.spread != nil:
		index := c.reader(v.spread.index, staging)
		return func(lane *value) *value { return c.index(v.spread.base, index(lane), v.spread.scale) }
	}
	p := c.staging(staging)
	for i, part := range v.parts {
		c.storeVector(ir.CellI32, p.address.Plus(i*int(c.width)), part, 0)
	}
	return func(lane *value) *value { return c.load(v.typ.Cell(), c.index(p, lane, v.typ.Size())) }
}

// eachLane runs scalar code for one active lane after another, and collects its results of type t.
func (c *compiler) eachLane(t ir.Type, args []*value, body func(args []*value) *value) *value {
	var readers []func(*value) *value
	for i, arg := range args {
		readers = append(readers, c.reader(arg, i))
	}
	results, bits := c.staging(len(args)), c.laneBits(c.active.mask)
	var ends []*x86.Block
	if !c.active.some {
		some, none := c.Branch(c.flags(c.with(ir.OpNe, bits, 0)))
		c.Join(some)
		ends = append(ends, none)
	}
	variables := c.loopWith(float64(c.lanes), bits)
	left := variables[0]
	lane := c.each(ir.I64, x86.Tzcnt[1], 0, left)
	scalars := make([]*value, len(args))
	for i, read := range readers {
		scalars[i] = read(lane)
	}
	if result := body(scalars); t != ir.Void {
		c.store(t.Cell(), c.index(results, lane, t.Size()), result)
	}
	rest := c.each(ir.I64, x86.ClearLow[1], 0, left)
	c.Join(append(ends, c.repeatIf(c.with(ir.OpNe, rest, 0), variables, rest))...)
	if t == ir.Void {
		return nil
	}
	return &value{typ: t, parts: c.registers(int(t.Size()), func(i int) x86.Reg {
		return c.Emit(x86.Inst{Form: x86.LoadVector[0], Mem: results.address.Plus(i * int(c.width)), Len: c.width})
	})}
}

// acrossLanes combines all the lanes of an integer with an associative and commutative op.
func (c *compiler) acrossLanes(op ir.Op, x *value) *value {
	size := x.size()
	for distance := c.lanes / 2; distance > 0; distance /= 2 {
		parts := c.parts(x)
		x = c.op(op, x, &value{typ: x.typ, parts: c.registers(size, func(i int) x86.Reg {
			if registers := distance / c.perRegister(size); registers > 0 {
				return parts[i^registers]
			}
			partners := c.vectorOf(4, func(word int) int64 { return int64(word ^ distance*size/4) })
			return c.vector(x86.Permute, 0, partners, parts[i])
		})})
	}
	return &value{typ: x.typ, reg: c.single(x86.FromVec.Of(size), 0, x.parts[0])}
}
