package runtime

import (
	"cmp"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"
	"time"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
)

// Event is a point in a queue. A nil Event is done.
type Event struct {
	queue  *Queue
	err    error // of Mark itself
	ahead  points
	seq    uint64
	period *period

	// With profiling, one of these has its time.
	timed plugin.Event
	at    time.Time

	once sync.Once
	done <-chan struct{}
}

// Mark returns an event behind all that was submitted so far.
func (q *Queue) Mark() *Event {
	if err := q.enter(); err != nil {
		return &Event{err: err}
	}
	defer q.leave()
	e, inPlace := &Event{queue: q}, q.device.info.InPlace
	if inPlace {
		q.submitDeferred()
	} else {
		q.submit.Lock()
		defer q.submit.Unlock()
		q.flush()
	}
	if q.config.Profiling {
		e.stamp()
	}
	if !inPlace {
		q.recordFence(nil, nil)
	}
	mu.Lock()
	defer mu.Unlock()
	e.ahead, e.seq, e.period = q.ahead(), q.submitted, q.period
	return e
}

func (e *Event) stamp() {
	q := e.queue
	if q.device.info.InPlace {
		e.at = clock.Now()
	} else if e.timed = q.device.record(q.stream, true); e.timed != nil {
		goruntime.AddCleanup(e, plugin.Event.Release, e.timed)
	}
}

// After makes the queue's later commands wait for an event.
func (q *Queue) After(e *Event) {
	if e == nil {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	for _, p := range e.ahead {
		if p.queue != q {
			q.after.add(p)
			q.hasAfter.Store(true)
		}
	}
}

// Wait waits for the event, and returns the first failure before it in its period.
func (e *Event) Wait() error {
	if e == nil {
		return nil
	}
	if e.err != nil {
		return e.err
	}
	e.ahead.await()
	mu.Lock()
	defer mu.Unlock()
	if e.period.seq <= e.seq {
		return cmp.Or(e.queue.device.err(), e.period.err)
	}
	return e.queue.device.err()
}

// Done returns a channel that is closed when the event is done.
func (e *Event) Done() <-chan struct{} {
	if e == nil {
		return points{}.done()
	}
	e.once.Do(func() { e.done = e.ahead.done() })
	return e.done
}

// Since waits for two events, and returns the device's time between them.
func (e *Event) Since(start *Event) (time.Duration, error) {
	defer goruntime.KeepAlive([2]*Event{e, start})
	for _, each := range [2]*Event{start, e} {
		if err := each.awaitTime(); err != nil {
			return 0, err
		}
	}
	d := e.queue.device
	if other := start.queue.device; other != d {
		return 0, fmt.Errorf("sickle: Since: the events are of different devices, %s and %s", other.id, d.id)
	}
	if d.info.InPlace {
		return e.at.Sub(start.at), nil
	}
	elapsed, err := e.timed.Since(start.timed)
	if err != nil {
		return 0, d.Failed("time events", err)
	}
	return elapsed, nil
}

func (e *Event) awaitTime() error {
	switch {
	case e == nil:
		return errors.New("sickle: Since: the event was not made by Mark")
	case e.err != nil:
		return e.err
	case !e.queue.config.Profiling:
		return errors.New("sickle: Since needs queues made with the Profiling option")
	case e.queue.device.info.InPlace:
		return nil
	}
	return e.queue.device.wait(e.timed)
}
