package opencl

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/legalize"
)

type stream struct {
	*device
	queue uintptr
}

func (d *device) NewStream() (plugin.Stream, error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	if d.usesArena() {
		return &stream{d, d.queue}, nil
	}
	queue, err := d.newQueue()
	if err != nil {
		return nil, err
	}
	return &stream{d, queue}, nil
}

func (s *stream) Close() error {
	if s.usesArena() {
		return nil
	}
	return quick(cl.releaseCommandQueue, s.queue)
}

// submit queues a command while the heap stands still, and has the driver start on it.
func (s *stream) submit(command func() error) error {
	s.mu.RLock()
	err := command()
	s.mu.RUnlock()
	if err != nil {
		return err
	}
	return quick(cl.flush, s.queue)
}

func (s *stream) Launch(loaded plugin.Kernel, l *plugin.Launch) error {
	k := loaded.(*kernel)
	return s.submit(func() error {
		k.mu.Lock()
		defer k.mu.Unlock()
		for i, t := range k.sig.Params {
			if err := k.setArg(i, t.Size(), l.Args[i]); err != nil {
				return err
			}
		}
		if err := s.heap.expose(k); err != nil {
			return err
		}
		if k.localArg < len(k.args) {
			bytes := int64(l.LocalBytes + legalize.ReservedLocalBytes)
			if err := k.setArg(k.localArg, bytes, uint64(bytes)); err != nil {
				return err
			}
		}
		return k.enqueue(s.queue, l.Groups, k.required, [3]int{})
	})
}

func (s *stream) ToDevice(dst uint64, src unsafe.Pointer, bytes int64) error {
	return s.submit(func() error { return s.heap.write(s.queue, dst, src, bytes) })
}

func (s *stream) ToHost(dst unsafe.Pointer, src uint64, bytes int64) error {
	return s.submit(func() error { return s.heap.read(s.queue, dst, src, bytes) })
}

func (s *stream) Copy(dst, src uint64, bytes int64) error {
	return s.submit(func() error { return s.heap.copy(s.queue, dst, src, bytes) })
}

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	const wide = 16 // drivers store one pattern for each item
	if (dst|uint64(bytes))%wide == 0 {
		pattern = slices.Repeat(pattern, wide/len(pattern))
	}
	return s.submit(func() error { return s.heap.fill(s.queue, dst, pattern, bytes) })
}

func (s *stream) Record(bool) (plugin.Event, error) {
	e := &event{}
	if err := call(cl.enqueueMarker, s.queue, 0, 0, uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return nil, err
	}
	if err := quick(cl.flush, s.queue); err != nil {
		e.Release()
		return nil, err
	}
	return e, nil
}

func (s *stream) After(e plugin.Event) error {
	return call(cl.enqueueBarrier, s.queue, 1, uintptr(unsafe.Pointer(&e.(*event).handle)), 0)
}

type event struct{ handle uintptr }

func (e *event) Done() (bool, error) {
	state, err := number(cl.getEventInfo, e.handle, eventCommandExecutionStatus)
	if err == nil && status(state) < 0 {
		// OpenCL leaves a context in no defined state after a command has failed.
		err = fmt.Errorf("opencl: a command failed with %v: %w", status(state), plugin.ErrDeviceLost)
	}
	return err != nil || state == complete, err
}

func (e *event) Wait() error {
	err := call(cl.waitForEvents, 1, uintptr(unsafe.Pointer(&e.handle)))
	if errors.Is(err, status(execStatusErrorForEventsInWaitList)) || errors.Is(err, status(outOfResources)) {
		return fmt.Errorf("%v: %w", err, plugin.ErrDeviceLost)
	}
	return err
}

func (e *event) Since(start plugin.Event) (time.Duration, error) {
	from, fromErr := number(cl.getEventProfilingInfo, start.(*event).handle, profilingCommandEnd)
	to, err := number(cl.getEventProfilingInfo, e.handle, profilingCommandEnd)
	return time.Duration(to - from), errors.Join(fromErr, err)
}

func (e *event) Release() { cl.releaseEvent.Quick(e.handle) }
