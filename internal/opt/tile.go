package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/poly"
)

// profile is what the model knows of a kernel, for one dimension.
type profile struct {
	total, shared float64 // the cost of an item, and the part that its neighbour has too
	apart         float64 // the part that is in regions
	size          int
	looped        bool
	gathers       bool // a loop loads from where another load says
	// streams are the accesses to consecutive memory by consecutive items.
	streams []stream
}

type stream struct {
	access, array *ir.Value
	at            poly.Poly // in bytes
	stride        int64
}

// chooseTile sets the items per thread and the group's size.
func (l *lowering) chooseTile() {
	const (
		worthSharing = 0.2
		heavy        = 100
		maxSize      = 2400
	)
	f := l.f.Clone()
	singleReturn(f)
	x := profileOf(f, 0)
	switch group := &l.f.Kernel.GroupSize; {
	case !x.looped || l.Dims > 1:
	case l.Shape.Crowd <= 1: // few, long threads must spread evenly over the device
		group[0] = min(group[0], 64<<l.Shape.Crowd)
	case x.gathers: // neighbours tend to gather from the same place, so let more of them share a cache
		group[0] = min(512, l.Target.MaxGroupSize, l.Target.MaxGroupDims[0])
	}
	for v := range f.Values {
		if v.Op == ir.OpAlloca || v.Op.Effect() == ir.Syncs && !isRelaxedUpdate(v) {
			return
		}
	}
	room := [...]int{1, 1, 4, 32}[l.Shape.Crowd] // items per thread that leave enough threads
	if x.looped {
		room = [...]int{1, 1, 16, 32}[l.Shape.Crowd]
	}
	best, bestShare := 0, worthSharing
	for d := 1; d < l.Dims; d++ {
		if p := profileOf(f, d); l.Shape.Long[d] && p.shared > bestShare*p.total {
			best, bestShare = d, p.shared/p.total
		}
	}
	room = min(room, maxSize/max(1, int(float64(x.size)*(1-max(bestShare, x.shared/x.total)))))
	take := func(dim, want int) {
		for ; l.Shape.Long[dim] && l.PerThread[dim] < want && room >= 2; room /= 2 {
			l.PerThread[dim] *= 2
		}
	}
	widest := int64(0)
	for _, s := range x.streams {
		widest = max(widest, s.stride)
	}
	switch {
	case x.looped && x.shared >= worthSharing*x.total:
		take(0, 4)
	case !x.looped && widest > 0 && widest <= 8 && x.total-x.apart > heavy: // items share the work of forming constants
		take(0, max(4, int(vectorBytes/widest)))
	case !x.looped && widest > 0 && x.apart < 0.9*x.total:
		take(0, int(vectorBytes/widest))
	}
	l.spread = l.PerThread[0] > 1 && !l.streamsAlign(x.streams)
	if best > 0 {
		take(best, 4)
	}
	if group := &l.f.Kernel.GroupSize; l.PerThread[0]*l.PerThread[1] >= 16 && !l.spread && group[0] == 32 {
		group[0] = 16 // a squarer tile shares more through the cache
	}
}

// streamsAlign reports whether most of the streams could use wide accesses, if a thread's items were adjacent.
func (l *lowering) streamsAlign(streams []stream) bool {
	aligned := 0
	for _, s := range streams {
		bytes := min(vectorBytes, (s.stride&-s.stride)*int64(l.PerThread[0]))
		misaligned := func(t poly.Term) bool {
			return !slices.ContainsFunc(t.Factors(), func(v *ir.Value) bool { return l.multiple(v, bytes/min(bytes, t.Coef&-t.Coef)) })
		}
		if !s.access.Op.IsAtomic() && !slices.ContainsFunc(s.at.Terms, misaligned) && l.multiple(s.array, bytes) {
			aligned++
		}
	}
	return 2*aligned > len(streams)
}

func profileOf(f *ir.Func, dim int) (p profile) {
	const trips = 32 // a guess
	d, flow := divergenceOf(f, dim), f.Flow()
	p.total, p.size, p.looped = 1, blockCost(f.Blocks...), len(flow.Loops) > 0
	indexes, loaded := newIndexModel(f, dim, d.varies), dependents(f, func(v *ir.Value) bool { return v.Op == ir.OpLoad })
	for i, b := range f.Blocks {
		weight := 1.0
		for range depthOf(flow.LoopOf(b)) {
			weight *= trips
		}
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
			p.gathers = p.gathers || weight > 1 && v.Op == ir.OpLoad && d.varies[v.ID] && loaded[v.Args[0].ID]
			if array, at, slope := indexes.address(v); len(slope.Terms) == 0 && 0 < slope.Const && slope.Const <= 4*vectorBytes {
				p.streams = append(p.streams, stream{v, array, at, slope.Const})
			}
		}
	}
	return p
}

// indexModel sees each address as linear in the item's index, and ignores clamps.
type indexModel struct {
	polys poly.Table
	ids   []*ir.Value
	loads []*ir.Value
}

func newIndexModel(f *ir.Func, dim int, varies []bool) *indexModel {
	m := &indexModel{polys: poly.Table{}}
	for v := range f.Values {
		switch {
		case v.Op == ir.OpGlobalID && int(v.Imm) == dim:
			m.ids = append(m.ids, v)
		case v.Op == ir.OpLoad && len(m.loads) < 4*maxRemembered:
			m.loads = append(m.loads, v)
		case v.Op == ir.OpMinS || v.Op == ir.OpMaxS:
			if i := slices.IndexFunc(v.Args, func(arg *ir.Value) bool { return varies[arg.ID] }); i >= 0 {
				m.polys[v] = m.polys.Of(v.Args[i])
			}
		}
	}
	return m
}

// address is a global access's place in its array, in bytes, and how that moves from item to item.
func (m *indexModel) address(v *ir.Value) (array *ir.Value, at, slope poly.Poly) {
	if !v.Op.IsMemory() || v.Access.Space != ir.SpaceGlobal {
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
