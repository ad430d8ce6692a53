package runtime

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/host"
)

func (o *operation) launchOnHost() error {
	q, c := o.queue, &o.call
	_, known := abi.FuncID(c.Body)
	if known {
		err := o.capture()
		if errors.Is(err, ErrBusy) || err != nil && err == ended(o.ctx) {
			return err
		}
		known = err == nil // host runs what no device could
	}
	if !known {
		c.SetRegions()
		if err := bringAllHome(o.ctx); err != nil {
			return err
		}
	}
	if err := o.locate(); err != nil {
		return err
	}
	if err := o.prepare(true); err != nil {
		return err
	}
	q.launches.Add(1)
	defer o.traceInPlace(traceTime())
	return o.runOnHost(func() error {
		err := host.Run(&host.Launch{
			Body: host.Body(c.Body), Dims: c.Dims, Count: c.Count, Group: c.Group, Offset: c.Offset, Context: o.ctx,
		})
		if p, ok := err.(*plugin.Panic); ok {
			return q.panicError(*p, o.name)
		}
		return err
	})
}

// reports is where a kernel that runs in place leaves its panic and its output.
type reports struct {
	record [jit.RecordBytes / 8]uint64
	claim  uint32
	output []byte
}

func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

func (o *operation) launchInPlace() error {
	if err := o.specialise(); err != nil {
		return err
	}
	q, c, r := o.queue, &o.call, &o.reports
	r.claim, r.record[0] = 0, 0
	c.Claim, c.Record, c.Ticket = addressOf(&r.claim), addressOf(&r.record), 1
	if o.kernel.Prints {
		r.output = make([]byte, jit.OutputBytes)
		c.Output = addressOf(&r.output[0])
		defer func() {
			c.Reporter().Print(r.output, os.Stdout, os.Stderr)
			r.output = nil
		}()
	}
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
			o.disarm = onEnd(o.ctx, func() { atomic.StoreUint32(&r.claim, c.Ticket) })
		}
		err := o.launchGrids()
		if o.disarm != nil {
			err = cmp.Or(o.disarm(), err)
		}
		if record := bytesAt(unsafe.Pointer(&r.record), jit.RecordBytes); binary.NativeEndian.Uint32(record) == c.Ticket {
			return q.panicError(c.Reporter().Decode(record), o.name)
		}
		if fault, ok := errors.AsType[*plugin.Fault](err); ok {
			return q.panicError(c.Reporter().Place(fault), o.name)
		}
		return err
	})
}

// runOnHost does a prepared operation's work on the host's memory.
func (o *operation) runOnHost(work func() error) error {
	err := work()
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
	return propagate(o.accesses, err, o.effects)
}
