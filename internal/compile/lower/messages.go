package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// The layout of what kernels report. An entry is a site's number, in a word of
// 8 bytes, a word for each of the site's operands that is not fixed, and then
// the bytes of its strings. A string's word is its length.
const (
	// A panic record is the ticket, the item's three indexes, and one entry.
	RecordBytes = 512
	RecordItem  = 8
	RecordEntry = 32
	// Output is the number of bytes asked for, and entries padded to 8 bytes.
	// The first that did not fit, if it starts inside, has the number LostSite.
	OutputBytes  = 1 << 20
	OutputHeader = 8
	LostSite     = -1
)

const maxPrintedString = 4096

// Site is a check or a print that remains in a variant.
type Site struct {
	Pos *ir.Pos
	Msg ir.Message
	// Operands has one item for each string, and otherwise for each operand of the message.
	Operands []Operand
	// StringBytes is where each string is cut short.
	StringBytes int64
}

// Operand is a part of a message.
type Operand struct {
	IsString bool
	Fixed    bool // it is Word or Text, and not in the entry
	Word     int64
	Text     string
}

// entry is the code's side of a site.
type entry struct {
	site    int
	words   []*ir.Value
	strings [][]*ir.Value // data and length
}

// noteItems gives each check the item's indexes as three more operands, which
// must go wherever the check is copied to.
func (l *lowering) noteItems() {
	Rebuild(l.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpCheck {
			return nil
		}
		v.Msg = append(slices.Clip(v.Msg), ir.Part{Style: ir.StyleText, Args: []ir.ArgKind{ir.ArgInt, ir.ArgInt, ir.ArgInt}})
		for d := range 3 {
			index := b.Const(ir.I64, 0)
			if l.Dims == 0 {
				index = ItemOfGroup(b, l.indexType(), d)
			} else if d < l.Dims {
				index = ID(b, ir.OpGlobalID, l.indexType(), d)
			}
			v.Args = append(v.Args, resize(b, index, ir.I64))
		}
		return nil
	})
}

// newEntry describes the message of v, which has that many bytes of room.
func (l *lowering) newEntry(b *ir.Builder, v *ir.Value, room int64) (e entry) {
	site := Site{Pos: v.Pos, Msg: v.Msg}
	for kind, operands := range v.MessageArgs {
		if kind != ir.ArgString {
			for _, x := range operands {
				if site.Operands = append(site.Operands, Operand{Fixed: true, Word: x.Imm}); !x.IsConst() && 8*int64(len(e.words)+2) <= room {
					site.Operands[len(site.Operands)-1], e.words = Operand{}, append(e.words, asWord(b, x))
				}
			}
			continue
		}
		text, fixed := ConstantBytes(operands[0], operands[1].Imm)
		fixed = fixed && operands[1].IsConst() || 8*int64(len(e.words)+2) > room
		if site.Operands = append(site.Operands, Operand{IsString: true, Fixed: fixed, Text: text}); !fixed {
			e.words, e.strings = append(e.words, operands[1]), append(e.strings, operands)
		}
	}
	site.StringBytes = min(maxPrintedString, (room-8*int64(1+len(e.words)))/int64(max(1, len(e.strings))))
	e.site, l.Sites = len(l.Sites), append(l.Sites, site)
	return e
}

// asWord appends a new I64 with the canonical bits of x.
func asWord(b *ir.Builder, x *ir.Value) *ir.Value {
	switch x.Type {
	case ir.Bool:
		return b.Op(ir.OpSelect, x, b.Const(ir.I64, 1), b.Const(ir.I64, 0))
	case ir.I32:
		return b.Op(ir.OpSExt, x)
	case ir.F32:
		return b.Op(ir.OpZExt, b.Typed(ir.OpBitcast, ir.I32, x))
	case ir.F64, ir.Ptr:
		return b.Typed(ir.OpBitcast, ir.I64, x)
	}
	return x
}

func storeWords(b *ir.Builder, at *ir.Value, offset int64, words ...*ir.Value) {
	for i, word := range words {
		b.Memory(ir.OpStore, global(ir.CellI64), b.Offset(at, offset+8*int64(i)), word)
	}
}

func (l *lowering) lengthOf(b *ir.Builder, e entry, s []*ir.Value) *ir.Value {
	return b.Op(ir.OpMinS, s[1], b.Const(ir.I64, l.Sites[e.site].StringBytes))
}

func (l *lowering) storeStrings(b *ir.Builder, e entry, at *ir.Value) {
	at = b.Offset(at, 8*int64(1+len(e.words)))
	for _, s := range e.strings {
		n := l.lengthOf(b, e, s)
		countTo(b, n, func(i *ir.Value) {
			anywhere := ir.Access{Cell: ir.CellU8} // a kernel may make a string of its own bytes
			b.Memory(ir.OpStore, global(ir.CellU8), b.Index(at, i, 1), b.Memory(ir.OpLoad, anywhere, b.Index(s[0], i, 1)))
		})
		at = b.Index(at, n, 1)
	}
}
