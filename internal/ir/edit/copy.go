package edit

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Mapping takes values and blocks to their copies. What it lacks stands for itself.
type Mapping struct {
	Values map[*ir.Value]*ir.Value
	Blocks map[*ir.Block]*ir.Block
}

// NewMapping returns an empty mapping.
func NewMapping() Mapping { return Mapping{map[*ir.Value]*ir.Value{}, map[*ir.Block]*ir.Block{}} }

// Value is the copy of v, or v.
func (m Mapping) Value(v *ir.Value) *ir.Value { return cmp.Or(m.Values[v], v) }

// Remap replaces each operand by its copy.
func (m Mapping) Remap(args []*ir.Value) {
	for i, arg := range args {
		args[i] = m.Value(arg)
	}
}

// CopyBlocks adds a copy of each block to f, and fills it by calling copyValue
// for each value. Edges between the blocks join their copies. Operands and other
// edges still name the originals, which do not list those edges.
func (m Mapping) CopyBlocks(f *ir.Func, blocks []*ir.Block, copyValue func(to *ir.Block, v *ir.Value) *ir.Value) {
	for _, b := range blocks {
		twin := f.NewBlock()
		twin.Exit, twin.Args, m.Blocks[b] = b.Exit, slices.Clone(b.Args), twin
		for _, v := range b.Values {
			m.Values[v] = copyValue(twin, v)
		}
	}
	for _, b := range blocks {
		twin := m.Blocks[b]
		for _, succ := range b.Succs {
			twin.Succs = append(twin.Succs, cmp.Or(m.Blocks[succ], succ))
		}
		for _, pred := range b.Preds {
			twin.Preds = append(twin.Preds, cmp.Or(m.Blocks[pred], pred))
		}
	}
}

// CopyValue appends a value like v, with the same operands, to a block.
func CopyValue(to *ir.Block, v *ir.Value) *ir.Value { return to.Append(to.Func.CloneValue(v)) }

// Duplicator copies parts of a function for some of the paths through them, as
// peeling, unrolling and jump threading do. The zero value is ready to use.
type Duplicator struct {
	copies map[*ir.Value][]*ir.Value // by original
}

// Divert makes the edge from pred to blocks[0] enter a new copy of blocks,
// which are in reverse postorder and have no other way in. The copy's edges to
// blocks[0] and to other blocks go to the originals.
func (d *Duplicator) Divert(pred *ir.Block, blocks []*ir.Block) Mapping {
	head, m := blocks[0], NewMapping()
	m.CopyBlocks(head.Func, blocks, CopyValue)
	if d.copies == nil {
		d.copies = map[*ir.Value][]*ir.Value{}
	}
	for _, b := range blocks {
		for _, v := range b.Values {
			twin := m.Values[v]
			d.copies[v] = append(d.copies[v], twin)
			if b == head && v.Op == ir.OpPhi {
				twin.Args = []*ir.Value{v.Args[head.PredIndex(pred)]}
			} else {
				m.Remap(twin.Args)
			}
		}
	}
	for _, b := range blocks {
		twin := m.Blocks[b]
		m.Remap(twin.Args)
		for i, succ := range b.Succs {
			if m.Blocks[succ] != nil && succ != head {
				continue
			}
			for _, phi := range succ.Phis() {
				phi.Args = append(phi.Args, m.Value(phi.Args[succ.PredIndex(b)]))
			}
			twin.Succs[i], succ.Preds = succ, append(succ.Preds, twin)
		}
	}
	m.Blocks[head].Preds = nil
	Redirect(pred, head, m.Blocks[head])
	return m
}

// Repair restores SSA form after the last Divert: each use of a copied value takes the copy that reaches it.
func (d *Duplicator) Repair(f *ir.Func) {
	f.Order()
	if d.copies == nil {
		return
	}
	var ssa SSA
	flow, variables, lastRank := f.Flow(), map[*ir.Value]*Variable{}, map[*ir.Value]int{}
	dominators := analysis.DominatorsOf(f, flow)
	for operand, b := range Uses(f) {
		v := *operand
		if v.Block == b || d.copies[v] == nil {
			continue
		}
		if variables[v] == nil {
			variables[v] = ssa.Variable(v.Type)
			for _, def := range append(d.copies[v], v) {
				variables[v].End[def.Block], lastRank[v] = def, max(lastRank[v], flow.Rank(def.Block))
			}
		}
		// No copy lies between b and a dominator that comes after them all, however far away b is.
		from := dominators.Highest(b, func(above *ir.Block) bool { return flow.Rank(above) > lastRank[v] })
		*operand = variables[v].AtStart(from)
	}
	ssa.Finish(f)
}
