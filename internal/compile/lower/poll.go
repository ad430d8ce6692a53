package opt

import "github.com/sickle/sickle/internal/ir"

// pollInterval is how much work, as cost counts it, a GPU's thread does between two looks at the claim word.
const pollInterval = 2048

// pollForStop ends the items of a Stoppable variant once the claim word holds the
// ticket. They look at entry and on the back edges of loops. On a GPU a look is a
// trip to the L2 cache, so all loops draw on one count of the work since the last.
//
// It runs before checks are lowered: the item that holds the claim must get
// through the loops that write its record.
func (l *lowering) pollForStop() {
	if !l.Stoppable {
		return
	}
	var phis, charges []*ir.Value
	budget, fuel := l.f.Const(ir.I32, pollInterval), newVariable(ir.I32, &phis)
	for _, loop := range loopsOf(l.f) {
		b := &ir.Builder{Block: loop.latch.SplitEdge(loop.Header)}
		again := b.Block.Split(0)
		if l.Target.Lanes { // the word is in the L1 cache, and a count would differ from lane to lane
			l.poll(b, again)
			continue
		}
		left := b.Op(ir.OpSub, budget, b.Const(ir.I32, int64(1+min(pollInterval, blockCost(loop.Blocks...)))))
		look := &ir.Builder{Block: l.f.NewBlock()}
		b.Block.Branch(b.Op(ir.OpLtS, left, b.Const(ir.I32, 0)), look.Block, again)
		l.poll(look, again)
		fuel.end[again], charges = again.NewPhi(ir.I32, left, budget), append(charges, left)
	}
	fuel.end[l.f.Entry()] = budget
	for _, left := range charges {
		left.Args[0] = fuel.atStart(left.Block)
	}
	placePhis(phis)
	l.poll(prepend(l.f))
}

// poll ends b with a branch to next, which it takes unless the launch is claimed.
func (l *lowering) poll(b *ir.Builder, next *ir.Block) {
	stop := l.f.NewBlock()
	stop.Exit = ir.ExitAbort
	claimed := b.Memory(ir.OpAtomicLoad, global(ir.CellI32), l.f.Params[InputClaim])
	b.Block.Branch(b.Op(ir.OpEq, claimed, l.f.Params[InputTicket]), stop, next)
}
