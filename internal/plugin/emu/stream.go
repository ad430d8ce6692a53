package emu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	wallclock "github.com/sickle/sickle/internal/plugin/sys/clock"
)

// stream runs its commands on a goroutine that lives while there are any.
type stream struct {
	device  *Device
	failure error // for the next event; only commands touch it

	mu              sync.Mutex
	commands        []func()
	running, closed bool
}

var errStreamClosed = errors.New("emu: the stream is closed")

func (d *Device) NewStream() (plugin.Stream, error) {
	if err := d.enter("NewStream"); err != nil {
		return nil, err
	}
	d.count(&d.live.Streams, 1)
	return &stream{device: d}, nil
}

func (s *stream) submit(command func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errStreamClosed
	}
	s.commands = append(s.commands, command)
	if !s.running {
		s.running = true
		go s.drain()
	}
	return nil
}

func (s *stream) drain() {
	for {
		s.mu.Lock()
		commands := s.commands
		s.commands, s.running = nil, len(commands) > 0
		s.mu.Unlock()
		if len(commands) == 0 {
			return
		}
		for _, command := range commands {
			if s.device.err() == nil {
				command()
			}
		}
	}
}

// execute submits work that uses memory.
func (s *stream) execute(work func() error) error {
	return s.submit(func() {
		if s.device.enter(Execute) != nil {
			s.device.Lose()
			return
		}
		s.failure = cmp.Or(s.failure, work())
	})
}

func (s *stream) Launch(k plugin.Kernel, l *plugin.Launch) error {
	d := s.device
	if err := d.enter("Launch"); err != nil {
		return err
	}
	own, ok := k.(*kernel)
	if !ok || own.device != d || own.closed.Load() {
		return errors.New("emu: the kernel is closed, or of another device")
	}
	g, err := newGrid(own.program, l, &d.memory, d.info.Checks)
	if err != nil {
		return err
	}
	g.lost = d.lost
	return s.execute(g.run)
}

func (s *stream) ToDevice(dst uint64, src unsafe.Pointer, bytes int64) error {
	if err := s.device.enter("ToDevice"); err != nil {
		return err
	}
	from, err := s.device.stagingAddress(src)
	if err != nil {
		return err
	}
	return s.copy(dst, from, bytes)
}

func (s *stream) ToHost(dst unsafe.Pointer, src uint64, bytes int64) error {
	if err := s.device.enter("ToHost"); err != nil {
		return err
	}
	to, err := s.device.stagingAddress(dst)
	if err != nil || to == src {
		return err
	}
	return s.copy(to, src, bytes)
}

func (s *stream) Copy(dst, src uint64, bytes int64) error {
	if err := s.device.enter("Copy"); err != nil {
		return err
	}
	return s.copy(dst, src, bytes)
}

func (s *stream) copy(dst, src uint64, bytes int64) error {
	if max(dst, src)-min(dst, src) < uint64(bytes) {
		return fmt.Errorf("emu: a copy of %d bytes from %#x to %#x overlaps itself", bytes, src, dst)
	}
	return s.transfer(bytes, func(ranges [][]byte) { copy(ranges[0], ranges[1]) }, s.own(dst), s.own(src))
}

func (s *stream) CopyFromPeer(dst uint64, peer plugin.Device, src uint64, bytes int64) error {
	from, ok := peer.(*Device)
	if !ok {
		return errors.ErrUnsupported
	}
	if err := cmp.Or(s.device.enter("CopyFromPeer"), from.err()); err != nil {
		return err
	}
	return s.transfer(bytes, func(ranges [][]byte) { copy(ranges[0], ranges[1]) }, s.own(dst), location{from, src})
}

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	if err := s.device.enter("Fill"); err != nil {
		return err
	}
	n := uint64(len(pattern))
	if supported := n == 1 || n == 2 || n == 4; !supported || (dst|uint64(bytes))%n != 0 {
		return fmt.Errorf("emu: a pattern of %d bytes does not fit %d bytes at %#x", n, bytes, dst)
	}
	pattern = slices.Clone(pattern)
	return s.transfer(bytes, func(ranges [][]byte) { repeat(ranges[0], pattern) }, s.own(dst))
}

// location is an address on some device.
type location struct {
	device *Device
	addr   uint64
}

func (s *stream) own(addr uint64) location { return location{s.device, addr} }

// transfer submits work on ranges of one length, which must be live both now and when it runs.
func (s *stream) transfer(bytes int64, work func([][]byte), locations ...location) error {
	with := func(work func([][]byte)) error {
		var ranges [][]byte
		for _, p := range locations {
			addr, b := p.addr, p.device.memory.acquire(p.addr)
			if b != nil {
				defer b.release()
			}
			if b == nil || bytes < 0 || !b.holds(addr, bytes) {
				return fmt.Errorf("emu: %d bytes at %#x are not inside a live allocation", bytes, addr)
			}
			ranges = append(ranges, b.bytes(addr, bytes))
		}
		work(ranges)
		return nil
	}
	if bytes == 0 {
		return nil
	}
	if err := with(func([][]byte) {}); err != nil {
		return err
	}
	return s.execute(func() error { return with(work) })
}

func (s *stream) Record(timed bool) (plugin.Event, error) {
	d := s.device
	if err := d.enter("Record"); err != nil {
		return nil, err
	}
	e := &event{device: d, timed: timed, done: make(chan struct{})}
	err := s.submit(func() {
		e.time, e.failure, s.failure = wallclock.Now(), s.failure, nil
		close(e.done)
	})
	if err != nil {
		return nil, err
	}
	d.count(&d.live.Events, 1)
	return e, nil
}

func (s *stream) After(e plugin.Event) error {
	own, err := s.device.enterEvent("After", e)
	if err != nil {
		return err
	}
	return s.submit(own.await)
}

func (s *stream) Close() error {
	if err := s.device.callHook("Stream.Close"); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errStreamClosed
	}
	s.closed = true
	s.device.count(&s.device.live.Streams, -1)
	return nil
}

type event struct {
	device   *Device
	timed    bool
	released atomic.Bool

	done    chan struct{} // closed once the next two are set
	time    time.Time
	failure error
}

// enterEvent starts a call that needs a live event of this device.
func (d *Device) enterEvent(call string, e plugin.Event) (*event, error) {
	own, ok := e.(*event)
	if !ok || own.device != d || own.released.Load() {
		return nil, errors.New("emu: the event is released, or of another device")
	}
	return own, d.enter(call)
}

func (e *event) await() {
	select {
	case <-e.done:
	case <-e.device.lost:
	}
}

func (e *event) Done() (bool, error) {
	if _, err := e.device.enterEvent("Done", e); err != nil || !isClosed(e.done) {
		return false, err
	}
	return true, e.failure
}

func (e *event) Wait() error {
	if _, err := e.device.enterEvent("Wait", e); err != nil {
		return err
	}
	e.await()
	if err := e.device.err(); err != nil {
		return err
	}
	return e.failure
}

func (e *event) Since(start plugin.Event) (time.Duration, error) {
	from, err := e.device.enterEvent("Since", start)
	if err != nil {
		return 0, err
	}
	if timed, done := e.timed && from.timed, isClosed(e.done) && isClosed(from.done); !timed || !done {
		return 0, errors.New("emu: both events must be timed and done")
	}
	return e.time.Sub(from.time), nil
}

func (e *event) Release() {
	if !e.released.Swap(true) {
		e.device.count(&e.device.live.Events, -1)
	}
}
