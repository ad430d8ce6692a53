package host

import (
	"sync"
	"sync/atomic"
	"time"
)

// A phase takes a team's members from one barrier to the next, one after another. A member
// may spin on a lock that a later one took before the barrier. So when one runs for long, a
// timer gives each of those behind it a goroutine.
type phase struct {
	members []*member
	// progress counts phases in its upper half, and in its lower the members that nobody has resumed.
	progress atomic.Uint64
	relieved chan struct{} // gets a value once the timer's goroutines are done

	mu    sync.Mutex
	timer *time.Timer // nil between jobs
	seen  uint64      // progress, at the timer's last look
}

const stallTime = 10 * time.Millisecond

// run resumes each member once, unless the job fails.
func (p *phase) run(j *job, members []*member) {
	if p.timer == nil {
		p.watch()
	}
	p.members = members
	progress := (p.progress.Load()>>32+1)<<32 | uint64(len(members))
	p.progress.Store(progress)
	defer func() { // a member may call runtime.Goexit
		if !p.progress.CompareAndSwap(progress, progress>>32<<32) {
			<-p.relieved
		}
	}()
	for _, m := range members {
		if j.failure.Load() != nil || !p.progress.CompareAndSwap(progress, progress-1) {
			return
		}
		progress--
		m.resume()
	}
}

func (p *phase) watch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.relieved == nil {
		p.relieved = make(chan struct{})
	}
	p.timer = time.AfterFunc(stallTime, p.look)
}

func (p *phase) stopWatching() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
}

func (p *phase) look() {
	p.mu.Lock()
	progress := p.progress.Load()
	stalled := progress == p.seen && uint32(progress) > 0
	p.seen = progress
	if p.timer != nil {
		p.timer.Reset(stallTime)
	}
	p.mu.Unlock()
	if !stalled || !p.progress.CompareAndSwap(progress, progress>>32<<32) {
		return
	}
	var resumed sync.WaitGroup
	for _, m := range p.members[len(p.members)-int(uint32(progress)):] {
		resumed.Go(func() { m.resume() })
	}
	resumed.Wait()
	p.relieved <- struct{}{}
}
