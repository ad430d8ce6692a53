package variant

import (
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// value is the Go value that the first operands make up.
func (r Reporter) value(kind ir.ArgKind, operands []launch.Operand) any {
	x := operands[0].Word
	float := func(i int) float64 { return ir.ToFloat(kind.Cells()[i].Type(), operands[i].Word) }
	switch kind {
	case ir.ArgBool:
		return x != 0
	case ir.ArgFloat32:
		return float32(float(0))
	case ir.ArgFloat64:
		return float(0)
	case ir.ArgComplex64:
		return complex64(complex(float(0), float(1)))
	case ir.ArgComplex128:
		return complex(float(0), float(1))
	case ir.ArgString:
		return operands[0].Text
	case ir.ArgRendered:
		return rendered{operands[0].Text}
	case ir.ArgInterface:
		if captured, ok := r.interfaces[[2]int64{x, operands[1].Word}]; ok || x == 0 {
			return captured
		}
		return opaque(x & abi.KindMask)
	}
	integers := [...]any{
		int(x), int8(x), int16(x), int32(x), x,
		uint(x), uint8(x), uint16(x), uint32(x), uint64(x), uintptr(x),
	}
	return integers[kind-ir.ArgInt]
}

// rendered is text that a kernel has formatted itself.
type rendered struct{ text string }

func (r rendered) Format(out fmt.State, _ rune) { io.WriteString(out, r.text) }

// Error lets it be the operand of a %w.
func (r rendered) Error() string { return r.text }

// opaque stands for a value that a kernel made, and that the host cannot see into.
type opaque reflect.Kind

func (o opaque) String() string { return "(" + reflect.Kind(o).String() + " value)" }

// formatMessage takes the arguments of each part.
func formatMessage(msg ir.Message, args [][]any) string {
	if last := len(msg) - 1; last > 0 && msg[last].Style == ir.StyleSpare {
		n, usable := args[0][0], args[0][1].(int)
		capacity := usable + args[last][0].(int)
		if reflect.ValueOf(n).Convert(reflect.TypeFor[uint]()).Uint() <= uint64(capacity) {
			return fmt.Sprintf(msg[last].Format, n, usable)
		}
		return format(msg[0], []any{n, capacity})
	}
	var text strings.Builder
	for i, part := range msg {
		text.WriteString(format(part, args[i]))
	}
	return text.String()
}

func format(part ir.Part, args []any) string {
	switch part.Style {
	case ir.StylePrintf:
		return fmt.Sprintf(part.Format, args...)
	case ir.StyleFormat:
		return fmt.Sprintf(args[0].(string), args[1:]...)
	case ir.StyleErrorFormat:
		return fmt.Errorf(args[0].(string), args[1:]...).Error()
	case ir.StylePrint:
		return fmt.Sprint(args...)
	case ir.StylePrintln:
		return fmt.Sprintln(args...)
	case ir.StyleBounds:
		whole, negative, _ := strings.Cut(part.Format, "\n")
		if first := reflect.ValueOf(args[0]); first.CanInt() && first.Int() < 0 {
			return fmt.Sprintf(negative, args[0])
		}
		return fmt.Sprintf(whole, args...)
	case ir.StylePanic:
		if args[0] == nil {
			return new(runtime.PanicNilError).Error()
		}
		if r, ok := args[0].(rendered); ok { // it may be a run-time error that was recovered
			return strings.TrimPrefix(r.text, "runtime error: ")
		}
		return fmt.Sprint(args[0])
	case ir.StyleBuiltinPrint:
		return builtinPrint(args, "")
	case ir.StyleBuiltinPrintln:
		return builtinPrint(args, " ") + "\n"
	}
	return part.Format
}

func builtinPrint(args []any, separator string) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		switch x := reflect.ValueOf(arg); {
		case x.CanFloat():
			texts[i] = strconv.FormatFloat(x.Float(), 'g', -1, x.Type().Bits())
		case x.CanComplex():
			texts[i] = strconv.FormatComplex(x.Complex(), 'g', -1, x.Type().Bits())
		default:
			texts[i] = fmt.Sprint(arg)
		}
	}
	return strings.Join(texts, separator)
}
