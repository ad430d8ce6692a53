package ir

import "slices"

// Flow is the dominator tree and the loops of a function. It is stale once an
// edge changes.
type Flow struct {
	Order []*Block // the reachable blocks in reverse postorder
	Loops []*Loop  // an outer loop comes before those inside it
	// Reducible is false if some cycle has more than one way in. Such a cycle is in no Loop.
	Reducible bool

	nodes []flowNode // by block ID
}

type flowNode struct {
	rank        int32 // 1 + its place in Order; 0 if unreachable
	enter, exit int32 // its span in a walk of the dominator tree
	idom        *Block
	children    []*Block
	loop        *Loop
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
	fl := &Flow{nodes: make([]flowNode, f.numBlocks), Reducible: true}
	fl.visit(f.Entry())
	slices.Reverse(fl.Order)
	for i, b := range fl.Order {
		fl.nodes[b.ID].rank = int32(i + 1)
	}
	fl.findDominators()
	fl.number(f.Entry(), 0)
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

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy.
func (fl *Flow) findDominators() {
	// A block with many predecessors, as after a long switch, would climb the same dominators from each.
	climbed, search := make([]int, len(fl.nodes)), 0
	for changed := true; changed; {
		changed = false
		for _, b := range fl.Order[1:] {
			var idom *Block
			search++
			for _, pred := range b.Preds {
				switch {
				case pred != fl.Order[0] && fl.Idom(pred) == nil:
				case idom == nil:
					idom = pred
				default:
					for ; fl.Rank(pred) > fl.Rank(idom) && climbed[pred.ID] != search; pred = fl.Idom(pred) {
						climbed[pred.ID] = search
					}
					if climbed[pred.ID] != search {
						idom = fl.CommonDominator(idom, pred)
					}
				}
			}
			if node := &fl.nodes[b.ID]; node.idom != idom {
				node.idom, changed = idom, true
			}
		}
	}
	for _, b := range fl.Order[1:] {
		parent := &fl.nodes[fl.Idom(b).ID]
		parent.children = append(parent.children, b)
	}
}

func (fl *Flow) number(b *Block, next int32) int32 {
	node := &fl.nodes[b.ID]
	node.enter = next
	next++
	for _, child := range node.children {
		next = fl.number(child, next)
	}
	node.exit = next
	return next
}

func (fl *Flow) findLoops() {
	for _, header := range fl.Order {
		var work []*Block
		for _, pred := range header.Preds {
			if fl.Dominates(header, pred) {
				work = append(work, pred)
			} else if fl.Rank(pred) > fl.Rank(header) {
				fl.Reducible = false
			}
		}
		if work == nil {
			continue
		}
		loop := &Loop{Header: header, Parent: fl.LoopOf(header), flow: fl}
		if loop.Parent != nil {
			loop.Parent.Inner = append(loop.Parent.Inner, loop)
		}
		fl.Loops = append(fl.Loops, loop)
		fl.nodes[header.ID].loop = loop
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if node := &fl.nodes[b.ID]; node.loop != loop && node.rank > 0 {
				node.loop = loop
				work = append(work, b.Preds...)
			}
		}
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
func (fl *Flow) Idom(b *Block) *Block { return fl.nodes[b.ID].idom }

// Children lists the blocks whose immediate dominator is b, in reverse postorder.
func (fl *Flow) Children(b *Block) []*Block { return fl.nodes[b.ID].children }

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
	if b == nil || int(b.ID) >= len(fl.nodes) {
		return nil
	}
	return fl.nodes[b.ID].loop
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
