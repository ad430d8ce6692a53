// Package opaque gives Sickle's other packages what the types of package sickle
// hide. Each of those is a struct whose only field is the value inside.
package opaque

import (
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/runtime"
)

// Queue returns the runtime's side of q, which may be nil.
func Queue(q *sickle.Queue) *runtime.Queue { return (*runtime.Queue)(unsafe.Pointer(q)) }

// WrapQueue is the reverse of [Queue].
func WrapQueue(q *runtime.Queue) *sickle.Queue { return (*sickle.Queue)(unsafe.Pointer(q)) }

// Device returns the runtime's side of d, which may be nil.
func Device(d *sickle.Device) *runtime.Device { return (*runtime.Device)(unsafe.Pointer(d)) }

// Range returns the extent that r holds.
func Range(r sickle.Range) runtime.Range { return *(*runtime.Range)(unsafe.Pointer(&r)) }

// Apply applies options to a launch.
func Apply(l *runtime.Launch, opts []sickle.LaunchOption) {
	for i := range opts {
		l.Apply((*runtime.Option)(unsafe.Pointer(&opts[i])))
	}
}

// WrapOption makes an option that package sickle does not offer.
func WrapOption(o runtime.Option) sickle.LaunchOption {
	return *(*sickle.LaunchOption)(unsafe.Pointer(&o))
}

// Item returns the state of an item that runs on host.
func Item(it sickle.Item) host.Item { return *(*host.Item)(unsafe.Pointer(&it)) }
