package spmd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// builder adds control flow to an ir.Builder.
type builder struct{ ir.Builder }

func (b *builder) i32(x int) *ir.Value { return b.Const(ir.I32, int64(x)) }
func (b *builder) newBlock() *ir.Block { return b.Block.Func.NewBlock() }

func (b *builder) load(t ir.Type, address *ir.Value) *ir.Value {
	return b.Memory(ir.OpLoad, edit.Local(t.Cell()), address)
}

func (b *builder) store(address, v *ir.Value) {
	b.Memory(ir.OpStore, edit.Local(v.Type.Cell()), address, v)
}

func (b *builder) require(ok *ir.Value, otherwise *ir.Block) { edit.Require(&b.Builder, ok, otherwise) }

// leaveIf returns a new block for when c holds, and goes on in another.
func (b *builder) leaveIf(c *ir.Value) *ir.Block {
	out, next := b.newBlock(), b.newBlock()
	b.Block.Branch(c, out, next)
	b.Block = next
	return out
}
