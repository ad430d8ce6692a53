package plugintest

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// parse reads one of this package's own kernels.
func parse(format string, args ...any) *ir.Func {
	funcs, err := ir.Parse(fmt.Sprintf(format, args...))
	if err != nil {
		panic(err)
	}
	funcs[0].Order()
	return funcs[0]
}

// groupSize is the size of a group whose size does not matter.
const groupSize = 64

// builder writes a kernel of one block, whose parameters are pointers.
type builder struct {
	ir.Builder
	f           *ir.Func
	local, item *ir.Value // the index in the group and in the grid
}

func newBuilder(name string, pointers int) *builder {
	f := ir.NewFunc(name)
	f.Stage = ir.Lowered
	f.Kernel = &ir.Kernel{GroupSize: [3]int{groupSize, 1, 1}}
	for range pointers {
		f.NewParam(ir.Ptr, "")
	}
	f.Entry().Return()
	b := &builder{Builder: ir.Builder{Block: f.Entry()}, f: f}
	b.local = b.Typed(ir.OpLocalID, ir.I32)
	b.item = b.affine(b.Typed(ir.OpGroupID, ir.I32), groupSize, b.local)
	return b
}

func (b *builder) i32(x int64) *ir.Value { return b.Const(ir.I32, x) }

func (b *builder) affine(x *ir.Value, scale int64, offset *ir.Value) *ir.Value {
	return b.Op(ir.OpAdd, b.Op(ir.OpMul, x, b.i32(scale)), offset)
}

func global(cell ir.Cell) ir.Access { return ir.Access{Cell: cell, Space: ir.SpaceGlobal} }

// slot is the address of this item's word in a column of a table with that many rows.
func (b *builder) slot(table *ir.Value, column, rows int) *ir.Value {
	return b.Offset(b.Index(table, b.item, 8), int64(8*column*rows))
}

func (b *builder) get(table *ir.Value, column, rows int, t ir.Type) *ir.Value {
	return b.Memory(ir.OpLoad, global(t.Cell()), b.slot(table, column, rows))
}

func (b *builder) put(table *ir.Value, column, rows int, v *ir.Value) {
	b.Memory(ir.OpStore, global(v.Type.Cell()), b.slot(table, column, rows), v)
}

// valueTypes lists the types that a target has.
func valueTypes(t *target.Target) []ir.Type {
	types := []ir.Type{ir.Bool, ir.I32, ir.I64, ir.F32, ir.Ptr}
	if t.Float64 {
		types = append(types, ir.F64)
	}
	return types
}
