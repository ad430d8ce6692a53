package frontend

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/devlib"
	"github.com/sickle/sickle/internal/ir"
)

// To render is to make text on the device, as package fmt would. Package devlib does so for
// numbers, bools and strings. This file takes the other types apart, in place of reflection.

// verb is the scalars of a devlib.Verb.
type verb []*ir.Value

func (s *builder) verb(text string) verb {
	v, _ := devlib.ParseVerb(text)
	return mapped(v.Words(), s.i32)
}

func (s *builder) verbIs(v verb, letters string) *ir.Value {
	matches := s.f.Bool(false)
	for _, letter := range letters {
		matches = s.op(ir.OpOr, matches, s.op(ir.OpEq, v[0], s.i32(int64(letter))))
	}
	return matches
}

// verbHas reports whether it is %v with a flag.
func (s *builder) verbHas(v verb, flag int64) *ir.Value {
	return s.and(s.verbIs(v, "v"), s.op(ir.OpNe, s.op(ir.OpAnd, v[1], s.i32(flag)), s.i32(0)))
}

// isString reports whether the piece is some string, unchanged.
func (p piece) isString() bool {
	hasPlainVerb := p.Style == ir.StylePrintf && (p.Format == "%s" || p.Format == "%v")
	isVerbatim := hasPlainVerb && slices.Equal(p.Args, []ir.ArgKind{ir.ArgString})
	return p.from == nil && (p.Style == ir.StyleText || isVerbatim)
}

// message is the message for pieces that need no call. The linker may have an interface among its operands rendered.
func (s *builder) message(pieces []piece) (ir.Message, []*ir.Value) {
	msg, args := message(pieces)
	if msg.Has(ir.ArgInterface) || msg.Has(ir.ArgVariadic) {
		sel := renderSelector(true, true)
		sel.Key, sel.Local, sel.pos = abi.RenderSelector, true, s.pos
		custom := newSelector("", "(has a format)", anyType, func(s *builder, _ types.Type) { s.Block.Return() })
		custom.Key, custom.Local, custom.pos, custom.only = abi.CustomFormatSelector, true, s.pos, hasOwnFormat
		s.out.selectors = append(s.out.selectors, sel, custom)
	}
	return msg, args
}

func hasOwnFormat(t types.Type) bool { return stringMethod(t) != nil || formatsItself(t, false) }

// renderAs makes a string, or an error or an any of one.
func (s *builder) renderAs(t types.Type, pieces []piece) []*ir.Value {
	switch text := s.render(pieces); {
	case !types.IsInterface(t):
		return text
	case isAny(t):
		return s.box(stringType, value{parts: text}).parts
	default:
		return s.callDevlib("NewError", text, ir.I64, ir.Ptr)
	}
}

func (s *builder) render(pieces []piece) []*ir.Value {
	s.out.formats = true
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool {
		return p.Style == ir.StyleText && p.Format == "" && p.from == nil
	})
	if len(pieces) == 0 {
		return s.stringOf("").parts
	}
	return s.join(mapped(pieces, s.renderPiece)...)
}

func (s *builder) renderPiece(p piece) []*ir.Value {
	if p.from != nil {
		p = s.produce(p)
	}
	switch last := len(p.Args) - 1; {
	case p.Style == ir.StyleText:
		return s.stringOf(p.Format).parts
	case p.isString():
		return p.args
	case last >= 0 && p.Args[last] == ir.ArgVariadic:
		operands := append(slices.Clone(p.args), p.args[len(p.args)-1])
		if p.Style == ir.StylePrintf {
			operands = append(s.stringOf(p.Format).parts, operands...)
		}
		name := map[ir.Style]string{
			ir.StylePrint: "Sprint", ir.StylePrintln: "Sprintln", ir.StylePrintf: "Sprintf", ir.StyleFormat: "Sprintf",
		}
		return s.callDevlib(name[p.Style], operands, stringScalars...)
	case last != 0 || p.Style != ir.StylePrintf:
		s.cannot("a kernel cannot both panic with this text and use it", "format it once for each")
		return s.stringOf("").parts
	}
	t := anyType
	if i := slices.IndexFunc(basics[1:], func(b basic) bool { return b.arg == p.Args[0] }); i >= 0 {
		t = types.Typ[1+i]
	}
	return s.renderValue(s.verb(p.Format), t, value{parts: p.args}, true, true)
}

