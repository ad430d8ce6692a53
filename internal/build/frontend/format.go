package frontend

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/devlib"
	"github.com/sickle/sickle/internal/ir"
)

// text is a string that has not been made, such as the result of fmt.Sprintf. If it is only printed,
// or is a panic's message, the host makes it, and the kernel needs no heap. See [builder.render].
//
// Package devlib could make all such text, in place of [ending], [builder.forward] and [builder.formattedError]. But
// every launch would pay for a message that is never shown. With one Error method that formats an int and a float, a
// loop of one multiplication runs five times slower on cpu, compiles in 1.6 s and not 14 ms, and has a heap.
type text struct{ pieces []piece }

// piece is a part of a message, with its operands.
type piece struct {
	ir.Part
	args []*ir.Value
	// from is set if a call gives the text. Then Format is a verb to apply to it,
	// and args are the call's.
	from *producer
	// placeholder is set if the piece only hints at a value of that type. That will do
	// for a panic, but not for output.
	placeholder types.Type
}

// isComplete reports whether the host can make the piece's true text from its operands alone.
func (p piece) isComplete() bool { return p.from == nil && p.placeholder == nil }

func (p piece) isLiteral() bool { return p.Style == ir.StyleText && p.isComplete() }

// producer is a function that returns a string or an error, or an interface's method that does.
type producer struct {
	fn        *ssa.Function
	iface     types.Type
	method    *types.Func
	fallback  []piece // for a panic, when fn cannot run
	ends      bool    // fn formats, so it must panic itself: see [ending]
	isWritten bool    // the source makes the call, and not package fmt
	wrapped   bool    // the verb was %w
}

// nilText is what fmt shows if the interface whose method gives the piece is nil.
func (p piece) nilText() string {
	switch {
	case p.from.wrapped:
		return "%!w(<nil>)"
	case p.Format == "%s":
		return "%!s(<nil>)"
	}
	return "<nil>"
}

func literal(s string) []piece { return []piece{{Part: ir.Text(s)[0]}} }

func verbatim(verb string, kind ir.ArgKind, args []*ir.Value) []piece {
	return []piece{{Part: ir.Part{Style: ir.StylePrintf, Format: verb, Args: []ir.ArgKind{kind}}, args: args}}
}

func textValue(pieces []piece) value { return value{text: &text{pieces}} }

func (s *builder) isText(v ssa.Value) bool { return s.values[v].text != nil }

func (s *builder) concatenate(v *ssa.BinOp) value {
	x, y := s.formatOperand("%s", s.operand(v.X), false), s.formatOperand("%s", s.operand(v.Y), false)
	sum := textValue(slices.Concat(x, y))
	if every(sum.text.pieces, piece.isLiteral) { // a caller has forwarded its format
		msg, _ := message(sum.text.pieces)
		sum.parts = s.stringOf(msg[0].Format).parts
		return sum
	}
	return s.keepOrRender(v, sum)
}

func sprint(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		return textValue(s.format(fn, style, args))
	}
}

// formatted is a function that applies one verb to its argument.
func formatted(verb string) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		if s.textUse == onDevice && nameOf(fn).Package == "strconv" {
			return s.callOriginal(fn, args)
		}
		return textValue(s.formatOperand(verb, s.operand(args[0]), false))
	}
}

func formatInteger(s *builder, fn *ssa.Function, args []ssa.Value) value {
	base := s.scalar(args[1])
	if verb, ok := map[int64]string{2: "%b", 8: "%o", 10: "%d", 16: "%x"}[base.Imm]; ok && base.IsConst() {
		return formatted(verb)(s, fn, args)
	}
	return s.callOriginal(fn, args)
}

