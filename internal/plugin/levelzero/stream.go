package levelzero

import (
	"errors"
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
	list    uintptr
	running bool     // a command has been appended since the last barrier that waits for all
	awaited []*event // by commands since the last Record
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
	return s, nil
}

func (s *stream) Close() error {
	// The list may still hold a barrier that nobody has waited for.
	last, err := s.Record(false)
	if err == nil {
		err = last.Wait()
		last.Release()
	}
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
	if err := s.next(); err != nil {
		return err
	}
	return quick(ze.appendCopy, s.list, uintptr(dst), uintptr(src), uintptr(bytes), 0, 0, 0)
}

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	if err := s.next(); err != nil {
		return err
	}
	return call(ze.appendFill, s.list, uintptr(dst), uintptr(unsafe.Pointer(&pattern[0])),
		uintptr(len(pattern)), uintptr(bytes), 0, 0, 0)
}

func (s *stream) Record(timed bool) (plugin.Event, error) {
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
	e := other.(*event)
	if err := quick(ze.appendBarrier, s.list, 0, 1, uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return err
	}
	e.holders.Add(1)
	s.awaited = append(s.awaited, e)
	return nil
}
