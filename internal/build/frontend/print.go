package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) cannotPrint(t types.Type) {
	s.cannot("a kernel cannot print "+s.c.typeName(t)+" in this way", "print numbers, strings and bools")
}

func printing(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		return s.formatting(forPrint, func() value {
			s.print(s.format(fn, style, args))
			return value{}
		})
	}
}

// countUsed reports whether the first result of a print is used.
func countUsed(call *ssa.Call) bool {
	return slices.ContainsFunc(users(call), func(user ssa.Instruction) bool {
		result, ok := user.(*ssa.Extract)
		return ok && result.Index == 0 && users(result) != nil
	})
}

func (s *builder) print(pieces []piece) {
	msg, args := s.printed(pieces)
	s.Op(ir.OpPrint, args...).Msg = msg
}

// printed is the message that shows the pieces in full.
func (s *builder) printed(pieces []piece) (ir.Message, []*ir.Value) {
	for i, p := range pieces {
		switch {
		case p.placeholder != nil:
			s.cannotPrint(p.placeholder)
		case p.from != nil:
			pieces[i] = s.produce(p)
		}
	}
	return s.message(pieces)
}

// produce makes the call that gives a piece its text.
func (s *builder) produce(p piece) piece {
	var result []*ir.Value
	if from := p.from; from.fn != nil {
		result = s.resultsOf(s.callFunc(s.c.static(from.fn), s.null(), p.args), 0, stringScalars)
	} else {
		result = s.ifElse(s.op(ir.OpEq, p.args[0], s.i64(0)),
			func() []*ir.Value { return s.stringOf(p.nilText()).parts },
			func() []*ir.Value { return s.invoke(from.iface, p.args, from.method, nil).parts })
	}
	return verbatim(p.Format, ir.ArgString, result)[0]
}

func (s *builder) printBuiltin(line bool, args []ssa.Value) {
	pieces := []piece{{Part: ir.Part{Style: ir.StyleBuiltinPrint}}} // the first part picks standard error
	for i, arg := range args {
		if line && i > 0 {
			pieces = append(pieces, literal(" ")...)
		}
		if !is(arg.Type(), types.IsConstType) {
			pieces = append(pieces, s.addresses(arg)...)
			continue
		}
		shown := s.formatOperand("%v", s.operand(arg), false)
		if !is(arg.Type(), types.IsString) {
			shown[0].Style, shown[0].Format = ir.StyleBuiltinPrint, ""
		}
		pieces = append(pieces, shown...)
	}
	if line {
		pieces = append(pieces, literal("\n")...)
	}
	s.print(pieces)
}

// addresses is how print shows a value that is no number, bool or string.
func (s *builder) addresses(v ssa.Value) []piece {
	words := mapped(s.parts(v), func(x *ir.Value) *ir.Value {
		if x.Type == ir.Ptr {
			return s.typed(ir.OpBitcast, ir.I64, x)
		}
		return x
	})
	format := "%#x"
	if types.IsInterface(v.Type()) {
		format = "(%#x,%#x)"
	} else if has[*types.Slice](v.Type()) {
		usable, spare := s.capacity(s.sequence(v))
		format, words = "[%d/%d]%#x", list(words[1], s.op(ir.OpAdd, usable, spare), words[0])
	}
	kinds := slices.Repeat([]ir.ArgKind{ir.ArgUint64}, len(words))
	return []piece{{Part: ir.Part{Style: ir.StylePrintf, Format: format, Args: kinds}, args: words}}
}
