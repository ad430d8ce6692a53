package devlib

import (
	"math"
	"strconv"
)

// These give the text that package fmt would. A type's name is for a verb that does not suit it.
// The verb is mostly a constant, so the linker keeps only the code for that one.

// Pad widens text to the verb's width.
func Pad(v Verb, text string) string { return padAfter(v, "", text) }

// padAfter is Pad for a number, whose zeros go after its sign.
func padAfter(v Verb, sign, text string) string {
	if v.Width == 0 && sign == "" {
		return text
	}
	gap := 0
	if v.Width > 0 {
		gap = max(0, int(v.Width)-len(sign)-CountRunes(text))
	}
	out := make([]byte, len(sign)+gap+len(text))
	filler, signAt, textAt := byte(' '), gap, gap+len(sign)
	if v.has(Minus) {
		signAt, textAt = 0, len(sign)
	} else if v.has(Zero) {
		filler, signAt = '0', 0
	}
	for i := range out {
		out[i] = filler
	}
	copy(out[signAt:], sign)
	copy(out[textAt:], text)
	return frozen(out)
}

func badVerb(v Verb, typeName, text string) string {
	return "%!" + string(v.Letter) + "(" + typeName + "=" + text + ")"
}

// FormatNil is for a nil interface, which may be inside another value.
func FormatNil(v Verb, top bool) string {
	switch {
	case !top:
		return "<nil>"
	case v.Letter == 'v' || v.Letter == 'T':
		return Pad(v, "<nil>")
	}
	return "%!" + string(v.Letter) + "(<nil>)"
}

func FormatBool(v Verb, typeName string, x bool) string {
	text := "false"
	if x {
		text = "true"
	}
	text = Pad(v, text)
	if v.Letter != 'v' && v.Letter != 't' {
		return badVerb(v, typeName, text)
	}
	return text
}

func FormatAddress(v Verb, address uint64) string {
	if address == 0 && v.Letter == 'v' {
		return Pad(v, "<nil>")
	}
	if v.Letter == 'v' || v.Letter == 'p' {
		v.Letter, v.Flags = 'x', v.Flags&^Plus^Sharp
	}
	return formatDigits(v, address, false)
}

// FormatInteger takes the bits of a signed or an unsigned integer.
func FormatInteger(v Verb, typeName string, x uint64, signed bool) string {
	r := rune(min(x, unicodeMax+1))
	suits := true
	switch v.Letter {
	case 'c':
		return Pad(v, string(r))
	case 'q':
		if v.has(Plus) {
			return Pad(v, strconv.QuoteRuneToASCII(r))
		}
		return Pad(v, strconv.QuoteRune(r))
	case 'U':
		text := "U+" + formatDigits(Verb{Letter: 'X', Flags: hasPrecision, Precision: max(v.Precision, 4)}, x, false)
		if v.has(Sharp) && x <= unicodeMax && strconv.IsPrint(r) {
			text += " '" + string(r) + "'"
		}
		v.Flags &^= Zero
		return Pad(v, text)
	case 'v':
		v.Flags &^= Plus
		if v.has(Sharp) && !signed {
			v.Letter = 'x'
		}
	case 'd', 'b', 'o', 'O', 'x', 'X':
	default:
		suits = false
	}
	negative := signed && int64(x) < 0
	if negative {
		x = -x
	}
	text := formatDigits(v, x, negative)
	if !suits {
		return badVerb(v, typeName, text)
	}
	return text
}

func signOf(v Verb, negative bool) string {
	switch {
	case negative:
		return "-"
	case v.has(Plus):
		return "+"
	case v.has(Space):
		return " "
	}
	return ""
}

func formatDigits(v Verb, x uint64, negative bool) string {
	shift, digits, prefix := 0, "0123456789abcdef", ""
	switch v.Letter {
	case 'b':
		shift, prefix = 1, "0b"
	case 'o', 'O':
		shift, prefix = 3, "0"
	case 'x':
		shift, prefix = 4, "0x"
	case 'X':
		shift, digits, prefix = 4, "0123456789ABCDEF", "0X"
	}
	sign, least := signOf(v, negative), 1
	if v.has(hasPrecision) {
		least = int(v.Precision)
	} else if v.has(Zero) && !v.has(Minus) {
		least = max(1, int(v.Width)-len(sign))
	}
	v.Flags &^= Zero
	if x == 0 && least == 0 {
		return Pad(v, "")
	}
	const decimalDigits, mostBeforeDigits = 20, 4
	room := decimalDigits
	if shift != 0 {
		room = 64/shift + 1
	}
	text := make([]byte, max(room, int(v.Width), int(v.Precision))+mostBeforeDigits)
	i := len(text)
	for ; x != 0 || len(text)-i < least; i-- {
		if shift == 0 {
			text[i-1], x = '0'+byte(x%10), x/10
		} else {
			text[i-1], x = digits[x&(1<<shift-1)], x>>shift
		}
	}
	if v.has(Sharp) && (shift != 3 || text[i] != '0') {
		i -= copy(text[i-len(prefix):], prefix)
	}
	if v.Letter == 'O' {
		i -= copy(text[i-2:], "0o")
	}
	i -= copy(text[i-len(sign):], sign)
	return Pad(v, frozen(text[i:]))
}

