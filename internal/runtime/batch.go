package runtime

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/fusion"
	"github.com/sickle/sickle/internal/runtime/trace"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// A batch defers only the last thing that a launch does. A deferred launch has taken its
// turn, has its data and its variant, and is in the log like any other, so that all which
// depends on it knows. It is just not in the stream yet. Whatever is about to put anything
// else there, a fence included, calls [Queue.flush] first.

// A batch is submitted in parts, so that the device works while the host prepares. The first is
// short, for an early start. Where they end depends on nothing but the calls, so they repeat as those do.
const (
	firstPart   = 16
	longestPart = fenceEvery
)

// batch is a queue's state for [Queue.Batch].
type batch struct {
	depth atomic.Int32  // counts the calls in progress
	last  atomic.Uint64 // the last command that was deferred
	// failure is the first of submitting that no call has returned. mu guards it.
	failure error
	opening sync.Mutex // of the log, on a device that works in place

	// The rest is guarded by Queue.submit.
	deferred []*deferredLaunch // those past its length are kept for reuse
	parts    int               // counts the full parts in a row
	units    []unit
	steps    []plugin.Step
	fuser    fuser
}

// deferredLaunch is a command whose kernel is still to be put in the stream.
type deferredLaunch struct {
	seq      uint64
	name     string // the Name option
	site     *trace.Site
	kernel   *kernel
	prepared *variant.Prepared
	buffers  variant.Buffers
	fusion.Launch
}

// Batch calls f, and meanwhile defers the launches that need not wait.
func (q *Queue) Batch(f func() error) (err error) {
	if err := q.beginBatch(f); err != nil {
		return err
	}
	start, launches := traceTime(), q.launches.Load()
	returned := false
	defer func() {
		err = cmp.Or(err, q.endBatch(returned && err == nil))
		q.traceBatch(start, q.launches.Load()-launches)
	}()
	err, returned = f(), true
	return err
}

func (q *Queue) beginBatch(f func() error) error {
	if err := q.enter(); err != nil {
		return err
	}
	defer q.leave()
	if f == nil {
		return errors.New("sickle: Batch of a nil func")
	}
	if q.device.info.InPlace && !q.device.IsHost() {
		if err := q.openLogInPlace(); err != nil {
			return err
		}
	}
	if q.batch.depth.Add(1) == 1 {
		q.batch.fuser.number.Store(batchNumbers.Add(1))
	}
	return nil
}

// openLogInPlace gives a queue the log that it has no use for outside batches.
func (q *Queue) openLogInPlace() error {
	q.batch.opening.Lock()
	defer q.batch.opening.Unlock()
	if q.commands != nil {
		return nil
	}
	if err := q.openLog(); err != nil {
		q.closeLog()
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	loggingInPlace[q] = struct{}{}
	return nil
}

// endBatch submits what is deferred. Unless it reports a failure of that, the queue's Wait does.
func (q *Queue) endBatch(reports bool) error {
	q.batch.depth.Add(-1)
	if !q.open.TryRLock() {
		return nil // Close submits it
	}
	defer q.leave()
	q.submitDeferred()
	if !reports {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	return q.batch.takeFailure()
}

func (b *batch) takeFailure() (err error) {
	err, b.failure = b.failure, nil
	return err
}

// hasDeferred reports whether a launch that was deferred may not be over yet.
func (q *Queue) hasDeferred() bool { return q.done.Load() < q.batch.last.Load() }

// submitDeferred is flush for a caller that holds no lock.
func (q *Queue) submitDeferred() {
	if !q.hasDeferred() {
		return
	}
	q.submit.Lock()
	q.flush()
	q.submit.Unlock()
	if q.device.info.InPlace {
		point{q, q.batch.last.Load()}.poll()
	}
}

// mayDefer reports whether a launch whose regions are located can wait for the batch, as far as its memory tells.
func (o *operation) mayDefer() bool {
	q := o.queue
	if q.batch.depth.Load() == 0 || q.device.IsHost() || o.ctx != nil || o.writesOrdinary {
		return false
	}
	// In place there is no copy of what it reads, which the caller may change once it returns.
	return !q.device.info.InPlace || !slices.Contains(o.places, nil)
}

// deferLaunch adds a logged launch to the batch. q.submit is held.
func (o *operation) deferLaunch(seq uint64) {
	q, b := o.queue, &o.queue.batch
	n := len(b.deferred)
	b.deferred = slices.Grow(b.deferred, 1)[:n+1]
	if b.deferred[n] == nil {
		b.deferred[n] = &deferredLaunch{prepared: new(variant.Prepared)}
	}
	l := b.deferred[n]
	l.seq, l.name, l.site, l.kernel, l.buffers = seq, o.call.Request.Name, o.site, o.kernel, o.buffers
	o.describe(&l.Launch)
	l.prepared, o.prepared = o.prepared, l.prepared
	b.last.Store(seq)
	q.launches.Add(1)

	switch parts := b.parts; {
	case b.depth.Load() == 0: // another goroutine's batch has ended meanwhile
		q.flush()
	case n+1 >= min(firstPart<<parts, longestPart):
		q.flush()
		b.parts = min(parts+1, longestPart/firstPart)
	}
}

// loggingInPlace holds the open queues that work in place and have a log. mu guards it.
var loggingInPlace = map[*Queue]struct{}{}

// deferredInPlace lists the launches that are still to run on the host's own memory.
func deferredInPlace() (all points) {
	mu.Lock()
	defer mu.Unlock()
	for q := range loggingInPlace {
		all.add(q.tail())
	}
	return all
}
