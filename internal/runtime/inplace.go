package runtime

import (
	"encoding/binary"
	"errors"
	"os"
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
		if errors.Is(err, ErrBusy) || err != nil && err == o.cancelled() {
			return err
		}
		known = err == nil // host runs what no device could
	}
	if !known {
		c.SetRegions()
		if err := bringAllHome(); err != nil {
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
			Body: host.Body(c.Body), Dims: c.Dims, Count: c.Count, Group: c.Group, Offset: c.Offset, Cancel: o.cancel(),
		})
		if p, ok := err.(*host.Panic); ok {
			return q.config.PanicError(jit.Panic(*p))
		} else if err != nil {
			return err
		}
		return o.cancelled()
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
	q.submit.Lock()
	defer q.submit.Unlock()
	if err := o.cancelled(); err != nil {
		return err
	}
	defer o.traceInPlace(traceTime())
	return o.runOnHost(func() error {
		err := o.launchGrids()
		if record := bytesAt(unsafe.Pointer(&r.record), jit.RecordBytes); binary.NativeEndian.Uint32(record) == c.Ticket {
			return q.config.PanicError(c.Reporter().Panic(record))
		}
		if err == nil {
			return o.cancelled()
		}
		if fault, ok := errors.AsType[*plugin.Fault](err); ok {
			return q.config.PanicError(c.Reporter().Fault(fault))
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
	shadowed := false
	mu.Lock()
	for i := range o.accesses {
		if a := &o.accesses[i]; a.write {
			a.block.written(a.extent, nil)
			shadowed = shadowed || a.block.shadow != nil
		}
	}
	if inherited := propagate(o.accesses, err, o.writesOrdinary); inherited != nil {
		err = inherited
	}
	mu.Unlock()
	for i := 0; shadowed && i < len(o.accesses); i++ {
		if o.accesses[i].write {
			refreshShadows(o.accesses[i : i+1])
		}
	}
	return err
}
