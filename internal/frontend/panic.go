package frontend

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"runtime"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// runtimeErrors gives the run time's words for the panics that libraries and go/ssa spell otherwise.
var runtimeErrors = map[string]string{
	"math/bits.overflowError":                     "integer overflow",
	"math/bits.divideError":                       divideByZero,
	"yield function called after range loop exit": "range function continued iteration after function for loop body returned false",
}

// runtimeError is the text of the error in a variable that package runtime lends to a library.
func runtimeError(v ssa.Value) (string, bool) {
	if g := loadedGlobal(v); g != nil {
		text, ok := runtimeErrors[g.String()]
		return text, ok
	}
	return "", false
}

func (s *builder) panicWith(v ssa.Value) {
	v = unwrapped(v)
	t := v.Type()
	if types.IsInterface(t) && !s.isText(v) {
		s.check(s.op(ir.OpNe, s.scalar(v), s.i64(0)), ir.Text(new(runtime.PanicNilError).Error()))
	}
	switch c, _ := v.(*ssa.Const); {
	case c != nil && s.fn.Synthetic == "range-over-func yield" && is(t, types.IsString) && runtimeErrors[constant.StringVal(c.Value)] != "":
		s.at(s.fn.Pos())
		s.panicPieces(literal(runtimeErrors[constant.StringVal(c.Value)]))
	case c == nil && s.value(v).text == nil && stringMethod(t) == nil && (types.IsInterface(t) || is(t, types.IsConstType)):
		pieces := s.formatOperand("%v", v, false)
		pieces[0].Style, pieces[0].Format = ir.StylePanic, ""
		s.panicPieces(pieces)
	default:
		s.panicPieces(s.formatOperand("%v", v, true))
	}
}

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
	for _, p := range pieces {
		args = append(args, p.args...)
	}
	return args
}

func (e *ending) key(c *Compiler) string {
	return fmt.Sprint(e.depth, c.shape(e.before), " ", c.shape(e.after))
}

// shape tells apart the pieces that need different code.
func (c *Compiler) shape(pieces []piece) (text string) {
	for _, p := range pieces {
		text += fmt.Sprintf("(%d %q %v %t", p.Style, p.Format, p.Args, p.vague != nil)
		if from := p.from; from != nil && from.fn != nil {
			text += c.identity(from.fn)
		} else if from != nil {
			text += fmt.Sprint(c.TypeWord(from.iface), from.method.Name())
		}
		text += ")"
	}
	return text
}

// receivePieces gives a caller's pieces new parameters for their operands.
func (s *builder) receivePieces(pieces []piece) []piece {
	return mapped(pieces, func(p piece) piece {
		p.args = mapped(p.args, func(arg *ir.Value) *ir.Value { return s.f.NewParam(arg.Type, "message") })
		return p
	})
}

func (s *builder) receiveEnding(e *ending) {
	s.ending, s.depth = &ending{s.receivePieces(e.before), s.receivePieces(e.after), e.depth}, e.depth
}

// passText calls a version of fn that takes the operands of each [text] among its
// arguments. That works if fn only prints them, or panics with them.
func (s *builder) passText(fn *ssa.Function, closure *ir.Value, args []ssa.Value) (value, bool) {
	if !slices.ContainsFunc(args, s.isText) || s.depth >= maxDepth {
		return value{}, false
	}
	texts, depth := mapped(args, func(arg ssa.Value) *text { return s.value(arg).text }), s.depth+1
	key := fmt.Sprint("text ", depth, s.c.identity(fn))
	var words, operands []*ir.Value
	for i, arg := range args {
		if texts[i] == nil {
			words = append(words, s.pass(arg.Type(), s.value(arg))...)
			continue
		}
		key += fmt.Sprint(" ", i, s.c.shape(texts[i].pieces))
		words, operands = append(words, s.pass(arg.Type(), value{})...), append(operands, operandsOf(texts[i].pieces)...)
	}
	callee := s.c.declare(hash(key), s.c.funcName(fn), fn, func(s *builder) {
		s.depth = depth
		s.parameters()
		for i, passed := range texts {
			if passed != nil {
				s.values[fn.Params[i]] = value{text: &text{s.receivePieces(passed.pieces), passed.origin}}
			}
		}
		s.readCaptures()
		s.body()
	})
	if !s.c.runs(callee) {
		return value{}, false
	}
	return s.receive(fn.Signature, words, func(words []*ir.Value) *ir.Value {
		return s.callFunc(callee, closure, append(words, operands...))
	}), true
}

// ended is the version of fn that panics with its result and e.
func (c *Compiler) ended(fn *ssa.Function, e *ending) *Func {
	return c.declare(hash("ended "+c.identity(fn)+e.key(c)), c.funcName(fn), fn, func(s *builder) {
		s.parameters()
		s.f.Results = nil
		s.receiveEnding(e)
		s.body()
	})
}

// canReturn reports whether fn can be called for its text in the ordinary way.
func (s *builder) canReturn(fn *ssa.Function) bool {
	_, forbidden := s.c.forbidden(fn)
	return !forbidden && s.c.runs(s.c.static(fn))
}

