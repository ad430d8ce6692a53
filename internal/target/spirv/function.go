package spirv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/legalize"
)

// writer turns one kernel into a module. A Ptr is a pointer to global bytes,
// which a driver's vectoriser understands better than an integer.
type writer struct {
	module
	f            *ir.Func
	subGroupSize uint32 // 0 unless the kernel has sub-group ops
	scalar       bool   // see [Options]

	values, labels []id    // by ID in the IR
	prologue, body section // of the function; the prologue dominates the body
	std            id
	builtIns       map[uint32]id
	blocks         [ir.SpacePrivate + 1]id // the first bytes of local and private memory
}

func newWriter(f *ir.Func) *writer {
	w := &writer{
		module: module{version: version10, capabilities: map[uint32]bool{}, declared: map[declaration]id{}},
		f:      f, values: make([]id, f.NumValues()), labels: make([]id, f.NumBlocks()), builtIns: map[uint32]id{},
	}
	w.require(capabilityAddresses)
	w.require(capabilityKernel)
	w.std = w.newID()
	w.imports.add(opExtInstImport, append([]uint32{w.std}, literal("OpenCL.std")...)...)
	for _, b := range f.Blocks {
		w.labels[b.ID] = w.newID()
	}
	return w
}

// in appends an instruction with a result of type t to a section.
func (w *writer) in(s *section, op opcode, t id, operands ...uint32) id {
	result := w.newID()
	s.add(op, append([]uint32{t, result}, operands...)...)
	return result
}

func (w *writer) op(op opcode, t id, operands ...uint32) id { return w.in(&w.body, op, t, operands...) }

func (w *writer) typeOf(t ir.Type) id {
	switch t {
	case ir.Bool:
		return w.declare(opTypeBool)
	case ir.F32, ir.F64:
		return w.floatType(t.Size())
	case ir.Ptr:
		return w.bytePointer(ir.SpaceGlobal)
	}
	return w.intType(t.Size())
}

// plain is the type that stands for t in memory and among the parameters.
func plain(t ir.Type) ir.Type {
	if t == ir.Ptr {
		return ir.I64
	}
	return t
}

// value returns the id of a constant, or of a value that is already written.
func (w *writer) value(v *ir.Value) id {
	if w.values[v.ID] == 0 {
		switch t := w.typeOf(v.Type); {
		case v.Type == ir.Ptr:
			w.values[v.ID] = w.in(&w.prologue, opConvertUToPtr, t, w.integer(8, v.Imm))
		case v.Type != ir.Bool:
			w.values[v.ID] = w.number(t, v.Type.Size(), v.Imm)
		case v.Imm != 0:
			w.values[v.ID] = w.declare(opConstantTrue, t)
		default:
			w.values[v.ID] = w.declare(opConstantFalse, t)
		}
	}
	return w.values[v.ID]
}

// plainValue is v, or its address as an integer.
func (w *writer) plainValue(v *ir.Value) id {
	if v.Type == ir.Ptr {
		return w.op(opConvertPtrToU, w.intType(8), w.value(v))
	}
	return w.value(v)
}

// fromPlain undoes plainValue.
func (w *writer) fromPlain(t ir.Type, x id) id {
	if t == ir.Ptr {
		return w.op(opConvertUToPtr, w.typeOf(t), x)
	}
	return x
}

