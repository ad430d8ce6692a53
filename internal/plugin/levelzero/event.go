package levelzero

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// event may be reset only once it is signalled and no command still waits for
// it. A stream that waits holds it until one of its own later events is signalled.
type event struct {
	pool      *eventPool
	handle    uintptr
	timestamp *uint64 // in host memory
	holders   atomic.Int32
}

func (e *event) Done() (bool, error) {
	err := quick(ze.eventQueryStatus, e.handle)
	if errors.Is(err, status(resultNotReady)) {
		return false, nil
	}
	return true, err
}

func (e *event) signalled() bool { return status(ze.eventQueryStatus.Quick(e.handle)) == 0 }

func (e *event) Wait() error { return quick(ze.eventHostSynchronize, e.handle, math.MaxUint) }

func (e *event) Since(start plugin.Event) (time.Duration, error) {
	p := &e.pool.device.properties
	unused := 64 - min(p.timestampValidBits, 64)
	ticks := int64((*e.timestamp-*start.(*event).timestamp)<<unused) >> unused // the counter wraps
	return time.Duration(float64(ticks) / float64(p.timerResolution) * float64(time.Second)), nil
}

func (e *event) Release() {
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	e.pool.release(e)
}

// eventPool reuses a device's events, and never destroys one.
type eventPool struct {
	device *device

	mu      sync.Mutex
	unused  []*event
	retired []*event // no longer held, but perhaps not yet signalled
	waits   []wait
}

// wait lists what a stream waited for before it signals a later event.
type wait struct {
	later   *event
	awaited []*event
}

func (p *eventPool) release(e *event) {
	if e.holders.Add(-1) == 0 {
		p.retired = append(p.retired, e)
	}
}

func (p *eventPool) putUnused(e *event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unused = append(p.unused, e)
}

func (p *eventPool) get() (*event, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.unused) == 0 {
		p.reclaim()
	}
	if len(p.unused) == 0 {
		if err := p.grow(); err != nil {
			return nil, err
		}
	}
	e := p.unused[len(p.unused)-1]
	p.unused = p.unused[:len(p.unused)-1]
	e.holders.Store(1)
	return e, nil
}

// hold keeps the events that a stream waited for until its later event is signalled.
func (p *eventPool) hold(later *event, awaited []*event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	later.holders.Add(1)
	p.waits = append(p.waits, wait{later, awaited})
}

// reclaim resets the events that nothing needs. An error of the device only
// leaves an event where it is: whoever waits for one reports it.
func (p *eventPool) reclaim() {
	p.waits = slices.DeleteFunc(p.waits, func(w wait) bool {
		if !w.later.signalled() {
			return false
		}
		for _, e := range append(w.awaited, w.later) {
			p.release(e)
		}
		return true
	})
	p.retired = slices.DeleteFunc(p.retired, func(e *event) bool {
		if !e.signalled() || quick(ze.eventHostReset, e.handle) != nil {
			return false
		}
		p.unused = append(p.unused, e)
		return true
	})
}

const eventsPerPool = 64

func (p *eventPool) grow() error {
	d := p.device
	var pool uintptr
	desc := &eventPoolDesc{stype: structureTypeEventPoolDesc, flags: eventPoolFlagHostVisible, count: eventsPerPool}
	if err := call(ze.eventPoolCreate, d.context, uintptr(unsafe.Pointer(desc)), 1, uintptr(unsafe.Pointer(&d.handle)),
		uintptr(unsafe.Pointer(&pool))); err != nil {
		return err
	}
	memory, err := d.allocate(plugin.HostMemory, 8*eventsPerPool)
	if err != nil {
		return err
	}
	timestamps := (*[eventsPerPool]uint64)(dynlib.Pointer(memory))
	for i := range timestamps {
		e := &event{pool: p, timestamp: &timestamps[i]}
		desc := &eventDesc{stype: structureTypeEventDesc, index: uint32(i),
			signal: eventScopeFlagHost, wait: eventScopeFlagHost}
		err := call(ze.eventCreate, pool, uintptr(unsafe.Pointer(desc)), uintptr(unsafe.Pointer(&e.handle)))
		if err != nil {
			return err
		}
		p.unused = append(p.unused, e)
	}
	return nil
}
