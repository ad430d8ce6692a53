package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// atomicOp is an atomic op that writes.
type atomicOp struct {
	*compiler
	op      ir.Op
	cell    ir.Cell
	ordered bool
}

// ownWord numbers the staging memory after that of an atomic op's operands and result.
const ownWord = 4

func (c *compiler) atomic(v *ir.Value, args []*value) *value {
	a := atomicOp{c, v.Op, v.Access.Cell, v.Access.Flags&ir.Ordered != 0}
	result, scalar := v.Type, a.locked
	if c.uses[v.ID] == 0 {
		result = ir.Void
	}
	local, tallied := v.Access.Space == ir.SpaceLocal, v.Access.Flags&ir.Tally != 0
	if local { // a group has one thread
		scalar = a.plain
	} else if tallied {
		scalar = c.tallies[a.cell].add
	}
	p, x := args[0], args[1]
	switch {
	case c.lanes == 1 || c.program.Cold(v.Block), a.op == ir.OpAtomicStore && allUniform(args):
		return scalar(args)
	case !p.uniform() || a.op == ir.OpAtomicStore:
		return c.eachLane(result, args, scalar)
	case a.op.IsAtomicUpdate() && x.typ.IsInt() && result == ir.Void:
		scalar([]*value{p, a.combined(x)})
		return nil
	case local || tallied:
		return c.eachLane(result, args, scalar)
	}

	// The lanes share one address. They take turns on a copy, and the memory changes once.
	own := c.staging(ownWord)
	onCopy := func(initial *value) (results, final *value) {
		c.store(a.cell, own, initial)
		results = c.eachLane(result, append([]*value{own}, args[1:]...), a.plain)
		return results, c.load(a.cell, own)
	}
	if a.op == ir.OpAtomicAdd && x.typ.IsInt() {
		before, total := onCopy(constant(x.typ, 0))
		return c.op(ir.OpAdd, before, scalar([]*value{p, total}))
	}
	var results *value
	a.update(p, func(old *value) (final *value) {
		results, final = onCopy(old)
		return final
	})
	return results
}

// combined is the one operand that has the effect of those of all active lanes.
func (a atomicOp) combined(x *value) *value {
	c, op := a.compiler, a.op.Update()
	switch {
	case x.uniform() && op == ir.OpAdd:
		count := c.typed(ir.OpZExt, ir.I64, c.typed(ir.OpPopcount, ir.I32, c.laneBits(c.active.mask)))
		return c.op(ir.OpMul, x, c.as(x.typ, count))
	case x.uniform():
		return x
	}
	least := int64(-1) << (x.typ.Bits() - 1)
	identity := map[ir.Op]int64{ir.OpAnd: -1, ir.OpMinU: -1, ir.OpMinS: ^least, ir.OpMaxS: least}[op]
	return c.acrossLanes(op, c.op(ir.OpSelect, c.active.mask, x, constant(x.typ, identity)))
}

// next is what the op leaves in a cell that held old.
func (a atomicOp) next(old *value, args []*value) *value {
	c := a.compiler
	switch {
	case a.op == ir.OpAtomicCAS:
		return c.op(ir.OpSelect, c.op(ir.OpEq, old, args[1]), args[2], old)
	case a.op == ir.OpAtomicStore || a.op == ir.OpAtomicSwap:
		return args[1]
	case old.typ.IsFloat():
		return c.op(ir.OpFAdd, old, args[1])
	}
	return c.op(a.op.Update(), old, args[1])
}

// plain carries the op out on memory that no other thread uses.
func (a atomicOp) plain(args []*value) *value {
	old := a.load(a.cell, args[0])
	a.store(a.cell, args[0], a.next(old, args))
	return old
}

func (a atomicOp) locked(args []*value) *value {
	var forms x86.Pair
	switch {
	case a.op == ir.OpAtomicStore && !a.ordered:
		return a.plain(args)
	case a.op == ir.OpAtomicStore || a.op == ir.OpAtomicSwap:
		forms = x86.Exchange
	case a.op == ir.OpAtomicCAS:
		forms = x86.CompareAndSwap
	case a.op == ir.OpAtomicAdd && args[1].typ.IsInt():
		forms = x86.LockAdd
	default:
		return a.update(args[0], func(old *value) *value { return a.next(old, args) })
	}
	return a.instruction(forms, args[0], args[1:]...)
}

func (a atomicOp) instruction(forms x86.Pair, p *value, operands ...*value) *value {
	in := x86.Inst{Form: forms.Of(int(a.cell.Size())), Mem: a.address(p)}
	for i, operand := range operands {
		in.Args[i] = a.scalar(operand)
	}
	return &value{typ: operands[0].typ, reg: a.Emit(in)}
}

// update changes a cell with a loop of compare and swap, and returns what it held.
func (a atomicOp) update(p *value, change func(old *value) *value) *value {
	c, t, word := a.compiler, a.cell.Type(), ir.I32
	if t.Size() == 8 {
		word = ir.I64
	}
	variables := c.loopWith(1, c.load(word.Cell(), p))
	seen := variables[0]
	old := c.bitcast(t, seen)
	next := c.bitcast(word, change(old))
	var ends []*x86.Block
	if !a.ordered { // a minimum seldom changes, and need not take the cache line then
		same, differs := c.Branch(c.flags(c.op(ir.OpEq, next, seen)))
		c.Join(differs)
		ends = append(ends, same)
	}
	found := a.instruction(x86.CompareAndSwap, p, seen, next)
	c.Join(append(ends, c.repeatIf(c.op(ir.OpNe, found, seen), variables, found))...)
	return old
}