func formatFloat(s *builder, fn *ssa.Function, args []ssa.Value) value {
	letter, digits, bits := s.scalar(args[1]), s.scalar(args[2]), s.scalar(args[3])
	shortest := letter.Is('g') && digits.Is(-1)
	hasVerb := shortest || digits.Imm >= 0 && strings.ContainsRune("eEfgG", rune(letter.Imm))
	if !every(list(letter, digits, bits), (*ir.Value).IsConst) || !hasVerb || s.textUse == onDevice {
		return s.callOriginal(fn, args)
	}
	verb, x, kind := "%g", s.scalar(args[0]), ir.ArgFloat64
	if !shortest {
		verb = fmt.Sprintf("%%.%d%c", digits.Imm, letter.Imm)
	}
	if bits.Is(32) {
		x, kind = s.refloat(x, ir.F32), ir.ArgFloat32
	}
	return textValue(verbatim(verb, kind, list(x)))
}

var verbs = regexp.MustCompile(`%[-+# 0]*[0-9]*(?:\.[0-9]*)?[a-zA-Z%]`)

// verbsOf lists the verbs of a format, if it plainly has one for each of n operands.
func verbsOf(format string, n int) (found []string, ok bool) {
	isPercent := func(verb string) bool { return strings.HasSuffix(verb, "%") }
	found = slices.DeleteFunc(verbs.FindAllString(format, -1), isPercent)
	return found, len(found) == n && !strings.Contains(verbs.ReplaceAllString(format, ""), "%")
}

// constantText is the text of a string, if that is known.
func (s *builder) constantText(v ssa.Value) (string, bool) {
	x := s.operand(v)
	if x.text == nil || !is(x.t, types.IsString) || !every(x.text.pieces, piece.isLiteral) {
		return "", false
	}
	msg, _ := message(x.text.pieces)
	return msg[0].Format, true
}

// format compiles the arguments of a function of package fmt.
func (s *builder) format(fn *ssa.Function, style ir.Style, args []ssa.Value) []piece {
	whole := piece{Part: ir.Part{Style: style}}
	add := func(kind ir.ArgKind, parts []*ir.Value) {
		whole.Args, whole.args = append(whole.Args, kind), append(whole.args, parts...)
	}
	if style == ir.StylePrintf {
		if format, ok := s.constantText(args[0]); ok {
			whole.Format = format
		} else {
			whole.Style = ir.StyleFormat
			if fn.Name() == "Errorf" {
				whole.Style = ir.StyleErrorFormat
			}
			add(ir.ArgString, s.parts(args[0]))
		}
	}
	operands, ok := s.variadicOperands(args[len(args)-1])
	if s.textUse != forPanic && misusesWrap(fn, whole.Format, operands) {
		s.refuseCall(refusal{devlib.OnlyErrorsWrap, "use %v"})
	}
	if ok {
		if pieces, ok := s.formatEach(whole.Part, operands); ok {
			return pieces
		}
	}
	whole.Format = verbs.ReplaceAllStringFunc(whole.Format, strings.NewReplacer("w", "v").Replace)
	if !ok {
		add(ir.ArgVariadic, s.parts(args[len(args)-1])[:2])
		return []piece{whole}
	} else if s.textUse != forPanic {
		add(ir.ArgVariadic, s.boxAll(operands))
		return []piece{whole}
	}
	for _, o := range operands {
		switch {
		case types.IsInterface(o.t):
			add(ir.ArgInterface, s.flatten(o.t, o.value))
		case is(o.t, types.IsConstType):
			add(basicOf(o.t).arg, s.flatten(o.t, o.value))
			if stringMethod(o.t) != nil {
				whole.placeholder = o.t
			}
		default:
			add(ir.ArgRendered, s.stringOf("<"+s.c.typeName(o.t)+">").parts)
			whole.placeholder = o.t
		}
	}
	return []piece{whole}
}

func wraps(verb string) bool { return strings.HasSuffix(verb, "w") }

// misusesWrap finds a %w that fmt is sure to reject. It would show the operand's private fields.
func misusesWrap(fn *ssa.Function, format string, operands []operand) bool {
	found, plain := verbsOf(format, len(operands))
	for i, verb := range found {
		isNoError := plain && !types.IsInterface(operands[i].t) && !types.AssignableTo(operands[i].t, errorType)
		if wraps(verb) && (fn.Name() != "Errorf" || isNoError) {
			return true
		}
	}
	return false
}

