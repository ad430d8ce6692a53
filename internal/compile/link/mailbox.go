package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// A mailbox is a variable in which one function leaves words for another: results, a panic, or the offer of one.
// Its address is live all through a recursion, so it would keep alive all that ever passed through it. Its
// words have a liveness of their own instead, from a store or a call's return to a load or a return.

const mailboxName = "(mailbox)"

func newMailbox(b *ir.Builder, bytes int64) *ir.Value {
	p := b.Op(ir.OpAlloca)
	p.Size, p.Text = bytes, mailboxName
	return p
}

// findMailboxes leaves out any whose address the optimiser has put to another use, as in a phi.
func findMailboxes(f *ir.Func) map[*ir.Value]bool {
	found := map[*ir.Value]bool{}
	for v := range f.Values {
		if v.Op == ir.OpAlloca && v.Text == mailboxName {
			found[v] = true
		}
	}
	for v := range f.Values {
		for i, arg := range v.Args {
			isAddress := i == 0 && (v.Op == ir.OpOffset || v.Op == ir.OpLoad || v.Op == ir.OpStore)
			if arg.Type == ir.Ptr && !isAddress && v.Op != ir.OpGosub && v.Op != ir.OpRetsub {
				delete(found, analysis.Base(arg))
			}
		}
	}
	return found
}

// mailboxWord is the word that v, a load or a store, accesses. ok is false if that is in no mailbox.
func (l *lifetimes) mailboxWord(v *ir.Value) (word cell, ok bool) {
	if v.Op != ir.OpLoad && v.Op != ir.OpStore {
		return cell{}, false
	}
	word.variable, word.offset = analysis.ConstantAddress(v.Args[0])
	return word, l.mailboxes[word.variable]
}

// findMail works out what the mailboxes keep alive at the start and the end of each block.
func (l *lifetimes) findMail(f *ir.Func) {
	l.mailIn, l.mailOut = make([]siteSet, f.NumBlocks()), make([]siteSet, f.NumBlocks())
	contents := map[cell]*siteSet{}
	for v := range f.Values {
		if word, ok := l.mailboxWord(v); ok && v.Op == ir.OpStore && l.reached[v.Args[1]] != nil {
			setOf(contents, word).addAll(l.reached[v.Args[1]])
		}
	}
	for word, sites := range contents {
		l.followWord(word, sites)
	}
}

// followWord adds sites wherever a word is live, by walking back from its uses.
func (l *lifetimes) followWord(word cell, sites *siteSet) {
	var work []*ir.Block // it is live at their starts
	isWritten := make([]bool, len(l.mailIn))
	for _, b := range l.flow.Order {
		for _, v := range b.Values {
			accessed, _ := l.mailboxWord(v)
			isReturned := v.Op == ir.OpRetsub && v.Args[0] == word.variable
			if isReturned {
				l.mailOut[b.ID].addAll(sites)
			}
			if accessed == word && v.Op == ir.OpStore {
				isWritten[b.ID] = true
			} else if (accessed == word || isReturned) && !isWritten[b.ID] {
				work = append(work, b)
			}
		}
	}
	for seen := make([]bool, len(l.mailIn)); len(work) > 0; work = work[1:] {
		b := work[0]
		if seen[b.ID] {
			continue
		}
		seen[b.ID] = true
		l.mailIn[b.ID].addAll(sites)
		for _, pred := range b.Preds {
			if call := callBefore(pred, b); call != nil && slices.Contains(call.Args, word.variable) {
				continue // the callee has written it
			}
			l.mailOut[pred.ID].addAll(sites)
			if !isWritten[pred.ID] {
				work = append(work, pred)
			}
		}
	}
}

// callBefore is the OpGosub that ends pred and returns to b, or nil.
func callBefore(pred, b *ir.Block) *ir.Value {
	if call := gosubOf(pred); call != nil && pred.Succs[1] == b {
		return call
	}
	return nil
}
