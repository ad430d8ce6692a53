package lower

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

func lowerPrint(u *pass.Unit, b *ir.Builder, v *ir.Value) {
	u.Prints = true
	const room = launch.OutputBytes - launch.OutputHeader
	output, e := u.Func.Params[launch.InputOutput], newEntry(u, b, v, room)
	word := func(x int64) *ir.Value { return b.Const(ir.I64, x) }
	size := word(8*int64(1+len(e.words)) + 7)
	for _, s := range e.strings {
		size = b.Op(ir.OpAdd, size, lengthOf(u, b, e, s))
	}
	size = b.Op(ir.OpAnd, size, word(-8))
	// reserve takes bytes of the output, and gives the count before.
	reserve := func(bytes *ir.Value) *ir.Value {
		return b.Memory(ir.OpAtomicAdd, edit.Global(ir.CellI32), output, bytes)
	}
	// Looking first keeps the count from wrapping, however much a kernel prints.
	edit.If(b, b.Op(ir.OpLeU, reserve(b.Const(ir.I32, 0)), b.Const(ir.I32, room)), func() {
		start := b.Op(ir.OpZExt, reserve(b.Op(ir.OpNarrow, size)))
		at := b.Index(b.Offset(output, launch.OutputHeader), start, 1)
		fits := b.Op(ir.OpLeU, b.Op(ir.OpAdd, start, size), word(room))
		edit.If(b, b.Op(ir.OpLtU, start, word(room)), func() {
			storeWords(b, at, 0, b.Op(ir.OpSelect, fits, word(int64(e.site)), word(launch.LostSite)))
		})
		edit.If(b, fits, func() {
			storeWords(b, at, 8, e.words...)
			storeStrings(u, b, e, at)
		})
	})
}
