package analysis

import "github.com/sickle/sickle/internal/ir"

// Dominators searches the dominator tree upwards in logarithmic time, by skew-binary jump pointers.
type Dominators struct {
	flow  *ir.Flow
	jump  []*ir.Block // a dominator some way up
	depth []int
}

// DominatorsOf indexes a function's flow.
func DominatorsOf(f *ir.Func, flow *ir.Flow) *Dominators {
	d := &Dominators{flow, make([]*ir.Block, f.NumBlocks()), make([]int, f.NumBlocks())}
	d.jump[f.Entry().ID] = f.Entry()
	for _, b := range flow.Order[1:] {
		parent := flow.Idom(b)
		once := d.jump[parent.ID]
		twice := d.jump[once.ID]
		d.jump[b.ID], d.depth[b.ID] = parent, d.depth[parent.ID]+1
		if d.depth[parent.ID]-d.depth[once.ID] == d.depth[once.ID]-d.depth[twice.ID] {
			d.jump[b.ID] = twice
		}
	}
	return d
}

// Highest is the last of b's dominators, going up, that passes the test, or b
// if none above it does. All above one that fails must fail too.
func (d *Dominators) Highest(b *ir.Block, test func(*ir.Block) bool) *ir.Block {
	for parent := d.flow.Idom(b); parent != nil && test(parent); parent = d.flow.Idom(b) {
		if b = d.jump[b.ID]; !test(b) {
			b = parent
		}
	}
	return b
}

// Common is the nearest block that dominates both.
func (d *Dominators) Common(a, b *ir.Block) *ir.Block {
	if d.flow.Dominates(a, b) {
		return a
	}
	return d.flow.Idom(d.Highest(a, func(above *ir.Block) bool { return !d.flow.Dominates(above, b) }))
}
