package schedule

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// model is what the cost model knows of a kernel, for the items that are neighbours in one dimension.
type model struct {
	total, shared float64 // the work of an item, and the part that its neighbour has too
	divergent     float64 // the part in regions where the two may take different paths
	size          int     // of the code

	loops            bool
	loopsOverMemory  bool
	divergentBarrier bool // such a region holds a barrier
	gathers          bool // a counted loop loads from where another load says
	probes           bool // a loop ends by what such a load finds, so neighbours take very different numbers of turns

	streams   []stream
	scattered map[*ir.Value]bool // the other accesses to global memory that move with the item
}

// stream is an access to consecutive memory by consecutive items.
type stream struct {
	access, array *ir.Value
	at            poly.Poly // in bytes
	stride        int64
}

func (m *model) share() float64 { return m.shared / m.total }

// streamsAcross lists the streams that are scattered in another dimension's model, as a transposition's are.
func (m *model) streamsAcross(other *model) (across []stream) {
	for _, s := range m.streams {
		if other.scattered[s.access] {
			across = append(across, s)
		}
	}
	return across
}

// estimate makes the model of f, which it gives a single return.
func estimate(f *ir.Func, dim int) *model {
	edit.SingleReturn(f)
	d, flow := analysis.DivergenceOf(f, dim), f.Flow()
	m := &model{total: 1, size: analysis.BlockCost(f.Blocks...), loops: len(flow.Loops) > 0}
	m.scattered = map[*ir.Value]bool{}
	accesses, loaded := newAccesses(f, dim, d.Varies), analysis.Dependents(f, analysis.Is(ir.OpLoad))
	loops := edit.Loops(f)
	rare := analysis.Rare(f.Flow())
	for _, l := range loops {
		_, counted := l.Counter(poly.Table{})
		gather := func(v *ir.Value) bool {
			return v.Op == ir.OpLoad && d.Varies[v.ID] && loaded[v.Args[0].ID] && !rare[v.Block.ID]
		}
		testsGather := func(v *ir.Value) bool { return v.Op.IsComparison() && slices.ContainsFunc(v.Args, gather) }
		endsByGather := func(exit *ir.Block) bool {
			return testsGather(exit.Args[0]) || slices.ContainsFunc(exit.Args[0].Args, testsGather)
		}
		m.gathers = m.gathers || counted && l.Has(gather)
		m.probes = m.probes || slices.ContainsFunc(l.Exits(), endsByGather)
	}
	for _, b := range f.Blocks {
		if rare[b.ID] {
			continue
		}
		weight := analysis.Frequency(flow, b)
		for _, v := range b.Values {
			work := weight * float64(analysis.Cost(v))
			if v.Op == ir.OpCheck || b.Exit == ir.ExitUnreachable {
				work = weight
			}
			m.total += work
			switch {
			case d.Inside(b):
				m.divergent += work
				m.divergentBarrier = m.divergentBarrier || v.Op == ir.OpBarrier
			case !d.Varies[v.ID] && (v.Op == ir.OpLoad || weight > 1), accesses.neighbourLoadsToo(v):
				m.shared += work
			}
			m.loopsOverMemory = m.loopsOverMemory || weight > 1 && v.Op.IsMemory()
			if s, ok := accesses.streamOf(v); ok {
				m.streams = append(m.streams, s)
			} else if v.Access.Role == ir.RolePlain && v.Access.Space == ir.SpaceGlobal && d.Varies[v.Args[0].ID] {
				m.scattered[v] = true
			}
		}
	}
	return m
}

// accesses sees each address as linear in the item's index, as analysis.TypicalPolys does.
type accesses struct {
	polys poly.Table
	ids   []*ir.Value
	loads []stream // the first few, without their strides
}

func newAccesses(f *ir.Func, dim int, varies []bool) *accesses {
	const maxLoads = 384
	a := &accesses{polys: analysis.TypicalPolys(f, dim, varies)}
	for v := range f.Values {
		if analysis.IsItemIndex(v, dim) {
			a.ids = append(a.ids, v)
		} else if v.Op == ir.OpLoad && len(a.loads) < maxLoads {
			array, at, _ := a.address(v)
			a.loads = append(a.loads, stream{access: v, array: array, at: at})
		}
	}
	return a
}

// address is an access's place in its array, in bytes, and how that moves from item to item.
func (a *accesses) address(v *ir.Value) (array *ir.Value, at, stride poly.Poly) {
	if !v.Op.IsMemory() || v.Access.Space != ir.SpaceGlobal && v.Access.Space != ir.SpaceLocal {
		return nil, at, stride
	}
	array, at = analysis.Decompose(v.Args[0], a.polys)
	for _, id := range a.ids {
		part, _, _ := at.Split(id)
		stride = stride.Plus(part, 1)
	}
	return array, at, stride
}

// streamOf reports whether consecutive items make the access v to consecutive numbers.
func (a *accesses) streamOf(v *ir.Value) (stream, bool) {
	array, at, stride := a.address(v)
	short := len(stride.Terms) == 0 && 0 < stride.Const && stride.Const <= 4*opt.VectorBytes
	return stream{v, array, at, stride.Const}, short && v.Access.Role == ir.RolePlain
}

func (a *accesses) neighbourLoadsToo(v *ir.Value) bool {
	if v.Op != ir.OpLoad {
		return false
	}
	array, at, stride := a.address(v)
	next := at.Plus(stride, 1)
	return array != nil && slices.ContainsFunc(a.loads, func(other stream) bool {
		return other.access != v && other.array == array && other.at.Const == next.Const && other.at.SameTerms(next)
	})
}
