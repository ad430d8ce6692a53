package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// region is a copy of the kernel's blocks from its start or a barrier up to the next barriers.
type region struct {
	*grid
	vector
	start, first *ir.Block // the kernel's block, and the new one before its copy
	done         *ir.Block
	assumed      map[*ir.Value]*ir.Value
	copies       map[blockCopy]*ir.Block
	blocks       []*ir.Block
	origins      map[*ir.Block]*ir.Block
	values       map[valueIn]*ir.Value // the copies
	variables    map[*ir.Value]*edit.Variable
	places       map[*ir.Value]*ir.Value // the addresses of offsets in frames, in the current block
}

// valueIn names a value of the kernel in one copy of its block.
type valueIn struct {
	value *ir.Value
	block *ir.Block
}

// blockCopy names a copy of a block. A region that starts inside loops has the
// rest of their first turn apart from later turns, so that each loop keeps one
// way in. restarted is the outermost such loop that has begun a later turn.
type blockCopy struct {
	block     *ir.Block
	restarted *ir.Loop
}

// copyRegion continues the current block with a region, which goes on to done.
// The values in assumed are replaced.
func (g *grid) copyRegion(start *ir.Block, at vector, assumed map[*ir.Value]*ir.Value, done *ir.Block) {
	r := &region{grid: g, vector: at, start: start, first: g.Block, done: done, assumed: assumed,
		copies: map[blockCopy]*ir.Block{}, origins: map[*ir.Block]*ir.Block{},
		values: map[valueIn]*ir.Value{}, variables: map[*ir.Value]*edit.Variable{},
		places: map[*ir.Value]*ir.Value{}}
	r.first.Jump(r.copyBlock(blockCopy{block: start}))
	for _, b := range r.blocks {
		r.connect(b)
	}
	for _, b := range r.blocks {
		r.placeAccesses(b)
		r.finish(b)
	}
	g.regions = append(g.regions, r)
}

// copyBlock copies a block and those after it. Operands are still the kernel's.
func (r *region) copyBlock(key blockCopy) *ir.Block {
	if b := r.copies[key]; b != nil {
		return b
	}
	origin, b := key.block, r.newBlock()
	r.copies[key], r.origins[b], r.blocks = b, origin, append(r.blocks, b)
	for _, v := range origin.Values {
		if !isBarrier(v) && r.known(v) == nil {
			r.values[r.key(v, b)] = edit.CopyValue(b, v)
		}
	}
	if r.barrierAfter(origin) > 0 {
		return b
	}
	b.Exit, b.Args = origin.Exit, slices.Clone(origin.Args)
	for _, succ := range origin.Succs {
		restarted := key.restarted
		if restarted != nil && !restarted.Contains(succ) {
			restarted = nil
		}
		loop := r.plan.Flow.LoopOf(succ)
		restarts := loop != nil && loop.Header == succ && loop.Contains(r.start)
		if restarts && restarted == nil {
			restarted = loop
		}
		next := r.copyBlock(blockCopy{succ, restarted})
		b.Succs, next.Preds = append(b.Succs, next), append(next.Preds, b)
	}
	return b
}

// key ignores the block in the kernel's first region, where every value has one copy.
func (r *region) key(v *ir.Value, b *ir.Block) valueIn {
	if r.start == r.kernel.Entry() {
		b = nil
	}
	return valueIn{v, b}
}

// known is the value that stands for v throughout the region, or nil.
func (r *region) known(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpConst:
		return r.Const(v.Type, v.Imm)
	case ir.OpParam:
		return r.params[v.Imm]
	case ir.OpGroupID:
		return r.group[v.Imm]
	case ir.OpLocalID:
		if v.Imm == 0 {
			return r.x
		}
		return r.id[v.Imm]
	}
	return r.assumed[v]
}

// connect gives a copied block the region's own operands.
func (r *region) connect(b *ir.Block) {
	origin := r.origins[b]
	for _, v := range origin.Values {
		if isBarrier(v) || r.known(v) != nil {
			continue
		}
		c := r.values[r.key(v, b)]
		c.Args = c.Args[:0]
		if v.Op == ir.OpPhi {
			for _, pred := range b.Preds {
				c.Args = append(c.Args, r.find(v.Args[origin.PredIndex(r.origins[pred])], pred))
			}
		} else {
			for _, arg := range v.Args {
				c.Args = append(c.Args, r.find(arg, b))
			}
		}
	}
	for i, arg := range b.Args {
		b.Args[i] = r.find(arg, b)
	}
}

// find returns the kernel's value v as it is at the end of b.
func (r *region) find(v *ir.Value, b *ir.Block) *ir.Value {
	if known := r.known(v); known != nil {
		return known
	}
	if own := r.values[r.key(v, b)]; own != nil {
		return own
	}
	if r.variables[v] == nil {
		r.variables[v] = r.ssa.Variable(v.Type)
		r.variables[v].Define = func(b *ir.Block) *ir.Value {
			if b == r.first {
				return r.restore(v)
			}
			return r.values[valueIn{v, b}]
		}
	}
	return r.variables[v].AtEnd(b)
}

// finish ends a block at which items leave the region.
func (r *region) finish(b *ir.Block) {
	origin := r.origins[b]
	r.Block = b
	if barrier := r.barrierAfter(origin); barrier > 0 || origin.Exit == ir.ExitReturn {
		r.arrive(barrier)
		b.Jump(r.done)
	} else if len(b.Succs) == 0 {
		r.stop(Aborted)
	}
}
