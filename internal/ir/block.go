package ir

import "slices"

// Append puts v at the end of the block.
func (b *Block) Append(v *Value) *Value {
	v.Block = b
	b.Values = append(b.Values, v)
	return v
}

// Phis is the run of phis at the start of the block.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n:n]
}

// NewPhi adds a phi. Its operands follow the order of b.Preds.
func (b *Block) NewPhi(t Type, args ...*Value) *Value {
	v := b.Func.NewValue(OpPhi, t, args...)
	v.Block = b
	b.Values = slices.Insert(b.Values, len(b.Phis()), v)
	return v
}

// Jump ends b, which has no successors yet, and makes it the last predecessor of to.
func (b *Block) Jump(to *Block) {
	b.Exit, b.Args, b.Succs = ExitJump, nil, []*Block{to}
	to.Preds = append(to.Preds, b)
}

// Branch ends b as Jump does, with two different successors.
func (b *Block) Branch(cond *Value, yes, no *Block) {
	b.Exit, b.Args, b.Succs = ExitBranch, []*Value{cond}, []*Block{yes, no}
	yes.Preds = append(yes.Preds, b)
	no.Preds = append(no.Preds, b)
}

// Return ends b with the function's results.
func (b *Block) Return(results ...*Value) { b.Exit, b.Args, b.Succs = ExitReturn, results, nil }

// PredIndex is the place of pred among b's predecessors, and so among its phis' operands.
func (b *Block) PredIndex(pred *Block) int { return slices.Index(b.Preds, pred) }

// RemovePred forgets the edge from pred, and its operand in each phi.
func (b *Block) RemovePred(pred *Block) {
	i := b.PredIndex(pred)
	b.Preds = slices.Delete(b.Preds, i, i+1)
	for _, v := range b.Values {
		if v.Op == OpPhi {
			v.Args = slices.Delete(v.Args, i, i+1)
		}
	}
}

// SplitEdge puts a new, empty block on the edge from b to succ.
func (b *Block) SplitEdge(succ *Block) *Block {
	mid := b.Func.NewBlock()
	mid.Exit, mid.Preds, mid.Succs = ExitJump, []*Block{b}, []*Block{succ}
	b.Succs[slices.Index(b.Succs, succ)] = mid
	succ.Preds[succ.PredIndex(b)] = mid
	return mid
}

// Split moves the values from number i on, and b's exit, to a new block. It
// leaves b without an exit.
func (b *Block) Split(i int) *Block {
	rest := b.Func.NewBlock()
	for _, v := range b.Values[i:] {
		rest.Append(v)
	}
	b.Values = b.Values[:i:i]
	rest.TakeExit(b)
	return rest
}

// TakeExit moves the exit of from, with its edges, to b.
func (b *Block) TakeExit(from *Block) {
	b.Exit, b.Args, b.Succs = from.Exit, from.Args, from.Succs
	from.Exit, from.Args, from.Succs = ExitUnreachable, nil, nil
	for _, succ := range b.Succs {
		succ.Preds[succ.PredIndex(from)] = b
	}
}

// Builder appends values to a block, all at one position.
type Builder struct {
	Block *Block
	Pos   *Pos
}

// Typed appends an op with a result of type t.
func (b *Builder) Typed(op Op, t Type, args ...*Value) *Value {
	v := b.Block.Func.NewValue(op, t, args...)
	v.Pos = b.Pos
	return b.Block.Append(v)
}

// Op appends an op whose operands decide the type of its result.
func (b *Builder) Op(op Op, args ...*Value) *Value { return b.Typed(op, op.ResultType(args), args...) }

// Const returns a constant of the block's function.
func (b *Builder) Const(t Type, bits int64) *Value { return b.Block.Func.Const(t, bits) }

// Not negates a Bool.
func (b *Builder) Not(c *Value) *Value { return b.Op(OpXor, c, b.Const(Bool, 1)) }

// Offset appends p + bytes.
func (b *Builder) Offset(p *Value, bytes int64) *Value {
	if bytes == 0 {
		return p
	}
	v := b.Op(OpOffset, p)
	v.Imm = bytes
	return v
}

// Index appends p + i*stride.
func (b *Builder) Index(p, i *Value, stride int64) *Value {
	v := b.Op(OpIndex, p, i)
	v.Imm = stride
	return v
}

// Memory appends a load, a store or an atomic op.
func (b *Builder) Memory(op Op, access Access, args ...*Value) *Value {
	t := Void
	if ops[op].shape[0] == 'c' {
		t = access.Cell.Type()
	}
	v := b.Typed(op, t, args...)
	v.Access = access
	return v
}

// Result appends result number i of a call or a vector load.
func (b *Builder) Result(of *Value, i int, t Type) *Value {
	v := b.Typed(OpResult, t, of)
	v.Imm = int64(i)
	return v
}

// ResultType is the type that op gives for these operands. Conversions and
// memory ops do not follow from their operands, and give Void here.
func (op Op) ResultType(args []*Value) Type {
	shape := ops[op].shape
	for i, arg := range args {
		if letter := shape[0]; 'A' <= letter && letter <= 'Z' && i+1 < len(shape) && shape[i+1] == letter {
			return arg.Type
		}
	}
	return fixedTypes[shape[0]]
}

var fixedTypes = [128]Type{'b': Bool, 'w': I32, 'l': I64, 's': F32, 'd': F64, 'p': Ptr}
