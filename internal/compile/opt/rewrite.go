package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Rebuild calls visit for each value, with a builder that appends just before
// it. A result other than nil replaces the value.
func Rebuild(f *ir.Func, visit func(b *ir.Builder, v *ir.Value) *ir.Value) {
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolved()
			}
			if w := visit(&ir.Builder{Block: block, Pos: v.Pos}, v); w != nil {
				v.ReplaceWith(w)
			} else {
				block.Append(v)
			}
		}
	}
	f.Sweep()
}

// Expand replaces each value that matches by code that may branch. That code
// is appended by expand, which leaves the builder at an open block and returns
// the value's replacement, if it has a result.
func Expand(f *ir.Func, matches func(*ir.Value) bool, expand func(b *ir.Builder, v *ir.Value) *ir.Value) {
	for _, block := range slices.Clone(f.Blocks) {
		if !slices.ContainsFunc(block.Values, matches) {
			continue
		}
		rest := block.Split(len(block.Phis()))
		b := &ir.Builder{Block: block}
		for _, v := range rest.Values {
			if !matches(v) {
				b.Block.Append(v)
				continue
			}
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolved()
			}
			b.Pos = v.Pos
			if w := expand(b, v); w != nil {
				v.ReplaceWith(w)
			}
		}
		rest.Values = nil
		b.Block.TakeExit(rest)
	}
	f.Sweep()
}

// when runs then under a condition, and leaves b where the two paths meet.
func when(b *ir.Builder, cond *ir.Value, then func()) {
	f := b.Block.Func
	yes, join := f.NewBlock(), f.NewBlock()
	b.Block.Branch(cond, yes, join)
	b.Block = yes
	then()
	b.Block.Jump(join)
	b.Block = join
}

// countTo appends a loop that runs body for each i from 0 below n, taken as unsigned.
func countTo(b *ir.Builder, n *ir.Value, body func(i *ir.Value)) {
	countBy(b, b.Const(n.Type, 0), n, 1, body)
}

// countBy is countTo with a first value and a step.
func countBy(b *ir.Builder, first, n *ir.Value, step int64, body func(i *ir.Value)) {
	f := b.Block.Func
	header, inside, done := f.NewBlock(), f.NewBlock(), f.NewBlock()
	b.Block.Jump(header)
	b.Block = header
	i := header.NewPhi(n.Type, first)
	header.Branch(b.Op(ir.OpLtU, i, n), inside, done)
	b.Block = inside
	body(i)
	i.Args = append(i.Args, b.Op(ir.OpAdd, i, b.Const(n.Type, step)))
	b.Block.Jump(header)
	b.Block = done
}

// resize converts an integer: to its low bits, or with its sign.
func resize(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	} else if t == ir.I32 {
		return b.Op(ir.OpNarrow, x)
	}
	return b.Op(ir.OpSExt, x)
}

// prepend returns a builder for a new entry block, and the old entry.
func prepend(f *ir.Func) (*ir.Builder, *ir.Block) {
	body := f.Entry().Split(0)
	return &ir.Builder{Block: f.Entry(), Pos: f.Pos}, body
}

// insertAt puts the code that build appends before value number at of a block.
func insertAt(block *ir.Block, at int, pos *ir.Pos, build func(*ir.Builder)) {
	rest := slices.Clone(block.Values[at:])
	block.Values = block.Values[:at]
	build(&ir.Builder{Block: block, Pos: pos})
	block.Values = append(block.Values, rest...)
}

// copyExpression appends the pure ops that compute v from its leaves. Constants and
// parameters may belong to a clone of b's function.
func copyExpression(b *ir.Builder, v *ir.Value, isLeaf func(*ir.Value) bool) *ir.Value {
	switch {
	case v.IsConst():
		return b.Const(v.Type, v.Imm)
	case v.Op == ir.OpParam:
		return b.Block.Func.Params[v.Imm]
	case isLeaf(v):
		return v
	}
	twin := b.Block.Func.CloneValue(v)
	for i, arg := range twin.Args {
		twin.Args[i] = copyExpression(b, arg, isLeaf)
	}
	return b.Block.Append(twin)
}

// copyInto appends all that computes v, which depends only on the item and the parameters.
func copyInto(b *ir.Builder, v *ir.Value) *ir.Value {
	return copyExpression(b, v, func(*ir.Value) bool { return false })
}
