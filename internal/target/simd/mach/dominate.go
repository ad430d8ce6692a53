package mach

// domNode is a block's place in the dominator tree, which grows with the function.
// Myers's skew-binary jump pointers find any ancestor in logarithmic time.
type domNode struct {
	idom, jump *Block
	depth      int
}

// under is the place of a block whose immediate dominator is idom, or nil for the entry.
func under(idom *Block) domNode {
	if idom == nil {
		return domNode{}
	}
	n := domNode{idom: idom, jump: idom, depth: idom.depth + 1}
	if far := idom.jump; far != nil && far.jump != nil && idom.depth-far.depth == far.depth-far.jump.depth {
		n.jump = far.jump
	}
	return n
}

// ancestor is b's dominator at that depth, or b if it is no deeper.
func (b *Block) ancestor(depth int) *Block {
	for b.depth > depth {
		if b.jump.depth >= depth {
			b = b.jump
		} else {
			b = b.idom
		}
	}
	return b
}

func (b *Block) dominates(other *Block) bool { return other.ancestor(b.depth) == b }

func commonDominator(a, b *Block) *Block {
	a, b = a.ancestor(b.depth), b.ancestor(a.depth)
	for a != b {
		if a.jump != b.jump {
			a, b = a.jump, b.jump
		} else {
			a, b = a.idom, b.idom
		}
	}
	return a
}
