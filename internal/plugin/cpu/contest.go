package cpu

import (
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/target/simd"
)

// contest finds a kernel's fastest entry by timing them on neighbouring pieces
// of a real launch. Estimates cannot know how lanes will diverge on the data, or
// how slow this processor's gathers are. All entries give the same results.
//
// A first launch meets cold caches and fresh pages, which hide the difference. So
// the contest is held again each time that the number of launches has doubled.
type contest struct {
	launches atomic.Int64
	rounds   atomic.Int32
	wins     [simd.MaxEntries]atomic.Int32
	settled  atomic.Bool
	winner   atomic.Pointer[simd.Entry] // of the last contest that ended
}

const (
	winsNeeded = 5  // one round may be upset by an interrupt or by uneven work
	doubt      = 3  // an entry takes part if it is estimated to cost less than this many times the best
	roundUnits = 16 // the most for each entry in a round
	// contestUnits is how many of the widest vectors each thread must have, so that no entry leaves one idle.
	contestUnits = 8
)

// enter notes a launch that is fit for the contest.
func (c *contest) enter() {
	if n := c.launches.Add(1); n&(n-1) == 0 && c.settled.Load() {
		for i := range c.wins {
			c.wins[i].Store(0)
		}
		c.settled.Store(false)
	}
}

// run runs some units of the prepared work. It reports whether the launch should go on.
func (t *thread) run(w *work, first, count int64) (ok bool, err error) {
	entry := w.entry
	if rivals := int64(w.rivalCount); rivals > 0 {
		if piece := min(count/rivals, roundUnits); piece > 0 && !w.kernel.contest.settled.Load() {
			if ok, err := t.round(w, first, piece); !ok || count == piece*rivals {
				return ok, err
			}
			first, count = first+piece*rivals, count-piece*rivals
		}
		if winner := w.kernel.contest.winner.Load(); winner != nil {
			entry = winner
		}
	}
	return t.runEntry(w, entry, first, count)
}

func (t *thread) round(w *work, first, piece int64) (ok bool, err error) {
	c := &w.kernel.contest
	turn := int(c.rounds.Add(1)) // going first is a handicap, so the entries take turns
	var fastest uint8
	var least time.Duration
	for i := range w.rivalCount {
		rival, start := w.rivals[(turn+i)%w.rivalCount], clock.Elapsed()
		if ok, err := t.runEntry(w, &w.kernel.Entries[rival], first+int64(i)*piece, piece); !ok {
			return false, err
		}
		if took := clock.Elapsed() - start; i == 0 || took < least {
			fastest, least = rival, took
		}
	}
	if c.wins[fastest].Add(1) >= winsNeeded && !c.settled.Swap(true) {
		c.winner.Store(&w.kernel.Entries[fastest])
	}
	return true, nil
}
