// Package fusion finds the neighbouring launches of a batch that may run as one
// kernel, and decides when it pays to compile that.
//
// Launches may be fused if they have the same items, and if wherever two of them touch the
// same memory and either writes it, each item of both keeps to a place that no other item has.
// The fused kernel is then as free of races as they are.
package fusion

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/compile/fuse"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// Launch is what fusion must know of a prepared launch.
type Launch struct {
	Part    *Part // nil if it cannot be fused
	Request plugin.Request
	Params  []int64
	Extents []capture.Extent // by object
	// MayPanic is false if its variant has no check left.
	MayPanic bool
}

// These keep a fused kernel within every target's registers and parameters, and quick to compile.
const (
	maxParts  = 8
	maxSize   = 3000
	maxParams = 96
)

// Run is some launches that may be fused. It may be used again for others, and then allocates nothing.
type Run struct {
	// Request and Params are those of the fused launch, once [Cache.Kernel] has returned one.
	Request plugin.Request
	Params  []int64

	launches []*Launch
	uses     []use
	// shaped is the first launch of several dimensions, and order ranks those by
	// their stride in the flat index that launches of one dimension have.
	shaped  *Launch
	order   [3]int
	looping *Launch
	size    int
	params  int
	wiring
}

// use is an object of a launch.
type use struct {
	capture.Extent
	launch *Launch
	object int
	write  bool
	placed bool
	place  place // once placed
}

// place is the bytes that each item touches. They are 0 if that is not known, or if items may share some.
type place struct {
	first, bytes int64
	// steps go with the run's dimensions in their order. If they amount to a step of the flat index, that is the only one.
	steps [3]int64
}

// Start begins a run, and reports whether anything may follow.
func (r *Run) Start(l *Launch) bool {
	r.launches, r.uses = r.launches[:0], r.uses[:0]
	r.shaped, r.looping, r.size, r.params = nil, nil, 0, 0
	return r.Add(l)
}

// Add appends a launch if it may.
func (r *Run) Add(l *Launch) bool {
	if l.Part == nil || len(r.launches) > 0 && !r.admits(l) {
		return false
	}
	shaped, earlier := r.shaped, len(r.uses)
	if shaped == nil && l.Request.Kind != ir.For1 {
		r.shaped, r.order = l, orderOf(l)
	}
	r.uses = slices.Grow(r.uses, len(l.Extents))[:earlier+len(l.Extents)]
	for i, e := range l.Extents {
		u := &r.uses[earlier+i] // filled in place, which is several times as quick
		u.Extent, u.launch, u.object, u.write, u.placed = e, l, i, l.Part.Objects[i].Write, false
	}
	if len(r.launches) > 0 && !(r.isIndependent(earlier) && agree(&r.launches[0].Request, &l.Request)) {
		r.shaped, r.uses = shaped, r.uses[:earlier]
		return false
	}
	if l.Part.Loops {
		r.looping = l
	}
	r.launches, r.size, r.params = append(r.launches, l), r.size+l.Part.Size, r.params+l.Part.ownParams()
	return true
}

// Looping is the number of the run's one launch that has loops, or -1.
func (r *Run) Looping() int { return slices.Index(r.launches, r.looping) }

func items(count [3]int) int { return count[0] * count[1] * count[2] }

// admits checks all but memory and options. Each loop nest has a schedule of its own, so a run has one launch with loops.
// A panic would cut other launches short, so only the first may have one, and only if it spoils them anyway.
func (r *Run) admits(l *Launch) bool {
	first, p := r.launches[0], l.Part
	switch a, b := &first.Request, &l.Request; {
	case len(r.launches) == maxParts || r.size+p.Size > maxSize || r.params+p.ownParams() > maxParams:
		return false
	case items(a.Count) != items(b.Count) || l.MayPanic || p.Loops && r.looping != nil:
		return false
	case a.Kind != b.Kind && a.Offset != [3]int{}:
		return false
	// Loops and panics need the range that they were launched with.
	case r.shaped != nil && b.Kind == ir.For1 && p.Loops:
		return false
	case r.shaped == nil && b.Kind != ir.For1 && (first.MayPanic || r.looping != nil):
		return false
	case r.shaped != nil && b.Kind != ir.For1 && (b.Kind != r.shaped.Request.Kind || b.Count != r.shaped.Request.Count):
		return false
	}
	return !first.MayPanic || r.feeds(l)
}

