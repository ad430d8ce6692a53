package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/poly"
)

// coarsen gives each thread of a large For launch several items, where that
// makes memory accesses wider or lets the items share work.
func (l *lowering) coarsen() {
	f := l.f
	if l.Target.Lanes {
		l.shareRows()
	}
	if l.Dims == 0 || !l.Target.VectorAccess {
		return
	}
	l.chooseTile()
	if l.PerThread == [3]int{1, 1, 1} {
		return
	}
	single, several := f.Clone(), f.Clone()
	for d, count := range slices.Backward(l.PerThread[:]) {
		if count > 1 {
			jam(several, d, count, l.itemStep(d))
			Simplify(several)
		}
	}
	f.Blocks = nil
	b := &ir.Builder{Block: f.NewBlock(), Pos: f.Pos}
	whole, even := f.Bool(true), true
	for d, count := range l.PerThread {
		if count > 1 {
			whole = b.Op(ir.OpAnd, whole, l.inRange(b, d, l.item(b, d, b.Const(ir.I32, int64(count-1)))))
			even = even && l.Multiple(InputCount+d, int64(count)*l.itemStep(d))
		}
	}
	fast, edge := f.NewBlock(), f.NewBlock()
	b.Block.Branch(whole, fast, edge)
	b.Block = fast
	Inline(b, several, f.Params)
	b.Block.Return()
	if b.Block = edge; !even {
		l.oneByOne(b, single)
	}
	b.Block.Return()
	Simplify(f)
	l.decideChoices()
}

// itemStep is the distance between a thread's items.
func (l *lowering) itemStep(dim int) int64 {
	if dim == 0 && l.spread {
		return int64(l.f.Kernel.GroupSize[0])
	}
	return 1
}

// item appends the index of the thread's item with that number.
func (l *lowering) item(b *ir.Builder, dim int, number *ir.Value) *ir.Value {
	distance := b.Op(ir.OpMul, number, b.Const(ir.I32, l.itemStep(dim)))
	return b.Op(ir.OpAdd, ID(b, ir.OpGlobalID, l.indexType(), dim), resize(b, distance, l.indexType()))
}

func (l *lowering) inRange(b *ir.Builder, dim int, index *ir.Value) *ir.Value {
	return b.Op(ir.OpLtS, index, resize(b, l.f.Params[InputCount+dim], index.Type))
}

// oneByOne appends a loop over the items of a thread at the edge of the range.
func (l *lowering) oneByOne(b *ir.Builder, body *ir.Func) {
	countTo(b, b.Const(ir.I32, int64(l.PerThread[0]*l.PerThread[1]*l.PerThread[2])), func(number *ir.Value) {
		var items [3]*ir.Value
		inside := l.f.Bool(true)
		for d, count := range l.PerThread[:l.Dims] {
			items[d] = l.item(b, d, b.Op(ir.OpRemU, number, b.Const(ir.I32, int64(count))))
			inside, number = b.Op(ir.OpAnd, inside, l.inRange(b, d, items[d])), b.Op(ir.OpDivU, number, b.Const(ir.I32, int64(count)))
		}
		indexes := map[ir.Type][3]*ir.Value{}
		for _, t := range []ir.Type{ir.I32, ir.I64} {
			var resized [3]*ir.Value
			for d, item := range items[:l.Dims] {
				resized[d] = resize(b, item, t)
			}
			indexes[t] = resized
		}
		when(b, inside, func() {
			first := len(l.f.Blocks)
			Inline(b, body, l.f.Params)
			for _, block := range l.f.Blocks[first:] {
				for _, v := range block.Values {
					if v.Op == ir.OpGlobalID {
						v.ReplaceWith(indexes[v.Type][v.Imm])
					}
				}
			}
		})
	})
}

// decideChoices settles the clamps and tests that only a thread's first or last item can fail.
func (l *lowering) decideChoices() {
	derived := len(slices.DeleteFunc(slices.Clone(l.Args), func(a Arg) bool { return a.Derived == Itself }))
	for v := range l.f.Values {
		if l.Prove != nil && (v.Op == ir.OpMinS || v.Op == ir.OpMaxS || v.Op == ir.OpSelect || v.Block.Exit == ir.ExitBranch && v.Block != l.f.Entry()) {
			applyClaims(l.f, l.Prove(bounds.Analyse(l.f, bounds.Options{Count: CountOf, Hidden: derived, Choices: true})))
			return
		}
	}
}

// profile is what the model knows of a kernel, for one dimension.
type profile struct {
	total, shared float64 // the cost of an item, and the part that its neighbour has too
	apart         float64 // the part that is in regions
	size          int
	looped        bool
	// streams are the accesses to consecutive memory by consecutive items.
	streams []stream
}

type stream struct {
	access *ir.Value
	stride int64
}

// chooseTile sets the items per thread and the group's size.
func (l *lowering) chooseTile() {
	const (
		worthSharing = 0.2
		maxSize      = 2400
	)
	f := l.f.Clone()
	singleReturn(f)
	x := profileOf(f, 0)
	if group := &l.f.Kernel.GroupSize; x.looped && l.Shape.Crowd <= 1 && l.Dims == 1 {
		group[0] = min(group[0], 64) // few, long threads must spread evenly over the device
	}
	defer l.tune()
	for v := range f.Values {
		if v.Op == ir.OpAlloca || v.Op.Effect() == ir.Syncs && !isRelaxedUpdate(v) {
			return
		}
	}
	room := [...]int{1, 1, 4, 32}[l.Shape.Crowd] // items per thread that leave enough threads
	if x.looped {
		room = [...]int{1, 2, 16, 32}[l.Shape.Crowd]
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
		base, _ := constantAddress(s.access.Args[0])
		if bytes := min(vectorBytes, s.stride*int64(l.PerThread[0])); bytes&(bytes-1) == 0 && !s.access.Op.IsAtomic() && l.multiple(base, bytes) {
			aligned++
		}
	}
	return 2*aligned > len(streams)
}

func profileOf(f *ir.Func, dim int) (p profile) {
	const trips = 32 // a guess
	d, flow := divergenceOf(f, dim), f.Flow()
	p.total, p.size, p.looped = 1, blockCost(f.Blocks...), len(flow.Loops) > 0
	indexes := newIndexModel(f, dim, d.varies)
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
			if stride := indexes.stride(v); stride > 0 && stride <= 4*vectorBytes {
				p.streams = append(p.streams, stream{v, stride})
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

func (m *indexModel) stride(v *ir.Value) int64 {
	if _, _, slope := m.address(v); len(slope.Terms) == 0 {
		return slope.Const
	}
	return 0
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
