package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// CopyForwards fixes the direction of a copy whose two sides cannot overlap. It is then a plain loop,
// whose turns can be merged or shared.
//
//	for i := range n { j = select backward (n-1-i) i; dst[j] = src[j] }    =>    j = select false (n-1-i) i
func CopyForwards(u *pass.Unit) {
	chooses := func(v *ir.Value) bool { return v.Op == ir.OpSelect && v.Args[2].Op == ir.OpPhi }
	if !slices.ContainsFunc(slices.Collect(u.Func.Values), chooses) {
		return
	}
	for _, l := range edit.Loops(u.Func) {
		for v := range l.Values {
			if len(l.Inner) == 0 && chooses(v) && countsEitherWay(l, v) && onlyCopies(u, l, v) {
				v.Args[0] = u.Func.Bool(false)
			}
		}
	}
}

// countsEitherWay reports whether a select takes each number below the loop's limit once, whatever its condition.
func countsEitherWay(l analysis.Loop, index *ir.Value) bool {
	polys := poly.Table{}
	c, ok := l.Counter(polys)
	if !ok || c.Phi != index.Args[2] || len(l.Header.Phis()) > 1 || len(l.Exits()) > 1 || l.Defines(index.Args[0]) {
		return false
	}
	gap := polys.Of(c.Limit).Plus(polys.Of(index.Args[1]), -1).Plus(polys.Of(c.Phi), -1)
	fromZero := l.Initial(c.Phi).Is(0) && c.Step == 1 && c.Op == ir.OpLtS && !c.Reversed
	afterTest := c.Exit == l.Header && c.Ahead == 0 && index.Block != l.Header // or else it is also computed for the limit
	return fromZero && afterTest && len(gap.Terms) == 0 && gap.Const == 1
}

// onlyCopies reports whether each turn only moves the element at index from some arrays to another.
func onlyCopies(u *pass.Unit, l analysis.Loop, index *ir.Value) bool {
	var loads, stores []*ir.Value
	var target *ir.Value
	for v := range l.Values {
		if v.Op.Effect() == ir.Pure || v.Op == ir.OpPhi && v.Block == l.Header {
			continue
		} else if !isPlainAccess(v) || v.Block == l.Header || !l.OnEveryTrip(v.Block) {
			return false
		}
		element, offset := analysis.ConstantAddress(v.Args[0])
		inElement := element.Op == ir.OpIndex && 0 <= offset && offset+analysis.AccessBytes(v) <= element.Imm
		switch {
		case !inElement || element.Args[1] != index || l.Defines(element.Args[0]):
			return false
		case v.Op == ir.OpLoad:
			loads = append(loads, v)
		case !slices.Contains(loads, v.Args[1]) || target != nil && target != element:
			return false
		default:
			stores, target = append(stores, v), element
		}
	}
	overlaps := func(load *ir.Value) bool {
		return slices.ContainsFunc(stores, func(store *ir.Value) bool {
			return analysis.Base(load.Args[0]) == analysis.Base(target) || u.Conflict(load, store)
		})
	}
	return stores != nil && !slices.ContainsFunc(loads, overlaps)
}
