package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// A mask has one register for each register of the values that it governs: a mask
// register where the machine has those, and else a vector with lanes of all ones or all zeros.

// Comparison is an instruction that compares the parts of two vectors. One that
// writes a mask register can be repeated inverted, or under a mask.
type Comparison struct {
	Form                *mach.Form
	Predicate, Opposite int64 // its immediate, and that which inverts it
	X, Y                []mach.Reg
	LaneBytes           int
}

// Logic is an op on masks.
type Logic uint8

const (
	And Logic = iota
	Or
	Xor
	AndNot // the second operand without the first
	Not    // of the first operand
)

func (c *Compiler) mask(laneBytes int, part func(i int) mach.Reg) *Value {
	return &Value{Type: ir.Bool, LaneBytes: laneBytes, Parts: c.Registers(laneBytes, part)}
}

// MaskParts returns a Bool as a mask for lanes of that size.
func (c *Compiler) MaskParts(m *Value, laneBytes int) []mach.Reg {
	switch {
	case m.Uniform():
		all := c.machine.WholeMask(m)
		return c.Registers(laneBytes, func(int) mach.Reg { return all })
	case m.LaneBytes == laneBytes:
		return m.Parts
	}
	return c.machine.ResizeMask(m, laneBytes)
}

// Active is the mask of the lanes that run the current block.
func (c *Compiler) Active() *Value { return c.active.mask }

// maskOp computes a Bool from operands that are not all uniform.
func (c *Compiler) maskOp(op ir.Op, args []*Value) *Value {
	x, y := args[0], args[1]
	switch {
	case op == ir.OpSelect:
		return c.Op(ir.OpOr, c.Op(ir.OpAnd, x, y), c.Op(ir.OpAnd, c.Not(x), args[2]))
	case x.Type != ir.Bool:
		if nx, ny := x.SignedNarrow(), y.SignedNarrow(); nx != nil && ny != nil {
			x, y = nx, ny
		}
		return c.machine.Compare(op, x, y)
	case op == ir.OpAnd:
		return c.and(x, y)
	case op == ir.OpOr:
		return c.logic(Or, x, y)
	case op == ir.OpEq:
		return c.Not(c.Op(ir.OpXor, x, y))
	case y.Is(1):
		return c.Not(x)
	}
	return c.logic(Xor, x, y)
}

func (c *Compiler) logic(op Logic, x, y *Value) *Value {
	laneBytes := max(x.LaneBytes, y.LaneBytes)
	if x.LaneBytes != y.LaneBytes && !x.Uniform() && !y.Uniform() {
		laneBytes = c.maskLane
	}
	xs, ys := c.MaskParts(x, laneBytes), c.MaskParts(y, laneBytes)
	return c.mask(laneBytes, func(i int) mach.Reg { return c.machine.MaskLogic(op, laneBytes, xs[i], ys[i]) })
}

func (c *Compiler) and(x, y *Value) *Value {
	if y.comparison == nil && y.Inverse == nil {
		x, y = y, x
	}
	switch {
	case y.comparison != nil && (x.Uniform() || x.LaneBytes == y.LaneBytes):
		return c.Compared(*y.comparison, c.MaskParts(x, y.LaneBytes))
	case y.Inverse != nil:
		return c.logic(AndNot, y.Inverse, x)
	}
	return c.logic(And, x, y)
}

// Not inverts a Bool.
func (c *Compiler) Not(m *Value) *Value {
	switch {
	case m.Uniform():
		return c.Op(ir.OpXor, m, AllLanes)
	case m.comparison != nil:
		k := *m.comparison
		k.Predicate, k.Opposite = k.Opposite, k.Predicate
		return c.Compared(k, nil)
	case m.Inverse != nil:
		return m.Inverse
	}
	n := c.mask(m.LaneBytes, func(i int) mach.Reg { return c.machine.MaskLogic(Not, m.LaneBytes, m.Parts[i], 0) })
	n.Inverse = m
	return n
}

// Compared makes a comparison in the lanes of within, or in all if that is nil.
func (c *Compiler) Compared(k Comparison, within []mach.Reg) *Value {
	m := c.mask(k.LaneBytes, func(i int) mach.Reg {
		in := NewInst(k.Form, k.Predicate, c.Width, k.X[i], k.Y[i])
		if within != nil {
			in.Mask = within[i]
		}
		return c.Pure(in)
	})
	if within == nil && c.isa.MaskClass == mach.Mask {
		m.comparison = &k
	}
	return m
}

// AnyLane returns a comparison that holds if m does in some lane.
func (c *Compiler) AnyLane(m *Value) mach.Inst {
	if m.Uniform() {
		return c.Flags(m)
	}
	return c.machine.TestMask(m)
}

// LaneBits is a uniform I64 with a bit for each lane in which m holds.
func (c *Compiler) LaneBits(m *Value) *Value {
	if m.Uniform() {
		return c.Op(ir.OpSelect, m, Constant(ir.I64, int64(^uint64(0)>>(64-c.Lanes))), Constant(ir.I64, 0))
	}
	return c.machine.MaskBits(m)
}

// firstLane is the number, as an I64, of the first lane in which m holds.
func (c *Compiler) firstLane(m *Value) *Value {
	if m.Uniform() {
		return Constant(ir.I64, 0)
	}
	return c.machine.LowestBit(c.LaneBits(m))
}
