package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// A rehold replaces some structures with one for what their buffers now reach. An image never changes,
// so this is how a deep buffer is made, updated and closed. The old ones' data goes through the host.
type rehold struct {
	joining, leaving *Buffer
	discards         bool       // what leaving alone holds need not come back
	own              *structure // that an Update is about
	lent             *visit     // of that Update, if it has called its func
	// wanted are slices that a plain buffer is about to hold, and that must therefore have blocks of their own.
	wanted set
	letsGo bool // the buffers are to hold nothing

	old     []*structure
	holders []*Buffer
	// These are the marks that were on the old structures, and on the shared slices that only they held.
	failure, sharedFailure error
	// movedOut are the slices that leave the old structures for blocks of their own.
	movedOut []extent
}

// reholding is held throughout a rehold. Nothing that has a turn waits for it, unless that turn is lent.
var reholding sync.Mutex

// runOrLetGo is for after an Update, when the old structure is out of date whatever happens.
// Data that cannot be held is ordinary memory until the next.
func (r rehold) runOrLetGo() error {
	again := r
	err := r.run()
	if err != nil {
		again.letsGo = true
		return cmp.Or(again.run(), err)
	}
	return nil
}

func (r *rehold) run() error {
	reholding.Lock()
	defer reholding.Unlock()
	r.listOld()
	if r.old == nil && r.joining == nil {
		return nil // another call has done it
	}
	found, err := r.walk()
	if err != nil {
		return err
	}
	if err := r.replace(found); err != nil {
		return err
	}
	if r.lent != nil {
		r.lent.end()
	}
	for _, s := range r.old {
		r.sharedFailure = cmp.Or(r.sharedFailure, s.shared.release(!r.discards))
	}
	return nil
}

func structureOf(im *deep.Image) *structure {
	return registry.Load().first(extent{im.Start, im.End}).block.structure
}

func (r *rehold) listOld() {
	if r.joining != nil {
		r.holders = append(r.holders, r.joining)
	}
	for _, im := range currentImages() {
		s := structureOf(im)
		if s == r.own || slices.Contains(s.holders, r.leaving) || r.wanted != nil && holdsAny(im, r.wanted) {
			r.addOld(s)
		}
	}
}

func holdsAny(im *deep.Image, extents set) bool {
	finder := im.Finder()
	return slices.ContainsFunc(extents, func(e extent) bool {
		place, ok := finder.Find(spanOf(hostBytes(e)).Ptr, e.bytes())
		return ok && place.Class.IsMutable()
	})
}

// isLent reports whether the Update that asks for the rehold has lent s to its func.
func (r *rehold) isLent(s *structure) bool { return r.lent != nil && s == r.own }

func (r *rehold) addOld(s *structure) {
	r.old = append(r.old, s)
	for _, b := range s.holders {
		if b != r.leaving {
			r.holders = append(r.holders, b)
		}
	}
}

// walk finds what the holders reach, and takes in the structures that have any of that.
func (r *rehold) walk() (*deep.Structure, error) {
	if r.letsGo {
		return deep.Walk(nil, isOpaque), nil
	}
	locked := 0
	for {
		for ; locked < len(r.old); locked++ {
			s := r.old[locked]
			if r.isLent(s) {
				continue // its Update holds the lock
			}
			if !s.Changing.TryRLock() {
				return nil, ErrBusy
			}
			defer s.Changing.RUnlock()
		}
		var roots []any
		for _, b := range r.holders {
			roots = append(roots, b.deep.roots...)
		}
		found := deep.Walk(roots, isOpaque)
		for _, im := range currentImages() {
			if s := structureOf(im); !slices.Contains(r.old, s) && im.Overlaps(found) {
				r.addOld(s)
			}
		}
		if locked == len(r.old) {
			return found, nil
		}
	}
}

