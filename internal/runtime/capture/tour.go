package capture

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// A tour is all that one kernel has reached in an image, over all its launches. Each object is
// visited once, so a launch that enters where others have been costs the same whatever lies beyond.
type tour struct {
	mu      sync.Mutex
	image   *deep.Image
	reaches []*reach
	sums    []sum // by summary
	checked bool  // that the host has not changed the structure
}

// A reach is what a tour has found of one of the kernel's objects.
type reach struct {
	object  *footprint.Object
	hulls   [deep.Data + 1]struct{ lo, hi uintptr } // by class
	shared  map[Span]struct{}
	visited []uint64 // a bit for each word at which an instance or an element starts
	// covered are the last few slices that were gates, and so need no test of each element.
	covered []Span
}

const mostCovered = 16

// A tourist extends a tour for one call.
type tourist struct {
	*tour
	call    *Call
	held    *Holdings
	finder  deep.Finder
	pending []stop
	missed  link.Profile
}

// A stop is an instance that is still to be looked into.
type stop struct {
	*reach
	Span
	deep.Place
}

func (call *Call) tourOf(im *deep.Image) *tour {
	found, ok := im.Tours.Load(call.entry)
	if !ok {
		found, _ = im.Tours.LoadOrStore(call.entry, &tour{image: im})
	}
	return found.(*tour)
}

// run gives a call the regions that its gates lead to.
func (t *tour) run(call *Call, held *Holdings) (link.Profile, error) {
	if !t.image.Changing.TryRLock() {
		return nil, held.ErrBusy
	}
	defer t.image.Changing.RUnlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	w := tourist{tour: t, call: call, held: held, finder: t.image.Finder()}
	if err := w.extend(); err != nil || w.missed != nil {
		t.reaches, t.sums, t.checked = nil, nil, false
		t.image.Tours.Delete(call.entry)
		return w.missed, err
	}
	for _, r := range t.reaches {
		add := func(s Span, write bool) {
			call.Regions = append(call.Regions, Region{Span: s, Read: true, Write: write})
			call.objects = append(call.objects, r.object)
		}
		for class, hull := range r.hulls {
			if hull.lo < hull.hi {
				add(spanAt(hull.lo, int64(hull.hi-hull.lo)), r.object.Write && deep.Class(class).IsMutable())
			}
		}
		for s := range r.shared {
			add(s, r.object.Write)
		}
	}
	call.imageSums = append(call.imageSums, t.sums...)
	return nil, nil
}

