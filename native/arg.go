package native

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// Arg is an argument of a foreign kernel. Its type holds no pointers.
type Arg struct {
	kind       plugin.ArgKind
	value      []byte
	region     capture.Region
	localBytes int
	unnamed    bool // local memory that takes no parameter
	err        error
}

func plain[T any]() error {
	if t := reflect.TypeFor[T](); runtime.HasPointers(t) {
		return fmt.Errorf("the type %v holds pointers", t)
	}
	return nil
}

// Value passes v's bytes. Go's int is C's long long, so C's int takes an int32.
func Value[T any](v T) Arg {
	a := Arg{kind: plugin.ValueArg, value: unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v)), err: plain[T]()}
	if len(a.value) == 0 {
		a.err = fmt.Errorf("the type %T has no bytes", v)
	}
	return a
}

// In passes the address of a slice that is only read. An empty slice is a null pointer.
func In[T any](s []T) Arg { return slice(s, true, false) }

// Out is [In] for a slice that is written whole. Its contents are not sent to
// the device, so any element that is not written becomes unspecified.
func Out[T any](s []T) Arg { return slice(s, false, true) }

// InOut is [In] for a slice that is read and written, or written in part.
func InOut[T any](s []T) Arg { return slice(s, true, true) }

func slice[T any](s []T, read, write bool) Arg {
	span := capture.Span{Ptr: unsafe.Pointer(unsafe.SliceData(s)), Bytes: int64(len(s)) * int64(unsafe.Sizeof(s[0]))}
	return Arg{kind: plugin.AddressArg, region: capture.Region{Span: span, Read: read, Write: write}, err: plain[T]()}
}

// Local passes local memory for n elements. In OpenCL and SPIR-V the parameter
// is a local pointer. In CUDA and HIP it is, as the SYCL compiler has it, a
// 32-bit offset into the one block of dynamic shared memory.
func Local[T any](n int) Arg {
	size := int(unsafe.Sizeof(*new(T)))
	if n < 0 || n > math.MaxInt32/max(size, 1) {
		return Arg{err: fmt.Errorf("local memory for %d elements is negative, or past any device's limit", n)}
	}
	return Arg{kind: plugin.LocalArg, localBytes: n * size, err: plain[T]()}
}

// DynamicShared is a CUDA or HIP kernel's extern __shared__ array, of n
// elements. It takes no parameter, and lies before the memory of any [Local].
// It is also the work-group scratch memory of a kernel from DPC++.
func DynamicShared[T any](n int) Arg {
	a := Local[T](n)
	a.unnamed = true
	return a
}

// regionsOf checks the arguments, and lists the memory of their slices.
func regionsOf(args []Arg) (regions []capture.Region, err error) {
	for i, a := range args {
		switch {
		case a.err != nil:
			return nil, fmt.Errorf("sickle: argument %d: %w", i, a.err)
		case a.kind == 0:
			return nil, fmt.Errorf("sickle: argument %d is the zero Arg", i)
		case a.region.Bytes > 0:
			regions = append(regions, a.region)
		}
	}
	return regions, nil
}

// addresses gives each argument the address of its region, or 0 if it has none.
func addresses(args []Arg, placed []capture.Region) []uint64 {
	addrs := make([]uint64, len(args))
	for i, a := range args {
		if a.region.Bytes > 0 {
			addrs[i], placed = placed[0].Addr, placed[1:]
		}
	}
	return addrs
}
