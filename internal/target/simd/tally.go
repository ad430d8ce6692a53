package simd

import (
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
)

// A tally is where a thread keeps the atomic additions that no item can observe.
// They reach memory when the call ends, or when another address needs their slot.
// A histogram then costs no locked instruction for each item, and threads do not
// fight over its bins.
//
// Integers are summed in their slot. That would round floats differently, so they
// wait in a queue, and one locked instruction stores the result of adding each in turn.
type tally struct {
	*Compiler
	cell  ir.Cell
	slots int64
	// By slot: the address that has it, or 0; and the sum, or the length of the queue.
	owners, sums *Value
	queues       *Value
	// The slots that have an owner, and their number.
	taken, count *Value
}

const (
	integerSlots = 4096
	floatSlots   = 512
	queueLength  = 32
)

// openTallies makes an empty tally for each cell that the function counts in.
func (c *Compiler) openTallies(f *ir.Func) {
	for v := range f.Values {
		if cell := v.Access.Cell; v.Access.Flags&ir.Tally != 0 && c.tallies[cell] == nil {
			c.tallies[cell] = c.newTally(cell)
		}
	}
}

func (c *Compiler) newTally(cell ir.Cell) *tally {
	t := &tally{Compiler: c, cell: cell, slots: integerSlots, count: Pointer(c.Reserve(8))}
	array := func(bytes int64) *Value { return Pointer(c.Reserve(int(bytes * t.slots))) }
	if cell.Type().IsFloat() {
		t.slots = floatSlots
		t.queues = array(queueLength * cell.Size())
	}
	t.owners, t.sums, t.taken = array(8), array(t.sumCell().Size()), array(4)

	const step = 256 // bytes
	zero := c.VectorOf(4, func(int) int64 { return 0 })
	c.times(Constant(ir.I64, 8*t.slots/step), func(i *Value) {
		m := c.Address(c.Index(t.owners, i, step))
		for at := 0; at < step; at += int(c.Width) {
			c.StoreVector(m.Plus(at), c.Width, zero)
		}
	})
	c.machine.Store(ir.CellI64, t.count, Constant(ir.I64, 0))
	return t
}

func (t *tally) sumCell() ir.Cell {
	if t.queues != nil {
		return ir.CellI64
	}
	return t.cell
}

func (t *tally) sumAt(slot *Value) *Value { return t.Index(t.sums, slot, t.sumCell().Size()) }

func (t *tally) queuedAt(slot, i *Value) *Value {
	return t.Index(t.queues, t.Op(ir.OpAdd, t.With(ir.OpMul, slot, queueLength), i), t.cell.Size())
}

// add takes the uniform operands of an atomic addition. It has no result.
func (t *tally) add(args []*Value) *Value {
	slot := t.slotOf(t.As(ir.I64, args[0]))
	if t.queues == nil {
		t.machine.AddTo(t.sumAt(slot), args[1])
		return nil
	}
	t.seldom(t.With(ir.OpEq, t.machine.Load(ir.CellI64, t.sumAt(slot)), queueLength), func() { t.settle(slot) })
	length := t.machine.Load(ir.CellI64, t.sumAt(slot))
	t.machine.Store(t.cell, t.queuedAt(slot, length), args[1])
	return t.machine.Store(ir.CellI64, t.sumAt(slot), t.With(ir.OpAdd, length, 1))
}

// slotOf returns an address's slot, which it takes from any other.
func (t *tally) slotOf(address *Value) *Value {
	slot := t.With(ir.OpAnd, t.With(ir.OpShrU, address, int64(bits.TrailingZeros64(uint64(t.cell.Size())))), t.slots-1)
	ownerAt := t.Index(t.owners, slot, 8)
	owner := t.machine.Load(ir.CellI64, ownerAt)
	t.seldom(t.Op(ir.OpNe, owner, address), func() {
		t.seldom(t.With(ir.OpNe, owner, 0), func() { t.settle(slot) })
		t.seldom(t.With(ir.OpEq, owner, 0), func() {
			count := t.machine.Load(ir.CellI64, t.count)
			t.machine.Store(ir.CellI32, t.Index(t.taken, count, 4), t.As(ir.I32, slot))
			t.machine.Store(ir.CellI64, t.count, t.With(ir.OpAdd, count, 1))
			t.empty(slot)
		})
		t.machine.Store(ir.CellI64, ownerAt, address)
	})
	return slot
}

func (t *tally) empty(slot *Value) {
	t.machine.Store(t.sumCell(), t.sumAt(slot), Constant(t.sumCell().Type(), 0))
}

// settle adds what a slot holds, which is never nothing, to its owner.
func (t *tally) settle(slot *Value) {
	a := atomicOp{Compiler: t.Compiler, op: ir.OpAtomicAdd, cell: t.cell}
	owner, sum := t.machine.Load(ir.CellPtr, t.Index(t.owners, slot, 8)), t.machine.Load(t.sumCell(), t.sumAt(slot))
	if t.queues == nil {
		a.locked([]*Value{owner, sum})
	} else {
		a.update(owner, func(old *Value) *Value {
			return t.accumulate(sum, old, func(total, i *Value) *Value {
				return t.Op(ir.OpFAdd, total, t.machine.Load(t.cell, t.queuedAt(slot, i)))
			})
		})
	}
	t.empty(slot)
}

func (t *tally) settleAll() {
	count := t.machine.Load(ir.CellI64, t.count)
	t.seldom(t.With(ir.OpNe, count, 0), func() {
		t.times(count, func(i *Value) { t.settle(t.machine.Load(ir.CellI32, t.Index(t.taken, i, 4))) })
	})
}
