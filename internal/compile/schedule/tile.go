package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// The model's thresholds, from measurements on an H200.
const (
	worthSharing  = 0.2  // of an item's cost
	heavyItem     = 100  // the cost from which items gain by forming their constants once
	lightCode     = 60   // the size up to which starting a thread costs as much as running it
	mediumCode    = 600  // the size up to which two items fit a thread's registers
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

// sizeGroup fits the group of a For launch to a kernel that loops.
func (l *lowering) sizeGroup() {
	if l.Dims != 1 || len(l.f.Flow().Loops) == 0 {
		return
	}
	f := l.f.Clone()
	singleReturn(f)
	switch group := &l.f.Kernel.GroupSize; {
	case l.Shape.crowd <= several: // few, long threads must spread evenly over the device
		group[0], l.f.Kernel.MinGroups, l.f.Kernel.Roomy = min(group[0], 64<<l.Shape.crowd), 1, true
	case profileOf(f, 0).gathers: // neighbours tend to gather from the same place, so let more of them share a cache
		group[0] = min(512, l.Target.MaxGroupSize, l.Target.MaxGroupDims[0])
	}
}

// chooseTile sets the items per thread and the group's size.
func (l *lowering) chooseTile(bordered bool) {
	f := l.f.Clone()
	singleReturn(f)
	t := &tiler{lowering: l}
	x, best := &t.profiles[0], worthSharing
	*x = profileOf(f, 0)
	for d := 1; d < 3; d++ {
		if l.Shape.Long[d] {
			if t.profiles[d] = profileOf(f, d); t.profiles[d].share() > best && !t.profiles[d].splitsAtBarrier {
				t.second, best = d, t.profiles[d].share()
			}
		}
	}
	t.room = min(t.mostItems(bordered), int(maxTileCost/(1+float64(x.size)*(1-max(best, x.share())))))
	if l.Dims == 0 {
		t.tileGroup()
	} else if l.Dims > 1 && x.looped && x.apart > 0.7*x.total && !x.loopsOverMemory {
		t.narrowGroup() // items that are close tend to loop alike
	} else if columns := t.columns(); columns != nil && t.second == 0 {
		t.tileTranspose(columns)
	} else {
		t.tileRange()
	}
	if x.looped && l.PerThread[0]*l.PerThread[1]*l.PerThread[2] >= 4 && x.apart < x.total/2 {
		l.f.Kernel.MinGroups, l.f.Kernel.Roomy = 1, true
	}
}

func (t *tiler) mostItems(bordered bool) int {
	switch x := &t.profiles[0]; {
	case x.looped && x.apart > x.total/10: // each item's variables stay live while the others take their branches
		return 4
	case t.Shape.crowd == full && !x.looped:
		return 4
	case t.Shape.crowd == full || bordered: // a thread at a border takes them one by one
		return 16
	}
	return 32
}

func (t *tiler) tileRange() {
	x, widest := &t.profiles[0], int64(0)
	for _, s := range x.streams {
		widest = max(widest, s.stride)
	}
	together, light := x.total-x.apart, x.size <= lightCode && !x.gathers && t.Shape.crowd == overfull
	switch {
	case x.looped && x.share() >= worthSharing:
		t.take(0, 4)
	case x.looped && together > guessedTrips*heavyItem && x.size <= mediumCode && !x.gathers:
		t.take(0, 2)
	case x.looped || widest == 0 || together < x.total/10:
		if light && t.Dims == 1 {
			t.take(0, 4)
			t.spread = x.looped && t.PerThread[0] > 1 // neighbours tend to loop alike, so keep them side by side
		}
	case widest <= 8 && together > heavyItem:
		t.take(0, max(4, int(vectorBytes/widest)))
	default:
		t.take(0, int(vectorBytes/widest))
	}
	t.finishTile()
	if group := &t.f.Kernel.GroupSize; t.PerThread[0]*t.PerThread[1] >= 16 && t.second == 1 && !t.spread && group[0] == 32 {
		group[0] = 16 // a squarer tile shares more through the cache
	}
}

// columns lists the accesses that run along Y, and so across X.
func (t *tiler) columns() (columns []stream) {
	for _, s := range t.profiles[1].streams {
		if slices.Contains(t.profiles[0].scattered, s.access) {
			columns = append(columns, s)
		}
	}
	return columns
}

// tileTranspose gives a sub-group a patch of the range, so that it uses whole
// sectors of both rows and columns. Each thread turns a small square in its registers.
func (t *tiler) tileTranspose(columns []stream) {
	t.narrowGroup()
	if t.take(1, 4); !t.streamsAlign(1, columns) {
		t.PerThread[1] = 1
	}
	t.take(0, 4)
	t.finishTile()
}

// narrowGroup makes a sub-group a patch of the range, rather than a piece of a row.
func (t *tiler) narrowGroup() {
	const width = 8
	for group := &t.f.Kernel.GroupSize; t.Shape.Long[1] && group[0] > width && 2*group[1] <= t.Target.MaxGroupDims[1]; {
		group[0], group[1] = group[0]/2, group[1]*2
	}
}

// tileGroup runs a group of ForGroups with fewer threads than it has items. That
// pays most where items load the same things, as in a tiled matmul. Otherwise it
// lets twice as many short groups wait for memory at once.
func (t *tiler) tileGroup() {
	x, group := &t.profiles[0], &t.f.Kernel.GroupSize
	t.room = min(t.room, group[0]*group[1]*group[2]/fewestThreads)
	switch {
	case x.apart <= worthSharing*x.total && t.second > 0:
		if x.share() >= worthSharing && !x.splitsAtBarrier {
			t.take(0, 4)
		}
		t.finishTile()
	case t.Shape.crowd < overfull || x.size > mediumCode:
	case group[1] > 1 && !t.profiles[1].splitsAtBarrier:
		t.take(1, 2)
	case group[1] == 1 && !x.splitsAtBarrier:
		t.take(0, 2)
		t.spread = t.PerThread[0] > 1
	}
	for d, count := range t.PerThread {
		group[d] /= count
	}
}

func (t *tiler) finishTile() {
	t.spread = t.spread || t.PerThread[0] > 1 && !t.streamsAlign(0, t.profiles[0].streams)
	if t.second > 0 {
		t.take(t.second, 4)
	}
}

// streamsAlign reports whether most of the streams could use wide accesses, if a thread's items in a dimension were adjacent.
func (l *lowering) streamsAlign(dim int, streams []stream) bool {
	aligned := 0
	for _, s := range streams {
		bytes := min(vectorBytes, (s.stride&-s.stride)*int64(l.PerThread[dim]))
		misaligned := func(t poly.Term) bool {
			return !slices.ContainsFunc(t.Factors(), func(v *ir.Value) bool { return l.multiple(v, bytes/min(bytes, t.Coef&-t.Coef)) })
		}
		if !s.access.Op.IsAtomic() && !slices.ContainsFunc(s.at.Terms, misaligned) && l.multiple(s.array, bytes) {
			aligned++
		}
	}
	return 2*aligned > len(streams)
}
