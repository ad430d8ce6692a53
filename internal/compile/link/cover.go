package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Cover says that every item writes the whole element number
// first + x*steps[0] + y*steps[1] + z*steps[2] of a slice. Those are
// polynomials in the kernel's parameters.
type Cover struct {
	first poly.Poly
	steps [3]poly.Poly
}

// Whole reports whether a launch with these parameters writes all n elements.
func (c *Cover) Whole(params []int64, n int64) bool {
	param := func(v *ir.Value) int64 { return params[v.Imm] }
	written := int64(1)
	for d, step := range c.steps {
		count := params[opt.InputCount+d]
		if count > 1 && step.Value(param) != written {
			return false
		}
		written *= min(count, n/written+1)
	}
	return c.first.Value(param) == 0 && written >= n
}

// findCovers looks for slices that the kernel only stores to, and that each item stores an element of.
func (m *memory) findCovers() {
	if m.Kind == ir.ForGroups {
		return
	}
	flow, polys, written := m.f.Flow(), poly.Table{}, map[*ir.Value][]Field{}
	alwaysRuns := func(b *ir.Block) bool {
		return !slices.ContainsFunc(m.f.Blocks, func(end *ir.Block) bool { return end.Exit == ir.ExitReturn && !flow.Dominates(b, end) })
	}
	var ids [3]*ir.Value
	for v := range m.f.Values {
		if v.Op == ir.OpGlobalID {
			ids[v.Imm] = v
		}
		if v.Op != ir.OpStore {
			continue
		}
		element, offset := v.Args[0], int64(0)
		for element.Op == ir.OpOffset || element.Op == ir.OpIndex && element.Args[1].IsConst() && element.Args[0].Op != ir.OpParam {
			if element.Op == ir.OpIndex {
				offset += (element.Args[1].Imm - 1) * element.Imm
			}
			element, offset = element.Args[0], offset+element.Imm
		}
		if element.Op != ir.OpIndex || element.Args[0].Op != ir.OpParam {
			continue
		}
		i, ok := m.index[m.byOrigin[identity{origin: element.Args[0]}]]
		if !ok || m.Objects[i].Read || m.Objects[i].Cover != nil || !alwaysRuns(v.Block) {
			continue
		}
		written[element] = merged(append(written[element], Field{offset, v.Access.Cell.Size()}))
		if written[element][0] == (Field{0, m.Objects[i].Size}) {
			m.Objects[i].Cover = coverOf(polys.Of(element.Args[1]), ids)
		}
	}
}

func coverOf(index poly.Poly, ids [3]*ir.Value) *Cover {
	c, ok := &Cover{first: index}, true
	for d, id := range ids {
		if id != nil && ok {
			c.steps[d], c.first, ok = c.first.Split(id)
		}
	}
	for _, p := range append(c.steps[:], c.first) {
		ok = ok && p.Count(func(v *ir.Value) bool { return v.Op != ir.OpParam }) == 0
	}
	if !ok {
		return nil
	}
	return c
}
