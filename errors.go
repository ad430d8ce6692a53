package sickle

import (
	"fmt"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

// Match these with [errors.Is]. What a device cannot do matches [errors.ErrUnsupported].
var (
	// ErrOutOfMemory means that the device has no room, or an item passed [HeapBytes]. The queue goes on working.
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
	File   string // of the innermost frame
	Line   int
	Item   Dim    // the global index of one item that panicked
	Msg    string // Go's words with no prefix: "index out of range [7] with length 7"
	Kernel string // the launch's [Name], or else the func's
	Stack  string // the calls from the panic out to the kernel's own func, each with its file and line

	outOfMemory bool
}

func newKernelError(p plugin.Panic) error {
	e := &KernelError{Item: dim(p.Item), Msg: p.Msg, Kernel: p.Kernel, Stack: p.Stack.String(), outOfMemory: p.OutOfMemory}
	if len(p.Stack) > 0 {
		e.File, e.Line = p.Stack[0].File, p.Stack[0].Line
	}
	return e
}

// Is matches [ErrOutOfMemory] if the item passed the launch's [HeapBytes].
func (e *KernelError) Is(target error) bool { return e.outOfMemory && target == ErrOutOfMemory }

// Error gives the position, the item and the message, and on further lines the kernel and the stack.
func (e *KernelError) Error() string {
	text := fmt.Sprintf("%s:%d: kernel panic in item (%d, %d, %d): %s", e.File, e.Line, e.Item.X, e.Item.Y, e.Item.Z, e.Msg)
	if e.Kernel != "" {
		text += "\nin kernel " + e.Kernel + ":"
	}
	return strings.TrimSuffix(text+"\n"+e.Stack, "\n")
}