// formatEach makes pieces of each operand. It fails if only the host can match them with their verbs.
func (s *builder) formatEach(call ir.Part, operands []operand) (pieces []piece, ok bool) {
	switch call.Style {
	case ir.StylePrintf:
		if _, ok := verbsOf(call.Format, len(operands)); !ok {
			return nil, false
		}
		found, between := verbs.FindAllString(call.Format, -1), verbs.Split(call.Format, -1)
		for i, verb := range found {
			pieces = append(pieces, literal(between[i])...)
			if strings.HasSuffix(verb, "%") {
				pieces = append(pieces, literal("%")...)
				continue
			}
			shown := s.formatOperand(strings.Replace(verb, "w", "v", 1), operands[0], true)
			if wraps(verb) && operands[0].text == nil && types.IsInterface(operands[0].t) &&
				len(shown) == 1 && shown[0].from != nil {
				shown[0].from.wrapped = true
			}
			pieces, operands = append(pieces, shown...), operands[1:]
		}
		return append(pieces, literal(between[len(found)])...), true
	case ir.StylePrint, ir.StylePrintln:
		lines := call.Style == ir.StylePrintln
		if !lines && len(operands) > 1 && slices.ContainsFunc(operands, func(o operand) bool { return isAny(o.t) }) {
			return nil, false // the spaces depend on the dynamic type
		}
		for i, o := range operands {
			if i > 0 && (lines || !is(o.t, types.IsString) && !is(operands[i-1].t, types.IsString)) {
				pieces = append(pieces, literal(" ")...)
			}
			pieces = append(pieces, s.formatOperand("%v", o, true)...)
		}
		if lines {
			pieces = append(pieces, literal("\n")...)
		}
		return pieces, true
	}
	return nil, false
}

func isAny(t types.Type) bool { return types.IsInterface(t) && stringMethod(t) == nil }

// stringMethod is the Error or String method by which fmt prints a t.
func stringMethod(t types.Type) *types.Func {
	for _, name := range []string{"Error", "String"} {
		if sel, ok := types.LookupSelection(t, false, nil, name); ok && sel.Kind() == types.MethodVal {
			m := sel.Obj().(*types.Func)
			results := typesOf(m.Signature().Results())
			if m.Signature().Params().Len() == 0 && len(results) == 1 && is(results[0], types.IsString) {
				return m
			}
		}
	}
	return nil
}

func (s *builder) formatOperand(verb string, o operand, methods bool) []piece {
	switch {
	case o.text != nil && (verb == "%v" || verb == "%s"):
		return o.text.pieces
	case o.isOnlyText() && s.textUse == forPanic:
		return slices.Concat(o.text.pieces, []piece{{placeholder: o.t}}) // the verb is lost
	}
	return s.formatValue(verb, o.t, o.value, methods)
}

// formatValue does as fmt would. methods is unset where fmt cannot call any.
func (s *builder) formatValue(verb string, t types.Type, x value, methods bool) []piece {
	letter, sharp := verb[len(verb)-1:], strings.HasSuffix(verb, "v") && strings.Contains(verb, "#")
	if letter == "T" && !types.IsInterface(t) {
		return verbatim(verb[:len(verb)-1]+"s", ir.ArgString, s.stringOf(s.c.typeName(t)).parts)
	}
	if pieces := s.c.formats[t]; pieces != nil {
		return s.errorPieces(t, x, pieces)
	}
	if methods && formatsItself(t, sharp) {
		return s.hint(verb, t, x, methods)
	}
	if m := stringMethod(t); m != nil && methods && strings.Contains("vsqxX", letter) && !sharp {
		from := &producer{iface: t, method: m}
		if !types.IsInterface(t) {
			from = &producer{fn: s.c.methodOf(t, m), fallback: s.formatValue(verb, t, x, false)}
		}
		return []piece{{Part: ir.Part{Format: verb}, args: s.pass(t, x), from: from}}
	}
	switch l := s.c.layout(t); {
	case is(t, types.IsConstType) && s.textUse != forPanic && !suitsVerb(t, letter): // the host would misname the type
		return s.hint(verb, t, x, methods)
	case is(t, types.IsConstType):
		return verbatim(verb, basicOf(t).arg, s.flatten(t, x))
	case types.IsInterface(t):
		return verbatim(verb, ir.ArgInterface, s.flatten(t, x))
	case isBytes(t) && strings.Contains("sqxX", letter):
		return verbatim(verb, ir.ArgString, s.flatten(t, x)[:2])
	case has[*types.Array](t) && isBytes(types.NewSlice(elem(t))) && strings.Contains("sqxX", letter):
		return verbatim(verb, ir.ArgString, list(s.element(t, s.address(t, x), s.i64(0)), s.i64(l.size)))
	case !isAggregate(t) || l.large || sharp || has[*types.Array](t) && l.size == 0:
		return s.hint(verb, t, x, methods)
	}
	return s.formatAggregate(verb, t, value{parts: s.flatten(t, x)}, methods)
}

