// Package jit finishes compiling a kernel at its launch. It links the func
// values that the launch really captured, works out what memory the kernel
// touches, and picks or compiles the variant that the launch's values allow.
//
// The runtime drives a launch in three steps: [Cache.Capture], then placing
// each region on the device, then [Cache.Specialise] and [Call.Grid].
package jit

import (
	"io"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// Launch is what the user asked for. Counts are positive, and Offset plus the
// number of items does not overflow.
type Launch struct {
	Body     unsafe.Pointer // the func value's closure; not nil
	Dims     int            // 1, 2 or 3 for For, For2 and For3; 0 for ForGroups
	Count    [3]int         // of items; for ForGroups, of groups
	Group    [3]int         // the group's size, for ForGroups; within the target's limits
	Offset   [3]int
	FastMath bool
}

// Span is a range of host addresses.
type Span struct {
	Ptr   unsafe.Pointer
	Bytes int64
}

// Region is memory that a kernel uses on the device. Regions may overlap, and
// those that do must keep their distance there.
type Region struct {
	Span       // never empty
	Read  bool // the kernel may depend on its contents, or keep some of them
	Write bool // with Read unset, every byte is written unless the kernel panics
	// Written, if it is not nil, narrows Write to these parts of every Stride
	// bytes. Only they may be copied back.
	Written []Field
	Stride  int64
	// Addr is the device's address for Ptr, which the runtime sets. It equals
	// Ptr modulo 8 at least, and kernels are faster if modulo 16.
	Addr uint64
}

// Field is a part of an element.
type Field struct{ Offset, Bytes int64 }

// Patch is a word inside a region that holds a pointer. The device's copy of
// the region must hold [Call.Patched] there.
type Patch struct {
	Region int
	Offset int64
	target int
}

// Call is one launch on its way to a device. It may be used again for another,
// and then allocates nothing.
type Call struct {
	Launch

	// Capture sets these.
	Regions []Region
	Patches []Patch
	Read    []Span // what the host itself read, to pass by value

	// The runtime sets these before Grid, as far as the Variant needs them.
	Constants uint64 // the address of a copy of Variant.Constants
	Claim     uint64 // the address of 4 bytes of device memory that do not hold Ticket
	Ticket    uint32 // not 0
	Record    uint64 // the address of RecordBytes bytes of host memory
	Output    uint64 // the address of OutputBytes bytes, the first OutputHeader zeroed
}

// Sizes of what a kernel reports.
const (
	// RecordBytes is the size of a panic record. Its first 4 bytes hold the
	// launch's Ticket if an item has panicked.
	RecordBytes = 512
	// OutputBytes caps what one launch may print, before formatting.
	OutputBytes  = 1 << 20
	OutputHeader = 8
)

// Variant is a compiled form of a kernel.
type Variant struct {
	Name      string // the Go function's
	Pos       *ir.Pos
	Module    []byte // the target's code
	Signature plugin.Signature
	Constants []byte // tables and strings, to be copied to the device once
	MayPanic  bool   // it needs Claim, Ticket and Record
	Prints    bool   // it needs Output
}

// Cache holds the kernels compiled for one device. It is safe for concurrent use.
type Cache struct{}

// NewCache returns an empty cache.
func NewCache(program abi.Program, t *target.Target) *Cache { panic("pending: jit") }

// Holder tells which memory the host may not read: buffers and Alloc's memory.
type Holder interface {
	Holds(Span) bool
}

// Capture reads what call.Body reaches, and lists the memory that the kernel
// uses. It may be repeated, to read the variables again.
func (c *Cache) Capture(call *Call, held Holder) error { panic("pending: jit") }

// Specialise picks the variant for a call whose regions have their addresses.
// The same variant is always the same pointer.
func (c *Cache) Specialise(call *Call) (*Variant, error) { panic("pending: jit") }

// Patched is the device's value for a patch, once the regions have their addresses.
func (call *Call) Patched(p Patch) uint64 { panic("pending: jit") }

// Grid returns grid number i of the launch, or nil after the last. It is valid
// until the next use of call.
func (call *Call) Grid(i int) *plugin.Launch { panic("pending: jit") }

// Reporter returns what is needed to read the launch's record and output,
// however long after call has been used again.
func (call *Call) Reporter() Reporter { panic("pending: jit") }

// Reporter reads what a launch reported.
type Reporter struct{}

// Panic is a kernel's panic.
type Panic struct {
	File string
	Line int
	Item [3]int
	Msg  string
}

// Panic decodes a record that holds the launch's Ticket.
func (r Reporter) Panic(record []byte) Panic { panic("pending: jit") }

// Fault places a fault that the device found in this launch.
func (r Reporter) Fault(*plugin.Fault) Panic { panic("pending: jit") }

// Print formats the launch's output, with a notice on stderr if some was lost.
func (r Reporter) Print(output []byte, stdout, stderr io.Writer) { panic("pending: jit") }

// ErrNeedsLaunch is General's error for a kernel that calls a captured func
// value or interface, whose code only a launch can tell.
var ErrNeedsLaunch error

// General links the function with that ID as the body of a launch, with no
// values at hand, and returns its fully checked, lowered form. dims is as in
// [Launch]. Code that cannot run on a device gives a [*Refusal].
func General(program abi.Program, id uint64, dims int, t *target.Target) (*ir.Func, error) {
	panic("pending: jit")
}

// Refusal is code that cannot run on a device. It matches errors.ErrUnsupported.
type Refusal struct {
	Pos    *ir.Pos // with its callers
	Reason string
}

func (r *Refusal) Error() string { return r.Pos.String() + ": " + r.Reason }
