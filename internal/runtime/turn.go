package runtime

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// ErrBusy is the error of a call that conflicts with a View or Update in progress.
var ErrBusy = errors.New("sickle: the memory is busy in a View or Update")

// turn is a call's right to some host addresses. Calls whose turns conflict run in
// the order in which they arrived.
type turn struct {
	reads, writes set
	// lent means that the user's code has the memory, in a View or Update of
	// buffer. Waiting for that could deadlock, so a conflicting call fails.
	lent bool
	// passesLent is for a call that touches no data which is lent, unless by its own buffer.
	passesLent bool
	buffer     *Buffer // that the call is a method of, or nil
	taken      bool
	// shallow, if it is not nil, has not listed its addresses yet. Only the oldest turn can be like that.
	shallow *shallowLaunch
}

// turns lists the calls in progress, and those that wait, oldest first.
var turns []*turn

// ordinaryChanges counts the calls that have written ordinary memory, or changed what buffers hold.
var ordinaryChanges atomic.Uint64

func (t *turn) reset() { t.reads, t.writes = t.reads[:0], t.writes[:0] }

// add is quickest for extents that come in the order of their addresses.
func (t *turn) add(e extent, write bool) {
	if write {
		t.writes.add(e)
	} else {
		t.reads.add(e)
	}
}

func (t *turn) same(o *turn) bool {
	return slices.Equal(t.reads, o.reads) && slices.Equal(t.writes, o.writes)
}

// lentMemory is what the user's code has at the moment. mu is held.
func lentMemory() (lent set) {
	for _, t := range turns {
		if t.lent {
			for _, e := range slices.Concat(t.reads, t.writes) {
				lent.add(e)
			}
		}
	}
	return lent
}

func (t *turn) conflicts(o *turn) bool {
	return meet(t.writes, o.writes) || meet(t.writes, o.reads) || meet(t.reads, o.writes)
}

func meet(short, long set) bool {
	if len(short) > len(long) {
		short, long = long, short
	}
	return slices.ContainsFunc(short, long.overlaps)
}

// take waits until no earlier turn conflicts.
func (t *turn) take() error { return t.takeUnless(endless) }

// takeUnless is take, but gives up once ctx ends.
func (t *turn) takeUnless(ctx context.Context) error {
	mu.Lock()
	turns, t.taken = append(turns, t), true
	if oldest := turns[0].shallow; oldest != nil {
		mu.Unlock()
		oldest.deepen()
		mu.Lock()
	}
	blocked, err := t.blocked()
	if blocked {
		err = t.wait(ctx)
	}
	if err != nil {
		t.endLocked()
	}
	mu.Unlock()
	return err
}

func (t *turn) blocked() (blocked bool, err error) {
	for _, earlier := range turns {
		passes := earlier.lent && t.passesLent && earlier.buffer != t.buffer
		switch {
		case earlier == t:
			return blocked, nil
		case passes || !t.conflicts(earlier):
		case earlier.lent:
			return false, ErrBusy
		default:
			blocked = true
		}
	}
	return blocked, nil
}

func (t *turn) wait(ctx context.Context) error {
	var busy error
	err := waitUntil(ctx, func() bool {
		var blocked bool
		blocked, busy = t.blocked()
		return !blocked
	})
	return cmp.Or(err, busy)
}

// end gives the turn up, if it is taken.
func (t *turn) end() {
	if t.taken {
		mu.Lock()
		t.endLocked()
		mu.Unlock()
	}
}

func (t *turn) endLocked() {
	i, last := slices.Index(turns, t), len(turns)-1
	if i < last {
		copy(turns[i:], turns[i+1:])
		changed.Broadcast()
	}
	turns[last] = nil
	turns, t.taken, t.shallow = turns[:last], false, nil
}
