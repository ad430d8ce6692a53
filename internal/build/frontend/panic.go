package frontend

import (
	"go/constant"
	"go/types"
	"runtime"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// These are go/ssa's words and the run time's, for an iterator that goes on after its loop has ended.
const (
	lateYieldInSSA = "yield function called after range loop exit"
	lateYield      = "range function continued iteration after function for loop body returned false"
)

func (s *builder) panicWith(v ssa.Value) {
	if _, deferred := s.values[v]; !deferred || s.isText(v) || !s.runningDeferred {
		v = unwrapped(v)
	}
	defer func(outer textUse) { s.textUse = outer }(s.textUse)
	s.textUse = forPanic
	t := v.Type()
	if types.IsInterface(t) && !s.isText(v) {
		s.check(s.op(ir.OpNe, s.scalar(v), s.i64(0)), ir.Text(new(runtime.PanicNilError).Error()))
	}
	c, _ := v.(*ssa.Const)
	if c != nil && isLoopBody(s.fn) && is(t, types.IsString) && constant.StringVal(c.Value) == lateYieldInSSA {
		s.at(s.fn.Pos())
		s.check(s.f.Bool(false), ir.Text(lateYield))
		s.unreachable()
		return
	}
	s.throw(t, s.value(v))
	isBareValue := stringMethod(t) == nil && (types.IsInterface(t) || is(t, types.IsConstType))
	if c == nil && s.value(v).text == nil && isBareValue { // the host spells it as the run time would
		pieces := s.formatOperand("%v", s.operand(v), false)
		pieces[0].Style, pieces[0].Format = ir.StylePanic, ""
		s.panicPieces(pieces)
		return
	}
	s.panicPieces(s.formatOperand("%v", s.operand(v), true))
}

// panicPieces panics with a message.
func (s *builder) panicPieces(pieces []piece) {
	defer s.unreachable()
	isEmpty := func(p piece) bool { return p.Style == ir.StyleText && p.Format == "" }
	pieces = slices.DeleteFunc(slices.Clone(pieces), isEmpty)
	pieces = s.callProducers(pieces)
	i := slices.IndexFunc(pieces, func(p piece) bool { return p.from != nil })
	if i < 0 {
		msg, args := s.message(pieces)
		check := s.Op(ir.OpCheck, append(list(s.f.Bool(false)), args...)...)
		check.Imm, check.Msg = ir.Thrown, msg
		return
	}
	p, e := pieces[i], &ending{pieces[:i], pieces[i+1:], s.depth + 1}
	if p.Format == "%q" {
		e.before, e.after = slices.Concat(e.before, literal(`"`)), slices.Concat(literal(`"`), e.after)
	}
	s.ifThen(s.lacksReceiver(p), func() { s.panicPieces(slices.Concat(e.before, literal(p.nilText()), e.after)) })
	if p.from.fn == nil {
		s.endByMethod(p, e)
	} else {
		s.callFunc(s.c.panicking(p.from.fn, e), s.null(), slices.Concat(p.args, e.operands()))
	}
}

// callProducers makes the calls that can return their text. The producers that are left must end the panic themselves.
func (s *builder) callProducers(pieces []piece) (usable []piece) {
	// Each ending needs a version of every type's method, so endings must not multiply.
	e := s.ending
	staysSingle := e == nil || len(pieces) == 1 || s.depth == 1 && len(e.before)+len(e.after) == 0
	methodsMayEnd := s.depth < maxDepth && staysSingle
	for len(pieces) > 0 {
		p := pieces[0]
		pieces = pieces[1:]
		switch from := p.from; {
		case from == nil || from.ends,
			from.fn == nil && methodsMayEnd && slices.Contains([]string{"%v", "%s", "%q"}, p.Format):
			usable = append(usable, p)
		case from.fn == nil:
			usable = append(usable, s.produceOrHint(p, true))
		case s.canReturn(from.fn):
			usable = append(usable, s.produce(p))
		case s.canEnd(from.fn):
			p.from = &producer{fn: from.fn, ends: true}
			usable = append(usable, p)
		default:
			pieces = slices.Concat(from.fallback, pieces)
		}
	}
	return usable
}

// endByMethod panics with e around the text of an interface's Error or String method.
func (s *builder) endByMethod(p piece, e *ending) {
	name := p.from.method.Name()
	s.dispatch(newSelector("panicking "+name+e.key(s.c), name, p.from.iface, func(s *builder, t types.Type) {
		s.receiveEnding(e)
		s.panicPieces(slices.Concat(s.ending.before, s.formatValue("%v", t, s.unbox(t, s.closure), true), s.ending.after))
	}), p.args, e.operands())
}
