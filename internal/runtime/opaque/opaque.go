// Package opaque gives Sickle's other packages what the types of package sickle hide.
package opaque

import (
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/hidden"
)

// Queue returns the runtime's side of q, which may be nil.
func Queue(q *sickle.Queue) *runtime.Queue {
	if q == nil {
		return nil
	}
	return hidden.Get(q)
}

// Device returns the runtime's side of d, which may be nil.
func Device(d *sickle.Device) *runtime.Device {
	if d == nil {
		return nil
	}
	return hidden.Get(d)
}

// Range returns the extent that r holds.
func Range(r sickle.Range) runtime.Range { return hidden.Get(r) }

// Item returns the state of an item that runs on host, which calls a kernel with that for its Item.
func Item(it sickle.Item) host.Item { return *(*host.Item)(unsafe.Pointer(&it)) }

// Apply applies options to a launch.
func Apply(l *runtime.Launch, opts []sickle.LaunchOption) {
	for i := range opts {
		l.Apply(hidden.Get(opts[i]))
	}
}

// WrapQueue is the reverse of [Queue].
func WrapQueue(q *runtime.Queue) *sickle.Queue { return hidden.New[sickle.Queue](q) }

// WrapOption makes an option that package sickle does not offer.
func WrapOption(o runtime.Option) sickle.LaunchOption { return *hidden.New[sickle.LaunchOption](o) }
