package x86

import (
	"strconv"
	"strings"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// encoding is the part of a form that only this package reads.
type encoding struct {
	name     string // after a slash, its name under EVEX
	operands []operand

	legacy, vex, evex bool
	lock              bool
	prefix            byte // 0, 0x66, 0xF3 or 0xF2
	escape            byte // 0, or 1 to 3 for 0F, 0F38 and 0F3A
	opcode            byte
	digit             byte // ModRM.reg, where no operand is
	w, evexW, long    bool
	immBytes          int

	slow      bool  // it divides, or locks memory
	laneBytes uint8 // of a gather or a scatter

	// expand writes a run of instructions in the place of this one.
	expand func(*assembler, mach.Inst)
}

func (e *encoding) String() string { return e.name }

func encodingOf(f *mach.Form) *encoding {
	e, _ := f.Encoding.(*encoding)
	return e
}

// An operand is written as its place and its kind, after = if the instruction
// writes it or + if it reads and writes it.
//
//	places: R ModRM.reg   V vvvv   L the immediate's high bits   O the opcode's low bits
//	        M a register or memory   U a register in ModRM.rm   A memory   G memory with a vector index
//	kinds:  b w d q integers of 1 to 8 bytes   k a mask   v a vector   h half of one   x 16 bytes
type operand struct {
	place, kind byte
	arg         int // its index in Args, or -1 for Dst
}

func (o operand) class() mach.Class {
	switch o.kind {
	case 'v', 'h', 'x':
		return mach.Vec
	case 'k':
		return mach.Mask
	}
	return mach.GPR
}

// forms lists every form that has an encoding.
var forms []*mach.Form

// form defines a form. The words of its description follow Intel's manual: L, V, E or
// VE for the prefixes that can encode it, EW1 for a W that only EVEX sets, and
// # before the opcode.
func form(name, operands, description string) *mach.Form {
	f := signature(name, operands)
	e := encodingOf(f)
	for word := range strings.FieldsSeq(description) {
		switch word {
		case "lock":
			e.lock, e.slow, f.Effect = true, true, true
		case "effect":
			f.Effect = true
		case "elementwise":
			f.Elementwise = true
		case "blend":
			f.Blend = true
		case "commutes":
			f.Commutative = true
		default:
			e.note(word)
		}
	}
	f.WideLanes = e.evexW
	if e.laneBytes != 0 { // it consumes its mask
		f.EarlyClobber, f.Temp = true, mach.Vec
		if e.evex {
			f.Temp = mach.Mask
		}
	}
	forms = append(forms, f)
	return f
}

func signature(name, operands string) *mach.Form {
	e := &encoding{name: name}
	f, next := &mach.Form{Encoding: e}, 0
	if strings.Contains(operands, "+") {
		f.Tie, next = mach.TiedFirst, 1
	}
	for word := range strings.FieldsSeq(operands) {
		o := operand{place: word[len(word)-2], kind: word[len(word)-1], arg: -1}
		if len(word) == 3 {
			f.Result = o.class()
		} else if o.place != 'A' && o.place != 'G' {
			o.arg = next
			next++
		}
		if o.place == 'M' {
			f.MemArgs = 1 << o.arg
		}
		e.operands = append(e.operands, o)
	}
	return f
}

func (f *encoding) note(word string) {
	switch word {
	case "L", "V", "E", "VE":
		f.legacy, f.vex, f.evex = word == "L", word[0] == 'V', word[len(word)-1] == 'E'
	case "66", "F2", "F3":
		f.prefix = hexByte(word)
	case "0F":
		f.escape = 1
	case "0F38":
		f.escape = 2
	case "0F3A":
		f.escape = 3
	case "NP", "W0":
	case "W1":
		f.w, f.evexW = true, true
	case "EW1":
		f.evexW = true
	case "L1":
		f.long = true
	case "ib":
		f.immBytes = 1
	case "id":
		f.immBytes = 4
	case "io":
		f.immBytes = 8
	case "slow":
		f.slow = true
	case "lanes4", "lanes8":
		f.laneBytes = word[5] - '0'
	default:
		if word[0] == '/' {
			f.digit = hexByte(word[1:])
		} else {
			f.opcode = hexByte(strings.TrimPrefix(word, "#"))
		}
	}
}

func hexByte(s string) byte {
	n, err := strconv.ParseUint(s, 16, 8)
	if err != nil {
		panic(err)
	}
	return byte(n)
}

// Pair is an instruction for values of 4 bytes and of 8.
type Pair [2]*mach.Form

// Of is the form for values of that many bytes. Narrower ones count as 4.
func (p Pair) Of(bytes int) *mach.Form { return p[bytes/8] }

// pair defines both forms at once. A word a|b is a in the first and b in the
// second, and the kind g is d or q.
func pair(name, operands, description string) (p Pair) {
	for i, kind := range []string{"d", "q"} {
		p[i] = form(either(name, i), either(strings.ReplaceAll(operands, "g", kind), i), either(description, i))
	}
	return p
}

func either(text string, i int) string {
	if !strings.Contains(text, "|") {
		return text
	}
	words := strings.Fields(text)
	for j, word := range words {
		if first, second, ok := strings.Cut(word, "|"); ok {
			words[j] = [...]string{first, second}[i]
		}
	}
	return strings.Join(words, " ")
}

// Float is a float instruction for one value and for a vector. The scalar form
// of a unary one takes its source twice.
type Float struct{ Scalar, Packed Pair }

func float(name, packed, description string) Float {
	return Float{
		pair(name+"ss|"+name+"sd", "=Rx Vx Mx", "VE F3|F2 0F W0|EW1 "+description),
		pair(name+"ps|"+name+"pd", packed, "VE NP|66 0F W0|EW1 elementwise "+description),
	}
}

// NeedsAVX512 reports whether only EVEX can encode the form.
func NeedsAVX512(f *mach.Form) bool { return encodingOf(f).evex && !encodingOf(f).vex }
