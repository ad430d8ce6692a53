package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) cannotPrint(t types.Type) {
	s.refuse(refusal{"a kernel cannot print " + s.c.typeName(t) + " in this way", "print numbers, strings and bools"})
}

func printing(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		pieces := slices.Clone(s.format(style, args))
		for i, p := range pieces {
			switch {
			case p.vague != nil:
				s.cannotPrint(p.vague)
			case p.from != nil:
				pieces[i] = s.produce(p)
			}
		}
		s.print(pieces)
		return value{}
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
	msg, args := message(pieces)
	s.Op(ir.OpPrint, args...).Msg = msg
}

// produce makes the call that gives a piece its text.
func (s *builder) produce(p piece) piece {
	var result []*ir.Value
	if from := p.from; from.fn != nil {
		result = s.resultsOf(s.callFunc(s.c.static(from.fn), s.null(), p.args), 0, []ir.Type{ir.Ptr, ir.I64})
	} else {
		result = s.choose(s.op(ir.OpEq, p.args[0], s.i64(0)),
			func() []*ir.Value { return s.stringOf("<nil>").parts },
			func() []*ir.Value { return s.invoke(from.iface, p.args, from.method, nil).parts })
	}
	return verbatim(p.Format, ir.ArgString, result)[0]
}

func (s *builder) printBuiltin(style ir.Style, args []ssa.Value) {
	p := piece{Part: ir.Part{Style: style}}
	for _, arg := range args {
		if !is(arg.Type(), types.IsConstType) {
			s.cannotPrint(arg.Type())
			return
		}
		p.Args, p.args = append(p.Args, basicOf(arg.Type()).arg), append(p.args, s.parts(arg)...)
	}
	s.print([]piece{p})
}
