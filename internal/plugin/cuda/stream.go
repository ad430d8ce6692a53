package cuda

import (
	"fmt"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

type stream struct {
	plugin.UnifiedCopy
	device *device
	handle uintptr
	graphs graphCache

	// These are kept between launches, so that those allocate nothing.
	args   []unsafe.Pointer
	node   nodeParams
	config launchConfig
}

// launchConfig is CUlaunchConfig.
type launchConfig struct {
	grid
	stream     uintptr
	attributes *launchAttribute
	count      uint32
}

// launchAttribute is CUlaunchAttribute.
type launchAttribute struct {
	id    uint32
	value [8]uint64
}

var allowOverlap = launchAttribute{attributeOverlap, [8]uint64{1}}

func (d *device) NewStream() (plugin.Stream, error) {
	s := &stream{device: d}
	s.UnifiedCopy = s.Copy
	if err := d.call(cu.streamCreate, uintptr(unsafe.Pointer(&s.handle)), streamNonBlocking); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) Launch(loaded plugin.Kernel, l *plugin.Launch) error {
	k := loaded.(*kernel)
	if len(l.Args) != len(k.sig.Params) {
		return fmt.Errorf("cuda: %d arguments for %d parameters", len(l.Args), len(k.sig.Params))
	}
	args := s.pointTo(l.Args)
	if !k.overlaps {
		return s.launch(k.entry, l.Groups, k.sig.GroupSize, l.LocalBytes)
	}
	if err := k.entry.allow(l.LocalBytes); err != nil {
		return err
	}
	s.config = launchConfig{gridOf(l.Groups, k.sig.GroupSize, l.LocalBytes), s.handle, &allowOverlap, 1}
	return s.device.quick(cu.launchWith, uintptr(unsafe.Pointer(&s.config)), k.entry.handle,
		uintptr(unsafe.Pointer(args)), 0)
}

// pointTo fills s.args, and returns its start.
func (s *stream) pointTo(words []uint64) *unsafe.Pointer {
	s.args = s.args[:0]
	for i := range words {
		s.args = append(s.args, unsafe.Pointer(&words[i]))
	}
	return unsafe.SliceData(s.args)
}

// launch takes its arguments from s.args.
func (s *stream) launch(f *function, groups, size [3]int, localBytes int) error {
	err := f.allow(localBytes)
	if err == nil {
		err = s.device.quick(cu.launch, f.handle,
			uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]),
			uintptr(size[0]), uintptr(size[1]), uintptr(size[2]),
			uintptr(localBytes), s.handle, uintptr(unsafe.Pointer(unsafe.SliceData(s.args))), 0)
	}
	clear(s.args)
	return err
}

// Copy leaves it to the driver to tell the kinds of memory by their addresses.
func (s *stream) Copy(dst, src uint64, bytes int64) error {
	return s.device.quick(cu.memcpy, uintptr(dst), uintptr(src), uintptr(bytes), s.handle)
}

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	var value uintptr
	for i, b := range pattern {
		value |= uintptr(b) << (8 * i)
	}
	switch len(pattern) {
	case 1:
		return s.device.quick(cu.memset8, uintptr(dst), value, uintptr(bytes), s.handle)
	case 2:
		return s.device.quick(cu.memset16, uintptr(dst), value, uintptr(bytes/2), s.handle)
	}
	return s.device.quick(cu.memset32, uintptr(dst), value, uintptr(bytes/4), s.handle)
}

func (s *stream) Record(timed bool) (plugin.Event, error) {
	e, err := s.device.newEvent(timed)
	if err != nil {
		return nil, err
	}
	if err := s.device.quick(cu.eventRecord, e.handle, s.handle); err != nil {
		e.Release()
		return nil, err
	}
	return e, nil
}

func (s *stream) After(e plugin.Event) error {
	return s.device.quick(cu.streamWait, s.handle, e.(*event).handle, 0)
}

func (s *stream) Close() error {
	for key := range s.graphs.byKey {
		s.graphs.remove(key, s.device.destroy)
	}
	return s.device.quick(cu.streamDestroy, s.handle)
}
