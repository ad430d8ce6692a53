package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// If runs then under a condition, and leaves b where the two paths meet.
func If(b *ir.Builder, cond *ir.Value, then func()) {
	f := b.Block.Func
	yes, join := f.NewBlock(), f.NewBlock()
	b.Block.Branch(cond, yes, join)
	b.Block = yes
	then()
	b.Block.Jump(join)
	b.Block = join
}

// Require goes on in a new block if ok holds, and otherwise leaves for another.
func Require(b *ir.Builder, ok *ir.Value, otherwise *ir.Block) {
	next := b.Block.Func.NewBlock()
	b.Block.Branch(ok, next, otherwise)
	b.Block = next
}

// For appends a loop that runs body for each i from first, by step, while it is below n, taken as unsigned.
func For(b *ir.Builder, first, n *ir.Value, step int64, body func(i *ir.Value)) {
	i := BeginLoop(b, first)
	inside, done := b.Block.Func.NewBlock(), b.Block.Func.NewBlock()
	b.Block.Branch(b.Op(ir.OpLtU, i[0], n), inside, done)
	b.Block = inside
	body(i[0])
	Continue(b, i, b.Op(ir.OpAdd, i[0], b.Const(n.Type, step)))
	b.Block = done
}

// BeginLoop goes on in the header of a new loop, and returns its variables, of which there must be one at least.
func BeginLoop(b *ir.Builder, initial ...*ir.Value) []*ir.Value {
	from := b.Block
	b.Block = from.Func.NewBlock()
	return slices.Clone(JumpWith(from, b.Block, initial))
}

// Continue ends the block with the back edge of a loop, on which its variables take their next values.
func Continue(b *ir.Builder, variables []*ir.Value, next ...*ir.Value) {
	JumpWith(b.Block, variables[0].Block, next)
}

// JumpWith ends from with a jump to join, whose phis gather the values. It returns those phis.
func JumpWith(from, join *ir.Block, values []*ir.Value) []*ir.Value {
	for i, v := range values {
		if len(join.Preds) == 0 {
			join.NewPhi(v.Type)
		}
		join.Values[i].Args = append(join.Values[i].Args, v)
	}
	from.Jump(join)
	return join.Phis()
}

// Resize converts an integer: to its low bits, or with its sign.
func Resize(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	} else if t == ir.I32 {
		return b.Op(ir.OpNarrow, x)
	}
	return b.Op(ir.OpSExt, x)
}

// Bitcast gives the bits of x a type of the same size.
func Bitcast(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Typed(ir.OpBitcast, t, x)
}

// ID appends one of the ops that give an item's place.
func ID(b *ir.Builder, op ir.Op, t ir.Type, dim int) *ir.Value {
	v := b.Typed(op, t)
	v.Imm = int64(dim)
	return v
}

// Global and Local describe a plain access to those spaces.
func Global(cell ir.Cell) ir.Access { return ir.Access{Cell: cell, Space: ir.SpaceGlobal} }
func Local(cell ir.Cell) ir.Access  { return ir.Access{Cell: cell, Space: ir.SpaceLocal} }

// Prepend returns a builder for a new entry block, which has no exit yet, and the old entry.
func Prepend(f *ir.Func) (*ir.Builder, *ir.Block) {
	body := f.Entry().Split(0)
	return &ir.Builder{Block: f.Entry(), Pos: f.Pos}, body
}

// InsertAfterPhis puts the code that build appends at the start of a block.
func InsertAfterPhis(block *ir.Block, pos *ir.Pos, build func(*ir.Builder)) {
	rest := block.Values[len(block.Phis()):]
	block.Values = block.Phis()
	build(&ir.Builder{Block: block, Pos: pos})
	block.Values = append(block.Values, rest...)
}

// CopyExpression appends the pure ops that compute v from its leaves: constants, parameters, and the
// values for which isLeaf holds, if it is not nil. v may belong to a clone of b's function.
func CopyExpression(b *ir.Builder, v *ir.Value, isLeaf func(*ir.Value) bool) *ir.Value {
	switch {
	case v.IsConst():
		return b.Const(v.Type, v.Imm)
	case v.Op == ir.OpParam:
		return b.Block.Func.Params[v.Imm]
	case isLeaf != nil && isLeaf(v):
		return v
	}
	twin := b.Block.Func.CloneValue(v)
	for i, arg := range twin.Args {
		twin.Args[i] = CopyExpression(b, arg, isLeaf)
	}
	return b.Block.Append(twin)
}
