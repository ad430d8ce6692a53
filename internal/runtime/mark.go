package runtime

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sickle/sickle/internal/plugin"
)

// mark says that a part of a block is no result. mu guards a block's marks.
type mark struct {
	extent
	err error
	// sources are the marked allocations that scratch memory was computed from.
	// When the error reaches the host, it has been reported for them too.
	sources []*block
	// readers, if it is not nil, means that the mark has been reported. It then counts
	// only for these commands, which were submitted before that, and are retired after.
	readers points
}

// markIn returns a mark on some of e, or nil.
func (b *block) markIn(e extent) *mark { return b.markFor(point{}, e) }

// markFor is markIn for a command that is being retired.
func (b *block) markFor(p point, e extent) *mark {
	b.marks = slices.DeleteFunc(b.marks, func(m mark) bool { return m.readers != nil && m.readers.retired() })
	for i := range b.marks {
		if m := &b.marks[i]; m.overlaps(e) && (m.readers == nil || m.readers.cover(p)) {
			return m
		}
	}
	return nil
}

// reported ends an allocation's marks with that error, but for other queues' commands in flight.
func (b *block) reported(err error, by *Queue) {
	for i := range b.marks {
		if m := &b.marks[i]; m.readers == nil && errors.Is(m.err, err) {
			m.readers = points{}
			(&access{extent: m.extent, block: b, write: true}).conflicts(&m.readers, by)
		}
	}
}

// firstMark returns the error of a mark on the accessed memory.
func firstMark(accesses []access) error {
	for _, a := range accesses {
		if m := a.block.markIn(a.extent); m != nil {
			return m.err
		}
	}
	return nil
}

func anyHasMarks(accesses []access) bool {
	for i := range accesses {
		if len(accesses[i].block.marks) > 0 {
			return true
		}
	}
	return false
}

func (b *block) mark(m mark) {
	if !slices.ContainsFunc(b.marks, func(old mark) bool { return old.readers == nil && old.contains(m.extent) }) {
		b.marks, marked[b] = append(b.marks, m), struct{}{}
	}
}

func (b *block) unmark(e extent) {
	var kept []mark
	for _, m := range b.marks {
		for _, m.extent = range (set{e}).missing(m.extent) {
			kept = append(kept, m)
		}
	}
	b.marks = kept
}

// isHostVisible reports whether the host may read the block directly, and so past any mark.
func (b *block) isHostVisible() bool { return b.alloc != nil && b.alloc.kind != plugin.DeviceMemory }

func (b *block) isScratch() bool { return b.alloc != nil && b.alloc.scratch }

// effects is what a command does, as far as marks go.
type effects struct {
	writesOrdinary bool
	// overwrites is for a Fill or a Copy, which clears an allocation's marks.
	overwrites bool
	// unheard means that nobody will get its error.
	unheard bool
}

// propagate marks what a command wrote with its inputs' failure, or else with its
// own. It returns the error to report: the inputs' if the command brought their
// data to the host, and else its own. p is the zero point for work that is in no log.
func propagate(p point, accesses []access, own error, does effects) error {
	if own == nil && !anyHasMarks(accesses) {
		return nil
	}
	sources, wasHidden, inherited := inherit(p, accesses)
	err := cmp.Or(inherited, own)
	reachesHost := does.writesOrdinary
	for _, a := range accesses {
		b := a.block
		if !a.write {
			continue
		}
		if does.overwrites && b.alloc != nil {
			b.unmark(a.extent)
		}
		if err == nil {
			continue
		}
		m := mark{extent: a.extent, err: err}
		if b.isScratch() {
			m.sources = sources
		}
		b.mark(m)
		reachesHost = reachesHost || wasHidden && b.isHostVisible()
	}
	if !reachesHost || does.unheard {
		return own
	}
	for _, b := range sources {
		b.reported(inherited, p.queue)
	}
	return err
}

// inherit returns the first failure that the accesses read, the user's allocations
// that it comes from, and whether it was out of the host's sight.
func inherit(p point, accesses []access) (sources []*block, wasHidden bool, err error) {
	addSource := func(b *block) {
		if !slices.Contains(sources, b) {
			sources = append(sources, b)
		}
	}
	for i := range accesses {
		a := &accesses[i]
		m := a.block.markFor(p, a.extent)
		if m == nil || !a.read {
			continue
		}
		if err = cmp.Or(err, m.err); !errors.Is(m.err, err) {
			continue
		}
		switch b := a.block; {
		case b.isScratch():
			for _, source := range m.sources {
				addSource(source)
			}
			wasHidden = wasHidden || len(m.sources) == 0
		case b.alloc != nil:
			addSource(b)
		default:
			wasHidden = true
		}
	}
	wasHidden = wasHidden || slices.ContainsFunc(sources, func(b *block) bool { return !b.isHostVisible() })
	return sources, wasHidden, err
}

// MarkFailed marks a slice of a buffer or an allocation as if a kernel on q had failed with
// err while writing it. It is for work of several launches that has stopped between two.
func MarkFailed[T any](q *Queue, s []T, err error) {
	span := spanOf(s)
	if span.Bytes == 0 || len(plugin.Backends) == 0 { // under plain go build no failure leaves a mark
		return
	}
	e := relocated(span)
	mu.Lock()
	defer mu.Unlock()
	found := registry.Load().first(e)
	if found == nil || !found.contains(e) {
		return
	}
	found.block.mark(mark{extent: e, err: err})
	// A Fill that is still in the log must not clear the mark.
	for seq := q.done.Load() + 1; seq <= q.submitted; seq++ {
		c := &q.commands[seq%logSlots]
		if slices.ContainsFunc(c.accesses, func(a access) bool { return a.write && a.overlaps(e) }) {
			c.overwrites = false
		}
	}
}
