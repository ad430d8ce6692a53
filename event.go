package sickle

import (
	"time"

	"github.com/sickle/sickle/internal/runtime"
)

// Event is a point in a queue. The zero Event is done.
type Event struct{ e *runtime.Event }

// Mark returns an event that is done when all that was submitted so far is.
func (q *Queue) Mark() Event { return Event{q.impl().Mark()} }

// After makes q's later commands wait for events of any queues and devices.
// Buffers need no such call.
func (q *Queue) After(events ...Event) {
	for _, e := range events {
		q.impl().After(e.e)
	}
}

// Wait waits for the event. It returns the first failure before it that
// [Queue.Wait] had not yet reported when it was marked.
func (e Event) Wait() error { return e.e.Wait() }

// Done returns a channel that is closed when [Event.Wait] would not block.
func (e Event) Done() <-chan struct{} { return e.e.Done() }

// Since waits for both events, and returns the device's time from start to e.
// They must come from queues of one device, made with [Profiling].
func (e Event) Since(start Event) (time.Duration, error) { return e.e.Since(start.e) }
