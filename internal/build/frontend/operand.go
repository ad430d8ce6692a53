package frontend

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/build/ssawalk"
)

// Package fmt and panic take interfaces. The front end looks past those, to the values that are put in them.

// Packed gives the operands of a variadic call, and the instructions that put them in the slice.
func Packed(slice ssa.Value) (operands []ssa.Value, packing []ssa.Instruction, ok bool) {
	if isNil(slice) {
		return nil, nil, true
	}
	whole, ok := slice.(*ssa.Slice)
	if !ok {
		return nil, nil, false
	}
	array, ok := whole.X.(*ssa.Alloc)
	if !ok || !isVarargs(array) || len(users(whole)) != 1 {
		return nil, nil, false
	}
	operands = make([]ssa.Value, arrayAt(array).Len())
	packing = []ssa.Instruction{array, whole}
	for _, user := range users(array) {
		if addr, ok := user.(*ssa.IndexAddr); ok {
			store := users(addr)[0].(*ssa.Store)
			operands[addr.Index.(*ssa.Const).Int64()] = store.Val
			packing = append(packing, addr, store)
		}
	}
	return operands, packing, true
}

// isVarargs reports whether go/ssa made the array for a variadic call. A variable may have the same
// comment, but only a slice that is in the source has a position.
func isVarargs(array *ssa.Alloc) bool {
	return array.Comment == "varargs" && slices.ContainsFunc(users(array), func(user ssa.Instruction) bool {
		whole, ok := user.(*ssa.Slice)
		return ok && !whole.Pos().IsValid()
	})
}

// skipPacking leaves out the slices and interfaces that only carry operands to
// package fmt or to panic, which read the operands themselves.
func (s *builder) skipPacking() {
	for instr := range ssawalk.Instructions(s.fn) {
		if call, ok := instr.(*ssa.Call); ok && isFormatter(call) {
			_, packing, _ := Packed(call.Call.Args[len(call.Call.Args)-1])
			for _, instr := range packing {
				s.skipped[instr] = true
			}
		}
	}
	for instr := range ssawalk.Instructions(s.fn) {
		if boxed, ok := instr.(*ssa.MakeInterface); ok {
			s.skipped[boxed] = !slices.ContainsFunc(users(boxed), func(user ssa.Instruction) bool {
				_, panics := user.(*ssa.Panic)
				return !panics && !s.skipped[user]
			})
		}
	}
}

// isFormatter recognises the calls of packages fmt and log that the front end compiles.
func isFormatter(call *ssa.Call) bool { return formatterKind(call).Formats() }

func formatterKind(call *ssa.Call) stdlib.Kind {
	if fn, ok := call.Call.Value.(*ssa.Function); ok {
		return stdlib.Lookup(nameOf(fn)).Kind
	}
	return stdlib.Source
}

// unwrapped is the value that was put in an interface, where that is known.
func unwrapped(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return v.X
	case *ssa.ChangeInterface:
		return unwrapped(v.X)
	}
	return v
}

// operand is a value to format.
type operand struct {
	t types.Type
	value
}

func (s *builder) operand(v ssa.Value) operand {
	x := s.value(v)
	if c, ok := v.(*ssa.Const); ok && is(c.Type(), types.IsString) && stringMethod(c.Type()) == nil {
		x.text = &text{pieces: literal(constant.StringVal(c.Value))}
	}
	return operand{v.Type(), x}
}

// variadicOperands gives the operands that the call at hand passes as slice, where they are known.
func (s *builder) variadicOperands(slice ssa.Value) (operands []operand, ok bool) {
	if s.variadic != nil && s.variadic.param == slice {
		return s.variadic.operands, true
	}
	values, packing, ok := Packed(slice)
	if packing != nil {
		_, ok = users(slice)[0].(*ssa.Call) // a deferred call has only the slice
	}
	if !ok {
		return nil, false
	}
	return mapped(values, func(v ssa.Value) operand { return s.operand(unwrapped(v)) }), true
}
