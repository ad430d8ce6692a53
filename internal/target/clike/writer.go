package clike

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

var (
	typeNames   = [...]string{ir.Bool: "bool", ir.I32: "u32", ir.I64: "u64", ir.F32: "f32", ir.F64: "f64", ir.Ptr: "u64"}
	signedNames = [len(typeNames)]string{ir.I32: "i32", ir.I64: "i64"}
	cellNames   = [...]string{
		ir.CellBool: "u8", ir.CellS8: "i8", ir.CellU8: "u8", ir.CellS16: "i16", ir.CellU16: "u16",
		ir.CellI32: "u32", ir.CellI64: "u64", ir.CellF32: "f32", ir.CellF64: "f64", ir.CellPtr: "u64",
	}
)

const axes = "xyz"

// writer writes one kernel. Variables are declared first, so that a goto passes
// no declaration. A phi has a second variable, which its edges assign.
type writer struct {
	*dialect
	f   *ir.Func
	out bytes.Buffer
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.out, format, args...) }

func (w *writer) template(v *ir.Value) string {
	if template := w.fastOps.find(v); template != "" && w.f.Kernel.FastMath {
		return template
	}
	return w.ops.find(v)
}

func (w *writer) isNative(v *ir.Value) bool {
	return slices.Contains(w.native, v.Op) && w.template(v) != ""
}

// spelledOut reports whether the writer needs no template for the op.
func spelledOut(op ir.Op) bool {
	plainAccess := op.IsMemory() && !op.IsAtomic()
	return op == ir.OpPhi || op == ir.OpResult || plainAccess
}

func (w *writer) params() (list []string) {
	for _, p := range w.f.Params {
		list = append(list, typeNames[p.Type]+" "+w.operand(p))
	}
	return list
}

// memoryTypes declares the types through which the kernel accesses memory.
// vector defines one of n cells.
func (w *writer) memoryTypes(vector func(cell, name string, n, bytes int64) string) {
	declared := map[string]bool{}
	for v := range w.f.Values {
		if !v.Op.IsMemory() || v.Op.IsAtomic() || declared[memoryType(v)] {
			continue
		}
		cell, name := cellNames[v.Access.Cell], memoryType(v)
		declared[name] = true
		if isVector(v) {
			w.printf("%s\n", vector(cell, name, v.Imm, v.Imm*v.Access.Cell.Size()))
		} else {
			w.printf("typedef %s __attribute__((may_alias)) %s;\n", cell, name)
		}
	}
}

func isVector(v *ir.Value) bool { return v.Op == ir.OpLoadVec || v.Op == ir.OpStoreVec }

func isOrdered(v *ir.Value) bool { return v.Access.Flags&ir.Ordered != 0 }

func memoryType(v *ir.Value) string {
	switch cell := cellNames[v.Access.Cell]; {
	case v.Op.IsAtomic():
		return cell
	case isVector(v):
		return fmt.Sprintf("any_%sx%d", cell, v.Imm)
	default:
		return "any_" + cell
	}
}

func (w *writer) function() {
	w.header(w)
	if bytes := w.f.Kernel.FrameBytes; bytes > 0 {
		w.printf("\tu8 frame[%d] __attribute__((aligned(16)));\n", bytes)
	}
	for v := range w.f.Values {
		switch {
		case v.Op == ir.OpPhi:
			w.printf("\t%s v%d, next%[2]d;\n", typeNames[v.Type], v.ID)
		case v.Op == ir.OpLoadVec:
			w.printf("\t%s v%d;\n", memoryType(v), v.ID)
		case v.Type != ir.Void:
			w.printf("\t%s v%d;\n", typeNames[v.Type], v.ID)
		}
	}
	for _, b := range w.f.Blocks {
		if len(b.Preds) > 0 {
			w.printf("b%d:\n", b.ID)
		}
		for _, v := range b.Values {
			w.printf("\t%s;\n", w.statement(v))
		}
		w.exit(b)
	}
	w.printf("}\n")
}

func (w *writer) exit(b *ir.Block) {
	switch b.Exit {
	case ir.ExitJump:
		to := b.Succs[0]
		for _, phi := range to.Phis() {
			w.printf("\tnext%d = %s;\n", phi.ID, w.operand(phi.Args[to.PredIndex(b)]))
		}
		w.printf("\tgoto b%d;\n", to.ID)
	case ir.ExitBranch:
		w.printf("\tif (%s) goto b%d; else goto b%d;\n", w.operand(b.Args[0]), b.Succs[0].ID, b.Succs[1].ID)
	default:
		w.printf("\treturn;\n")
	}
}

