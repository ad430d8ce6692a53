package sickle

import (
	"fmt"

	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

// Match these with [errors.Is]. What a device cannot do matches [errors.ErrUnsupported].
var (
	// ErrOutOfMemory means that the device has no room. The queue goes on working.
	ErrOutOfMemory error = errOutOfMemory
	// ErrDeviceLost means that the device or its driver has failed for good.
	ErrDeviceLost error = errDeviceLost
	// ErrBusy means that a call conflicts with a View or Update in progress.
	ErrBusy error = errBusy
)

// These keep internal names out of the documentation.
var errOutOfMemory, errDeviceLost, errBusy = plugin.ErrOutOfMemory, plugin.ErrDeviceLost, runtime.ErrBusy

// KernelError is a panic in a kernel. The launch returns it if it waited.
// Otherwise the queue's next [Queue.Wait] or [Queue.Close] does, as does an
// [Event] marked between the two. It may gain fields.
type KernelError struct {
	File string // of the innermost frame
	Line int
	Item Dim    // the global index of one item that panicked
	Msg  string // Go's words with no prefix: "index out of range [7] with length 7"
}

func newKernelError(p jit.Panic) error {
	return &KernelError{File: p.File, Line: p.Line, Item: dim(p.Item), Msg: p.Msg}
}

// Error gives the position, the item and the message.
func (e *KernelError) Error() string {
	return fmt.Sprintf("%s:%d: kernel panic in item (%d, %d, %d): %s", e.File, e.Line, e.Item.X, e.Item.Y, e.Item.Z, e.Msg)
}
