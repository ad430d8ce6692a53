// Package variant finishes compiling a kernel at its launch. It links the func
// values that the launch really captured, works out what memory the kernel
// touches, and picks or compiles the variant that the launch's values allow.
//
// The runtime drives a launch in three steps: [Cache.Capture], then placing
// each region on the device, then [Cache.Specialise] and [Call.Grid].
package variant

import (
	"math"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// Launch is what the user asked for. Counts are positive, and Offset plus the
// number of items does not overflow.
type Launch struct {
	Body        unsafe.Pointer // the func value's closure; not nil
	Dims        int            // 1, 2 or 3 for For, For2 and For3; 0 for ForGroups
	Count       [3]int         // of items; for ForGroups, of groups
	Group       [3]int         // the group's size, for ForGroups; within the target's limits
	Offset      [3]int
	FastMath    bool
	Reassociate bool
	Stoppable   bool   // the kernel polls its claim word, and ends once that holds its ticket
	Name        string // the Name option, or empty
}

// Span is a range of host addresses.
type Span struct {
	Ptr   unsafe.Pointer
	Bytes int64
}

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
}

// Field is a part of an element.
type Field = link.Field

// Patch is a word inside a region that holds a pointer. The device's copy of
// the region must hold [Call.Patched] there.
type Patch struct {
	Region int
	Offset int64

	pointer unsafe.Pointer
	target  int // the region that it points to, or -1
}

// Call is one launch on its way to a device. It may be used again for another,
// and then allocates nothing.
type Call struct {
	Launch
	InPlace bool // the device has the host's addresses, and so needs no patches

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

	kernel   *kernel
	variant  *variant
	count    [3]int // the range that the variant runs
	inputs   [opt.NumInputs]int64
	slots    []link.Slot
	params   []int64
	objects  []*link.Object // what each region is an instance of
	sorted   radix.List     // the regions by address, once needed
	furthest []int          // the region that ends last of each prefix of sorted, once needed
	crowded  uint64         // a bit for each class that overlaps another, where either is written
	grid     plugin.Launch
	oneGrid  bool // as the last call of Grid found
}

// Sizes of what a kernel reports.
const (
	// RecordBytes is the size of a panic record. Its first 4 bytes hold the
	// launch's Ticket if an item has panicked.
	RecordBytes = opt.RecordBytes
	// OutputBytes caps what one launch may print, before formatting.
	OutputBytes  = opt.OutputBytes
	OutputHeader = opt.OutputHeader
)

// Release drops the call's pointers to the launch's memory, and keeps its room for the next.
func (call *Call) Release() {
	call.Body = nil
	clear(call.slots)
	clear(call.Regions)
	clear(call.Patches)
	clear(call.Read)
}

// Patched is the device's value for a patch, once the regions have their addresses.
func (call *Call) Patched(p Patch) uint64 { return call.translate(p.pointer, p.target) }

// translate is the device's address for a pointer whose target has that
// region. If it has none, the kernel at most compares it.
func (call *Call) translate(p unsafe.Pointer, region int) uint64 {
	if region < 0 && call.kernel.ComparesPointers {
		region = call.regionAt(uintptr(p))
	}
	if region < 0 {
		return uint64(uintptr(p))
	}
	r := &call.Regions[region]
	return r.Addr + uint64(uintptr(p)-uintptr(r.Ptr))
}

// maxStoppableGroups bounds a grid that may be stopped, since a GPU takes about 1 ns to start and drop each group.
const maxStoppableGroups = 1 << 23

// Grid returns grid number i of the launch, or nil after the last. It is valid
// until the next use of call.
func (call *Call) Grid(i int) *plugin.Launch {
	v, g := call.variant, &call.grid
	if i > 0 && call.oneGrid {
		return nil
	}
	if call.oneGrid = true; call.Dims > 0 {
		g.LocalBytes = int(v.LocalBytes)
	}
	room := math.MaxInt
	if call.Stoppable && !call.InPlace {
		room = maxStoppableGroups
	}
	for d, count := range call.count {
		tile, groups, most := v.Tile[d], count, max(1, min(room, v.maxGroups[d]))
		if call.Dims == 0 {
			count *= tile
		} else if count > tile {
			groups = (count-1)/tile + 1
		} else {
			groups = 1
		}
		first := 0
		if groups > most {
			grids := (groups-1)/most + 1
			first, i, call.oneGrid = i%grids*most, i/grids, false
		}
		room /= min(most, groups)
		g.Groups[d] = min(most, groups-first)
		g.Items[d] = min(g.Groups[d]*tile, count-first*tile) / v.PerThread[d]
		call.params[opt.InputFirstGroup+d] = int64(first)
	}
	if i > 0 {
		return nil
	}
	call.params[opt.InputConstants], call.params[opt.InputClaim] = int64(call.Constants), int64(call.Claim)
	call.params[opt.InputTicket], call.params[opt.InputRecord] = int64(call.Ticket), int64(call.Record)
	call.params[opt.InputOutput] = int64(call.Output)
	g.Args = g.Args[:0]
	for _, arg := range v.Args {
		g.Args = append(g.Args, uint64(arg.Value(call.params)))
	}
	return g
}
