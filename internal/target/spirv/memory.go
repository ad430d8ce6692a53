package spirv

import "github.com/sickle/sickle/internal/ir"

var storageClasses = [...]uint32{
	ir.SpaceGlobal: storageClassCrossWorkgroup, ir.SpaceLocal: storageClassWorkgroup, ir.SpacePrivate: storageClassFunction,
}

func (w *writer) bytePointer(space ir.Space) id {
	return w.pointerType(storageClasses[space], w.intType(1))
}

// pointer returns the address of a memory op as a pointer to t.
func (w *writer) pointer(v *ir.Value, t id) id {
	space := v.Access.Space
	address := w.value(v.Args[0])
	if space != ir.SpaceGlobal {
		address = w.op(opPtrAccessChain, w.bytePointer(space), w.blocks[space], w.widened(v.Args[0], ir.I64))
	}
	if t == w.intType(1) {
		return address
	}
	return w.op(opBitcast, w.pointerType(storageClasses[space], t), address)
}

func (w *writer) access(v *ir.Value) id {
	cell := v.Access.Cell
	t, bytes := w.intType(cell.Size()), cell.Size()
	if cell.Type().IsFloat() {
		t = w.floatType(bytes)
	}
	if v.Op == ir.OpLoadVec || v.Op == ir.OpStoreVec {
		t, bytes = w.declare(opTypeVector, t, uint32(v.Imm)), bytes*v.Imm
	}
	pointer := w.pointer(v, t)
	switch v.Op {
	case ir.OpLoad:
		return w.fromCell(cell, w.op(opLoad, t, pointer, memoryAccessAlignedMask, uint32(bytes)))
	case ir.OpLoadVec:
		return w.op(opLoad, t, pointer, memoryAccessAlignedMask, uint32(bytes))
	}
	var cells []id
	for _, arg := range v.Args[1:] {
		cells = append(cells, w.toCell(cell, arg))
	}
	stored := cells[0]
	if len(cells) > 1 {
		stored = w.op(opCompositeConstruct, t, cells...)
	}
	w.body.add(opStore, pointer, stored, memoryAccessAlignedMask, uint32(bytes))
	return 0
}

func (w *writer) fromCell(cell ir.Cell, x id) id {
	switch t := w.typeOf(cell.Type()); cell {
	case ir.CellBool:
		return w.op(opINotEqual, t, x, w.integer(1, 0))
	case ir.CellS8, ir.CellS16:
		return w.op(opSConvert, t, x)
	case ir.CellU8, ir.CellU16:
		return w.op(opUConvert, t, x)
	}
	return w.fromPlain(cell.Type(), x)
}

func (w *writer) toCell(cell ir.Cell, v *ir.Value) id {
	switch {
	case cell == ir.CellBool:
		return w.op(opSelect, w.intType(1), w.value(v), w.integer(1, 1), w.integer(1, 0))
	case cell.Size() < 4:
		return w.op(opUConvert, w.intType(cell.Size()), w.value(v))
	}
	return w.plainValue(v)
}

var atomics = [ir.NumOps]opcode{
	ir.OpAtomicSwap: opAtomicExchange, ir.OpAtomicAdd: opAtomicIAdd, ir.OpAtomicAnd: opAtomicAnd, ir.OpAtomicOr: opAtomicOr,
	ir.OpAtomicMinS: opAtomicSMin, ir.OpAtomicMinU: opAtomicUMin,
	ir.OpAtomicMaxS: opAtomicSMax, ir.OpAtomicMaxU: opAtomicUMax,
}

// ordersAll is the semantics of a barrier and of an ordered atomic op.
const ordersAll = memorySemanticsSequentiallyConsistentMask |
	memorySemanticsWorkgroupMemoryMask | memorySemanticsCrossWorkgroupMemoryMask

func (w *writer) atomic(v *ir.Value) id {
	t := w.typeOf(v.Access.Cell.Type())
	if v.Access.Cell.Size() == 8 {
		w.require(capabilityInt64Atomics)
	}
	var reach, order int64 = scopeDevice, 0
	if v.Access.Space == ir.SpaceLocal {
		reach = scopeWorkgroup
	}
	if v.Access.Flags&ir.Ordered != 0 {
		order = ordersAll
	}
	pointer, scope, semantics := w.pointer(v, t), w.integer(4, reach), w.integer(4, order)
	switch v.Op {
	case ir.OpAtomicLoad:
		return w.op(opAtomicLoad, t, pointer, scope, semantics)
	case ir.OpAtomicStore:
		w.body.add(opAtomicStore, pointer, scope, semantics, w.value(v.Args[1]))
		return 0
	case ir.OpAtomicCAS:
		return w.op(opAtomicCompareExchange, t, pointer, scope, semantics, semantics,
			w.value(v.Args[2]), w.value(v.Args[1]))
	}
	return w.op(atomics[v.Op], t, pointer, scope, semantics, w.value(v.Args[1]))
}
