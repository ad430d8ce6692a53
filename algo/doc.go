// Package algo has parallel reductions, scans, filters and sorts for any device.
//
// The funcs that they take are compiled into their kernels, so a map and its
// reduction are one pass, and a panic is a [*sickle.KernelError] at its own line.
// A func f of an index runs exactly once for each, and may write. An op must be
// associative, and need not commute.
//
// Slices may be any kind of memory. As with a launch, a call that writes no
// ordinary memory and returns no value may return before its work is done.
// Lengths must be equal, and dst may be src but must not otherwise overlap it.
//
// Options apply to every launch of a call. [sickle.Offset] is added to the index
// that f receives, and has no effect on the functions that take no f.
package algo

// Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}
