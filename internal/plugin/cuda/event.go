package cuda

import (
	"sync"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
)

type event struct {
	device *device
	pool   *eventPool
	handle uintptr
}

// eventPool keeps released events. A stream waits for what an event had
// recorded when it was asked to, so recording it again disturbs nothing.
type eventPool struct {
	sync.Mutex
	idle []*event
}

const maxIdleEvents = 256

func (d *device) newEvent(timed bool) (*event, error) {
	pool, flags := &d.events[0], uintptr(eventBlockingSync|eventDisableTiming)
	if timed {
		pool, flags = &d.events[1], eventBlockingSync
	}
	if e := pool.take(); e != nil {
		return e, nil
	}
	e := &event{device: d, pool: pool}
	return e, d.call(cu.eventCreate, uintptr(unsafe.Pointer(&e.handle)), flags)
}

func (p *eventPool) take() (e *event) {
	p.Lock()
	defer p.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		e, p.idle = p.idle[last], p.idle[:last]
	}
	return e
}

func (e *event) Release() {
	e.pool.Lock()
	defer e.pool.Unlock()
	if len(e.pool.idle) < maxIdleEvents {
		e.pool.idle = append(e.pool.idle, e)
	} else {
		_ = e.device.quick(cu.eventDestroy, e.handle) // it fails only on a lost device
	}
}

func (e *event) Done() (bool, error) {
	err := e.device.quick(cu.eventQuery, e.handle)
	if err == errPending {
		return false, nil
	}
	return err == nil, err
}

// spinTime covers short kernels, for which waking a blocked thread would be most of the wait.
const spinTime = 200 * time.Microsecond

func (e *event) Wait() error {
	for start := clock.Now(); clock.Since(start) < spinTime; {
		if done, err := e.Done(); done || err != nil {
			return err
		}
	}
	return e.device.quick(cu.eventSync, e.handle)
}

func (e *event) Since(start plugin.Event) (time.Duration, error) {
	var milliseconds float32
	err := e.device.call(cu.eventElapsed, uintptr(unsafe.Pointer(&milliseconds)), start.(*event).handle, e.handle)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}
