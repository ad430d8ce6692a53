package runtime

import (
	"cmp"
	"context"
	"errors"
	"os"
	"unsafe"

	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/host"
)

// Launch is what the user asked for, not yet checked.
type Launch struct {
	Options
	Body  host.Body
	Dims  int    // 1, 2 or 3 for For, For2 and For3; 0 for ForGroups
	Count [3]int // of items; for ForGroups, of groups
	Group [3]int

	tooLong bool // a range had more than 3 dimensions
}

// Range is an extent as the user gave it.
type Range struct {
	n       [3]int
	tooLong bool
}

var errDimensions = errors.New("sickle: Size and Offset take at most 3 dimensions")

// Size returns a range whose missing dimensions are 1.
func Size(x int, yz ...int) Range {
	r := Range{n: [3]int{x, 1, 1}, tooLong: len(yz) > 2}
	copy(r.n[1:], yz)
	return r
}

// Groups returns a launch of groups, with no body yet.
func Groups(count, size Range) Launch {
	return Launch{Count: count.n, Group: size.n, tooLong: count.tooLong || size.tooLong}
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
	if err := o.watch(l.Context); err != nil {
		return err
	}
	o.awaited, o.name = l.Awaited, l.Name
	o.call.Launch = jit.Launch{
		Body: unsafe.Pointer(l.Body), Dims: l.Dims, Count: l.Count, Group: l.Group, Offset: l.Offset,
		Name: l.Name, FastMath: l.FastMath, Reassociate: l.Reassociate, Stoppable: o.ctx != nil,
	}
	if q.device.IsHost() {
		return o.launchOnHost()
	}
	if err := o.capture(); err != nil {
		return err
	}
	if err := o.locate(); err != nil {
		return err
	}
	if err := o.prepare(q.device.info.InPlace); err != nil {
		return err
	}
	if q.device.info.InPlace {
		return o.launchInPlace()
	}
	return o.launchOnDevice()
}

// capture reads what the kernel reaches, and takes the turn on it. If another
// call may have changed some of that in between, it reads it again.
func (o *operation) capture() (err error) {
	for first := true; ; first = false {
		changes := ordinaryChanges.Load()
		if err := o.queue.device.cache().Capture(&o.call, &holdings); err != nil {
			o.turn.end()
			return err
		}
		if o.claim(&o.spare); !first && o.spare.same(&o.turn) {
			return err
		}
		o.turn.end()
		o.turn, o.spare = o.spare, o.turn
		if err = o.turn.takeUnless(o.ctx); ordinaryChanges.Load() == changes {
			return err
		}
	}
}

// watch lets a context, which may be nil, end the operation.
func (o *operation) watch(c context.Context) error {
	o.ctx = endable(c)
	return ended(o.ctx)
}

// kernelName is what the user knows the operation's kernel by.
func (o *operation) kernelName() string { return cmp.Or(o.name, o.kernel.Name) }

func (o *operation) launchOnDevice() error {
	if o.ctx != nil {
		if err := o.queue.openStopper(o.ctx); err != nil {
			return err
		}
	}
	if err := o.stage(); err != nil {
		return err
	}
	if err := o.specialise(); err != nil {
		return err
	}
	if o.kernel.Prints {
		return o.launchPrinting()
	}
	// Only a call that waits can tell whether its context stopped the kernel.
	return o.submitKernel(o.ctx != nil)
}

func (o *operation) submitKernel(wait bool) error {
	q, c := o.queue, &o.call
	return o.runOnDevice(wait, func(seq uint64) error {
		slot := seq % logSlots
		c.Claim, c.Record, c.Ticket = q.claims.addr+slot*claimBytes, q.records.addr+slot*jit.RecordBytes, ticket(seq)
		if o.ctx != nil {
			o.disarm = onEnd(o.ctx, func() { q.stop(seq) })
		}
		o.startTiming(o.kernelName(), o.kernel.Pos)
		return o.launchGrids()
	})
}

func (o *operation) launchGrids() (err error) {
	q := o.queue
	// Even a stopped grid takes time to drain, so no more than two are submitted at once.
	var before plugin.Event
	for i := 0; err == nil; i++ {
		grid := o.call.Grid(i)
		if grid == nil {
			q.launches.Add(1)
			break
		}
		if err = ended(o.ctx); err != nil {
			break
		}
		if i > 0 && o.ctx != nil && !q.device.info.InPlace {
			before = q.device.record(q.stream, false)
		}
		if err = q.stream.Launch(o.kernel.loaded, grid); err != nil {
			err = q.device.Failed("launch "+o.kernelName(), err)
		}
		o.started = o.started || err == nil
		if before != nil {
			err = cmp.Or(q.device.wait(before), err)
			before.Release()
		}
	}
	return err
}

// launchPrinting waits for the kernel, so that its output appears in order with the host's.
func (o *operation) launchPrinting() error {
	d := o.queue.device
	place, err := d.allocUnless(o.ctx, plugin.DeviceMemory, jit.OutputBytes)
	if err != nil {
		return err
	}
	defer place.free()
	o.call.Output = place.addr
	output := make([]byte, jit.OutputBytes)
	move := func(part []byte, toDevice bool) error {
		return runTransfer(transfer{device: d, toDevice: toDevice, pieces: []piece{ordinaryPiece(spanOf(part), place.addr)}})
	}
	if err := move(output[:jit.OutputHeader], true); err != nil {
		return err
	}
	failure := o.submitKernel(true)
	if err = move(output, false); err == nil {
		o.call.Reporter().Print(output, os.Stdout, os.Stderr)
	}
	if failure != nil {
		return failure
	}
	return err
}