func suitsFloat(v Verb) bool {
	switch v.Letter {
	case 'v', 'b', 'e', 'E', 'f', 'F', 'g', 'G', 'x', 'X':
		return true
	}
	return false
}

// FormatFloat takes a float of that many bits.
func FormatFloat(v Verb, typeName string, x float64, bits int) string {
	text := formatFloat(v, x, bits, false)
	if !suitsFloat(v) {
		return badVerb(v, typeName, text)
	}
	return text
}

// FormatComplex takes a complex number whose parts have that many bits.
func FormatComplex(v Verb, typeName string, re, im float64, bits int) string {
	text := "("
	for i := 0; len(text) > 0; i++ { // the linker would copy the code for a loop of two turns
		text += formatFloat(v, [2]float64{re, im}[i], bits, i == 1)
		if i == 1 {
			break
		}
	}
	text += "i)"
	if !suitsFloat(v) {
		return badVerb(v, typeName, text)
	}
	return text
}

func formatFloat(v Verb, x float64, bits int, withSign bool) string {
	letter, precision := byte(v.Letter), -1
	switch {
	case letter == 'v':
		letter, v.Flags = 'g', v.Flags&^(Plus|Sharp)
	case !suitsFloat(v):
		letter = 'g'
	case letter == 'F':
		letter, precision = 'f', 6
	case letter == 'e' || letter == 'E' || letter == 'f':
		precision = 6
	}
	if v.has(Sharp) {
		giveUp("a kernel cannot format a float with the flag #")
	}
	if v.has(hasPrecision) {
		precision = int(v.Precision)
	}
	if withSign {
		v.Flags |= Plus
	}
	sign, text := signOf(v, math.Signbit(x) && x == x), "NaN"
	if math.IsInf(x, 0) {
		text = "Inf"
		if sign == "" {
			sign = "+"
		}
	} else if x == x {
		text = strconv.FormatFloat(math.Abs(x), letter, precision, bits)
	}
	if x-x != 0 {
		v.Flags &^= Zero
	}
	return padAfter(v, sign, text)
}

func FormatString(v Verb, typeName, text string) string {
	letter := v.Letter
	if letter == 'x' || letter == 'X' {
		return Pad(v, formatHex(v, text))
	}
	if v.has(hasPrecision) {
		runes := int32(0)
		for i := range text {
			runes++
			if runes > v.Precision {
				text = text[:i]
				break
			}
		}
	}
	switch {
	case letter == 'q' && v.has(Sharp) && strconv.CanBackquote(text):
		text = "`" + text + "`"
	case letter == 'q' && v.has(Plus):
		text = strconv.QuoteToASCII(text)
	case letter == 'q' || letter == 'v' && v.has(Sharp):
		text = strconv.Quote(text)
	}
	text = Pad(v, text)
	if letter != 'v' && letter != 's' && letter != 'q' {
		return badVerb(v, typeName, text)
	}
	return text
}

func formatHex(v Verb, bytes string) string {
	digits := "0123456789abcdef"
	if v.Letter == 'X' {
		digits = "0123456789ABCDEF"
	}
	if v.has(hasPrecision) {
		bytes = bytes[:min(len(bytes), int(v.Precision))]
	}
	each := 2
	if v.has(Space) {
		each = len(" 0xff")
	}
	text, n := make([]byte, 2+each*len(bytes)), 0
	put := func(c byte) { text[n], n = c, n+1 }
	for i := range len(bytes) {
		if i > 0 && v.has(Space) {
			put(' ')
		}
		if v.has(Sharp) && (i == 0 || v.has(Space)) {
			put('0')
			put(byte(v.Letter))
		}
		put(digits[bytes[i]>>4])
		put(digits[bytes[i]&15])
	}
	return frozen(text[:n])
}
