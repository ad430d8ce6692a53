package emu

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/sickle/sickle/internal/ir"
)

// clock orders a group's accesses. It ticks at each barrier and each release.
//
// Sequentially consistent atomics order accesses too: one that its item has since
// released to a variable comes before all that follows an acquire of that variable.
// The turns of those two are not compared, which errs only toward silence.
type clock struct {
	firstItem    uint32 // the group's, as in [mark]
	now, barrier uint32
	released     *releases // nil until the group's first
}

// subClock is a sub-group's part of the clock.
type subClock struct {
	barrier  uint32
	acquired [width]variables
}

// variables is a set of atomic variables, as a bit for the hash of each one's address.
type variables uint64

func variableAt(addr int64) variables { return 1 << (uint64(addr) * 0x9e3779b97f4a7c15 >> 58) }

// relays holds, for each bit of [variables], what the items that released to it had acquired.
type relays [64]atomic.Uint64

// closure adds the variables whose releases may have been passed on to these.
func (r *relays) closure(known variables) variables {
	for done := variables(0); done != known; {
		next := bits.TrailingZeros64(uint64(known &^ done))
		done, known = done|1<<next, known|variables(r[next].Load())
	}
	return known
}

// release says that the accesses before a time are released to some variables.
type release struct {
	time uint32
	to   variables
}

// outbox is the latest release of an item, a sub-group or a group, and all the earlier ones as one.
type outbox struct{ latest, earlier release }

func (o *outbox) add(r release) {
	if r.to != o.latest.to {
		o.earlier = release{o.latest.time, o.earlier.to | o.latest.to}
	}
	o.latest = r
}

// since gives the variables to which an access at that time is released.
func (o *outbox) since(time uint32) (to variables) {
	for _, r := range [...]release{o.latest, o.earlier} {
		if time < r.time {
			to |= r.to
		}
	}
	return to
}

// releases holds a group's outboxes, which the workers of other groups read.
type releases struct {
	mu               sync.Mutex
	group            outbox
	subGroups, items []outbox
}

func (w *worker) startClock() {
	w.clock = clock{firstItem: uint32(1 + w.groupIndex*w.groupItems)}
	for i := range w.subGroups {
		w.subGroups[i].clock = subClock{}
	}
}

// synchronise notes a barrier of these sub-groups, and returns its time.
func (w *worker) synchronise(subGroups []subGroup) uint32 {
	w.clock.now++
	var all variables
	for i := range subGroups {
		for _, acquired := range &subGroups[i].clock.acquired {
			all |= acquired
		}
	}
	after := subClock{barrier: w.clock.now}
	for lane := range after.acquired {
		after.acquired[lane] = all
	}
	for i := range subGroups {
		subGroups[i].clock = after
	}
	return w.clock.now
}

func (in *instr) acquires() bool { return in.access.Flags&ir.Ordered != 0 && in.op != ir.OpAtomicStore }
func (in *instr) releases() bool { return in.access.Flags&ir.Ordered != 0 && in.op != ir.OpAtomicLoad }

func (s *subGroup) acquire(addrs *register, lanes []uint8) {
	for _, lane := range lanes {
		s.clock.acquired[lane] |= variableAt(addrs[lane])
	}
}

func (w *worker) release(s *subGroup, addrs *register, lanes []uint8) {
	c := &w.clock
	if c.released == nil {
		c.released = &releases{subGroups: make([]outbox, len(w.subGroups)), items: make([]outbox, w.groupItems)}
		w.releases.Store(w.groupIndex, c.released)
	}
	c.now++
	r := c.released
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, lane := range lanes {
		to := variableAt(addrs[lane])
		w.relays[bits.TrailingZeros64(uint64(to))].Or(uint64(s.clock.acquired[lane]))
		r.group.add(release{c.barrier, to})
		r.subGroups[s.first/width].add(release{s.clock.barrier, to})
		r.items[s.first+int(lane)].add(release{c.now, to})
	}
}

// before reports whether another item's access is ordered before what a lane does now.
func (w *worker) before(m mark, s *subGroup, lane uint8) bool {
	if local := m.item - w.clock.firstItem; local < uint32(w.groupItems) {
		if m.time < w.clock.barrier || local-uint32(s.first) < width && m.time < s.clock.barrier {
			return true
		}
	}
	group, local := w.split(m)
	found, _ := w.releases.Load(group)
	r, ok := found.(*releases)
	if !ok {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	to := r.group.since(m.time) | r.subGroups[local/width].since(m.time) | r.items[local].since(m.time)
	acquired := s.clock.acquired[lane]
	return to&acquired != 0 || to&w.relays.closure(acquired) != 0
}

// split gives the indexes of a mark's group, and of its item in that group.
func (w *worker) split(m mark) (group, local int) {
	return int(m.item-1) / w.groupItems, int(m.item-1) % w.groupItems
}
