// Package clike generates C for a driver's own compiler, in two dialects:
// OpenCL C 1.2 and HIP.
//
// The code is free of undefined behaviour. Integers and addresses are unsigned,
// every access goes through a type that may alias, and package legalize guards
// the rest. No name but the entry point's comes from the user's program.
//
// An entry point takes the kernel's parameters in order, an address as a 64-bit
// integer. In OpenCL C the arena follows, if there is one, and last the group's
// local block, if the kernel uses it. HIP's local block is the dynamic one.
package clike

import (
	"fmt"
	"maps"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/legalize"
)

// dialect is what differs between the languages.
type dialect struct {
	// ops and fastOps hold templates, see [writer.expand]. The second take
	// precedence in a FastMath kernel.
	ops, fastOps table
	// native lists the ops that need no help from package legalize, if they are in ops.
	native   []ir.Op
	legalize legalize.Options
	// header writes the file up to the entry point's first statement.
	header func(w *writer)
	// qualifiers are the address spaces of pointers.
	qualifiers map[ir.Space]string
	// fence orders an atomic op that has no memory order of its own.
	fence string
	// floatSuffix ends the name of a float32 math function.
	floatSuffix string
	// lanes select the cells of a vector.
	lanes [4]string
	// arena makes each global address an offset into one buffer.
	arena bool
	// readOnly, if it is not nil, returns the statement for a load of memory
	// that does not change, or "" for an ordinary one.
	readOnly func(load *ir.Value) string
}

// table maps an op to its template. A key with a type is for operands,
// choices or a cell of that type alone.
type table map[opKey]string

type opKey struct {
	op ir.Op
	t  ir.Type
}

func (t table) find(v *ir.Value) string {
	key := opKey{op: v.Op}
	if v.Op.IsMemory() {
		key.t = v.Access.Cell.Type()
	} else if v.Op == ir.OpSelect {
		key.t = v.Type
	} else if len(v.Args) > 0 {
		key.t = v.Args[0].Type
	}
	if template, ok := t[key]; ok {
		return template
	}
	return t[opKey{op: v.Op}]
}

// with returns a copy of t with more templates.
func (t table) with(more table) table {
	all := maps.Clone(t)
	maps.Copy(all, more)
	return all
}

// target returns a target with limits that every device of the kind can meet.
// A plugin raises them to its device's.
func (d *dialect) target(name, ext string, subGroupSize int) *target.Target {
	t := legalize.Target(name, ext, subGroupSize)
	t.Generate, t.OptionalOps = d.emit, []ir.Op{ir.OpFromHalf, ir.OpToHalf}
	t.SplitAbortTails = subGroupSize > 1 // such code may go on to ptxas
	return t
}

func (d *dialect) emit(kernel *ir.Func, trace *pipeline.Trace) ([]byte, error) {
	w := &writer{dialect: d, f: kernel}
	opts := d.legalize
	opts.Native = w.isNative
	if err := legalize.Kernel(kernel, opts, trace); err != nil {
		return nil, err
	}
	for v := range kernel.Values {
		if w.template(v) == "" && !spelledOut(v.Op) {
			return nil, fmt.Errorf("%s: this target has no %s", v.Pos, v.Op)
		}
	}
	w.function()
	return w.out.Bytes(), nil
}

// anyType is the type in the key of a template for all types.
const anyType = ir.Void

// common is what both dialects spell alike.
var common = table{
	{ir.OpSelect, anyType}: "$0 ? $1 : $2",
	{ir.OpAdd, anyType}:    "$0 + $1",
	{ir.OpSub, anyType}:    "$0 - $1",
	{ir.OpMul, anyType}:    "$0 * $1",
	{ir.OpDivS, anyType}:   "($T)(($S)$0 / ($S)$1)",
	{ir.OpDivU, anyType}:   "$0 / $1",
	{ir.OpRemS, anyType}:   "($T)(($S)$0 % ($S)$1)",
	{ir.OpRemU, anyType}:   "$0 % $1",
	{ir.OpAnd, anyType}:    "$0 & $1",
	{ir.OpOr, anyType}:     "$0 | $1",
	{ir.OpXor, anyType}:    "$0 ^ $1",
	{ir.OpShl, anyType}:    "$0 << $1",
	{ir.OpShrS, anyType}:   "($T)(($S)$0 >> $1)",
	{ir.OpShrU, anyType}:   "$0 >> $1",

	{ir.OpEq, anyType}:  "$0 == $1",
	{ir.OpNe, anyType}:  "$0 != $1",
	{ir.OpLtS, anyType}: "($S)$0 < ($S)$1",
	{ir.OpLeS, anyType}: "($S)$0 <= ($S)$1",
	{ir.OpLtU, anyType}: "$0 < $1",
	{ir.OpLeU, anyType}: "$0 <= $1",

	{ir.OpFAdd, anyType}:       "$0 + $1",
	{ir.OpFSub, anyType}:       "$0 - $1",
	{ir.OpFMul, anyType}:       "$0 * $1",
	{ir.OpFDiv, anyType}:       "$0 / $1",
	{ir.OpFNeg, anyType}:       "-$0",
	{ir.OpFMA, anyType}:        "fma$f($0, $1, $2)",
	{ir.OpFAbs, anyType}:       "fabs$f($0)",
	{ir.OpCopySign, anyType}:   "copysign$f($0, $1)",
	{ir.OpSqrt, anyType}:       "sqrt$f($0)",
	{ir.OpFloor, anyType}:      "floor$f($0)",
	{ir.OpCeil, anyType}:       "ceil$f($0)",
	{ir.OpTrunc, anyType}:      "trunc$f($0)",
	{ir.OpRoundEven, anyType}:  "rint$f($0)",
	{ir.OpApproxDiv, anyType}:  "$0 / $1",
	{ir.OpApproxSqrt, anyType}: "sqrt$f($0)",

	{ir.OpFEq, anyType}: "$0 == $1",
	{ir.OpFNe, anyType}: "$0 != $1",
	{ir.OpFLt, anyType}: "$0 < $1",
	{ir.OpFLe, anyType}: "$0 <= $1",

	{ir.OpSExt, anyType}:    "(u64)(i64)(i32)$0",
	{ir.OpZExt, anyType}:    "(u64)$0",
	{ir.OpNarrow, anyType}:  "(u32)$0",
	{ir.OpSToF, anyType}:    "($T)($S)$0",
	{ir.OpUToF, anyType}:    "($T)$0",
	{ir.OpFToS, anyType}:    "($T)($I)$0",
	{ir.OpFToU, anyType}:    "($T)$0",
	{ir.OpFConv, anyType}:   "($T)$0",
	{ir.OpBitcast, anyType}: "as_$T($0)",

	{ir.OpOffset, anyType}: "$0 + $#",
	{ir.OpIndex, anyType}:  "$0 + (u64)(i64)($J)$1 * $#",
}
