package runtime

import (
	"errors"
	"fmt"
	"math"
	goruntime "runtime"
	"sync"
	"sync/atomic"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/plugin/sys/limits"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/courier"
	"github.com/sickle/sickle/internal/runtime/fusion"
	"github.com/sickle/sickle/internal/runtime/variant"
	"github.com/sickle/sickle/internal/target"
)

// Device is a plugin's device, or host, with what its queues share.
type Device struct {
	id     string
	info   *plugin.Info
	driver plugin.Device // nil for host

	linked   func() *capture.Cache
	variants func() *variant.Cache

	reservedFrameBytes atomic.Int64         // see reserve
	fusions            func() *fusion.Cache // which may return nil
	opens              func() error         // tries once, so that the default device stays the same

	lost        atomic.Pointer[error]
	pools       [plugin.SharedMemory + 1]pool
	driverBytes atomic.Int64
	bytesInUse  atomic.Int64       // by the user's buffers and allocations
	stoppable   atomic.Int32       // counts the submitted kernels that a context may stop
	peers       sync.Map           // by *Device: see reaches
	streams     chan plugin.Stream // idle ones

	// These are guarded by mu.
	queues   map[*Queue]struct{} // open ones
	kernels  []*kernel           // loaded ones
	releases []release
}

// NewDevice returns a device that runs a program's kernels. It makes no driver call but Info.
func NewDevice(id string, driver plugin.Device, program abi.Program) *Device {
	d := newDevice(id, driver.Info(), program)
	d.driver = driver
	return d
}

func newDevice(id string, info *plugin.Info, program abi.Program) *Device {
	d := &Device{
		id:     id,
		info:   info,
		linked: sync.OnceValue(func() *capture.Cache { return capture.NewCache(program, info.Target) }),
		variants: sync.OnceValue(func() *variant.Cache {
			c := variant.NewCache(info.Target)
			c.Estimates = info.Watchdog
			return c
		}),
		streams: make(chan plugin.Stream, 2*mostWorkers),
		queues:  map[*Queue]struct{}{},
	}
	d.fusions, d.opens = sync.OnceValue(d.newFusions), sync.OnceValue(d.tryToOpen)
	for kind := range d.pools {
		d.pools[kind].init(d, plugin.MemoryKind(kind))
	}
	return d
}

var hostDevice = sync.OnceValue(func() *Device {
	const most = host.MaxGroupSize
	return newDevice("host", &plugin.Info{
		Name:         fmt.Sprintf("Go on %d cores", goruntime.GOMAXPROCS(0)),
		Kind:         plugin.CPU,
		MemoryBytes:  limits.MemoryBytes(),
		InPlace:      true,
		ComputeUnits: goruntime.GOMAXPROCS(0),
		Target: &target.Target{
			Name:          "host",
			MaxGroupSize:  most,
			MaxGroupDims:  [3]int{most, most, most},
			LocalBytes:    host.LocalBytes,
			MaxFrameBytes: math.MaxInt64,
			SubGroupSize:  1,
			Float64:       true,
			Atomic64:      true,
		},
	}, abi.Embedded())
})

// ID is the name that selects the device.
func (d *Device) ID() string { return d.id }

// Info describes the device. The caller must not change it.
func (d *Device) Info() *plugin.Info { return d.info }

// IsHost reports whether kernels are the Go functions themselves.
func (d *Device) IsHost() bool { return d.driver == nil }

// DriverBytes is how much memory of all kinds the device's pools have from the driver.
func (d *Device) DriverBytes() int64 { return d.driverBytes.Load() }

// err is nil until the device is lost.
func (d *Device) err() error {
	if err := d.lost.Load(); err != nil {
		return *err
	}
	return nil
}

// Failed describes the error of a driver call, and notes if it lost the device.
func (d *Device) Failed(what string, err error) error {
	if errors.Is(err, plugin.ErrDeviceLost) {
		return d.lose(err)
	}
	return fmt.Errorf("sickle: %s: %s: %w", d.id, what, err)
}

func (d *Device) lose(cause error) error {
	err := fmt.Errorf("%s: %w", d.id, cause)
	if !errors.Is(cause, plugin.ErrDeviceLost) {
		err = fmt.Errorf("%s: %w: %v", d.id, plugin.ErrDeviceLost, cause)
	}
	d.lost.CompareAndSwap(nil, &err)
	return d.err()
}

// insist makes a call without which submitted work can never be known to be
// done. If it fails twice, the device counts as lost.
func (d *Device) insist(call func() error) (err error) {
	for range 2 {
		if lost := d.err(); lost != nil {
			return lost
		}
		err = call()
		if _, fault := errors.AsType[*plugin.Fault](err); err == nil || fault {
			return err
		}
		if errors.Is(err, plugin.ErrDeviceLost) {
			break
		}
	}
	return d.lose(err)
}

// record returns an event, or nil if the device is lost.
func (d *Device) record(s plugin.Stream, timed bool) (event plugin.Event) {
	d.insist(func() error {
		e, err := s.Record(timed)
		if err == nil {
			event = e
		}
		return err
	})
	return event
}

// wait waits for what [Device.record] returned. Its error is a fault or the device's loss.
func (d *Device) wait(e plugin.Event) error {
	if e == nil {
		return d.err()
	}
	return d.insist(e.Wait)
}

// finish waits for a stream's work.
func (d *Device) finish(s plugin.Stream) error {
	e := d.record(s, false)
	if e != nil {
		defer e.Release()
	}
	return d.wait(e)
}

func (d *Device) takeStream() (plugin.Stream, error) {
	select {
	case s := <-d.streams:
		return s, nil
	default:
	}
	s, err := d.driver.NewStream()
	if err != nil {
		return nil, d.Failed("new stream", err)
	}
	if _, takesSequences := s.(plugin.Sequencer); takesSequences && d.info.Kind == plugin.GPU {
		s = courier.New(s)
	}
	return s, nil
}

// putStream takes back a stream whose work is done.
func (d *Device) putStream(s plugin.Stream) {
	select {
	case d.streams <- s:
	default:
		s.Close() // no caller could act on an error
	}
}
