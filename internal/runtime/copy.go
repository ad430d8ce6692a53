package runtime

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// Copy copies between any kinds of memory. ctx ends its waits.
func Copy[T any](ctx context.Context, q *Queue, dst, src []T) error {
	o, err := q.beginUnless(ctx)
	if err != nil {
		return err
	}
	defer o.end()
	if len(dst) != len(src) {
		return fmt.Errorf("sickle: Copy: dst has length %d and src has length %d", len(dst), len(src))
	}
	if spanOf(dst).Bytes == 0 {
		return nil
	}
	if err := CheckWritable("sickle: Copy", dst); err != nil {
		return err
	}
	if inDeepBuffer(src) && HasPointers(reflect.TypeFor[T]()) {
		return o.readOnHost(spanOf(src), func() { copy(dst, src) })
	}
	return o.copy(spanOf(dst), spanOf(src), func() { copy(dst, src) })
}

// Fill sets every element of any kind of memory. ctx ends its waits.
func Fill[T any](ctx context.Context, q *Queue, dst []T, v T) error {
	o, err := q.beginUnless(ctx)
	if err != nil {
		return err
	}
	defer o.end()
	if spanOf(dst).Bytes == 0 {
		return nil
	}
	if err := CheckWritable("sickle: Fill", dst); err != nil {
		return err
	}
	return o.fill(spanOf(dst), spanOf([]T{v}), func() {
		dst[0] = v
		const cached = 1 << 12 // elements to copy at a time
		for n := 1; n < len(dst); {
			n += copy(dst[n:], dst[:min(n, cached)])
		}
	})
}

// doOnHost does a copy or a fill with Go's own code.
func (o *operation) doOnHost(work func()) error {
	if err := o.prepare(true); err != nil {
		return err
	}
	return o.runOnHost(func() error { return touch(work) })
}

func (o *operation) copy(dst, src capture.Span, onHost func()) error {
	o.overwrites = true
	if err := o.use(capture.Region{Span: dst, Write: true}, capture.Region{Span: src, Read: true}); err != nil {
		return err
	}
	to, from := &o.call.Regions[0], &o.call.Regions[1]
	if o.queue.device.info.InPlace || o.places[0] == nil && o.isHome() {
		return o.doOnHost(onHost)
	}
	err := o.prepare(false)
	switch {
	case err != nil:
	case o.places[0] == nil:
		if err = o.placeAt(to, from.Addr); err == nil {
			err = o.runOnDevice(false, nil)
		}
	case o.places[1] == nil:
		if err = o.placeAt(from, to.Addr); err == nil {
			err = o.copyIn()
		}
	default:
		if err = o.copyOnDevice(to, from); err == nil {
			o.countPinned(to.Bytes)
		}
	}
	return err
}

// countPinned counts a copy between blocks that crosses the bus.
func (o *operation) countPinned(bytes int64) {
	pinned := func(b *block) bool { return b.alloc != nil && b.alloc.kind == plugin.HostMemory }
	switch to, from := pinned(o.places[0]), pinned(o.places[1]); {
	case from && !to:
		o.queue.bytesToDevice.Add(bytes)
	case to && !from:
		o.queue.bytesToHost.Add(bytes)
	}
}

// isHome reports whether the host has all that the operation reads.
func (o *operation) isHome() bool {
	mu.Lock()
	defer mu.Unlock()
	for _, a := range o.accesses {
		if !a.block.onHost.contains(a.extent) {
			return false
		}
	}
	return true
}

// copyIn sends ordinary memory straight to its destination.
func (o *operation) copyIn() error {
	s := &o.ordinary
	if s.inline() {
		return o.runOnDevice(false, nil)
	}
	// A transfer is not in the stream's order.
	mu.Lock()
	o.accesses[0].conflicts(&o.follows, nil)
	mu.Unlock()
	if err := o.follows.awaitUnless(o.ctx); err != nil {
		return err
	}
	err := s.sendAhead(o)
	s.up, s.bytes, o.started = nil, 0, true
	return o.runOnDevice(false, func(uint64) error { return err })
}

func (o *operation) copyOnDevice(to, from *capture.Region) (err error) {
	d, s := o.queue.device, &o.ordinary
	if !extentOf(to.Span).overlaps(extentOf(from.Span)) {
		return o.runOnDevice(false, func(uint64) error { return o.copyRange(to.Addr, from.Addr, to.Bytes) })
	}
	if s.arena, err = d.alloc(plugin.DeviceMemory, to.Bytes); err != nil {
		return err
	}
	s.bytes = to.Bytes
	return o.runOnDevice(false, func(uint64) error {
		if err := o.copyRange(s.arena.addr, from.Addr, to.Bytes); err != nil {
			return err
		}
		return o.copyRange(to.Addr, s.arena.addr, to.Bytes)
	})
}

func (o *operation) copyRange(dst, src uint64, bytes int64) error {
	if err := o.queue.stream.Copy(dst, src, bytes); err != nil {
		return o.queue.device.Failed("copy", err)
	}
	o.started = true
	return nil
}

func (o *operation) fill(dst, element capture.Span, onHost func()) error {
	o.overwrites = true
	if err := o.use(capture.Region{Span: dst, Write: true}); err != nil {
		return err
	}
	q := o.queue
	if q.device.info.InPlace || o.places[0] == nil {
		return o.doOnHost(onHost)
	}
	if err := o.prepare(false); err != nil {
		return err
	}
	addr, value := o.call.Regions[0].Addr, bytesAt(element.Ptr, element.Bytes)
	if pattern := shortPattern(value); pattern != nil && addr%uint64(len(pattern)) == 0 {
		return o.runOnDevice(false, func(uint64) error {
			if err := q.stream.Fill(addr, pattern, dst.Bytes); err != nil {
				return q.device.Failed("fill", err)
			}
			return nil
		})
	}

	// Send some elements, and double them on the device.
	const seedBytes = 16 << 10
	seed := spanOf(bytes.Repeat(value, int(min(dst.Bytes, max(seedBytes, element.Bytes))/element.Bytes)))
	o.call.Regions, o.places = append(o.call.Regions, capture.Region{Span: seed, Read: true}), append(o.places, nil)
	if err := o.placeOrdinary(); err != nil {
		return err
	}
	return o.runOnDevice(false, func(uint64) error {
		err := o.copyRange(addr, o.call.Regions[1].Addr, seed.Bytes)
		for filled := seed.Bytes; err == nil && filled < dst.Bytes; filled *= 2 {
			err = o.copyRange(addr+uint64(filled), addr, min(filled, dst.Bytes-filled))
		}
		return err
	})
}

// shortPattern returns the 1, 2 or 4 bytes that value repeats, or nil.
func shortPattern(value []byte) []byte {
	for n := 1; n <= 4 && len(value)%n == 0; n *= 2 {
		if bytes.Equal(value[n:], value[:len(value)-n]) {
			return value[:n]
		}
	}
	return nil
}
