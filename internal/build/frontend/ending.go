package frontend

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// ending is the rest of a panic's message, around the result of a call. A String
// or Error method usually formats, so it cannot return its text. Instead a
// version of it is compiled that takes the ending too, and panics where it would return.
type ending struct {
	before, after []piece
	depth         int
}

// maxDepth bounds the calls that one message passes through.
const maxDepth = 4

func (e *ending) operands() []*ir.Value { return operandsOf(slices.Concat(e.before, e.after)) }

func operandsOf(pieces []piece) (args []*ir.Value) {
	rebound(pieces, func(x *ir.Value) *ir.Value {
		args = append(args, x)
		return x
	})
	return args
}

// rebound copies pieces, with f(x) for each operand x.
func rebound(pieces []piece, f func(*ir.Value) *ir.Value) []piece {
	return mapped(pieces, func(p piece) piece {
		p.args = mapped(p.args, f)
		if p.from != nil {
			p.from = new(*p.from)
			p.from.fallback = rebound(p.from.fallback, f)
		}
		return p
	})
}

func (e *ending) key(c *Compiler) string {
	return fmt.Sprint(e.depth, c.shape(e.before), " ", c.shape(e.after))
}

// shape tells apart the pieces that need different code.
func (c *Compiler) shape(pieces []piece) (text string) {
	for _, p := range pieces {
		text += fmt.Sprintf("(%d %q %v %t", p.Style, p.Format, p.Args, p.placeholder != nil)
		if from := p.from; from != nil && from.fn != nil {
			text += fmt.Sprint(c.identity(from.fn), from.isWritten, c.shape(from.fallback))
		} else if from != nil {
			text += c.typeKey(from.iface) + from.method.Name() + p.nilText()
		}
		text += ")"
	}
	return text
}

// receivePieces gives a caller's pieces new parameters for their operands.
func (s *builder) receivePieces(pieces []piece) []piece {
	return rebound(pieces, func(arg *ir.Value) *ir.Value { return s.f.NewParam(arg.Type, "message") })
}

func (s *builder) receiveEnding(e *ending) {
	s.ending, s.depth = &ending{s.receivePieces(e.before), s.receivePieces(e.after), e.depth}, e.depth
}

// panicking is the version of fn that panics with its result and e.
func (c *Compiler) panicking(fn *ssa.Function, e *ending) *Func {
	return c.declare("panicking "+c.identity(fn)+e.key(c), fn, func(s *builder) {
		s.parameters()
		s.f.Results = nil
		s.receiveEnding(e)
		s.body()
	})
}

// canReturn reports whether fn can be called for its text in the ordinary way.
func (s *builder) canReturn(fn *ssa.Function) bool {
	_, forbidden := s.c.forbidden(fn)
	return !forbidden && s.c.isLight(s.c.static(fn))
}

// canEnd reports whether fn can give a panic its message by panicking itself.
func (s *builder) canEnd(fn *ssa.Function) bool {
	return s.depth < maxDepth && s.c.usesOwnBody(fn) && s.c.hasBody(fn) && fn.Recover == nil &&
		s.c.isLight(s.c.panicking(fn, &ending{depth: s.depth + 1}))
}

func (s *builder) endWith(e *ending, result ssa.Value) {
	s.Pos = nil // the panic is the caller's
	s.textUse = forPanic
	text := s.formatOperand("%v", s.operand(unwrapped(result)), types.IsInterface(result.Type()))
	s.panicPieces(slices.Concat(e.before, text, e.after))
}

// putOffCall leaves a call that only gives a panic its text to the panic, so that the callee may format.
func (s *builder) putOffCall(v *ssa.Call) (value, bool) {
	if t := v.Type(); !is(t, types.IsString) && !(types.IsInterface(t) && stringMethod(t) != nil) || !s.onlyPanics(v) {
		return value{}, false
	}
	if s.ending == nil && s.isRecovering() { // the panic needs its value
		return value{}, false
	}
	call := &v.Call
	p := piece{Part: ir.Part{Format: "%v"}}
	if fn, ok := call.Value.(*ssa.Function); ok && s.c.usesOwnBody(fn) && !s.canReturn(fn) && s.canEnd(fn) {
		p.from, p.args = &producer{fn: fn, ends: true, isWritten: true}, s.arguments(call.Args)
	} else if call.IsInvoke() && call.Method == stringMethod(call.Value.Type()) {
		p.from, p.args = &producer{iface: call.Value.Type(), method: call.Method}, s.parts(call.Value)
		s.checkNotNil(p.args[0])
	} else {
		return value{}, false
	}
	return textValue([]piece{p}), true
}

// onlyPanics reports whether v has one use, as text in a panic at the end of its block.
func (s *builder) onlyPanics(v ssa.Value) bool {
	all := users(v)
	if len(all) != 1 || all[0].Block() != s.current {
		return false
	}
	switch user := all[0].(type) {
	case *ssa.Panic:
		return true
	case *ssa.Return:
		return s.ending != nil
	case *ssa.MakeInterface, *ssa.ChangeInterface:
		return s.onlyPanics(user.(ssa.Value))
	case *ssa.BinOp:
		return user.Op == token.ADD && s.onlyPanics(user)
	case *ssa.Store:
		if s.skipped[user] {
			return slices.ContainsFunc(users(baseOf(user.Addr)), func(instr ssa.Instruction) bool {
				whole, ok := instr.(*ssa.Slice)
				return ok && s.onlyPanics(users(whole)[0].(*ssa.Call))
			})
		}
	}
	return false
}
