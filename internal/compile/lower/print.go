package opt

import "github.com/sickle/sickle/internal/ir"

func (l *lowering) lowerPrint(b *ir.Builder, v *ir.Value) {
	l.Prints = true
	const room = OutputBytes - OutputHeader
	output, e := l.f.Params[InputOutput], l.newEntry(b, v, room)
	word := func(x int64) *ir.Value { return b.Const(ir.I64, x) }
	size := word(8*int64(1+len(e.words)) + 7)
	for _, s := range e.strings {
		size = b.Op(ir.OpAdd, size, l.lengthOf(b, e, s))
	}
	size = b.Op(ir.OpAnd, size, word(-8))
	// Looking first keeps the count from wrapping, however much a kernel prints.
	when(b, b.Op(ir.OpLeU, b.Memory(ir.OpAtomicAdd, global(ir.CellI32), output, b.Const(ir.I32, 0)), b.Const(ir.I32, room)), func() {
		start := b.Op(ir.OpZExt, b.Memory(ir.OpAtomicAdd, global(ir.CellI32), output, b.Op(ir.OpNarrow, size)))
		at, fits := b.Index(b.Offset(output, OutputHeader), start, 1), b.Op(ir.OpLeU, b.Op(ir.OpAdd, start, size), word(room))
		when(b, b.Op(ir.OpLtU, start, word(room)), func() {
			storeWords(b, at, 0, b.Op(ir.OpSelect, fits, word(int64(e.site)), word(LostSite)))
		})
		when(b, fits, func() {
			storeWords(b, at, 8, e.words...)
			l.storeStrings(b, e, at)
		})
	})
}