// asAny is an operand in an interface.
func (s *builder) asAny(o operand) []*ir.Value {
	if types.IsInterface(o.t) {
		return s.flatten(o.t, o.value)
	}
	return s.box(o.t, o.value).parts
}

// boxAll gives the data and the length of a []any.
func (s *builder) boxAll(operands []operand) []*ir.Value {
	array := types.NewArray(anyType, int64(len(operands)))
	p := s.variable(s.c.layout(array).size, "varargs")
	for i, o := range operands {
		s.store(anyType, s.element(array, p, s.i64(int64(i))), value{parts: s.asAny(o)})
	}
	return list(s.element(array, p, s.i64(0)), s.i64(array.Len()))
}

// renderValue is as fmt would be. methods is unset where that cannot call any, and top inside another value.
func (s *builder) renderValue(v verb, t types.Type, x value, methods, top bool) []*ir.Value {
	s.out.formats = true
	if methods && s.c.formats[t] != nil {
		return s.renderBasic(v, stringType, s.render(s.errorPieces(t, x, s.c.formats[t])))
	}
	plain := func() []*ir.Value { return s.renderPlain(v, t, x, methods, top) }
	m := stringMethod(t)
	switch {
	case types.IsInterface(t):
		return s.renderInterface(v, t, s.flatten(t, x), methods, top)
	case methods && formatsItself(t, false):
		s.cannot("a kernel cannot format "+s.c.typeName(t)+", which has a Format method", "call its String method")
	case methods && m != nil:
		return s.ifElse(s.and(s.verbIs(v, "vsqxX"), s.not(s.verbHas(v, devlib.Sharp))), func() []*ir.Value {
			text := s.produce(piece{args: s.pass(t, x), from: &producer{fn: s.c.methodOf(t, m)}})
			return s.renderBasic(v, stringType, text.args)
		}, plain)
	}
	return plain()
}

func (s *builder) renderPlain(v verb, t types.Type, x value, methods, top bool) []*ir.Value {
	if is(t, types.IsConstType) {
		return s.renderBasic(v, t, s.flatten(t, x))
	}
	s.require(s.not(s.verbHas(v, devlib.Sharp)), "a kernel cannot apply %#v to "+s.c.typeName(t))
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array, *types.Slice:
		key := fmt.Sprint("render ", s.c.typeKey(t), methods)
		define := func(s *builder) { s.defineRender(t, methods) }
		f := s.c.declareWithID(hash(key), key, "formatting "+s.c.typeName(t), nil, define)
		return s.resultsOf(s.callFunc(f, s.null(), slices.Concat(v, s.pass(t, x))), 0, stringScalars)
	case *types.Map:
		s.cannot("a kernel cannot format a map", "range over its sorted keys")
	case *types.Pointer:
		if p := s.flatten(t, x)[0]; top && (isAggregate(u.Elem()) || has[*types.Slice](u.Elem())) {
			address := func() []*ir.Value { return s.renderAddress(v, p) }
			return s.ifElse(s.op(ir.OpEq, p, s.null()), address, func() []*ir.Value {
				return s.join(s.stringOf("&").parts, s.renderValue(v, u.Elem(), s.loaded(u.Elem(), p), methods, false))
			})
		}
	}
	return s.renderAddress(v, s.flatten(t, x)[0])
}

func (s *builder) renderAddress(v verb, p *ir.Value) []*ir.Value {
	return s.callDevlib("FormatAddress", append(slices.Clone(v), s.typed(ir.OpBitcast, ir.I64, p)), stringScalars...)
}

func (s *builder) renderBasic(v verb, t types.Type, x []*ir.Value) []*ir.Value {
	name := "FormatString"
	switch {
	case is(t, types.IsBoolean):
		name = "FormatBool"
	case is(t, types.IsInteger):
		signed := !is(t, types.IsUnsigned)
		name, x = "FormatInteger", list(s.resize(x[0], ir.I64, signed), s.f.Bool(signed))
	case is(t, types.IsNumeric):
		name = map[int]string{1: "FormatFloat", 2: "FormatComplex"}[len(x)]
		x = append(mapped(x, func(x *ir.Value) *ir.Value { return s.refloat(x, ir.F64) }), s.i64(x[0].Type.Bits()))
	}
	return s.callDevlib(name, slices.Concat(v, s.stringOf(s.c.typeName(t)).parts, x), stringScalars...)
}

