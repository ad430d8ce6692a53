package frontend

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// maxScalars is the most scalars that a value is flattened to. A larger one stays in memory.
const maxScalars = 64

var sizes = types.SizesFor("gc", "amd64")

var (
	intType     = types.Typ[types.Int]
	boolType    = types.Typ[types.Bool]
	stringType  = types.Typ[types.String]
	pointerType = types.Typ[types.UnsafePointer]
	anyType     = types.Universe.Lookup("any").Type()
	errorType   = types.Universe.Lookup("error").Type()
)

// basic describes a predeclared type.
type basic struct {
	kind reflect.Kind
	cell ir.Cell // of a number, or of each half of a complex one
	arg  ir.ArgKind
}

var basics = [...]basic{
	types.Bool:          {reflect.Bool, ir.CellBool, ir.ArgBool},
	types.Int:           {reflect.Int, ir.CellI64, ir.ArgInt},
	types.Int8:          {reflect.Int8, ir.CellS8, ir.ArgInt8},
	types.Int16:         {reflect.Int16, ir.CellS16, ir.ArgInt16},
	types.Int32:         {reflect.Int32, ir.CellI32, ir.ArgInt32},
	types.Int64:         {reflect.Int64, ir.CellI64, ir.ArgInt64},
	types.Uint:          {reflect.Uint, ir.CellI64, ir.ArgUint},
	types.Uint8:         {reflect.Uint8, ir.CellU8, ir.ArgUint8},
	types.Uint16:        {reflect.Uint16, ir.CellU16, ir.ArgUint16},
	types.Uint32:        {reflect.Uint32, ir.CellI32, ir.ArgUint32},
	types.Uint64:        {reflect.Uint64, ir.CellI64, ir.ArgUint64},
	types.Uintptr:       {reflect.Uintptr, ir.CellI64, ir.ArgUintptr},
	types.Float32:       {reflect.Float32, ir.CellF32, ir.ArgFloat32},
	types.Float64:       {reflect.Float64, ir.CellF64, ir.ArgFloat64},
	types.Complex64:     {reflect.Complex64, ir.CellF32, ir.ArgComplex64},
	types.Complex128:    {reflect.Complex128, ir.CellF64, ir.ArgComplex128},
	types.String:        {reflect.String, ir.NoCell, ir.ArgString},
	types.UnsafePointer: {kind: reflect.UnsafePointer, cell: ir.CellPtr},
	types.UntypedNil:    {kind: reflect.UnsafePointer, cell: ir.CellPtr},
}

// basicOf describes a type whose underlying type is predeclared.
func basicOf(t types.Type) basic { return basics[types.Default(t.Underlying()).(*types.Basic).Kind()] }

// is reports whether t's underlying type is predeclared, with one of these properties.
func is(t types.Type, info types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&info != 0
}

// has reports whether t's underlying type is a T.
func has[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func isAggregate(t types.Type) bool { return has[*types.Struct](t) || has[*types.Array](t) }

// elem is the element of a pointer, a slice, an array or a string.
func elem(t types.Type) types.Type {
	if is(t, types.IsString) {
		return types.Typ[types.Byte]
	}
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// arrayAt is the type of the array that p points to.
func arrayAt(p ssa.Value) *types.Array { return elem(p.Type()).Underlying().(*types.Array) }

// layout is the form of a type in memory and as scalars.
type layout struct {
	size    int64
	large   bool
	scalars []ir.Type // unless it is large
	cells   uint      // the set of cells in it
	offsets []int64   // of a struct's fields
}

func (l *layout) hasPointers() bool { return l.cells&(1<<ir.CellPtr) != 0 }

// passed lists the parameters that carry a value of the type.
func (l *layout) passed() []ir.Type {
	if l.large {
		return []ir.Type{ir.Ptr}
	}
	return l.scalars
}

func (l *layout) include(part *layout) {
	l.cells |= part.cells
	l.scalars = append(l.scalars, part.scalars...)
	l.large = l.large || part.large || len(l.scalars) > maxScalars
	if l.large {
		l.scalars = nil
	}
}

func (c *Compiler) layout(t types.Type) *layout {
	t = types.Default(t.Underlying())
	if l := c.layouts[t]; l != nil {
		return l
	}
	l := &layout{size: 8}
	if t != types.Typ[types.UntypedNil] {
		l.size = sizes.Sizeof(t)
	}
	switch t := t.(type) {
	case *types.Struct:
		l.offsets = sizes.Offsetsof(slices.Collect(t.Fields()))
		for f := range t.Fields() {
			l.include(c.layout(storedType(f)))
		}
	case *types.Array:
		for range min(t.Len(), maxScalars+1) {
			l.include(c.layout(t.Elem()))
		}
	default:
		for _, w := range wordsOf(t) {
			l.cells |= 1 << w.Cell
			l.scalars = append(l.scalars, w.Cell.Type())
		}
	}
	c.layouts[t] = l
	return l
}

var (
	elementsWord = ir.Access{Cell: ir.CellPtr, Role: ir.RoleElements}
	lenWord      = ir.Access{Cell: ir.CellI64, Role: ir.RoleLen}
	boxedWord    = ir.Access{Cell: ir.CellPtr, Role: ir.RoleBoxed}
	codeWord     = ir.Access{Cell: ir.CellI64, Role: ir.RoleCode}
)

// wordsOf lists the adjacent cells of a type that is not an aggregate.
func wordsOf(t types.Type) []ir.Access {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch cell := basicOf(t).cell; {
		case is(t, types.IsString):
			data, length := elementsWord, lenWord
			data.Flags, length.Flags = ir.OfString, ir.OfString
			return []ir.Access{data, length}
		case is(t, types.IsComplex):
			return []ir.Access{{Cell: cell}, {Cell: cell}}
		case cell != ir.CellPtr:
			return []ir.Access{{Cell: cell}}
		}
	case *types.Pointer:
		return []ir.Access{{Cell: ir.CellPtr, Role: ir.RolePointer}}
	case *types.Slice:
		if sizes.Sizeof(t.Elem()) == 0 { // memory does not bound its length, as the prover takes it to for those roles
			return []ir.Access{elementsWord, {Cell: ir.CellI64}, {Cell: ir.CellI64}}
		}
		return []ir.Access{elementsWord, lenWord, {Cell: ir.CellI64, Role: ir.RoleCap}}
	case *types.Signature:
		return []ir.Access{{Cell: ir.CellPtr, Role: ir.RoleFunc}}
	case *types.Interface:
		if t.NumMethods() == 0 {
			return []ir.Access{{Cell: ir.CellI64, Role: ir.RoleAnyType}, boxedWord}
		}
		data := ir.Access{Cell: ir.CellPtr, Role: ir.RoleBoxed, Flags: ir.HasMethods}
		return []ir.Access{{Cell: ir.CellI64, Role: ir.RoleItab}, data}
	}
	return []ir.Access{{Cell: ir.CellPtr, Role: ir.RoleOpaque}}
}

func align8(n int64) int64 { return (n + 7) &^ 7 }
