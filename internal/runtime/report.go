package runtime

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// report is what it takes to describe a launch's failure, however late.
type report struct {
	variant.Reporter
	name     string // the Name option
	mayPanic bool
}

func (r *report) describe(o *operation) {
	r.Reporter = *o.prepared.Reporter()
	r.name, r.mayPanic = o.call.Request.Name, o.kernel.MayPanic
}

func (r *report) hasPanicked(record []byte, ticket uint32) bool {
	return r.mayPanic && binary.NativeEndian.Uint32(record) == ticket
}

// faultError is the error of a kernel that has ended with err, and left no record.
func (q *Queue) faultError(r *report, err error) error {
	if fault, ok := errors.AsType[*plugin.Fault](err); ok {
		return q.panicError(r.Place(fault), r.name)
	}
	return err
}

// panicError is the error for a panic in a launch with that Name option.
func (q *Queue) panicError(p plugin.Panic, name string) error {
	p.Kernel = cmp.Or(name, p.Kernel)
	return q.config.PanicError(p)
}

// output is where a kernel leaves what it prints. Frames that are too large for private memory follow it.
type output struct {
	onHost   []byte
	onDevice chunk // none on a device that works in place
}

func (o *operation) openOutput() (out *output, err error) {
	d := o.queue.device
	out = &output{onHost: make([]byte, variant.OutputBytes)}
	if d.info.InPlace {
		o.buffers.Output = addressOf(&out.onHost[0])
		return out, nil
	}
	if out.onDevice, err = o.allocOutput(); err != nil {
		return nil, err
	}
	o.buffers.Output = out.onDevice.addr
	if err = d.copyNow(out.onHost[:variant.OutputHeader], out.onDevice.addr, true); err != nil {
		out.onDevice.free()
	}
	return out, err
}

// print ends the output of a kernel that has ended with a failure, or with nil.
func (out *output) print(o *operation, failure error) (err error) {
	defer out.onDevice.free()
	if !o.kernel.Prints {
		return failure
	}
	if d := o.queue.device; !d.info.InPlace {
		err = d.copyNow(out.onHost, out.onDevice.addr, false)
	}
	if err == nil {
		o.prepared.Reporter().Print(out.onHost, os.Stdout, os.Stderr)
	}
	return cmp.Or(failure, err)
}
