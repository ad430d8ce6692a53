package opt

import "github.com/sickle/sickle/internal/ir"

// copier duplicates blocks, and then mends the uses that either copy can reach.
type copier struct {
	f      *ir.Func
	copies map[*ir.Value][]*ir.Value // by original
}

func newCopier(f *ir.Func) *copier { return &copier{f, map[*ir.Value][]*ir.Value{}} }

// mapping takes originals to one set of copies.
type mapping struct {
	values map[*ir.Value]*ir.Value
	blocks map[*ir.Block]*ir.Block
}

func (m mapping) value(v *ir.Value) *ir.Value {
	if w := m.values[v]; w != nil {
		return w
	}
	return v
}

// divert makes the edge from pred to blocks[0] enter a new copy of blocks,
// which are in reverse postorder and have no other way in. The copy's edges to
// blocks[0] and to other blocks go to the originals.
func (c *copier) divert(pred *ir.Block, blocks []*ir.Block) mapping {
	head := blocks[0]
	m := mapping{map[*ir.Value]*ir.Value{}, map[*ir.Block]*ir.Block{}}
	for _, b := range blocks {
		m.blocks[b] = c.f.NewBlock()
		for _, v := range b.Values {
			m.values[v] = m.blocks[b].Append(c.f.CloneValue(v))
			c.copies[v] = append(c.copies[v], m.values[v])
		}
	}
	for _, b := range blocks {
		for _, v := range m.blocks[b].Values {
			if b == head && v.Op == ir.OpPhi {
				v.Args = []*ir.Value{v.Args[head.PredIndex(pred)]}
				continue
			}
			for i, arg := range v.Args {
				v.Args[i] = m.value(arg)
			}
		}
	}
	for _, b := range blocks {
		c.copyEdges(b, head, m)
	}
	head.RemovePred(pred)
	for i, succ := range pred.Succs {
		if succ == head {
			pred.Succs[i], m.blocks[head].Preds = m.blocks[head], []*ir.Block{pred}
		}
	}
	return m
}

func (c *copier) copyEdges(b, head *ir.Block, m mapping) {
	twin := m.blocks[b]
	twin.Exit = b.Exit
	for _, arg := range b.Args {
		twin.Args = append(twin.Args, m.value(arg))
	}
	if b != head {
		for _, pred := range b.Preds {
			twin.Preds = append(twin.Preds, m.blocks[pred])
		}
	}
	for _, succ := range b.Succs {
		if inside := m.blocks[succ]; inside != nil && succ != head {
			twin.Succs = append(twin.Succs, inside)
			continue
		}
		twin.Succs = append(twin.Succs, succ)
		for _, phi := range succ.Phis() {
			phi.Args = append(phi.Args, m.value(phi.Args[succ.PredIndex(b)]))
		}
		succ.Preds = append(succ.Preds, twin)
	}
}

// mend makes each use of a copied value take the copy that reaches it.
func (c *copier) mend() {
	c.f.Order()
	var phis []*ir.Value
	variables := map[*ir.Value]*variable{}
	variableOf := func(v *ir.Value) *variable {
		x := variables[v]
		if x == nil {
			x = newVariable(v.Type, &phis)
			x.end[v.Block], variables[v] = v, x
			for _, twin := range c.copies[v] {
				x.end[twin.Block] = twin
			}
		}
		return x
	}
	mendUses := func(b *ir.Block, args []*ir.Value) {
		for i, arg := range args {
			if arg.Block != b && c.copies[arg] != nil {
				args[i] = variableOf(arg).atStart(b)
			}
		}
	}
	for _, b := range c.f.Blocks {
		for _, v := range b.Values {
			if v.Op != ir.OpPhi {
				mendUses(b, v.Args)
				continue
			}
			for i, pred := range b.Preds {
				mendUses(pred, v.Args[i:i+1])
			}
		}
		mendUses(b, b.Args)
	}
	placePhis(phis)
	c.f.Sweep()
}
