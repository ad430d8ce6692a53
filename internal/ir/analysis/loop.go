package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Loop is a natural loop in canonical form, as edit.Loops makes it: it has one
// way in, from a preheader that leads nowhere else, and one way back, from a latch.
type Loop struct {
	*ir.Loop
	Flow             *ir.Flow
	Preheader, Latch *ir.Block
}

// Initial is the value of a header's phi in the first iteration, and Next in each later one.
func (l Loop) Initial(phi *ir.Value) *ir.Value { return phi.Args[l.Header.PredIndex(l.Preheader)] }
func (l Loop) Next(phi *ir.Value) *ir.Value    { return phi.Args[l.Header.PredIndex(l.Latch)] }

// Defines reports whether v is computed in the loop. Other values are invariant.
func (l Loop) Defines(v *ir.Value) bool { return l.Contains(v.Block) }

// Values yields the values of the loop, with those of inner loops.
func (l Loop) Values(yield func(*ir.Value) bool) {
	Any(l.Blocks, func(v *ir.Value) bool { return !yield(v) })
}

// Has reports whether one of the loop's values passes the test.
func (l Loop) Has(test func(*ir.Value) bool) bool { return Any(l.Blocks, test) }

// ExitOf is the number of b's successor outside the loop, or -1.
func (l Loop) ExitOf(b *ir.Block) int {
	return slices.IndexFunc(b.Succs, func(succ *ir.Block) bool { return !l.Contains(succ) })
}

// Exits lists the blocks that can leave the loop.
func (l Loop) Exits() []*ir.Block {
	return slices.DeleteFunc(slices.Clone(l.Blocks), func(b *ir.Block) bool { return l.ExitOf(b) < 0 })
}

// OnEveryTrip reports whether b runs in every iteration that goes on to another.
func (l Loop) OnEveryTrip(b *ir.Block) bool { return l.Flow.Dominates(b, l.Latch) }

// LastCertain is the last block that runs in every iteration that no check ends. So do its dominators.
func (l Loop) LastCertain() *ir.Block {
	last := l.Latch
	for _, exit := range l.Exits() {
		for !l.Flow.Dominates(last, exit) {
			last = l.Flow.Idom(last)
		}
	}
	return last
}

// Pos is where the loop's first test is written, or nil.
func (l Loop) Pos() *ir.Pos {
	for _, b := range l.Blocks {
		if b.Exit == ir.ExitBranch && l.ExitOf(b) >= 0 {
			return b.Args[0].Pos
		}
	}
	return nil
}
