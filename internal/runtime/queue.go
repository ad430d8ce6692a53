package runtime

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/plugin"
)

// Config is how a queue is made.
type Config struct {
	Profiling bool
	// PanicError makes the error that users see for a kernel's panic.
	PanicError func(plugin.Panic) error
}

// Queue is an in-order queue. On a device that works in place each call does
// its work before it returns, and only a batch uses the log.
type Queue struct {
	device *Device
	config Config
	track  track

	// Every call holds open for reading. Close takes it for good.
	open    sync.RWMutex
	closing atomic.Bool

	submit sync.Mutex // guards the stream, and comes before mu
	stream plugin.Stream
	behind points // other queues' commands that the stream already waits for
	log
	stopper stopper
	batch   batch

	after    points      // what Queue.After named; guarded by mu
	hasAfter atomic.Bool // after has ever held anything

	launches, compiles, compileTime, bytesToDevice, bytesToHost atomic.Int64
}

// Stats counts what a queue has done.
type Stats struct {
	Launches, Compiles         int64
	BytesToDevice, BytesToHost int64
	CompileTime                time.Duration
	BytesInUse                 int64
}

var errQueueClosed = errors.New("sickle: the queue is closed")

// NewQueue returns a queue on the device.
func (d *Device) NewQueue(config Config) (q *Queue, err error) {
	if err := d.err(); err != nil {
		return nil, err
	}
	q = &Queue{device: d, config: config}
	q.period = new(period)
	if !d.IsHost() {
		if q.stream, err = d.takeStream(); err != nil {
			return nil, err
		}
	}
	if !d.info.InPlace {
		err = q.openLog()
	}
	if err == nil {
		err = q.openTrack()
	}
	if err != nil {
		q.release()
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	d.queues[q] = struct{}{}
	return q, nil
}

// Device is the device that the queue runs on.
func (q *Queue) Device() *Device { return q.device }

// Stats returns the queue's counts.
func (q *Queue) Stats() Stats {
	s := Stats{Launches: q.launches.Load(), Compiles: q.compiles.Load(), CompileTime: time.Duration(q.compileTime.Load()),
		BytesToDevice: q.bytesToDevice.Load(), BytesToHost: q.bytesToHost.Load()}
	if q.device != nil {
		s.BytesInUse = q.device.bytesInUse.Load()
	}
	return s
}

// enter starts a call, which [Queue.leave] ends.
func (q *Queue) enter() error {
	if q == nil || q.device == nil {
		return errors.New("sickle: the queue was not made by NewQueue")
	}
	if !q.open.TryRLock() {
		return errQueueClosed
	}
	if err := q.device.err(); err != nil {
		q.leave()
		return err
	}
	return nil
}

func (q *Queue) leave() { q.open.RUnlock() }

// Wait waits for all submitted work, and returns the first failure that no call has reported.
func (q *Queue) Wait() error {
	if err := q.enter(); err != nil {
		return err
	}
	defer q.leave()
	return q.drain()
}

func (q *Queue) drain() error {
	mu.Lock()
	ahead, ended := q.ahead(), q.period
	if len(ahead) > 0 || ended.err != nil {
		q.period = new(period)
	}
	mu.Unlock()
	ahead.await()
	mu.Lock()
	defer mu.Unlock()
	if err := cmp.Or(q.device.err(), ended.err); err != nil {
		return err
	}
	return q.batch.takeFailure()
}

// ahead lists what a command submitted now would come after. mu is held.
func (q *Queue) ahead() (all points) {
	all.add(q.tail())
	for _, p := range q.after {
		all.add(p)
	}
	return all
}

// Close waits for calls in progress, does as Wait, and releases the queue.
func (q *Queue) Close() error {
	if q == nil || q.device == nil {
		return q.enter()
	}
	if q.closing.Swap(true) {
		return errQueueClosed
	}
	q.open.Lock()
	err := q.drain()
	mu.Lock()
	delete(q.device.queues, q)
	delete(loggingInPlace, q)
	mu.Unlock()
	q.release()
	return err
}

func (q *Queue) release() {
	q.submit.Lock()
	defer q.submit.Unlock()
	q.closeTrack()
	q.closeLog()
	q.closeStopper()
	if q.stream != nil {
		q.device.putStream(q.stream)
	}
	q.stream, q.behind = nil, nil
}
