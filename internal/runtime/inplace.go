package runtime

import (
	"cmp"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// callOnHost runs a prepared launch on the host device.
func (o *operation) callOnHost() error {
	q := o.queue
	q.launches.Add(1)
	defer o.traceInPlace(traceTime())
	return o.runOnHost(func() error {
		err := host.Run(o.ctx, &o.call.Request)
		if p, ok := err.(*plugin.Panic); ok {
			return q.panicError(*p, o.call.Request.Name)
		}
		return err
	})
}

// inPlaceSlot stands for a slot of the log, for a kernel that runs in place.
type inPlaceSlot struct {
	record [variant.RecordBytes / 8]uint64
	claim  uint32
}

func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

// runInPlace runs a prepared kernel on a device that works in place.
func (o *operation) runInPlace() error {
	const ticket = 1
	q, b, slot := o.queue, &o.buffers, &o.slot
	slot.claim, slot.record[0] = 0, 0
	b.Claim, b.Record, b.Ticket = addressOf(&slot.claim), addressOf(&slot.record), ticket
	if err := lockUnless(o.ctx, &q.submit); err != nil {
		return err
	}
	defer q.submit.Unlock()
	if err := ended(o.ctx); err != nil {
		return err
	}
	defer o.traceInPlace(traceTime())
	return o.runOnHost(func() error {
		if o.ctx != nil {
			o.disarm = onEnd(o.ctx, func() { atomic.StoreUint32(&slot.claim, ticket) })
		}
		err := o.launchGrids()
		if o.disarm != nil {
			err = cmp.Or(o.disarm(), err)
		}
		if err == nil && slot.record[0] == 0 {
			return nil
		}
		var r report
		r.describe(o)
		if record := bytesAt(unsafe.Pointer(&slot.record), variant.RecordBytes); r.hasPanicked(record, ticket) {
			return q.panicError(r.Decode(record), r.name)
		}
		return q.faultError(&r, err)
	})
}

// runOnHost does a prepared operation's work on the host's memory.
func (o *operation) runOnHost(work func() error) error {
	err := work()
	if err != nil && o.shallow != nil {
		o.shallow.listWrites()
	}
	if len(o.accesses) == 0 {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	for i := range o.accesses {
		if a := &o.accesses[i]; a.write {
			a.block.written(a.extent, nil)
		}
	}
	return propagate(point{}, o.accesses, err, o.effects)
}
