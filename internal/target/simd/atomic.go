package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// atomicOp is an atomic op that writes.
type atomicOp struct {
	*Compiler
	op      ir.Op
	cell    ir.Cell
	ordered bool
}

// ownWord numbers the staging memory after that of an atomic op's operands and result.
const ownWord = 4

func (c *Compiler) atomic(v *ir.Value, args []*Value) *Value {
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
	case c.Lanes == 1 || c.program.Cold(v.Block), a.op == ir.OpAtomicStore && AllUniform(args):
		return scalar(args)
	case !p.Uniform() || a.op == ir.OpAtomicStore:
		return c.EachLane(result, args, scalar)
	case a.op.IsAtomicUpdate() && x.Type.IsInt() && result == ir.Void:
		scalar([]*Value{p, a.combined(x)})
		return nil
	case local || tallied:
		return c.EachLane(result, args, scalar)
	}

	// The lanes share one address. They take turns on a copy, and the memory changes once.
	own := c.staging(ownWord)
	onCopy := func(initial *Value) (results, final *Value) {
		c.machine.Store(a.cell, own, initial)
		results = c.EachLane(result, append([]*Value{own}, args[1:]...), a.plain)
		return results, c.machine.Load(a.cell, own)
	}
	if a.op == ir.OpAtomicAdd && x.Type.IsInt() {
		before, total := onCopy(Constant(x.Type, 0))
		return c.Op(ir.OpAdd, before, scalar([]*Value{p, total}))
	}
	var results *Value
	a.update(p, func(old *Value) (final *Value) {
		results, final = onCopy(old)
		return final
	})
	return results
}

// combined is the one operand that has the effect of those of all active lanes.
func (a atomicOp) combined(x *Value) *Value {
	c, op := a.Compiler, a.op.Update()
	switch {
	case x.Uniform() && op == ir.OpAdd:
		count := c.Typed(ir.OpZExt, ir.I64, c.Typed(ir.OpPopcount, ir.I32, c.LaneBits(c.active.mask)))
		return c.Op(ir.OpMul, x, c.As(x.Type, count))
	case x.Uniform():
		return x
	}
	least := int64(-1) << (x.Type.Bits() - 1)
	identity := map[ir.Op]int64{ir.OpAnd: -1, ir.OpMinU: -1, ir.OpMinS: ^least, ir.OpMaxS: least}[op]
	return c.acrossLanes(op, c.Op(ir.OpSelect, c.active.mask, x, Constant(x.Type, identity)))
}

// next is what the op leaves in a cell that held old.
func (a atomicOp) next(old *Value, args []*Value) *Value {
	c := a.Compiler
	switch {
	case a.op == ir.OpAtomicCAS:
		return c.Op(ir.OpSelect, c.Op(ir.OpEq, old, args[1]), args[2], old)
	case a.op == ir.OpAtomicStore || a.op == ir.OpAtomicSwap:
		return args[1]
	case old.Type.IsFloat():
		return c.Op(ir.OpFAdd, old, args[1])
	}
	return c.Op(a.op.Update(), old, args[1])
}

// plain carries the op out on memory that no other thread uses.
func (a atomicOp) plain(args []*Value) *Value {
	old := a.machine.Load(a.cell, args[0])
	a.machine.Store(a.cell, args[0], a.next(old, args))
	return old
}

func (a atomicOp) locked(args []*Value) *Value {
	switch {
	case a.op == ir.OpAtomicStore && !a.ordered:
		return a.plain(args)
	case a.op.IsAtomicUpdate() && (a.op != ir.OpAtomicAdd || !args[1].Type.IsInt()):
		return a.update(args[0], func(old *Value) *Value { return a.next(old, args) })
	}
	return a.machine.Atomic(a.op, args[1].Type, a.ordered, args[0], args[1:]...)
}

// update changes a cell with a loop of compare and swap, and returns what it held.
func (a atomicOp) update(p *Value, change func(old *Value) *Value) *Value {
	c, t := a.Compiler, a.cell.Type()
	word := integerLike(t)
	variables := c.loopWith(1, c.machine.Load(word.Cell(), p))
	seen := variables[0]
	old := c.Bitcast(t, seen)
	next := c.Bitcast(word, change(old))
	var ends []*mach.Block
	if !a.ordered { // a minimum seldom changes, and need not take the cache line then
		same, differs := c.Branch(c.Flags(c.Op(ir.OpEq, next, seen)))
		c.Join(differs)
		ends = append(ends, same)
	}
	found := c.machine.Atomic(ir.OpAtomicCAS, word, a.ordered, p, seen, next)
	c.Join(append(ends, c.repeatIf(c.Op(ir.OpNe, found, seen), variables, found))...)
	return old
}

func integerLike(t ir.Type) ir.Type { return [...]ir.Type{ir.I32, ir.I64}[t.Size()/8] }

// atomicLoad is for a machine on which a plain load may be reordered, and a vector's lanes may tear.
func (c *Compiler) atomicLoad(v *ir.Value, p *Value) *Value {
	scalar := func(args []*Value) *Value {
		if v.Access.Flags&ir.Ordered == 0 {
			return &Value{Type: v.Type, Reg: c.machine.Load(v.Access.Cell, args[0]).Reg}
		}
		return c.Bitcast(v.Type, c.machine.Atomic(v.Op, integerLike(v.Type), true, args[0]))
	}
	if p.Uniform() {
		return scalar([]*Value{p})
	}
	return c.EachLane(v.Type, []*Value{p}, scalar)
}
