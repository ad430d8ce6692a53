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

func global(cell ir.Cell) ir.Access { return ir.Access{Cell: cell, Space: ir.SpaceGlobal} }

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
			b.Memory(ir.OpStore, global(ir.CellU8), b.Index(at, i, 1), b.Memory(ir.OpLoad, global(ir.CellU8), b.Index(s[0], i, 1)))
		})
		at = b.Index(at, n, 1)
	}
}

// lowerMessages turns checks into branches to code that writes the launch's
// record and aborts, and prints into code that appends to its output.
func (l *lowering) lowerMessages() {
	f := l.f
	tails := map[string]*ir.Block{}
	// Where distant checks share a tail, ptxas (12.9 and 13.0) can leave out the point at
	// which a warp comes together again, and the warp then reaches a barrier in parts.
	share := true
	for v := range f.Values {
		share = share && !(v.Op.IsCollective() && l.Target.SubGroupSize > 1)
	}
	Expand(f, func(v *ir.Value) bool { return v.Op == ir.OpCheck || v.Op == ir.OpPrint }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpPrint {
			l.lowerPrint(b, v)
			return nil
		}
		l.MayPanic = true
		failed, passed := &ir.Builder{Block: f.NewBlock(), Pos: v.Pos}, f.NewBlock()
		b.Block.Branch(v.Args[0], passed, failed.Block)
		b.Block = passed
		item := v.Args[len(v.Args)-3:]
		v.Msg = v.Msg[:len(v.Msg)-1]
		e := l.newEntry(failed, v, RecordBytes-RecordEntry)
		words := slices.Concat(item, []*ir.Value{f.Const(ir.I64, int64(e.site))}, e.words)
		if e.strings != nil {
			l.abortWith(failed, words, e)
			return nil
		}
		if !share {
			clear(tails)
		}
		l.jumpToTail(failed, words, tails)
		return nil
	})
	if l.MayPanic {
		Simplify(f)
		l.pollInSpinLoops()
	}
}

// jumpToTail shares the code that writes a record among the sites whose words
// have the same widths. Widening them there keeps that work off the hot path.
func (l *lowering) jumpToTail(b *ir.Builder, words []*ir.Value, tails map[string]*ir.Block) {
	widths := ""
	for i, word := range words {
		if word.Op == ir.OpSExt {
			words[i] = word.Args[0]
		} else if word.IsConst() && word.Imm == int64(int32(word.Imm)) {
			words[i] = b.Const(ir.I32, word.Imm)
		}
		widths += words[i].Type.String()
	}
	tail, known := tails[widths]
	if !known {
		tail = l.f.NewBlock()
		tails[widths] = tail
	}
	phis := ReturnTo(tail, b.Block, words)
	if !known {
		b := &ir.Builder{Block: tail}
		for i, phi := range phis {
			words[i] = asWord(b, phi)
		}
		l.abortWith(b, words, entry{})
	}
}

// abortWith writes the record, unless another item was first.
func (l *lowering) abortWith(b *ir.Builder, words []*ir.Value, e entry) {
	record, ticket := l.f.Params[InputRecord], l.f.Params[InputTicket]
	before := b.Memory(ir.OpAtomicSwap, global(ir.CellI32), l.f.Params[InputClaim], ticket)
	when(b, b.Op(ir.OpNe, before, ticket), func() {
		storeWords(b, record, RecordItem, words...)
		l.storeStrings(b, e, b.Offset(record, RecordEntry))
		b.Memory(ir.OpStore, global(ir.CellI32), record, ticket)
	})
	b.Block.Exit = ir.ExitAbort
}

// pollInSpinLoops ends a loop that may be waiting for an item which has panicked.
func (l *lowering) pollInSpinLoops() {
	loops := loopsOf(l.f)
	for _, loop := range loops {
		if !loop.has(func(v *ir.Value) bool {
			return (v.Op == ir.OpAtomicLoad || v.Op == ir.OpAtomicSwap || v.Op == ir.OpAtomicCAS) && loop.flow.LoopOf(v.Block) == loop.Loop
		}) {
			continue
		}
		b, stop := &ir.Builder{Block: loop.latch.SplitEdge(loop.Header)}, l.f.NewBlock()
		again := b.Block.Split(0)
		claimed := b.Memory(ir.OpAtomicLoad, global(ir.CellI32), l.f.Params[InputClaim])
		b.Block.Branch(b.Op(ir.OpEq, claimed, l.f.Params[InputTicket]), stop, again)
		stop.Exit = ir.ExitAbort
	}
}

func (l *lowering) lowerPrint(b *ir.Builder, v *ir.Value) {
	l.Prints = true
	const room = OutputBytes - OutputHeader
	output, e := l.f.Params[InputOutput], l.newEntry(b, v, room)
	word := func(x int64) *ir.Value { return b.Const(ir.I64, x) }
	size := word(8*int64(1+len(e.words)) + 7)
	for _, s := range e.strings {
		size = b.Op(ir.OpAdd, size, l.lengthOf(b, e, s))
	}
	size = b.Op(ir.OpAnd, size, word(-8))
	// Looking first keeps the count from wrapping, however much a kernel prints.
	when(b, b.Op(ir.OpLeU, b.Memory(ir.OpAtomicAdd, global(ir.CellI32), output, b.Const(ir.I32, 0)), b.Const(ir.I32, room)), func() {
		start := b.Op(ir.OpZExt, b.Memory(ir.OpAtomicAdd, global(ir.CellI32), output, b.Op(ir.OpNarrow, size)))
		at, fits := b.Index(b.Offset(output, OutputHeader), start, 1), b.Op(ir.OpLeU, b.Op(ir.OpAdd, start, size), word(room))
		when(b, b.Op(ir.OpLtU, start, word(room)), func() {
			storeWords(b, at, 0, b.Op(ir.OpSelect, fits, word(int64(e.site)), word(LostSite)))
		})
		when(b, fits, func() {
			storeWords(b, at, 8, e.words...)
			l.storeStrings(b, e, at)
		})
	})
}
