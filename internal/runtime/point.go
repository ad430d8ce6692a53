package runtime

import (
	"context"
	"slices"
)

// point is a command of a queue, and so all before it.
type point struct {
	queue *Queue
	seq   uint64
}

func (p point) retired() bool { return p.queue.done.Load() >= p.seq }

// fence makes sure that there is a fence behind p.
func (p point) fence() {
	q := p.queue
	mu.Lock()
	fenced := q.fenced >= p.seq
	mu.Unlock()
	if fenced {
		return
	}
	q.submit.Lock()
	defer q.submit.Unlock()
	if q.fenced < p.seq {
		q.recordFence(nil, nil)
	}
}

// holdFence returns the first fence behind p for the caller to unref, or nil if there is none.
func (p point) holdFence() *fence {
	mu.Lock()
	defer mu.Unlock()
	if p.retired() {
		return nil
	}
	for _, f := range p.queue.fences {
		if f.seq >= p.seq {
			f.refs.Add(1)
			return f
		}
	}
	return nil
}

// await returns when p is retired. The caller holds no lock.
func (p point) await() {
	if !p.retired() {
		p.fence()
		p.advance(true)
	}
}

// poll retires what is done of the commands up to p.
func (p point) poll() { p.advance(false) }

func (p point) advance(block bool) {
	q := p.queue
	for done := q.done.Load(); done < p.seq; done = q.done.Load() {
		f := point{q, done + 1}.holdFence()
		if f == nil {
			if q.done.Load() == done {
				return
			}
			continue
		}
		if !block && f.event != nil {
			if ready, err := f.event.Done(); !ready && err == nil {
				f.unref()
				return
			}
		}
		err := q.device.wait(f.event)
		f.follows.await() // they are done, and their failures must be marked first
		q.retire(f, err)
		f.unref()
	}
}

// points is a set of commands, with the latest of each queue.
type points []point

// add leaves out what is retired.
func (s *points) add(p point) {
	if p.retired() || s.cover(p) {
		return
	}
	*s = append(slices.DeleteFunc(*s, func(old point) bool { return old.queue == p.queue || old.retired() }), p)
}

func (s points) cover(p point) bool {
	for _, old := range s {
		if old.queue == p.queue {
			return old.seq >= p.seq
		}
	}
	return false
}

func (s points) retired() bool {
	return !slices.ContainsFunc(s, func(p point) bool { return !p.retired() })
}

func (s points) await() {
	for _, p := range s {
		p.await()
	}
}

// awaitUnless is await, but gives up once ctx ends.
func (s points) awaitUnless(ctx context.Context) error {
	if ctx == nil {
		s.await()
		return nil
	}
	if s.retired() {
		return nil
	}
	select {
	case <-s.done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// done returns a channel that is closed once all are retired.
func (s points) done() <-chan struct{} {
	done := make(chan struct{})
	s = slices.DeleteFunc(slices.Clone(s), point.retired)
	if len(s) == 0 {
		close(done)
		return done
	}
	go func() {
		s.await()
		close(done)
	}()
	return done
}
