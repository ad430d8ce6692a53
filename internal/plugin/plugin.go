// Package plugin is the interface between the runtime and a vendor's driver.
// Its subpackages are the plugins. A plugin knows devices, memory, in-order
// streams and modules. It knows nothing of Go source, and never decides when
// data moves.
//
// Every method may be called from any goroutine. Calls that submit to one
// Stream, and Close, are never concurrent with one another.
package plugin

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// A plugin's errors wrap these where they apply, and errors.ErrUnsupported.
var (
	ErrOutOfMemory = errors.New("sickle: out of device memory")
	ErrDeviceLost  = errors.New("sickle: device lost")
)

// ErrSetting is wrapped by the error of a back end whose environment variable is
// wrong. A selector that reaches that back end fails, and does not go on to the next.
var ErrSetting = errors.New("bad setting")

// Backend is one vendor's plugin.
type Backend struct {
	Name string // "cuda"
	// Open loads the driver and lists its devices, or says why there are none.
	// It is called at most once, and should set up nothing on a device.
	Open func() ([]Device, error)
	// Present, if it is not nil, says without loading anything whether the
	// machine may have a GPU for this back end. If not, only a selector that
	// names the back end, or a listing of all devices, opens it.
	Present func() bool
}

// Backends lists the plugins that the program links, best first. Package
// offload fills it in, so it is empty under plain go build.
var Backends []Backend

// Kind is a class of device.
type Kind uint8

const (
	GPU   Kind = iota
	CPU        // a default device where there is no GPU
	Other      // used only when asked for
)

// Info describes a device.
type Info struct {
	Name        string
	Kind        Kind
	MemoryBytes int64
	// Driver names the compiler behind Build and its version, for cache keys.
	Driver string
	Target *target.Target

	// ComputeUnits counts its multiprocessors, or cores.
	ComputeUnits int
	// Integrated means that it is a GPU whose memory is the host's.
	Integrated bool
	// FlushesSubnormals means that float32 arithmetic takes them for zero.
	FlushesSubnormals bool
	// WeakFence means that an ordered atomic orders other accesses only within its group.
	WeakFence bool
	// Watchdog means that the system may reset it if a grid runs for 2 seconds.
	Watchdog bool
	// LimitsKernels means that Load may fail with a [GroupLimit].
	LimitsKernels bool

	// HostAlloc and SharedAlloc say whether kernels can use those kinds of memory.
	HostAlloc, SharedAlloc bool
	// InPlace means that kernels use the process's own memory: an address is a
	// host address, and nothing needs copying.
	InPlace bool
	// GroupsProgress means that a group which has started is never starved by
	// groups that wait for it.
	GroupsProgress bool
	// FindsFaults means that its events may report a [*Fault]. The runtime then
	// records one after each launch.
	FindsFaults bool
	// Checks means that it makes the costly checks too. The runtime then adds its own.
	Checks bool
}

// Inexact says how results on the device may differ from Go's, if they may.
func (info *Info) Inexact() string {
	switch {
	case info.FlushesSubnormals:
		return "it flushes float32 subnormals"
	case info.WeakFence:
		return "sync/atomic orders other memory only within a group"
	}
	return ""
}

// GroupLimit is the error of a kernel whose registers allow only groups of that
// many items, which is fewer than it asks for. It matches errors.ErrUnsupported.
type GroupLimit int

func (n GroupLimit) Error() string {
	return fmt.Sprintf("the driver limits this kernel to groups of %d items", int(n))
}

func (GroupLimit) Is(err error) bool { return err == errors.ErrUnsupported }

// Device is one device of a back end.
type Device interface {
	Info() *Info
	// Alloc returns memory aligned to 256 bytes, with unspecified contents.
	Alloc(kind MemoryKind, bytes int64) (Memory, error)
	// Free releases memory that no submitted work can still reach. After an error
	// the memory is still the caller's, to use or to free again.
	Free(Memory) error
	NewStream() (Stream, error)
	// Build does the slow part of compiling a module of Info.Target. The runtime
	// may keep the result on disk. An error holds the driver's log.
	Build(module []byte) (binary []byte, err error)
	// Load returns an entry point of a built module.
	Load(binary []byte, sig Signature) (Kernel, error)
}

// MemoryKind is a kind of allocation.
type MemoryKind uint8

const (
	DeviceMemory MemoryKind = iota
	// HostMemory is pinned, and kernels can use it. Every device offers it for
	// staging and for panic records. Without Info.HostAlloc, the host sees what
	// a kernel wrote there only after a [Stream.ToHost] of the memory to itself.
	HostMemory
	SharedMemory
)

// Memory is an allocation.
type Memory struct {
	Kind  MemoryKind
	Bytes int64
	// Addr is what kernels and copies know the first byte by.
	Addr uint64
	// Host is the first byte as a Go slice points to it. It is never Go's own
	// memory. For DeviceMemory it only reserves the addresses, and touching it may fault.
	Host unsafe.Pointer
}

