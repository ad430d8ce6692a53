package spmd

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// barriers is what a grid needs to run a group in phases. In each phase all
// items run in turn up to their next barrier. Barriers are numbered from 1,
// and 0 stands for the kernel's start and its end.
type barriers struct {
	resumes []*ir.Block // the block after each barrier
	regions []*region
	slots   map[*ir.Value]int64 // where the values that cross a barrier are kept
	reached int64               // where the least and the greatest barrier of a phase are kept
	agreed  bool                // the current phase can end at one barrier only
}

// splitAtBarriers makes each barrier the end of its block. That is all that
// lanes in lockstep need of one: it keeps their accesses from being bundled across it.
func (g *grid) splitAtBarriers() {
	g.slots = map[*ir.Value]int64{}
	if g.size != [3]int{1, 1, 1} {
		resumes := edit.SplitAfter(g.kernel, isBarrier)
		if !g.kernel.Kernel.Lockstep {
			g.resumes = resumes
			return
		}
	}
	for _, b := range g.kernel.Blocks {
		b.Values = slices.DeleteFunc(b.Values, isBarrier)
	}
}

// barrierAfter is the number of the barrier that ends the kernel's block, or 0.
func (g *grid) barrierAfter(b *ir.Block) int {
	if len(b.Succs) != 1 {
		return 0
	}
	return slices.Index(g.resumes, b.Succs[0]) + 1
}

// phases writes the loop that runs one group.
func (g *grid) phases() {
	g.reached = g.reserve(8)
	state := edit.BeginLoop(&g.Builder, g.i32(0))
	g.program.Turns[g.Block] = 1
	done := g.newBlock()
	for i, start := range append([]*ir.Block{g.kernel.Entry()}, g.resumes...) {
		other := g.newBlock()
		if i < len(g.resumes) {
			g.require(g.Op(ir.OpEq, state[0], g.i32(i)), other)
		}
		least, greatest := math.MaxInt32, 0
		if ends := g.endsFrom(start); len(ends) == 1 {
			least, greatest = ends[0], ends[0]
		}
		g.agreed = least == greatest
		g.store(g.at(g.reached), g.i32(least))
		g.store(g.at(g.reached+4), g.i32(greatest))
		g.items(start)
		g.Block.Jump(done)
		g.Block = other
	}

	g.Block = done
	next := g.control(g.reached)
	diverged := g.leaveIf(g.Op(ir.OpNe, next, g.control(g.reached+4)))
	out := g.leaveIf(g.Op(ir.OpEq, next, g.i32(0)))
	edit.Continue(&g.Builder, state, next)

	g.Block = diverged
	for dim, id := range g.group {
		g.store(g.at(groupAt+4*int64(dim)), id)
	}
	g.stop(Diverged)
	g.Block = out
}

// endsFrom lists, in any order, the barriers that items can reach next from a block.
func (g *grid) endsFrom(start *ir.Block) (ends []int) {
	ahead := func(b *ir.Block) []*ir.Block {
		barrier := g.barrierAfter(b)
		if barrier == 0 && b.Exit != ir.ExitReturn {
			return b.Succs
		}
		if !slices.Contains(ends, barrier) {
			ends = append(ends, barrier)
		}
		return nil
	}
	analysis.Reach(start, ahead, func(*ir.Block) bool { return true })
	return ends
}

// arrive notes that the active lanes have reached a barrier.
func (g *grid) arrive(barrier int) {
	if len(g.resumes) > 0 && !g.agreed {
		g.store(g.at(g.reached), g.Op(ir.OpMinS, g.control(g.reached), g.i32(barrier)))
		g.store(g.at(g.reached+4), g.Op(ir.OpMaxS, g.control(g.reached+4), g.i32(barrier)))
	}
}

// keptShape is the shape in which a value crosses barriers. Of a linear value
// each vector keeps only its first lane.
func (g *grid) keptShape(v *ir.Value) Shape {
	for loop := g.plan.Flow.LoopOf(v.Block); loop != nil; loop = loop.Parent {
		// Lanes may meet at a barrier in different turns of such a loop.
		if len(g.plan.EarlyExits(loop)) > 0 && slices.ContainsFunc(g.resumes, loop.Contains) {
			return Varying
		}
	}
	return g.plan.Shape(v)
}

// slot is the address at which the current lanes keep v.
func (r *region) slot(v *ir.Value) *ir.Value {
	cell, lanes := max(4, v.Type.Size()), int64(r.lanes)
	if r.keptShape(v).Kind == Linear {
		lanes = 1
	}
	if r.slots[v] == 0 {
		r.slots[v] = r.reserve(r.vectors()*lanes*cell + 1) // the odd size spreads slots over the cache's sets
	}
	address := r.Index(r.at(r.slots[v]), r.index, lanes*cell)
	if lanes > 1 {
		address = r.ramp(address, cell)
	}
	return address
}

// restore reads, at the region's start, a value from before its barrier.
func (r *region) restore(v *ir.Value) *ir.Value {
	r.Block = r.first
	if v.Type == ir.Bool {
		return r.Op(ir.OpNe, r.load(ir.I32, r.slot(v)), r.i32(0))
	}
	kept := r.load(v.Type, r.slot(v))
	if s := r.keptShape(v); s.Kind == Linear {
		return r.ramp(kept, s.Stride)
	}
	return kept
}

// saveValues stores each value that some region restores, wherever it is computed.
func (g *grid) saveValues() {
	for _, r := range g.regions {
		for _, b := range r.blocks {
			g.Block = b
			for _, v := range r.origins[b].Values {
				if g.slots[v] == 0 {
					continue
				}
				kept := r.find(v, b)
				if s := g.keptShape(v); v.Type == ir.Bool {
					kept = g.Op(ir.OpSelect, kept, g.i32(1), g.i32(0))
				} else if s.Kind == Linear {
					kept = g.ramp(kept, -s.Stride)
				}
				g.store(r.slot(v), kept)
			}
		}
	}
}
