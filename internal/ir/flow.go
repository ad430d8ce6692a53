package ir

import "slices"

// Flow is the dominator tree and the loops of a function. It is stale once an
// edge changes.
type Flow struct {
	Order []*Block // the reachable blocks in reverse postorder
	Loops []*Loop  // an outer loop comes before those inside it
	// Reducible is false if some cycle has more than one way in. Such a cycle is in no Loop.
	Reducible bool

	nodes    []flowNode // by block ID
	children []*Block   // those of each node of the dominator tree, side by side
}

// flowNode holds no pointers, which halves the cost of an analysis that most passes make anew.
type flowNode struct {
	rank        int32 // 1 + its place in Order; 0 if unreachable
	idom        int32 // the rank of its immediate dominator; 0 if it has none
	enter, exit int32 // its span in a walk of the dominator tree
	first, end  int32 // its part of Flow.children
	loop        int32 // 1 + the place of its innermost loop in Loops; 0 if it is in none
}

// Loop is a natural loop.
type Loop struct {
	Header *Block
	Parent *Loop
	Blocks []*Block // in reverse postorder, with those of inner loops
	Inner  []*Loop
	flow   *Flow
}

// Flow analyses the function's control flow.
func (f *Func) Flow() *Flow {
	fl := &Flow{nodes: make([]flowNode, f.numBlocks), Order: make([]*Block, 0, len(f.Blocks)), Reducible: true}
	fl.visit(f.Entry())
	slices.Reverse(fl.Order)
	for i, b := range fl.Order {
		fl.nodes[b.ID].rank = int32(i + 1)
	}
	fl.findDominators()
	fl.buildTree()
	fl.findLoops()
	return fl
}

func (fl *Flow) visit(b *Block) {
	fl.nodes[b.ID].rank = -1
	for _, succ := range slices.Backward(b.Succs) {
		if fl.nodes[succ.ID].rank == 0 {
			fl.visit(succ)
		}
	}
	fl.Order = append(fl.Order, b)
}

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy. It names blocks by rank.
func (fl *Flow) findDominators() {
	// A block with many predecessors, as after a long switch, would climb the same dominators from each.
	nodes, search := make([]struct{ idom, climbed int32 }, len(fl.Order)+1), int32(0)
	for changed := true; changed; {
		changed = false
		for _, b := range fl.Order[1:] {
			var idom int32
			search++
			for _, pred := range b.Preds {
				at := fl.nodes[pred.ID].rank
				if at != 1 && nodes[at].idom == 0 {
					continue
				}
				for idom != 0 && at != idom && nodes[at].climbed != search {
					if at > idom {
						nodes[at].climbed, at = search, nodes[at].idom
					} else {
						idom = nodes[idom].idom
					}
				}
				if idom == 0 {
					idom = at
				}
			}
			if node := &fl.nodes[b.ID]; node.idom != idom {
				node.idom, nodes[node.rank].idom, changed = idom, idom, true
			}
		}
	}
}

// buildTree lists each block's children and numbers the walk of the dominator tree.
func (fl *Flow) buildTree() {
	parent := func(b *Block) *flowNode { return &fl.nodes[fl.Idom(b).ID] }
	// For now, exit counts a block's descendants and end its children.
	for _, b := range slices.Backward(fl.Order[1:]) {
		p := parent(b)
		p.exit += fl.nodes[b.ID].exit + 1
		p.end++
	}
	fl.children = make([]*Block, len(fl.Order)-1)
	var listed int32
	for i, b := range fl.Order {
		node := &fl.nodes[b.ID]
		if i > 0 {
			p := parent(b)
			if node.enter = p.enter + 1; p.end > p.first {
				node.enter = fl.nodes[fl.children[p.end-1].ID].exit
			}
			fl.children[p.end] = b
			p.end++
		}
		node.exit += node.enter + 1
		node.first, node.end, listed = listed, listed, listed+node.end
	}
}

