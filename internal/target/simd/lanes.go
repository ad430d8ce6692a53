package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// staging is the address of memory for one value of every lane. Each number names another.
func (c *Compiler) staging(number int) *Value {
	for len(c.staged) <= number {
		c.staged = append(c.staged, c.Reserve(8*c.Lanes))
	}
	return Pointer(c.staged[number])
}

// OrSpare is p in the active lanes. The others point to spare memory, with room for a record.
func (c *Compiler) OrSpare(p *Value) *Value {
	spare := c.staging(2) // after those of an address and a value
	// An offset in the thread's memory can reach it, and is half as wide as a pointer.
	if s := p.Spread; s != nil && s.Scale == 1 && s.Base.Address.Base == mach.Scratch && s.Base.Address.Index == 0 {
		distance := Constant(s.Index.Type, int64(spare.Address.Disp-s.Base.Address.Disp))
		return c.Index(s.Base, c.Op(ir.OpSelect, c.active.mask, s.Index, distance), 1)
	}
	return c.Op(ir.OpSelect, c.active.mask, p, spare)
}

// Reader prepares, in that staging memory, to take single lanes from v. A lane's number is a uniform I64.
func (c *Compiler) Reader(v *Value, staging int) func(lane *Value) *Value {
	switch {
	case v.Uniform():
		return func(*Value) *Value { return v }
	case v.Parts == nil && v.Type == ir.Ptr:
		return func(lane *Value) *Value { return c.Index(v.First(), lane, v.Stride) }
	case v.Parts == nil:
		return func(lane *Value) *Value {
			return c.Op(ir.OpAdd, v.First(), c.With(ir.OpMul, c.As(v.Type, lane), v.Stride))
		}
	case v.Type == ir.Bool:
		bits := c.LaneBits(v)
		return func(lane *Value) *Value {
			return c.As(ir.Bool, c.With(ir.OpAnd, c.Op(ir.OpShrU, bits, c.As(ir.I32, lane)), 1))
		}
	case v.Spread != nil:
		index := c.Reader(v.Spread.Index, staging)
		return func(lane *Value) *Value { return c.Index(v.Spread.Base, index(lane), v.Spread.Scale) }
	}
	p := c.staging(staging)
	for i, part := range v.Parts {
		c.StoreVector(p.Address.Plus(i*int(c.Width)), c.Width, part)
	}
	return func(lane *Value) *Value { return c.machine.Load(v.Type.Cell(), c.Index(p, lane, v.Type.Size())) }
}

// WorthUnrolling reports whether the current code runs often enough for an instruction for each lane, in place of a loop.
func (c *Compiler) WorthUnrolling() bool { return c.Odds >= mach.Rare }

// EachLane runs scalar code for one active lane after another, and collects its results of type t.
func (c *Compiler) EachLane(t ir.Type, args []*Value, body func(args []*Value) *Value) *Value {
	var readers []func(*Value) *Value
	for i, arg := range args {
		readers = append(readers, c.Reader(arg, i))
	}
	results, bits := c.staging(len(args)), c.LaneBits(c.active.mask)
	var ends []*mach.Block
	if !c.active.some {
		some, none := c.Branch(c.Flags(c.With(ir.OpNe, bits, 0)))
		c.Join(some)
		ends = append(ends, none)
	}
	variables := c.loopWith(float64(c.Lanes), bits)
	left := variables[0]
	lane := c.machine.LowestBit(left)
	scalars := make([]*Value, len(args))
	for i, read := range readers {
		scalars[i] = read(lane)
	}
	if result := body(scalars); t != ir.Void {
		c.machine.Store(t.Cell(), c.Index(results, lane, t.Size()), result)
	}
	rest := c.machine.ClearLowestBit(left)
	c.Join(append(ends, c.repeatIf(c.With(ir.OpNe, rest, 0), variables, rest))...)
	if t == ir.Void {
		return nil
	}
	return &Value{Type: t, Parts: c.Registers(int(t.Size()), func(i int) mach.Reg {
		return c.LoadVector(results.Address.Plus(i*int(c.Width)), c.Width)
	})}
}

// acrossLanes combines all the lanes of an integer with an associative and commutative op.
func (c *Compiler) acrossLanes(op ir.Op, x *Value) *Value {
	for distance := c.Lanes / 2; distance > 0; distance /= 2 {
		x = c.Op(op, x, c.swapped(x, distance))
	}
	return c.machine.LowLane(x.Type, x.Parts[0])
}

// swapped gives each lane the value of that whose number differs from its own in one bit.
func (c *Compiler) swapped(x *Value, bit int) *Value {
	size, parts := x.Size(), c.Parts(x)
	return &Value{Type: x.Type, Parts: c.Registers(size, func(i int) mach.Reg {
		if registers := bit / c.PerRegister(size); registers > 0 {
			return parts[i^registers]
		}
		return c.machine.SwapLanes(parts[i], bit*size)
	})}
}

// shuffle is x in another lane. number is the program's value for that lane.
func (c *Compiler) shuffle(number *ir.Value, x, lane *Value) *Value {
	own, bit, flips := analysis.ConstOperand(number, ir.OpXor)
	isLaneBit := 0 < bit && bit < int64(c.Lanes) && bit&(bit-1) == 0
	switch {
	case x.Uniform():
		return x
	case lane.Is(0):
		return c.machine.LowLane(x.Type, c.Parts(x)[0])
	case flips && own.Op == ir.OpLocalID && isLaneBit:
		return c.swapped(x, int(bit))
	}
	return c.Reader(&Value{Type: x.Type, Parts: c.Parts(x)}, 0)(c.With(ir.OpAnd, lane, int64(c.Lanes-1)))
}
