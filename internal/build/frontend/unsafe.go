package frontend

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// Two idioms of package unsafe are safe enough for a device: a cast of bits, and a view of a slice's own elements.

// punned is the type that p really points to, if p is (*T)(unsafe.Pointer(q)) and is only used on the spot.
func (c *Compiler) punned(p ssa.Value) types.Type {
	cast, _ := p.(*ssa.Convert)
	if cast == nil || !has[*types.Pointer](cast.Type()) {
		return nil
	}
	erased, _ := cast.X.(*ssa.Convert)
	if erased == nil || !has[*types.Pointer](erased.X.Type()) {
		return nil
	}
	seen, actual := elem(cast.Type()), elem(erased.X.Type())
	spare := c.layout(actual).size - c.layout(seen).size
	if !c.isPlainData(seen) || !c.isPlainData(actual) || spare < 0 {
		return nil
	}
	for _, user := range users(cast) {
		_, loads := user.(*ssa.UnOp)
		if store, _ := user.(*ssa.Store); !loads && (store == nil || store.Val == p || spare > 0) {
			return nil
		}
	}
	return actual
}

// unsafeSlice is unsafe.Slice or unsafe.String, from an element of a slice or a string to at most its end.
func (s *builder) unsafeSlice(name string, p, length ssa.Value) value {
	var available, spare *ir.Value
	if element, ok := p.(*ssa.IndexAddr); ok && has[*types.Slice](element.X.Type()) {
		available, spare = s.capacity(s.sequence(element.X))
		available = s.op(ir.OpSub, available, s.integer(element.Index))
	} else if call, ok := p.(*ssa.Call); ok && strings.HasSuffix(builtinName(call), "Data") {
		available, spare = s.capacity(s.sequence(call.Call.Args[0]))
	} else {
		return s.refuse(noUnsafe)
	}
	n := s.integer(length)
	tooLong := ir.Part{Format: "unsafe." + name + ": len out of range", Args: []ir.ArgKind{ir.ArgInt, ir.ArgInt}}
	msg, operands := withSpare(tooLong, "unsafe."+name+" of %d elements with length %d", n, available, spare)
	s.check(s.op(ir.OpLeU, n, available), msg, operands...)
	if name == "String" {
		return scalars(s.scalar(p), n)
	}
	return scalars(s.scalar(p), n, n)
}