func (fl *Flow) findLoops() {
	var work []*Block
	for _, header := range fl.Order {
		for _, pred := range header.Preds {
			if fl.Dominates(header, pred) {
				work = append(work, pred)
			} else if fl.Rank(pred) > fl.Rank(header) {
				fl.Reducible = false
			}
		}
		if len(work) == 0 {
			continue
		}
		loop := &Loop{Header: header, Parent: fl.LoopOf(header), flow: fl}
		if loop.Parent != nil {
			loop.Parent.Inner = append(loop.Parent.Inner, loop)
		}
		fl.Loops = append(fl.Loops, loop)
		number, size := int32(len(fl.Loops)), 1
		fl.nodes[header.ID].loop = number
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if node := &fl.nodes[b.ID]; node.loop != number && node.rank > 0 {
				node.loop = number
				size++
				work = append(work, b.Preds...)
			}
		}
		loop.Blocks = make([]*Block, 0, size)
	}
	for _, b := range fl.Order {
		for loop := fl.LoopOf(b); loop != nil; loop = loop.Parent {
			loop.Blocks = append(loop.Blocks, b)
		}
	}
}

// Rank is b's place in Order, or -1 if b is unreachable.
func (fl *Flow) Rank(b *Block) int { return int(fl.nodes[b.ID].rank) - 1 }

// Idom is b's immediate dominator, or nil for the entry.
func (fl *Flow) Idom(b *Block) *Block {
	if rank := fl.nodes[b.ID].idom; rank > 0 {
		return fl.Order[rank-1]
	}
	return nil
}

// Children lists the blocks whose immediate dominator is b, in reverse postorder.
func (fl *Flow) Children(b *Block) []*Block {
	node := &fl.nodes[b.ID]
	return fl.children[node.first:node.end:node.end]
}

// Dominates reports whether b is reachable and every path to it passes a, which may be b.
func (fl *Flow) Dominates(a, b *Block) bool {
	x, y := &fl.nodes[a.ID], &fl.nodes[b.ID]
	return y.rank > 0 && x.enter <= y.enter && y.enter < x.exit
}

// OnlyWayIn is b's one predecessor, back edges aside, or nil if it has several or none.
func (fl *Flow) OnlyWayIn(b *Block) (from *Block) {
	for _, pred := range b.Preds {
		if !fl.Dominates(b, pred) {
			if from != nil {
				return nil
			}
			from = pred
		}
	}
	return from
}

// CommonDominator is the nearest block that dominates both.
func (fl *Flow) CommonDominator(a, b *Block) *Block {
	for a != b {
		if fl.Rank(a) > fl.Rank(b) {
			a = fl.Idom(a)
		} else {
			b = fl.Idom(b)
		}
	}
	return a
}

// LoopOf is the innermost loop that holds b, or nil. So it is for a nil block
// and one made after the analysis.
func (fl *Flow) LoopOf(b *Block) *Loop {
	if b == nil || int(b.ID) >= len(fl.nodes) || fl.nodes[b.ID].loop == 0 {
		return nil
	}
	return fl.Loops[fl.nodes[b.ID].loop-1]
}

// Contains reports whether b is in the loop or one inside it.
func (l *Loop) Contains(b *Block) bool {
	for in := l.flow.LoopOf(b); in != nil; in = in.Parent {
		if in == l {
			return true
		}
	}
	return false
}

// Order drops unreachable blocks and sorts the rest so that every edge but a
// loop's back edge goes forward, and each loop's blocks are adjacent.
func (f *Func) Order() {
	fl := f.Flow()
	for _, b := range f.Blocks {
		if fl.Rank(b) < 0 {
			for _, succ := range b.Succs {
				succ.RemovePred(b)
			}
		}
	}
	f.Blocks = f.Blocks[:0]
	var place func(blocks []*Block, within *Loop)
	place = func(blocks []*Block, within *Loop) {
		for _, b := range blocks {
			if loop := fl.LoopOf(b); loop == within {
				f.Blocks = append(f.Blocks, b)
			} else if loop != nil && loop.Header == b && loop.Parent == within {
				place(loop.Blocks, loop)
			}
		}
	}
	place(fl.Order, nil)
}
