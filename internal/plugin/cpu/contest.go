package cpu

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/target/simd"
)

// contest finds a kernel's fastest entry by timing them on neighbouring pieces
// of a real launch. Estimates cannot know how lanes will diverge on the data, or
// how slow this processor's gathers are. All entries give the same results.
//
// Its rounds are spread over the whole range, whose first items may be unlike the rest.
// A first launch meets cold caches and fresh pages, which hide the difference. So
// the contest is held again each time that the number of launches has doubled.
type contest struct {
	launches atomic.Int64
	rounds   atomic.Int32
	due      atomic.Int64 // the unit from which the next round may be held
	times    [simd.MaxEntries]atomic.Int64
	winner   atomic.Pointer[simd.Entry] // so far
}

// TrustsEstimates turns contests off. It is for measuring code under an emulator, whose times say nothing of a processor's.
var TrustsEstimates bool

const (
	contestRounds = 24
	laps          = 4 // in a round, so that uneven work falls on all entries alike
	lapUnits      = 4 // the most for each entry in a lap
	leastRounds   = 4 // to name a winner
	// doubt bounds by what factor entries may differ: in their estimates, to take part,
	// and in the times of one round, which an interrupt may upset.
	doubt = 3
	// contestUnits is how many of the widest vectors each thread must have, so that no entry leaves one idle.
	contestUnits = 8
)

// enter notes a launch that is fit for the contest.
func (c *contest) enter() {
	if n := c.launches.Add(1); n&(n-1) == 0 && !c.isOpen() {
		for i := range c.times {
			c.times[i].Store(0)
		}
		c.rounds.Store(0)
	}
	c.due.Store(0)
}

func (c *contest) isOpen() bool { return c.rounds.Load() < contestRounds }

// claimRound reports whether the chunk from first on, of a launch with so many units, is to start with a round.
func (c *contest) claimRound(first, units int64) bool {
	due := c.due.Load()
	return c.isOpen() && first >= due && c.due.CompareAndSwap(due, first+units/contestRounds)
}

// score adds the times of a round, so that heavy work counts for most.
func (c *contest) score(w *work, took []time.Duration) {
	fastest := w.rivals[0]
	for i, rival := range w.rivals[:w.rivalCount] {
		if c.times[rival].Add(int64(min(took[i], doubt*slices.Min(took)))) < c.times[fastest].Load() {
			fastest = rival
		}
	}
	if c.rounds.Add(1) >= leastRounds {
		c.winner.Store(&w.kernel.Entries[fastest])
	}
}

// run runs some units of the prepared work. It reports whether the launch should go on.
func (t *thread) run(w *work, first, count int64) (ok bool, err error) {
	entry, c := w.entry, &w.kernel.contest
	if rivals := int64(w.rivalCount); rivals > 0 {
		if count >= rivals && c.claimRound(first, w.units) {
			units, ok, err := t.round(w, first, count)
			if !ok || units == count {
				return ok, err
			}
			first, count = first+units, count-units
		}
		entry = cmp.Or(c.winner.Load(), entry)
	}
	return t.runEntry(w, entry, first, count)
}

// round times each rival on an equal share of a chunk's first units, and returns their number.
func (t *thread) round(w *work, first, count int64) (units int64, ok bool, err error) {
	c, rivals := &w.kernel.contest, int64(w.rivalCount)
	piece := min(max(count/(laps*rivals), 1), lapUnits)
	turn := int64(c.rounds.Load())
	var took [simd.MaxEntries]time.Duration
	for lap := range min(laps, count/(piece*rivals)) {
		for i := range rivals {
			place := (turn + lap + i) % rivals // going first is a handicap, so the entries take turns
			start := clock.Elapsed()
			if ok, err := t.runEntry(w, &w.kernel.Entries[w.rivals[place]], first+units, piece); !ok {
				return units, false, err
			}
			took[place] += clock.Elapsed() - start
			units += piece
		}
	}
	c.score(w, took[:rivals])
	return units, true, nil
}