// agree compares the options that a run's launches must share. Reassociate matters only to the one with loops.
func agree(a, b *plugin.Request) bool {
	c := *b
	c.Body, c.Name, c.Kind, c.Count, c.Reassociate = a.Body, a.Name, a.Kind, a.Count, a.Reassociate
	return c == *a
}

// feeds reports whether l reads something that the run writes.
func (r *Run) feeds(l *Launch) bool {
	for i, e := range l.Extents {
		if l.Part.Objects[i].Read && slices.ContainsFunc(r.uses, func(u use) bool { return u.write && u.Overlaps(e) }) {
			return true
		}
	}
	return false
}

// orderOf goes by the first pattern that the launch writes, or else reads.
func orderOf(l *Launch) [3]int {
	var steps [3]int64
	for i, pattern := range l.Part.Patterns {
		if writes := l.Part.Objects[i].Write; pattern != nil && (writes || steps == [3]int64{}) {
			for d := range steps {
				steps[d] = pattern.Step(d, l.Params)
			}
			if writes {
				break
			}
		}
	}
	order := [3]int{0, 1, 2}
	slices.SortStableFunc(order[:l.Request.Kind.Dims()], func(d, e int) int { return cmp.Compare(steps[d], steps[e]) })
	return order
}

func (u *use) conflicts(v *use) bool { return (u.write || v.write) && u.Overlaps(v.Extent) }

// isIndependent reports whether the uses from some number on need only their own item's earlier results.
func (r *Run) isIndependent(first int) bool {
	if items(r.launches[0].Request.Count) == 1 {
		return true
	}
	for j := first; j < len(r.uses); j++ {
		for i := range first {
			if u, v := &r.uses[i], &r.uses[j]; u.conflicts(v) && !r.placeOf(u).matches(r.placeOf(v)) {
				return false
			}
		}
	}
	return true
}

// matches reports whether no item's bytes in p are another item's in q.
func (p *place) matches(q *place) bool {
	const far = 1 << 50
	apart := q.first - p.first
	areKnown, areNear := p.bytes != 0 && q.bytes != 0, -far <= apart && apart <= far
	if !areKnown || !areNear || p.steps != q.steps {
		return false
	}
	return max(p.bytes, apart+q.bytes)-min(0, apart) <= p.steps[0]
}

func (r *Run) placeOf(u *use) *place {
	if u.placed {
		return &u.place
	}
	l, order := u.launch, &[3]int{0, 1, 2}
	if l.Request.Kind != ir.For1 {
		order = &r.order
	}
	u.placed, u.place.bytes = true, 0
	if pattern := l.Part.Patterns[u.object]; pattern != nil && u.place.nest(pattern, l, order) {
		u.place.first = l.Params[l.Part.Objects[u.object].Param.Imm] + pattern.First(l.Params)
		u.place.bytes = pattern.Bytes
	}
	return &u.place
}

// nest puts a pattern's steps in an order, without the dimensions of one item.
// It fails unless each passes all that those before it span.
func (p *place) nest(pattern *fuse.Pattern, l *Launch, order *[3]int) bool {
	const widest = 1 << 50 // so that no address wraps
	n, span, flat := 0, int64(0), true
	for _, d := range order {
		count := l.Request.Count[d]
		if count == 1 {
			continue
		}
		step := pattern.Step(d, l.Params)
		if step < max(span, 1) || float64(step)*float64(count) > widest {
			return false
		}
		flat = flat && (n == 0 || step == span)
		p.steps[n], n, span = step, n+1, step*int64(count)
	}
	if flat {
		n = min(n, 1)
	}
	for ; n < len(p.steps); n++ {
		p.steps[n] = 0
	}
	return true
}
