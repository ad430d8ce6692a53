package lower

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// PollForStop ends the items of a Stoppable variant once the claim word holds the
// ticket. They look at entry and on the back edges of loops. On a GPU a look is a
// trip to the L2 cache, so all loops draw on one count of the work since the last.
//
//	loop { body }
//	=>
//	poll; fuel = interval; loop { body; fuel -= cost(body); if fuel < 0 { poll; fuel = interval } }
//
// The fuel's low bits count the looks, for [relayStop].
func PollForStop(u *pass.Unit) {
	if !u.Stoppable {
		return
	}
	var ssa edit.SSA
	var charges []*ir.Value
	f, interval := u.Func, u.Target.Costs.PollInterval
	full, fuel := f.Const(ir.I32, int64(interval)*looksPerRelay), ssa.Variable(ir.I32)
	for _, loop := range edit.Loops(f) {
		b, again := onBackEdge(loop)
		if interval == 0 {
			Poll(b, again)
			continue
		}
		cost := int64(1 + min(interval, analysis.BlockCost(loop.Blocks...)))
		left := b.Op(ir.OpSub, full, b.Const(ir.I32, cost*looksPerRelay))
		look := &ir.Builder{Block: f.NewBlock()}
		b.Block.Branch(b.Op(ir.OpLtS, left, b.Const(ir.I32, 0)), look.Block, again)
		looks := look.Op(ir.OpAnd, look.Op(ir.OpAdd, left, f.Const(ir.I32, 1)), f.Const(ir.I32, looksPerRelay-1))
		refilled := look.Op(ir.OpOr, looks, full)
		edit.If(look, look.Op(ir.OpEq, looks, f.Const(ir.I32, 0)), func() { relayStop(look) })
		Poll(look, again)
		fuel.End[again], charges = again.NewPhi(ir.I32, left, refilled), append(charges, left)
	}
	fuel.End[f.Entry()] = full
	for _, left := range charges {
		left.Args[0] = fuel.AtStart(left.Block)
	}
	ssa.Finish(f)
	Poll(edit.Prepend(f))
}

// looksPerRelay keeps the trips to the host's memory few, even if every thread makes them.
const looksPerRelay = 1024

// relayStop claims the launch if the host has asked for that in the record. The host's copy to the claim word is quicker,
// but a driver holds it up while another call waits for the device, as CUDA's does to load a module or to free memory.
func relayStop(b *ir.Builder) {
	f, word := b.Block.Func, edit.Global(ir.CellI32)
	ticket := f.Params[launch.InputTicket]
	asked := b.Memory(ir.OpAtomicLoad, word, b.Offset(f.Params[launch.InputRecord], launch.RecordStop))
	stop := &ir.Builder{Block: f.NewBlock()}
	stop.Memory(ir.OpAtomicStore, word, f.Params[launch.InputClaim], ticket)
	stop.Block.Exit = ir.ExitAbort
	edit.Require(b, b.Op(ir.OpNe, asked, ticket), stop.Block)
}

// pollInSpinLoops ends a loop that may be waiting for an item which has panicked.
func pollInSpinLoops(f *ir.Func) {
	loops, waits := edit.Loops(f), map[*ir.Block]bool{}
	for _, loop := range analysis.WaitLoops(f, f.Flow()) {
		waits[loop.Header] = true
	}
	for _, loop := range loops {
		if waits[loop.Header] {
			Poll(onBackEdge(loop))
		}
	}
}

// onBackEdge cuts a loop's back edge. It returns a builder for the open end, and the block that goes on to the header.
func onBackEdge(loop analysis.Loop) (*ir.Builder, *ir.Block) {
	block := loop.Latch.SplitEdge(loop.Header)
	return &ir.Builder{Block: block}, block.Split(0)
}

// Poll ends b with a branch to next, which it takes unless the launch is claimed.
func Poll(b *ir.Builder, next *ir.Block) {
	f := b.Block.Func
	stop := f.NewBlock()
	stop.Exit = ir.ExitAbort
	claimed := b.Memory(ir.OpAtomicLoad, edit.Global(ir.CellI32), f.Params[launch.InputClaim])
	b.Block.Branch(b.Op(ir.OpEq, claimed, f.Params[launch.InputTicket]), stop, next)
}
