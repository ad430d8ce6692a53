package runtime

import (
	"maps"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// A launch that works in place need not know where the rows of a long table are, as long as no other
// call is in progress and all memory is plainly the host's. It then runs with a shallow capture.
// The walk is made up for only if another call arrives, which must know whether to wait, or if it fails.

// shallowLaunch is such a launch.
type shallowLaunch struct {
	*operation
	walk sync.Once
}

// These are guarded by mu.
var (
	marked        = map[*block]struct{}{} // blocks that may have marks
	allocsOffHost int                     // of devices that do not work in place
)

// isAllPlain reports whether no block needs anything done before or after the host uses it. mu is held.
func isAllPlain() bool {
	maps.DeleteFunc(marked, func(b *block, _ struct{}) bool { return len(b.marks) == 0 })
	for q := range loggingInPlace {
		if !q.tail().retired() {
			return false
		}
	}
	return len(awayFromHost) == 0 && len(marked) == 0 && allocsOffHost == 0
}

// captureOnce reads what the kernel reaches. Only the first try may leave the call shallow, and it then has its turn.
func (o *operation) captureOnce(r *plugin.Request, first bool, changes uint64) error {
	d := o.queue.device
	switch {
	case !first:
	case d.IsHost():
		o.call.Depth = capture.IfLong
	case d.info.InPlace:
		o.call.Depth = capture.IfItPays
	}
	err := d.linked().Capture(&o.call, r, &holdings)
	o.call.Depth = capture.Whole
	if !o.call.Shallow || err == nil && o.takeShallowTurn(changes) {
		return err
	}
	return d.linked().Capture(&o.call, r, &holdings)
}

func (o *operation) takeShallowTurn(changes uint64) bool {
	mu.Lock()
	defer mu.Unlock()
	if len(turns) > 0 || ordinaryChanges.Load() != changes || !isAllPlain() {
		return false
	}
	o.turn.reset()
	o.shallow = &shallowLaunch{operation: o}
	turns, o.turn.taken, o.turn.shallow = append(turns, &o.turn), true, o.shallow
	o.writesOrdinary = true // for all it knows
	return true
}

// deepen gives the launch's turn its addresses, unless the launch is over. mu is not held.
func (s *shallowLaunch) deepen() {
	s.walk.Do(func() {
		var exact turn
		exact.list(s.call.Deepened(&holdings))
		mu.Lock()
		defer mu.Unlock()
		s.turn.reads, s.turn.writes, s.turn.shallow = exact.reads, exact.writes, nil
	})
}

// end comes before the operation is used again.
func (s *shallowLaunch) end() { s.walk.Do(func() {}) }

// listWrites adds to the launch's accesses what its kernel may have written of any block, for a failure to mark.
func (s *shallowLaunch) listWrites() {
	s.deepen()
	held := cursor{index: registry.Load()}
	for _, e := range s.turn.writes {
		for found := range held.overlapping(e) {
			s.accesses = appendAccess(s.accesses, found, found.clip(e), false, true)
		}
	}
}
