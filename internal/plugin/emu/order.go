package emu

import (
	"sync/atomic"

	"github.com/sickle/sickle/internal/ir"
)

// clock orders a group's accesses. It ticks at each barrier and each release.
//
// Sequentially consistent atomics order accesses too. Their addresses are not
// followed: an access that its item has since released counts as before all
// that any item does after an acquire. That errs only toward silence.
type clock struct {
	firstItem    uint32 // the group's, as in [mark]
	now, barrier uint32
	released     *releases // nil until the group's first
}

// subClock is a sub-group's part of the clock.
type subClock struct {
	barrier  uint32
	acquired uint32 // a mask of lanes
}

// releases holds the times before which a group's accesses are released.
type releases struct {
	group            atomic.Uint32
	subGroups, items []atomic.Uint32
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
	var acquired uint32
	for i := range subGroups {
		if subGroups[i].clock.acquired != 0 {
			acquired = 1<<width - 1
		}
	}
	for i := range subGroups {
		subGroups[i].clock = subClock{w.clock.now, acquired}
	}
	return w.clock.now
}

func (in *instr) acquires() bool { return in.access.Flags&ir.Ordered != 0 && in.op != ir.OpAtomicStore }
func (in *instr) releases() bool { return in.access.Flags&ir.Ordered != 0 && in.op != ir.OpAtomicLoad }

func (w *worker) release(s *subGroup, lanes []uint8) {
	c := &w.clock
	if c.released == nil {
		c.released = &releases{subGroups: make([]atomic.Uint32, len(w.subGroups)), items: make([]atomic.Uint32, w.groupItems)}
		w.releases.Store(w.groupIndex, c.released)
	}
	c.now++
	c.released.group.Store(c.barrier)
	c.released.subGroups[s.first/width].Store(s.clock.barrier)
	for _, lane := range lanes {
		c.released.items[s.first+int(lane)].Store(c.now)
	}
}

// before reports whether another item's access is ordered before what a lane does now.
func (w *worker) before(m mark, s *subGroup, lane uint8) bool {
	if local := m.item - w.clock.firstItem; local < uint32(w.groupItems) {
		if m.time < w.clock.barrier || local-uint32(s.first) < width && m.time < s.clock.barrier {
			return true
		}
	}
	if s.clock.acquired>>lane&1 == 0 {
		return false
	}
	group, local := w.split(m)
	found, _ := w.releases.Load(group)
	r, ok := found.(*releases)
	return ok && m.time < max(r.group.Load(), r.subGroups[local/width].Load(), r.items[local].Load())
}

// split gives the indexes of a mark's group, and of its item in that group.
func (w *worker) split(m mark) (group, local int) {
	return int(m.item-1) / w.groupItems, int(m.item-1) % w.groupItems
}
