package frontend

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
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

// writing is fmt.Fprint and its kin.
func writing(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		w := unwrapped(args[0])
		_, isOwn := w.(*ssa.Alloc)
		if w.Type().String() == "*os.File" || !isOwn && s.isAboutToFail() {
			return s.refuseCall(refusal{s.c.funcName(fn) + " does I/O, which a kernel cannot do",
				"write to a strings.Builder, or call fmt.Println"})
		}
		t, text := fn.Signature.Params().At(0).Type(), s.render(s.format(fn, style, args[1:]))
		return s.invoke(t, s.parts(args[0]), t.Underlying().(*types.Interface).Method(0), append(text, text[1]), 0)
	}
}

// appending is fmt.Append and its kin.
func appending(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		operands := slices.Concat(s.parts(args[0]), s.render(s.format(fn, style, args[1:])))
		return value{parts: s.callDevlib("AppendString", operands, ir.Ptr, ir.I64, ir.I64)}
	}
}

// countUsed reports whether a call prints, and its first result is used.
func countUsed(call *ssa.Call) bool {
	return formatterKind(call) == stdlib.Print && slices.ContainsFunc(users(call), func(user ssa.Instruction) bool {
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
func (s *builder) produce(p piece) piece { return s.produceOrHint(p, false) }

func (s *builder) produceOrHint(p piece, mayHint bool) piece {
	call := func() []*ir.Value {
		if fn := p.from.fn; fn != nil {
			return s.resultsOf(s.callFunc(s.c.static(fn), s.null(), p.args), 0, stringScalars)
		}
		sel := textSelector(p.from.iface, p.from.method, mayHint)
		return s.resultsOf(s.dispatch(sel, p.args, nil), 0, stringScalars)
	}
	none := func() []*ir.Value { return s.stringOf(p.nilText()).parts }
	return verbatim(p.Format, ir.ArgString, s.ifElse(s.lacksReceiver(p), none, call))[0]
}

// textSelector calls an interface's Error or String method as package fmt does. If mayHint is
// set, a method that formats gives only its type's name.
func textSelector(iface types.Type, m *types.Func, mayHint bool) Selector {
	return newSelector(fmt.Sprint("text ", m.Name(), mayHint), m.Name(), iface, func(s *builder, t types.Type) {
		s.f.Results = stringScalars
		switch fn := s.c.methodOf(t, m); {
		case mayHint && !s.canReturn(fn):
			s.Block.Return(s.stringOf("<" + s.c.typeName(t) + ">").parts...)
		case !mayHint && s.c.formats[t] != nil:
			s.defineErrorText(t)
		default:
			s.Block.Return(s.produce(piece{args: s.pass(t, s.unbox(t, s.closure)), from: &producer{fn: fn}}).args...)
		}
	})
}

// lacksReceiver holds if fmt would show a piece as nil: for a nil interface, or a nil pointer that its method follows.
func (s *builder) lacksReceiver(p piece) *ir.Value {
	if fn := p.from.fn; fn != nil && (p.from.isWritten || !s.c.followsReceiver(fn)) {
		return s.f.Bool(false)
	}
	return s.op(ir.OpEq, p.args[0], s.Const(p.args[0].Type, 0))
}

// followsReceiver reports whether a method is sure to panic for a nil pointer.
func (c *Compiler) followsReceiver(fn *ssa.Function) bool {
	if !has[*types.Pointer](fn.Signature.Recv().Type()) || !c.hasBody(fn) {
		return false
	}
	return isWrapper(fn) || slices.ContainsFunc(users(fn.Params[0]), func(user ssa.Instruction) bool {
		_, isField := user.(*ssa.FieldAddr)
		_, isLoad := user.(*ssa.UnOp)
		precedes := func(b *ssa.BasicBlock) bool { return b.Succs != nil || user.Block().Dominates(b) }
		return (isField || isLoad) && every(fn.Blocks, precedes)
	})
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
