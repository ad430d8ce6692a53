package frontend

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// text is a string that a device cannot make, such as the result of fmt.Sprintf.
// It can be printed, or be a panic's message. Any other use is refused.
type text struct {
	pieces []piece
	origin problem
}

// piece is a part of a message, with its operands.
type piece struct {
	ir.Part
	args []*ir.Value
	// from is set if a call gives the text. Then Format is a verb to apply to it,
	// and args are the call's.
	from *producer
	// vague is set if the piece only hints at a value of that type. That will do
	// for a panic, but not for output.
	vague types.Type
}

// producer is a function that returns a string or an error, or an interface's method that does.
type producer struct {
	fn       *ssa.Function
	iface    types.Type
	method   *types.Func
	fallback []piece // for a panic, when fn cannot run
	ends     bool    // fn formats, so it must panic itself: see [ending]
}

func literal(s string) []piece { return []piece{{Part: ir.Text(s)[0]}} }

func verbatim(verb string, kind ir.ArgKind, args []*ir.Value) []piece {
	return []piece{{Part: ir.Part{Style: ir.StylePrintf, Format: verb, Args: []ir.ArgKind{kind}}, args: args}}
}

func (s *builder) textValue(what string, pieces []piece) value {
	return value{text: &text{pieces, problem{s.pos, allocates(what, "a kernel may format text only to print it, or to panic with it")}}}
}

func (s *builder) isText(v ssa.Value) bool { return s.values[v].text != nil }

func (s *builder) concatenate(v *ssa.BinOp) value {
	return s.textValue("string concatenation", slices.Concat(s.formatOperand("%s", v.X, false), s.formatOperand("%s", v.Y, false)))
}

func formatting(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		return s.textValue(s.c.funcName(fn), s.format(style, args))
	}
}

// formatted is a function that applies one verb to its argument.
func formatted(verb string) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		return s.textValue(s.c.funcName(fn), s.formatOperand(verb, args[0], false))
	}
}

func formatInteger(s *builder, fn *ssa.Function, args []ssa.Value) value {
	base := s.scalar(args[1])
	if verb, ok := map[int64]string{2: "%b", 8: "%o", 10: "%d", 16: "%x"}[base.Imm]; ok && base.IsConst() {
		return formatted(verb)(s, fn, args)
	}
	return s.refuse(allocates(s.c.funcName(fn), "use base 2, 8, 10 or 16"))
}

// packed gives the operands of a variadic call, and the instructions that put them in the slice.
func packed(slice ssa.Value) (operands []ssa.Value, packing []ssa.Instruction, ok bool) {
	if isNil(slice) {
		return nil, nil, true
	}
	whole, ok := slice.(*ssa.Slice)
	if !ok {
		return nil, nil, false
	}
	array, ok := whole.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" || len(users(whole)) != 1 {
		return nil, nil, false
	}
	operands = make([]ssa.Value, elem(array.Type()).Underlying().(*types.Array).Len())
	packing = []ssa.Instruction{array, whole}
	for _, user := range users(array) {
		if addr, ok := user.(*ssa.IndexAddr); ok {
			store := users(addr)[0].(*ssa.Store)
			operands[addr.Index.(*ssa.Const).Int64()] = store.Val
			packing = append(packing, addr, store)
		}
	}
	return operands, packing, true
}

// skipPacking leaves out the slices and interfaces that only carry operands to
// package fmt or to panic, which read the operands themselves.
func (s *builder) skipPacking() {
	for instr := range instructions(s.fn) {
		if call, ok := instr.(*ssa.Call); ok && isFormatter(call) {
			_, packing, _ := packed(call.Call.Args[len(call.Call.Args)-1])
			for _, instr := range packing {
				s.skipped[instr] = true
			}
		}
	}
	for instr := range instructions(s.fn) {
		if boxed, ok := instr.(*ssa.MakeInterface); ok {
			s.skipped[boxed] = !slices.ContainsFunc(users(boxed), func(user ssa.Instruction) bool {
				_, panics := user.(*ssa.Panic)
				return !panics && !s.skipped[user]
			})
		}
	}
}

func isFormatter(call *ssa.Call) bool {
	fn, ok := call.Call.Value.(*ssa.Function)
	return ok && strings.HasPrefix(qualifiedName(fn), "fmt.") && intrinsics[qualifiedName(fn)] != nil
}

// unwrapped is the value that was put in an interface, where that is known.
func unwrapped(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return v.X
	case *ssa.ChangeInterface:
		return unwrapped(v.X)
	}
	return v
}

var verbs = regexp.MustCompile(`%[-+# 0]*[0-9]*(?:\.[0-9]*)?[a-zA-Z%]`)

