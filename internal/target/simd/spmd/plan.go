// Package spmd turns a kernel, which describes one item, into a function that
// runs many groups with neighbouring items in the lanes of a vector. It works
// on the IR alone, and knows no instruction set.
//
// [Vectorise] wraps the kernel in loops over groups and items, split at its
// barriers. The [Plan] that it returns tells which values differ between lanes,
// and in which order blocks run when lanes part.
package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Plan says how a function runs on several lanes.
//
// Lanes that leave a block wait at its successor, and control always goes to
// the first block in Order at which any may wait. A branch that all lanes take
// alike thus stays a branch. This is Moll and Hack's partial linearisation.
//
// A cold block, which can only lead to a panic, runs for one lane alone, and
// the others are abandoned.
type Plan struct {
	// Order lists the blocks that are not cold, and then the rest. Each loop is
	// contiguous and ends in its latch, and so is what each block dominates.
	Order []*ir.Block
	Flow  *ir.Flow

	lanes  int
	nodes  []node  // by block ID
	shapes []Shape // by value ID
	early  map[*ir.Loop][]*ir.Block
}

type node struct {
	place, end int // it dominates Order[place:end]
	parent     *ir.Block
	cold       bool
	merges     bool        // lanes may arrive while others wait
	waiting    []*ir.Block // where lanes may be waiting while it runs
}

// newPlan analyses a normalised function.
func newPlan(f *ir.Func, lanes int) *Plan {
	p := &Plan{Flow: f.Flow(), lanes: lanes, nodes: make([]node, f.NumBlocks()), shapes: make([]Shape, f.NumValues()),
		early: map[*ir.Loop][]*ir.Block{}}
	for id, warm := range warmBlocks(f) {
		p.nodes[id].cold = !warm
	}
	p.order()
	p.analyse()
	return p
}

// analyse finds the shapes and where lanes wait, each of which depends on the other.
// It settles each loop before it goes on, so that a chain of loops takes one pass.
func (p *Plan) analyse() {
	lastChange := -1 // the place of the latest block at which something was learnt
	for at := 0; at < len(p.Order); at++ {
		b := p.Order[at]
		if reshaped, moved := p.findShapes(b), p.findWaiting(b); reshaped || moved {
			lastChange = at
		}
		if p.IsLatch(b) && lastChange >= p.Place(b.Succs[0]) {
			at = p.Place(b.Succs[0]) - 1
			lastChange = at
		}
	}
}

// order walks the dominator tree, in which a loop's exits hang from its header.
func (p *Plan) order() {
	children := make([][]*ir.Block, len(p.nodes))
	for _, b := range p.Flow.Order[1:] {
		parent := p.Flow.Idom(b)
		for loop := p.Flow.LoopOf(parent); loop != nil && !loop.Contains(b); loop = loop.Parent {
			parent = loop.Header
		}
		p.nodes[b.ID].parent = parent
		children[parent.ID] = append(children[parent.ID], b)
	}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		n, loop := &p.nodes[b.ID], p.Flow.LoopOf(b)
		n.place = len(p.Order)
		p.Order = append(p.Order, b)
		for _, inside := range []bool{true, false} {
			for _, child := range children[b.ID] {
				if p.Cold(child) == n.cold && (loop == nil || loop.Contains(child)) == inside {
					visit(child)
				}
			}
		}
		n.end = len(p.Order)
	}
	visit(p.Flow.Order[0])
	for _, b := range p.Flow.Order[1:] {
		if p.Cold(b) && !p.Cold(p.nodes[b.ID].parent) {
			visit(b)
		}
	}
}

// findWaiting follows the lanes out of a block, and reports whether it learnt anything.
func (p *Plan) findWaiting(b *ir.Block) (changed bool) {
	add := func(set *[]*ir.Block, b *ir.Block) {
		if !slices.Contains(*set, b) {
			*set, changed = append(*set, b), true
		}
	}
	// leave moves on from b, when lanes have just gone to the targets.
	leave := func(targets ...*ir.Block) {
		waiting := p.nodes[b.ID].waiting
		all := slices.Concat(waiting, targets)
		next := slices.MinFunc(all, func(a, b *ir.Block) int { return p.Place(a) - p.Place(b) })
		for _, other := range all {
			if other != next {
				add(&p.nodes[next.ID].waiting, other)
			}
		}
		for _, target := range targets {
			if n := &p.nodes[target.ID]; !n.merges && slices.Contains(waiting, target) {
				n.merges, changed = true, true
			}
			for loop := p.Flow.LoopOf(b); loop != nil && !loop.Contains(target); loop = loop.Parent {
				if loop.Contains(next) {
					early := p.early[loop]
					add(&early, target)
					p.early[loop] = early
				}
			}
		}
	}
	succs := slices.DeleteFunc(slices.Clone(b.Succs), p.Cold)
	if len(succs) == 2 && p.Shape(b.Args[0]) != Uniform {
		leave(succs...)
		return changed
	}
	for _, succ := range succs {
		leave(succ)
	}
	// A latch whose lanes have all left is skipped.
	if p.IsLatch(b) && len(p.nodes[b.ID].waiting) > 0 {
		leave()
	}
	return changed
}

// Place is b's index in Order.
func (p *Plan) Place(b *ir.Block) int { return p.nodes[b.ID].place }

// Cold reports whether b can only lead to a panic.
func (p *Plan) Cold(b *ir.Block) bool { return p.nodes[b.ID].cold }

// Dominated lists b and the blocks that only b's lanes can reach.
func (p *Plan) Dominated(b *ir.Block) []*ir.Block { return p.Order[p.Place(b):p.nodes[b.ID].end] }

// IsLatch reports whether b is the last block of a loop.
func (p *Plan) IsLatch(b *ir.Block) bool {
	return len(b.Succs) == 1 && p.Place(b.Succs[0]) <= p.Place(b)
}

// EarlyExits lists the blocks to which some lanes may leave the loop while others go on.
func (p *Plan) EarlyExits(loop *ir.Loop) []*ir.Block { return p.early[loop] }

// SameLanes returns an earlier block that is entered by just the lanes that
// enter b, or nil. For a block after a loop it may be the header, as first entered.
func (p *Plan) SameLanes(b *ir.Block) *ir.Block {
	parent := p.nodes[b.ID].parent
	if p.Cold(b) || parent == nil {
		return nil
	}
	for _, between := range p.Order[p.Place(parent):p.Place(b)] {
		for _, succ := range between.Succs {
			if !p.Cold(succ) && p.Place(succ) > p.Place(b) {
				return nil
			}
		}
	}
	return parent
}
