package devlib

// Verb is one of fmt's, such as %-8.3f.
type Verb struct {
	Letter, Flags, Width, Precision int32
}

// The flags of a verb.
const (
	Plus = 1 << iota
	Minus
	Sharp
	Space
	Zero
	hasPrecision
)

func (v Verb) has(flag int32) bool { return v.Flags&flag != 0 }

// Words lists the fields, for code that passes them on.
func (v Verb) Words() []int64 {
	return []int64{int64(v.Letter), int64(v.Flags), int64(v.Width), int64(v.Precision)}
}

// ParseVerb reads the verb that text starts with, from its percent sign. Its Letter is 0 if the text ends first.
func ParseVerb(text string) (v Verb, rest string) {
	i := 1
	for ; i < len(text) && indexByte("+-# 0", text[i]) >= 0; i++ {
		v.Flags |= 1 << indexByte("+-# 0", text[i])
	}
	v.Width, rest = parseNumber(text[i:])
	return v.parseEnd(rest)
}

func parseNumber(text string) (n int32, rest string) {
	for ; startsWithDigit(text); text = text[1:] {
		n = min(10*n+int32(text[0]-'0'), maxWidth)
	}
	return n, text
}

const maxWidth = 1e6

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// parseEnd reads the precision and the letter.
func (v Verb) parseEnd(text string) (_ Verb, rest string) {
	if len(text) > 1 && text[0] == '.' && !v.has(hasPrecision) {
		v.Flags |= hasPrecision
		v.Precision, text = parseNumber(text[1:])
	}
	if text == "" {
		v.Letter = 0
		return v, ""
	}
	letter, end := NextRune(text, 0)
	v.Letter = letter
	return v, text[end:]
}

const badFormat = "a kernel cannot format with a bad [n] or * in a verb; the operand of a * must be an int"

// parseIndex reads what follows the bracket of %[2]d.
func parseIndex(text string, operands int) (index int, rest string) {
	n, rest := parseNumber(text)
	isClosed := len(rest) > 1 && rest[0] == ']' && rest[1] != '.' && !startsWithDigit(rest[1:])
	if !isClosed || n < 1 || int(n) > operands {
		giveUp(badFormat)
	}
	return int(n) - 1, rest[1:]
}

// withStar gives a verb the width or the precision that its star stands for.
func (v Verb) withStar(operands []any) Verb {
	n, ok := 0, false
	if len(operands) > 0 {
		n, ok = operands[0].(int)
	}
	switch {
	case !ok || n > maxWidth || n < -maxWidth || n < 0 && v.has(hasPrecision):
		giveUp(badFormat)
	case v.has(hasPrecision):
		v.Precision = int32(n)
	case n < 0:
		v.Width, v.Flags = int32(-n), v.Flags|Minus
	default:
		v.Width = int32(n)
	}
	return v
}

// render is the text of one operand. It and isString get their code from the front end.
func render(v Verb, x any) string { return "" }

// isString reports whether the dynamic type's kind is string.
func isString(x any) bool { return false }

// Sprint is fmt.Sprint.
func Sprint(args []any) string {
	var text []byte
	for i, arg := range args {
		if i > 0 && !isString(arg) && !isString(args[i-1]) {
			text = append(text, ' ')
		}
		text = append(text, render(Verb{Letter: 'v'}, arg)...)
	}
	return frozen(text)
}

// Sprintln is fmt.Sprintln.
func Sprintln(args []any) string {
	var text []byte
	for i, arg := range args {
		AppendElement(&text, i, render(Verb{Letter: 'v'}, arg))
	}
	return frozen(append(text, '\n'))
}

// AppendElement adds element number i to a list with spaces between.
func AppendElement(list *[]byte, i int, element string) {
	*list = append(*list, " "[:min(i, 1)]+element...)
}

// Sprintf is fmt.Sprintf.
func Sprintf(format string, args []any) string {
	text, wrapped := sprintf(format, args)
	if wrapped != 0 {
		giveUp(OnlyErrorsWrap)
	}
	return text
}

// AppendString ends fmt.Append and its kin.
func AppendString(to []byte, text string) []byte { return append(to, text...) }

// OnlyErrorsWrap is why a kernel has no text for a %w that package fmt would complain of.
const OnlyErrorsWrap = "a kernel cannot use %w but in fmt.Errorf, and for an error"

// sprintf also returns a bit for each operand of a %w. It renders in one place, since that is much code.
func sprintf(format string, args []any) (_ string, wrapped uint64) {
	var text []byte
	extra := -1      // counts the halves of the operands that are left over: a type, and a value
	indexed := false // then none counts as left over
	for next := 0; format != "" || next < len(args) && !indexed; {
		var v Verb
		var before, after string
		switch literal := indexByte(format, '%'); {
		case format == "":
			extra++
			v.Letter, before, after = extraVerb(extra, next == len(args)-1)
			if v.Letter == 'T' && args[next] == nil {
				v.Letter, after = 0, ""
			}
		case literal != 0:
			if literal < 0 {
				literal = len(format)
			}
			before, format = format[:literal], format[literal:]
		default:
			for v, format = ParseVerb(format); v.Letter == '[' || v.Letter == '*'; v, format = v.parseEnd(format) {
				if v.Letter == '[' {
					next, format = parseIndex(format, len(args))
					indexed = true
				} else {
					v, next = v.withStar(args[next:]), next+1
				}
			}
			v, before = checkVerb(v, next < len(args))
		}
		var operand string
		if v.Letter == 'w' && args[next] != nil {
			v.Letter, wrapped = 'v', wrapped|1<<next
		}
		if v.Letter != 0 {
			operand = render(v, args[next])
		}
		if v.Letter != 0 && (extra < 0 || extra%2 == 1) {
			next++
		}
		text = append(text, before+operand+after...)
	}
	return frozen(text), wrapped
}

// checkVerb returns no verb, and the text in its place, if it takes no operand.
func checkVerb(v Verb, hasOperand bool) (_ Verb, text string) {
	switch {
	case v.Letter == '%':
		return Verb{}, "%"
	case v.Letter == 0:
		return Verb{}, "%!(NOVERB)"
	case !hasOperand:
		return Verb{}, "%!" + string(v.Letter) + "(MISSING)"
	}
	return v, ""
}

// extraVerb is a step of "%!(EXTRA int=1, string=a)".
func extraVerb(step int, isLast bool) (letter rune, before, after string) {
	switch {
	case step == 0:
		return 'T', "%!(EXTRA ", "="
	case step%2 == 0:
		return 'T', ", ", "="
	case isLast:
		return 'v', "", ")"
	}
	return 'v', "", ""
}
