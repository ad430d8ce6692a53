package lower

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

const maxPrintedString = 4096

// entry is the code's side of a site.
type entry struct {
	site    int
	words   []*ir.Value
	strings [][]*ir.Value // data and length
}

// NoteItems gives each check the item's indexes as three more operands, which
// must go wherever the check is copied to.
//
//	check ok i n    =>    check ok i n globalid 0 0
func NoteItems(u *pass.Unit) {
	item := ir.Part{Style: ir.StyleText, Args: []ir.ArgKind{ir.ArgInt, ir.ArgInt, ir.ArgInt}}
	edit.Rebuild(u.Func, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpCheck {
			return nil
		}
		v.Msg = append(slices.Clip(v.Msg), item)
		for d := range 3 {
			index := b.Const(ir.I64, 0)
			if u.ForGroups() {
				index = launch.ItemOfGroup(b, u.IndexType(), d)
			} else if d < u.Dims() {
				index = edit.ID(b, ir.OpGlobalID, u.IndexType(), d)
			}
			v.Args = append(v.Args, edit.Resize(b, index, ir.I64))
		}
		return nil
	})
}

// newEntry describes the message of v, which has that many bytes of room.
func newEntry(u *pass.Unit, b *ir.Builder, v *ir.Value, room int64) (e entry) {
	site := launch.Site{Pos: v.Pos, Msg: v.Msg}
	full := func() bool { return 8*int64(len(e.words)+2) > room }
	for kind, operands := range v.MessageArgs {
		if !kind.IsText() {
			for _, x := range operands {
				operand := launch.Operand{Fixed: true, Word: x.Imm}
				if !x.IsConst() && !full() {
					operand, e.words = launch.Operand{}, append(e.words, asWord(b, x))
				}
				site.Operands = append(site.Operands, operand)
			}
			continue
		}
		text, fixed := analysis.ConstantBytes(operands[0], operands[1].Imm)
		fixed = fixed && operands[1].IsConst() || full()
		site.Operands = append(site.Operands, launch.Operand{IsString: true, Fixed: fixed, Text: text})
		if !fixed {
			e.words, e.strings = append(e.words, operands[1]), append(e.strings, operands)
		}
	}
	site.StringBytes = min(maxPrintedString, (room-8*int64(1+len(e.words)))/int64(max(1, len(e.strings))))
	e.site, u.Sites = len(u.Sites), append(u.Sites, site)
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
		b.Memory(ir.OpStore, edit.Global(ir.CellI64), b.Offset(at, offset+8*int64(i)), word)
	}
}

func lengthOf(u *pass.Unit, b *ir.Builder, e entry, s []*ir.Value) *ir.Value {
	return b.Op(ir.OpMinS, s[1], b.Const(ir.I64, u.Sites[e.site].StringBytes))
}

func storeStrings(u *pass.Unit, b *ir.Builder, e entry, at *ir.Value) {
	at = b.Offset(at, 8*int64(1+len(e.words)))
	for _, s := range e.strings {
		n := lengthOf(u, b, e, s)
		edit.For(b, b.Const(n.Type, 0), n, 1, func(i *ir.Value) {
			anywhere := ir.Access{Cell: ir.CellU8} // a kernel may make a string of its own bytes
			to := b.Index(at, i, 1)
			b.Memory(ir.OpStore, edit.Global(ir.CellU8), to, b.Memory(ir.OpLoad, anywhere, b.Index(s[0], i, 1)))
		})
		at = b.Index(at, n, 1)
	}
}
