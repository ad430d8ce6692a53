package runtime

import (
	"cmp"
	"context"
	"errors"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// Launch is a call that runs a kernel, not yet checked.
type Launch struct {
	plugin.Request
	Context context.Context // may be nil
	// Awaited keeps a failure from the queue's Wait. The caller learns of it by
	// bringing what the launch wrote, in a buffer or [Scratch], to the host.
	Awaited bool
	Err     error // of an option or a range that was not valid
}

// Launch runs a kernel, or submits it.
func (q *Queue) Launch(l *Launch) error {
	o, err := q.begin()
	if err != nil {
		return err
	}
	defer o.end()
	if l.Body == nil {
		return errors.New("sickle: the kernel is a nil func")
	}
	if empty, err := l.check(q.device); empty || err != nil {
		return err
	}
	if err := o.prepareLaunch(l); err != nil {
		return q.device.advise(err)
	}
	return o.submitLaunch()
}

// prepareLaunch does all that comes before a kernel runs. The operation
// then has its turn, its data and its code, and no longer refers to l.
func (o *operation) prepareLaunch(l *Launch) error {
	q, d := o.queue, o.queue.device
	if err := o.watch(l.Context); err != nil {
		return err
	}
	o.awaited, l.Stoppable, o.site = l.Awaited, o.ctx != nil, siteOf(l.Name)
	if err := o.capture(&l.Request); err != nil {
		return err
	}
	if err := o.locate(); err != nil {
		return err
	}
	o.deferred = o.mayDefer()
	if err := o.prepare(d.info.InPlace); err != nil || d.IsHost() {
		return err
	}
	if !d.info.InPlace {
		if err := q.openStopper(o.ctx); err != nil {
			return err
		}
		if err := o.placeOrdinary(); err != nil {
			return err
		}
	}
	return o.specialise()
}

// submitLaunch runs a prepared launch, or puts it in the stream.
func (o *operation) submitLaunch() error {
	if o.queue.device.IsHost() {
		return o.callOnHost()
	}
	if o.kernel.Prints || o.kernel.FrameBytes > 0 {
		output, err := o.openOutput()
		if err != nil {
			return err
		}
		return output.print(o, o.submitKernel())
	}
	return o.submitKernel()
}

// capture finds the memory that the kernel uses, and takes the turn on it.
func (o *operation) capture(r *plugin.Request) error {
	if !o.queue.device.IsHost() {
		return o.captureLinked(r)
	}
	if _, hasCode := abi.FuncID(r.Body); hasCode {
		err := o.captureLinked(r)
		if err == nil || errors.Is(err, ErrBusy) || err == ended(o.ctx) {
			return err
		}
	}
	// host runs what no device could, and what might then touch any buffer.
	o.call.Request = *r
	o.call.SetRegions()
	return bringAllHome(o.ctx)
}

// captureLinked reads what the kernel reaches. If another call may have
// changed some of that before it has the turn, it reads it again.
func (o *operation) captureLinked(r *plugin.Request) (err error) {
	for first := true; ; first = false {
		changes := ordinaryChanges.Load()
		if err := o.captureOnce(r, first, changes); err != nil {
			o.turn.end()
			return err
		}
		if o.call.Shallow {
			return nil
		}
		o.spare.list(&o.call)
		if !first && o.spare.same(&o.turn) {
			return err // of taking that same turn
		}
		o.turn.end()
		o.turn, o.spare = o.spare, o.turn
		err = o.turn.takeUnless(o.ctx)
		if ordinaryChanges.Load() == changes {
			return err
		}
	}
}

// kernelName is what the user knows the operation's kernel by.
func (o *operation) kernelName() string { return cmp.Or(o.call.Request.Name, o.kernel.Name) }

// mustWait is for a launch that has its kernel. Only a call that waits can tell
// whether its context stopped the kernel, print in order with the host, or free its frames.
func (o *operation) mustWait() bool {
	return o.ctx != nil || o.kernel.Prints || o.kernel.FrameBytes > 0 || o.prepared.MustWait
}

func (o *operation) submitKernel() error {
	q, b := o.queue, &o.buffers
	if q.device.info.InPlace && !o.deferred {
		return o.runInPlace()
	}
	return o.runOnDevice(o.mustWait(), func(seq uint64) error {
		slot := seq % logSlots
		b.Claim, b.Record, b.Ticket = q.claims.addr+slot*claimBytes, q.records.addr+slot*variant.RecordBytes, ticket(seq)
		if o.deferred {
			o.started = true
			return nil
		}
		if o.ctx != nil {
			o.disarm = q.arm(o.ctx, seq)
		}
		o.startTiming(o.kernelName(), o.kernel.Pos)
		if o.pacer.next > 0 {
			return o.launchPaced()
		}
		return o.launchGrids()
	})
}

func (o *operation) launchGrids() error {
	for i := 0; ; i++ {
		grid := o.prepared.Grid(i, o.buffers)
		if grid == nil {
			o.queue.launches.Add(1)
			return nil
		}
		if err := o.launchGrid(grid, i > 0); err != nil {
			return err
		}
	}
}

func (o *operation) launchGrid(grid *plugin.Launch, followsAnother bool) (err error) {
	q, d := o.queue, o.queue.device
	if err := ended(o.ctx); err != nil {
		return err
	}
	// Even a stopped grid takes time to drain, so no more than two are submitted at once.
	var before plugin.Event
	if followsAnother && o.ctx != nil && !d.info.InPlace {
		before = d.record(q.stream, false)
	}
	grid.Name = o.kernelName()
	if err = q.stream.Launch(o.kernel.loaded, grid); err != nil {
		err = d.Failed("launch "+o.kernelName(), err)
	} else {
		o.started = true
	}
	if before != nil {
		defer before.Release()
		return cmp.Or(d.wait(before), err)
	}
	return err
}
