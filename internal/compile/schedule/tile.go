package schedule

import (
	"fmt"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
)

// tiler builds a [Tiling]. It hands out items per thread, while that leaves enough threads and not too much code.
type tiler struct {
	Tiling
	u      *pass.Unit
	costs  *target.Costs
	shape  launch.Shape
	models [3]*model // for X, and for the other dimensions that are long
	x      *model
	second int // the other dimension that has most to share, or 0
	room   int // by what factor the tile may still grow
}

func chooseTiling(u *pass.Unit) pass.Schedule {
	t := &tiler{u: u, costs: &u.Target.Costs, shape: u.Shape, models: [3]*model{{}, {}, {}}}
	t.Group, t.PerThread = u.Shape.Group, [3]int{1, 1, 1}
	t.sizeGroup()
	if t.shape.Occupancy < launch.Full {
		notTiled(u, "the launch has no more items than the device has threads")
	} else if err := mayJam(u.Func); err != nil {
		notTiled(u, err.Error())
	} else {
		t.sizeTile()
	}
	t.fitStack()
	return t.Tiling
}

// fitStack shrinks the group of a huge kernel on a device that may keep each item's every value on one stack, as PoCL does.
func (t *tiler) fitStack() {
	if t.u.Target.StackBytes == 0 || t.u.ForGroups() {
		return
	}
	const mostValues = 1 << 18
	values := analysis.Size(t.u.Func) * t.Items() * t.Group[0] * t.Group[1] * t.Group[2]
	for d := 2; d >= 0; d-- {
		for ; values > mostValues && t.Group[d]%2 == 0; values /= 2 {
			t.Group[d] /= 2
		}
	}
}

// sizeGroup fits the group of a For launch to a kernel that loops.
func (t *tiler) sizeGroup() {
	switch f := t.u.Func; {
	case t.u.Func.Launch != ir.For1 || len(f.Flow().Loops) == 0:
	case t.shape.Occupancy < launch.Full: // few, long threads must spread evenly over the device
		t.Group[0], t.PreferRegisters = min(t.Group[0], t.costs.FewestThreads<<t.shape.Occupancy), true
	case estimate(f.Clone(), 0).gathers: // neighbours tend to gather from the same place, so let more share a cache
		t.Group[0] = min(t.costs.GatherGroupSize, t.u.Target.MaxGroupSize, t.u.Target.MaxGroupDims[0])
	}
}

func (t *tiler) sizeTile() {
	f, borders := interior(t.u)
	t.analyse(f, borders != nil)
	x, columns := t.x, t.models[1].streamsAcross(t.x)
	switch loopsApart := x.loops && x.divergent > 0.7*x.total && !x.loopsOverMemory; {
	case t.u.ForGroups():
		t.tileGroup()
	case t.u.Dims() > 1 && loopsApart:
		t.narrowGroup() // items that are close tend to loop alike
	case columns != nil && t.second == 0:
		t.tileTranspose(columns)
	default:
		t.tileRange()
	}
	t.PeelBorders = borders != nil && t.Items() > 1
	t.PreferRegisters = x.loops && t.Items() >= 4 && x.divergent < x.total/2
	if t.Items() == 1 {
		notTiled(t.u, fmt.Sprintf("neighbouring items share %.0f%% of their work and branch apart for %.0f%%, "+
			"and no access would gain by being wider", 100*x.share(), 100*x.divergent/x.total))
	}
}

// analyse makes the models, and from them bounds the tile.
func (t *tiler) analyse(f *ir.Func, bordered bool) {
	x, best := estimate(f, 0), t.costs.WorthSharing
	t.x, t.models[0] = x, x
	for d := 1; d < 3; d++ {
		if t.shape.Long[d] {
			t.models[d] = estimate(f, d)
			if m := t.models[d]; m.share() > best && !m.divergentBarrier {
				t.second, best = d, m.share()
			}
		}
	}
	ownCode := 1 + float64(x.size)*(1-max(best, x.share()))
	t.room = min(t.costs.MostItems, int(float64(t.costs.TileCode)/ownCode))
	switch justFull := t.shape.Occupancy == launch.Full; {
	case x.loops && x.divergent > x.total/10: // each item's variables stay live while the others take their branches
		t.room = min(t.room, 4)
	case justFull && !x.loops:
		t.room = min(t.room, 4)
	case justFull || bordered: // a thread at a border takes its items one by one
		t.room = min(t.room, 16)
	}
}

// take gives a thread up to that many items of a dimension.
func (t *tiler) take(dim, want int) {
	for ; t.shape.Long[dim] && t.PerThread[dim] < want && t.room >= 2; t.room /= 2 {
		t.PerThread[dim] *= 2
	}
}

