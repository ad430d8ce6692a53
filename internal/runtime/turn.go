package runtime

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// ErrBusy is the error of a call that conflicts with a View or Update in progress.
var ErrBusy = errors.New("sickle: the memory is busy in a View or Update")

// turn is a call's claim on host addresses. Calls whose turns conflict run in
// the order in which they arrived.
type turn struct {
	reads, writes []extent
	// lent means that the user's code has the memory. Waiting for that could
	// deadlock, so a conflicting call fails.
	lent bool
	// passesLent is for a call that touches no data which a lent turn covers.
	passesLent bool
	taken      bool
}

// turns lists the calls in progress, and those that wait, oldest first.
var turns []*turn

// ordinaryWrites counts the calls that have finished writing ordinary memory.
var ordinaryWrites atomic.Uint64

// A list longer than this is kept as a [set].
const longList = 16

func (t *turn) reset() { t.reads, t.writes = t.reads[:0], t.writes[:0] }

func (t *turn) add(e extent, write bool) {
	if write {
		t.writes = append(t.writes, e)
	} else {
		t.reads = append(t.reads, e)
	}
}

func (t *turn) sort() {
	if len(t.reads) > longList {
		t.reads = merge(t.reads)
	}
	if len(t.writes) > longList {
		t.writes = merge(t.writes)
	}
}

func (t *turn) same(o *turn) bool {
	return slices.Equal(t.reads, o.reads) && slices.Equal(t.writes, o.writes)
}

func (t *turn) conflicts(o *turn) bool {
	return meet(t.writes, o.writes) || meet(t.writes, o.reads) || meet(t.reads, o.writes)
}

func meet(short, long []extent) bool {
	if len(short) > len(long) {
		short, long = long, short
	}
	for _, e := range short {
		if len(long) > longList {
			if set(long).overlaps(e) {
				return true
			}
		} else if slices.ContainsFunc(long, e.overlaps) {
			return true
		}
	}
	return false
}

// take waits until no earlier turn conflicts.
func (t *turn) take() error { return t.takeUnless(context.Background()) }

// takeUnless is take, but gives up once ctx is done. ctx may be nil.
func (t *turn) takeUnless(ctx context.Context) error {
	t.sort()
	mu.Lock()
	turns, t.taken = append(turns, t), true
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
		switch {
		case earlier == t:
			return blocked, nil
		case earlier.lent && t.passesLent || !t.conflicts(earlier):
		case earlier.lent:
			return false, ErrBusy
		default:
			blocked = true
		}
	}
	return blocked, nil
}

func (t *turn) wait(ctx context.Context) error {
	if ctx != nil {
		defer context.AfterFunc(ctx, func() {
			mu.Lock()
			defer mu.Unlock()
			changed.Broadcast()
		})()
	}
	for {
		changed.Wait()
		if ctx != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if blocked, err := t.blocked(); !blocked {
			return err
		}
	}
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
	turns, t.taken = turns[:last], false
}
