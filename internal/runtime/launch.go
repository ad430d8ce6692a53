package runtime

import (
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
	o.awaited = l.Awaited
	o.call.Launch = jit.Launch{
		Body: unsafe.Pointer(l.Body), Dims: l.Dims, Count: l.Count, Group: l.Group, Offset: l.Offset, FastMath: l.FastMath,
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

// watch lets a context, which may be nil, cancel the operation.
func (o *operation) watch(c context.Context) error {
	if c != nil && c.Done() != nil {
		o.ctx = c
	}
	return o.cancelled()
}

func (o *operation) cancel() <-chan struct{} {
	if o.ctx == nil {
		return nil
	}
	return o.ctx.Done()
}

// cancelled is the error of work that may have stopped part-way.
func (o *operation) cancelled() error {
	if o.ctx == nil {
		return nil
	}
	return o.ctx.Err()
}

func (o *operation) launchOnDevice() error {
	if err := o.stage(); err != nil {
		return err
	}
	if err := o.specialise(); err != nil {
		return err
	}
	if o.kernel.Prints {
		return o.launchPrinting()
	}
	return o.submitKernel(false)
}

func (o *operation) submitKernel(wait bool) error {
	q, c := o.queue, &o.call
	// A device on the host's cores may stop part-way, which only a call that waits can tell.
	o.stoppable = o.ctx != nil && q.device.info.Kind != plugin.GPU
	return o.runOnDevice(wait || o.stoppable, func(seq uint64) error {
		slot := seq % logSlots
		c.Claim, c.Record, c.Ticket = q.claims.addr+slot*claimBytes, q.records.addr+slot*jit.RecordBytes, ticket(seq)
		o.startTiming(o.kernel.Name, o.kernel.Pos)
		return o.launchGrids()
	})
}

func (o *operation) launchGrids() error {
	q := o.queue
	for i := 0; ; i++ {
		grid := o.call.Grid(i)
		if grid == nil {
			q.launches.Add(1)
			return nil
		}
		if err := o.cancelled(); err != nil {
			return err
		}
		if grid.Cancel = nil; q.device.info.Kind != plugin.GPU {
			grid.Cancel = o.cancel()
		}
		if err := q.stream.Launch(o.kernel.loaded, grid); err != nil {
			return q.device.Failed("launch "+o.kernel.Name, err)
		}
		o.started = true
	}
}

// launchPrinting waits for the kernel, so that its output appears in order with the host's.
func (o *operation) launchPrinting() error {
	d := o.queue.device
	place, err := d.alloc(plugin.DeviceMemory, jit.OutputBytes)
	if err != nil {
		return err
	}
	defer place.free()
	o.call.Output = place.addr
	output := make([]byte, jit.OutputBytes)
	move := func(part []byte, toDevice bool) error {
		return runTransfer(transfer{device: d, toDevice: toDevice, pieces: []piece{{Span: spanOf(part), addr: place.addr}}})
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
