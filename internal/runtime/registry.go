package runtime

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/runtime/capture"
)

// entry is a range of addresses that a buffer or an allocation holds. It is a whole
// block, or its rows from one gap to the next, or what inner buffers still hold of those.
type entry struct {
	extent
	block *block
	// These count the buffers that hold parts of it, and all of it, under mu.
	parts map[extent]int
	whole int32
	// gap is the distance from the block's row before it, if it starts a row.
	gap uint16
	// severalRows means that it is made of slices that touch. No slice may cross from one to the next.
	severalRows bool
}

func (e *entry) gapBefore() extent { return extent{e.lo - uintptr(e.gap), e.lo} }

// takes reports whether a slice lies inside one that the entry holds.
func (e *entry) takes(slice extent) bool {
	return e.contains(slice) && (!e.severalRows || extentOf(e.block.rowsFrom(slice.lo)[0]).contains(slice))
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

// registryVersion counts its changes, but for those of scratch memory, which no user has.
var registryVersion atomic.Uint64

func init() { registry.Store(new(index)) }

// first returns the lowest entry that overlaps e, or nil.
func (x *index) first(e extent) *entry { return (&cursor{index: x}).first(e) }

// cursor looks up extents whose starts never decrease. A step to the next entry needs no search.
type cursor struct {
	*index
	extents set // what is left of the current leaf
	entries []*entry
}

func (c *cursor) first(e extent) *entry {
	var skip int
	switch n := len(c.extents); {
	case n == 0 || c.extents[n-1].hi <= e.lo:
		i := c.ends.after(e.lo)
		if i == len(c.leaves) {
			return nil
		}
		c.extents, c.entries = c.leaves[i].extents, c.leaves[i].entries
		skip = c.extents.after(e.lo)
	case c.extents[0].hi > e.lo:
	case c.extents[1].hi > e.lo:
		skip = 1
	default:
		skip = c.extents.after(e.lo)
	}
	c.extents, c.entries = c.extents[skip:], c.entries[skip:]
	if c.extents[0].lo < e.hi {
		return c.entries[0]
	}
	return nil
}

// overlapping yields the entries that overlap e.
func (c *cursor) overlapping(e extent) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e.lo < e.hi {
			found := c.first(e)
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
	isUsers := func(e *entry) bool { return !e.block.isScratch() }
	old, onlyScratch := registry.Load(), !slices.ContainsFunc(add, isUsers) && !slices.ContainsFunc(remove, isUsers)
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
	if !onlyScratch {
		registryVersion.Add(1)
	}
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

// isHeld reports whether a buffer or an allocation has any of that memory.
func isHeld(p unsafe.Pointer, bytes int64) bool {
	return registry.Load().first(extentOf(capture.Span{Ptr: p, Bytes: bytes})) != nil
}

// bridges reports whether nothing but a gap between two rows of a block lies between two spans.
func bridges(before, after capture.Span) bool {
	end, start := extentOf(before).hi, extentOf(after).lo
	c := cursor{index: registry.Load()}
	first := c.first(extent{end - 1, end})
	if first == nil || first.hi != end {
		return false
	}
	next := c.first(extent{end, start + 1})
	return next != nil && next.block == first.block && extent{end, start} == next.gapBefore()
}

var holdings = capture.Holdings{Has: mayBeStale, Bridges: bridges, Version: registryVersion.Load, First: firstHeld,
	Images: currentImages, Changed: func() { ordinaryChanges.Add(1) }, ErrBusy: ErrBusy}

func firstHeld(s capture.Span) (start, end uintptr) {
	if found := registry.Load().first(extentOf(s)); found != nil {
		return found.lo, found.hi
	}
	return 0, 0
}

// Resident reports whether launches use s where it is, with no copy: it is in a
// buffer or an allocation, or the queue's device works in place.
func Resident[T any](q *Queue, s []T) bool {
	return q.device.info.InPlace || spanOf(s).Bytes == 0 || IsHeld(s)
}