// tileRange takes enough items in X to share a loop's work, or else to fill a wide access.
func (t *tiler) tileRange() {
	x, widest := t.x, int64(0)
	for _, s := range x.streams {
		widest = max(widest, s.stride)
	}
	convergent := x.total - x.divergent
	heavyLoop := convergent > analysis.GuessedTrips*t.costs.HeavyItem && x.size <= t.costs.MediumCode && !x.gathers
	light := x.size <= t.costs.LightCode && !x.gathers && !x.probes && t.shape.Occupancy == launch.Oversubscribed
	switch {
	case x.loops && x.share() >= t.costs.WorthSharing:
		t.take(0, 4)
	case x.loops && heavyLoop:
		t.take(0, 2)
	case x.loops || widest == 0 || convergent < x.total/10:
		if light && t.u.Func.Launch == ir.For1 {
			t.take(0, 4)
			t.Interleaved = x.loops && t.PerThread[0] > 1 // neighbours tend to loop alike, so keep them side by side
		}
	case widest <= 8 && convergent > t.costs.HeavyItem:
		t.take(0, max(4, int(opt.VectorBytes/widest)))
	default:
		t.take(0, int(opt.VectorBytes/widest))
	}
	t.finishTile()
	largePatch := t.second == 1 && t.PerThread[0]*t.PerThread[1] >= 16 && !t.Interleaved
	if largePatch && t.Group[0] == 32 {
		t.Group[0] = 16 // a squarer tile shares more through the cache
	}
}

// tileTranspose gives a sub-group a patch of the range, so that it uses whole
// sectors of both rows and columns. Each thread turns a small square in its registers.
func (t *tiler) tileTranspose(columns []stream) {
	t.narrowGroup()
	t.take(1, 4)
	if !t.streamsAlign(1, columns) {
		t.PerThread[1] = 1
	}
	t.take(0, 4)
	t.finishTile()
}

// narrowGroup makes a sub-group a patch of the range, rather than a piece of a row.
func (t *tiler) narrowGroup() {
	const width = 8
	for t.shape.Long[1] && t.Group[0] > width && 2*t.Group[1] <= t.u.Target.MaxGroupDims[1] {
		t.Group[0], t.Group[1] = t.Group[0]/2, t.Group[1]*2
	}
}

// tileGroup runs a group of ForGroups with fewer threads than it has items. That
// pays most where items load the same things, as in a tiled matmul. Otherwise it
// lets twice as many short groups wait for memory at once.
func (t *tiler) tileGroup() {
	x := t.x
	t.room = min(t.room, t.Group[0]*t.Group[1]*t.Group[2]/t.costs.FewestThreads)
	switch {
	case x.divergent <= t.costs.WorthSharing*x.total && t.second > 0:
		if x.share() >= t.costs.WorthSharing && !x.divergentBarrier {
			t.take(0, 4)
		}
		t.finishTile()
	case t.shape.Occupancy < launch.Oversubscribed || x.size > t.costs.MediumCode:
	case t.Group[1] > 1 && !t.models[1].divergentBarrier:
		t.take(1, 2)
	case t.Group[1] == 1 && !x.divergentBarrier:
		t.take(0, 2)
		t.Interleaved = t.PerThread[0] > 1
	}
	for d, count := range t.PerThread {
		t.Group[d] /= count
	}
}

func (t *tiler) finishTile() {
	t.Interleaved = t.Interleaved || t.PerThread[0] > 1 && !t.streamsAlign(0, t.x.streams)
	if t.second > 0 {
		t.take(t.second, 4)
	}
}

// streamsAlign reports whether most of the streams could use wide accesses, if a thread's
// items in a dimension were adjacent. A yes adds no guard: the vectoriser adds those that it needs.
func (t *tiler) streamsAlign(dim int, streams []stream) bool {
	var misses []pass.Answer
	for _, s := range streams {
		if aligned := t.aligned(s, dim); !aligned.Holds {
			misses = append(misses, aligned)
		}
	}
	if 2*len(misses) < len(streams) {
		return true
	}
	for _, miss := range misses {
		t.u.Miss(miss)
	}
	return false
}

func (t *tiler) aligned(s stream, dim int) pass.Answer {
	if s.access.Op.IsAtomic() {
		return pass.Answer{}
	}
	bytes := min(opt.VectorBytes, (s.stride&-s.stride)*int64(t.PerThread[dim]))
	all := t.u.Multiple(s.array, bytes, t.Layout)
	for _, term := range s.at.Terms {
		var some pass.Answer
		for _, factor := range term.Factors() {
			some = some.Or(t.u.Multiple(factor, bytes/min(bytes, term.Coef&-term.Coef), t.Layout))
		}
		all = all.And(some)
	}
	return all
}
