package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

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
	if l.MayPanic && !l.Stoppable {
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
		b := &ir.Builder{Block: loop.latch.SplitEdge(loop.Header)}
		l.poll(b, b.Block.Split(0))
	}
}
