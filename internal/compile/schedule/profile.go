package opt

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// profile is what the model knows of a kernel, for one dimension.
type profile struct {
	total, shared   float64 // the cost of an item, and the part that its neighbour has too
	apart           float64 // the part that is in regions
	size            int
	looped          bool
	splitsAtBarrier bool // a region holds a barrier
	loopsOverMemory bool
	gathers         bool // a counted loop loads from where another load says
	// streams are the accesses to consecutive memory by consecutive items.
	streams []stream
	// scattered are the other accesses to global memory that move with the item.
	scattered []*ir.Value
}

type stream struct {
	access, array *ir.Value
	at            poly.Poly // in bytes
	stride        int64
}

func (p *profile) share() float64 { return p.shared / p.total }

func profileOf(f *ir.Func, dim int) (p profile) {
	d, flow := divergenceOf(f, dim), f.Flow()
	p.total, p.size, p.looped = 1, blockCost(f.Blocks...), len(flow.Loops) > 0
	indexes, loaded := newIndexModel(f, dim, d.varies), dependents(f, func(v *ir.Value) bool { return v.Op == ir.OpLoad })
	counted := map[*ir.Block]bool{}
	for _, l := range loopsOf(f) {
		if _, ok := l.counter(poly.Table{}); ok {
			for _, b := range l.Blocks {
				counted[b] = true
			}
		}
	}
	for i, b := range f.Blocks {
		weight := frequency(flow, b)
		apart := slices.ContainsFunc(d.regions, func(r region) bool { return r.first < i && i < r.end })
		for _, v := range b.Values {
			work := weight * float64(cost(v))
			if v.Op == ir.OpCheck || v.Block.Exit == ir.ExitUnreachable {
				work = weight
			}
			switch p.total += work; {
			case apart:
				p.apart += work
			case !d.varies[v.ID] && (v.Op == ir.OpLoad || weight > 1), indexes.neighbourLoadsToo(v):
				p.shared += work
			}
			p.splitsAtBarrier = p.splitsAtBarrier || apart && v.Op == ir.OpBarrier
			p.loopsOverMemory = p.loopsOverMemory || weight > 1 && v.Op.IsMemory()
			p.gathers = p.gathers || counted[b] && v.Op == ir.OpLoad && d.varies[v.ID] && loaded[v.Args[0].ID]
			if v.Access.Role != ir.RolePlain {
				continue
			} else if s, ok := indexes.streamOf(v); ok {
				p.streams = append(p.streams, s)
			} else if v.Op.IsMemory() && v.Access.Space == ir.SpaceGlobal && d.varies[v.Args[0].ID] {
				p.scattered = append(p.scattered, v)
			}
		}
	}
	return p
}

const guessedTrips = 32

// frequency is a guess at how often an item runs a block.
func frequency(flow *ir.Flow, b *ir.Block) float64 {
	return math.Pow(guessedTrips, float64(depthOf(flow.LoopOf(b))))
}

// indexModel sees each address as linear in the item's index. It ignores clamps, and wrapping at an edge.
type indexModel struct {
	polys poly.Table
	ids   []*ir.Value
	loads []*ir.Value
}

func newIndexModel(f *ir.Func, dim int, varies []bool) *indexModel {
	m := &indexModel{polys: poly.Table{}}
	for v := range f.Values {
		switch {
		case isIndex(v, dim):
			m.ids = append(m.ids, v)
		case v.Op == ir.OpLoad && len(m.loads) < 4*maxRemembered:
			m.loads = append(m.loads, v)
		case v.Op.IsRemainder() && varies[v.Args[0].ID] && !varies[v.Args[1].ID]:
			// This is (x+n-1)%n, and neither i%3 nor hash%n.
			if p := m.polys.Of(v.Args[0]); p.Count(func(x *ir.Value) bool { return varies[x.ID] }) == 1 && slopeOf(p, dim).Const == 1 && (!v.Args[1].IsConst() || v.Args[1].Imm >= shortestRow) {
				m.polys[v] = p
			}
		case v.Op == ir.OpMinS || v.Op == ir.OpMaxS:
			if i := slices.IndexFunc(v.Args, func(arg *ir.Value) bool { return varies[arg.ID] }); i >= 0 {
				m.polys[v] = m.polys.Of(v.Args[i])
			}
		}
	}
	return m
}

// address is an access's place in its array, in bytes, and how that moves from item to item.
func (m *indexModel) address(v *ir.Value) (array *ir.Value, at, slope poly.Poly) {
	if !v.Op.IsMemory() || v.Access.Space != ir.SpaceGlobal && v.Access.Space != ir.SpaceLocal {
		return nil, at, slope
	}
	for array = v.Args[0]; array.Op == ir.OpOffset || array.Op == ir.OpIndex; array = array.Args[0] {
		if array.Op == ir.OpOffset {
			at.Const += array.Imm
		} else {
			at = at.Plus(m.polys.Of(array.Args[1]), array.Imm)
		}
	}
	for _, id := range m.ids {
		part, _, _ := at.Split(id)
		slope = slope.Plus(part, 1)
	}
	return array, at, slope
}

// streamOf reports whether consecutive items make the access v to consecutive memory.
func (m *indexModel) streamOf(v *ir.Value) (stream, bool) {
	array, at, slope := m.address(v)
	return stream{v, array, at, slope.Const}, len(slope.Terms) == 0 && 0 < slope.Const && slope.Const <= 4*vectorBytes
}

func (m *indexModel) neighbourLoadsToo(v *ir.Value) bool {
	if v.Op != ir.OpLoad {
		return false
	}
	array, at, slope := m.address(v)
	next := at.Plus(slope, 1)
	return array != nil && slices.ContainsFunc(m.loads, func(w *ir.Value) bool {
		if w == v || baseOf(w.Args[0]) != array {
			return false
		}
		_, other, _ := m.address(w)
		return other.Const == next.Const && other.SameTerms(next)
	})
}
