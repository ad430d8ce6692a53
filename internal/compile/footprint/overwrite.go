package footprint

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Overwrite says that every item writes the whole element number
// first + x*steps[0] + y*steps[1] + z*steps[2] of a slice. Those are
// polynomials in the kernel's parameters.
type Overwrite struct {
	first poly.Poly
	steps [3]poly.Poly
}

// Whole reports whether a launch with these parameters writes all n elements, which then need not be sent.
func (o *Overwrite) Whole(params []int64, n int64) bool {
	param := func(v *ir.Value) int64 { return params[v.Imm] }
	written := int64(1)
	for d, step := range o.steps {
		count := params[launch.InputCount+d]
		if count > 1 && step.Value(param) != written {
			return false
		}
		written *= min(count, n/written+1)
	}
	return o.first.Value(param) == 0 && written >= n
}

// findOverwrites looks for slices that the kernel only stores to, and that each item stores a whole element of:
//
//	v1:ptr = index out i imm=8
//	store v1 x cell=f32
//	v2:ptr = offset v1 imm=4
//	store v2 y cell=f32
func (m *finder) findOverwrites() {
	if m.f.Launch == ir.ForGroups {
		return
	}
	flow, polys, written := m.f.Flow(), poly.Table{}, map[*ir.Value][]Field{}
	returns := slices.DeleteFunc(slices.Clone(m.f.Blocks), func(b *ir.Block) bool { return b.Exit != ir.ExitReturn })
	alwaysRuns := func(b *ir.Block) bool {
		return !slices.ContainsFunc(returns, func(end *ir.Block) bool { return !flow.Dominates(b, end) })
	}
	var ids [3]*ir.Value
	for v := range m.f.Values {
		if v.Op == ir.OpGlobalID {
			ids[v.Imm] = v
		}
		if v.Op != ir.OpStore {
			continue
		}
		element, offset := elementOf(v.Args[0])
		if element.Op != ir.OpIndex || element.Args[0].Op != ir.OpParam {
			continue
		}
		i, ok := m.index[m.byOrigin[identity{origin: element.Args[0]}]]
		if !ok {
			continue
		}
		o := &m.Objects[i]
		if o.Read || o.Overwrite != nil || !alwaysRuns(v.Block) {
			continue
		}
		written[element] = merged(append(written[element], Field{Offset: offset, Bytes: v.Access.Cell.Size()}))
		if first := written[element][0]; first.Offset == 0 && first.Bytes == o.Size {
			o.Overwrite = overwriteOf(polys.Of(element.Args[1]), ids)
		}
	}
}

// elementOf strips the constant steps from an address, but for one that indexes a parameter.
func elementOf(p *ir.Value) (element *ir.Value, offset int64) {
	for ; ; p = p.Args[0] {
		switch {
		case p.Op == ir.OpOffset:
			offset += p.Imm
		case p.Op == ir.OpIndex && p.Args[1].IsConst() && p.Args[0].Op != ir.OpParam:
			offset += p.Args[1].Imm * p.Imm
		default:
			return p, offset
		}
	}
}

// overwriteOf is nil unless the index is linear in the item's, and otherwise depends only on parameters.
func overwriteOf(index poly.Poly, ids [3]*ir.Value) *Overwrite {
	first, steps, ok := index.Linear(ids)
	if !ok {
		return nil
	}
	return &Overwrite{first, steps}
}