func (w *writer) function() error {
	void, signature := w.declare(opTypeVoid), w.newID()
	function := w.in(&w.code, opFunction, void, 0, signature)
	w.globals.add(opTypeFunction, append([]uint32{signature, void}, w.parameters()...)...)
	w.code.add(opLabel, w.newID())
	w.frame()

	incoming := map[*ir.Value]int{} // where each phi's operands go, once they have ids
	for _, b := range w.f.Blocks {
		w.body.add(opLabel, w.labels[b.ID])
		for _, v := range b.Values {
			if v.Op == ir.OpPhi {
				w.values[v.ID] = w.op(opPhi, w.typeOf(v.Type), make([]uint32, 2*len(v.Args))...)
				incoming[v] = len(w.body) - 2*len(v.Args)
			} else if w.values[v.ID] = w.instruction(v); w.values[v.ID] == 0 && v.Type != ir.Void {
				return fmt.Errorf("%s: this target has no %s", v.Pos, v.Op)
			}
		}
		w.exit(b)
	}
	for _, b := range w.f.Blocks {
		for _, phi := range b.Phis() {
			for i, pred := range b.Preds {
				copy(w.body[incoming[phi]+2*i:], []id{w.value(phi.Args[i]), w.labels[pred.ID]})
			}
		}
	}
	w.prologue.add(opBranch, w.labels[w.f.Entry().ID])
	w.code = slices.Concat(w.code, w.prologue, w.body)
	w.code.add(opFunctionEnd)
	w.entryPoint(function)
	return nil
}

// parameters declares them, and returns their types.
func (w *writer) parameters() (types []id) {
	add := func(t id) id {
		types = append(types, t)
		return w.in(&w.code, opFunctionParameter, t)
	}
	for _, p := range w.f.Params {
		w.values[p.ID] = add(w.typeOf(plain(p.Type)))
		if p.Type == ir.Ptr {
			w.values[p.ID] = w.in(&w.prologue, opConvertUToPtr, w.typeOf(ir.Ptr), w.values[p.ID])
		}
	}
	if legalize.UsesLocal(w.f) {
		aligned := add(w.pointerType(storageClassWorkgroup, w.declare(opTypeVector, w.intType(8), 2)))
		w.blocks[ir.SpaceLocal] = w.in(&w.prologue, opBitcast, w.bytePointer(ir.SpaceLocal), aligned)
	}
	return types
}

func (w *writer) frame() {
	if bytes := w.f.Kernel.FrameBytes; bytes > 0 {
		array := w.declare(opTypeArray, w.intType(1), w.integer(8, bytes))
		frame := w.in(&w.code, opVariable, w.pointerType(storageClassFunction, array), storageClassFunction)
		w.decorations.add(opDecorate, frame, decorationAlignment, 16)
		w.blocks[ir.SpacePrivate] = w.in(&w.prologue, opBitcast, w.bytePointer(ir.SpacePrivate), frame)
	}
}

func (w *writer) exit(b *ir.Block) {
	switch b.Exit {
	case ir.ExitJump:
		w.body.add(opBranch, w.labels[b.Succs[0].ID])
	case ir.ExitBranch:
		w.body.add(opBranchConditional, w.value(b.Args[0]), w.labels[b.Succs[0].ID], w.labels[b.Succs[1].ID])
	default:
		w.body.add(opReturn)
	}
}

func (w *writer) entryPoint(function id) {
	inputs, size := slices.Sorted(maps.Values(w.builtIns)), w.f.Kernel.GroupSize
	operands := slices.Concat([]uint32{executionModelKernel, function}, literal(target.Entry(w.f)), inputs)
	w.entry.add(opEntryPoint, operands...)
	w.entry.add(opExecutionMode, function, executionModeContractionOff)
	if w.scalar {
		const sixteenFloats = 16<<16 | 5 // the hint says that one item fills the lanes already
		w.entry.add(opExecutionMode, function, executionModeVecTypeHint, sixteenFloats)
	}
	if w.subGroupSize != 0 {
		// Some devices end a sub-group with each row, so the group is one row. See [writer.localID].
		size = [3]int{size[0] * size[1] * size[2], 1, 1}
		w.version = version11
		w.require(capabilitySubgroupDispatch)
		w.entry.add(opExecutionMode, function, executionModeSubgroupSize, w.subGroupSize)
	}
	w.entry.add(opExecutionMode, function, executionModeLocalSize, uint32(size[0]), uint32(size[1]), uint32(size[2]))
	if w.capabilities[capabilitySubgroupShuffleINTEL] {
		w.extensions.add(opExtension, literal("SPV_INTEL_subgroups")...)
	}
}