func (w *tourist) extend() error {
	if !w.checked {
		if err := w.image.Check(); err != nil {
			return fmt.Errorf("sickle: %w", err)
		}
		w.checked, w.sums = true, slices.Repeat([]sum{emptySum}, len(w.call.Kernel.Summaries))
	}
	for _, g := range w.call.gates {
		if g.image != w.image {
			continue
		}
		r := w.reachOf(g.object)
		place, _ := w.finder.Find(g.Ptr, g.Bytes)
		if !g.isRoot {
			r.include(place, g.Bytes)
		}
		if r.object.Elements && !r.cover(g.Span) {
			continue
		}
		if err := w.visit(stop{r, g.Span, place}); err != nil {
			return err
		}
	}
	for len(w.pending) > 0 {
		next := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		if err := w.visit(next); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) reachOf(o *footprint.Object) *reach {
	for _, r := range t.reaches {
		if r.object == o {
			return r
		}
	}
	t.reaches = append(t.reaches, &reach{object: o})
	return t.reaches[len(t.reaches)-1]
}

func (r *reach) include(at deep.Place, bytes int64) {
	hull := &r.hulls[at.Class]
	if hull.lo == hull.hi {
		hull.lo = at.Address
	}
	hull.lo, hull.hi = min(hull.lo, at.Address), max(hull.hi, at.Address+uintptr(bytes))
}

// cover reports whether the span is new.
func (r *reach) cover(s Span) bool {
	if slices.ContainsFunc(r.covered, func(c Span) bool { return c.start() <= s.start() && s.end() <= c.end() }) {
		return false
	}
	if len(r.covered) == mostCovered {
		shortest := slices.MinFunc(r.covered, func(a, b Span) int { return int(a.Bytes - b.Bytes) })
		r.covered[slices.Index(r.covered, shortest)] = s
	} else {
		r.covered = append(r.covered, s)
	}
	return true
}

// visit looks into the elements of an instance that have not been visited.
func (w *tourist) visit(s stop) error {
	o := s.object
	if !isTable(o) {
		if o.Write && s.Class == deep.Variables {
			w.noteWrites(s)
		}
		return nil
	}
	if s.Class == deep.Text || s.Class == deep.Data {
		return errNotHeld
	}
	if s.visited == nil {
		s.reach.visited = make([]uint64, w.image.Words()/64+1)
	}
	// Those that are new are taken in runs, and a long slice mostly as one.
	stride, run := o.Size, stop{s.reach, Span{s.Ptr, 0}, s.Place}
	for offset := int64(0); ; offset += stride {
		if word := w.image.Word(s.Address + uintptr(offset)); offset < s.Bytes && s.visited[word/64]>>(word%64)&1 == 0 {
			s.visited[word/64] |= 1 << (word % 64)
			if run.Bytes == 0 {
				run.Ptr, run.Address = unsafe.Add(s.Ptr, offset), s.Address+uintptr(offset)
			}
			run.Bytes += min(stride, s.Bytes-offset)
			continue
		}
		if err := w.visitRun(run); err != nil || offset >= s.Bytes {
			return err
		}
		run.Bytes = 0
	}
}

func (w *tourist) visitRun(s stop) (err error) {
	if s.Bytes == 0 {
		return nil
	}
	o, k := s.object, w.call.Kernel
	if o.Write && s.Class == deep.Variables {
		w.noteWrites(s)
	}
	if w.missed, err = checkGuardsIn(w.missed, o, s.Span); err != nil {
		return err
	}
	for i := 0; i < len(w.sums) && o.Summarised && !w.call.InPlace; i++ {
		w.sums[i] = w.sums[i].with(sumUp(k, &k.Summaries[i], o, s.Span))
	}
	for i := range o.Edges {
		if err := w.follow(s, &o.Edges[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *tourist) noteWrites(s stop) {
	note := func(from, to int64) {
		if w.image.NoteWrite(s.Address+uintptr(from), s.Address+uintptr(to)) {
			w.held.Changed()
		}
	}
	o := s.object
	if o.Written == nil {
		note(0, s.Bytes)
		return
	}
	for element := int64(0); element < s.Bytes; element += o.Size {
		for i := range o.Written {
			for from, to := range o.Written[i].Runs(0, s.Bytes-element) {
				note(element+from, element+to)
			}
		}
	}
}

var errNotHeld = errors.New("sickle: the kernel follows a pointer out of a deep buffer. " +
	"The host has changed it outside Update, or it is an unsafe.Pointer, which no buffer follows")

func (w *tourist) follow(from stop, edge *footprint.Edge) error {
	if edge.Target < 0 || edge.Text && w.call.InPlace {
		return nil
	}
	o := &w.call.Kernel.Objects[edge.Target]
	r := w.reachOf(o)
	if edge.Text && !w.image.MixesText { // which spares millions of look-ups
		start, end := w.image.Section(deep.Text)
		r.include(deep.Place{Address: start}, int64(end-start))
		return nil
	}
	for offset := range placesIn(from.object, from.Bytes, &edge.Field) {
		at := unsafe.Add(from.Ptr, offset)
		p := *(*unsafe.Pointer)(at)
		if p == nil || !applies(edge, at) {
			continue
		}
		if edge.Map != "" {
			if p = w.image.TableOf(p); p == nil {
				return errNotHeld
			}
		}
		if err := w.reach(r, p, extentAt(o, at)); err != nil {
			return err
		}
	}
	return nil
}

var (
	// nothing is where Go puts all values of size zero.
	nothing = unsafe.Pointer(unsafe.SliceData(make([]byte, 0, zero)))
	// zero is a variable, so that the runtime makes that slice and not the compiler.
	zero int
)

func (w *tourist) reach(r *reach, p unsafe.Pointer, extent int64) error {
	o, s := r.object, spanOf(r.object, p, extent)
	if s.Bytes <= 0 || p == nothing {
		return nil
	}
	place, ok := w.finder.Find(p, 1)
	if !ok {
		if start, end := w.held.First(s); start > s.start() || end < s.end() || isTable(o) {
			return errNotHeld
		}
		if r.shared == nil {
			r.shared = map[Span]struct{}{}
		}
		r.shared[s] = struct{}{}
		return nil
	}
	if o.Elements && place.Room < s.Bytes {
		return errNotHeld
	}
	// The size of an object may be the largest of several types'.
	place.Address += uintptr(o.Start)
	r.include(place, min(s.Bytes, int64(w.image.End-place.Address)))
	if s.Bytes = min(s.Bytes, place.Room-o.Start); s.Bytes > 0 && (isTable(o) || o.Write && place.Class == deep.Variables) {
		w.pending = append(w.pending, stop{r, s, place})
	}
	return nil
}
