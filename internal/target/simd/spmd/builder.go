package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// builder adds control flow to an ir.Builder.
type builder struct{ ir.Builder }

func (b *builder) i32(x int) *ir.Value { return b.Const(ir.I32, int64(x)) }
func (b *builder) newBlock() *ir.Block { return b.Block.Func.NewBlock() }

func (b *builder) load(t ir.Type, address *ir.Value) *ir.Value {
	return b.Memory(ir.OpLoad, ir.Access{Cell: t.Cell(), Space: ir.SpaceLocal}, address)
}

func (b *builder) store(address, v *ir.Value) {
	b.Memory(ir.OpStore, ir.Access{Cell: v.Type.Cell(), Space: ir.SpaceLocal}, address, v)
}

// require goes on in a new block if ok holds.
func (b *builder) require(ok *ir.Value, otherwise *ir.Block) {
	next := b.newBlock()
	b.Block.Branch(ok, next, otherwise)
	b.Block = next
}

// leaveIf returns a new block for when c holds, and goes on in another.
func (b *builder) leaveIf(c *ir.Value) *ir.Block {
	out, next := b.newBlock(), b.newBlock()
	b.Block.Branch(c, out, next)
	b.Block = next
	return out
}

// loop starts a loop, and returns its variables.
func (b *builder) loop(initial ...*ir.Value) []*ir.Value {
	header := b.newBlock()
	b.Block.Jump(header)
	b.Block = header
	for _, v := range initial {
		header.NewPhi(v.Type, v)
	}
	return slices.Clone(header.Phis())
}

// repeat ends the block with the next turn of a loop.
func (b *builder) repeat(variables []*ir.Value, next ...*ir.Value) {
	for i, phi := range variables {
		phi.Args = append(phi.Args, next[i])
	}
	b.Block.Jump(variables[0].Block)
}
