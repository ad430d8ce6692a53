package runtime

import (
	"reflect"

	"github.com/sickle/sickle/internal/plugin"
)

// These serve a library that works on a device's memory in its own time, outside any queue.

// IsHeld reports whether a buffer or an allocation has any of s.
func IsHeld[T any](s []T) bool {
	span := spanOf(s)
	// Slices of elements with pointers are the host's to read and to write, even in a deep buffer.
	return span.Bytes > 0 && pointerFree(reflect.TypeFor[T]()) && registry.Load().first(relocated(span)) != nil
}

// DeviceAddress is where the device has a slice of [Scratch] that is not empty.
func DeviceAddress[T any](s []T) uint64 {
	e := extentOf(spanOf(s))
	b := registry.Load().first(e).block
	return b.address(b.alloc.device, e.lo)
}

// WhileCurrent calls f on a thread where the driver's calls go to the device.
func (d *Device) WhileCurrent(f func() error) error {
	if _, err := d.Interop(); err != nil {
		return err
	}
	s, err := d.takeStream()
	if err != nil {
		return err
	}
	defer d.putStream(s)
	return s.(plugin.InteropStream).Lend(func(plugin.Handles) error { return f() })
}
