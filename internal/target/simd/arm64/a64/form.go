package a64

import (
	"strconv"
	"strings"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// encoding is the part of a form that only this package reads.
type encoding struct {
	syntax    string
	opcode    uint32
	fields    []field
	immediate immediate
	memory    bool
	// memBytes is the size of the access where the address may have an offset or an index, and else 0.
	memBytes int32
	cycles   float64 // if it takes more than most

	// expand writes a run of instructions in the place of this one.
	expand func(*assembler, mach.Inst)
}

// field is a register's place in an instruction.
type field struct {
	shift uint8
	arg   int // its index in Args, or -1 for Dst
}

func (e *encoding) String() string { return e.syntax }

func encodingOf(f *mach.Form) *encoding {
	e, _ := f.Encoding.(*encoding)
	return e
}

// forms lists every form that is one instruction.
var forms []*mach.Form

// shifts gives the place of each field. d and r are results.
var shifts = map[byte]uint8{'d': 0, 't': 0, 'n': 5, 'a': 10, 'm': 16, 'r': 16}

// operands splits the words out of an instruction's syntax, after its name.
func operands(syntax string) []string {
	_, rest, _ := strings.Cut(syntax, " ")
	return strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(" ,.#[]{}", r) })
}

func isRegister(word string) bool { return len(word) == 2 && 'A' <= word[0] && word[0] <= 'Z' }

func classOf(register string) mach.Class {
	if register[0] == 'W' || register[0] == 'X' {
		return mach.GPR
	}
	return mach.Vec
}

// form defines an instruction by its syntax in Arm's manual, and its bits with all operands zero.
// Sources are in Args in the order of the syntax. After a leading +, the result overwrites a source,
// which comes first. An address is [base], or [mem4] for any address of 4 bytes. Any other
// word that is among [immediates] stands for Imm.
func form(syntax string, opcode uint32) *mach.Form {
	syntax, tied := strings.CutPrefix(syntax, "+")
	e := &encoding{syntax: syntax, opcode: opcode}
	f, next := &mach.Form{Encoding: e}, 0
	if tied {
		f.Tie, next = mach.TiedFirst, 1
	}
	for _, word := range operands(syntax) {
		switch size, isMem := strings.CutPrefix(word, "mem"); {
		case isRegister(word) && (word[1] == 'd' || word[1] == 'r'):
			f.Result, e.fields = classOf(word), append(e.fields, field{shifts[word[1]], -1})
		case isRegister(word):
			e.fields = append(e.fields, field{shifts[word[1]], next})
			next++
		case isMem || word == "base":
			bytes, _ := strconv.Atoi(size)
			e.memory, e.memBytes = true, int32(bytes)
		case immediates[word] != nil:
			e.immediate = immediates[word]
		}
	}
	forms = append(forms, f)
	return f
}

// Pair is an instruction for values of 4 bytes and of 8.
type Pair [2]*mach.Form

// Of is the form for values of that many bytes. Narrower ones count as 4.
func (p Pair) Of(bytes int) *mach.Form { return p[bytes/8] }

var sized = [...]*strings.Replacer{
	strings.NewReplacer("R", "W", "F", "S", ".T", ".4s", ".E", ".s", "$", "32"),
	strings.NewReplacer("R", "X", "F", "D", ".T", ".2d", ".E", ".d", "$", "64"),
}

// pair defines both forms at once. R is W or X, F is S or D, .T is .4s or .2d, .E is .s or .d, and $ is 32 or 64.
func pair(syntax string, first, second uint32) Pair {
	return Pair{form(sized[0].Replace(syntax), first), form(sized[1].Replace(syntax), second)}
}

// These define the pairs that differ in one bit.
func integer(syntax string, opcode uint32) Pair { return pair(syntax, opcode, opcode|1<<31) }
func atomic(syntax string, opcode uint32) Pair  { return effect(pair(syntax, opcode, opcode|1<<30)) }
func typed(syntax string, opcode uint32) Pair   { return pair(syntax, opcode, opcode|1<<22) }

// Halves is an instruction for the low half of a vector, and for its high half.
type Halves [2]*mach.Form

// widening reads one half of each source.
func widening(name, operands string, opcode uint32) Halves {
	return Halves{form(name+" "+strings.ReplaceAll(operands, ".H", ".2s"), opcode),
		form(name+"2 "+strings.ReplaceAll(operands, ".H", ".4s"), opcode|1<<30)}
}

// narrowing writes one half of its result. The second form keeps the low half of Args[0].
func narrowing(name string, opcode uint32) Halves {
	return Halves{form(name+" Vd.2s, Vn.2d", opcode), form("+"+name+"2 Vd.4s, Vn.2d", opcode|1<<30)}
}

// Float is a float instruction for one value and for a vector.
type Float struct{ Scalar, Packed Pair }

func unaryFloat(name string, scalar, packed uint32) Float {
	return Float{typed(name+" Fd, Fn", scalar), typed(name+" Vd.T, Vn.T", packed)}
}

func binaryFloat(name string, scalar, packed uint32) Float {
	return Float{typed(name+" Fd, Fn, Fm", scalar), lanewise(name, packed)}
}

func lanewise(name string, opcode uint32) Pair { return typed(name+" Vd.T, Vn.T, Vm.T", opcode) }

// words defines an instruction that has no form for lanes of 8 bytes.
func words(name string, opcode uint32) Pair { return Pair{form(name+" Vd.4s, Vn.4s, Vm.4s", opcode)} }

// bitwise defines one that is the same for all lanes.
func bitwise(name string, opcode uint32) Pair {
	f := form(name+" Vd.16b, Vn.16b, Vm.16b", opcode)
	return Pair{f, f}
}

func effect(p Pair) Pair {
	p[0].Effect, p[1].Effect = true, true
	return slow(p, 8)
}

func slow(p Pair, cycles float64) Pair {
	encodingOf(p[0]).cycles, encodingOf(p[1]).cycles = cycles, cycles
	return p
}

func slowFloat(f Float) Float { return Float{slow(f.Scalar, 2.5), slow(f.Packed, 5)} }