// hint is the text of a value that the host cannot be sent. For a panic it only names the type, so as to need no heap.
func (s *builder) hint(verb string, t types.Type, x value, methods bool) []piece {
	if s.textUse != forPanic {
		return verbatim("%s", ir.ArgString, s.renderValue(s.verb(verb), t, x, methods, true))
	}
	return []piece{{Part: ir.Text("<" + s.c.typeName(t) + ">")[0], placeholder: t}}
}

// formatsItself reports whether fmt leaves a t to its Format method, or under %#v to its GoString method.
func formatsItself(t types.Type, sharp bool) bool {
	hasMethod := func(name string, params int) bool {
		sel, ok := types.LookupSelection(t, false, nil, name)
		return ok && sel.Kind() == types.MethodVal && sel.Obj().(*types.Func).Signature().Params().Len() == params
	}
	isError := types.Implements(t, errorType.Underlying().(*types.Interface)) // those print their Error under %v
	return !isError && hasMethod("Format", 2) || sharp && hasMethod("GoString", 0)
}

// suitsVerb reports whether fmt can apply a verb to a number, a bool or a string.
func suitsVerb(t types.Type, letter string) bool {
	letters := "vsqxX"
	switch {
	case is(t, types.IsBoolean):
		letters = "vt"
	case is(t, types.IsInteger):
		letters = "vbcdoOqxXU"
	case is(t, types.IsNumeric):
		letters = "vbeEfFgGxX"
	}
	return strings.Contains(letters, letter)
}

func (s *builder) formatAggregate(verb string, t types.Type, x value, methods bool) (pieces []piece) {
	separate := func(i int) {
		if i > 0 {
			pieces = append(pieces, literal(" ")...)
		}
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			f := fields.Field(i)
			separate(i)
			if strings.HasSuffix(verb, "v") && strings.Contains(verb, "+") {
				pieces = append(pieces, literal(f.Name()+":")...)
			}
			pieces = append(pieces, s.formatValue(verb, f.Type(), s.field(t, x, i), methods && f.Exported())...)
		}
		return slices.Concat(literal("{"), pieces, literal("}"))
	}
	for i, parts := range slices.Collect(slices.Chunk(x.parts, len(s.c.layout(elem(t)).scalars))) {
		separate(i)
		pieces = append(pieces, s.formatValue(verb, elem(t), value{parts: parts}, methods)...)
	}
	return slices.Concat(literal("["), pieces, literal("]"))
}

// message joins pieces that need no call.
func message(pieces []piece) (msg ir.Message, args []*ir.Value) {
	for _, p := range pieces {
		if last := len(msg) - 1; p.Style == ir.StyleText && last >= 0 && msg[last].Style == ir.StyleText {
			msg[last].Format += p.Format
		} else if p.Style != ir.StyleText || p.Format != "" {
			msg, args = append(msg, p.Part), append(args, p.args...)
		}
	}
	if msg == nil {
		msg = ir.Text("")
	}
	return msg, args
}
