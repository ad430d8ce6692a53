package jit

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/opt"
	"github.com/sickle/sickle/internal/plugin"
)

// Reporter reads what a launch reported.
type Reporter struct {
	variant    *variant
	offset     [3]int
	interfaces map[[2]int64]any // the captured ones, by the two words that the kernel has
}

// Reporter returns what is needed to read the launch's record and output,
// however long after call has been used again.
func (call *Call) Reporter() Reporter {
	r := Reporter{variant: call.variant, offset: call.Offset}
	if call.variant.formats {
		interfaces := map[[2]int64]any{}
		call.kernel.Interfaces(call.slots, func(x any, typeWord uint64, param int) {
			interfaces[[2]int64{int64(typeWord), call.params[param]}] = x
		})
		r.interfaces = interfaces
	}
	return r
}

// Panic is a kernel's panic.
type Panic struct {
	File string
	Line int
	Item [3]int
	Msg  string
}

func (r Reporter) panicAt(pos *ir.Pos, item [3]int, msg string) Panic {
	for pos != nil && pos.Caller != nil && (strings.HasPrefix(pos.Func, "sickle.") || strings.HasPrefix(pos.Func, "devlib.")) {
		pos = pos.Caller // to the user, these are as the runtime's own frames
	}
	if pos == nil {
		pos = r.variant.Pos
	}
	p := Panic{Msg: msg}
	if pos != nil {
		p.File, p.Line = pos.File, pos.Line
	}
	for d, index := range item {
		p.Item[d] = index + r.offset[d]
	}
	return p
}

// Panic decodes a record that holds the launch's Ticket.
func (r Reporter) Panic(record []byte) Panic {
	in := &entryReader{Reporter: r, rest: record[opt.RecordItem:]}
	item := [3]int{int(in.word()), int(in.word()), int(in.word())}
	site, text := in.entry()
	if site == nil {
		return r.panicAt(nil, item, "an item panicked, and its record is unreadable")
	}
	return r.panicAt(site.Pos, item, text)
}

// Fault places a fault that the device found in this launch.
func (r Reporter) Fault(f *plugin.Fault) Panic {
	var item [3]int
	for d := range item {
		item[d] = f.Group[d]*r.variant.Tile[d] + f.Local[d]*r.variant.PerThread[d]
	}
	p := r.panicAt(f.Pos, item, f.Msg)
	if f.Other != nil {
		other := r.Fault(f.Other)
		p.Msg += fmt.Sprintf(" by item (%d, %d, %d) at %s:%d", other.Item[0], other.Item[1], other.Item[2], other.File, other.Line)
	}
	return p
}

// Print formats the launch's output, with a notice on stderr if some was lost.
func (r Reporter) Print(output []byte, stdout, stderr io.Writer) {
	asked, entries := int(binary.LittleEndian.Uint32(output)), output[OutputHeader:]
	in := &entryReader{Reporter: r, rest: entries[:min(asked, len(entries))]}
	for len(in.rest) > 0 {
		site, text := in.entry()
		if site == nil {
			break
		} else if site.Msg[0].Style >= ir.StyleBuiltinPrint {
			io.WriteString(stderr, text)
		} else {
			io.WriteString(stdout, text)
		}
		in.bytes(int64(len(in.rest) % 8))
	}
	if asked > len(entries) {
		fmt.Fprintf(stderr, "sickle: %s printed more than the limit of %d bytes a launch; the rest was dropped\n", r.variant.Name, OutputBytes)
	}
}

// entryReader reads entries in the layout of [opt.RecordBytes].
type entryReader struct {
	Reporter
	rest []byte
}

func (in *entryReader) bytes(n int64) []byte {
	data := in.rest[:max(0, min(n, int64(len(in.rest))))]
	in.rest = in.rest[len(data):]
	return data
}

func (in *entryReader) word() int64 {
	var word [8]byte
	copy(word[:], in.bytes(8))
	return int64(binary.LittleEndian.Uint64(word[:]))
}

func (in *entryReader) entry() (*opt.Site, string) {
	number := in.word()
	if uint64(number) >= uint64(len(in.variant.Sites)) {
		return nil, ""
	}
	site := &in.variant.Sites[number]
	operands := append([]opt.Operand(nil), site.Operands...)
	for i, o := range operands {
		if !o.Fixed {
			operands[i].Word = in.word()
		}
	}
	for i, o := range operands {
		if o.IsString && !o.Fixed {
			if operands[i].Text = string(in.bytes(min(o.Word, site.StringBytes))); o.Word > site.StringBytes {
				operands[i].Text += "..."
			}
		}
	}
	var text strings.Builder
	for _, part := range site.Msg {
		var args []any
		for _, kind := range part.Args {
			args = append(args, in.value(kind, operands))
			if operands = operands[1:]; kind != ir.ArgString {
				operands = operands[len(kind.Cells())-1:]
			}
		}
		text.WriteString(format(part, args))
	}
	return site, text.String()
}

// value is the Go value that the first operands make up.
func (r Reporter) value(kind ir.ArgKind, operands []opt.Operand) any {
	x := operands[0].Word
	float := func(i int) float64 {
		if kind.Cells()[i] == ir.CellF32 {
			return float64(math.Float32frombits(uint32(operands[i].Word)))
		}
		return math.Float64frombits(uint64(operands[i].Word))
	}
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
	case ir.ArgInterface:
		if captured, ok := r.interfaces[[2]int64{x, operands[1].Word}]; ok || x == 0 {
			return captured
		}
		return opaque(x & abi.KindMask)
	}
	return [...]any{int(x), int8(x), int16(x), int32(x), x, uint(x), uint8(x), uint16(x), uint32(x), uint64(x), uintptr(x)}[kind-ir.ArgInt]
}

// opaque stands for a value that a kernel made, and that the host cannot see into.
type opaque reflect.Kind

func (o opaque) String() string { return "(" + reflect.Kind(o).String() + " value)" }

func format(part ir.Part, args []any) string {
	switch part.Style {
	case ir.StylePrintf:
		return fmt.Errorf(part.Format, args...).Error() // Errorf also knows %w
	case ir.StyleFormat:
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