// format compiles the arguments of a function of package fmt.
func (s *builder) format(style ir.Style, args []ssa.Value) []piece {
	whole := piece{Part: ir.Part{Style: style}}
	add := func(kind ir.ArgKind, parts []*ir.Value) {
		whole.Args, whole.args = append(whole.Args, kind), append(whole.args, parts...)
	}
	if style == ir.StylePrintf {
		if c, ok := args[0].(*ssa.Const); ok {
			whole.Format = verbs.ReplaceAllStringFunc(constant.StringVal(c.Value), func(verb string) string { return strings.Replace(verb, "w", "v", 1) })
		} else {
			whole.Style = ir.StyleFormat
			add(ir.ArgString, s.parts(args[0]))
		}
	}
	slice := args[len(args)-1]
	operands, packing, ok := packed(slice)
	if !ok || packing != nil && !s.skipped[packing[0]] {
		add(ir.ArgVariadic, s.parts(slice)[:2])
		return []piece{whole}
	}
	operands = mapped(operands, unwrapped)
	if pieces, ok := s.formatEach(whole.Part, operands); ok {
		return pieces
	}
	for _, operand := range operands {
		switch t := operand.Type(); {
		case types.IsInterface(t):
			add(ir.ArgInterface, s.parts(operand))
		case is(t, types.IsConstType):
			add(basicOf(t).arg, s.parts(operand))
			if stringMethod(t) != nil {
				whole.vague = t
			}
		default:
			add(ir.ArgString, s.stringOf(s.c.typeName(t)).parts)
			whole.vague = t
		}
	}
	return []piece{whole}
}

// formatEach makes pieces of each operand. It fails if only the host can match them with their verbs.
func (s *builder) formatEach(call ir.Part, operands []ssa.Value) (pieces []piece, ok bool) {
	switch call.Style {
	case ir.StylePrintf:
		found, between := verbs.FindAllString(call.Format, -1), verbs.Split(call.Format, -1)
		if strings.Contains(strings.Join(between, ""), "%") ||
			len(slices.DeleteFunc(slices.Clone(found), func(verb string) bool { return strings.HasSuffix(verb, "%") })) != len(operands) {
			return nil, false
		}
		for i, verb := range found {
			pieces = append(pieces, literal(between[i])...)
			if strings.HasSuffix(verb, "%") {
				pieces = append(pieces, literal("%")...)
			} else {
				pieces, operands = append(pieces, s.formatOperand(verb, operands[0], true)...), operands[1:]
			}
		}
		return append(pieces, literal(between[len(found)])...), true
	case ir.StylePrint, ir.StylePrintln:
		lines := call.Style == ir.StylePrintln
		if !lines && len(operands) > 1 && slices.ContainsFunc(operands, func(v ssa.Value) bool { return isAny(v.Type()) }) {
			return nil, false // the spaces depend on the dynamic type
		}
		for i, operand := range operands {
			if i > 0 && (lines || !is(operand.Type(), types.IsString) && !is(operands[i-1].Type(), types.IsString)) {
				pieces = append(pieces, literal(" ")...)
			}
			pieces = append(pieces, s.formatOperand("%v", operand, true)...)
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
			if sig := m.Signature(); sig.Params().Len() == 0 && sig.Results().Len() == 1 && is(sig.Results().At(0).Type(), types.IsString) {
				return m
			}
		}
	}
	return nil
}

func (s *builder) formatOperand(verb string, v ssa.Value, methods bool) []piece {
	isPlain := verb == "%v" || verb == "%s"
	if c, ok := v.(*ssa.Const); ok && isPlain && is(c.Type(), types.IsString) && (!methods || stringMethod(c.Type()) == nil) {
		return literal(constant.StringVal(c.Value))
	}
	x := s.value(v)
	switch {
	case x.text != nil && isPlain:
		return x.text.pieces
	case x.text != nil:
		return slices.Concat(x.text.pieces, []piece{{vague: v.Type()}}) // the verb is lost
	}
	return s.formatValue(verb, v.Type(), x, methods)
}

// formatValue does as fmt would. methods is unset where fmt cannot call any.
func (s *builder) formatValue(verb string, t types.Type, x value, methods bool) []piece {
	letter, sharp := verb[len(verb)-1:], strings.HasSuffix(verb, "v") && strings.Contains(verb, "#")
	if letter == "T" && !types.IsInterface(t) {
		return verbatim(verb[:len(verb)-1]+"s", ir.ArgString, s.stringOf(s.c.typeName(t)).parts)
	}
	if m := stringMethod(t); m != nil && methods && strings.Contains("vsqxX", letter) && !sharp {
		from := &producer{iface: t, method: m}
		if !types.IsInterface(t) {
			from = &producer{fn: s.c.methodOf(t, m), fallback: s.formatValue(verb, t, x, false)}
		}
		return []piece{{Part: ir.Part{Format: verb}, args: s.pass(t, x), from: from}}
	}
	switch l := s.c.layout(t); {
	case is(t, types.IsConstType):
		return verbatim(verb, basicOf(t).arg, s.flatten(t, x))
	case types.IsInterface(t):
		return verbatim(verb, ir.ArgInterface, s.flatten(t, x))
	case !isAggregate(t) || l.large || sharp || l.size == 0 && has[*types.Array](t) ||
		has[*types.Array](t) && l.cells == 1<<ir.CellU8 && strings.Contains("sqxX", letter):
		return []piece{{Part: ir.Text("<" + s.c.typeName(t) + ">")[0], vague: t}}
	}
	x = value{parts: s.flatten(t, x)}
	var pieces []piece
	separate := func(i int) {
		if i > 0 {
			pieces = append(pieces, literal(" ")...)
		}
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			f := fields.Field(i)
			separate(i)
			if letter == "v" && strings.Contains(verb, "+") {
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