// replace brings the old structures home, and registers the new one in their place.
func (r *rehold) replace(found *deep.Structure) error {
	// Calls in progress have already decided what kind of memory the new objects are.
	var extents set
	for _, o := range found.Objects {
		if o.Class().IsMutable() {
			extents.add(extentOf(spanOfObject(o)))
		}
	}
	for _, s := range r.old {
		extents.add(s.entry.extent)
	}
	v := &visit{turn: turn{passesLent: true}}
	defer v.end()
	if err := v.start(endless, extents, true); err != nil {
		return err
	}
	if err := r.bringHome(v); err != nil {
		return err
	}
	var s *structure
	if r.holders != nil {
		var err error
		if s, err = r.newStructure(found); err != nil {
			return err
		}
	}
	r.register(s)
	ordinaryChanges.Add(1)
	return nil
}

func spanOfObject(o deep.Object) capture.Span { return capture.Span{Ptr: o.Ptr, Bytes: o.Bytes()} }

func (r *rehold) bringHome(v *visit) error {
	mu.Lock()
	lent := lentMemory()
	mu.Unlock()
	var stale []*structure
	for _, s := range r.old {
		if r.isLent(s) {
			continue
		}
		if lent.overlaps(s.entry.extent) {
			return ErrBusy
		}
		stale = append(stale, s)
	}
	v.accesses = slices.DeleteFunc(v.accesses, func(a access) bool { return !slices.Contains(stale, a.block.structure) })
	if r.discards && r.holders == nil {
		withBlocks(v.accesses, restore)
		return nil
	}
	if err := v.bringHome(); err != nil {
		return err
	}
	for _, s := range stale {
		if s != r.own { // whose Update has reported it
			s.check()
		}
	}
	mu.Lock()
	defer mu.Unlock()
	for _, a := range v.accesses {
		a.block.written(a.extent, nil)
	}
	r.failure = firstMark(v.accesses)
	return nil
}

func (r *rehold) newStructure(found *deep.Structure) (*structure, error) {
	index := registry.Load()
	im := deep.NewImage(found, func(o deep.Object) bool {
		e := extentOf(spanOfObject(o))
		isHeld, isWanted := index.first(e) != nil, r.wanted.overlaps(e)
		if isWanted && !isHeld {
			r.movedOut = append(r.movedOut, e)
		}
		return isWanted || isHeld
	})
	shared := make([]capture.Span, len(im.Shared))
	for i, o := range im.Shared {
		shared[i] = spanOfObject(o)
		if o.Class() != deep.Data {
			return nil, fmt.Errorf("sickle: a deep buffer cannot share a variable (%v) that is, or has in it, "+
				"memory of a plain buffer or from Alloc", extentOf(shared[i]))
		}
	}
	sortSpans(shared)
	s, origin := &structure{Image: im, holders: r.holders, shared: new(Buffer)}, r.holders[0].deep.origin
	all := extent{im.Start, im.End}
	s.entry = &entry{extent: all, whole: 1,
		block: &block{extent: all, structure: s, refs: 1, onHost: set{all}, origin: origin}}
	return s, s.shared.hold(shared, origin)
}

// register replaces the old structures with s, which may be nil.
func (r *rehold) register(s *structure) {
	var added, removed []*entry
	var unused garbage
	live := slices.Clone(currentImages())
	mu.Lock()
	for _, old := range r.old {
		live = slices.DeleteFunc(live, func(im *deep.Image) bool { return im == old.Image })
		removed = append(removed, old.entry)
		old.entry.block.unref(&unused)
	}
	if s != nil {
		live, added = append(live, s.Image), append(added, s.entry)
		if r.failure != nil {
			r.passOnFailure(s)
		}
	}
	for _, b := range r.holders {
		b.deep.structure.Store(s)
	}
	if b := r.leaving; b != nil {
		b.closed, b.deep.roots = true, nil
		b.deep.structure.Store(nil)
	}
	images.Store(&live)
	register(added, removed)
	mu.Unlock()
	unused.free()
}

// passOnFailure marks all the blocks that have taken the old structures' data. mu is held.
func (r *rehold) passOnFailure(s *structure) {
	s.entry.block.mark(mark{extent: s.entry.extent, err: r.failure})
	for _, e := range r.movedOut {
		b := registry.Load().first(e).block
		b.mark(mark{extent: b.extent, err: r.failure})
	}
}
