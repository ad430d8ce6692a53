// Package native runs kernels and libraries that Sickle did not compile, on
// Sickle's queues and memory.
//
//	m, err := native.Load(q.Device(), ptx)
//	...
//	defer m.Close()
//	k, err := m.Kernel("saxpy")
//	...
//	err = k.Launch(q, sickle.Size(groups), sickle.Size(256), []native.Arg{
//		native.Value(int32(len(y))), native.Value(a), native.In(x), native.InOut(y),
//	})
//
// Slices move, and order the work that uses them, as they do for Go kernels.
// But nothing checks what foreign code does with them: one that goes out of
// bounds can corrupt other memory or lose the device.
//
// It works on the back ends cuda, hip, level_zero and opencl. Other devices give
// an error that matches [errors.ErrUnsupported].
package native

import (
	"errors"
	"strings"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// Handles are a driver's own objects.
//
//	Backend     Device              Context              Stream
//	cuda        CUdevice            CUcontext (primary)  CUstream
//	hip         hipDevice_t         0                    hipStream_t
//	level_zero  ze_device_handle_t  ze_context_handle_t  ze_command_list_handle_t (immediate)
//	opencl      cl_device_id        cl_context           cl_command_queue
type Handles struct {
	Backend                 string
	Device, Context, Stream uintptr
	// Pointers holds the device's address of each slice, or 0 for an empty one.
	Pointers []uintptr
}

// Do lets a vendor's library work in the queue's order. It calls f, on a thread
// where the device is current, and returns f's error.
//
// The slices are made by [In], [Out] and [InOut]. Their addresses are valid for
// the work that f submits to the stream, and f need not wait for that work.
// The queue stands still during f, so f must not call Sickle.
func Do(q *sickle.Queue, f func(Handles) error, slices ...Arg) error {
	if f == nil {
		return errors.New("sickle: Do: the func is nil")
	}
	for _, s := range slices {
		if s.err == nil && s.kind != plugin.AddressArg {
			return errors.New("sickle: Do takes only In, Out and InOut")
		}
	}
	regions, err := regionsOf(slices)
	if err != nil {
		return err
	}
	var panicked any
	one := runtime.RangeOf(1, nil, 1)
	err = opaque.Queue(q).RunForeign(&runtime.Foreign{
		Launch: runtime.Groups(one, one), What: "native.Do", Regions: regions,
		Submit: func(s plugin.InteropStream, placed []capture.Region) error {
			backend, _, _ := strings.Cut(q.Device().ID(), ":")
			h := Handles{Backend: backend}
			for _, addr := range addresses(slices, placed) {
				h.Pointers = append(h.Pointers, uintptr(addr))
			}
			return contain(&panicked, func() error {
				return s.Lend(func(own plugin.Handles) error {
					h.Device, h.Context, h.Stream = own.Device, own.Context, own.Stream
					return f(h)
				})
			})
		},
	})
	if panicked != nil {
		panic(panicked)
	}
	return err
}

// contain runs f on a goroutine of its own, so that neither a panic nor Goexit
// unwinds the runtime while it holds the queue.
func contain(panicked *any, f func() error) error {
	result := make(chan error)
	go func() {
		err := errors.New("the func did not return")
		defer func() {
			*panicked = recover()
			result <- err
		}()
		err = f()
	}()
	return <-result
}

// WrapMemory returns n elements of device memory that someone else allocated in
// the device's context. The slice is like [sickle.Alloc]'s DeviceMemory, and
// [sickle.Free] ends its use.
//
// To hand over ownership, pass a release that frees the memory. It is called on
// another goroutine, after Free, once submitted work is done with the memory.
// With a nil release the memory stays the caller's, to free after the queue's Wait.
func WrapMemory[T any](d *sickle.Device, pointer uintptr, n int, release func()) ([]T, error) {
	return runtime.Adopt[T](opaque.Device(d), uint64(pointer), n, release)
}
