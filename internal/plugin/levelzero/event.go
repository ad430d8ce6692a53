package levelzero

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/dynlib"
)

// event may be reset only once it is signalled and no command still waits for
// it. A stream that waits holds it until one of its own later events is reset.
type event struct {
	pool      *eventPool
	handle    uintptr
	timestamp *uint64 // in host memory
	holders   atomic.Int32
	awaited   []*event // what its stream waited for before it
}

func (e *event) Done() (bool, error) {
	err := quick(ze.eventQueryStatus, e.handle)
	if errors.Is(err, status(resultNotReady)) {
		return false, nil
	}
	return true, err
}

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
		if err := p.reclaim(); err != nil {
			return nil, err
		}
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

// reclaim resets the retired events that are signalled.
func (p *eventPool) reclaim() error {
	var pending []*event
	for i := 0; i < len(p.retired); i++ { // it grows on the way
		e := p.retired[i]
		done, err := e.Done()
		if done && err == nil {
			err = quick(ze.eventHostReset, e.handle)
		}
		if err != nil {
			p.retired = append(pending, p.retired[i:]...)
			return err
		}
		if !done {
			pending = append(pending, e)
			continue
		}
		for _, earlier := range e.awaited {
			p.release(earlier)
		}
		e.awaited, p.unused = nil, append(p.unused, e)
	}
	p.retired = pending
	return nil
}

const eventsPerPool = 64

func (p *eventPool) grow() error {
	d := p.device
	var pool uintptr
	desc := &eventPoolDesc{stype: structureTypeEventPoolDesc, flags: eventPoolFlagHostVisible, count: eventsPerPool}
	if err := call(ze.eventPoolCreate, d.context, uintptr(unsafe.Pointer(desc)), 1, uintptr(unsafe.Pointer(&d.handle)), uintptr(unsafe.Pointer(&pool))); err != nil {
		return err
	}
	memory, err := d.allocate(plugin.HostMemory, 8*eventsPerPool)
	if err != nil {
		return err
	}
	timestamps := (*[eventsPerPool]uint64)(dynlib.Pointer(memory))
	for i := range timestamps {
		e := &event{pool: p, timestamp: &timestamps[i]}
		desc := &eventDesc{stype: structureTypeEventDesc, index: uint32(i), signal: eventScopeFlagHost, wait: eventScopeFlagHost}
		if err := call(ze.eventCreate, pool, uintptr(unsafe.Pointer(desc)), uintptr(unsafe.Pointer(&e.handle))); err != nil {
			return err
		}
		p.unused = append(p.unused, e)
	}
	return nil
}
