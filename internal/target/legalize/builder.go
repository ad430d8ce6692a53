package legalize

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// builder adds shorthands to the IR's own.
type builder struct{ *ir.Builder }

func at(b *ir.Block) *builder { return &builder{&ir.Builder{Block: b}} }

// rebuild is [edit.Rebuild] with that builder.
func rebuild(f *ir.Func, visit func(b *builder, v *ir.Value) *ir.Value) {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value { return visit(&builder{b}, v) })
}

// imm appends an op whose second operand is a constant of the first one's type.
func (b *builder) imm(op ir.Op, x *ir.Value, y int64) *ir.Value {
	return b.Op(op, x, b.Const(x.Type, y))
}

func (b *builder) i32(x int64) *ir.Value { return b.Const(ir.I32, x) }

func (b *builder) pick(c, x, y *ir.Value) *ir.Value { return b.Typed(ir.OpSelect, x.Type, c, x, y) }

// bits reinterprets a float as an integer.
func (b *builder) bits(x *ir.Value) *ir.Value { return b.Typed(ir.OpBitcast, intLike(x.Type), x) }

func intLike(t ir.Type) ir.Type {
	if t.Size() == 4 {
		return ir.I32
	}
	return ir.I64
}
