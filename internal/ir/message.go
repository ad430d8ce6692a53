package ir

import "slices"

// Message is the text of a panic or of a print, which the host formats from
// the op's operands. Its parts are concatenated, and take the operands in order.
type Message []Part

// Part is one formatting call.
type Part struct {
	Style  Style
	Format string
	Args   []ArgKind
}

// Style says how a part is formatted.
type Style uint8

const (
	StyleText    Style = iota // Format, as it is
	StylePrintf               // fmt.Sprintf with Format
	StyleFormat               // fmt.Sprintf; the first argument is the format
	StylePrint                // fmt.Sprint
	StylePrintln              // fmt.Sprintln
	// StyleBounds is Go's index or slice error. Format is two formats with a
	// newline between: one of all the arguments, and one of the first alone,
	// which is used when that is negative.
	StyleBounds
	// StyleSpare (spare) may end the message of a check that n elements of a slice can be used. The
	// part before it has n and the usable count as arguments, and shows the capacity for the latter.
	// If n is within the capacity, this part's Format of those two takes the place of that.
	StyleSpare
	StyleOutOfMemory    // Format, as it is: the item has passed the bound on its heap
	StylePanic          // the text of panic's one argument
	StyleBuiltinPrint   // print, which writes to standard error
	StyleBuiltinPrintln // println
	StyleErrorFormat    // fmt.Errorf, as StyleFormat
)

var styleNames = []string{"text", "printf", "format", "print", "println", "bounds", "spare", "outofmemory",
	"panic", "builtinprint", "builtinprintln", "errorformat"}

// ArgKind is the Go type of a formatted argument.
type ArgKind uint8

const (
	ArgBool ArgKind = iota
	ArgInt
	ArgInt8
	ArgInt16
	ArgInt32
	ArgInt64
	ArgUint
	ArgUint8
	ArgUint16
	ArgUint32
	ArgUint64
	ArgUintptr
	ArgFloat32
	ArgFloat64
	ArgComplex64  // real, imaginary
	ArgComplex128 // real, imaginary
	ArgString     // data, length
	ArgInterface  // type word, data word
	ArgVariadic   // the data and length of a []any, whose length is constant after inlining
	ArgRendered   // the data and length of an operand's text, to which no verb applies any more
)

var argNames = []string{"bool", "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32",
	"uint64", "uintptr", "float32", "float64", "complex64", "complex128", "string", "interface", "variadic", "rendered"}

// Cells lists the operands that an argument of this kind takes.
func (k ArgKind) Cells() []Cell { return argCells[k] }

// IsText reports whether the argument is bytes that the kernel must send.
func (k ArgKind) IsText() bool { return k == ArgString || k == ArgRendered }

var argCells = [...][]Cell{
	ArgBool: {CellBool}, ArgInt: {CellI64}, ArgInt8: {CellS8}, ArgInt16: {CellS16}, ArgInt32: {CellI32},
	ArgInt64: {CellI64}, ArgUint: {CellI64}, ArgUint8: {CellU8}, ArgUint16: {CellU16}, ArgUint32: {CellI32},
	ArgUint64: {CellI64}, ArgUintptr: {CellI64}, ArgFloat32: {CellF32}, ArgFloat64: {CellF64},
	ArgComplex64: {CellF32, CellF32}, ArgComplex128: {CellF64, CellF64},
	ArgString: {CellPtr, CellI64}, ArgInterface: {CellI64, CellPtr}, ArgVariadic: {CellPtr, CellI64},
	ArgRendered: {CellPtr, CellI64},
}

// Text is a message with no arguments.
func Text(s string) Message { return Message{{Style: StyleText, Format: s}} }

// Has reports whether the message has an argument of that kind.
func (m Message) Has(kind ArgKind) bool {
	return slices.ContainsFunc(m, func(p Part) bool { return slices.Contains(p.Args, kind) })
}

// HasText reports whether the message reads bytes from memory.
func (m Message) HasText() bool { return m.Has(ArgString) || m.Has(ArgRendered) }

// operands lists the types of the operands that the message takes.
func (m Message) operands() []Type {
	var types []Type
	for _, part := range m {
		for _, kind := range part.Args {
			for _, cell := range kind.Cells() {
				types = append(types, cell.Type())
			}
		}
	}
	return types
}

// MessageArgs yields each argument of a check's or a print's message, with its operands.
func (v *Value) MessageArgs(yield func(ArgKind, []*Value) bool) {
	rest := v.Args[v.firstMessageOperand():]
	for _, part := range v.Msg {
		for _, kind := range part.Args {
			n := len(kind.Cells())
			if !yield(kind, rest[:n:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// MapMessageArgs replaces each argument of v's message by those that f returns.
func (v *Value) MapMessageArgs(f func(ArgKind, []*Value) ([]ArgKind, []*Value)) {
	args, msg := slices.Clone(v.Args[:v.firstMessageOperand()]), slices.Clone(v.Msg)
	var replacements [][]ArgKind
	for kind, operands := range v.MessageArgs {
		kinds, values := f(kind, operands)
		replacements, args = append(replacements, kinds), append(args, values...)
	}
	for i, part := range msg {
		msg[i].Args = slices.Concat(replacements[:len(part.Args)]...)
		replacements = replacements[len(part.Args):]
	}
	v.Args, v.Msg = args, msg
}

func (v *Value) firstMessageOperand() int {
	if v.Op == OpCheck {
		return 1
	}
	return 0
}
