// Package courier hands a burst of launches to the driver from a goroutine of its own. A driver
// takes longer over a launch than all of the runtime does, and the two then work side by side.
//
// No caller ever depends on that goroutine. It gets work only while it is awake, and
// whoever needs that work in the driver submits what is left of it.
package courier

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
)

// The goroutine spins for this long after its last work, since waking it takes longer than many launches.
const (
	afterLaunch   = 30 * time.Microsecond
	afterSequence = 500 * time.Microsecond
)

// courier holds the commands that the driver has yet to get.
type courier struct {
	driver plugin.Stream

	mu      sync.Mutex
	awake   bool // the goroutine will see what is added
	waiting bag
	added   atomic.Uint64 // counts the jobs

	delivering sync.Mutex // of the driver, while delivered is behind added
	carried    bag
	delivered  atomic.Uint64
	failure    atomic.Pointer[error]

	started  atomic.Bool  // the goroutine exists
	patience atomic.Int64 // how long it waits for a job
}

// bag keeps its room, so that a launch allocates nothing.
type bag struct {
	jobs  []job
	steps []plugin.Step
	args  []uint64
}

// job is some of a bag's steps, or else an event to record.
type job struct {
	steps int
	event *event
}

// expect tells the goroutine how long the next job may take to come, after one of so many steps.
func (c *courier) expect(steps int) {
	if steps == 1 {
		c.patience.Store(int64(afterLaunch))
	} else {
		c.patience.Store(int64(afterSequence))
	}
}

// start wakes a goroutine, unless there is one or no core for it.
func (c *courier) start(steps int) {
	if !c.started.Load() && runtime.GOMAXPROCS(0) > 1 {
		c.started.Store(true)
		c.expect(steps)
		go c.serve()
	}
}

func (c *courier) serve() {
	defer c.started.Store(false)
	c.mu.Lock()
	c.awake = true
	c.mu.Unlock()
	for c.awaitJob() || !c.retire() {
		_ = c.catchUp(c.added.Load()) // the next caller hears of it
	}
}

func (c *courier) awaitJob() bool {
	for start := clock.Now(); c.delivered.Load() == c.added.Load(); {
		if clock.Since(start) > time.Duration(c.patience.Load()) {
			return false
		}
	}
	return true
}

func (c *courier) retire() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awake = len(c.waiting.jobs) > 0
	return !c.awake
}

// add takes a copy of some steps, or an event, if the goroutine is awake.
func (c *courier) add(steps []plugin.Step, e *event) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.awake {
		return false
	}
	b := &c.waiting
	first := len(b.steps)
	b.jobs, b.steps = append(b.jobs, job{len(steps), e}), append(b.steps, steps...)
	for i := first; i < len(b.steps); i++ {
		s, start := &b.steps[i], len(b.args)
		b.args = append(b.args, s.Args...)
		s.Args = slices.Clip(b.args[start:])
	}
	c.added.Add(1)
	return true
}

// catchUp returns once the driver has had the first so many jobs.
func (c *courier) catchUp(jobs uint64) error {
	if c.delivered.Load() >= jobs {
		return c.err()
	}
	// A goroutine that slept on the lock would take longer to wake than its holder mostly needs.
	for start := clock.Now(); c.delivered.Load() < jobs; {
		if clock.Since(start) > afterSequence {
			c.delivering.Lock()
		} else if !c.delivering.TryLock() {
			continue
		}
		c.deliver()
		c.delivering.Unlock()
	}
	return c.err()
}

// deliver gives the driver all that has been added. c.delivering is held.
func (c *courier) deliver() {
	b := &c.carried
	b.jobs, b.steps, b.args = b.jobs[:0], b.steps[:0], b.args[:0]
	c.mu.Lock()
	c.carried, c.waiting = c.waiting, c.carried
	c.mu.Unlock()
	steps := b.steps
	for _, j := range b.jobs {
		if c.err() == nil {
			c.note(c.submit(steps[:j.steps], j.event))
		}
		steps = steps[j.steps:]
		c.delivered.Add(1)
	}
}

func (c *courier) submit(steps []plugin.Step, e *event) (err error) {
	if e != nil {
		e.driver, err = c.driver.Record(false)
	} else {
		_, err = plugin.LaunchAll(c.driver, steps)
	}
	return err
}

// note keeps a failure, which no call is left to report. The driver has taken such
// a launch before, so something is wrong with the device, and what follows must not run.
func (c *courier) note(err error) {
	if err == nil {
		return
	}
	failure := err
	if !errors.Is(err, plugin.ErrDeviceLost) {
		failure = fmt.Errorf("%w: %w", plugin.ErrDeviceLost, err)
	}
	c.failure.Store(&failure)
}

func (c *courier) err() error {
	if failure := c.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
