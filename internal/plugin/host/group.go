package host

import (
	"iter"
	"runtime"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
)

func (w *worker) runGroup(id [3]int) {
	if raceEnabled {
		runGroupOnGoroutines(&group{job: w.job, id: id})
		return
	}
	if w.team == nil {
		w.team = takeTeam(w.job)
	}
	w.team.run(id)
}

// team runs one group at a time, with a coroutine for each item that needs one.
type team struct {
	group
	members []*member
	phase   phase
}

type member struct {
	item
	resume func() (struct{}, bool)
	stop   func()
}

// idleTeams is no sync.Pool, since a coroutine that is dropped is never collected.
var idleTeams = make(chan *team, runtime.NumCPU())

func takeTeam(j *job) (t *team) {
	select {
	case t = <-idleTeams:
	default:
		t = new(team)
	}
	t.job = j
	return t
}

func (w *worker) release() {
	t := w.team
	if t == nil {
		return
	}
	t.phase.stopWatching()
	// After a failure a coroutine may have gone, through runtime.Goexit.
	if w.failure.Load() == nil {
		t.job = nil
		t.arrays.Store(nil)
		select {
		case idleTeams <- t:
			return
		default:
		}
	}
	t.verdict = abort{}
	for _, m := range t.members {
		m.stop()
	}
}

// start runs item i up to its first barrier.
func (t *team) start(i int) *member {
	if i == len(t.members) {
		m := &member{item: item{group: &t.group}}
		m.resume, m.stop = iter.Pull(func(yield func(struct{}) bool) {
			m.yield = yield
			// There is one call of run, since barriers are told apart by their callers.
			for more := true; more; more = yield(struct{}{}) {
				m.run()
			}
		})
		t.members = append(t.members, m)
	}
	m := t.members[i]
	m.local = position(i, t.Group)
	m.resume()
	return m
}

func (t *team) run(id [3]int) {
	t.id = id
	size := t.Group[0] * t.Group[1] * t.Group[2]
	first := t.start(0)
	if first.barrier == 0 {
		// Then no item may reach a barrier, and plain calls will do.
		it := &item{group: &t.group}
		for i := 1; i < size && t.failure.Load() == nil; i++ {
			it.local = position(i, t.Group)
			it.run()
		}
		return
	}
	for i := 1; i < size; i++ {
		if !t.agrees(first, t.start(i)) {
			return
		}
	}
	for first.barrier != 0 {
		t.phase.run(t.job, t.members[:size])
		for _, m := range t.members[:size] {
			if !t.agrees(first, m) {
				return
			}
		}
	}
}

// agrees reports whether m has stopped where first did, with no failure so far.
// Items that it leaves waiting are unwound by [worker.release].
func (t *team) agrees(first, m *member) bool {
	if t.failure.Load() != nil {
		return false
	}
	if m.barrier == first.barrier {
		return true
	}
	if m.barrier == 0 {
		m = first
	}
	t.verdict = diverged
	m.resume()
	t.fail(&plugin.Panic{Item: Item{&m.item}.Global(), Msg: string(diverged)}) // in case the kernel recovered
	return false
}

func runGroupOnGoroutines(g *group) {
	size := g.Group[0] * g.Group[1] * g.Group[2]
	g.meeting = &meeting{size: size, round: newRound()}
	var items sync.WaitGroup
	for i := range size {
		items.Go(func() {
			defer g.meeting.leave()
			(&item{group: g, local: position(i, g.Group)}).run()
		})
	}
	items.Wait()
}

// meeting is the barrier of a group whose items are goroutines.
type meeting struct {
	mu    sync.Mutex
	size  int
	ended bool // an item has left the body
	round *round
}

type round struct {
	barrier uintptr
	arrived int
	over    chan struct{}
	broken  bool
}

func newRound() *round { return &round{over: make(chan struct{})} }

func (m *meeting) arrive(barrier uintptr) {
	m.mu.Lock()
	r := m.round
	r.arrived++
	switch {
	case m.ended || r.arrived > 1 && r.barrier != barrier:
		m.endRound(true)
	case r.arrived == m.size:
		m.endRound(false)
	default:
		r.barrier = barrier
	}
	m.mu.Unlock()
	// Taking the lock again here would order this item after faster ones.
	<-r.over
	if r.broken {
		panic(diverged)
	}
}

// leave follows the report of the item's own panic, which therefore comes first.
func (m *meeting) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ended = true
	if m.round.arrived > 0 {
		m.endRound(true)
	}
}

func (m *meeting) endRound(broken bool) {
	m.ended = m.ended || broken
	m.round.broken = broken
	close(m.round.over)
	m.round = newRound()
}
