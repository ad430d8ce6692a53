package runtime

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/sickle/sickle/internal/jit"
)

// entry is a range of addresses that a buffer or an allocation holds. It is a
// whole block, or what inner buffers still hold of one.
type entry struct {
	extent
	block *block
	// These count the buffers that hold all of it, and parts of it, under mu.
	whole int
	parts map[extent]int
}

// index finds entries by address. It never changes, so launches read it with no
// lock. It has two levels, so that a change copies little of it.
type index struct {
	ends   set // the last extent of each leaf
	leaves []*leaf
}

type leaf struct {
	extents set
	entries []*entry
}

const leafSize = 128

// registry is replaced under mu.
var registry atomic.Pointer[index]

func init() { registry.Store(new(index)) }

// first returns the lowest entry that overlaps e, or nil.
func (x *index) first(e extent) *entry {
	i := x.ends.after(e.lo)
	if i == len(x.leaves) {
		return nil
	}
	l := x.leaves[i]
	if j := l.extents.after(e.lo); l.extents[j].lo < e.hi {
		return l.entries[j]
	}
	return nil
}

// overlapping yields the entries that overlap e.
func (x *index) overlapping(e extent) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e.lo < e.hi {
			found := x.first(e)
			if found == nil || !yield(found) {
				return
			}
			e.lo = found.hi
		}
	}
}

// register removes some entries and adds others. mu is held.
func register(add, remove []*entry) {
	byAddress := func(a, b *entry) int { return cmp.Compare(a.lo, b.lo) }
	slices.SortFunc(add, byAddress)
	slices.SortFunc(remove, byAddress)
	old := registry.Load()
	x := &index{ends: make(set, 0, len(old.leaves)+1), leaves: make([]*leaf, 0, len(old.leaves)+1)}
	for i, l := range old.leaves {
		end := old.ends[i].hi
		if i == len(old.leaves)-1 {
			end = ^uintptr(0)
		}
		n := 0
		for n < len(add) && add[n].lo < end {
			n++
		}
		if n == 0 && (len(remove) == 0 || remove[0].lo >= end) {
			x.ends, x.leaves = append(x.ends, old.ends[i]), append(x.leaves, l)
			continue
		}
		entries := append(make([]*entry, 0, n+len(l.entries)), add[:n]...)
		add = add[n:]
		for _, e := range l.entries {
			if len(remove) > 0 && remove[0] == e {
				remove = remove[1:]
			} else {
				entries = append(entries, e)
			}
		}
		slices.SortFunc(entries, byAddress)
		x.appendLeaves(entries)
	}
	x.appendLeaves(add)
	registry.Store(x)
}

func (x *index) appendLeaves(entries []*entry) {
	for len(entries) > 0 {
		n := len(entries)
		if n > leafSize {
			n = leafSize / 2
		}
		l := &leaf{extents: make(set, n), entries: slices.Clone(entries[:n])}
		for i, e := range l.entries {
			l.extents[i] = e.extent
		}
		x.ends, x.leaves = append(x.ends, l.extents[n-1]), append(x.leaves, l)
		entries = entries[n:]
	}
}

// held tells the compiler which memory the host may not read.
type held struct{}

func (held) Holds(s jit.Span) bool { return registry.Load().first(extentOf(s)) != nil }

// Resident reports whether launches use s where it is, with no copy: it is in a
// buffer or an allocation, or the queue's device works in place.
func Resident[T any](q *Queue, s []T) bool {
	span := spanOf(s)
	return q.device.info.InPlace || span.Bytes == 0 || held{}.Holds(span)
}
