package emu

import "github.com/sickle/sickle/internal/plugin"

// Hook lets a test fail or stall a device. It runs before each call, which
// fails with its error and then has no effect. The calls are Alloc, Free,
// NewStream, Build, Load, Kernel.Close, Launch, ToDevice, ToHost, Copy, Fill,
// CopyFromPeer, Record, After, Stream.Close, Done, Wait and Since.
//
// It also gets [Execute]. It may be called from many goroutines at once.
type Hook func(call string) error

// Execute is what a hook gets, on a stream's own goroutine, before the stream
// carries out a launch, a copy or a fill. To block there stalls the stream, and
// to return an error loses the device.
const Execute = "Execute"

// SetHook replaces the device's hook, or with nil removes it.
func (d *Device) SetHook(h Hook) { d.hook.Store(&h) }

func (d *Device) callHook(call string) error {
	if h := d.hook.Load(); h != nil && *h != nil {
		return (*h)(call)
	}
	return nil
}

// enter starts a call that a lost device refuses.
func (d *Device) enter(call string) error {
	if err := d.callHook(call); err != nil {
		return err
	}
	return d.err()
}

// Lose drops the work that is not done. Every waiter and every later call then
// gets [plugin.ErrDeviceLost], except those that release something.
func (d *Device) Lose() { d.loseOnce.Do(func() { close(d.lost) }) }

func (d *Device) err() error {
	if isClosed(d.lost) {
		return plugin.ErrDeviceLost
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Live counts what has been made on a device and not yet released.
type Live struct {
	Allocations, Streams, Events, Kernels int
	Bytes                                 int64
}

// Live returns the device's counts.
func (d *Device) Live() Live {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live
}

func (d *Device) count(counter *int, change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	*counter += change
}
