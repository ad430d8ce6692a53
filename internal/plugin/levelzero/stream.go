package levelzero

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/target/legalize"
)

// stream is an immediate command list. The commands of such a list may overlap,
// so a barrier goes between each two.
type stream struct {
	plugin.UnifiedCopy
	*device
	list uintptr

	mu         sync.Mutex // since a free on any goroutine may record an event
	hasKernels bool       // that no free has waited for
	running    bool       // a command has been appended since the last barrier that waits for all
	awaited    []*event   // by commands since the last Record
}

func (d *device) NewStream() (plugin.Stream, error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	defer dynlib.GuardSignals()()
	s := &stream{device: d}
	s.UnifiedCopy = s.Copy
	desc := &commandQueueDesc{stype: structureTypeCommandQueueDesc, ordinal: uint32(d.queueGroup),
		mode: commandQueueModeAsynchronous}
	if err := call(ze.listCreateImmediate, d.context, d.handle, uintptr(unsafe.Pointer(desc)),
		uintptr(unsafe.Pointer(&s.list))); err != nil {
		return nil, err
	}
	d.streams.Store(s, true)
	return s, nil
}

func (s *stream) Close() error {
	// The list may still hold a barrier that nobody has waited for.
	last, err := s.Record(false)
	if err == nil {
		err = last.Wait()
		last.Release()
	}
	s.freeing.Lock() // which may have recorded another
	defer s.freeing.Unlock()
	s.streams.Delete(s)
	return errors.Join(err, quick(ze.listDestroy, s.list))
}

// next prepares for a command that must follow those before it.
func (s *stream) next() error {
	if s.running {
		return quick(ze.appendBarrier, s.list, 0, 0, 0)
	}
	s.running = true
	return nil
}

func (s *stream) Launch(loaded plugin.Kernel, l *plugin.Launch) error {
	s.beginKernels()
	defer s.endKernels()
	k := loaded.(*ownKernel)
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, t := range k.params {
		if err := k.setWord(i, t.Size(), l.Args[i]); err != nil {
			return err
		}
	}
	if len(k.params) < int(k.properties.numKernelArgs) {
		if err := k.setLocal(len(k.params), l.LocalBytes+legalize.ReservedLocalBytes); err != nil {
			return err
		}
	}
	return s.launch(k.kernel, l.Groups, k.requiredSize(), [3]int{})
}

// launch appends a kernel whose arguments are set, and whose lock is held.
func (s *stream) launch(k *kernel, groups, size, offset [3]int) error {
	if err := k.setShape(groups, size, offset); err != nil {
		return err
	}
	if err := s.next(); err != nil {
		return err
	}
	return quick(ze.appendLaunch, s.list, k.handle, uintptr(unsafe.Pointer(&k.groups)), 0, 0, 0)
}

func (s *stream) Copy(dst, src uint64, bytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.next(); err != nil {
		return err
	}
	return quick(ze.appendCopy, s.list, uintptr(dst), uintptr(src), uintptr(bytes), 0, 0, 0)
}

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.next(); err != nil {
		return err
	}
	return call(ze.appendFill, s.list, uintptr(dst), uintptr(unsafe.Pointer(&pattern[0])),
		uintptr(len(pattern)), uintptr(bytes), 0, 0, 0)
}

func (s *stream) Record(timed bool) (plugin.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record(timed)
}

func (s *stream) record(timed bool) (plugin.Event, error) {
	e, err := s.events.get()
	if err != nil {
		return nil, err
	}
	if timed {
		if err = s.next(); err == nil {
			err = quick(ze.appendTimestamp, s.list, uintptr(unsafe.Pointer(e.timestamp)), 0, 0, 0)
		}
	}
	if err == nil {
		err = quick(ze.appendBarrier, s.list, e.handle, 0, 0)
	}
	if err != nil {
		s.events.putUnused(e)
		return nil, err
	}
	if s.awaited != nil {
		s.events.hold(e, s.awaited)
	}
	s.awaited, s.running = nil, false
	return e, nil
}

// After leaves running as it is: a barrier with an event waits for that alone, not for earlier commands.
func (s *stream) After(other plugin.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := other.(*event)
	if err := quick(ze.appendBarrier, s.list, 0, 1, uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return err
	}
	e.holders.Add(1)
	s.awaited = append(s.awaited, e)
	return nil
}
