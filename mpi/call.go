package mpi

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// A call is one use of a function of this package. What goes wrong on this
// rank is kept in err, and the call goes on, since other ranks wait to hear from it.
type call struct {
	*World
	name    string
	q       *sickle.Queue
	element element
	err     error
	// onDevice lists the scratch memory that stands in for slices which MPI is to reach on the device.
	onDevice [][]byte
}

// element is what ranks compare of their types. Names may differ from program to program.
type element struct {
	kind  reflect.Kind
	bytes uintptr
}

func (e element) String() string {
	if e.kind > reflect.Complex128 {
		return fmt.Sprintf("%d-byte %v", e.bytes, e.kind)
	}
	return e.kind.String()
}

// do runs a call on elements of type T.
func do[T any](w *World, q *sickle.Queue, name string, run func(c *call) error) error {
	if w == nil || w.finalize == nil || !w.open.TryRLock() {
		return errClosed
	}
	defer w.open.RUnlock()
	t := reflect.TypeFor[T]()
	c := &call{World: w, name: name, q: q, element: element{t.Kind(), t.Size()}}
	c.err = sickle.Copy[byte](q, nil, nil) // fails for a closed queue
	if runtime.HasPointers(t) {
		c.note(fmt.Errorf("the element type %v holds pointers", t))
	}
	err := run(c)
	for _, s := range c.onDevice {
		c.note(runtime.FreeScratch(opaque.Queue(q), s))
	}
	if err = cmp.Or(c.err, err); err != nil {
		return fmt.Errorf("mpi: %s on rank %d: %w", name, w.rank, err)
	}
	return nil
}

func (c *call) note(err error) { c.err = cmp.Or(c.err, err) }

func (c *call) checkRank(role string, rank int) error {
	if rank < 0 || rank >= c.size {
		return fmt.Errorf("%s is %d, but the ranks are 0 to %d", role, rank, c.size-1)
	}
	return nil
}

func (c *call) passesPointers() bool {
	return c.q.Device() != nil && c.takesPointersOf[backendOf(c.q.Device())]
}

// withDevice runs f, which calls MPI, on a thread that can use device pointers. Those may be another call's.
func (c *call) withDevice(f func() error) error {
	if !c.passesPointers() {
		return f()
	}
	return opaque.Queue(c.q).Device().WhileCurrent(f)
}

// An operand is a slice as MPI sees it.
//
// Ordinary memory is used where it is. Other memory is copied: within the device if the library takes its
// pointers, and else to the host. So the queue and the slice stay free while MPI waits for other ranks.
type operand struct {
	data  []byte
	start unsafe.Pointer // of data, or of the device memory that it stands for
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(T)))
}

func onHost(data []byte) operand { return operand{data, unsafe.Pointer(unsafe.SliceData(data))} }

func (o operand) part(offset, bytes int) operand {
	if bytes == 0 {
		return operand{}
	}
	return operand{o.data[offset:][:bytes], unsafe.Add(o.start, offset)}
}

// longestPiece keeps MPI's counts within 32 bits. It is a variable for tests.
var longestPiece = 64 << 20

// pieces yields the parts that one call of MPI each can take.
func (o operand) pieces(yield func(offset int, piece operand) bool) {
	for offset := 0; offset < len(o.data); offset += longestPiece {
		if !yield(offset, o.part(offset, min(len(o.data)-offset, longestPiece))) {
			return
		}
	}
}

// target returns where MPI may write what is meant for dst. [call.deliver] completes that.
func (c *call) target(dst []byte) operand {
	switch {
	case c.err != nil:
		return operand{}
	case !runtime.IsHeld(dst):
		return onHost(dst)
	case !c.passesPointers():
		return onHost(make([]byte, len(dst)))
	}
	scratch, err := runtime.Scratch[byte](context.Background(), opaque.Queue(c.q), len(dst))
	c.note(err)
	if err != nil {
		return operand{}
	}
	c.onDevice = append(c.onDevice, scratch)
	return operand{scratch, dynlib.Pointer(uintptr(runtime.DeviceAddress(scratch)))}
}

// source returns where MPI may read src, once the queue's earlier work has written it. MPI may meanwhile write dst.
func (c *call) source(src, dst []byte) operand {
	o := c.target(src)
	if isSame(o.data, src) && overlap(src, dst) {
		o = onHost(make([]byte, len(src)))
	}
	c.copy(o.data, src)
	if c.err == nil && runtime.IsHeld(o.data) {
		c.copy(make([]byte, 1), o.data[:1]) // waits, and brings any failure with it
	}
	return o
}

func (c *call) deliver(dst []byte, from operand) { c.copy(dst, from.data) }

func (c *call) copy(dst, src []byte) {
	if c.err == nil && !isSame(dst, src) {
		c.err = sickle.Copy(c.q, dst, src)
	}
}

func startOf(s []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func isSame(a, b []byte) bool { return startOf(a) == startOf(b) }

func overlap(a, b []byte) bool {
	return max(startOf(a), startOf(b)) < min(startOf(a)+uintptr(len(a)), startOf(b)+uintptr(len(b)))
}