// canEnd reports whether fn can give a panic its message by panicking itself.
func (s *builder) canEnd(fn *ssa.Function) bool {
	return s.depth < maxDepth && s.c.ordinary(fn) && s.c.hasBody(fn) && s.c.runs(s.c.ended(fn, &ending{depth: s.depth + 1}))
}

func (s *builder) endWith(e *ending, result ssa.Value) {
	s.Pos = nil // the panic is the caller's
	s.panicPieces(slices.Concat(e.before, s.formatOperand("%v", unwrapped(result), types.IsInterface(result.Type())), e.after))
}

// panicPieces panics with a message.
func (s *builder) panicPieces(pieces []piece) {
	defer s.stop()
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return p.Style == ir.StyleText && p.Format == "" })
	if len(pieces) == 1 && pieces[0].from != nil && pieces[0].from.fn == nil && s.depth < maxDepth {
		s.endByMethod(pieces[0])
		return
	}
	var usable []piece
	for len(pieces) > 0 {
		p := pieces[0]
		pieces = pieces[1:]
		switch from := p.from; {
		case from == nil || from.ends:
			usable = append(usable, p)
		case from.fn == nil:
			usable = append(usable, s.describe(p))
		case s.canReturn(from.fn):
			usable = append(usable, s.produce(p))
		case s.canEnd(from.fn):
			p.from = &producer{fn: from.fn, ends: true}
			usable = append(usable, p)
		default:
			pieces = slices.Concat(from.fallback, pieces)
		}
	}
	i := slices.IndexFunc(usable, func(p piece) bool { return p.from != nil })
	if i < 0 {
		msg, args := message(usable)
		s.check(s.f.Bool(false), msg, args...)
		return
	}
	p, e := usable[i], &ending{usable[:i], usable[i+1:], s.depth + 1}
	if p.Format == "%q" {
		e.before, e.after = slices.Concat(e.before, literal(`"`)), slices.Concat(literal(`"`), e.after)
	}
	s.callFunc(s.c.ended(p.from.fn, e), s.null(), slices.Concat(p.args, e.operands()))
}

// endByMethod panics with just the text of an interface's Error or String method.
func (s *builder) endByMethod(p piece) {
	s.check(s.op(ir.OpNe, p.args[0], s.i64(0)), ir.Text("<nil>"))
	name, depth := p.from.method.Name(), s.depth+1
	s.ask(Selector{Key: hash(fmt.Sprint("ended ", name, depth)), Name: name, Interface: p.from.iface, define: func(s *builder, t types.Type) {
		s.depth = depth
		s.panicPieces(s.formatValue("%v", t, s.unbox(t, s.closure), true))
	}}, p.args, nil)
}

// describe is the text of an interface's Error or String method within a longer
// message. A method that formats gives only its type's name, since a version
// for each message and each type would be too much code.
func (s *builder) describe(p piece) piece {
	m, results := p.from.method, []ir.Type{ir.Ptr, ir.I64}
	sel := Selector{Key: hash("describe " + m.Name()), Name: m.Name(), Interface: p.from.iface, define: func(s *builder, t types.Type) {
		s.f.Results = results
		text := s.stringOf("<" + s.c.typeName(t) + ">").parts
		if fn := s.c.methodOf(t, m); s.canReturn(fn) {
			text = s.produce(piece{args: s.pass(t, s.unbox(t, s.closure)), from: &producer{fn: fn}}).args
		}
		s.Block.Return(text...)
	}}
	return verbatim(p.Format, ir.ArgString, s.choose(s.op(ir.OpEq, p.args[0], s.i64(0)),
		func() []*ir.Value { return s.stringOf("<nil>").parts },
		func() []*ir.Value { return s.resultsOf(s.ask(sel, p.args, nil), 0, results) }))[0]
}

// putOffCall leaves a call that only gives a panic its text to the panic, so that the callee may format.
func (s *builder) putOffCall(v *ssa.Call) (value, bool) {
	if t := v.Type(); !is(t, types.IsString) && !(types.IsInterface(t) && stringMethod(t) != nil) || !s.onlyPanics(v) {
		return value{}, false
	}
	call := &v.Call
	p := piece{Part: ir.Part{Format: "%v"}}
	if fn, ok := call.Value.(*ssa.Function); ok && s.c.ordinary(fn) && !s.canReturn(fn) && s.canEnd(fn) {
		p.from, p.args = &producer{fn: fn, ends: true}, s.arguments(call.Args)
	} else if call.IsInvoke() && call.Method == stringMethod(call.Value.Type()) {
		p.from, p.args = &producer{iface: call.Value.Type(), method: call.Method}, s.parts(call.Value)
		s.checkNotNil(p.args[0])
	} else {
		return value{}, false
	}
	return s.textValue("formatting", []piece{p}), true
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
			return slices.ContainsFunc(users(rootOf(user.Addr)), func(instr ssa.Instruction) bool {
				whole, ok := instr.(*ssa.Slice)
				return ok && s.onlyPanics(users(whole)[0].(*ssa.Call))
			})
		}
	}
	return false
}
