package plugin

import "unsafe"

// Interop is a [Device] that can run code which Sickle did not compile, and
// share its driver's objects. Its streams are [InteropStream]s.
type Interop interface {
	// Takes lists the formats of LoadModule, best first, and names the device's
	// architecture, such as "sm_90" or "gfx90a:xnack-", if code depends on it.
	Takes() (formats []Format, arch string)
	// LoadModule builds code, whose framing has been checked. An error holds the driver's log.
	LoadModule(code []byte, format Format, options []string) (Module, error)
	// AdoptModule and AdoptKernel take the driver's handle. Only if it is owned does Close release it.
	AdoptModule(handle uintptr, owned bool) (Module, error)
	AdoptKernel(handle uintptr, owned bool) (ForeignKernel, error)
	// AdoptMemory lets kernels and copies use memory that someone else allocated
	// in the device's context, until forget is called.
	AdoptMemory(addr uint64, bytes int64) (forget func(), err error)
}

// Format is a form of device code.
type Format uint8

const (
	Source Format = iota // in the driver's own language: OpenCL C, or HIP
	PTX
	Cubin
	Fatbin
	SPIRV
	CodeObject // AMD's
	// These are Intel's images that were compiled ahead of time.
	IntelGPUBinary
	IntelCPUBinary
)

func (f Format) String() string {
	return [...]string{"source code", "PTX", "cubin", "fatbin", "SPIR-V", "AMD code object",
		"Intel GPU binary", "Intel CPU binary"}[f]
}

// Module is foreign code on a device. Its kernels are closed before it is, and
// nothing is closed while a submitted launch uses it.
type Module interface {
	Handle() uintptr
	// Names lists its kernels, or gives errors.ErrUnsupported if the driver cannot.
	Names() ([]string, error)
	// Binary is the code object that the plugin made from source, if it has it at hand.
	Binary() []byte
	Kernel(name string) (ForeignKernel, error)
	Close() error
}

// ForeignKernel is an entry point of a [Module].
type ForeignKernel interface {
	Handle() uintptr
	// Info is what the driver knows. What the code itself says takes precedence.
	Info() KernelInfo
	Close() error
}

// KernelInfo describes a foreign kernel.
type KernelInfo struct {
	Name       string
	Params     []Param // nil if not even their number is known; else not nil
	GroupSize  [3]int  // zeros unless it requires one
	LocalBytes int     // of its own local variables
}

// Param is a parameter of a foreign kernel. Either field is zero if it is not known.
type Param struct {
	Kind  ArgKind
	Bytes int
}

// ArgKind says how an argument is passed.
type ArgKind uint8

const (
	ValueArg ArgKind = 1 + iota
	AddressArg
	LocalArg
)

// Arg is an argument of a foreign kernel.
type Arg struct {
	Kind  ArgKind
	Value []byte // of a ValueArg; not empty
	// Word is an AddressArg's address, which may be 0, or a LocalArg's bytes.
	Word uint64
}

// Pointer is where a driver that takes a list of pointers to arguments finds this one.
func (a *Arg) Pointer() unsafe.Pointer {
	if a.Kind == ValueArg {
		return unsafe.Pointer(&a.Value[0])
	}
	return unsafe.Pointer(&a.Word)
}

// ForeignLaunch is a launch of a foreign kernel. The plugin copies what it needs before it returns.
//
// A device that takes neither PTX nor CodeObject gets Offset and LocalArgs, and
// no LocalBytes. The others, whose drivers lack those two, get the reverse.
type ForeignLaunch struct {
	Groups, GroupSize, Offset [3]int
	LocalBytes                int
	Args                      []Arg
}

// InteropStream is a [Stream] of an [Interop] device.
type InteropStream interface {
	LaunchForeign(ForeignKernel, *ForeignLaunch) error
	// Lend calls f, with the device current on the thread if the driver has such
	// a notion. What f submits to the stream is in order with the stream's own commands.
	Lend(f func(Handles) error) error
}

// Handles are the driver's own objects, or 0 for one that it has no use for.
type Handles struct{ Device, Context, Stream uintptr }
