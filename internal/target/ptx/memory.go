package ptx

import (
	"fmt"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

var cellSuffixes = [...]string{
	ir.CellBool: ".u8", ir.CellS8: ".s8", ir.CellU8: ".u8", ir.CellS16: ".s16", ir.CellU16: ".u16",
	ir.CellI32: ".u32", ir.CellI64: ".u64", ir.CellF32: ".f32", ir.CellF64: ".f64", ir.CellPtr: ".u64",
}

// vector lists the registers of an op that has several results.
func (e *emitter) vector(v *ir.Value) []string {
	for len(e.vectors[v]) < v.NumResults() {
		e.vectors[v] = append(e.vectors[v], e.temp(v.TypeOfResults()))
	}
	return e.vectors[v]
}

func (e *emitter) registers(values []*ir.Value) (registers []string) {
	for _, v := range values {
		registers = append(registers, e.register(v))
	}
	return registers
}

func braced(registers []string) string { return "{" + strings.Join(registers, ", ") + "}" }

// access writes a plain load or store.
func (e *emitter) access(v *ir.Value) {
	form, cell, addr := spaceSuffixes[v.Access.Space], v.Access.Cell, e.address(v)
	if v.Access.Space == ir.SpaceGlobal && v.Access.IsReadOnly() && v.Op.Effect() == ir.Reads {
		form += ".nc"
	}
	if v.Op == ir.OpLoadVec || v.Op == ir.OpStoreVec {
		form += fmt.Sprint(".v", v.Imm)
	}
	form += cellSuffixes[cell]
	switch {
	case v.Op == ir.OpLoadVec:
		e.op("ld"+form, braced(e.vector(v)), addr)
	case v.Op == ir.OpStoreVec:
		e.op("st"+form, addr, braced(e.registers(v.Args[1:])))
	case v.Op == ir.OpLoad && cell == ir.CellBool:
		e.op("setp.ne.b32", e.name(v), e.compute(ir.I32, "ld"+form, addr), "0")
	case v.Op == ir.OpLoad:
		e.op("ld"+form, e.name(v), addr)
	case cell == ir.CellBool:
		e.op("st"+form, addr, e.compute(ir.I32, "selp.b32", "1", "0", e.name(v.Args[1])))
	default:
		e.op("st"+form, addr, e.register(v.Args[1]))
	}
}

var atomicForms = [ir.NumOps]form{
	ir.OpAtomicSwap: {".exch", &bitsOf},
	ir.OpAtomicCAS:  {".cas", &bitsOf},
	ir.OpAtomicAdd:  {".add", &unsignedOf},
	ir.OpAtomicAnd:  {".and", &bitsOf},
	ir.OpAtomicOr:   {".or", &bitsOf},
	ir.OpAtomicMinS: {".min", &signedOf},
	ir.OpAtomicMinU: {".min", &unsignedOf},
	ir.OpAtomicMaxS: {".max", &signedOf},
	ir.OpAtomicMaxU: {".max", &unsignedOf},
}

// atomic writes an atomic op. A sequentially consistent one is a fence and
// then an access that acquires, as in NVIDIA's own C++ library.
func (e *emitter) atomic(v *ir.Value) {
	scope, order, ordered := ".gpu", ".relaxed", v.Access.Flags&ir.Ordered != 0
	if v.Access.Space == ir.SpaceLocal {
		scope = ".cta"
	} else if v.Op == ir.OpAtomicLoad && !ordered { // so that it sees the host's stores too, which takes no fence
		scope = ".sys"
	}
	operands := append([]string{e.address(v)}, e.registers(v.Args[1:])...)
	if ordered {
		e.op("fence.sc" + scope)
		order = ".acquire"
	}
	where, cell := scope+spaceSuffixes[v.Access.Space], v.Access.Cell
	switch {
	case v.Op == ir.OpAtomicLoad:
		e.op("ld"+order+where+cellSuffixes[cell], e.name(v), operands[0])
	case v.Op == ir.OpAtomicStore:
		e.op("st.relaxed"+where+cellSuffixes[cell], operands...)
	case e.uses[v.ID] == 0 && !ordered && v.Op.IsAtomicUpdate():
		e.op("red.relaxed"+where+atomicForms[v.Op].on(v.Type), operands...)
	default:
		e.op("atom"+order+where+atomicForms[v.Op].on(v.Type), append([]string{e.name(v)}, operands...)...)
	}
}
