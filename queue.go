package sickle

import (
	"time"

	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/hidden"
)

// Queue runs commands on one device, as if in order. Several queues overlap
// their work. Make one with [NewQueue].
type Queue struct{ hiddenQueue }

type hiddenQueue = hidden.Field[*runtime.Queue]

func (q *Queue) impl() *runtime.Queue {
	if q == nil || *q == (Queue{}) {
		return new(runtime.Queue) // whose calls fail
	}
	return hidden.Get(q.hiddenQueue)
}

// QueueOption is an option of [NewQueue].
type QueueOption struct {
	selector  string
	profiling bool
}

// On picks the device. The selector is an ID ("cuda:1"), a back end ("cuda"),
// "gpu", or a comma-separated list of those, in which the first match wins.
func On(selector string) QueueOption { return QueueOption{selector: selector} }

// Profiling gives the queue's events the times that [Event.Since] needs.
func Profiling() QueueOption { return QueueOption{profiling: true} }

// NewQueue returns a queue on the device that [On] selects, or else the
// environment variable SICKLE_DEVICE. With neither it takes a discrete GPU, an integrated one,
// "cpu" or "host": the first that opens and has every feature that the program's kernels
// need. In a program built with -race or -cover it takes "host", where those see kernels.
func NewQueue(opts ...QueueOption) (*Queue, error) {
	config := runtime.Config{PanicError: newKernelError}
	var selector string
	for _, o := range opts {
		if o.selector != "" {
			selector = o.selector
		}
		config.Profiling = config.Profiling || o.profiling
	}
	d, err := runtime.Select(selector)
	if err != nil {
		return nil, err
	}
	q, err := d.NewQueue(config)
	if err != nil {
		return nil, err
	}
	return &Queue{hidden.Of(q)}, nil
}

// Device is the device that q runs on.
func (q *Queue) Device() *Device { return wrapDevice(q.impl().Device()) }

// Wait waits for all that was submitted so far. It returns the first failure,
// since the last Wait, of a call that had returned before its work was done.
func (q *Queue) Wait() error { return q.impl().Wait() }

// Batch calls f. Calls on q that need not wait may meanwhile be held back, fused, compiled
// side by side and submitted together. Whatever needs their results, from any goroutine or
// queue, submits them first, and so does [Queue.Mark]. Each call gives the bits that it could
// give alone, and fails with the same error, which on any device may come as late as the next
// [Queue.Wait]. When f returns or panics, all is submitted. The error is f's, or else that of
// submitting. Batches nest.
//
// Nothing is recorded: f runs each time, so sizes, scalars and control flow may change freely.
func (q *Queue) Batch(f func() error) error { return q.impl().Batch(f) }

// Close does as [Queue.Wait], and then releases the queue. Buffers and
// allocations outlive it. Any later use of the queue is an error.
func (q *Queue) Close() error { return q.impl().Close() }

// Stats counts what a queue has done. It may gain fields.
type Stats struct {
	Launches int64 // kernels run or submitted
	Compiles int64 // kernel variants made, or loaded from the disk cache
	// A buffer's way back to the host counts for the queue that last wrote it.
	BytesToDevice, BytesToHost int64
	// CompileTime is what Sickle and the driver spent on the queue's kernels. Those compiled side by side add up.
	CompileTime time.Duration
	// BytesInUse is how much of the device's memory this process's buffers and allocations take, for all
	// its queues. On "cpu" and "host" a buffer takes none.
	BytesInUse int64
}

// Stats returns q's counts so far.
func (q *Queue) Stats() Stats { return Stats(q.impl().Stats()) }
