package lower

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Messages turns checks into branches to code that writes the launch's record
// and aborts, and prints into code that appends to its output. A kernel never
// traps, since that would end a CUDA context.
//
//	check ok i n
//	=>
//	if !ok { if atomicswap(claim, ticket) != ticket { record = item, site, i, n; record.ticket = ticket }; abort }
func Messages(u *pass.Unit) {
	remarkOnChecks(u)
	f, tails := u.Func, map[string]*ir.Block{}
	share := !u.Target.SplitAbortTails || !analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op.IsCollective() })
	edit.Expand(f, analysis.Is(ir.OpCheck, ir.OpPrint), func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpPrint {
			lowerPrint(u, b, v)
			return nil
		}
		u.MayPanic = true
		failed := &ir.Builder{Block: f.NewBlock(), Pos: v.Pos}
		edit.Require(b, v.Args[0], failed.Block)
		item := v.Args[len(v.Args)-3:]
		v.Msg = v.Msg[:len(v.Msg)-1]
		e := newEntry(u, failed, v, launch.RecordBytes-launch.RecordEntry)
		words := slices.Concat(item, []*ir.Value{f.Const(ir.I64, int64(e.site))}, e.words)
		if e.strings != nil {
			abortWith(u, failed, words, e)
			return nil
		}
		if !share {
			clear(tails)
		}
		jumpToTail(u, failed, words, tails)
		return nil
	})
	if u.MayPanic && !u.Stoppable {
		opt.Simplify(f)
		pollInSpinLoops(f)
	}
}

// maxSharing bounds the predecessors of a tail, which many edits search.
const maxSharing = 128

// jumpToTail shares the code that writes a record among the sites whose words
// have the same widths. Widening them there keeps that work off the hot path.
func jumpToTail(u *pass.Unit, b *ir.Builder, words []*ir.Value, tails map[string]*ir.Block) {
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
	known = known && len(tail.Preds) < maxSharing
	if !known {
		tail = u.Func.NewBlock()
		tails[widths] = tail
	}
	phis := edit.JumpWith(b.Block, tail, words)
	if !known {
		b := &ir.Builder{Block: tail}
		for i, phi := range phis {
			words[i] = asWord(b, phi)
		}
		abortWith(u, b, words, entry{})
	}
}

// abortWith writes the record, unless another item was first.
func abortWith(u *pass.Unit, b *ir.Builder, words []*ir.Value, e entry) {
	record, ticket := u.Func.Params[launch.InputRecord], u.Func.Params[launch.InputTicket]
	before := b.Memory(ir.OpAtomicSwap, edit.Global(ir.CellI32), u.Func.Params[launch.InputClaim], ticket)
	edit.If(b, b.Op(ir.OpNe, before, ticket), func() {
		storeWords(b, record, launch.RecordItem, words...)
		storeStrings(u, b, e, b.Offset(record, launch.RecordEntry))
		b.Memory(ir.OpStore, edit.Global(ir.CellI32), record, ticket)
	})
	b.Block.Exit = ir.ExitAbort
}