func (w *writer) statement(v *ir.Value) string {
	switch v.Op {
	case ir.OpPhi:
		return fmt.Sprintf("v%d = next%[1]d", v.ID)
	case ir.OpResult:
		return w.expand("$r = $0"+w.lanes[v.Imm], v)
	case ir.OpLoad, ir.OpLoadVec:
		if w.readOnly != nil && v.Access.IsReadOnly() && v.Access.Space == ir.SpaceGlobal {
			if template := w.readOnly(v); template != "" {
				return w.expand(template, v)
			}
		}
		return w.expand("$r = *$p", v)
	case ir.OpStore:
		return w.expand("*$p = $1", v)
	case ir.OpStoreVec:
		var cells []string
		for _, arg := range v.Args[1:] {
			cells = append(cells, w.operand(arg))
		}
		return w.expand("{ $M cells = {"+strings.Join(cells, ", ")+"}; *$p = cells; }", v)
	}
	template := w.template(v)
	if v.Type != ir.Void && !strings.Contains(template, "$r") {
		template = "$r = " + template
	}
	if isOrdered(v) && w.fence != "" {
		template = w.fence + "; " + template + "; " + w.fence
	}
	return w.expand(template, v)
}

// expand fills in a template. Its fields are:
//
//	$r  the result            $0 $1 $2  the operands         $#  Imm
//	$T  the result's type     $I  that type, signed          $d  the axis Imm
//	$S  operand 0's, signed   $J  operand 1's, signed        $f  a math function's suffix
//	$p  a pointer to the cell $M  the type it points to      $Q  its address space
//	$a  the cell's address    $o  the memory order           $P  its state space in PTX
func (w *writer) expand(template string, v *ir.Value) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(template, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString(w.field(after[0], v))
		template = after[1:]
	}
}

func (w *writer) field(letter byte, v *ir.Value) string {
	switch letter {
	case 'r':
		return w.operand(v)
	case '#':
		return fmt.Sprintf("(u64)%#xu", uint64(v.Imm))
	case 'd':
		return axes[v.Imm : v.Imm+1]
	case 'T':
		return typeNames[v.Type]
	case 'I':
		return signedNames[v.Type]
	case 'S':
		return signedNames[v.Args[0].Type]
	case 'J':
		return signedNames[v.Args[1].Type]
	case 'f':
		if v.Type == ir.F32 {
			return w.floatSuffix
		}
		return ""
	case 'p':
		return w.expand("($Q$M *)$a", v)
	case 'M':
		return memoryType(v)
	case 'Q':
		return w.qualifiers[v.Access.Space]
	case 'P':
		return ptxSpaces[v.Access.Space]
	case 'a':
		return w.address(v.Access.Space, w.operand(v.Args[0]))
	case 'o':
		if isOrdered(v) {
			return "__ATOMIC_SEQ_CST"
		}
		return "__ATOMIC_RELAXED"
	}
	return w.operand(v.Args[letter-'0'])
}

func (w *writer) address(space ir.Space, operand string) string {
	switch {
	case space == ir.SpaceLocal:
		return "(block + " + operand + ")"
	case space == ir.SpacePrivate:
		return "(frame + " + operand + ")"
	case w.arena:
		return "(arena + " + operand + ")"
	}
	return operand
}

func (w *writer) operand(v *ir.Value) string {
	switch {
	case !v.IsConst():
		return "v" + strconv.Itoa(int(v.ID))
	case v.Type == ir.Bool:
		return strconv.FormatBool(v.Imm != 0)
	case v.Type == ir.I32:
		return fmt.Sprintf("%du", uint32(v.Imm))
	case !v.Type.IsFloat():
		return fmt.Sprintf("(u64)%du", uint64(v.Imm))
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		return fmt.Sprintf("as_%s(%#xu)", typeNames[v.Type], uint64(v.Imm))
	case v.Type == ir.F32:
		return fmt.Sprintf("(%xf)", v.Float())
	}
	return fmt.Sprintf("(%x)", v.Float())
}
