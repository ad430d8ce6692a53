package frontend

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// newError is the result of errors.New or fmt.Errorf, as a value of the kernel's own.
func (s *builder) newError(call *ssa.CallCommon, text *text) value {
	cause, ok := s.wrappedBy(call)
	if plain, isPlain := s.plainText(text.pieces); isPlain && ok && cause.isZero() {
		return value{parts: s.callDevlib("NewError", plain, ir.I64, ir.Ptr), text: text}
	}
	if !ok {
		operands, known := s.variadicOperands(call.Args[1])
		all := s.parts(call.Args[1])[:2]
		if known {
			all = s.boxAll(operands)
		}
		s.out.formats = true
		return value{parts: s.callDevlib("Errorf", slices.Concat(s.parts(call.Args[0]), all, all[1:]), ir.I64, ir.Ptr)}
	}
	devlib := s.c.devlib()
	if devlib == nil {
		return s.needSource(Devlib)
	}
	return value{parts: s.formattedError(devlib.Type("Formatted").Type(), cause, text.pieces), text: text}
}

// plainText gives the string that pieces are, if that needs no formatting.
func (s *builder) plainText(pieces []piece) (text []*ir.Value, ok bool) {
	if !every(pieces, piece.isComplete) {
		return nil, false
	}
	switch msg, args := message(pieces); {
	case len(msg) > 1:
	case msg[0].Style == ir.StyleText:
		return s.stringOf(msg[0].Format).parts, true
	case msg[0].Format == "%s" && slices.Equal(msg[0].Args, []ir.ArgKind{ir.ArgString}):
		return args, true
	}
	return nil, false
}

// wrappedBy gives the operand of a call's %w. It fails if there may be several, or the format is hard to read.
func (s *builder) wrappedBy(call *ssa.CallCommon) (cause value, ok bool) {
	if len(call.Args) == 1 { // errors.New
		return value{}, true
	}
	format, constant := s.constantText(call.Args[0])
	operands, known := s.variadicOperands(call.Args[1])
	found, plain := verbsOf(format, len(operands))
	i := slices.IndexFunc(found, wraps)
	ok = constant && known && plain
	if !ok || i < 0 {
		return value{}, ok
	}
	switch o := operands[i]; {
	case !types.AssignableTo(o.t, errorType) || slices.ContainsFunc(found[i+1:], wraps):
		return value{}, false
	case types.IsInterface(o.t):
		return value{parts: s.flatten(o.t, o.value)}, true
	default:
		return s.box(o.t, o.value), true
	}
}

// formattedError is an error that keeps the operands of its text, in case the
// kernel panics with it. Each form of text gets a type of its own, which embeds base.
func (s *builder) formattedError(base types.Type, cause value, pieces []piece) []*ir.Value {
	operands, key := operandsOf(pieces), s.c.shape(pieces)
	t := s.c.errorTypes[key]
	if t == nil {
		pkg := s.c.devlib().Pkg
		words := types.NewArray(types.Typ[types.Uint64], int64(len(operands)))
		fields := types.NewStruct([]*types.Var{
			types.NewField(token.NoPos, pkg, "Formatted", base, true),
			types.NewField(token.NoPos, pkg, "operands", words, false),
		}, nil)
		name := types.NewTypeName(token.NoPos, pkg, fmt.Sprintf("formatted%016x", hash(key)), nil)
		t = types.NewPointer(types.NewNamed(name, fields, nil))
		s.c.errorTypes[key], s.c.formats[t] = t, pieces
	}
	l := s.c.layout(elem(t))
	p := s.variable(l.size, "")
	s.store(errorType, p, cause)
	for i, x := range operands {
		s.Memory(ir.OpStore, operandWord(x.Type), s.Offset(p, l.offsets[1]+8*int64(i)), x)
	}
	return s.box(t, scalar(p)).parts
}

// defineErrorText is the Error method of such an error.
func (s *builder) defineErrorText(t types.Type) {
	s.f.Results = stringScalars
	s.Block.Return(s.render(s.errorPieces(t, s.unbox(t, s.closure), s.c.formats[t]))...)
}

// errorPieces is the text of x, which [builder.formattedError] made from pieces like these.
func (s *builder) errorPieces(t types.Type, x value, pieces []piece) []piece {
	p, offset := s.flatten(t, x)[0], s.c.layout(elem(t)).offsets[1]
	return rebound(pieces, func(like *ir.Value) *ir.Value {
		address := s.Offset(p, offset)
		offset += 8
		return s.Memory(ir.OpLoad, operandWord(like.Type), address)
	})
}

// operandWord is how an error keeps an operand. Any I64 may be a type word, which the linker must follow.
func operandWord(t ir.Type) ir.Access {
	return ir.Access{Cell: t.Cell(), Role: map[ir.Type]ir.Role{ir.I64: ir.RoleAnyType, ir.Ptr: ir.RoleOpaque}[t]}
}

func errorsAs(s *builder, _ *ssa.Function, args []ssa.Value) value {
	target := unwrapped(args[1])
	if !has[*types.Pointer](target.Type()) {
		return s.cannot("errors.As needs reflection for a target of unknown type, and a device has none",
			"pass it the address of a variable")
	}
	return scalar(s.findError(args[0], elem(target.Type()), s.pointer(target)))
}

func errorsAsType(s *builder, fn *ssa.Function, args []ssa.Value) value {
	t := fn.TypeArgs()[0]
	target := s.snapshot(t, value{})
	found := s.findError(args[0], t, target.addr)
	return value{tuple: []value{s.loaded(t, target.addr), scalar(found)}}
}

// findError stores the first error of type t in err's tree at target, and reports whether there is one.
func (s *builder) findError(err ssa.Value, t types.Type, target *ir.Value) *ir.Value {
	args := slices.Concat(list(s.null()), s.parts(err), list(target))
	return s.callGeneric("Errors", []types.Type{t}, "As", args, ir.Bool)[0]
}