// Reserver is a [Device] whose driver sets the largest frame so far aside for each of its ResidentItems.
type Reserver interface {
	// FreeBytes is how much of its memory no process has taken.
	FreeBytes() (int64, error)
	// Reserve sets frames of that size aside now, or fails with [ErrOutOfMemory]. It may wait for running kernels.
	Reserve(frameBytes int64) error
}

// Signature describes an entry point.
type Signature struct {
	Name      string
	Params    []ir.Type
	GroupSize [3]int
	// Brief means that its launches have few enough items for the gaps between them to matter.
	Brief bool
}

// Kernel is a loaded entry point.
type Kernel interface {
	// Close releases it once no submitted launch uses it.
	Close() error
}

// Measured is a Kernel whose driver tells what each of its threads uses.
type Measured interface {
	Resources() (registers, stackBytes int, err error)
}

// Launch is one grid of a kernel. The plugin copies what it needs before it returns.
type Launch struct {
	// Name is what the user knows the kernel by. It may be empty unless the device works in place.
	Name   string
	Groups [3]int
	// Items counts the grid's items in each dimension. Only a target with Lanes
	// set sees it fall short of Groups times the group's size.
	Items      [3]int
	LocalBytes int
	// SlackDims counts the dimensions, from X on, that may be given a few hundred more groups, which would idle.
	SlackDims int
	// Args holds a word for each parameter, the value in its low bytes. An
	// address is in an allocation of this device, or near one, or is never used.
	Args []uint64
}

// Stream runs commands in order, and may return before they are done. Host
// memory that a command names stays valid and untouched until it is done.
type Stream interface {
	Launch(Kernel, *Launch) error
	// ToDevice and ToHost name a part of this device's HostMemory. The runtime stops
	// a kernel by a ToDevice on another stream, which should not wait for that kernel.
	ToDevice(dst uint64, src unsafe.Pointer, bytes int64) error
	ToHost(dst unsafe.Pointer, src uint64, bytes int64) error
	// Copy copies between two ranges of this device that do not overlap.
	Copy(dst, src uint64, bytes int64) error
	// Fill repeats a pattern of 1, 2 or 4 bytes, to which dst is aligned.
	Fill(dst uint64, pattern []byte, bytes int64) error
	// Record marks all that was submitted so far. Only a timed event has a time.
	Record(timed bool) (Event, error)
	// After makes later commands wait for an event of the same device.
	After(Event) error
	// Close releases a stream whose work is done.
	Close() error
}

// PeerStream is a [Stream] that may be able to read the DeviceMemory of another device.
type PeerStream interface {
	// CopyFromPeer gives errors.ErrUnsupported unless the driver copies straight from that device.
	CopyFromPeer(dst uint64, peer Device, src uint64, bytes int64) error
}

// CopyFromPeer is that of a [PeerStream], for any stream.
func CopyFromPeer(s Stream, dst uint64, peer Device, src uint64, bytes int64) error {
	if s, ok := s.(PeerStream); ok {
		return s.CopyFromPeer(dst, peer, src, bytes)
	}
	return errors.ErrUnsupported
}

// UnifiedCopy is the Copy of a stream that knows HostMemory by its host address.
// Such a stream embeds it, and so gains ToDevice and ToHost.
type UnifiedCopy func(dst, src uint64, bytes int64) error

// ToDevice implements [Stream].
func (copy UnifiedCopy) ToDevice(dst uint64, src unsafe.Pointer, bytes int64) error {
	return copy(dst, uint64(uintptr(src)), bytes)
}

// ToHost implements [Stream]. A copy of HostMemory to itself has nothing to do.
func (copy UnifiedCopy) ToHost(dst unsafe.Pointer, src uint64, bytes int64) error {
	if uint64(uintptr(dst)) == src {
		return nil
	}
	return copy(uint64(uintptr(dst)), src, bytes)
}

// Event is a point in a stream. Its errors are the device's, not a kernel's
// panic, except for a [*Fault].
type Event interface {
	Done() (bool, error)
	// Wait blocks in the driver or parks the goroutine, after a short spin at most.
	Wait() error
	// Since is the device time between two timed events that are done.
	Since(start Event) (time.Duration, error)
	// Release frees the event. Streams that already wait for it are unaffected.
	Release()
}

// Fault is a bug in a kernel that the device itself found, such as a barrier
// that only some items reach. The first event after the launch reports it, from
// Done and Wait, and the stream goes on.
type Fault struct {
	Pos          *ir.Pos
	Group, Local [3]int // in the grid that was launched
	Msg          string
	// Other is the earlier access of a race. Msg then reads on with " by",
	// that access's item, " at" and its position.
	Other *Fault
}

func (f *Fault) Error() string {
	if o := f.Other; o != nil {
		return fmt.Sprintf("%s by item %v of group %v at %s", f.Msg, o.Local, o.Group, o.Pos)
	}
	return f.Msg
}
