package ptx

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// blocks writes the kernel's code, with the blocks that lead only to an abort last.
func (e *emitter) blocks() {
	returns := analysis.Warm(e.f)
	e.barriersVote = abortMayStrand(e.f, returns)
	var hot, cold []*ir.Block
	for _, b := range e.f.Blocks {
		if returns[b.ID] || b == e.f.Entry() {
			hot = append(hot, b)
		} else {
			cold = append(cold, b)
		}
	}
	order := slices.Concat(hot, cold, []*ir.Block{nil})
	for i, b := range order[:len(order)-1] {
		if i > 0 {
			e.place(label(b))
		}
		for _, v := range b.Values[len(b.Phis()):] {
			e.value(v)
		}
		e.exit(b, order[i+1], returns)
	}
}

func label(b *ir.Block) string { return fmt.Sprint("$b", b.ID) }

func (e *emitter) newLabel() string {
	e.labels++
	return fmt.Sprint("$t", e.labels)
}

func (e *emitter) place(label string) { e.out.WriteString(label + ":\n") }

func (e *emitter) exit(b, next *ir.Block, returns []bool) {
	var to *ir.Block
	switch b.Exit {
	case ir.ExitReturn:
		e.op("ret")
		return
	case ir.ExitAbort, ir.ExitUnreachable:
		e.op("exit") // a trap would end the context
		return
	case ir.ExitJump:
		to = b.Succs[0]
		e.phis(to, to.PredIndex(b))
	case ir.ExitBranch:
		guard, taken := "@", b.Succs[0]
		to = b.Succs[1]
		if taken == next || to != next && !returns[to.ID] {
			guard, taken, to = "@!", to, taken
		}
		e.op(guard+e.name(b.Args[0])+" bra", label(taken))
	}
	if to != next {
		e.op("bra", label(to))
	}
}

// phis sets all of a block's phis at once, saving first those that others read.
func (e *emitter) phis(to *ir.Block, edge int) {
	var sources []string
	for _, phi := range to.Phis() {
		arg := phi.Args[edge]
		source := e.name(arg)
		if arg.Op == ir.OpPhi && arg.Block == to {
			source = e.compute(arg.Type, "mov"+bitsOf[arg.Type], source)
		}
		sources = append(sources, source)
	}
	for i, phi := range to.Phis() {
		e.op("mov"+bitsOf[phi.Type], e.name(phi), sources[i])
	}
}
