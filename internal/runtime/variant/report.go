package variant

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/schedule/plan"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// Reporter reads what a launch reported.
type Reporter struct {
	variant    *variant
	count      [3]int // the range that the variant runs
	radices    plan.Radices
	first      [3]int           // the Offset option
	interfaces map[[2]int64]any // the captured ones, by the two words that the kernel has
}

func (r Reporter) panicAt(pos *ir.Pos, item [3]int, msg string) plugin.Panic {
	p := plugin.Panic{Kernel: r.variant.Name, Msg: msg, Stack: r.stackOf(pos, intrinsicPackages)}
	way := r.variant.way
	for d, index := range way.Regrouping.Original(way.Reshaping.Original(item, r.count), r.radices) {
		p.Item[d] = index + r.first[d]
	}
	return p
}

// Decode reads a record that holds the launch's Ticket.
func (r Reporter) Decode(record []byte) plugin.Panic {
	in := &entryReader{Reporter: r, rest: record[launch.RecordItem:]}
	item := [3]int{int(in.word()), int(in.word()), int(in.word())}
	site, text := in.entry()
	if site == nil {
		return r.panicAt(nil, item, "an item panicked, and its record is unreadable")
	}
	p := r.panicAt(site.Pos, item, text)
	p.OutOfMemory = len(site.Msg) > 0 && site.Msg[0].Style == ir.StyleOutOfMemory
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
		}
		if site.Msg[0].Style >= ir.StyleBuiltinPrint {
			io.WriteString(stderr, text)
		} else {
			io.WriteString(stdout, text)
		}
		in.bytes(int64(len(in.rest) % 8))
	}
	if asked > len(entries) {
		fmt.Fprintf(stderr, "sickle: %s printed more than the limit of %d bytes a launch; the rest was dropped\n",
			r.variant.Name, OutputBytes)
	}
}

// entryReader reads entries in the layout of [launch.RecordBytes].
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

func (in *entryReader) entry() (*launch.Site, string) {
	number := in.word()
	if uint64(number) >= uint64(len(in.variant.Sites)) {
		return nil, ""
	}
	site := &in.variant.Sites[number]
	operands := append([]launch.Operand(nil), site.Operands...)
	for i, o := range operands {
		if !o.Fixed {
			operands[i].Word = in.word()
		}
	}
	for i, o := range operands {
		if o.IsString && !o.Fixed {
			operands[i].Text = string(in.bytes(min(o.Word, site.StringBytes)))
			if o.Word > site.StringBytes {
				operands[i].Text += "..."
			}
		}
	}
	args := make([][]any, len(site.Msg))
	for i, part := range site.Msg {
		for _, kind := range part.Args {
			args[i] = append(args[i], in.value(kind, operands))
			operands = operands[1:]
			if !kind.IsText() {
				operands = operands[len(kind.Cells())-1:]
			}
		}
	}
	return site, formatMessage(site.Msg, args)
}
