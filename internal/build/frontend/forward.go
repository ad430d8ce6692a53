package frontend

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// A helper such as assert(ok, format, args...) only makes a message of some of
// its arguments. A call gets a version of it that knows what the caller knows of
// those: the pieces of a [text], a constant format, and the type of each operand.

// forward calls such a version of fn. ok is false if there is nothing to tell it, or it cannot run.
func (s *builder) forward(fn *ssa.Function, closure *ir.Value, args []ssa.Value) (result value, ok bool) {
	operands, formats := s.forwardedOperands(fn, args)
	if !formats && !slices.ContainsFunc(args, s.isText) || s.depth >= maxDepth || s.offer != nil {
		return value{}, false
	}
	given := mapped(args, s.value)
	var words, extra []*ir.Value
	for i, x := range given {
		if format, constant := s.constantText(args[i]); constant && formats && x.text == nil {
			given[i].text = &text{pieces: literal(format)}
		}
		if given[i].text != nil {
			extra, x.text = append(extra, operandsOf(given[i].text.pieces)...), nil
		}
		words = append(words, s.pass(args[i].Type(), x)...)
	}
	for _, o := range operands {
		extra = append(extra, s.pass(o.t, o.value)...)
	}
	callee := s.c.specialised(fn, given, operands, formats, s.depth+1)
	if !s.c.isLight(callee) {
		return value{}, false
	}
	return s.receive(fn.Signature, words, func(words []*ir.Value) *ir.Value {
		return s.callFunc(callee, closure, append(words, extra...))
	}), true
}

// specialised is the version of fn for arguments like those given. After its own
// parameters it takes the operands of their texts, and then those that it formats.
func (c *Compiler) specialised(fn *ssa.Function, given []value, operands []operand, formats bool, depth int) *Func {
	operandTypes := mapped(operands, func(o operand) string { return c.typeKey(o.t) })
	key := fmt.Sprint("specialised ", depth, formats, c.identity(fn), operandTypes)
	for i, x := range given {
		if x.text != nil {
			key += fmt.Sprint(" ", i, x.isOnlyText(), c.shape(x.text.pieces))
		}
	}
	return c.declare(key, fn, func(s *builder) {
		s.depth = depth
		s.parameters()
		for i, x := range given {
			if x.text == nil {
				continue
			}
			received := value{text: &text{s.receivePieces(x.text.pieces)}}
			if !x.isOnlyText() {
				received.parts = s.parts(fn.Params[i])
			}
			s.values[fn.Params[i]] = received
		}
		if formats {
			s.variadic = &variadic{fn.Params[len(fn.Params)-1], mapped(operands, s.receiveOperand)}
		}
		s.readCaptures()
		s.body()
	})
}

// variadic is a parameter of type ...any, with what the caller put in it.
type variadic struct {
	param    *ssa.Parameter
	operands []operand
}

func (s *builder) receiveOperand(o operand) operand {
	return operand{o.t, s.parameter(o.t, "operand")}
}

// forwardedOperands gives the operands of a variadic call, if fn only formats them.
func (s *builder) forwardedOperands(fn *ssa.Function, args []ssa.Value) ([]operand, bool) {
	if !onlyFormats(fn, maxDepth) {
		return nil, false
	}
	operands, ok := s.variadicOperands(args[len(args)-1])
	return operands, ok && !slices.ContainsFunc(operands, func(o operand) bool { return o.isOnlyText() })
}

// onlyFormats reports whether fn just hands its variadic parameter to package fmt, through at most depth calls.
func onlyFormats(fn *ssa.Function, depth int) bool {
	if depth == 0 || !fn.Signature.Variadic() || fn.Blocks == nil {
		return false
	}
	param := fn.Params[len(fn.Params)-1]
	if !types.IsInterface(elem(param.Type())) || users(param) == nil {
		return false
	}
	return every(users(param), func(user ssa.Instruction) bool {
		call, ok := user.(*ssa.Call)
		if !ok || builtinName(call) == "len" || isFormatter(call) {
			return ok
		}
		callee, args := call.Call.StaticCallee(), call.Call.Args
		return callee != nil && slices.Index(args, ssa.Value(param)) == len(args)-1 && onlyFormats(callee, depth-1)
	})
}
