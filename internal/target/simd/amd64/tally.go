package amd64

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
	*compiler
	cell  ir.Cell
	slots int64
	// By slot: the address that has it, or 0; and the sum, or the length of the queue.
	owners, sums *value
	queues       *value
	// The slots that have an owner, and their number.
	taken, count *value
}

const (
	integerSlots = 4096
	floatSlots   = 512
	queueLength  = 32
)

// openTallies makes an empty tally for each cell that the function counts in.
func (c *compiler) openTallies(f *ir.Func) {
	for v := range f.Values {
		if cell := v.Access.Cell; v.Access.Flags&ir.Tally != 0 && c.tallies[cell] == nil {
			c.tallies[cell] = c.newTally(cell)
		}
	}
}

func (c *compiler) newTally(cell ir.Cell) *tally {
	t := &tally{compiler: c, cell: cell, slots: integerSlots, count: pointer(c.Reserve(8))}
	array := func(bytes int64) *value { return pointer(c.Reserve(int(bytes * t.slots))) }
	if cell.Type().IsFloat() {
		t.slots = floatSlots
		t.queues = array(queueLength * cell.Size())
	}
	t.owners, t.sums, t.taken = array(8), array(t.sumCell().Size()), array(4)

	const step = 256 // bytes
	zero := c.vectorOf(4, func(int) int64 { return 0 })
	c.times(constant(ir.I64, 8*t.slots/step), func(i *value) {
		m := c.address(c.index(t.owners, i, step))
		for at := 0; at < step; at += int(c.width) {
			c.storeVector(ir.CellI32, m.Plus(at), zero, 0)
		}
	})
	c.store(ir.CellI64, t.count, constant(ir.I64, 0))
	return t
}

func (t *tally) sumCell() ir.Cell {
	if t.queues != nil {
		return ir.CellI64
	}
	return t.cell
}

func (t *tally) sumAt(slot *value) *value { return t.index(t.sums, slot, t.sumCell().Size()) }

func (t *tally) queuedAt(slot, i *value) *value {
	return t.index(t.queues, t.op(ir.OpAdd, t.with(ir.OpMul, slot, queueLength), i), t.cell.Size())
}

// add takes the uniform operands of an atomic addition. It has no result.
func (t *tally) add(args []*value) *value {
	slot := t.slotOf(t.as(ir.I64, args[0]))
	if t.queues == nil {
		t.addTo(t.sumAt(slot), args[1])
		return nil
	}
	t.seldom(t.with(ir.OpEq, t.load(ir.CellI64, t.sumAt(slot)), queueLength), func() { t.settle(slot) })
	length := t.load(ir.CellI64, t.sumAt(slot))
	t.store(t.cell, t.queuedAt(slot, length), args[1])
	return t.store(ir.CellI64, t.sumAt(slot), t.with(ir.OpAdd, length, 1))
}

// slotOf returns an address's slot, which it takes from any other.
func (t *tally) slotOf(address *value) *value {
	slot := t.with(ir.OpAnd, t.with(ir.OpShrU, address, int64(bits.TrailingZeros64(uint64(t.cell.Size())))), t.slots-1)
	ownerAt := t.index(t.owners, slot, 8)
	owner := t.load(ir.CellI64, ownerAt)
	t.seldom(t.op(ir.OpNe, owner, address), func() {
		t.seldom(t.with(ir.OpNe, owner, 0), func() { t.settle(slot) })
		t.seldom(t.with(ir.OpEq, owner, 0), func() {
			count := t.load(ir.CellI64, t.count)
			t.store(ir.CellI32, t.index(t.taken, count, 4), t.as(ir.I32, slot))
			t.store(ir.CellI64, t.count, t.with(ir.OpAdd, count, 1))
			t.empty(slot)
		})
		t.store(ir.CellI64, ownerAt, address)
	})
	return slot
}

func (t *tally) empty(slot *value) {
	t.store(t.sumCell(), t.sumAt(slot), constant(t.sumCell().Type(), 0))
}

// settle adds what a slot holds, which is never nothing, to its owner.
func (t *tally) settle(slot *value) {
	a := atomicOp{compiler: t.compiler, op: ir.OpAtomicAdd, cell: t.cell}
	owner, sum := t.load(ir.CellPtr, t.index(t.owners, slot, 8)), t.load(t.sumCell(), t.sumAt(slot))
	if t.queues == nil {
		a.locked([]*value{owner, sum})
	} else {
		a.update(owner, func(old *value) *value {
			return t.accumulate(sum, old, func(total, i *value) *value {
				return t.op(ir.OpFAdd, total, t.load(t.cell, t.queuedAt(slot, i)))
			})
		})
	}
	t.empty(slot)
}

func (t *tally) settleAll() {
	count := t.load(ir.CellI64, t.count)
	t.seldom(t.with(ir.OpNe, count, 0), func() {
		t.times(count, func(i *value) { t.settle(t.load(ir.CellI32, t.index(t.taken, i, 4))) })
	})
}
