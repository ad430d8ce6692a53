// Package capture finds what a launch reaches. It reads the closure of the
// launch's body, links a kernel for the func values and types that are really
// there, and lists the memory that the kernel touches.
//
// The runtime calls [Cache.Capture], gives each region its address on the
// device, and then hands the [Call] to package variant.
package capture

import (
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/deep"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// Span is a range of host addresses.
type Span struct {
	Ptr   unsafe.Pointer
	Bytes int64
}

func (s Span) start() uintptr { return uintptr(s.Ptr) }
func (s Span) end() uintptr   { return uintptr(s.Ptr) + uintptr(s.Bytes) }

func (s Span) overlaps(t Span) bool { return s.start() < t.end() && t.start() < s.end() }

// Region is memory that a kernel uses on the device. Regions may overlap, and
// those that do must keep their distance there.
type Region struct {
	Span        // never empty
	Read   bool // the kernel may depend on its contents, or keep some of them
	Write  bool // with Read unset, every byte is written unless the kernel panics
	Joined bool // it is several slices or objects that lie in a row
	// Written, if it is not nil, narrows Write to these parts of every Stride
	// bytes. Only they may be copied back.
	Written []Field
	Stride  int64
	// Addr is the device's address for Ptr, which the runtime sets. It equals
	// Ptr modulo 8 at least, and kernels are faster if modulo 16.
	Addr uint64
	// Host is where the host has it, if Ptr is an image's address and it is one object.
	Host unsafe.Pointer
}

// Field is a part of an element.
type Field = footprint.Field

// Patch is a word inside a region that holds a pointer. The device's copy of
// the region must hold [Call.Patched] there.
type Patch struct {
	Region int
	Offset int64

	pointer unsafe.Pointer
	target  int // the region that it points to, or -1
}

// Call is what one launch has captured. It may be used again for another, and then allocates nothing.
type Call struct {
	InPlace bool // the device has the host's addresses, and so needs no patches
	Depth   Depth

	// Capture sets the rest.
	Request    plugin.Request
	Kernel     *link.Kernel
	Regions    []Region
	Patches    []Patch
	Read       []Span // what the host itself read, to pass by value
	LocalBytes int    // of the launch's local arrays
	// Recalled, if it is not nil, gave the regions that pointers lead to, and has the patches.
	Recalled *Walk
	// Shallow means that Regions has only what the parameters point to. The other fields allow for the rest.
	Shallow  bool
	MayAlias uint64 // a bit for each class that overlaps another, where either is written

	// Linking adds up the time that captures spend on it, until the runtime takes that.
	Linking time.Duration

	entry    *entry
	tables   tables
	inputs   [launch.NumInputs]int64
	slots    []link.Slot
	params   []int64             // with the host's pointers
	objects  []*footprint.Object // what each region is an instance of
	sorted   radix.List          // the regions by address, once needed
	furthest []int               // the region that ends last of each prefix of sorted, once needed
	imageUse
}

// imageUse is what a call has to do with deep buffers.
type imageUse struct {
	images      deep.Images   // all that there were at the capture
	entered     []*deep.Image // those whose pointers the device gets
	gates       []gate
	imageSums   []sum // each tour's, one after another
	lastInImage int   // a region
	failure     error // of following pointers
}

func (u *imageUse) reset() {
	clear(u.entered)
	clear(u.gates)
	*u = imageUse{entered: u.entered[:0], gates: u.gates[:0], imageSums: u.imageSums[:0]}
}

// Release drops the call's pointers to the launch's memory, and keeps its room for the next.
func (call *Call) Release() {
	call.Request.Body, call.Recalled = nil, nil
	call.tables.reset()
	clear(call.slots)
	clear(call.Regions)
	clear(call.Patches)
	clear(call.Read)
	call.imageUse.reset()
}
