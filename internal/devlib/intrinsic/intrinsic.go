// Package intrinsic declares the operations that Go cannot spell. The front end
// turns each call into IR, so the rest of Sickle's device code is plain Go:
//
//	if intrinsic.OnDevice() {
//		return intrinsic.LocalID(0)
//	}
//	return it.host.Local.X // never compiled for a device
//
// The arithmetic ones also work on the host, so that code which uses them can
// be tested there. The others panic.
package intrinsic

import (
	"math"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
)

const deviceOnly = "sickle: a device operation ran on the host"

// OnDevice is true in compiled kernels. The front end drops the other branch unread.
func OnDevice() bool { return false }

// FastMath reports whether the launch has the FastMath option.
func FastMath() bool { return false }

// ApproxMath reports whether ApproxExp2, ApproxLog2, ApproxSin and ApproxCos exist.
func ApproxMath() bool { return false }

// HasFloat64 reports whether the device has float64.
func HasFloat64() bool { return true }

// FMA32 is x*y + z, rounded once.
func FMA32(x, y, z float32) float32 { return ir.FMA32(x, y, z) }

// These are the float32 forms of math's functions, and are exact.

func Sqrt32(x float32) float32        { return float32(math.Sqrt(float64(x))) }
func Abs32(x float32) float32         { return float32(math.Abs(float64(x))) }
func Floor32(x float32) float32       { return float32(math.Floor(float64(x))) }
func Ceil32(x float32) float32        { return float32(math.Ceil(float64(x))) }
func Trunc32(x float32) float32       { return float32(math.Trunc(float64(x))) }
func RoundEven32(x float32) float32   { return float32(math.RoundToEven(float64(x))) }
func CopySign32(x, y float32) float32 { return float32(math.Copysign(float64(x), float64(y))) }

// These are the hardware's approximations: see [ir.OpApproxDiv].

func ApproxDiv(x, y float32) float32 { return x / y }
func ApproxSqrt(x float32) float32   { return Sqrt32(x) }
func ApproxRsqrt(x float32) float32  { return float32(1 / math.Sqrt(float64(x))) }
func ApproxExp2(x float32) float32   { return float32(math.Exp2(float64(x))) }
func ApproxLog2(x float32) float32   { return float32(math.Log2(float64(x))) }
func ApproxSin(x float32) float32    { return float32(math.Sin(float64(x))) }
func ApproxCos(x float32) float32    { return float32(math.Cos(float64(x))) }

// Reinterpret is the To that begins with the bytes of x. Both types are small and
// hold no pointers. Any bytes past x are zero, and its padding is unspecified.
func Reinterpret[To, From any](x From) (result To) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&x)), unsafe.Sizeof(x))
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&result)), unsafe.Sizeof(result)), bytes)
	return result
}

// WordAround loads the aligned 8 bytes that hold s[i], and says which of them that is. i is not checked.
// s must be a string in the host's memory, around which such a load cannot fault.
func WordAround(s string, i int) (word uint64, place int) { panic(deviceOnly) }

// Hash mixes a key into state, so that keys which are == hash alike. multiplier is odd. If both are secret,
// keys cannot be chosen to collide. A NaN, which equals no key, counts as salt. Pointers and interfaces
// in K count for nothing, and its strings are as for [WordAround].
func Hash[K comparable](state, multiplier, salt uint64, key K) uint64 { panic(deviceOnly) }

// These give the item's place. dim is a constant: 0, 1 or 2.

func GlobalID(dim int) int  { panic(deviceOnly) }
func LocalID(dim int) int   { panic(deviceOnly) }
func GroupID(dim int) int   { panic(deviceOnly) }
func GroupSize(dim int) int { panic(deviceOnly) }
func NumGroups(dim int) int { panic(deviceOnly) }

// Barrier is [ir.OpBarrier].
func Barrier() { panic(deviceOnly) }

// Local is the group's array of n elements with that identity: see [ir.OpLocal].
func Local[T any](identity unsafe.Pointer, n int) []T { panic(deviceOnly) }

// SubGroupSize is a constant of the device, and is 1 where it has no sub-groups.
func SubGroupSize() int { panic(deviceOnly) }

// SubBarrier is [ir.OpSubBarrier].
func SubBarrier() { panic(deviceOnly) }

// Shuffle is [ir.OpShuffle] for each word of a pointer-free value.
func Shuffle[T any](x T, lane int) T { panic(deviceOnly) }

// Ballot is [ir.OpBallot].
func Ballot(c bool) uint64 { panic(deviceOnly) }

// Word is a type that atomic operations take.
type Word interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// These atomics are relaxed, and panic as Go does if p is nil. Load, Store and
// CompareAndSwap act on a float's bits.

func AtomicLoad[T Word](p *T) T                          { panic(deviceOnly) }
func AtomicStore[T Word](p *T, x T)                      { panic(deviceOnly) }
func AtomicAdd[T Word](p *T, x T) (old T)                { panic(deviceOnly) }
func AtomicCompareAndSwap[T Word](p *T, old, new T) bool { panic(deviceOnly) }

// AtomicMin is for integers. For a float T the front end emits nothing.
func AtomicMin[T Word](p *T, x T) { panic(deviceOnly) }

// AtomicMax is for integers. For a float T the front end emits nothing.
func AtomicMax[T Word](p *T, x T) { panic(deviceOnly) }
