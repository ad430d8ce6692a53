package runtime

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/host"
	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
)

// Launch is what the user asked for, not yet checked.
type Launch struct {
	Options
	Body  host.Body
	Dims  int    // 1, 2 or 3 for For, For2 and For3; 0 for ForGroups
	Count [3]int // of items; for ForGroups, of groups
	Group [3]int
}

// Range is an extent as the user gave it.
type Range struct {
	n       [3]int
	tooLong bool
}

// ErrDimensions is the error of a range or an offset with too many.
var ErrDimensions = errors.New("sickle: Size and Offset take at most 3 dimensions")

// Size returns a range whose missing dimensions are 1.
func Size(x int, yz ...int) Range {
	r := Range{n: [3]int{x, 1, 1}, tooLong: len(yz) > 2}
	copy(r.n[1:], yz)
	return r
}

// Groups returns a launch of groups, with no body yet.
func Groups(count, size Range) Launch {
	l := Launch{Count: count.n, Group: size.n}
	if count.tooLong || size.tooLong {
		l.Err = ErrDimensions
	}
	return l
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

func (l *Launch) check(d *Device) (empty bool, err error) {
	if l.Err != nil {
		return false, l.Err
	}
	group := [3]int{1, 1, 1}
	if l.Dims == 0 {
		group = l.Group
		if err := checkGroup(group, d); err != nil {
			return false, err
		}
	}
	for i, n := range l.Count {
		if n < 0 {
			return false, fmt.Errorf("sickle: the range is negative: %d in dimension %c", n, "XYZ"[i])
		}
		empty = empty || n == 0 || group[i] == 0
	}
	if empty {
		return true, nil
	}
	total := uint(1)
	for i, n := range l.Count {
		over, items := bits.Mul(uint(n), uint(group[i]))
		var alsoOver uint
		if alsoOver, total = bits.Mul(total, items); over|alsoOver != 0 || total > mostItems {
			return false, fmt.Errorf("sickle: the range %v passes the limit of %d items", l.Count, mostItems)
		}
		if l.Offset[i] > math.MaxInt-int(items) {
			return false, fmt.Errorf("sickle: the offset %d plus %d items passes the limit of an int, %d", l.Offset[i], items, math.MaxInt)
		}
	}
	return false, nil
}

// mostItems leaves room for rounding a range up to whole groups and chunks.
const mostItems = math.MaxInt / 2

func checkGroup(size [3]int, d *Device) error {
	t := d.info.Target
	if min(size[0], size[1], size[2]) < 0 {
		return fmt.Errorf("sickle: the group size %v is negative", size)
	}
	if max(size[0], size[1], size[2]) > t.MaxGroupSize || size[0]*size[1]*size[2] > t.MaxGroupSize {
		return fmt.Errorf("sickle: a group of %v items passes %s's limit of %d (MaxGroupSize): %w",
			size, d.id, t.MaxGroupSize, errors.ErrUnsupported)
	}
	for i, n := range size {
		if n > t.MaxGroupDims[i] {
			return fmt.Errorf("sickle: a group of %v items passes %s's limit of %d in dimension %c: %w",
				size, d.id, t.MaxGroupDims[i], "XYZ"[i], errors.ErrUnsupported)
		}
	}
	return nil
}

// capture reads what the kernel reaches, and takes the turn on it. If another
// call may have written some of that in between, it reads it again.
func (o *operation) capture() error {
	cache := o.queue.device.cache()
	writes := ordinaryWrites.Load()
	if err := cache.Capture(&o.call, held{}); err != nil {
		return err
	}
	o.claim(&o.turn)
	for {
		if err := o.turn.takeUnless(o.ctx); err != nil {
			return err
		}
		before := writes
		if writes = ordinaryWrites.Load(); writes == before {
			return nil
		}
		if err := cache.Capture(&o.call, held{}); err != nil {
			o.turn.end()
			return err
		}
		o.claim(&o.spare)
		if o.spare.sort(); o.spare.same(&o.turn) {
			return nil
		}
		o.turn.end()
		o.turn, o.spare = o.spare, o.turn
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

func (o *operation) launchOnHost() error {
	q, c := o.queue, &o.call
	_, known := abi.FuncID(c.Body)
	if known {
		err := o.capture()
		if errors.Is(err, ErrBusy) {
			return err
		}
		known = err == nil // host runs what no device could
	}
	if !known {
		c.Regions = c.Regions[:0]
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
		o.startTiming()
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
			return q.device.failed("launch "+o.kernel.Name, err)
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
