package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomGraph(r *rand.Rand) *Func {
	f := NewFunc("f")
	cond := f.NewParam(Bool, "c")
	for range 2 + r.IntN(9) {
		f.NewBlock()
	}
	for _, b := range f.Blocks {
		switch yes, no := f.Blocks[1+r.IntN(len(f.Blocks)-1)], f.Blocks[1+r.IntN(len(f.Blocks)-1)]; {
		case r.IntN(8) == 0:
			b.Return()
		case yes == no || r.IntN(3) == 0:
			b.Jump(yes)
		default:
			b.Branch(cond, yes, no)
		}
	}
	return f
}

// reachableAvoiding lists the blocks that paths from start reach without passing avoid.
func reachableAvoiding(start, avoid *Block) (seen []*Block) {
	for work := []*Block{start}; len(work) > 0; work = work[1:] {
		if b := work[0]; b != avoid && !slices.Contains(seen, b) {
			seen, work = append(seen, b), append(work, b.Succs...)
		}
	}
	return seen
}

func TestFlowMeetsItsDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		f := randomGraph(r)
		f.Order()
		flow := f.Flow()
		for _, a := range f.Blocks {
			for _, b := range f.Blocks {
				if want := !slices.Contains(reachableAvoiding(f.Entry(), a), b); flow.Dominates(a, b) != want {
					t.Fatalf("b%d dominates b%d: got %t\n%s", a.ID, b.ID, !want, f)
				}
			}
		}
		for i, b := range f.Blocks {
			for _, succ := range b.Succs {
				if flow.Reducible && slices.Index(f.Blocks, succ) <= i && !(flow.Dominates(succ, b) && flow.LoopOf(succ).Contains(b)) {
					t.Fatalf("an edge goes back and closes no loop:\n%s", f)
				}
			}
		}
		for _, loop := range flow.Loops {
			first := slices.Index(f.Blocks, loop.Header)
			if flow.Reducible && slices.ContainsFunc(f.Blocks[first:first+len(loop.Blocks)], func(b *Block) bool { return !loop.Contains(b) }) {
				t.Fatalf("a loop's blocks are not adjacent:\n%s", f)
			}
		}
	}
}
