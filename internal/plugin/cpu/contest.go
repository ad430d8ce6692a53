package cpu

import (
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/target/amd64"
)

// contest finds a kernel's fastest entry by timing them on neighbouring pieces
// of a real launch. Estimates cannot know how lanes will diverge on the data, or
// how slow this processor's gathers are. All entries give the same results.
type contest struct {
	rounds atomic.Int32
	wins   [amd64.MaxEntries]atomic.Int32
	winner atomic.Pointer[amd64.Entry]
}

const (
	winsNeeded = 5  // one round may be upset by an interrupt or by uneven work
	doubt      = 3  // an entry takes part if it is estimated to cost less than this many times the best
	roundUnits = 16 // the most for each entry in a round
	// contestUnits is how many of the widest vectors each thread must have, so that no entry leaves one idle.
	contestUnits = 8
)

// run runs some units of the prepared work. It reports whether the launch should go on.
func (t *thread) run(w *work, first, count int64) (ok bool, err error) {
	entry := w.entry
	if rivals := int64(w.rivalCount); rivals > 0 {
		if piece := min(count/rivals, roundUnits); piece > 0 && w.kernel.contest.winner.Load() == nil {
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
		rival, start := w.rivals[(turn+i)%w.rivalCount], now()
		if ok, err := t.runEntry(w, &w.kernel.Entries[rival], first+int64(i)*piece, piece); !ok {
			return false, err
		}
		if took := now() - start; i == 0 || took < least {
			fastest, least = rival, took
		}
	}
	if c.wins[fastest].Add(1) == winsNeeded {
		c.winner.CompareAndSwap(nil, &w.kernel.Entries[fastest])
	}
	return true, nil
}
