package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/poly"
)

// profile is what the model knows of a kernel, for one dimension.
type profile struct {
	total, shared   float64 // the cost of an item, and the part that its neighbour has too
	apart           float64 // the part that is in regions
	size            int
	looped          bool
	splitsAtBarrier bool // a region holds a barrier
	gathers         bool // a loop loads from where another load says
	// streams are the accesses to consecutive memory by consecutive items.
	streams []stream
}

type stream struct {
	access, array *ir.Value
	at            poly.Poly // in bytes
	stride        int64
}

// The model's thresholds, from measurements on an H200.
const (
	worthSharing  = 0.2  // of an item's cost
	heavyItem     = 100  // the cost from which items gain by forming their constants once
	maxTileCost   = 3600 // of the code for all of a thread's items
	fewestThreads = 64   // in a group of ForGroups
)

// tiler hands out items per thread, while that leaves enough threads and not too much code.
type tiler struct {
	*lowering
	profiles [3]profile
	second   int // the other dimension that has most to share, or 0
	room     int
}

func (t *tiler) take(dim, want int) {
	for ; t.Shape.Long[dim] && t.PerThread[dim] < want && t.room >= 2; t.room /= 2 {
		t.PerThread[dim] *= 2
	}
}

func (p *profile) share() float64 { return p.shared / p.total }

// chooseTile sets the items per thread and the group's size.
func (l *lowering) chooseTile() {
	f := l.f.Clone()
	singleReturn(f)
	t := &tiler{lowering: l}
	x := &t.profiles[0]
	if *x = profileOf(f, 0); l.Dims == 1 && x.looped {
		t.sizeGroupForLoops()
	}
	for v := range f.Values {
		if l.Shape.Crowd < 2 || v.Op == ir.OpAlloca || v.Op.Effect() == ir.Syncs && !isRelaxedUpdate(v) && v.Op != ir.OpBarrier {
			return
		}
	}
	best := worthSharing
	for d := 1; d < 3; d++ {
		if l.Shape.Long[d] {
			if t.profiles[d] = profileOf(f, d); t.profiles[d].share() > best && !t.profiles[d].splitsAtBarrier {
				t.second, best = d, t.profiles[d].share()
			}
		}
	}
	if t.room = 32; l.Shape.Crowd == 2 {
		t.room = map[bool]int{false: 4, true: 16}[x.looped]
	}
	t.room = min(t.room, int(maxTileCost/(1+float64(x.size)*(1-max(best, x.share())))))
	if l.Dims == 0 {
		t.tileGroup()
	} else {
		t.tileRange()
	}
}

func (t *tiler) sizeGroupForLoops() {
	switch group := &t.f.Kernel.GroupSize; {
	case t.Shape.Crowd <= 1: // few, long threads must spread evenly over the device
		group[0] = min(group[0], 64<<t.Shape.Crowd)
	case t.profiles[0].gathers: // neighbours tend to gather from the same place, so let more of them share a cache
		group[0] = min(512, t.Target.MaxGroupSize, t.Target.MaxGroupDims[0])
	}
}

func (t *tiler) tileRange() {
	x, widest := &t.profiles[0], int64(0)
	for _, s := range x.streams {
		widest = max(widest, s.stride)
	}
	switch {
	case x.looped && x.share() >= worthSharing:
		t.take(0, 4)
	case x.looped || widest == 0 || x.apart >= 0.9*x.total:
	case widest <= 8 && x.total-x.apart > heavyItem:
		t.take(0, max(4, int(vectorBytes/widest)))
	default:
		t.take(0, int(vectorBytes/widest))
	}
	t.finishTile()
	if group := &t.f.Kernel.GroupSize; t.PerThread[0]*t.PerThread[1] >= 16 && t.second == 1 && !t.spread && group[0] == 32 {
		group[0] = 16 // a squarer tile shares more through the cache
	}
}

// tileGroup runs a group of ForGroups with fewer threads than it has items.
// That pays only where items load the same things, as in a tiled matmul.
func (t *tiler) tileGroup() {
	x, group := &t.profiles[0], &t.f.Kernel.GroupSize
	if x.apart > worthSharing*x.total || t.second == 0 {
		return
	}
	t.room = min(t.room, group[0]*group[1]*group[2]/fewestThreads)
	if x.share() >= worthSharing && !x.splitsAtBarrier {
		t.take(0, 4)
	}
	t.finishTile()
	for d, count := range t.PerThread {
		group[d] /= count
	}
}

func (t *tiler) finishTile() {
	t.spread = t.PerThread[0] > 1 && !t.streamsAlign(t.profiles[0].streams)
	if t.second > 0 {
		t.take(t.second, 4)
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
			p.splitsAtBarrier = p.splitsAtBarrier || apart && v.Op == ir.OpBarrier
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
		case isIndex(v, dim):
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
