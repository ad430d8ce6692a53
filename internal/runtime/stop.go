package runtime

import (
	"context"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/plugin"
)

// A launch with a context gets a kernel that polls the launch's claim word, and ends
// once that holds the launch's ticket. When the context ends, the host puts it there.

// onEnd calls stop if ctx ends before disarm is called. disarm then waits for
// stop, and returns the context's error.
func onEnd(ctx context.Context, stop func()) (disarm func() error) {
	stopped := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(stopped)
		stop()
	})
	return func() error {
		if cancel() {
			return nil
		}
		<-stopped
		return ctx.Err()
	}
}

// claimKind is where a device's claim words are. One that runs on the host's cores
// has none to spare for a copy, and sees the host's own stores.
func (d *Device) claimKind() plugin.MemoryKind {
	if d.info.Kind != plugin.GPU && d.info.HostAlloc {
		return plugin.HostMemory
	}
	return plugin.DeviceMemory
}

// stopper reaches a queue's claim words in DeviceMemory while its stream is busy.
type stopper struct {
	opening sync.Mutex
	sending sync.Mutex
	stream  plugin.Stream
	ticket  chunk // pinned, since a driver may wait for the device to copy other memory
}

// openStopper comes before the launch, since a driver may also wait for the device to make those.
func (q *Queue) openStopper(ctx context.Context) (err error) {
	d, s := q.device, &q.stopper
	if ctx == nil || d.claimKind() == plugin.HostMemory {
		return nil
	}
	if err := lockUnless(ctx, &s.opening); err != nil {
		return err
	}
	defer s.opening.Unlock()
	if s.ticket.slab == nil {
		if s.ticket, err = d.allocUnless(ctx, plugin.HostMemory, claimBytes); err != nil {
			return err
		}
	}
	if s.stream == nil {
		s.stream, err = d.takeStream()
	}
	return err
}

func (q *Queue) closeStopper() {
	s := &q.stopper
	s.ticket.free()
	if s.stream != nil {
		q.device.putStream(s.stream)
	}
}

// arm lets ctx stop the kernel of a command, until disarm is first called. See onEnd.
func (q *Queue) arm(ctx context.Context, seq uint64) (disarm func() error) {
	q.device.stoppable.Add(1)
	disarmOnce := onEnd(ctx, func() { q.stop(seq) })
	return sync.OnceValue(func() error {
		defer q.device.stoppable.Add(-1)
		return disarmOnce()
	})
}

// stop ends the kernel of a command that is not retired. It returns when the
// claim word is written, which on some drivers is only after the kernel.
func (q *Queue) stop(seq uint64) {
	d, s, offset := q.device, &q.stopper, seq%logSlots*claimBytes
	if d.claimKind() == plugin.HostMemory {
		atomic.StoreUint32((*uint32)(unsafe.Add(q.claims.host, offset)), ticket(seq))
		return
	}
	if d.info.HostAlloc { // a kernel that loops finds this in time, even if the driver holds the copy up
		atomic.StoreUint32((*uint32)(unsafe.Pointer(&q.record(seq)[launch.RecordStop])), ticket(seq))
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	*(*uint32)(s.ticket.host) = ticket(seq)
	// If these fail the device is lost, which the command reports.
	d.insist(func() error { return s.stream.ToDevice(q.claims.addr+offset, s.ticket.host, claimBytes) })
	d.finish(s.stream)
}
