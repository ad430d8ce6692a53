package hip

import (
	"encoding/binary"
	"errors"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/target/legalize"
)

type stream struct {
	plugin.UnifiedCopy
	*device
	handle uintptr
	// A launch's arguments, and the list of their addresses that the runtime reads.
	words    []uint64
	pointers []*uint64
}

func (d *device) NewStream() (plugin.Stream, error) {
	defer dynlib.GuardSignals()() // the runtime compiles its own copy kernels
	s := &stream{device: d}
	s.UnifiedCopy = s.Copy
	if err := d.call(api.streamCreateWithFlags, uintptr(unsafe.Pointer(&s.handle)), streamNonBlocking); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) Close() error { return s.quick(api.streamDestroy, s.handle) }

func (s *stream) Launch(loaded plugin.Kernel, l *plugin.Launch) error {
	k := loaded.(*kernel)
	s.words, s.pointers = append(s.words[:0], l.Args...), s.pointers[:0]
	for i := range s.words {
		s.pointers = append(s.pointers, &s.words[i])
	}
	return s.quick(api.moduleLaunchKernel, k.entry.Handle(),
		uintptr(l.Groups[0]), uintptr(l.Groups[1]), uintptr(l.Groups[2]),
		uintptr(k.size[0]), uintptr(k.size[1]), uintptr(k.size[2]),
		uintptr(l.LocalBytes+legalize.ReservedLocalBytes), s.handle,
		uintptr(unsafe.Pointer(unsafe.SliceData(s.pointers))), 0)
}

func (s *stream) Copy(dst, src uint64, bytes int64) error {
	return s.quick(api.memcpyAsync, uintptr(dst), uintptr(src), uintptr(bytes), memcpyDefault, s.handle)
}

func (s *stream) CopyFromPeer(dst uint64, peer plugin.Device, src uint64, bytes int64) error {
	from, ok := peer.(*device)
	if !ok {
		return errors.ErrUnsupported
	}
	if err := s.enablePeer(from); err != nil {
		return err
	}
	return s.quick(api.memcpyPeerAsync, uintptr(dst), s.ordinal, uintptr(src), from.ordinal, uintptr(bytes), s.handle)
}

// enablePeer keeps the runtime from staging copies in the host's memory.
func (d *device) enablePeer(peer *device) error {
	if _, enabled := d.peers.Load(peer); enabled {
		return nil
	}
	var can int32
	if err := call(api.deviceCanAccessPeer, uintptr(unsafe.Pointer(&can)), d.ordinal, peer.ordinal); err != nil {
		return err
	}
	if can == 0 {
		return errors.ErrUnsupported
	}
	err := d.quick(api.deviceEnablePeerAccess, peer.ordinal, 0)
	if err != nil && !errors.Is(err, status(errorPeerAccessAlreadyEnabled)) {
		return err
	}
	d.peers.Store(peer, true)
	return nil
}

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	var word [4]byte
	copy(word[:], pattern)
	memset := [...]dynlib.Proc{1: api.memsetD8Async, 2: api.memsetD16Async, 4: api.memsetD32Async}[len(pattern)]
	return s.quick(memset, uintptr(dst), uintptr(binary.LittleEndian.Uint32(word[:])),
		uintptr(bytes)/uintptr(len(pattern)), s.handle)
}

func (s *stream) Record(timed bool) (plugin.Event, error) {
	var flags uintptr = eventBlockingSync
	if !timed {
		flags |= eventDisableTiming
	}
	e := &event{device: s.device}
	if err := s.call(api.eventCreateWithFlags, uintptr(unsafe.Pointer(&e.handle)), flags); err != nil {
		return nil, err
	}
	if err := s.quick(api.eventRecord, e.handle, s.handle); err != nil {
		e.Release()
		return nil, err
	}
	return e, nil
}

func (s *stream) After(e plugin.Event) error {
	return s.quick(api.streamWaitEvent, s.handle, e.(*event).handle, 0)
}

type event struct {
	*device
	handle uintptr
}

func (e *event) Done() (bool, error) {
	err := e.quick(api.eventQuery, e.handle)
	if errors.Is(err, status(errorNotReady)) {
		return false, nil
	}
	return true, err
}

func (e *event) Wait() error { return e.quick(api.eventSynchronize, e.handle) }

func (e *event) Since(start plugin.Event) (time.Duration, error) {
	var milliseconds float32
	err := e.call(api.eventElapsedTime, uintptr(unsafe.Pointer(&milliseconds)), start.(*event).handle, e.handle)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

// Release can fail only on a device that is lost, which other calls report.
func (e *event) Release() { _ = e.quick(api.eventDestroy, e.handle) }
