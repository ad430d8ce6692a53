package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// addBorderPhis routes each value through a phi on the edges that leave a loop around it,
// which is loop-closed SSA form, and on those into cold code. Lanes leave a loop in different
// turns, so a counter that is uniform inside it varies afterwards, and needs a name of its own:
//
//	bloop:  vn = add vi 1                bloop:  vn = add vi 1
//	        branch vc bloop bdone                branch vc bloop bdone
//	bdone:  store vp vn          becomes bdone:  vlast = phi vn
//	                                             store vp vlast
func addBorderPhis(f *ir.Func) {
	c, firstNew := &closer{flow: f.Flow(), warm: warmBlocks(f)}, f.NumValues()
	c.variables, c.borderPhis = map[*ir.Value]*edit.Variable{}, map[*ir.Value]bool{}
	c.findFrontiers(f)
	type use struct {
		operand **ir.Value
		block   *ir.Block
	}
	var uses []use // listed first, since lookups add phis
	for operand, b := range edit.Uses(f) {
		if v := *operand; v.Block != nil && c.crosses(v, v.Block, b) {
			uses = append(uses, use{operand, b})
		}
	}
	for _, u := range uses {
		*u.operand = c.variable(*u.operand).AtEnd(u.block)
	}
	c.ssa.Finish(f)
	edit.RemoveTrivialPhis(f, func(phi *ir.Value) bool { return int(phi.ID) >= firstNew && !c.borderPhis[phi] })
}

// closer is the state of addBorderPhis.
type closer struct {
	flow       *ir.Flow
	warm       []bool
	frontiers  map[*ir.Loop][]*ir.Block // the blocks outside each loop whose immediate dominators are inside
	ssa        edit.SSA
	variables  map[*ir.Value]*edit.Variable
	borderPhis map[*ir.Value]bool
}

func (c *closer) findFrontiers(f *ir.Func) {
	c.frontiers = map[*ir.Loop][]*ir.Block{}
	for _, b := range f.Blocks {
		for loop := c.flow.LoopOf(c.flow.Idom(b)); loop != nil && !loop.Contains(b); loop = loop.Parent {
			c.frontiers[loop] = append(c.frontiers[loop], b)
		}
	}
}

// crosses reports whether to is beyond a border that surrounds both v and from.
func (c *closer) crosses(v *ir.Value, from, to *ir.Block) bool {
	loop := c.flow.LoopOf(v.Block)
	for loop != nil && !loop.Contains(from) {
		loop = loop.Parent
	}
	entersCold := c.warm[from.ID] && !c.warm[to.ID]
	return entersCold || loop != nil && !loop.Contains(to)
}

// variable gives v under the name that it has in each block.
func (c *closer) variable(v *ir.Value) *edit.Variable {
	if c.variables[v] != nil {
		return c.variables[v]
	}
	x := c.ssa.Variable(v.Type)
	c.variables[v] = x
	x.Define = func(b *ir.Block) *ir.Value {
		switch {
		case !c.crosses(v, v.Block, b):
			return v
		case c.warm[b.ID] && c.afterLoops(v, b) != b: // nothing between the two can matter
			return x.AtEnd(c.afterLoops(v, b))
		case !slices.ContainsFunc(b.Preds, func(pred *ir.Block) bool { return c.crosses(v, pred, b) }):
			return nil
		}
		phi := b.NewPhi(v.Type)
		x.End[b], c.borderPhis[phi] = phi, true
		for _, pred := range b.Preds {
			phi.Args = append(phi.Args, x.AtEnd(pred))
		}
		return phi
	}
	return x
}

// afterLoops is the first of b's dominators that has left all the loops around v that b has.
func (c *closer) afterLoops(v *ir.Value, b *ir.Block) *ir.Block {
	loop := c.flow.LoopOf(v.Block)
	for loop.Parent != nil && !loop.Parent.Contains(b) {
		loop = loop.Parent
	}
	frontier := c.frontiers[loop]
	return frontier[slices.IndexFunc(frontier, func(top *ir.Block) bool { return c.flow.Dominates(top, b) })]
}