func (s *builder) verbParameter() (v verb) {
	for range len(devlib.Verb{}.Words()) {
		v = append(v, s.f.NewParam(ir.I32, "verb"))
	}
	s.f.Results = stringScalars
	return v
}

// defineRender is the function for a struct, an array or a slice, which may hold more of its own type.
func (s *builder) defineRender(t types.Type, methods bool) {
	v := s.verbParameter()
	x := s.parameter(t, "x")
	var text []*ir.Value
	switch u := t.Underlying().(type) {
	case *types.Struct:
		text = s.renderStruct(v, u, x, methods)
	case *types.Array:
		text = s.renderElements(v, sequence{t: t, data: s.address(t, x), len: s.i64(u.Len())}, methods)
	default:
		text = s.renderElements(v, sequence{t: t, data: x.parts[0], len: x.parts[1]}, methods)
	}
	s.Block.Return(text...)
}

func (s *builder) renderStruct(v verb, t *types.Struct, x value, methods bool) []*ir.Value {
	parts, named := [][]*ir.Value{s.stringOf("{").parts}, s.verbHas(v, devlib.Plus)
	for i := range t.NumFields() {
		f, gap := t.Field(i), " "[:min(i, 1)]
		label := s.stringOf(gap + f.Name() + ":").parts
		parts = append(parts, list(label[0], s.selectOf(named, label[1], s.i64(int64(len(gap))))),
			s.renderValue(v, f.Type(), s.field(t, x, i), methods && f.Exported(), false))
	}
	return s.join(append(parts, s.stringOf("}").parts)...)
}

func (s *builder) renderElements(v verb, seq sequence, methods bool) []*ir.Value {
	t := elem(seq.t)
	each := func() []*ir.Value {
		text := s.snapshot(byteSlice, value{}).addr
		s.countedLoop(seq.len, func(i *ir.Value) {
			element := s.renderValue(v, t, s.loaded(t, s.element(seq.t, seq.data, i)), methods, false)
			s.callDevlib("AppendElement", append(list(text, i), element...))
		})
		return s.join(s.stringOf("[").parts, s.load(byteSlice, text)[:2], s.stringOf("]").parts)
	}
	if !isBytes(types.NewSlice(t)) {
		return each()
	}
	return s.ifElse(s.verbIs(v, "sqxX"), func() []*ir.Value {
		bytes := sequence{t: byteSlice, data: s.element(seq.t, seq.data, s.i64(0)), len: seq.len}
		return s.renderBasic(v, stringType, list(s.clone(bytes, 0), seq.len))
	}, each)
}

func renderSelector(methods, top bool) Selector {
	return newSelector(fmt.Sprint("render ", methods, top), "(format)", anyType, func(s *builder, t types.Type) {
		v := s.verbParameter()
		text := s.ifElse(s.verbIs(v, "T"),
			func() []*ir.Value {
				return s.callDevlib("Pad", slices.Concat(v, s.stringOf(s.c.typeName(t)).parts), stringScalars...)
			},
			func() []*ir.Value { return s.renderValue(v, t, s.unbox(t, s.closure), methods, top) })
		s.Block.Return(text...)
	})
}

func (s *builder) renderInterface(v verb, t types.Type, iface []*ir.Value, methods, top bool) []*ir.Value {
	sel := renderSelector(methods, top)
	sel.Interface = t
	return s.ifElse(s.op(ir.OpEq, iface[0], s.i64(0)),
		func() []*ir.Value {
			return s.callDevlib("FormatNil", append(slices.Clone(v), s.f.Bool(top)), stringScalars...)
		},
		func() []*ir.Value { return s.resultsOf(s.dispatch(sel, iface, v), 0, stringScalars) })
}

// renderAny is devlib's render.
func renderAny(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return value{parts: s.renderValue(s.parts(args[0]), anyType, s.value(args[1]), true, true)}
}

// isString is devlib's.
func isString(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return scalar(s.op(ir.OpEq, s.op(ir.OpAnd, s.scalar(args[0]), s.i64(abi.KindMask)), s.i64(int64(reflect.String))))
}
